"""Provides formats, casts and dot products, which are computed in this process."""

import json
import operator
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arrays import plain_array
from ._errors import InputError, TilesimWarning


@dataclass(frozen=True)
class Format:
    """Describes a float format.

    A scaled format names its `element`, and has the properties of that. Its blocks have `block_rows` rows of
    `block_size` elements, where 0 stands for all.
    """

    name: str
    alias: str
    bits: int
    exponent_bits: int
    fraction_bits: int
    bias: int
    nonfinite: str
    subnormals: bool
    block_size: int
    largest: float
    smallest_normal: float
    smallest: float
    shorthand: str = ""
    element: str = ""
    block_rows: int = 1
    scale: str = ""
    scale_rounding: str = ""
    tensor_scale: bool = False


FormatLike = Format | str | DTypeLike

_definitions: dict[str, dict[str, object]] = {}


@cache
def _known() -> dict[str, Format]:
    return {fields["name"]: Format(**fields) for fields in json.loads(_native.call("formats", {}))}


def formats() -> dict[str, Format]:
    """Returns every float format by its name, including those from define_format()."""
    return dict(_known())


def define_format(name: str, **keys: object) -> Format:
    """Adds a format for this process and its runs, with the keys that a YAML file would give it."""
    _native.call("formats", {"formats": {name: keys}})
    _definitions[name] = keys
    _known.cache_clear()
    return _known()[name]


def defined_formats() -> dict[str, object] | None:
    """Returns the formats from define_format() as the content of a file for --define, or None if there are none."""
    return {"formats": _definitions} if _definitions else None


def format_name(format: FormatLike) -> str:
    name = format.name if isinstance(format, Format) else format if isinstance(format, str) else np.dtype(format).name
    # A format that was defined comes first, because it may have taken a shorthand as its name.
    spellings = (
        known.name
        for known in reversed(_known().values())
        if name and name.lower() in (known.name, known.alias, known.shorthand)
    )
    return name if name in _known() else next(spellings, name.lower())


def format_flags(**chosen: FormatLike | None) -> dict[str, str]:
    return {flag: format_name(format) for flag, format in chosen.items() if format is not None}


def _within(name: str, number: int, lowest: int, highest: int) -> int:
    if not lowest <= operator.index(number) <= highest:
        raise InputError(f"{name} is {number}; expected a whole number from {lowest} to {highest}")
    return number


def _code_type(name: str) -> np.dtype[Any]:
    format = _known().get(name)
    if format is None or format.element:
        raise InputError(f"codes are for float formats without block scales, and '{name}' is none")
    return np.min_scalar_type(2**format.bits - 1)


def _described(array: NDArray[Any], format: str | None = None) -> dict[str, object]:
    return {"format": format or array.dtype.name, "shape": array.shape}


def _codes_of(x: ArrayLike, name: str) -> NDArray[Any]:
    array, dtype = np.asarray(x), _code_type(name)
    if array.dtype.kind not in "iu":
        raise TypeError(f"codes are integers, and not {array.dtype}")
    if array.size and not 0 <= int(array.min()) <= int(array.max()) < 2 ** _known()[name].bits:
        raise InputError(f"not every number is a code of {name}")
    return np.asarray(array, dtype, order="C")


def _check_target(source: NDArray[Any], format: Format, overflow: str | None) -> None:
    if format.element and (overflow or "").lower() == "nonfinite":
        raise InputError(f"the elements of {format.name} always saturate")
    if format.nonfinite == "none" and not format.element and np.isnan(source).any():
        warnings.warn(f"{format.name} has no NaN, so NaN becomes its largest value", TilesimWarning, stacklevel=3)


def cast(
    x: ArrayLike,
    to: FormatLike,
    *,
    log2_scale: int = 0,
    rounding: str = "nearest_even",
    overflow: str | None = None,
    seed: int = 0,
    axis: int = -1,
    codes: bool = False,
    from_format: FormatLike | None = None,
) -> NDArray[Any]:
    """Rounds x * 2**log2_scale once, as the tiles do.

    The values come back as float32, or as float64 or integers if those were asked for, or as float64 if an MX value
    is too large for float32. `codes` gives the unsigned codes instead, and `from_format` reads x as codes of that
    format. `overflow` is "nonfinite", the default, or "saturate". `seed` is for stochastic rounding, and `axis` for the
    blocks of a scaled format.
    """
    name, source_name = format_name(to), None if from_format is None else format_name(from_format)
    source = plain_array(x) if source_name is None else _codes_of(x, source_name)
    if name in _known():
        _check_target(source, _known()[name], overflow)
    exact_types = {"int4": "int8", **{own: own for own in ("int8", "int16", "int32", "int64", "float64")}}
    stored = name if codes else exact_types.get(name, "float32")
    result = np.empty(source.shape, _code_type(name) if codes else stored)
    rank = max(source.ndim, 1)
    request = {
        "x": _described(source, source_name),
        "to": name,
        "stored": stored,
        "log2_scale": _within("log2_scale", log2_scale, -32, 31),
        "rounding": rounding,
        "overflow": overflow or "nonfinite",
        "seed": _within("seed", seed, 0, 2**63 - 1),
        "axis": _within("axis", axis, -rank, rank - 1) % rank,
    }
    _native.call("cast", request, source, result=result)
    # The elements of a scaled format saturate, so only float32 itself can have made an infinity.
    if name in _known() and _known()[name].element and np.isinf(result).any():
        result = np.empty(source.shape, np.float64)
        _native.call("cast", {**request, "stored": "float64"}, source, result=result)
    return result


def dot(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike | None = None,
    *,
    format: FormatLike | None = None,
    weight_format: FormatLike | None = None,
    mac: str | Mapping[str, object] = "ipu",
    partials: FormatLike = "float32",
    log2_scale: int = 0,
) -> NDArray[np.float32]:
    """Returns c[i] + 2**log2_scale * (a[i] . b[i]) as a MAC unit sums it, for a and b of shape [n, k].

    The formats must hold the values exactly. Without `format` they are the arrays' own types.
    """
    a, b = np.asarray(a), np.asarray(b)
    result = np.zeros(a.shape[:1], np.float32)
    arrays = {"a": plain_array(a), "b": plain_array(b), "c": plain_array(result if c is None else c)}
    if weight_format is None:
        weight_format = b.dtype if format is None else format
    request = {
        **{name: _described(array) for name, array in arrays.items()},
        "format": format_name(a.dtype if format is None else format),
        "weight_format": format_name(weight_format),
        "partials": format_name(partials),
        "mac": mac,
        "log2_scale": _within("log2_scale", log2_scale, -32, 31),
    }
    _native.call("dot", request, *arrays.values(), result=result)
    return result
