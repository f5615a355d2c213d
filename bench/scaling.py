"""Times tilesim beside itself: on a longer graph, a torus, a larger job of the array, and a large sweep.

Prints a Markdown table, and exits with 1 if a goal is missed.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from measure import Row, process_cost, run_benchmark

ARCHITECTURES = sorted(path.stem for path in (Path(__file__).parents[1] / "configs/arch").glob("*.yaml"))


def write_chain(path: Path, count: int, shape: list[int]) -> Path:
    """Repeats a block of ten operators with a residual connection. Each block has weights of its own."""
    ops: list[dict[str, object]] = []

    def add(kind: str, *inputs: str, **keys: object) -> str:
        ops.append({"name": f"op{len(ops)}", "op": kind, "inputs": inputs, **keys})
        return f"op{len(ops) - 1}"

    x = "x"
    while len(ops) < count:
        y = add("relu", add("batch_norm", add("conv", x, filters=shape[1], kernel_shape=1)))
        y = add("mul", add("sigmoid", y), y)
        y = add("reshape", add("transpose", add("flatten", y)), shape=shape)
        x = add("clip", add("add", x, y), min=-4, max=4)
    tensors = {"x": {"shape": shape, "dtype": "float16", "init": "normal"}}
    path.write_text(json.dumps({"tensors": tensors, "ops": ops}))
    return path


def seconds_to_first_point(tilesim: Path, folder: Path, points: int) -> float:
    """The point is a short one, so this is not much more than the time until it starts."""
    sweep, out = folder / f"sweep{points}.yaml", folder / f"sweep{points}"
    vary = {"clock_mhz": list(range(1000, 1010)), "dram.latency_ns": list(range(points // 10))}
    sweep.write_text(json.dumps({"workloads": ["fp8-conv"], "arch": "c600", "vary": vary}))
    start = time.monotonic()
    with subprocess.Popen([tilesim, "sweep", sweep, "--out", out, "--jobs", "1"], stdout=subprocess.DEVNULL) as run:
        while not list(out.glob("points/*.json")):
            if run.poll():
                raise subprocess.CalledProcessError(run.returncode, run.args)
            time.sleep(0.005)
        run.kill()
    return time.monotonic() - start


def write_product(path: Path, dtype: str, m: int, k: int, n: int) -> Path:
    tensors = {"a": {"shape": [m, k], "dtype": dtype}, "b": {"shape": [k, n], "dtype": dtype, "memory": "dram"}}
    path.write_text(json.dumps({"tensors": tensors, "ops": [{"name": "y", "op": "matmul", "inputs": ["a", "b"]}]}))
    return path


def timing_seconds(tilesim: Path, workload: Path, arch: str, *flags: str) -> float:
    return process_cost([tilesim, "run", workload, "--arch", arch, "--timing-only", "--threads", "1", *flags], 3)[0]


def torus_rows(tilesim: Path, folder: Path) -> list[Row]:
    rows = []
    for dtype, side in (("bfloat16", 512), ("bfp8", 2048), ("bfp4", 4096), ("bfloat16", 16384)):
        product = write_product(folder / "product.yaml", dtype, side, side, side)
        torus = timing_seconds(tilesim, product, "wormhole")
        crossbar = timing_seconds(tilesim, product, "wormhole", "--set", "exchange.topology=crossbar")
        what = f"A product on `wormhole`, {dtype}, sides of {side}"
        rows.append(Row(what, f"{torus:.2f} s", f"a crossbar, {crossbar:.2f} s", torus / crossbar, at_most=5))
    return rows


def blocks_row(tilesim: Path, folder: Path) -> Row:
    few, many = (
        timing_seconds(tilesim, write_product(folder / "job.yaml", "int8", m, 4096, 16384), "systolic")
        for m in (64, 262144)
    )
    return Row("Blocks, 262,144 x 4,096 x 16,384", f"{many:.3f} s", f"64 rows, {few:.3f} s", many / few, at_most=5)


def measure(tilesim: Path, folder: Path) -> list[Row]:
    # The small tensors fit on every preset. Only with the large ones does `hybrid` choose its tiles.
    small, large = [1, 8, 2, 2], [1, 64, 16, 16]
    cases = {f"`run` on `{arch}`": (small, f"run --arch {arch} --timing-only") for arch in ARCHITECTURES}
    cases |= {
        "`run` on `hybrid`, with values": (small, "run --arch hybrid --format float8_143"),
        "`run` on `hybrid`, on its tiles": (large, "run --arch hybrid --timing-only --set tiles.sram_kib=4096"),
        "`run` on `hybrid`, evicted from its tiles": (large, "run --arch hybrid --timing-only --set tiles.sram_kib=48"),
        "`compare` on `hybrid`": (small, "compare --arch hybrid"),
    }
    rows = []
    for what, (shape, words) in cases.items():
        chains = [write_chain(folder / f"chain{count}.yaml", count, shape) for count in (500, 5000)]
        few, many = (process_cost([tilesim, *words.split(), chain, "--threads", "1"], 3)[0] for chain in chains)
        rows.append(Row(f"5,000 operators, {what}", f"{many:.2f} s", f"500, {few:.3f} s", many / few, at_most=12))
    rows += [*torus_rows(tilesim, folder), blocks_row(tilesim, folder)]
    first = seconds_to_first_point(tilesim, folder, 100_000)
    return [*rows, Row("The first of 100,000 points of a sweep", f"{first:.2f} s", "1 s", first, at_most=1)]


if __name__ == "__main__":
    sys.exit(run_benchmark(measure, __doc__))
