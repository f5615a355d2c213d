"""Formats and MAC units in exact rational arithmetic, written from the manual."""

import bisect
import math
from fractions import Fraction

import numpy as np

ROUNDINGS = ("nearest_even", "nearest_away", "toward_zero", "up", "down")
TWO = Fraction(2)


def exponent_of(value):
    value = abs(value)
    guess = value.numerator.bit_length() - value.denominator.bit_length()
    return guess if TWO**guess <= value else guess - 1


def rounds_up(below, value, above, negative, rounding, below_is_odd):
    """Of a magnitude between two neighbours."""
    if value == below:
        return False
    if rounding.startswith("nearest"):
        lean = 2 * value - below - above
        return lean > 0 or (lean == 0 and (rounding == "nearest_away" or below_is_odd))
    return rounding == ("down" if negative else "up")


class Format:
    """A table of all its values, in which rounding is a search."""

    def __init__(self, exponent_bits, fraction_bits, bias, nonfinite, subnormals=True):
        self.keys = {key: value for key, value in locals().items() if key != "self"}
        self.lowest_normal = TWO ** (1 - bias)
        steps = 2**fraction_bits
        lost = {"ieee": steps, "nan_at_top": 1, "infinity_at_top": 1}.get(nonfinite, 0)
        # With the first value that is out of range.
        self.ladder = [
            TWO ** (max(code // steps, 1) - bias) * (Fraction(code % steps, steps) + (code >= steps))
            for code in range(2**exponent_bits * steps - lost + 1)
        ]
        self.values = [value for value in self.ladder[:-1] if subnormals or not 0 < value < self.lowest_normal]

    @classmethod
    def random(cls, rng):
        while True:
            exponent_bits, fraction_bits = int(rng.integers(1, 7)), int(rng.integers(0, 6))
            nonfinite = str(rng.choice(["ieee", "nan_at_top", "nan_at_sign", "infinity_at_top", "none"]))
            bias = 2 ** (exponent_bits - 1) + int(rng.integers(-6, 6))
            made = cls(exponent_bits, fraction_bits, bias, nonfinite, bool(rng.integers(4)))
            if made.values[-1] >= made.lowest_normal and (fraction_bits or nonfinite != "ieee"):
                return made

    def round(self, value, rounding, saturate):
        magnitude, negative = abs(value), value < 0
        code = min(bisect.bisect_right(self.ladder, magnitude), len(self.ladder) - 1) - 1
        code += rounds_up(self.ladder[code], magnitude, self.ladder[code + 1], negative, rounding, code % 2)
        result = self.ladder[code]
        if code == len(self.ladder) - 1:
            nonfinite = self.keys["nonfinite"]
            result = math.inf if nonfinite in ("ieee", "infinity_at_top") else math.nan
            result = self.values[-1] if saturate or nonfinite == "none" else result
        if not self.keys["subnormals"] and result < self.lowest_normal:
            result = 0
        return float(-result if negative else result)


def round_sum(value, fraction_bits=23, rounding="nearest_even", lowest_exponent=-126):
    if value == 0:
        return value
    quantum = TWO ** (max(exponent_of(value), lowest_exponent) - fraction_bits)
    steps = abs(value) // quantum
    steps += rounds_up(steps, abs(value) / quantum, steps + 1, value < 0, rounding, steps % 2)
    return steps * quantum * (-1 if value < 0 else 1)


def random_mac(rng):
    return {
        "terms": "all" if rng.integers(6) == 0 else int(rng.integers(1, 34)),
        "alignment_bits": "exact" if rng.integers(4) == 0 else int(rng.integers(2, 40)),
        "fraction_bits": int(rng.choice([23, rng.integers(2, 24)])),
        "rounding": str(rng.choice(ROUNDINGS)),
        "promotion_interval": ("never", "block", int(rng.integers(1, 100)))[rng.integers(3)],
    }


def chain(mac, total, products):
    """`products` are pairs of a value and the exponent that it counts as having."""
    step = len(products) if mac["terms"] == "all" else mac["terms"]
    for first in range(0, len(products), step):
        terms = [term for term in products[first : first + step] if term[0]]
        terms += [(total, max(exponent_of(total), -126))] if total else []
        values = [value for value, _ in terms]
        if terms and mac["alignment_bits"] != "exact":
            quantum = TWO ** (max(exponent for _, exponent in terms) - mac["alignment_bits"])
            values = [math.trunc(value / quantum) * quantum for value in values]
        total = round_sum(sum(values, Fraction(0)), mac["fraction_bits"], mac["rounding"])
    return total


def dot(mac, a, b, c, lowest_normal, block, log2_scale=0):
    pairs = [(Fraction(float(x)), Fraction(float(y))) for x, y in zip(a, b, strict=True)]
    products = [(x * y, sum(exponent_of(max(abs(factor), lowest_normal)) for factor in (x, y))) for x, y in pairs]
    total, interval, scale = Fraction(float(c)), mac["promotion_interval"], TWO**log2_scale
    if interval == "never":
        return np.float32(chain(mac, total, [(value * scale, exponent + log2_scale) for value, exponent in products]))
    interval = block if interval == "block" else interval
    for first in range(0, len(products), interval):
        total = round_sum(total + scale * chain(mac, Fraction(0), products[first : first + interval]))
    return np.float32(total)


MX_ELEMENTS = {
    "mxfp8_e4m3": (4, 3, 7, "nan_at_top"),
    "mxfp8_e5m2": (5, 2, 15, "ieee"),
    "mxfp6_e2m3": (2, 3, 1, "none"),
    "mxfp6_e3m2": (3, 2, 3, "none"),
    "mxfp4_e2m1": (2, 1, 1, "none"),
}


def microscaled(array, name, axis, groups=1):
    """Rounded in blocks of 32 along the axis, which start again with each group. Every step is exact in float64."""
    element = Format(*MX_ELEMENTS[name])
    values, top = np.array(element.values, float), exponent_of(element.values[-1])
    moved = np.moveaxis(array.astype(np.float64), axis, -1)
    rows = moved.reshape(-1, moved.shape[-1] // groups).copy()
    for first in range(0, rows.shape[1], 32):
        block = rows[:, first : first + 32]
        scale = 2.0 ** (np.frexp(abs(block).max(1, keepdims=True))[1] - 1 - top)
        above = np.clip(np.searchsorted(values, abs(block) / scale), 1, len(values) - 1)
        lean = 2 * abs(block) / scale - values[above] - values[above - 1]
        block[:] = np.sign(block) * scale * values[above - ((lean < 0) | ((lean == 0) & (above % 2 == 1)))]
    return np.moveaxis(rows.reshape(moved.shape), -1, axis)
