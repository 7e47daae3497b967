"""Running a model over a table's columns with as little copying as possible."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.encode import encode_apart
from ruletree.data.table import Table
from ruletree.model.fitted import Fitted
from ruletree.model.routing import over_row_spans, routing_kernel
from ruletree.model.tree import Tree

Method = Callable[[Fitted, NDArray[np.float64], int | None], NDArray[Any]]


def answers(method: Method, fitted: Fitted, table: Table, jobs: int | None) -> NDArray[Any]:
    """`Fitted.predict` or `Fitted.outputs` on every row."""
    columns = encode_apart(table, fitted.schema, fitted.predictor.used_columns)
    if not columns or not len(table):
        return method(fitted, np.empty((len(fitted.schema.columns), len(table))), jobs)
    if (values := _shared_block(columns, len(table))) is not None:
        return method(fitted, values, jobs)
    parts = {}

    def answer(start: int, stop: int) -> None:
        """A span is routed while its copy is still in the cache."""
        span = np.empty((len(fitted.schema.columns), stop - start))
        for position, column in columns.items():
            span[position] = column[start:stop]
        parts[start] = method(fitted, span, 1)

    if isinstance(fitted.predictor, Tree):
        routing_kernel(len(table))  # whether to compile depends on all the rows, not on one span
    over_row_spans(answer, len(table), jobs)
    return np.concatenate([parts[start] for start in sorted(parts)])


def _shared_block(columns: Mapping[int, NDArray[Any]], rows: int) -> NDArray[np.float64] | None:
    """The columns as `values[column, row]` where they lie, as those of a DataFrame of floats often do."""
    last = max(columns)
    owner = columns[last].base
    if not isinstance(owner, np.ndarray) or owner.dtype != np.float64 or not owner.flags.forc:
        return None
    start = (columns[last].ctypes.data - owner.ctypes.data) // owner.itemsize - last * rows
    flat = owner.ravel("K")[max(start, 0) :][: (last + 1) * rows]
    if len(flat) < (last + 1) * rows or not flat.flags.writeable:  # read-only would compile anew
        return None
    block = flat.reshape(last + 1, rows)
    in_place = all(
        column.dtype == block.dtype
        and column.flags.contiguous
        and column.ctypes.data == block[at].ctypes.data
        for at, column in columns.items()
    )
    return block if in_place else None
