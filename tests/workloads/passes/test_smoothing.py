"""SmoothQuant moves an input's outliers into the weights, and changes nothing else."""

import json

import numpy as np
import pytest
from command import op
from definitions import conv, sqnr_db
from scaled import PRESETS

FLAGS = ("--format", "int8_row", "--activation-format", "float32")


def with_outliers(rng, shape, axis):
    gains = np.where(np.arange(shape[axis]) % 16 == 3, 60, 1)
    return np.moveaxis(np.moveaxis(rng.normal(size=shape), axis, -1) * gains, -1, axis).astype(np.float32)


@pytest.mark.parametrize("alpha", [0.5, 0.8])
def test_the_factors_are_those_of_the_paper_and_readers_share_them(tilesim, alpha):
    rng = np.random.default_rng(0)
    x, (v, w) = with_outliers(rng, (8, 32), 1), rng.normal(size=(2, 32, 6)).astype(np.float32)
    path = tilesim.workload(
        {"x": x, "v": v, "w": w}, [op("matmul", "a", "x", "v"), op("matmul", "b", "x", "w")], outputs=["a", "b"]
    )
    factors = abs(x).max(0) ** alpha / np.maximum(abs(v), abs(w)).max(1) ** (1 - alpha)
    reciprocals = tilesim.cast(1 / factors, "--to", "bfloat16")
    rounded = PRESETS["int8_row"].rounded
    run = tilesim.run(path, "hbm", *FLAGS, "--smooth", alpha)
    assert (
        sqnr_db(run.output(1), rounded(x * reciprocals).astype(np.float64) @ rounded(w / reciprocals[:, None], -2, -1))
        > 110
    )
    assert [entry["op"] for entry in run.report["ops"]] == ["mul", "cast", "matmul", "matmul"]
    assert tilesim.run(path, "hbm", *FLAGS, "--smooth", alpha, "--timing-only").total == run.total


def test_a_norm_takes_the_factors_at_no_cost(tilesim):
    rng = np.random.default_rng(1)
    tensors = {
        "x": rng.normal(size=(16, 64)),
        "g": with_outliers(rng, (64,), 0),
        "b": rng.normal(size=64),
        "w": rng.normal(size=(32, 64)),
    }
    tensors = {name: array.astype(np.float32) for name, array in tensors.items()}
    path = tilesim.workload(tensors, [op("layer_norm", "n", "x", "g", "b"), op("dense", "y", "n", "w")])
    exact, plain, smoothed = (tilesim.run(path, "hbm", *flags) for flags in ([], FLAGS, [*FLAGS, "--smooth", 0.5]))
    assert sqnr_db(smoothed.output(), exact.output()) > sqnr_db(plain.output(), exact.output()) + 4
    assert smoothed.report["outputs"][0]["sqnr_db"] == pytest.approx(
        sqnr_db(smoothed.output(), exact.output()), abs=0.01
    )
    assert smoothed.total["cycles"] == plain.total["cycles"]


def test_a_convolution_is_smoothed_along_its_channels(tilesim):
    rng = np.random.default_rng(2)
    x, w = with_outliers(rng, (1, 32, 6, 6), 1), rng.normal(size=(8, 32, 3, 3)).astype(np.float32)
    path = tilesim.workload({"x": x, "w": w}, [op("conv", "y", "x", "w")])
    plain, smoothed = (
        sqnr_db(tilesim.run(path, "hbm", *FLAGS, *flags).output(), conv(x, w)) for flags in ([], ["--smooth", 0.5])
    )
    assert smoothed > plain + 4


def test_eval_saves_the_factors_that_it_calibrated(tilesim):
    rng = np.random.default_rng(3)
    x, w = with_outliers(rng, (8, 32), 1), rng.normal(size=(5, 32)).astype(np.float32)
    path = tilesim.workload({"x": {"shape": [8, 32], "dtype": "float32"}, "w": w}, [op("dense", "y", "x", "w")])
    np.savez("data.npz", x=x, labels=(x @ w.T).argmax(1))
    done = tilesim.call(
        "eval", path, "--arch", "hbm", "--data", "data.npz", *FLAGS, "--smooth", 0.5, "--save", "saved", "--json", "-"
    )
    result = json.loads(done.stdout)["results"][0]
    saved = tilesim.run(result["file"], "hbm", *tilesim.inputs(x))
    assert saved.report["outputs"][0]["sqnr_db"] == pytest.approx(result["sqnr_db"], abs=0.01)
    assert (
        saved.output().tobytes()
        == tilesim.run(path, "hbm", *tilesim.inputs(x), *FLAGS, "--smooth", 0.5).output().tobytes()
    )


def test_smoothing_that_cannot_be_is_refused_or_reported(tilesim):
    path = tilesim.workload(
        {"x": np.ones((2, 4), np.float32), "w": np.ones((3, 4), np.float32)}, [op("dense", "y", "x", "w")]
    )
    assert "from 0 to 1" in tilesim.refusal(path, "hbm", *FLAGS, "--smooth", 2)
    assert "it has 4 input channels" in tilesim.refusal(
        tilesim.wrapped(path, {"match": "y", "smooth": [1, 2]}), "hbm", *FLAGS
    )
    assert (
        "nothing is smoothed" in tilesim.run(path, "hbm", "--format", "float16", "--smooth", 0.5).report["warnings"][0]
    )
