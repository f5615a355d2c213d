import os
from pathlib import Path

import pytest
from command import Tilesim


@pytest.fixture
def tilesim(tmp_path):
    default = Path(__file__).parents[2] / "build" / "tilesim"
    return Tilesim(Path(os.environ.get("TILESIM", default)), tmp_path)


@pytest.fixture
def reference_dir():
    folder = os.environ.get("TILESIM_REFERENCE_DIR")
    if not folder:
        pytest.skip("TILESIM_REFERENCE_DIR is not set")
    return Path(folder)
