import json
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def plain_array(values: ArrayLike) -> NDArray[Any]:
    """Returns the same values, contiguous and in a type that both NumPy and tilesim have."""
    array = np.asarray(values)
    if array.dtype.name in ("float16", "float32", "float64", "int8", "int16", "int32", "int64"):
        dtype = array.dtype.name
    elif np.can_cast(array.dtype, np.int64):
        dtype = "int64"
    elif np.can_cast(array.dtype, np.float32):
        dtype = "float32"
    else:
        raise TypeError(f"tilesim has no format that holds every value of {array.dtype}")
    return np.asarray(array, dtype, order="C")


def json_text(value: object) -> str:
    """Returns the value as JSON, which is also YAML. Accepts NumPy's numbers and types, ranges and paths."""

    def plain(other: Any) -> object:
        if isinstance(other, np.generic | np.ndarray):
            return other.tolist()
        if isinstance(other, type | np.dtype):
            return np.dtype(other).name
        return os.fspath(other) if isinstance(other, os.PathLike) else list(other)

    return json.dumps(value, default=plain, ensure_ascii=False, indent=1)
