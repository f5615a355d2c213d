"""Runs the tilesim command that is bundled with the package."""

import os
import re
import signal
import subprocess
import sys
import warnings
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ._arrays import json_text
from ._errors import TilesimWarning, error_for

PROGRAM = Path(__file__).with_name("native") / "tilesim"

Source = str | os.PathLike[str] | Mapping[str, object]


def main() -> None:
    # Python ignores SIGPIPE, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])


def call(*words: object, text: str = "", folder: str | None = None, streams: Sequence[int] = ()) -> str:
    """Runs the command and returns its output. Its error becomes an exception, and its warnings Python warnings."""
    command = [str(word) for word in (PROGRAM, *words)]
    done = subprocess.run(
        command, input=text, cwd=folder, pass_fds=streams, capture_output=True, encoding="utf-8", errors="replace"
    )
    messages = [message.strip().partition(": ") for message in f"\n{done.stderr}".split("\ntilesim: ")]
    for kind, _, message in messages:
        if kind == "warning":
            warnings.warn(message, TilesimWarning, stacklevel=4)
    if done.returncode != 0:
        message = re.sub(r"/dev/fd/\d+(:\d+)?: ", "", messages[-1][2])
        raise error_for(done.returncode, message or f"tilesim ended with status {done.returncode}")
    return done.stdout


def call_on(command: str, source: Source, **values: object) -> str:
    """Keywords become flags: timing_only=True, batch=None, set=["a=1", "b=2"]. A dict is passed as a file."""
    with ExitStack() as stack:
        streams: list[int] = []

        def word_for(value: object) -> str:
            if not isinstance(value, Mapping):
                return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
            file = stack.enter_context(TemporaryFile(buffering=0))
            file.write(json_text(value).encode())
            streams.append(file.fileno())
            return f"/dev/fd/{file.fileno()}"

        words = []
        for name, value in values.items():
            flag = "--" + name.replace("_", "-")
            if isinstance(value, bool | np.bool_):
                words += [flag] if value else []
            elif value is not None:
                words += [
                    f"{flag}={word_for(item)}" for item in (value if isinstance(value, list | tuple) else [value])
                ]
        return call(command, *words, "--", word_for(source), streams=streams)


def setting_words(settings: Mapping[str, object] | None) -> list[str]:
    return [f"{key}={json_text(value)}" for key, value in (settings or {}).items()]


def check_flags(command: str, names: Collection[str]) -> None:
    """Refuses unknown flags. The command never sees a flag that is off, and so could not refuse a misspelt one."""
    known = re.findall(r"^  --(\S+)", call(command, "--help"), re.M) if names else []
    for name in names:
        if name.replace("_", "-") not in known:
            raise TypeError(f"'{name}' is neither an argument of {command}() nor a flag of the command")
