"""The eval command, on a small classifier that NumPy runs too, and on MLPerf Tiny."""

import json
import zipfile

import numpy as np
import pytest
from command import op
from definitions import sqnr_db

HELD_OUT = np.array([bin(index).count("1") % 2 == 1 for index in range(50)])


class Classifier:
    """Three layers. One column of the second is so large that four bits leave nothing of the others."""

    NAMES = ("first", "second [*]", "second *")

    def __init__(self, tilesim, batch=1):
        rng = np.random.default_rng(0)
        self.tilesim = tilesim
        self.weights = [rng.choice([-1, 0, 1], shape).astype(np.float32) / 4 for shape in ((12, 32), (32, 32), (32, 5))]
        self.weights[1][:, 0] *= 256
        self.weights[2][0] = 0
        self.x = rng.normal(size=(50, 12)).astype(np.float32)
        hidden = np.maximum(self.x.astype(float) @ self.weights[0], 0)
        self.scores = hidden @ self.weights[1] @ self.weights[2]
        self.labels = (self.scores.argmax(1) + (np.arange(50) < 10)) % 5
        first, second, third = self.NAMES
        ops = [
            op("matmul", first, "x", "w0"),
            op("relu", "r", first),
            op("matmul", second, "r", "w1"),
            op("matmul", third, second, "w2"),
        ]
        tensors = {"x": {"shape": [batch, 12], "dtype": "float32"}} | {f"w{i}": w for i, w in enumerate(self.weights)}
        self.path = tilesim.workload(tensors, ops)

    def data(self, save=np.savez, **arrays):
        path = self.tilesim.path(".npz")
        save(path, **{"x": self.x, "labels": self.labels} | arrays)
        return path

    def call(self, *flags, data=None, arch="mini", status=0):
        return self.tilesim.call(
            "eval", self.path, "--arch", arch, "--data", data or self.data(), *flags, status=status
        )

    def report(self, *flags, **options):
        return json.loads(self.call(*flags, "--json", "-", **options).stdout)

    def run_all(self, workload):
        """All samples as one batch of `run`, on one tile so that no sum is split."""
        flags = ["--batch", 50, "--input", self.tilesim.array_file(self.x), "--set", "tiles.count=1"]
        return self.tilesim.run(workload, "mini", *flags)


@pytest.mark.parametrize(
    ("batch", "arch", "save"), [(1, "mini", np.savez), (16, "c600", np.savez_compressed), (64, "vanilla", np.savez)]
)
def test_a_model_as_it_is_scores_as_numpy_does(tilesim, batch, arch, save):
    model = Classifier(tilesim, batch)
    report = model.report(data=model.data(save), arch=arch)
    (result,) = report["results"]
    assert [result[key] for key in ("format", "samples", "correct", "agreeing", "accuracy")] == [
        "float32",
        50,
        40,
        50,
        0.8,
    ]
    assert (report["reference"]["correct"], report["batch"]) == (40, batch)
    assert result["sqnr_db"] > 120
    assert result["cycles"] == tilesim.run(model.path, arch, "--timing-only").total["cycles"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--format", "float8_143", "--calibration-samples", 3],
        ["--format", "float6_e2m3fn", "--per-channel", "--calibration", "least_error", "--partials", "float32"],
        ["--format", "mxfp6_e3m2", "--rounding", "toward_zero"],
        ["--format", "float16", "--weight-format", "float4_e2m1fn", "--per-channel"],
        ["--format", "mine", "--percentile", 90],
        ["--format", "float8_143", "--weight-format", "float4_e2m1fn", "--min-sqnr", 20],
        ["--format", "int8_row", "--smooth", 0.5, "--activation-format", "float32"],
        ["--format", "bfloat16", "--weight-format", "int4_1x128"],
        ["--format", "mxfp4_e2m1", "--min-sqnr", 12],
    ],
)
def test_run_repeats_what_eval_saved(tilesim, flags):
    model = Classifier(tilesim)
    mine = tilesim.definitions(mine={"exponent_bits": 4, "fraction_bits": 2, "nonfinite": "none"})
    (result,) = model.report(*flags, *mine, "--save", tilesim.path(), "--set", "tiles.count=1")["results"]
    got = model.run_all(result["file"]).output()
    budget = result.get("budget")
    for scores, rows in [(budget, HELD_OUT), (budget["chosen_on"], ~HELD_OUT)] if budget else [(result, slice(None))]:
        assert (got.argmax(1) == model.labels)[rows].sum() == scores["correct"]
        assert (got.argmax(1) == model.scores.argmax(1))[rows].sum() == scores["agreeing"]
        assert sqnr_db(got[rows], model.scores[rows]) == pytest.approx(scores["sqnr_db"], abs=1e-4)


