"""tilesim compare against runs of the same layers."""

import csv
import io

import numpy as np
import pytest
from command import op, seeded, settings


def table(tilesim, workload, *flags):
    return list(csv.DictReader(io.StringIO(tilesim.call("compare", workload, "--csv", *flags).stdout)))


def layer(tilesim, dtype="float32", name="y", **attributes):
    rng = np.random.default_rng(0)
    x, w = (rng.normal(0, 1, shape).astype(np.float32) for shape in ((2, 24, 10, 10), (16, 24, 3, 3)))
    return tilesim.workload(
        {"x": {"file": x, "dtype": dtype}, "w": {"file": w, "dtype": dtype}}, [op("conv", name, "x", "w", **attributes)]
    )


def test_each_row_is_what_a_run_gives(tilesim):
    rows = table(
        tilesim,
        layer(tilesim),
        "--arch",
        "mini,gc2",
        "--format",
        "float32",
        "--format",
        "float16",
        "--algorithm",
        "direct,winograd4",
    )
    assert [(row["arch"], row["format"], row["algorithm"]) for row in rows] == [
        (arch, dtype, algorithm)
        for arch in ("mini", "gc2")
        for dtype in ("float32", "float16")
        for algorithm in ("direct", "winograd4")
    ]
    for row in rows:
        run = tilesim.run(
            layer(tilesim, row["format"], algorithm=row["algorithm"].rstrip("4"), winograd_tile=4), row["arch"]
        )
        for key in ("cycles", "seconds", "issued_macs", "peak_tile_bytes"):
            assert float(row[key]) == run.total[key]
        assert float(row["sqnr_db"]) == run.report["outputs"][0]["sqnr_db"]
        assert float(row["relative_time"]) == pytest.approx(run.total["seconds"] / float(rows[0]["seconds"]))


@pytest.mark.parametrize("size", [1e-3, 1, 30])
def test_fp8_is_calibrated_to_the_values(tilesim, size):
    tensors = {
        name: seeded("float32", 64, 64, init="normal", std=deviation) for name, deviation in (("a", size), ("b", 1))
    }
    rows = table(
        tilesim,
        tilesim.workload(tensors, [op("matmul", "y", "a", "b")]),
        "--arch",
        "mini",
        "--format",
        "float8_143,float8_152",
    )
    # Rounding to p bits gives about 6.02 p + 7.4 dB, and two operands lose 3 dB.
    assert [float(row["sqnr_db"]) for row in rows] == pytest.approx([28.5, 22.5], abs=0.7)


def test_casts_are_part_of_their_layer_and_layers_inherit_no_error(tilesim):
    tensors = {
        "x": seeded("float32", 32, 64, init="normal"),
        "w": seeded("float32", 64, 64, init="normal", std=0.01),
        "s": {"value": -14},
    }
    ops = [
        op("cast", "x8", "x", to="float8_143", log2_scale=4),
        op("cast", "w8", "w", to="float8_143", log2_scale=10),
        op("matmul", "first", "x8", "w8", log2_scale="s"),
        op("cast", "wide", "first", to="float32"),
        op("matmul", "second", "wide", "w"),
    ]
    path = tilesim.workload(tensors, ops, outputs=["first", "second"])
    first, second = table(tilesim, path, "--arch", "mini", "--algorithm", "direct,winograd")
    outputs = tilesim.run(path, "mini").report["outputs"]
    assert float(first["sqnr_db"]) == pytest.approx(outputs[0]["sqnr_db"], abs=0.05)
    assert float(second["sqnr_db"]) > 70 > 30 > outputs[1]["sqnr_db"]
    assert table(tilesim, path, "--arch", "mini", "--layer", "second") == [second]
    assert all(float(row["sqnr_db"]) > 120 for row in table(tilesim, path, "--arch", "mini", "--format", "float32"))
    assert [row["cycles"] for row in table(tilesim, path, "--arch", "mini", "--timing-only")] == [
        first["cycles"],
        second["cycles"],
    ]


def test_another_format_is_free_of_the_workloads_scales(tilesim):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(0, 0.01, (32, 32)).astype(np.float32) for _ in range(2))
    scaled = {name: {"file": array, "dtype": "float8_143", "log2_scale": 12} for name, array in (("a", a), ("b", b))}
    paths = (
        tilesim.workload(scaled, [op("matmul", "y", "a", "b", log2_scale=-24)]),
        tilesim.workload({"a": a, "b": b}, [op("matmul", "y", "a", "b")]),
    )
    first, second = (table(tilesim, path, "--arch", "mini", "--format", "float16") for path in paths)
    assert first == second


def test_a_layer_keeps_its_partials_and_its_late_filter(tilesim):
    (row,) = table(tilesim, layer(tilesim, "float16", partials="float16"), "--arch", "mini", "--format", "float16")
    assert row["partials"] == "float16"
    tensors = {"x": seeded("float8_143", 1, 32, 8, 8), "w": seeded("float16", 32, 32, 3, 3), "s": {"value": 1}}
    path = tilesim.workload(
        tensors,
        [op("cast", "w8", "w", to="float8_143", log2_scale="s"), op("conv", "y", "x", "w8", algorithm="winograd")],
    )
    assert int(table(tilesim, path, "--arch", "mini")[0]["cycles"]) == pytest.approx(
        tilesim.run(path, "mini").last_op["cycles"], rel=0.1
    )


def test_a_tensor_may_be_both_operands(tilesim):
    path = tilesim.workload({"a": seeded("float16", 16, 16)}, [op("matmul", "y", "a", "a")])
    (row,) = table(tilesim, path, "--arch", "mini")
    assert float(row["sqnr_db"]) == pytest.approx(tilesim.run(path, "mini").report["outputs"][0]["sqnr_db"], abs=0.01)


def test_a_cell_that_cannot_run_says_why(tilesim):
    path, flags = layer(tilesim, stride=2), ("--arch", "mini", "--algorithm", "winograd,auto")
    failed, fallen_back = table(tilesim, path, *flags)
    assert (failed["cycles"], fallen_back["algorithm"], fallen_back["error"]) == ("", "auto: direct", "")
    assert "needs stride 1" in failed["error"]
    grid, notes = tilesim.call("compare", path, *flags).stdout.split("\n\n")
    assert "note 1" in grid
    assert notes.startswith("1. ")
    assert (
        "does not fit" in tilesim.call("compare", path, "--arch", "mini", *settings(tiles__sram_kib=4), status=4).stderr
    )


def test_names_stay_text(tilesim):
    name = '=a|b, "<i>*c*"'
    path = layer(tilesim, name=name)
    assert table(tilesim, path, "--arch", "mini")[0]["layer"] == "'" + name
    assert '| =a\\|b, "\\<i\\>\\*c\\*" |' in tilesim.call("compare", path, "--arch", "mini").stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--algorithm", "winograd3"], "did you mean"),
        (["--format", "int8"], "int8 is not a float format"),
        (["--format", "float16,"], "has an empty name"),
        (["--layer", "z"], "unknown layer 'z'"),
        (["--arch", "maxi"], "neither a file nor an architecture preset"),
    ],
)
def test_mistakes_are_named_before_anything_runs(tilesim, flags, words):
    done = tilesim.call("compare", layer(tilesim), "--arch", "mini", *flags, status=2)
    assert done.stdout == ""
    assert words in done.stderr
