"""Measures calls and processes for the benchmarks, and prints a table of ratios with their goals."""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

# Other work on the computer only ever slows a sample, so both sides of every ratio are the best of this many runs.
REPEATS = 9


@dataclass
class Row:
    what: str
    ours: str
    peer: str
    ratio: float
    at_least: float | None = None
    at_most: float | None = None

    def holds(self) -> bool:
        return (self.at_least or 0) <= self.ratio <= (self.at_most or float("inf"))

    def goal(self) -> str:
        bound = f"at most {self.at_most:g}" if self.at_most else f"at least {self.at_least:g}"
        return bound if self.holds() else f"{bound}: MISSED"


def best_seconds(
    work: Callable[[], object], clock: Callable[[], float] = time.process_time, repeats: int = REPEATS
) -> float:
    samples = []
    for _ in range(repeats):
        start = clock()
        work()
        samples.append(clock() - start)
    return min(samples)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def process_cost(command: Sequence[str | Path], repeats: int = REPEATS) -> tuple[float, float]:
    """Returns the CPU seconds and the peak resident megabytes of a whole process.

    GNU time starts it, because a direct child would be charged for this Python process's memory.
    """
    seconds, megabytes = [], []
    for _ in range(repeats):
        before = children_seconds()
        done = subprocess.run(["/usr/bin/time", "-f", "\\n%M", *command], capture_output=True, check=True, text=True)
        seconds.append(children_seconds() - before)
        megabytes.append(int(done.stderr.splitlines()[-1]) * 1024 / 1e6)
    return min(seconds), max(megabytes)


def weight_memory_row(what: str, command: Sequence[str | Path], weights: int) -> Row:
    """The command runs with the float64 reference, and all of its memory counts."""
    megabytes = process_cost(command, 1)[1]
    return Row(
        f"{what} with the reference, bytes a weight",
        f"{megabytes:.0f} MB",
        f"{weights / 1e6:.1f} M weights",
        megabytes * 1e6 / weights,
        at_most=10,
    )


def print_table(rows: Sequence[Row]) -> int:
    """Returns the exit status: 1 if a goal is missed."""
    print("| | tilesim | Beside | Ratio | Goal |\n| --- | --- | --- | --- | --- |")
    for row in rows:
        print(f"| {row.what} | {row.ours} | {row.peer} | {row.ratio:.3g} | {row.goal()} |")
    return 0 if all(row.holds() for row in rows) else 1


def run_benchmark(measure: Callable[[Path, Path], list[Row]], description: str | None) -> int:
    """Calls `measure` with the path of tilesim and a scratch folder, and prints its rows."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("build", type=Path, help="a build folder")
    with tempfile.TemporaryDirectory() as folder:
        return print_table(measure(parser.parse_args().build / "tilesim", Path(folder)))
