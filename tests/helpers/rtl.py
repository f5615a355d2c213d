"""Helps the tests that cosimulate units."""

import json
import shutil

from command import ROOT

QUICK = ("--quick", "--cases", 4000)


def checked(tilesim, *words, status=0):
    """Runs `tilesim cosim`, and returns the report of its last unit."""
    return json.loads(tilesim.call("cosim", *words, "--json", "-", status=status).stdout)["units"][-1]


def example_copy(tilesim, name):
    return shutil.copytree(ROOT / "examples/cosim", tilesim.path(" with blanks")) / f"{name}.yaml"


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def cycle_warnings(run):
    return [text for text in run.report["warnings"] if "past the tolerance" in text]
