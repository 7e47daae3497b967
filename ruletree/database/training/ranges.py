"""Adaptive histograms: a column of many values is counted in coarse ranges, then finely inside some.

Ranges are equal steps of the column's position on its `Scale`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.database.routing import Path
from ruletree.database.rows import SqlRows
from ruletree.database.training.histograms import Histogram, Key, count_histograms, count_values
from ruletree.database.training.scale import RangeKey, Scale, shared_key
from ruletree.database.training.streamed_histograms import stream_histograms

# Up to this many values in all the nodes, a column is counted value by value at once.
FEW_VALUES = 20_000
# With more values than this to bring back in one pass, ranges are first divided again.
MOST_VALUES = 2_000_000
_FINER, _FINEST = 64, 2.0**-44
_MOST_SPANS = 4  # per node and column: each costs the engine two look-ups per row
_ROWS_WORTH_A_SPAN = 0.02  # of the node's


@dataclass(frozen=True, eq=False)
class Ranges:
    """A node's count table, in rising order. A line is a range of positions, or else one exact value."""

    values: NDArray[np.float64]  # of a range, about its upper end
    low: NDArray[np.float64]  # an exact value has the positions of the span in which it was found
    high: NDArray[np.float64]
    is_range: NDArray[np.bool_]
    rows: NDArray[np.float64]
    sums: NDArray[np.float64]
    missing_rows: float
    missing: NDArray[np.float64]

    @staticmethod
    def exact(cells: Histogram) -> Ranges:
        ends = np.zeros(len(cells.keys))
        return Ranges(cells.keys, ends, ends, ends > 0, *cells[1:])

    @staticmethod
    def coarse(cells: Histogram, step: float, scale: Scale) -> Ranges:
        low, high = cells.keys * step, (cells.keys + 1) * step
        return Ranges(scale.value_at(high), low, high, np.ones(len(low), np.bool_), *cells[1:])

    def cut_at(self, value: float) -> Ranges:
        """As two lines: the rows up to `value`, and the others."""
        left = self.values <= value
        rows, sums = (
            np.array([each[left].sum(axis=0), each[~left].sum(axis=0)]) for each in (self.rows, self.sums)
        )
        return Ranges.exact(Histogram(np.array([value, np.inf]), rows, sums, self.missing_rows, self.missing))

    def with_parts(self, spans: Sequence[slice], finer: Ranges) -> Ranges | None:
        """With the lines of `spans` replaced by `finer`; None if those are not the same rows."""
        due = np.cumsum([self.rows[span].sum() for span in spans])
        came = np.cumsum(finer.rows)
        if not len(came) or came[-1] != due[-1]:
            return None
        stops = np.searchsorted(came, due) + 1
        order, done, size = [], 0, len(self.rows)
        low, high = np.append(self.low, finer.low), np.append(self.high, finer.high)
        for span, first, stop in zip(spans, [0, *stops], stops, strict=False):
            order += [np.arange(done, span.start), np.arange(first, stop) + size]
            done = span.stop
            if not finer.is_range[0]:
                low[order[-1]], high[order[-1]] = self.low[span.start], self.high[span.stop - 1]
        lines = np.concatenate([*order, np.arange(done, size)])
        values, is_range, rows, sums = (
            np.concatenate([getattr(self, name), getattr(finer, name)]).take(lines, axis=0)
            for name in ("values", "is_range", "rows", "sums")
        )
        low, high = low[lines], high[lines]
        if not is_range.all():  # a range's rough value must not pass an exact one
            floor = np.maximum.accumulate(np.where(is_range, -np.inf, values))
            ceiling = np.minimum.accumulate(np.where(is_range, np.inf, values)[::-1])[::-1]
            values = np.where(is_range, np.clip(values, np.nextafter(floor, np.inf), ceiling), values)
        return Ranges(values, low, high, is_range, rows, sums, self.missing_rows, self.missing)


Tables = list[dict[int, Ranges]]  # per node and column
Marks = Mapping[tuple[int, int], NDArray[np.bool_]]  # per node and column, some of the lines


def range_step(rows: float, streams: bool) -> float:
    """About √rows ranges balance the two passes. A power of two keeps their ends exact.

    Past 128, GROUP BY gets up to eight times fewer: it is faster on groups that stay in the cache.
    """
    balanced = np.log2(max(rows, 1)) / 2 - 0.5
    return 2.0 ** -int(np.clip(balanced if streams else min(balanced, max(6, balanced - 3)), 2, 13))