def test_the_samples_that_a_budget_reports_have_no_part_in_its_choice(tilesim):
    model = Classifier(tilesim)
    flags = ["--format", "float8_143", "--weight-format", "float4_e2m1fn", "--min-sqnr", 20]
    before = model.report(*flags)["results"][0]["budget"]
    model.x[HELD_OUT] *= 1e-6
    after = model.report(*flags)["results"][0]["budget"]
    for key in ("float16_layers", "sensitivities", "chosen_on", "met"):
        assert after[key] == before[key]
    assert after["sqnr_db"] < 20 < before["sqnr_db"]
    assert (before["met_held_out"], after["met_held_out"]) == (True, False)


@pytest.mark.parametrize(
    "flags", [["--format", "float8_143"], ["--format", "mxfp8_e4m3", "--attention-format", "fp8_row", "--min-sqnr", 1]]
)
def test_run_repeats_what_eval_saved_of_a_model_with_attention(tilesim, flags):
    rng, data = np.random.default_rng(0), tilesim.path(".npz")
    x = rng.normal(size=(1, 2, 8, 32)).astype(np.float32)
    np.savez(data, x=np.repeat(x, 2, axis=0), labels=[0, 0])
    tensors = {"x": {"shape": list(x.shape), "dtype": "float32"}, "w": rng.normal(size=(32, 32)).astype(np.float32) / 6}
    ops = [op("matmul", "q", "x", "w"), op("attention", "a", "q", "x", "x"), op("reshape", "y", "a", shape=[1, 512])]
    path = tilesim.workload(tensors, ops)
    done = tilesim.call("eval", path, "--arch", "hbm", "--data", data, *flags, "--save", tilesim.path(), "--json", "-")
    (result,) = json.loads(done.stdout)["results"]
    run = tilesim.run(result["file"], "hbm", "--input", tilesim.array_file(x))
    exact = tilesim.run(path, "hbm", "--input", tilesim.array_file(x))
    assert run.total["cycles"] == result["cycles"]
    assert sqnr_db(run.output(), exact.output()) == pytest.approx(result["sqnr_db"], abs=0.01)


def test_the_budget_keeps_only_the_layer_that_breaks(tilesim):
    model = Classifier(tilesim)
    flags = ["--format", "float16", "--weight-format", "float4_e2m1fn"]
    (result,) = model.report(*flags, "--min-agreement", 98)["results"]
    budget = result["budget"]
    assert result["agreeing"] < 25
    assert (budget["met"], budget["float16_layers"]) == (True, ["second [*]"])
    assert budget["sensitivities"][0]["name"] == "second [*]"
    assert model.report(*flags, "--per-channel", "--min-agreement", 98)["results"][0]["budget"]["float16_layers"] == []
    assert "even with every layer in float16" in model.call(*flags, "--min-sqnr", 90, status=1).stdout


def test_results_depend_on_neither_threads_nor_the_other_formats(tilesim):
    model = Classifier(tilesim)
    alone = model.report("--format", "float8_152", "--rounding", "stochastic", "--threads", 1)
    after = model.report("--format", "mxfp4_e2m1,float8_152", "--rounding", "stochastic", "--threads", 2)
    assert after["results"][1] == alone["results"][0]


