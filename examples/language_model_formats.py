"""Compares eight formats for SmolLM2-135M on a small chip: perplexity, speed, energy, and the text that each writes.

It needs tilesim with its extra `llm`, and matplotlib. Prints two Markdown tables, and draws a plot.
Usage: language_model_formats.py TEXT_FILE PLOT.svg
"""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import tilesim

MODEL = "HuggingFaceTB/SmolLM2-135M"
PROMPT = "The best way to learn a new language is"
TEXT_CHARACTERS = 10_000
# The preset `hbm` would hold most of this model in its SRAM. This much of it has 12 MB, and a phone's bandwidth.
CHIP = {"tiles.count": 8, "dram.gb_per_s": 64, "dram.channels": 4}
FORMATS = [
    *({"format": name} for name in ("bfloat16", "float8_e4m3fn", "int8_row", "mxfp6_e2m3", "nvfp4", "mxfp4_e2m1")),
    *({"weight_format": name} for name in ("nvfp4", "int4_1x128")),
]


def measure(flags: dict[str, Any], text: str) -> dict[str, Any]:
    formats, weights = flags.get("format", ()), flags.get("weight_format")
    (scores,) = tilesim.evaluate(MODEL, text, formats=formats, weight_format=weights, settings=CHIP)
    written = tilesim.generate(MODEL, PROMPT, new_tokens=24, settings=CHIP, reference=False, **flags)
    label = flags.get("format") or f"{flags['weight_format']} weights"
    return {**scores, **written.figures, "label": label, "text": written.text}


def print_tables(results: list[dict[str, Any]]) -> None:
    print("| Format | Perplexity | KL | Agreement | Tokens a second | mJ a token |\n" + "| --- " * 6 + "|")
    for each in results:
        scores = f"{each['perplexity']:.2f} | {each['kl_divergence']:.3f} | {each['agreement']:.1%}"
        print(
            f"| {each['label']} | {scores} | {each['tokens_per_second']:.0f} | {1e3 * each['joules_per_token']:.1f} |"
        )
    print(f"\n| Format | {PROMPT} ... |\n| --- | --- |")
    for each in results:
        print(f"| {each['label']} | `{' '.join(each['text'].replace('`', '').replace('|', '/').split())}` |")


def draw(results: list[dict[str, Any]], path: str) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": MODEL}
    figure, panels = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    axes = (("tokens_per_second", 1, "tokens a second"), ("joules_per_token", 1e3, "millijoules a token"))
    for panel, (key, factor, title) in zip(panels, axes, strict=True):
        for each, marker in zip(results, "os^DvP<>", strict=True):
            panel.plot(factor * each[key], each["perplexity"], marker, markersize=8, label=each["label"])
        panel.set(xlabel=title, xlim=(0, None))
        panel.grid(alpha=0.3)
    panels[0].set(ylabel="perplexity", yscale="log")
    ticks = [15, 20, 30, 50, 70, 100]
    panels[0].set_yticks(ticks, map(str, ticks))
    panels[0].minorticks_off()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    sample = Path(sys.argv[1]).read_text(encoding="utf-8-sig")[:TEXT_CHARACTERS]
    measured = [measure(flags, sample) for flags in FORMATS]
    print_tables(measured)
    draw(measured, sys.argv[2])
