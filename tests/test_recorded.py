"""Holds plans, cycles, programs and bits to those on record, so that a change in any shows as a diff.

The records do not say that a result is right: the other tests do. After a change that is meant, run this file with
TILESIM_RECORD=1 and review the diff of `recorded`.
"""

import json
import os
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from command import settings

RECORDED = Path(__file__).with_name("recorded")
NETWORK = RECORDED / "network.yaml"
FP8 = ["--format", "float8_143"]
CASES = {
    "conv_on_c600": ("fp8-conv", "c600"),
    "hbc_on_tiles": ("hbc", "mini"),
    "hbc_on_host": ("hbc", "vanilla"),
    "float32_on_tiles": (NETWORK, "mini"),
    "float32_on_array": (NETWORK, "vanilla"),
    "fp8_on_gc2": (NETWORK, "gc2", *FP8),
    "fp8_on_hybrid": (NETWORK, "hybrid", *FP8),
    "fp8_stochastic_per_channel": (NETWORK, "mini", *FP8, "--rounding", "stochastic", "--per-channel", "--seed", 3),
    "mxfp4_unfused": (RECORDED / "direct.yaml", "mini", "--format", "mxfp4_e2m1", "--no-fusion"),
    "streamed": (NETWORK, "mini", *settings(tiles__count=4, tiles__sram_kib=64)),
    "hybrid_with_few_tiles": (NETWORK, "hybrid", *settings(tiles__count=4, tiles__sram_kib=40)),
    "resnet18_fp8_on_c600": ("resnet18", "c600", *FP8, "--timing-only"),
    "spilled": (NETWORK, "mini", *settings(tiles__count=1, tiles__sram_kib=24)),
    "prefetched": (NETWORK, "hbm", *settings(tiles__count=8), "--weights-in", "dram"),
    "too_large": (NETWORK, "mini", *settings(tiles__count=1, tiles__sram_kib=5)),
    "unsupported_partials": (NETWORK, "c600", *FP8, "--partials", "bfloat16"),
}


def checksum(data):
    return f"{zlib.crc32(data):08x}"


def flattened(plan):
    """Leaves out the axes that are not split and the options that are off."""
    if not isinstance(plan, dict):
        return plan
    kept = {key: flattened(value) for key, value in plan.items()}
    return {key: value for key, value in kept.items() if value is True or value not in (1, False, {})}


def operator_lines(op, section, folder):
    spent = ", ".join(f"{cycles} {activity}" for activity, cycles in op["breakdown"].items() if cycles)
    yield f"{op['op']} {op['name']} on {op['unit']}: {op['cycles']} cycles ({spent or 'none'})"
    if plan := flattened(op.get("plan")):
        yield "  plan " + json.dumps(plan).replace('"', "")
    yield f"  program: {section.count(chr(10)) - 1} lines, {checksum(section.encode())}"
    if "file" in op:
        yield f"  result: {checksum(np.load(folder / op['file']).tobytes())}"


def record_of(tilesim, workload, arch, *flags):
    program, folder = tilesim.path(), tilesim.path()
    saving = [] if "--timing-only" in flags else ["--save", folder, "--save-all"]
    words = ["run", workload, "--arch", arch, "--json", "-", "--dump-program", program, *saving, *flags]
    done = tilesim.call(*words, status=[0, 2, 4])
    if done.returncode:
        return [f"exit {done.returncode}", done.stderr.replace(f"{RECORDED}/", "").strip()]
    report = json.loads(done.stdout)
    sections = re.findall(r'^section \w+ ".*\n(?:.+\n)*', program.read_text(), re.M)
    lines = [f"{report['total']['cycles']} cycles, {report['total']['peak_tile_bytes']} bytes on the fullest tile"]
    for op, section in zip(report["ops"], sections, strict=True):
        lines += operator_lines(op, section, folder)
    return lines


@pytest.mark.parametrize("name", CASES)
def test_a_run_is_as_on_record(tilesim, name):
    lines = record_of(tilesim, *CASES[name])
    file = RECORDED / f"{name}.txt"
    if os.environ.get("TILESIM_RECORD"):
        file.write_text("\n".join(lines) + "\n")
    assert lines == file.read_text().splitlines()
