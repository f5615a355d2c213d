"""Formats that the user defines, MX formats, and the formats command."""

import csv
import itertools
import json
from fractions import Fraction

import definitions
import numpy as np
import pytest
import rationals
from command import given, op, seeds, settings

SEEDS = seeds(30)
E3M2 = {"exponent_bits": 3, "fraction_bits": 2, "bias": 4, "nonfinite": "nan_at_sign"}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_formats_round_as_exact_arithmetic_does(tilesim, seed):
    rng = np.random.default_rng(seed)
    mine, log2_scale = rationals.Format.random(rng), int(rng.integers(-9, 9))
    ladder = np.array(mine.ladder, float)
    points = np.concatenate(
        [ladder, (ladder[1:] + ladder[:-1]) / 2, ladder[-1] * 3 * rng.random(9), ladder[1] * rng.random(9) ** 9]
    )
    points = np.concatenate([points[:9], points[-40:], rng.choice(points, 100)]).astype(np.float32) * 2.0**-log2_scale
    x = np.concatenate([points, np.nextafter(points, np.float32(0)), np.nextafter(points, np.float32(np.inf))])
    x = (x * rng.choice([-1, 1], x.size)).astype((np.float32, np.float64)[seed % 3 == 0])
    flags = ["--to", "mine", "--log2-scale", log2_scale, *tilesim.definitions(mine=mine.keys)]
    for rounding, overflow in zip(rationals.ROUNDINGS, itertools.cycle(rng.permutation(["saturate", "nonfinite"]))):
        want = [
            mine.round(Fraction(float(value)) * rationals.TWO**log2_scale, rounding, overflow == "saturate")
            for value in x
        ]
        got = tilesim.cast(x, *flags, "--rounding", rounding, "--overflow", overflow)
        np.testing.assert_array_equal(got, want, f"{mine.keys} {rounding} {overflow}")


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_random_formats_are_matrix_operands(tilesim, seed):
    rng = np.random.default_rng(100 + seed)
    mine = rationals.Format.random(rng)
    values = np.array([0, *mine.values[-3:]], float)
    a, b = (rng.choice(values, shape) * rng.choice([-1, 1], shape) for shape in ((9, 24), (24, 5)))
    log2_scale = int(np.clip(-2 * np.log2(values[-1]), -32, 0))
    if values[-1] ** 2 * 2.0**log2_scale > 1000:
        pytest.skip("no log2 scale brings these products into float16")
    ops = [op("matmul", "y", "a", "b", log2_scale=log2_scale, partials="float32")]
    path = tilesim.workload({"a": given(a, "mine"), "b": given(b, "mine")}, ops, formats={"mine": mine.keys})
    array = {"extends": "vanilla", "formats": {"mine": mine.keys}, "vanilla.operands": ["mine"]}
    for arch in ("mini", "gc2", tilesim.text_file(json.dumps(array))):
        run = tilesim.run(path, arch)
        np.testing.assert_array_equal(run.output(), (a @ b * 2.0**log2_scale).astype(np.float16))
        assert run.report["arch"]["formats"] == {"mine": mine.keys}


def test_an_architecture_says_which_formats_it_takes_and_how_fast(tilesim):
    fast = {
        "operands": ["mine"],
        "partials": "float16",
        "block_inputs": 64,
        "units_per_output": 1,
        "slots_per_position": 4,
    }
    kernels = {
        key: json.loads(tilesim.call("show", "c600", "--json").stdout)["tiles"]["modes"]["fp8"][key]
        for key in ("pointwise", "windowed")
    }
    arch = tilesim.text_file(
        json.dumps({"extends": "c600", "formats": {"mine": E3M2}, "tiles.modes.fast": fast | kernels})
    )
    shown = tilesim.text_file(tilesim.call("show", arch).stdout)
    rows = {
        row["format"]: row
        for row in csv.DictReader(tilesim.call("formats", "--arch", shown, "--csv").stdout.splitlines())
    }
    rates = [
        (rows[name]["tile mode"], rows[name]["tile MACs/cycle"])
        for name in ("mine", "float8_143", "float8_e5m2", "float64")
    ]
    assert rates == [("fast", "256"), ("fp8", "128"), ("fp16, widened", "64"), ("no", "")]
    tensors = {"a": {"shape": [256, 512], "dtype": "float32"}, "b": {"shape": [512, 64], "dtype": "float32"}}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b")])
    mine, fp8 = (
        tilesim.run(path, arch, "--format", name, "--timing-only", *settings(tiles__count=1))
        for name in ("mine", "float8_143")
    )
    assert mine.last_op["breakdown"]["compute"] / fp8.last_op["breakdown"]["compute"] == pytest.approx(0.5, abs=0.05)
    assert mine.report["warnings"] == []


