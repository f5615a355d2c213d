"""Casts to scaled formats, on the host and on the device, against exact rational arithmetic."""

import json

import numpy as np
import pytest
from command import given, op, seeds, settings
from rationals import ROUNDINGS
from scaled import PRESETS, Record, spread_values


@pytest.mark.parametrize("seed", seeds(60))
def test_a_random_record_equals_the_rationals(tilesim, seed):
    rng = np.random.default_rng(seed)
    record, rounding = Record.random(rng), str(rng.choice(ROUNDINGS))
    x = spread_values(rng, rng.integers(1, [3, 20, 90])) * np.float32(2.0 ** rng.integers(-30, 30))
    x += (rng.normal(size=x.shape) * x).astype(np.float32)
    axis = int(rng.choice([-1, -1, 1]))
    flags = ["--to", "own", "--rounding", rounding, "--axis", axis, *tilesim.definitions(own=record.keys)]
    want = record.rounded(x, axis, -2 if axis == -1 else -1, rounding=rounding)
    np.testing.assert_array_equal(tilesim.cast(x, *flags), want, err_msg=str(record))
    np.testing.assert_array_equal(tilesim.cast(x.astype(np.float64), *flags), want, err_msg=str(record))


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_its_record_and_its_codes_come_back(tilesim, name):
    record, x = PRESETS[name], spread_values(np.random.default_rng(0), (130, 140))
    np.testing.assert_array_equal(tilesim.cast(x, "--to", name), record.rounded(x))
    files = ["--scales", "scales.npy", *(["--tensor-scale", "tensor.npy"] if record.tensor_scale else [])]
    codes = tilesim.cast(x, "--to", name, "--codes", *files)
    assert np.load("scales.npy").shape == tuple(-(-np.array(x.shape) // record.sizes(x.shape, -1, -2)))
    np.testing.assert_array_equal(tilesim.cast(codes, "--from", name, "--to", "float32", *files), record.rounded(x))


def test_the_presets_equal_torchao(tilesim, reference_dir):
    arrays = np.load(reference_dir / "scaled-formats" / "torchao.npz")
    for name in set(arrays.files) - {"inputs"}:
        differing = (~np.isclose(tilesim.cast(arrays["inputs"], "--to", name), arrays[name], rtol=1e-6, atol=0)).sum()
        # torchao multiplies integers by a reciprocal, which breaks a few ties the other way.
        assert differing <= (14 if name.startswith("int") else 0), name


@pytest.mark.parametrize("name", ["nvfp4", "int8_row", "mxfp4_e2m1", "fp8_tensor"])
def test_a_value_that_is_not_finite_spoils_what_shares_its_scale(tilesim, name):
    x = np.ones((2, 64), np.float32)
    x[0, 40] = np.inf
    want = np.zeros(x.shape, bool)
    want[{"int8_row": np.s_[0], "mxfp4_e2m1": np.s_[0, 32:]}.get(name, np.s_[:])] = True
    on_device = tilesim.run(tilesim.workload({"x": x}, [op("cast", "y", "x", to=name)]), "hbm").output()
    for got in (tilesim.cast(x, "--to", name), on_device):
        np.testing.assert_array_equal(np.isnan(got), want)


@pytest.mark.parametrize("seed", seeds(24))
def test_the_device_casts_a_random_record_there_and_back(tilesim, seed):
    rng = np.random.default_rng(100 + seed)
    record = Record.random(rng)
    x = spread_values(rng, rng.integers(1, [4, 40, 150]))
    ops = [op("abs", "a", "x"), op("cast", "q", "a", to="own"), op("cast", "y", "q", to="float32")]
    path = tilesim.workload({"x": x}, ops, formats={"own": record.keys}, outputs=["y", "q"])
    want = record.rounded(abs(x))
    for run in (tilesim.run(path, "vanilla"), *tilesim.runs_short_of_sram(path, rng)):
        for output in (0, 1):
            np.testing.assert_array_equal(run.output(output), want, err_msg=str(record))


@pytest.mark.parametrize("shape", [(), (1,), (3, 1)])
@pytest.mark.parametrize("arch", ["hbm", "vanilla"])
def test_tiny_tensors_go_from_one_scaled_format_to_another(tilesim, shape, arch):
    x = np.full(shape, 5, np.float32)
    ops = [op("cast", "q", "x", to="nvfp4"), op("cast", "r", "q", to="fp8_tensor"), op("cast", "y", "r", to="float16")]
    np.testing.assert_array_equal(tilesim.run(tilesim.workload({"x": x}, ops), arch).output(), x)


@pytest.mark.parametrize(
    ("name", "bits"), [("nvfp4", 4.5), ("mxfp6_e2m3", 6.25), ("bfp8", 8.5), ("float4_e2m1fn", 4), ("int4", 4)]
)
def test_dram_holds_the_real_bits(tilesim, name, bits):
    x = given(np.ones((256, 1024), np.float32), name, memory="dram")
    path = tilesim.workload({"x": x}, [op("cast", "y", "x", to="float16")])
    run = tilesim.run(path, "hbm", *settings(tiles__count=4))
    assert 0 <= run.total["dram_read_bytes"] - 256 * 1024 * bits / 8 <= 4
    assert (run.output() == 1).all()
    assert run.report["warnings"] == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"element": "float16"}, "at most 8 bits"),
        ({"element": "nvfp4"}, "without scales"),
        ({"block": [16]}, "[rows, length"),
        ({"block": [1, -1]}, "-1"),
        ({"scale": "int4"}, "e8m0, or a float"),
        ({"scale": "e8m0"}, "a scale for the tensor needs"),
        ({"scale_rounding": "stochastic"}, "stochastic"),
    ],
)
def test_a_wrong_record_is_refused_with_its_line(tilesim, change, cause):
    path = tilesim.text_file(json.dumps({"formats": {"own": PRESETS["nvfp4"].keys | change}}, indent=1))
    message = tilesim.call("formats", "--define", path, status=2).stderr
    assert cause in message
    assert f"{path}:" in message


def test_a_tensor_larger_than_sram_gets_its_scale(tilesim):
    x = spread_values(np.random.default_rng(0), (256, 256))
    path = tilesim.workload({"x": given(x, "float32", memory="dram")}, [op("cast", "y", "x", to="nvfp4")])
    run = tilesim.run(path, "hbm", *settings(tiles__count=2, tiles__sram_kib=24))
    np.testing.assert_array_equal(run.output(), tilesim.cast(x, "--to", "nvfp4"))
