"""Checks kulisch4 in Icarus Verilog, with tilesim's Python package as the golden model.

Usage: kulisch4_test.py [RTL]. It needs `pip install cocotb`, and builds in the folder sim_build.
"""

import sys
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
import tilesim
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from numpy.typing import NDArray

CASES = 2000
LATENCY_CYCLES = 2
FORMAT = "float8_e4m3fn"


def expected_codes(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Returns the float32 code of each row's dot product. One call for all rows is far faster than one for each."""
    a_values, b_values = (tilesim.cast(codes, "float32", from_format=FORMAT) for codes in (a, b))
    return tilesim.dot(a_values, b_values, format=FORMAT, mac="exact").view(np.uint32)


@cocotb.test()
async def random_codes_give_the_models_bits(dut: Any) -> None:
    a, b = np.random.default_rng(0).integers(0, 256, (2, CASES, 4), np.uint8)
    Clock(dut.clock, 2, "ns").start()
    dut.enable.value = 1
    results = []
    for cycle in range(CASES + LATENCY_CYCLES):
        await FallingEdge(dut.clock)
        if cycle >= LATENCY_CYCLES:
            results.append(int(dut.total.value))
        if cycle < CASES:
            dut.activations.value = int.from_bytes(a[cycle].tobytes(), "little")
            dut.weights.value = int.from_bytes(b[cycle].tobytes(), "little")

    expected = expected_codes(a, b)
    wrong = np.flatnonzero(expected != results)
    for row in wrong[:5]:
        cocotb.log.error(f"mismatch: {a[row]} . {b[row]} is {results[row]:08x}, expected {expected[row]:08x}")
    cocotb.log.info(f"{len(results)} results compared, {len(wrong)} mismatches")
    assert len(wrong) == 0


def main() -> int:
    rtl = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "cosim/kulisch4.sv"
    runner = get_runner("icarus")
    runner.build(sources=[rtl], hdl_toplevel="kulisch4", timescale=("1ns", "1ps"), always=True)
    tests, failures = get_results(runner.test(test_module=Path(__file__).stem, hdl_toplevel="kulisch4"))
    return 0 if tests > 0 and failures == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
