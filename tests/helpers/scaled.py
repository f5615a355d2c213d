"""Scaled formats in exact rational arithmetic, written from the manual."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from rationals import TWO, Format, exponent_of, round_sum, rounds_up

FLOATS = {
    "float8_e4m3fn": (4, 3, 7, "nan_at_top"),
    "float8_e5m2": (5, 2, 15, "ieee"),
    "float8_143": (4, 3, 8, "nan_at_sign"),
    "float6_e2m3fn": (2, 3, 1, "none"),
    "float6_e3m2fn": (3, 2, 3, "none"),
    "float4_e2m1fn": (2, 1, 1, "none"),
}
INTEGERS = {"int8": 8, "int4": 4}
# Fraction bits, lowest normal exponent and largest value.
SCALES = {
    "float32": (23, -126, (2 - TWO**-23) * TWO**127),
    "bfloat16": (7, -126, (2 - TWO**-7) * TWO**127),
    "float16": (10, -14, Fraction(65504)),
    "float8_e4m3fn": (3, -6, Fraction(448)),
}


@cache
def float_format(name):
    return Format(*FLOATS[name])


@dataclass(frozen=True)
class Record:
    element: str
    block: tuple
    scale: str
    scale_rounding: str = "nearest_even"
    tensor_scale: bool = False

    @classmethod
    def random(cls, rng):
        scale = str(rng.choice(["e8m0", "e8m0", *SCALES]))
        block = int(rng.choice([1, 1, 1, 0, 2, 5, 16])), int(rng.choice([0, 16, 32, 64, rng.integers(1, 40)]))
        return cls(
            str(rng.choice([*FLOATS, *INTEGERS, *INTEGERS])),
            block,
            scale,
            str(rng.choice(["nearest_even", "up", "down"])),
            scale in ("float16", "float8_e4m3fn") and bool(rng.integers(3)),
        )

    @property
    def keys(self):
        return {**vars(self), "block": list(self.block)}

    @property
    def largest(self):
        if self.element in INTEGERS:
            return Fraction(2 ** (INTEGERS[self.element] - 1) - 1)
        return float_format(self.element).values[-1]

    def tensor_scale_for(self, largest):
        if not self.tensor_scale:
            return Fraction(1)
        return max(round_sum(largest / (SCALES[self.scale][2] * self.largest)), TWO**-126)

    def scale_for(self, largest, tensor_scale):
        """Includes the scale of the tensor. The block must not be all zeros."""
        if self.scale == "e8m0":
            below = TWO ** exponent_of(largest / self.largest)
            if self.scale_rounding == "down":
                return TWO ** (exponent_of(largest) - exponent_of(self.largest))
            is_up = (
                largest / self.largest > below if self.scale_rounding == "up" else largest / self.largest >= 1.5 * below
            )
            return 2 * below if is_up else below
        fraction_bits, lowest, highest = SCALES[self.scale]
        quotient = max(round_sum(round_sum(largest / self.largest) / tensor_scale), TWO**lowest)
        return round_sum(min(round_sum(quotient, fraction_bits, self.scale_rounding, lowest), highest) * tensor_scale)

    def element_for(self, value, scale, rounding):
        quotient = value / scale if self.scale == "e8m0" else round_sum(value / scale)
        quotient = max(-self.largest, min(quotient, self.largest))
        if self.element not in INTEGERS:
            return Fraction(float_format(self.element).round(quotient, rounding, True))
        whole = math.floor(abs(quotient))
        whole += rounds_up(whole, abs(quotient), whole + 1, quotient < 0, rounding, whole % 2)
        return Fraction(whole if quotient > 0 else -whole)

    def parts(self, array, sizes, rounding="nearest_even"):
        """Returns each value's element and its scale, for blocks of these sizes along the axes."""
        elements, scales = np.zeros(array.shape), np.zeros(array.shape)
        tensor_scale = self.tensor_scale_for(Fraction(float(abs(array).max())))
        for index in np.ndindex(*(-(-extent // size) for extent, size in zip(array.shape, sizes, strict=True))):
            box = tuple(slice(place * size, (place + 1) * size) for place, size in zip(index, sizes, strict=True))
            if largest := Fraction(float(abs(array[box]).max())):
                scale = self.scale_for(largest, tensor_scale)
                each = {
                    value: float(self.element_for(Fraction(float(value)), scale, rounding))
                    for value in np.unique(array[box])
                }
                elements[box], scales[box] = np.vectorize(each.get)(array[box]), float(scale)
        return elements, scales

    def sizes(self, shape, axis, row_axis=None, taps=()):
        """The block's extent along each axis. A whole row covers the axes `taps` too."""
        rows, length = self.block
        sizes = [1] * len(shape) if rows else list(shape)
        if rows and row_axis is not None:
            sizes[row_axis] = rows
        for own in (axis, *taps):
            sizes[own] = sizes[own] if length else shape[own]
        sizes[axis] = length or shape[axis]
        return sizes

    def rounded(self, array, axis=-1, row_axis=-2, taps=(), rounding="nearest_even"):
        elements, scales = self.parts(array, self.sizes(array.shape, axis, row_axis, taps), rounding)
        return (elements * scales).astype(np.float32)


PRESETS = {
    "fp8_tensor": Record("float8_e4m3fn", (0, 0), "float32"),
    "fp8_row": Record("float8_e4m3fn", (1, 0), "float32"),
    "fp8_1x128": Record("float8_e4m3fn", (1, 128), "float32"),
    "fp8_128x128": Record("float8_e4m3fn", (128, 128), "float32"),
    "int8_row": Record("int8", (1, 0), "float32"),
    "int4_1x128": Record("int4", (1, 128), "float32"),
    "nvfp4": Record("float4_e2m1fn", (1, 16), "float8_e4m3fn", tensor_scale=True),
    "mxfp8_e4m3_up": Record("float8_e4m3fn", (1, 32), "e8m0", "up"),
    "mxfp4_e2m1_up": Record("float4_e2m1fn", (1, 32), "e8m0", "up"),
    "mxfp6_e2m3": Record("float6_e2m3fn", (1, 32), "e8m0", "down"),
    "mxfp4_e2m1": Record("float4_e2m1fn", (1, 32), "e8m0", "down"),
    "mxint8": Record("int8", (1, 32), "e8m0", "down"),
    "bfp8": Record("int8", (1, 16), "e8m0", "down"),
    "bfp4": Record("int4", (1, 16), "e8m0", "down"),
}


def spread_values(rng, shape):
    """Few distinct values, which keeps the rationals quick, over a wide range and with runs of zeros."""
    values = rng.choice(rng.normal(size=12) * 2.0 ** rng.integers(-4, 4, 12), shape).astype(np.float32)
    for axis, extent in enumerate(shape):
        factors = (
            np.repeat(rng.choice([0, 0.125, 1, 1, 1, 3], -(-extent // 7)), 7)[:extent]
            if extent > 7
            else np.ones(extent)
        )
        values *= factors.astype(np.float32).reshape(-1, *[1] * (len(shape) - axis - 1))
    return values
