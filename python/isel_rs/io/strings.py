"""Helpers for Arrow's large strings, which share their buffers with NumPy and `bytes`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from isel_rs.io.source import Rows

Mask = NDArray[np.bool_]
TEXT = pa.large_string()
CODED = pa.dictionary(pa.int32(), TEXT)


def matches(strings: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(strings, f"^(?:{pattern})$"))


def pieces(data: bytes, bounds: Rows) -> pa.Array:
    """The strings between these offsets."""
    offsets = pa.py_buffer(bounds.astype(np.int64, copy=False))
    return pa.LargeStringArray.from_buffers(max(0, len(bounds) - 1), offsets, pa.py_buffer(data))


def bounds_of(strings: pa.Array) -> Rows:
    return np.frombuffer(strings.buffers()[1], np.int64)[strings.offset :][: len(strings) + 1]


def joined(strings: pa.Array) -> pa.Buffer:
    bounds = bounds_of(strings)
    return strings.buffers()[2][bounds[0] : bounds[-1]]
