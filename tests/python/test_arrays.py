"""The installed package, against ml_dtypes and NumPy."""

import ctypes
import platform
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tilesim

RNG = np.random.default_rng(0)


def small(dtype, *shape):
    return RNG.integers(-2, 3, shape).astype(np.float32).astype(dtype)


@pytest.mark.parametrize(
    "name", ["float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "bfloat16"]
)
def test_casts_and_ranges_are_those_of_ml_dtypes(name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    x = RNG.normal(size=(30, 40)).astype(np.float32).T[::2]
    want = (x * 4).astype(dtype)
    codes = tilesim.cast(x, dtype, log2_scale=2, codes=True)
    np.testing.assert_array_equal(codes, want.view(codes.dtype))
    np.testing.assert_array_equal(tilesim.cast(x.astype(">f8"), name, log2_scale=2), want.astype(np.float32))
    np.testing.assert_array_equal(tilesim.cast(want, "float32"), tilesim.cast(codes, "float32", from_format=name))
    (format,) = (known for known in tilesim.formats().values() if name in (known.name, known.alias))
    limits = ml_dtypes.finfo(dtype)
    assert (format.largest, format.smallest) == (float(limits.max), float(limits.smallest_subnormal))


def test_scalars_empty_arrays_and_modes():
    assert tilesim.cast(1.06, "float8_143", rounding="up").tolist() == 1.125
    assert tilesim.cast([], "mxfp4_e2m1").shape == (0,)
    assert tilesim.cast([1000], "float8_143", overflow="saturate").tolist() == [240]
    assert tilesim.cast([[64, 1], [1, 1]], "mxfp4_e2m1", axis=0).tolist() == [[64, 1], [0, 1]]


def test_shorthands_and_mx_values_beyond_float32():
    assert tilesim.cast([1 + 2**-9], "bf16").tolist() == [1]
    assert tilesim.cast([2.0**130], "mxfp8_e4m3").tolist() == [2.0**130]
    assert tilesim.cast([2.0**100], "mxfp8_e4m3").dtype == np.float32


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"to": "float9"}, ValueError),
        ({"log2_scale": 32}, ValueError),
        ({"log2_scale": 1.5}, TypeError),
        ({"rounding": "odd"}, ValueError),
        ({"x": [1j]}, TypeError),
        ({"x": [256], "from_format": "float8_143"}, ValueError),
        ({"to": "mxfp4_e2m1", "codes": True}, ValueError),
    ],
)
def test_a_bad_cast_raises(keys, error):
    with pytest.raises(error):
        tilesim.cast(**({"x": [1.0], "to": "float8_143"} | keys))


def test_dot_products():
    a, b = small(ml_dtypes.float8_e4m3fn, 5, 64), small(ml_dtypes.float8_e5m2, 5, 64)
    np.testing.assert_array_equal(tilesim.dot(a, b, np.ones(5)), 1 + (a.astype(float) * b.astype(float)).sum(1))
    # The second product lies 14 places below the first, and an H100 keeps 13.
    x = [[128, 1]]
    assert [tilesim.dot(x, x, format="float8_e4m3fn", mac=mac)[0] for mac in ("exact", "h100")] == [16385, 16384]
    with pytest.raises(tilesim.InputError, match="cannot hold"):
        tilesim.dot([[0.1]], [[1]], format="float16")