def test_a_format_that_cannot_run_loses_only_its_row(tilesim):
    model = Classifier(tilesim)
    results = model.report("--format", "float8_143,float16", "--partials", "float32", arch="c600", status=2)["results"]
    assert "do not multiply" in results[0]["error"]
    assert results[1]["samples"] == 50


def test_samples_that_overflow_count_as_wrong_and_name_the_layer(tilesim):
    model = Classifier(tilesim)
    model.x[:4] *= 5000
    (result,) = model.report("--format", "float16")["results"]
    assert (result["nonfinite"], result["agreeing"], result["first_nan"]) == (4, 46, "second *")


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"x": np.ones((50, 13))}, "each of shape [12]"),
        ({"x": np.ones((0, 12)), "labels": np.ones(0)}, "no samples"),
        ({"x": np.full((50, 12), np.nan)}, "not finite"),
        ({"x": np.full((50, 12), 1e300)}, "overflow float32"),
        ({"labels": np.ones((50, 5))}, "expected [50]"),
        ({"labels": np.arange(50)}, "labels[5] is 5, and the model has the classes 0 to 4"),
        ({"labels": np.array(["cat"] * 50)}, "array 'labels'"),
    ],
)
def test_bad_samples_are_refused(tilesim, arrays, words):
    model = Classifier(tilesim)
    assert words in model.call(data=model.data(**arrays), status=2).stderr


def test_damaged_archives_are_refused_and_zip64_is_read(tilesim, monkeypatch):
    model, path = Classifier(tilesim), tilesim.path(".npz")
    whole = model.data(np.savez_compressed).read_bytes()
    np.savez(path, images=model.x)
    cases = [
        (path.read_bytes(), "no array is named 'x'; the file has [images]"),
        (whole[:-30], "cut short"),
        (whole[:200] + bytes([whole[200] ^ 1]) + whole[201:], "damaged"),
        (tilesim.array_file(model.x).read_bytes(), "not a .npz file"),
    ]
    for contents, words in cases:
        path.write_bytes(contents)
        assert words in model.call(data=path, status=2).stderr
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    assert b"PK\x06\x06" in model.data().read_bytes()
    assert model.report()["results"][0]["correct"] == 40


@pytest.mark.parametrize(
    ("task", "model", "key"),
    [
        ("ic", "pretrainedResnet_quant", "int8_outputs"),
        ("kws", "kws_ref_model", "int8_outputs"),
        ("ic", "pretrainedResnet", "float_outputs"),
    ],
)
@pytest.mark.slow
def test_mlperf_tiny_scores_as_tflite_does(tilesim, reference_dir, task, model, key):
    folder, path = reference_dir / "mlperf-tiny" / task, tilesim.path(".npz")
    data = {name: array[:24] for name, array in np.load(folder / "eval.npz").items()}
    # With TFLite's own answers as the labels, every one must be right.
    np.savez(path, x=data["x"], labels=data[key].argmax(1))
    done = tilesim.call("eval", folder / f"{model}.tflite", "--arch", "hybrid", "--data", path, "--json", "-")
    assert json.loads(done.stdout)["results"][0]["correct"] == 24


def test_a_layer_that_is_kept_in_float16_folds_as_float16_allows(tilesim):
    model = Classifier(tilesim)
    tensors = {"x": {"shape": [1, 12], "dtype": "float32"}, "w": model.weights[0][:, :5].copy()}
    tensors["factor"] = {"value": 1e6, "dtype": "float32", "role": "constant"}
    model.path = tilesim.workload(tensors, [op("matmul", "y", "x", "w"), op("mul", "z", "y", "factor")])
    model.x *= 1e-3
    (narrow,) = model.report("--format", "float8_143", "--min-sqnr", 200, status=1)["results"]
    (wide,) = model.report("--format", "float16")["results"]
    assert narrow["budget"]["cycles"] == wide["cycles"]
    held_out = model.data(x=model.x[HELD_OUT], labels=model.labels[HELD_OUT])
    assert narrow["budget"]["sqnr_db"] == model.report("--format", "float16", data=held_out)["results"][0]["sqnr_db"]
