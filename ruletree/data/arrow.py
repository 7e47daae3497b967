"""Conversions to and from Arrow arrays, through their buffers.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas, and so does a compute function that is given a
Python or numpy value. That takes longer than all the rest of a small command.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

TEXT = pa.large_string()


def from_texts(texts: Iterable[str], kind: Any = TEXT) -> Any:
    encoded = list(map(str.encode, texts))
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(encoded), buffers).cast(kind)


def from_numpy(values: NDArray[Any], nulls: NDArray[np.bool_] | None = None) -> Any:
    """Of numbers or booleans."""
    data = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if nulls is None else _bits(~nulls)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def _bits(truths: NDArray[np.bool_]) -> Any:
    return pa.py_buffer(np.packbits(truths, bitorder="little"))


def scalar(value: str | int | None, kind: Any = TEXT) -> Any:
    if value is None:
        return pa.nulls(1, kind)[0]
    return (from_texts([value], kind) if isinstance(value, str) else from_numpy(np.array([value])))[0]


def to_numpy(column: Any, kind: type[np.number[Any]], for_null: float) -> NDArray[Any]:
    """The result may be read-only."""
    column = column.cast(pa.from_numpy_dtype(kind))
    if column.null_count:
        column = column.fill_null(from_numpy(np.array([for_null], kind))[0])
    parts = [
        np.frombuffer(chunk.buffers()[1], kind, chunk.offset + len(chunk))[chunk.offset :]
        for chunk in getattr(column, "chunks", [column])
        if len(chunk)
    ]
    if len(parts) != 1:
        return np.concatenate([np.empty(0, kind), *parts])
    parts[0].flags.writeable = False  # the memory is Arrow's
    return parts[0]


def floats(column: Any) -> NDArray[np.float64]:
    """Null is NaN."""
    return to_numpy(column, np.float64, np.nan)


def mask(truths: Any) -> NDArray[np.bool_]:
    """Null is false."""
    return to_numpy(truths, np.uint8, 0) != 0
