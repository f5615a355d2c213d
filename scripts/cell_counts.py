"""Rewrites the cell counts of docs/cosimulation.md, or with --check exits with 1 if the first count is out of date.

Usage: cell_counts.py TILESIM [--check]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/cosimulation.md"
RTL = ROOT / "models/rtl/sv"
TERMS = (4, 8, 16, 32)
ALIGNMENT_BITS = (9, 13, 17, 25)
UNIT = """
unit: dot
sources: netlist.v
top: netlist
ports: {{clock: clk_i, reset_n: rst_ni, in_valid: in_valid_i, in_ready: in_ready_o, out_valid: out_valid_o,
  out_ready: out_ready_i, a: a_i, b: b_i, count: count_i, c: c_i, log2_scale: log2_scale_i, result: d_o}}
depth: {0}
format: {{port: a_format_i, values: {{float8_143: 0, float8_152: 1, float8_e4m3fn: 2, float8_e5m2: 3}}}}
weight_format: {{port: b_format_i, values: {{float8_143: 0, float8_152: 1, float8_e4m3fn: 2, float8_e5m2: 3}}}}
partials: {{port: c_is_half_i, values: {{float32: 0, float16: 1}}}}
result_format: {{port: d_is_half_i, values: {{float32: 0, float16: 1}}}}
mac: {{terms: {0}, alignment_bits: {1}, fraction_bits: {2}, rounding: toward_zero}}
"""


def synthesise(terms: int, alignment_bits: int, folder: Path) -> None:
    names = ("float_*", "aligned_adder", "dot_*", "delay_line", "pipeline_control", "handshake_checker")
    sources = sorted(path for name in names for path in RTL.glob(f"{name}.sv"))
    sources.sort(key=lambda path: not path.stem.endswith("_pkg"))
    script = f"""
        chparam -set Depth {terms} -set Terms {terms} -set Rounding 2 -set Chained 1 \
            -set AlignmentBits {alignment_bits} -set FractionBits {min(alignment_bits, 23)} dot_unit;
        synth -flatten -noshare -noalumacc -top dot_unit -run :fine;
        rename -top netlist; write_verilog -noattr netlist.v;
        synth -noabc -run fine:; tee -o cells.json stat -json"""
    script = " ".join(script.split())
    subprocess.run(["yosys", "-q", "-f", "verilog -sv", "-p", script, *sources], cwd=folder, check=True)


def cells(tilesim: Path, terms: int, alignment_bits: int) -> str:
    """Counts a netlist's cells after checking it against the model, since Yosys may silently misread a source."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        synthesise(terms, alignment_bits, folder)
        (folder / "unit.yaml").write_text(UNIT.format(terms, alignment_bits, min(alignment_bits, 23)))
        check = [str(tilesim.resolve()), "cosim", "unit.yaml", "--quick", "--cases", "5000"]
        subprocess.run(check, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return f"{json.loads((folder / 'cells.json').read_text())['design']['num_cells']:,}"


def main() -> int:
    page = PAGE.read_text()
    count = partial(cells, Path(sys.argv[1]))
    if sys.argv[2:] == ["--check"]:
        return 0 if f"\n| {TERMS[0]} | {count(TERMS[0], ALIGNMENT_BITS[0])} |" in page else 1
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = [[str(terms), *pool.map(count, [terms] * len(ALIGNMENT_BITS), ALIGNMENT_BITS)] for terms in TERMS]
    head = [["Terms", *(f"{bits} alignment bits" for bits in ALIGNMENT_BITS)], ["---"] * len(rows[0])]
    table = "".join(f"| {' | '.join(row)} |\n" for row in head + rows)
    PAGE.write_text(re.sub(r"\| Terms \|.*\n(\|.*\n)*", table, page))
    return 0


if __name__ == "__main__":
    sys.exit(main())
