"""Rewrites the tables and the plot of docs/validation.md. Exits with 1 if a goal is missed."""

import argparse
import math
import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from cases import GROUPS, Case, Group, Simulator

PAGE = Path(__file__).parents[2] / "docs/validation.md"
BAD_FIT = 0.2
TRIED = {
    "tiles.dispatch_cycles": ("0", "15", "30", "45", "60"),
    "tiles.stationary_constants": ("false", "true"),
    "exchange.sync_cycles": ("200", "300", "400", "500", "600", "700", "800", "1000", "1500"),
}


@dataclass(frozen=True)
class Result:
    case: Case
    cycles: int

    @property
    def error(self) -> float:
        """Returns the relative error in speed, which is positive if the prediction is too fast."""
        return self.case.measured_cycles / self.cycles - 1


Results = list[tuple[Group, list[Result]]]


def predict(simulator: Simulator, cases: Sequence[Case]) -> list[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda case: Result(case, case.predict(simulator)), cases))


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def spread(results: Sequence[Result]) -> tuple[float, float]:
    errors = [abs(result.error) for result in results]
    return median(errors), max(errors)


def summary(all_results: Results) -> str:
    rows = []
    for group, results in all_results:
        parts = [[result for result in results if result.case.is_in_fit == is_in_fit] for is_in_fit in (True, False)]
        cells = ["{}: {:.1%}, {:.1%}".format(len(part), *spread(part)) if part else "" for part in (results, *parts)]
        rows.append([group.title, *cells, "{:.0%}, {:.0%}".format(*group.goals) if group.goals else ""])
    return table(["Measurements", "All", "In the fit", "Held out", "Goal"], rows)


def details(results: Sequence[Result]) -> str:
    rows = []
    for result in results[::16] if len(results) > 100 else results:
        error = f"**{result.error:+.1%}**" if abs(result.error) > BAD_FIT else f"{result.error:+.1%}"
        fitted = "yes" if result.case.is_in_fit else ""
        rows.append([result.case.label, f"{result.case.measured_cycles:,.0f}", f"{result.cycles:,}", error, fitted])
    return table(["Case", "Measured cycles", "Predicted", "Error", "In the fit"], rows)


def mean_log_error(simulator: Simulator) -> float:
    groups = [group for group in GROUPS if not group.sets_keys_directly]
    parts = [predict(simulator, [case for case in group.cases if case.is_in_fit]) for group in groups]
    return mean(mean(abs(math.log1p(result.error)) for result in part) for part in parts if part)


def fit(simulator: Simulator) -> str:
    rows = [
        [
            f"`{key}`",
            "; ".join(f"{value}: {mean_log_error(simulator.changed(f'{key}={value}')):.2%}" for value in values),
        ]
        for key, values in TRIED.items()
    ]
    return table(["Key", "Mean log error by value"], rows)


def plot(all_results: Results) -> None:
    import matplotlib.pyplot as plt  # The import is here because --check does not need matplotlib.

    plt.rcParams |= {"svg.hashsalt": "tilesim", "svg.fonttype": "none"}
    figure, axes = plt.subplots(figsize=(9, 5.5), layout="constrained")
    axes.axhspan(1 - BAD_FIT, 1 + BAD_FIT, color="0.93")
    axes.axhline(1, color="0.4", linewidth=0.8)
    for (group, results), marker in zip(all_results, ".osP*<>^vxD", strict=True):
        axes.scatter(
            [result.case.measured_cycles for result in results],
            [1 + result.error for result in results],
            22,
            marker=marker,
            label=group.title,
        )
    axes.set(xscale="log", yscale="log", xlabel="Measured cycles", ylabel="Predicted speed over measured")
    ticks = [0.2, 0.5, 0.8, 1, 1.2, 1.5, 2, 3, 5]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=3)
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


def with_tables(page: str, tables: dict[str, str]) -> str:
    """Returns the page with the table after each <!-- name --> mark replaced by the table of that name."""
    for name, text in tables.items():
        found = re.search(rf"<!-- {name} -->\n((\|.*\n)*)", page)
        if found is None:
            sys.exit(f"{PAGE} has no mark for the table '{name}'")
        page = page[: found.start(1)] + text + page[found.end(1) :]
    return page


def misses_a_goal(group: Group, results: Sequence[Result]) -> bool:
    return group.goals is not None and any(
        error > goal for error, goal in zip(spread(results), group.goals, strict=True)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilesim", type=Path, help="the command")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a prediction has changed")
    arguments = parser.parse_args()
    simulator = Simulator(arguments.tilesim.resolve())
    all_results = [(group, predict(simulator, group.cases)) for group in GROUPS]
    tables = {"Summary": summary(all_results)} | {group.title: details(results) for group, results in all_results}
    print(tables["Summary"], end="")
    page = PAGE.read_text()
    if not arguments.check:
        PAGE.write_text(with_tables(page, tables | {"Fit": fit(simulator)}))
        plot(all_results)
    elif with_tables(page, tables) != page:
        sys.exit(f"{PAGE} is out of date; scripts/validate rewrites it")
    return int(any(misses_a_goal(group, results) for group, results in all_results))


if __name__ == "__main__":
    sys.exit(main())
