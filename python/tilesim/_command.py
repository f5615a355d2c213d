"""The command that the package carries."""

import os
import signal
import subprocess
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path

from ._errors import TilesimWarning, error_for

PROGRAM = Path(__file__).with_name("native") / "tilesim"

Source = str | os.PathLike[str] | Mapping[str, object]


def main() -> None:
    # Python ignores it, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, [PROGRAM, *sys.argv[1:]])


def call(*words: object, text: str = "", folder: str | None = None) -> str:
    """Returns what it prints, raises its error, and passes on its warnings."""
    done = subprocess.run(
        [PROGRAM, *map(str, words)], input=text, cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    messages = [message.strip().partition(": ") for message in f"\n{done.stderr}".split("\ntilesim: ")]
    for kind, _, message in messages:
        if kind == "warning":
            warnings.warn(message, TilesimWarning, stacklevel=3)
    if done.returncode != 0:
        raise error_for(done.returncode, messages[-1][2] or f"tilesim ended with status {done.returncode}")
    return done.stdout


def flags(**values: object) -> list[str]:
    """flags(timing_only=True, seed=1, batch=None) gives --timing-only and --seed=1."""
    given = {
        name.replace("_", "-"): value for name, value in values.items() if value is not None and value is not False
    }
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items()]


def anchored(value: object) -> object:
    """With the files that it names from the working folder, for a copy that is read from another."""
    if isinstance(value, Mapping):
        keys = ("arch", "extends", "file", "inputs", "mac", "model", "tiles.mac", "workloads")
        return {
            key: anchored(item) if key in keys or isinstance(item, Mapping) else item for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [anchored(item) for item in value]
    return os.path.abspath(value) if isinstance(value, str | os.PathLike) and os.path.isfile(value) else value
