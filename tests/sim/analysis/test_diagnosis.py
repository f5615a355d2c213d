"""What --diagnose says, against NumPy."""

import collections
import json

import numpy as np
import pytest
from command import given, op, settings
from definitions import sqnr_db


def rounded(tilesim, values, scale, name="float8_143"):
    return (
        tilesim.cast(values, "--to", name, "--log2-scale", scale, "--overflow", "saturate").astype(float) * 2.0**-scale
    )


def test_the_error_is_split_by_its_causes(tilesim):
    rng = np.random.default_rng(0)
    a, b, c = (rng.normal(size=shape).astype(np.float16) for shape in ((64, 512), (512, 64), (64, 8)))
    path = tilesim.workload(
        {"a": a, "b": b, "c": c}, [op("matmul", "y", "a", "b"), op("matmul", "z", "y", "c")], outputs=["y", "z"]
    )
    run = tilesim.run(path, "mini", "--format", "float8_143", "--diagnose", *settings(tiles__count=1))
    first, second = (entry for entry in run.report["ops"] if entry["op"] == "matmul")
    ideal, got = a.astype(float) @ b, run.output().astype(float)
    exact = rounded(tilesim, a, first["scales"]["input"]) @ rounded(tilesim, b, first["scales"]["weights"])
    parts = first["diagnosis"]
    assert parts["operand_rounding_sqnr_db"] == pytest.approx(sqnr_db(exact, ideal), abs=1e-4)
    assert parts["output_rounding_sqnr_db"] == pytest.approx(sqnr_db(exact.astype(np.float16), exact), abs=1e-4)
    energies = [10 ** (-parts[f"{cause}_sqnr_db"] / 10) for cause in ("accumulation", "output_rounding")]
    assert -10 * np.log10(sum(energies)) == pytest.approx(sqnr_db(got, exact), abs=1e-4)
    # Sixteen roundings of a growing float16 partial.
    assert 6 < parts["output_rounding_sqnr_db"] - parts["accumulation_sqnr_db"] < 12
    assert second["numerics"]["cumulative_sqnr_db"] == pytest.approx(sqnr_db(run.output(1), ideal @ c), abs=1e-4)
    exact = rounded(tilesim, got, second["scales"]["input"]) @ rounded(tilesim, c, second["scales"]["weights"])
    assert second["diagnosis"]["operand_rounding_sqnr_db"] == pytest.approx(sqnr_db(exact, got @ c), abs=1e-4)
    assert "operand rounding" in run.stdout


def test_a_truncating_unit_is_blamed_and_an_exact_one_is_not(tilesim):
    rng = np.random.default_rng(1)
    tensors = {name: given(rng.random(shape), "float8_e4m3fn") for name, shape in (("a", (8, 4096)), ("b", (4096, 8)))}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b", partials="float32")])
    chained, exact = (
        tilesim.run(path, "mini", "--diagnose", *settings(tiles__count=1, tiles__mac=mac)).last_op["diagnosis"]
        for mac in ("h100", "exact")
    )
    assert chained["accumulation_sqnr_db"] < 30
    assert exact["accumulation_sqnr_db"] is None
    assert chained["operand_rounding_sqnr_db"] == exact["operand_rounding_sqnr_db"]


@pytest.mark.parametrize("flag", ["format", "weight_format"])
def test_the_range_of_a_tensor(tilesim, flag):
    b = np.float32([[0, 2.0**-13, 2.0**-11, 0.75], [1, -1.5, 100, 480]])
    overrides = [{"match": "y", flag: "float8_143", "scales": {"weights": 1}}]
    path = tilesim.workload(
        {"a": np.ones((1, 2), np.float32), "b": b}, [op("matmul", "y", "a", "b")], overrides=overrides
    )
    run = tilesim.run(path, "mini", "--diagnose")
    use = run.last_op["diagnosis"]["weights"]
    assert dict(use["exponents"]) == collections.Counter([-12, -10, 0, 1, 1, 7, 9])
    assert use["range"] == {"smallest": -10, "smallest_normal": -7, "largest": 7}
    keys = (
        "format",
        "zeros",
        "saturated",
        "underflowed",
        "nonfinite",
        "log2_scale",
        "best_log2_scale",
        "headroom_bits",
    )
    assert [use[key] for key in keys] == ["float8_143", 1, 1, 1, 0, 1, -1, -2]
    assert "=[=  |       =#     =]=" in run.stdout


def test_mx_elements_saturate_within_their_block(tilesim):
    x = np.float32([[7000, 1] + [1024] * 30, [1] * 32])
    use = tilesim.run(
        tilesim.workload({"x": x}, [op("cast", "y", "x", to="mxfp4_e2m1")]), "mini", "--diagnose"
    ).last_op["diagnosis"]["result"]
    assert (use["saturated"], use["underflowed"], dict(use["exponents"])) == (1, 1, {-10: 1, 0: 30, 2: 33})
    assert "best_log2_scale" not in use


def test_the_first_nan_is_named(tilesim):
    ops = [op("mul", "large", "x", "x"), op("sub", "broken", "large", "large"), op("relu", "later", "broken")]
    path = tilesim.workload({"x": np.float16([1, 300, 2])}, ops, options={"fusion": False})
    report = tilesim.run(path, "mini").report
    assert report["first_nan"] == "broken"
    assert "sub 'broken' is the first operator with NaN in its result: 1 of 3 values" in report["warnings"]
    assert "first_nan" not in json.dumps(tilesim.run(path, "mini", "--format", "float32").report)


def test_a_diagnosis_changes_no_other_figure(tilesim, reference_dir):
    for model, arch, flags in (
        ("pretrainedResnet", "mini", ["--format", "float6_e2m3fn", "--per-channel"]),
        ("pretrainedResnet_quant", "vanilla", []),
    ):
        path = reference_dir / f"mlperf-tiny/ic/{model}.tflite"
        plain, diagnosed = (tilesim.run(path, arch, *flags, *extra).report for extra in ([], ["--diagnose"]))
        assert all(entry.pop("diagnosis") for entry in diagnosed["ops"])
        assert diagnosed == plain
