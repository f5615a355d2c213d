"""Calls python/native.cpp."""

import ctypes
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ._arrays import json_text
from ._errors import error_for

FOLDER = Path(__file__).with_name("native")


@cache
def _library() -> ctypes.PyDLL:
    # PyDLL keeps the interpreter's lock, so that no thread defines a format while another looks one up.
    library = ctypes.PyDLL(str(FOLDER / "libtilesim_native.so"))
    library.tilesim_native_reply.restype = ctypes.c_char_p
    return library


def call(name: str, request: Mapping[str, object], *arrays: NDArray[Any], result: NDArray[Any] | None = None) -> str:
    data = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    address = ctypes.c_void_p(None if result is None else result.ctypes.data)
    status = getattr(_library(), f"tilesim_native_{name}")(json_text(request).encode(), data, address)
    reply: str = _library().tilesim_native_reply().decode(errors="replace")
    if status != 0:
        raise error_for(status, reply)
    return reply
