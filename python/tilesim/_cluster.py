"""Runs the points of a sweep on Dask workers."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, as_completed, get_worker

from ._command import call


def _run_point(task: dict[str, Any], contents: dict[str, bytes]) -> str:
    with TemporaryDirectory(prefix="tilesim-", dir=get_worker().local_directory) as folder:
        for name, content in contents.items():
            (Path(folder) / name).write_bytes(content)
        return call("point", "--copies=.", text=json.dumps(task), folder=folder)


def _write_whole(path: Path, text: str) -> None:
    part = path.with_suffix(f".{os.getpid()}.part")
    part.write_text(text, encoding="utf-8")
    part.replace(path)


def run_points(client: Client, pending: dict[str, Any]) -> None:
    """Saves each point's outcome as it arrives, so that an interrupted sweep can resume."""
    paths = {
        digest: Path(pending["folder"]) / name
        for point in pending["points"]
        for name, digest in point["task"]["files"].items()
    }
    # The files are submitted as tasks, not scattered, so that the scheduler can recreate them if a worker is lost.
    contents = {
        digest: client.submit(bytes, path.read_bytes(), key=f"tilesim-file-{digest}") for digest, path in paths.items()
    }
    outcome_files = {}
    try:
        for point in pending["points"]:
            needed = {digest: contents[digest] for digest in point["task"]["files"].values()}
            outcome_files[client.submit(_run_point, point["task"], needed, pure=False)] = Path(point["outcome_file"])
        for future in as_completed(list(outcome_files), loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # Whatever happened to the worker, only this point fails.
                reason = f"{type(error).__name__}: {error}"
                outcome = json.dumps(
                    {"version": 1, "status": "failed", "reason": reason, "figures": {}, "warnings": []}
                )
            _write_whole(outcome_files.pop(future), outcome)
    finally:
        client.cancel(list(outcome_files))