def test_the_callers_rounding_mode_changes_no_result_and_is_kept():
    libm, upward = ctypes.CDLL("libm.so.6"), {"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()]
    x = np.array([[1, 2**-15]], np.float32)
    libm.fesetround(upward)
    try:
        result, mode = tilesim.dot(x, x, format="float32"), libm.fegetround()
    finally:
        libm.fesetround(0)
    assert (result[0], mode) == (1, upward)


def test_a_run_takes_and_gives_arrays_twice_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = small(np.float32, 6, 8), small(np.float32, 8, 3)
    np.save("b.npy", b)
    Path("chip.yaml").write_text("extends: mini")
    tensors = {"a": {"shape": a.shape, "dtype": "float32"}, "b": {"file": Path("b.npy")}}
    workload = {"tensors": tensors, "ops": [{"name": "y", "op": "matmul", "inputs": ["a", "b"]}]}
    for inputs in ([a], {"a": a.astype(ml_dtypes.bfloat16)}):
        result = tilesim.run(
            workload, {"extends": "chip.yaml"}, inputs=inputs, settings={"tiles.count": np.int64(2)}, html="y.html"
        )
        np.testing.assert_array_equal(result.outputs["y"], a @ b)
        assert (result.total["macs"], result.report["arch"]["tiles"]["count"]) == (144, 2)
    assert '"chip":"2 tiles' in Path("y.html").read_text()
    with pytest.warns(tilesim.TilesimWarning, match="no values were given"):
        tilesim.run(workload, "vanilla")


def test_a_defined_format_works_here_and_in_a_run():
    format = tilesim.define_format("e2m5", exponent_bits=2, fraction_bits=5, bias=1, nonfinite="none")
    assert (format.largest, tilesim.cast(100, format).item()) == (7.875, 7.875)
    workload = {
        "tensors": {"x": {"value": 1.01, "dtype": "float32"}},
        "ops": [{"name": "y", "op": "cast", "inputs": ["x"], "to": "e2m5"}],
    }
    assert tilesim.run(workload, "mini").outputs["y"] == 1


def test_a_run_is_explained_though_its_files_are_given_as_dicts():
    tensors = {"a": {"shape": [64, 64], "dtype": "float16", "init": "uniform"}}
    workload = {"tensors": tensors, "ops": [{"name": "y", "op": "matmul", "inputs": ["a", "a"]}]}
    best = tilesim.run(workload, {"extends": "mini"}, explain=True).report["what_if"][0]
    assert tilesim.run(workload, "mini", settings={best["key"]: best["value"]}).total["seconds"] == best["seconds"]


def test_errors_keep_their_kind():
    with pytest.raises(tilesim.DoesNotFit, match="does not fit"):
        tilesim.run("fp8-conv", "mini", settings={"tiles.sram_kib": 4}, timing_only=True)
    with pytest.raises(ValueError, match="neither a file nor"):
        tilesim.run("-h.yaml", "mini")


def test_the_scaled_operators():
    x, w = small(np.float16, 1, 4, 5, 5), small(np.float32, 3, 4, 1, 1)
    x8 = tilesim.pow2scale_cast_to_fp8(x, np.int32(2), tilesim.float8_143)
    w8 = tilesim.pow2scale_cast_to_fp8(w, 1, tilesim.float8_152)
    assert (x8.dtype, w8.dtype) == (ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz)
    np.testing.assert_array_equal(tilesim.pow2scale_cast_from_fp8(x8, -2, np.float16), x, strict=True)
    want = np.einsum("nchw,oc->nohw", x, w[:, :, 0, 0]).astype(np.float16)
    np.testing.assert_array_equal(tilesim.conv_pow2scaled(x8, w8, -3, (2, 1)), want[:, :, ::2], strict=True)
    spread = tilesim.conv_transpose_pow2scaled(x8, w8.transpose(1, 0, 2, 3), -3, 2, output_padding=1)
    np.testing.assert_array_equal(spread, np.kron(want, [[1, 0], [0, 0]]))
    as_popxl_has_it = w8[:, :, 0, 0].copy().view([("float8_152", "u1")])
    np.testing.assert_array_equal(
        tilesim.matmul_pow2scaled(as_popxl_has_it, x8.reshape(4, 25), -3), want.reshape(3, 25)
    )


@pytest.mark.parametrize(
    ("scale", "error"),
    [
        ([1], ValueError),
        (1.0, TypeError),
        (np.int64(1), TypeError),
        (32, tilesim.DeviceFault),
        (-33, tilesim.DeviceFault),
    ],
)
def test_a_bad_scale_raises_as_in_popxl(scale, error):
    x = small(tilesim.float8_143, 1, 1, 2, 2)
    for operator in (tilesim.matmul_pow2scaled, tilesim.conv_pow2scaled, tilesim.conv_transpose_pow2scaled):
        with pytest.raises(error, match="log2_scale"):
            operator(x, x, scale)
    with pytest.raises(error, match="log2_scale"):
        tilesim.pow2scale_cast_from_fp8(x, scale, np.float32)


def test_other_types_than_fp8_raise():
    x = small(np.float16, 2, 2)
    with pytest.raises(TypeError, match="rhs is float16"):
        tilesim.matmul_pow2scaled(x.astype(tilesim.float8_143), x, 0)
    with pytest.raises(TypeError, match="data_type is float8_e4m3fn"):
        tilesim.pow2scale_cast_to_fp8(x, 0, ml_dtypes.float8_e4m3fn)


def test_the_package_carries_the_command():
    version = subprocess.check_output([Path(sys.executable).with_name("tilesim"), "--version"], text=True)
    assert version == f"tilesim {tilesim.__version__}\n"


def test_a_misspelt_keyword_raises_even_if_it_is_off():
    with pytest.raises(TypeError, match="timeing_only"):
        tilesim.run("hbc", "c600", timeing_only=False)
