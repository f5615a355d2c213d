"""The `ieee` unit, rounded products and adder trees, against IEEE 754's rules in exact rational arithmetic."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
import rationals
from command import given, op, seeds, settings

# Each format has its fraction bits and the exponents of its smallest and largest normal values.
FORMATS = {
    "float32": (23, -126, 127),
    "float16": (10, -14, 15),
    "bfloat16": (7, -126, 127),
    "float8_e5m2": (2, -14, 15),
}


def rounded(value, name, rounding):
    """Takes a Fraction that is not zero, or a float that is zero or not finite."""
    if isinstance(value, float):
        return value
    fraction_bits, lowest, highest = FORMATS[name]
    magnitude = abs(rationals.round_sum(value, fraction_bits, rounding, lowest))
    largest = (2 - rationals.TWO**-fraction_bits) * rationals.TWO**highest
    if magnitude > largest:
        magnitude = largest if rounding in ("toward_zero", "up" if value < 0 else "down") else math.inf
    return -float(magnitude) if value < 0 else float(magnitude)


def exact(value):
    return Fraction(value) if value and math.isfinite(value) else value


def add(x, y, name, rounding):
    """Takes two floats. A float holds the product of two float32 values exactly."""
    if not (math.isfinite(x) and math.isfinite(y)):
        return x + y
    if x != -y:
        return rounded(Fraction(x) + Fraction(y), name, rounding)
    if math.copysign(1, x) == math.copysign(1, y):
        return x
    return -0.0 if rounding == "down" else 0.0


def values(rng, name, shape, specials):
    fraction_bits, lowest, highest = FORMATS[name]
    exponents = rng.choice([lowest, lowest // 2, -3, -1, 0, 1, 2, highest // 2] + [highest] * specials, shape)
    steps = rng.integers(0, 2 ** (fraction_bits + 1), shape)
    steps = np.where(rng.random(shape) < 0.5, steps >> (fraction_bits - 1) << (fraction_bits - 1), steps)
    drawn = np.ldexp(steps.astype(float), exponents - fraction_bits)
    odd = rng.choice([0, 0, math.inf, math.nan] if specials else [0], shape)
    return np.where(rng.random(shape) < 0.1, odd, drawn) * rng.choice([-1, 1], shape)


def assert_same_bits(got, want):
    want = np.array(want, np.float32)
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


@pytest.mark.parametrize("rounding", rationals.ROUNDINGS)
@pytest.mark.parametrize("partials", FORMATS)
def test_ieee_rounds_each_product_and_sum_once(tilesim, partials, rounding):
    rng = np.random.default_rng([len(partials), len(rounding)])
    for operands, depth in ((partials, 1), ("float8_e5m2", 3), ("float16", 2)):
        a, b = (values(rng, operands, (600, depth), specials=depth == 1) for _ in range(2))
        c = values(rng, partials, 600, specials=True)
        with np.errstate(invalid="ignore"):
            products = (a * b).tolist()
        c[::5] = [rounded(exact(-row[0]), partials, rounding) for row in products[::5]]
        want = c.tolist()
        for term in range(depth):
            want = [add(row[term], total, partials, rounding) for row, total in zip(products, want, strict=True)]
        flags = ("--format", operands, "--partials", partials, "--mac", "ieee", "--rounding", rounding)
        assert_same_bits(tilesim.dot(a, b, c, *flags), want)


@pytest.mark.parametrize(("mac", "warns"), [("ieee", False), ("exact", True), ("ipu", True)])
def test_a_mode_that_is_not_the_last_rounding_gives_a_warning(tilesim, mac, warns):
    files = map(tilesim.array_file, (np.float32([[3 / 4096]]), np.float32([[1]]), np.float32([1])))
    flags = ("--format", "float16", "--partials", "float16", "--mac", mac, "--rounding", "down")
    assert ("nearest even" in tilesim.call("dot", *files, "out.npy", *flags).stderr) == warns
    assert np.load("out.npy")[0] == (1 + 2**-10 if warns else 1)


def test_one_rounding_to_float16_differs_from_two(tilesim):
    case = (np.array([[-11200.0]]), np.array([[0.328125]]), np.array([2.0**-13]))
    flags = ("--format", "float16", "--partials", "float16", "--mac")
    assert [tilesim.dot(*case, *flags, mac)[0] for mac in ("ieee", "ipu")] == [-3674, -3676]


def by_tree(mac, products, total):
    rounding = mac["rounding"]
    if mac["product_format"] != "exact":
        products = [rounded(exact(product), mac["product_format"], rounding) for product in products]
    for first in range(0, len(products), mac["terms"]):
        level = products[first : first + mac["terms"]]
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            level = [add(x, y, mac["tree_format"], rounding) for x, y in pairs] + level[len(level) // 2 * 2 :]
        total = add(level[0], total, mac["sum_format"], rounding)
    return total


def random_tree(rng):
    return {
        "terms": int(rng.integers(1, 10)),
        "alignment_bits": "exact",
        "rounding": str(rng.choice(rationals.ROUNDINGS)),
        "product_format": str(rng.choice(["exact", *FORMATS])),
        "tree_format": str(rng.choice(list(FORMATS))),
        "sum_format": str(rng.choice(list(FORMATS))),
        "signed_zeros": True,
    }


@pytest.mark.parametrize("seed", seeds(16))
def test_rounded_products_and_adder_trees(tilesim, seed):
    rng = np.random.default_rng(seed)
    mac, shape = random_tree(rng), (200, int(rng.integers(1, 20)))
    a, b = (values(rng, "float16", shape, specials=False) for _ in range(2))
    c = values(rng, "float32", 200, specials=False)
    want = [by_tree(mac, row, total) for row, total in zip((a * b).tolist(), c.tolist(), strict=True)]
    assert_same_bits(tilesim.dot(a, b, c, "--format", "float16", "--mac", json.dumps(mac)), want)


@pytest.mark.parametrize("seed", seeds(6))
def test_a_tile_sums_as_ieee_hardware_does(tilesim, seed):
    rng = np.random.default_rng(seed)
    mac = random_tree(rng) | {"sum_format": "float16"}
    if seed % 2 == 0:
        mac |= {"terms": 1, "product_format": "exact"}
    a, b = (values(rng, "float8_e5m2", (7, 64), specials=False) for _ in range(2))
    tensors = {"a": given(a, "float8_e5m2"), "b": given(b.T.copy(), "float8_e5m2")}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b", partials="float16", log2_scale=-9)])
    record = mac | {"sum_format": "partials", "tree_format": "none" if mac["terms"] == 1 else mac["tree_format"]}
    got = tilesim.run(path, "mini", *settings(tiles__count=1, tiles__mac=json.dumps(record))).output()
    np.testing.assert_array_equal(got, [[by_tree(mac, (x * y / 512).tolist(), 0.0) for y in b] for x in a])


def test_ieee_takes_a_block_scale_into_each_product_on_a_tile(tilesim):
    rng = np.random.default_rng(0)
    a, b = (rationals.microscaled(rng.normal(size=(5, 64)), "mxfp8_e4m3", 1) for _ in range(2))
    tensors = {"a": given(a, "mxfp8_e4m3"), "b": given(b.T.copy(), "mxfp8_e4m3")}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b", partials="float16")])
    mac = {"terms": 1, "rounding": "nearest_even", "product_format": "exact", "sum_format": "float16"}
    want = np.array([[by_tree(mac, (x * y).tolist(), 0.0) for y in b] for x in a])
    got = tilesim.run(path, "mini", *settings(tiles__count=1, tiles__mac="ieee")).output()
    np.testing.assert_array_equal(got, want)
    flags = ("--format", "mxfp8_e4m3", "--partials", "float16", "--mac", "ieee")
    np.testing.assert_array_equal(tilesim.dot(a, b, np.zeros(5), *flags), want.diagonal())
