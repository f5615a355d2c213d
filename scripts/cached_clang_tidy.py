"""Runs clang-tidy on every file of a build, except those that passed before with the same content.

Usage: cached_clang_tidy.py BUILD CHECKS, where CHECKS is appended to the list in .clang-tidy.
The content is the preprocessed source, so a change in any header counts. Passes are kept in the user's cache folder.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tilesim" / "clang-tidy"


@cache
def tool_identity() -> bytes:
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, check=True).stdout
    configurations = [ROOT / ".clang-tidy", ROOT / "tests" / ".clang-tidy"]
    return version + b"".join(path.read_bytes() for path in configurations)


def content_key(checks: str, entry: dict[str, str]) -> str:
    words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    # -C keeps the comments, which may hold NOLINT, and -dD keeps the macro definitions.
    source = subprocess.run([*words, "-E", "-C", "-dD"], cwd=entry["directory"], capture_output=True, check=False)
    content = tool_identity() + checks.encode() + entry["command"].encode() + source.stdout
    return hashlib.sha256(content.replace(bytes(ROOT), b"")).hexdigest()


def passes(build: Path, checks: str, entry: dict[str, str]) -> bool:
    record = PASSES / content_key(checks, entry)
    if record.exists():
        return True
    command = ["clang-tidy", "--quiet", f"--checks={checks}", "-p", str(build), entry["file"]]
    done = subprocess.run(command, capture_output=True, check=False, text=True)
    if done.returncode == 0:
        record.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build, checks = Path(sys.argv[1]), sys.argv[2]
    entries = json.loads((build / "compile_commands.json").read_text())
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(partial(passes, build, checks), entries))
    print(f"clang-tidy: findings in {results.count(False)} of {len(results)} files")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
