"""Arrays of numbers in a model file: plain lists in a small model, packed bytes in a large one."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.model.serialization.validation import ModelFormatError, record, require, typed
from ruletree.model.sparse_rows import SparseRows, as_dense, as_sparse

_WHOLE_TYPES = ("uint8", "int8", "uint16", "int16", "int32", "int64")
_TYPES = {name: np.dtype(name).newbyteorder("<") for name in (*_WHOLE_TYPES, "float64")}
_WHOLE_RANGES = {name: (np.iinfo(name).min, np.iinfo(name).max) for name in _WHOLE_TYPES}
_LARGEST_WHOLE = 2**53
_MOST_CLASSES_IN_FULL = 16


def write_array(array: NDArray[Any], packed: bool) -> Any:
    """Flattened row by row. In a list, null stands for what is not finite."""
    flat = array.ravel() + 0  # turns -0.0 into 0.0
    if not packed:
        return [_plain(each) for each in flat.tolist()]
    if flat.dtype.kind != "f" or ((np.abs(flat) < _LARGEST_WHOLE).all() and (flat == np.rint(flat)).all()):
        return _packed_whole(flat)
    flat[np.isnan(flat)] = np.nan  # processors differ in the sign that they give NaN
    distinct, positions = np.unique(flat, return_inverse=True)
    # Votes and class shares repeat a great deal. Compression would do more, but not the same everywhere.
    if 2 * len(distinct) <= len(flat):
        return {**_packed_whole(positions), "lookup": _base64(distinct, "float64")}
    return {"type": "float64", "data": _base64(flat, "float64")}


def write_matrix(matrix: NDArray[Any] | SparseRows, packed: bool) -> Any:
    """As `write_array`, but a packed one of many classes leaves out its zeros."""
    if not packed or matrix.shape[1] <= _MOST_CLASSES_IN_FULL:
        return write_array(as_dense(matrix), packed)
    rows, columns, numbers = as_sparse(matrix).entries()
    steps = np.diff(rows * matrix.shape[1] + columns, prepend=-1)
    return {"steps": write_array(steps, packed), "entries": write_array(numbers, packed)}


def _plain(value: float) -> float | None:
    if value - value != 0:
        return None
    return int(value) if value % 1 == 0 and abs(value) < _LARGEST_WHOLE else value


def _packed_whole(flat: NDArray[Any]) -> dict[str, str]:
    least, most = flat.min(initial=0), flat.max(initial=0)
    name = next(name for name, (low, high) in _WHOLE_RANGES.items() if low <= least and most <= high)
    return {"type": name, "data": _base64(flat, name)}


def _base64(flat: NDArray[Any], name: str) -> str:
    return b64encode(flat.astype(_TYPES[name], copy=False).data).decode()


def read_whole(value: Any, name: str, length: int | None = None) -> NDArray[np.int64]:
    array = _read(value, name, length, {int}, np.int64)
    require(array.dtype.kind != "f", f"{name} must hold whole numbers")
    return array.astype(np.int64, copy=False)


def read_numbers(value: Any, name: str, length: int, null: float | None = None) -> NDArray[np.float64]:
    """Finite numbers, but for `null`: infinity or NaN, where one of them has a meaning."""
    array = _read(value, name, length, {int, float, type(None)}, np.float64).astype(np.float64)
    allowed = np.isfinite(array)
    if null is not None:
        array[np.isnan(array)] = null
        allowed |= np.isnan(array) | (array == null)
    require(allowed.all(), f"{name} must hold finite numbers")
    return array


def read_matrix(
    value: Any, name: str, rows: int, width: int, read: Callable[..., NDArray[Any]] = read_numbers
) -> NDArray[Any] | SparseRows:
    if not (isinstance(value, dict) and "steps" in value):
        return read(value, name, rows * width).reshape(rows, width)
    fields = record(value, name, ("steps", "entries"))
    steps = read_whole(fields["steps"], name)
    is_inside = steps.min(initial=1) > 0 and steps.sum(dtype=float) <= rows * width
    require(is_inside, f"{name} has entries outside its {rows * width}")
    return SparseRows.of_cells(np.cumsum(steps) - 1, read(fields["entries"], name, len(steps)), rows, width)


def _read(value: Any, name: str, length: int | None, kinds: set[type], dtype: type) -> NDArray[Any]:
    if isinstance(value, list):
        require(set(map(type, value)) <= kinds, f"{name} must hold {'whole ' * (dtype is np.int64)}numbers")
        try:
            array: NDArray[Any] = np.array(value, dtype)
        except OverflowError:
            raise ModelFormatError(f"{name} holds a number that is too large") from None
    else:
        fields = record(value, name, ("type", "data"), ("lookup",))
        array = _unpacked(fields["data"], typed(fields["type"], str, f"the type of {name}"), name)
        if "lookup" in fields:
            distinct = _unpacked(fields["lookup"], "float64", name)
            inside = array.dtype.kind != "f" and ((array >= 0) & (array < len(distinct))).all()
            require(inside, f"{name} points outside its lookup")
            array = distinct[array]
    require(length in (None, len(array)), f"{name} has {len(array)} entries where {length} are needed")
    return array


def _unpacked(text: Any, kind: str, name: str) -> NDArray[Any]:
    try:
        return np.frombuffer(b64decode(text, validate=True), _TYPES[kind])
    except (KeyError, TypeError, ValueError):
        raise ModelFormatError(f"{name} cannot be unpacked") from None
