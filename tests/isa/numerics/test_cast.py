"""The cast command and operator, and .npy files as NumPy writes them."""

import csv
import itertools

import numpy as np
import pytest
from command import op
from rationals import ROUNDINGS

NARROW = (
    "float8_143",
    "float8_152",
    "float8_e4m3b11fnuz",
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e3m4",
    "binary8p3",
    "binary8p4",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float4_e2m1fn",
)


def test_float16_agrees_with_numpy(tilesim):
    rng = np.random.default_rng(0)
    for dtype in (np.float32, np.float64):
        x = (rng.normal(size=20000) * 2.0 ** rng.integers(-30, 18, 20000)).astype(dtype)
        with np.errstate(over="ignore"):
            np.testing.assert_array_equal(
                tilesim.cast(x, "--to", "float16", "--codes"), x.astype(np.float16).view(np.uint16)
            )


def test_values_are_written_as_float32_and_codes_are_read_back(tilesim):
    values = tilesim.cast(
        np.float16([[1.3, -500], [0, 0.001]]), "--to", "float8_143", "--log2-scale", -1, "--overflow", "saturate"
    )
    assert values.dtype == np.float32
    assert values.tolist() == [[0.625, -240], [0, 2.0**-10]]
    codes = tilesim.cast(values, "--to", "float8_143", "--codes")
    assert codes.dtype == np.uint8
    np.testing.assert_array_equal(
        tilesim.cast(codes, "--from", "float8_143", "--to", "float32", "--log2-scale=1"), 2 * values
    )


@pytest.mark.parametrize("dtype", ["<f2", ">f4", ">f8", "i1", ">i2", "<i4", ">i8", "u1", ">u2", "<u4", "?"])
def test_every_layout_of_numpy_is_read(tilesim, dtype):
    x = (np.arange(24).reshape(2, 3, 4) * 5).astype(dtype)
    for array in (x, np.asfortranarray(x), x[1, 1, 1], x[:0]):
        got = tilesim.cast(array, "--to", "float32")
        assert got.shape == array.shape
        np.testing.assert_array_equal(got, array)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_npy_versions_are_read(tilesim, version):
    source, out = tilesim.path(".npy"), tilesim.path(".npy")
    with source.open("wb") as file:
        np.lib.format.write_array(file, np.float32([1, 2]), version)
    tilesim.call("cast", source, out, "--to", "bfloat16")
    assert np.load(out).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--to", "float8_134"], "did you mean 'float8_143'"),
        (["--to", "float16", "--log2-scale", 32], "from -32 to 31"),
        (["--to", "float16", "--from", "float8_143"], "must be an array of uint8"),
        (["--to", "mxfp4_e2m1", "--codes"], "need --scales"),
        (["--to", "mxfp4_e2m1", "--overflow", "nonfinite"], "always saturate"),
        (["--to", "mxfp4_e2m1", "--overflow", "NonFinite"], "always saturate"),
        (["--to", "mxfp4_e2m1", "--axis", 1], "from -1 to 0"),
        ([], "--to is missing"),
    ],
)
def test_a_refused_cast_leaves_the_old_file(tilesim, flags, words):
    out = tilesim.text_file("old", ".npy")
    assert words in tilesim.call("cast", tilesim.array_file(np.ones(2)), out, *flags, status=2).stderr
    assert out.read_text() == "old"


@pytest.mark.parametrize(("rounding", "overflow"), [("nearest_even", "nonfinite"), ("down", "saturate")])
def test_the_tiles_cast_as_the_command_does(tilesim, rounding, overflow):
    x = (np.random.default_rng(1).normal(size=(7, 301)) * 40).astype(np.float32)
    ops = [op("cast", "y", "x", to="float8_143", log2_scale=2, rounding=rounding, overflow=overflow)]
    run = tilesim.run(tilesim.workload({"x": x}, ops), "c600")
    want = tilesim.cast(x, "--to", "float8_143", "--log2-scale", 2, "--rounding", rounding, "--overflow", overflow)
    np.testing.assert_array_equal(run.output(), want)
    assert run.last_op["numerics"]["saturated"] == (abs(x) > 60).sum() > 0


def test_graphcores_own_cases(tilesim, reference_dir):
    def key(row):
        return row["src_dtype"], row["format"], row["log2_scale"], row["nan_on_overflow"]

    rows = list(csv.DictReader((reference_dir / "ipu/popart-cast-cases.csv").read_text().splitlines()))
    assert len(rows) == 181
    for (dtype, target, scale, nan), group in itertools.groupby(sorted(rows, key=key), key):
        inputs, codes = zip(
            *((float.fromhex(row["input_hex"]), int(row["expected_byte"], 16)) for row in group), strict=True
        )
        flags = ["--to", target, "--log2-scale", scale, "--overflow", "nonfinite" if nan == "1" else "saturate"]
        assert tuple(tilesim.cast(np.array(inputs, dtype), *flags, "--codes")) == codes


@pytest.mark.parametrize("target", NARROW)
def test_every_code_equals_gfloats(tilesim, reference_dir, target):
    x, values, codes = (
        np.load(reference_dir / "casts" / f"{name}.npy") for name in ("inputs", f"{target}.values", f"{target}.codes")
    )
    np.testing.assert_array_equal(
        tilesim.cast(np.arange(len(values), dtype=np.uint8), "--from", target, "--to", "float32"), values
    )
    for (i, rounding), (j, overflow) in itertools.product(
        enumerate(ROUNDINGS), enumerate(("saturate", "nonfinite")[: codes.shape[1]])
    ):
        got = tilesim.cast(x, "--to", target, "--rounding", rounding, "--overflow", overflow, "--codes")
        np.testing.assert_array_equal(
            np.where(np.isnan(values[got]) & np.isnan(values[codes[i, j]]), codes[i, j], got), codes[i, j]
        )