@dataclass(frozen=True, eq=False)
class RangeCounter:
    """Counts some nodes that one query can tell apart."""

    rows: SqlRows
    scales: Mapping[int, Scale]
    paths: Sequence[Path]
    sizes: Sequence[float]  # each node's rows
    means: Sequence[float]  # for a regression
    streams: bool = False  # whether ranges are summed here, rather than by GROUP BY

    def first_pass(self, columns: Sequence[int], keys: Mapping[int, str], few: float | None = None) -> Tables:
        """The `keys` given are counted exactly, as is any other column with `few` values."""
        steps = [range_step(size, self.streams) for size in self.sizes]
        coarse = {
            column: RangeKey(self.scales[column], 1 / np.array(steps))
            for column in columns
            if column not in keys
            and self._values(column, self.sizes) > max(few or FEW_VALUES, sum(4 / np.array(steps)))
        }
        exact = {column: Key(keys.get(column, f"x{column}")) for column in columns if column not in coarse}
        tables = []
        for found, size, step in zip(self._count(coarse, exact), self.sizes, steps, strict=True):
            if any(cells.rows.sum() + cells.missing_rows != size for cells in found.values()):
                raise self.rows.changed()
            tables.append(
                {
                    column: Ranges.coarse(cells, step, self.scales[column])
                    if column in coarse
                    else Ranges.exact(cells)
                    for column, cells in found.items()
                }
            )
        return tables

    def open(self, tables: Tables, marks: Marks) -> None:
        """Replace the marked ranges by their values or, if those may be too many, by finer ranges."""
        spans: dict[int, dict[int, list[slice]]] = {}
        for (node, column), marked in marks.items():
            spans.setdefault(column, {})[node] = _spans(tables[node][column], marked)
        loads = {
            column: self._values(
                column, [tables[node][column].rows[each].sum() for node in here for each in here[node]]
            )
            for column, here in spans.items()
        }
        # If one more pass is needed in any case, it may as well spare all the columns that have many values.
        most = np.inf if sum(loads.values()) <= MOST_VALUES else MOST_VALUES / max(_FINER, len(spans))
        keys, steps = {}, {}
        for column in spans:
            finer = np.ones(len(tables))
            for node, here in spans[column].items():
                widths = tables[node][column].high - tables[node][column].low
                finer[node] = min(widths[span].min() for span in here) / _FINER
            if loads[column] > most and finer.min() > _FINEST:
                steps[column] = finer
            per_step = 1 / finer if column in steps else None
            keys[column] = RangeKey(self.scales[column], per_step, _ends(tables, column, spans[column]))
        found = self._count(keys, {})
        for node, column in marks:
            cells, scale = found[node][column], self.scales[column]
            parts = (
                Ranges.coarse(cells, steps[column][node], scale) if column in steps else Ranges.exact(cells)
            )
            if (table := tables[node][column].with_parts(spans[column][node], parts)) is None:
                raise self.rows.changed()
            tables[node][column] = table

    def values_within(
        self, tables: Tables, spans: Mapping[tuple[int, int], slice]
    ) -> dict[tuple[int, int], int]:
        """Per node and column, how many different values a run of ranges holds."""
        by_column: dict[int, dict[int, list[slice]]] = {}
        for (node, column), span in spans.items():
            by_column.setdefault(column, {})[node] = [span]
        keys = {
            column: RangeKey(self.scales[column], None, _ends(tables, column, here)).as_sql(self.rows, column)
            for column, here in by_column.items()
        }
        return count_values(self.rows, self.paths, keys)

    def _count(self, ranged: Mapping[int, RangeKey], exact: dict[int, Key]) -> list[dict[int, Histogram]]:
        if ranged and self.rows.engine.unpivots:
            keys = dict(sorted((exact | {column: Key(f"x{column}") for column in ranged}).items()))
            shared = shared_key(self.rows, len(self.paths), ranged)
            return count_histograms(self.rows, self.paths, self.means, keys, shared)
        if not (self.streams and ranged):
            keys = exact | {column: key.as_sql(self.rows, column) for column, key in ranged.items()}
            return count_histograms(self.rows, self.paths, self.means, dict(sorted(keys.items())))
        grouped = count_histograms(self.rows, self.paths, self.means, exact)
        streamed = stream_histograms(self.rows, self.paths, self.means, ranged)
        return [some | others for some, others in zip(grouped, streamed, strict=True)]

    def _values(self, column: int, sizes: Sequence[float]) -> float:
        return float(np.minimum(sizes, self.scales[column].values).sum())


def _ends(tables: Tables, column: int, spans: Mapping[int, list[slice]]) -> NDArray[np.float64]:
    """See `RangeKey.ends`. No position reaches 2."""
    ends = np.full((max(map(len, spans.values())), 2, len(tables)), 2.0)
    for node, here in spans.items():
        table = tables[node][column]
        ends[: len(here), :, node] = [(table.low[span.start], table.high[span.stop - 1]) for span in here]
    return ends


def _spans(table: Ranges, marked: NDArray[np.bool_]) -> list[slice]:
    """A few runs of ranges that hold all the marked ones."""
    lines: Any = np.flatnonzero(marked)
    rows_before, exact_before = np.cumsum(table.rows), np.cumsum(~table.is_range)
    between = rows_before[lines[1:] - 1] - rows_before[lines[:-1]]
    worth_it = np.argsort(-between)[: _MOST_SPANS - 1]
    breaks = exact_before[lines[1:]] > exact_before[lines[:-1]]
    breaks[worth_it] |= between[worth_it] > _ROWS_WORTH_A_SPAN * rows_before[-1]
    return [slice(run[0], run[-1] + 1) for run in np.split(lines, np.flatnonzero(breaks) + 1)]
