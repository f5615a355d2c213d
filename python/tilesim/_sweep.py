import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ._command import Source, call_on
from ._numerics import defined_formats

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    file: Source,
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    html: str | os.PathLike[str] | None = None,
    client: "Client | None" = None,
) -> list[dict[str, Any]]:
    """Runs a sweep as `tilesim sweep` does, and returns the rows of results.csv, for pandas.DataFrame.

    `file` is a preset's name, a path, or a file's content as a dict. With `out` it keeps its results there, and
    resumes. With a Dask `client` the points run on its workers, which need tilesim but none of the files.
    """
    with TemporaryDirectory(prefix="tilesim-") as name:
        folder = Path(name if out is None else out)
        flags = {"out": folder, "jobs": jobs, "html": html, "define": defined_formats()}
        if client is not None:
            from ._cluster import run_points

            run_points(client, json.loads(call_on("sweep", file, pending=True, **flags)))
        call_on("sweep", file, collect=client is not None, **flags)
        points: list[dict[str, Any]] = json.loads((folder / "results.json").read_bytes())["points"]
    # JSON has no infinity, and pandas would take a null for a missing metric.
    for point in points:
        for key in ("sqnr_db", "perplexity", "kl_divergence"):
            if point["status"] == "ok" and point.get(key, 0) is None:
                point[key] = float("inf")
    return points