@pytest.mark.parametrize("rounding_point", [0.25, 0.5, 0.999])
def test_stochastic_rounding_is_unbiased_and_seeded(tilesim, rounding_point):
    x = np.full(200_000, -(1 + rounding_point / 8), np.float32)
    got, again, other = (
        tilesim.cast(x, "--to", "float8_143", "--rounding", "stochastic", "--seed", seed) for seed in (0, 0, 1)
    )
    assert set(got) == {-1, -1.125}
    grew = got == -1.125
    assert abs(grew.mean() - rounding_point) < 5 * np.sqrt(rounding_point * (1 - rounding_point) / x.size)
    assert max(abs(np.corrcoef(grew[:-lag], grew[lag:])[0, 1]) for lag in (1, 2, 8, 1024, 65536)) < 0.02
    assert (got == again).all()
    assert (got != other).any()
    np.testing.assert_array_equal(
        tilesim.cast(x.astype(np.float64), "--to", "float8_143", "--rounding", "stochastic"), got
    )


@pytest.mark.parametrize("arch", ["mini", "vanilla"])
def test_the_device_rounds_stochastically_on_any_number_of_threads(tilesim, arch):
    x = np.full((16, 4096), 1 + 1 / 32, np.float32)
    ops = [op("cast", name, "x", to="float8_143", rounding="stochastic") for name in "ab"]
    path = tilesim.workload({"x": x}, ops, outputs=["a", "b"])
    one, two, reseeded = (
        tilesim.run(path, arch, *flags) for flags in (["--threads", 1], ["--threads", 2], ["--seed", 1])
    )
    assert one.report == two.report
    np.testing.assert_array_equal(one.output(), two.output())
    assert one.output().mean() == pytest.approx(1 + 1 / 32, abs=1e-3)
    # Each tile, each operator and each seed draws its own numbers.
    for other in (np.roll(one.output(), 1, 0), one.output(1), reseeded.output()):
        assert (one.output() != other).mean() == pytest.approx(2 * 0.25 * 0.75, abs=0.02)


def untyped(codes, dtype=np.uint8):
    """As numpy.save stores an array of ml_dtypes."""
    codes = np.array(codes, dtype)
    return codes.view(f"V{codes.itemsize}")


def test_untyped_bytes_are_codes_where_a_format_is_named(tilesim):
    fp8, bf16 = untyped([0x38, 0x3C, 0xC0]), untyped([0x3F80, 0x3FC0, 0xC000], np.uint16)
    for array, name in ((fp8, "float8_e4m3fn"), (bf16, "bfloat16")):
        assert tilesim.cast(array, "--from", name, "--to", "float32").tolist() == [1, 1.5, -2]
        path = tilesim.workload({"x": {"file": array, "dtype": name}}, [op("cast", "y", "x", to="float32")])
        assert tilesim.run(path, "mini").output().tolist() == [1, 1.5, -2]
        run = tilesim.run(path, "mini", *tilesim.inputs(array[::-1]))
        assert run.output().tolist() == [-2, 1.5, 1]
        assert f"taken as codes of {name}" in run.report["warnings"][0]
    assert tilesim.dot(fp8[None], fp8[None], np.float32([0]), "--format", "float8_e4m3fn", "--mac", "exact") == 7.25
    assert (
        "name their format" in tilesim.call("cast", tilesim.array_file(fp8), "y.npy", "--to", "fp32", status=2).stderr
    )
    path = tilesim.workload({"x": {"file": bf16, "dtype": "float16"}}, [op("relu", "y", "x")])
    assert "without a type" in tilesim.refusal(path, "mini")


def test_mx_values_beyond_float32_stay_finite(tilesim):
    # The code of 2, under the largest scale.
    flags = ["--from", "mxfp8_e4m3", "--scales", tilesim.array_file(np.uint8([254]))]
    assert tilesim.cast(np.uint8([0x40]), *flags, "--to", "float64").tolist() == [2.0**128]
    assert tilesim.cast(np.uint8([0x40]), *flags, "--to", "float32", "--log2-scale", -2).tolist() == [2.0**126]
    assert tilesim.cast(np.float64([2.0**130]), "--to", "mxfp8_e4m3").tolist() == [2.0**130]
    assert tilesim.cast(np.float64([2.0**100]), "--to", "mxfp8_e4m3").dtype == np.float32


@pytest.mark.parametrize(("short", "name"), [("bf16", "bfloat16"), ("FP16", "float16"), ("fp32", "float32")])
def test_shorthands_are_names(tilesim, short, name):
    assert tilesim.run(tilesim.product(short, 2, 2, 2), "mini").report["outputs"][0]["dtype"] == name


def test_a_format_of_ones_own_keeps_a_name_that_is_a_shorthand(tilesim):
    own = tilesim.definitions(fp16={"exponent_bits": 6, "fraction_bits": 9, "nonfinite": "ieee"})
    assert tilesim.cast(np.float32([1e6]), "--to", "fp16", *own).tolist() == [1000448]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("e4m3", "it could be any of float8_143, float8_e4m3b11fnuz, float8_e4m3fn, mxfp8_e4m3"),
        ("fp8", "it could be any of float8_143, float8_152, "),
        ("flaot16", "did you mean 'float16'?"),
        ("posit", "'tilesim list' names the formats"),
        ("half", "'tilesim list' names the formats"),
    ],
)
def test_an_unknown_format_gets_advice_that_does_not_mislead(tilesim, name, advice):
    assert f"unknown format '{name}'; {advice}" in tilesim.refusal("fp8-conv", "mini", "--format", name)
