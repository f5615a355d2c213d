"""libtilesim gives the bits that the commands give. Python cannot load a build with sanitizers, hence `slow`."""

import ctypes
import subprocess

import numpy as np
import pytest

WORD = ctypes.c_uint64


@pytest.fixture
def library(tilesim):
    loaded = ctypes.CDLL(tilesim.binary.parent / "libtilesim.so")
    loaded.tilesim_cast_open.restype = loaded.tilesim_dot_open.restype = ctypes.c_void_p
    return loaded


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


def cast_row(library, description, codes, log2_scale=0):
    unit = ctypes.c_void_p(library.tilesim_cast_open(description.encode()))
    codes, results = codes.astype(np.uint64), np.zeros(len(codes), np.uint64)
    assert library.tilesim_cast_row(unit, pointer(codes), WORD(len(codes)), log2_scale, WORD(0), pointer(results)) == 0
    library.tilesim_cast_close(unit)
    return results


def numbers(*shape):
    rng = np.random.default_rng(shape)
    return (rng.normal(size=shape) * 2.0 ** rng.integers(-6, 6, shape)).astype(np.float32)


def test_it_needs_no_systemc_and_exports_only_its_own_functions(tilesim):
    path = tilesim.binary.parent / "libtilesim.so"
    assert "systemc" not in subprocess.check_output(["ldd", path], text=True)
    names = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols", path], text=True).split()
    assert len(names) == 8
    assert all(name.startswith("tilesim_") for name in names)


@pytest.mark.slow
@pytest.mark.parametrize("rounding", ["nearest_even", "stochastic"])
@pytest.mark.parametrize("to", ["float8_143", "int4", "mxfp6_e2m3", "nvfp4", "fp8_1x128"])
def test_a_cast_is_the_commands(tilesim, library, to, rounding):
    values, out = numbers(300), tilesim.path(".npy")
    flags = ["--to", to, "--rounding", rounding, "--seed", 5, "--log2-scale", -2]
    tilesim.call("cast", tilesim.array_file(values), out, *flags)
    codes = cast_row(library, f"{{from: float32, to: {to}, rounding: {rounding}, seed: 5}}", values.view(np.uint32), -2)
    np.testing.assert_array_equal(cast_row(library, f"{{from: {to}, to: float64}}", codes).view(float), np.load(out))


@pytest.mark.slow
@pytest.mark.parametrize("mac", ["ipu", "ieee", "{terms: 4, alignment_bits: 9, fraction_bits: 12, rounding: down}"])
@pytest.mark.parametrize(
    ("first", "second"),
    [("float8_e5m2", "float16"), ("mxfp8_e4m3", "mxfp4_e2m1"), ("mxint8", "bfp4"), ("bfloat16", "mxfp4_e2m1")],
)
def test_a_dot_product_is_the_commands(tilesim, library, mac, first, second):
    def rounded(rows, to):
        codes = np.array([cast_row(library, f"{{from: float32, to: {to}}}", row.view(np.uint32)) for row in rows])
        return codes, cast_row(library, f"{{from: {to}, to: float64}}", codes.ravel()).view(float).reshape(rows.shape)

    (a, a_values), (b, b_values) = rounded(numbers(2, 20, 70)[0], first), rounded(numbers(2, 20, 70)[1], second)
    c, out, results = numbers(20), tilesim.path(".npy"), np.zeros((20, 1), np.uint64)
    flags = ["--format", first, "--weight-format", second, "--mac", mac, "--log2-scale", 3]
    tilesim.call("dot", *map(tilesim.array_file, (a_values, b_values, c)), out, *flags)
    unit = ctypes.c_void_p(
        library.tilesim_dot_open(f"{{format: {first}, weight_format: {second}, mac: {mac}}}".encode())
    )
    for row, addend in enumerate(c.view(np.uint32).tolist()):
        operands = pointer(a[row]), pointer(b[row]), WORD(70), WORD(addend)
        assert library.tilesim_dot(unit, *operands, 3, pointer(results[row]), None) == 0
    np.testing.assert_array_equal(results.ravel(), np.load(out).view(np.uint32))