def test_the_tables_of_ranges_and_codes(tilesim):
    rows = {row["format"]: row for row in csv.DictReader(tilesim.call("formats", "--csv").stdout.splitlines())}
    assert [rows["float8_e4m3fn"][key] for key in ("largest", "smallest normal", "smallest")] == [
        "448",
        "0.015625",
        "0.001953125",
    ]
    assert rows["binary8p4"]["not finite"] == "NaN 0x80; infinity 0x7F, 0xFF"
    codes = list(csv.DictReader(tilesim.call("formats", "mxfp4_e2m1", "--csv").stdout.splitlines()))
    assert [float(row["value"]) for row in codes] == [
        sign * value for sign in (1, -1) for value in (0, 0.5, 1, 1.5, 2, 3, 4, 6)
    ]
    assert "0x21  1.000.01" in tilesim.call("formats", "mine", *tilesim.definitions(mine=E3M2)).stdout


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("float16", {}, "another format is named 'float16'"),
        ("my format", {}, "must be a letter"),
        ("mine", {"exponent_bits": 8}, "beyond float32"),
        ("mine", {"fraction_bits": 22}, "the limit is 24"),
        ("mine", {"fraction_bits": 0, "nonfinite": "ieee"}, "needs a fraction bit"),
        ("mine", {"exponent_bits": 1, "nonfinite": "ieee"}, "no normal value"),
        ("mine", {"nonfinite": "nan"}, "unknown nonfinite"),
        ("mine", {"mantissa": 2}, "unknown key"),
    ],
)
def test_a_bad_definition_is_refused_with_its_line(tilesim, name, change, words):
    message = tilesim.call("formats", *tilesim.definitions(**{name: E3M2 | change}), status=2).stderr
    assert words in message
    assert ".yaml:1" in message


def test_formats_without_nan_say_so_and_refuse_foreign_codes(tilesim):
    words = ["cast", tilesim.array_file(np.float32([np.nan])), tilesim.path(".npy"), "--to", "float4_e2m1fn"]
    assert "has no NaN" in tilesim.call(*words).stderr
    words = [
        "cast",
        tilesim.array_file(np.uint8([16])),
        tilesim.path(".npy"),
        "--to",
        "float32",
        "--from",
        "float4_e2m1fn",
    ]
    assert "16 is no code" in tilesim.call(*words, status=2).stderr


def wide_ranging(rng, shape):
    return (rng.normal(size=shape) * 2.0 ** rng.integers(-4, 3, shape)).astype(np.float16).astype(np.float32)


@pytest.mark.parametrize("name", rationals.MX_ELEMENTS)
def test_mx_values_equal_gfloats(tilesim, reference_dir, name):
    x, want = (np.load(reference_dir / "casts" / file) for file in ("mx-inputs.npy", f"{name}.values.npy"))
    np.testing.assert_array_equal(tilesim.cast(x, "--to", name), want)


