"""Order statistics of a column: quantiles, and the value just below a point."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.database.rows import SqlRows
from ruletree.database.training.range_table import Ranges
from ruletree.database.training.ranges import RangeCounter
from ruletree.database.training.scale import Scale

_POINTS_PER_QUERY = 50
_VALUES_PER_POINT = 8  # at least, in a batch: every point is looked up in every batch


def values_at_ranks(
    rows: SqlRows, size: int, scales: Mapping[int, Scale], columns: Sequence[int], ranks: Callable[[int], Any]
) -> list[NDArray[np.float64]]:
    """Per column, its sorted values at `ranks(count of values)`. Only their ranges are opened."""
    if not len(columns):
        return []
    counter = RangeCounter(rows, scales, [()], [size], [0.0], rows.engine.streams)
    tables = counter.first_pass(columns, {})

    def lines(table: Ranges) -> NDArray[np.int64]:
        return np.searchsorted(np.cumsum(table.rows), ranks(int(table.rows.sum())), side="right")

    while True:
        marks = {
            (0, column): np.isin(np.arange(len(table.rows)), lines(table)) & table.is_range
            for column, table in tables[0].items()
        }
        if not (marks := {key: marked for key, marked in marks.items() if marked.any()}):
            return [tables[0][column].values[lines(tables[0][column])] for column in columns]
        counter.open(tables, marks)


def floor_values(
    rows: SqlRows, column: int, points: NDArray[np.float64], may_stream: bool
) -> NDArray[np.float64]:
    """See `Source.floor_values`."""
    wanted, index = np.unique(points, return_inverse=True)
    source, floors = rows.select([column]), np.full(len(wanted) + 1, -np.inf)
    if may_stream and len(wanted) > _POINTS_PER_QUERY:
        with closing(
            rows.engine.stream(f"SELECT x{column} FROM ({source}) encoded WHERE x{column} IS NOT NULL")
        ) as parts:
            for values in _joined(parts, _VALUES_PER_POINT * len(wanted)):
                values.sort()
                ends = np.searchsorted(values, wanted, side="right")
                floors[:-1] = np.maximum(floors[:-1], np.append(-np.inf, values)[ends])
        return floors[index]
    for start in range(0, len(wanted), _POINTS_PER_QUERY):
        some = wanted[start : start + _POINTS_PER_QUERY].tolist()
        below = (
            f"MAX(CASE WHEN x{column} <= {rows.engine.number(point)} THEN x{column} END) AS v{at}"
            for at, point in enumerate(some)
        )
        floors[start : start + len(some)] = rows.engine.numbers(
            f"SELECT {', '.join(below)}\nFROM ({source}) encoded"
        )[:, 0]
    return floors[index]


def _joined(parts: Iterable[Any], least: int) -> Iterator[NDArray[np.float64]]:
    """One column's parts, in batches of so many values."""
    held, size = [np.empty(0)], 0
    for (values,) in parts:
        held.append(values)
        if (size := size + len(values)) >= least:
            yield np.concatenate(held)
            held, size = [np.empty(0)], 0
    yield np.concatenate(held)
