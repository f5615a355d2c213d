"""Provides PopXL's FP8 operators on arrays. Each runs on a simulated device, which checks the scale."""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._command import Source
from ._numerics import format_name
from ._run import run

float8_143: np.dtype[Any] = np.dtype(ml_dtypes.float8_e4m3fnuz)
float8_152: np.dtype[Any] = np.dtype(ml_dtypes.float8_e5m2fnuz)

_FP8 = ("float8_143", "float8_152")
_WIDE = ("float16", "float32")


def _check_type(what: str, dtype: DTypeLike, allowed: Sequence[str]) -> str:
    name = format_name(dtype)
    if name not in allowed:
        raise TypeError(f"{what} is {name}; expected {' or '.join(allowed)}")
    return name


def _operand(what: str, values: ArrayLike, allowed: Sequence[str]) -> NDArray[Any]:
    array = np.asarray(values)
    # PopXL's own arrays have one byte, in a field with the format's name.
    if array.dtype.names in [(name,) for name in _FP8] and array.itemsize == 1:
        array = array.view(np.uint8).view(float8_143 if array.dtype.names == _FP8[:1] else float8_152)
    _check_type(what, array.dtype, allowed)
    return array


def _scale(log2_scale: ArrayLike) -> int:
    array = np.asarray(log2_scale)
    if array.ndim > 0:
        raise ValueError(f"log2_scale has the shape {array.shape}; expected a scalar")
    if type(log2_scale) is not int and array.dtype != np.int32:
        raise TypeError(f"log2_scale is {array.dtype}; expected int32, or a Python int")
    return int(array)


def _simulate(
    kind: str, operands: dict[str, NDArray[Any]], log2_scale: ArrayLike, arch: Source, **attributes: object
) -> NDArray[Any]:
    tensors = {name: {"shape": array.shape, "dtype": format_name(array.dtype)} for name, array in operands.items()}
    workload = {
        "tensors": {**tensors, "log2_scale": {"value": _scale(log2_scale), "dtype": "int32"}},
        "ops": [{"name": "result", "op": kind, "inputs": list(operands), "log2_scale": "log2_scale", **attributes}],
    }
    return run(workload, arch, inputs=operands, reference=False).outputs["result"]


def pow2scale_cast_to_fp8(
    t: ArrayLike, log2_scale: ArrayLike, data_type: DTypeLike, *, arch: Source = "c600"
) -> NDArray[Any]:
    """Casts t * 2**log2_scale from float16 or float32 to FP8. Values that overflow become NaN."""
    to = _check_type("data_type", data_type, _FP8)
    values = _simulate("cast", {"t": _operand("t", t, _WIDE)}, log2_scale, arch, to=to)
    return values.astype(float8_143 if to == "float8_143" else float8_152)


def pow2scale_cast_from_fp8(
    t: ArrayLike, log2_scale: ArrayLike, data_type: DTypeLike, *, arch: Source = "c600"
) -> NDArray[Any]:
    """Casts t * 2**log2_scale from FP8 to float16 or float32. To undo a cast to FP8, negate its scale."""
    to = _check_type("data_type", data_type, _WIDE)
    return _simulate("cast", {"t": _operand("t", t, _FP8)}, log2_scale, arch, to=to)


def matmul_pow2scaled(lhs: ArrayLike, rhs: ArrayLike, log2_scale: ArrayLike, *, arch: Source = "c600") -> NDArray[Any]:
    """Returns (lhs @ rhs) * 2**log2_scale as float16. Both operands must be FP8."""
    operands = {"lhs": _operand("lhs", lhs, _FP8), "rhs": _operand("rhs", rhs, _FP8)}
    return _simulate("matmul", operands, log2_scale, arch)


def conv_pow2scaled(
    t: ArrayLike,
    weight: ArrayLike,
    log2_scale: ArrayLike,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | str = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
    *,
    arch: Source = "c600",
) -> NDArray[Any]:
    """Returns conv(NCHW, OIHW) * 2**log2_scale as float16. Four paddings are in the order top, left, bottom, right."""
    operands = {"t": _operand("t", t, _FP8), "weight": _operand("weight", weight, _FP8)}
    return _simulate(
        "conv", operands, log2_scale, arch, stride=stride, padding=padding, dilation=dilation, groups=groups
    )


def conv_transpose_pow2scaled(
    t: ArrayLike,
    weight: ArrayLike,
    log2_scale: ArrayLike,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
    *,
    output_padding: int | Sequence[int] = 0,
    arch: Source = "c600",
) -> NDArray[Any]:
    """Works like conv_pow2scaled, but transposed. The weights' shape is [in, out / groups, rows, columns]."""
    operands = {"t": _operand("t", t, _FP8), "weight": _operand("weight", weight, _FP8)}
    window = {"stride": stride, "padding": padding, "dilation": dilation, "output_padding": output_padding or 0}
    return _simulate("conv_transpose", operands, log2_scale, arch, groups=groups, **window)