@pytest.mark.parametrize(("name", "axis"), zip(rationals.MX_ELEMENTS, (0, 1, 2, -1, -2), strict=True))
def test_mx_blocks_lie_along_any_axis_and_their_codes_are_read_back(tilesim, name, axis):
    x, scales = wide_ranging(np.random.default_rng(0), (33, 70, 3)), tilesim.path(".npy")
    want = rationals.microscaled(x, name, axis)
    np.testing.assert_array_equal(tilesim.cast(x, "--to", name, "--axis", axis), want)
    codes = tilesim.cast(x, "--to", name, "--axis", axis, "--codes", "--scales", scales)
    assert (codes.dtype, np.load(scales).shape[axis]) == (np.uint8, -(-x.shape[axis] // 32))
    np.testing.assert_array_equal(
        tilesim.cast(codes, "--from", name, "--scales", scales, "--axis", axis, "--to", "float32"), want
    )


def test_a_value_that_is_not_finite_makes_its_mx_block_nan(tilesim):
    x = np.zeros(96, np.float32)
    x[[0, 40]] = np.inf, np.nan
    assert np.isnan(tilesim.cast(x, "--to", "mxfp8_e5m2")).tolist() == [True] * 64 + [False] * 32


@pytest.mark.parametrize("kind", ["conv", "conv_transpose", "matmul"])
@pytest.mark.parametrize("seed", SEEDS[::2])
def test_mx_operands_have_their_blocks_along_the_sum(tilesim, kind, seed):
    rng = np.random.default_rng(seed)
    arrays, attributes, _ = definitions.random_operator(rng, kind)
    name, groups = str(rng.choice(list(rationals.MX_ELEMENTS))), attributes.get("groups", 1)
    x, w = (wide_ranging(rng, array.shape) for array in arrays[:2])
    blocks = {
        "conv": ((1, groups), (1, 1)),
        "conv_transpose": ((1, groups), (0, groups)),
        "matmul": ((-1, 1), (-2, 1)),
    }[kind]
    rounded = [rationals.microscaled(array, name, *where) for array, where in zip((x, w), blocks, strict=True)]
    want = (np.matmul if kind == "matmul" else getattr(definitions, kind))(*rounded, **attributes)
    product, casts = (
        op(kind, "y", "x", "w", **attributes),
        [op("cast", tensor, f"{tensor}0", to=name) for tensor in "xw"],
    )
    ways = (
        (tilesim.workload({"x": x, "w": w}, [product]), "--format", name),
        (tilesim.workload({"x": given(x, name), "w": given(w, name)}, [product]),),
        (tilesim.workload({"x0": x, "w0": w}, [*casts, product]),),
    )
    for (path, *flags), arch in zip(ways, rng.permutation(["mini", "c600", "hybrid", "vanilla"]), strict=False):
        got = tilesim.run(path, arch, *flags).output()
        np.testing.assert_allclose(got, want, rtol=2**-10, atol=1e-4, err_msg=f"{name} on {arch}")


def test_what_cannot_keep_mx_blocks_is_refused(tilesim):
    x = given(np.ones((64, 64), np.float32), "mxfp4_e2m1")
    assert "only casts and matrix operators" in tilesim.refusal(
        tilesim.workload({"x": x}, [op("relu", "y", "x")]), "mini"
    )
    assert "along another axis" in tilesim.refusal(tilesim.workload({"x": x}, [op("matmul", "y", "x", "x")]), "mini")
    scaled = op("cast", "y", "x", to="mxfp8_e4m3", log2_scale=1)
    assert "takes no log2_scale" in tilesim.refusal(tilesim.workload({"x": x}, [scaled]), "mini")


def test_a_program_with_mx_casts_and_stochastic_rounding_runs_again_from_its_text(tilesim):
    rng, program = np.random.default_rng(0), tilesim.path(".txt")
    path = tilesim.workload(
        {"x": wide_ranging(rng, (1, 40, 5, 5)), "w": wide_ranging(rng, (8, 40, 3, 3))}, [op("conv", "y", "x", "w")]
    )
    flags = ["--format", "mxfp6_e2m3", "--rounding", "stochastic"]
    first = tilesim.run(path, "mini", *flags, "--dump-program", program)
    np.testing.assert_array_equal(tilesim.run(path, "mini", *flags, "--program", program).output(), first.output())
    assert "block_cast" in program.read_text()


def test_weights_that_are_only_stored_in_mx_have_their_blocks_along_the_sum_too(tilesim):
    a, b = np.eye(64, dtype=np.float32), wide_ranging(np.random.default_rng(0), (64, 40))
    run = tilesim.run(
        tilesim.workload({"a": a, "b": b}, [op("matmul", "y", "a", "b")]), "mini", "--weight-format", "mxfp4_e2m1"
    )
    np.testing.assert_array_equal(run.output(), rationals.microscaled(b, "mxfp4_e2m1", 0))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"exponent_bits": 2, "fraction_bits": 13, "bias": 1}, "reaches the end of the range of mine"),
        ({"bias": 60}, "no log2 scale within the limits brings its input into the range of mine"),
        ({"bias": -60}, "no log2 scale within the limits brings its input into the range of mine"),
    ],
)
def test_a_format_whose_range_misses_the_values_is_warned_of(tilesim, change, words):
    path = tilesim.workload({name: np.full((2, 2), 100, np.float32) for name in "ab"}, [op("matmul", "y", "a", "b")])
    run = tilesim.run(path, "mini", "--format", "mine", *tilesim.definitions(mine=E3M2 | change))
    assert any(words in warning for warning in run.report["warnings"])
    assert run.last_op["unit"] == "tiles"
