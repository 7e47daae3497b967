"""Adaptive histograms: a column of many values is counted in coarse ranges, then finely inside some.

Ranges are equal steps of the column's position on its `Scale`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.database.routing import Path, routed
from ruletree.database.rows import SqlRows
from ruletree.database.training.histograms import Histogram, Key, count_histograms, count_values
from ruletree.database.training.range_table import Ranges
from ruletree.database.training.scale import RangeKey, Scale, shared_key
from ruletree.database.training.streamed_histograms import sum_histograms

# Up to this many values in all the nodes, a column is counted value by value at once.
FEW_VALUES = 20_000
# With more values than this to bring back in one pass, ranges are first divided again.
MOST_VALUES = 2_000_000
# The most lines, one for each node, column, range and class, that a first pass should return.
MOST_LINES = 3_000_000
_FINER, _FINEST = 64, 2.0**-44
_MOST_EXTRA_HALVINGS = 2
_MOST_SPANS = 4  # per node and column: each costs the engine two look-ups per row
_ROWS_WORTH_A_SPAN = 0.02  # of the node's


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
    streams: bool  # whether ranges are summed here, rather than by GROUP BY

    @property
    def classes(self) -> int:
        return len(self.rows.schema.target.classes)

    def first_pass(self, columns: Sequence[int], keys: Mapping[int, str], few: float | None = None) -> Tables:
        """The `keys` given are counted exactly, as is any other column with `few` values."""
        steps = np.array([range_step(size, self.streams) for size in self.sizes])
        lines = sum(2 / steps) * len(columns) * (self.classes or 1)
        if self.streams:  # where a range costs little, more of them leave far fewer values to bring back
            steps /= 2 ** np.clip(np.floor(np.log2(MOST_LINES / lines)), 0, _MOST_EXTRA_HALVINGS)
        coarse = {
            column: RangeKey(self.scales[column], 1 / steps)
            for column in columns
            if column not in keys
            and self._values(column, self.sizes) > max(few or FEW_VALUES, sum(4 / steps))
        }
        exact = {column: Key(keys.get(column, f"x{column}")) for column in columns if column not in coarse}
        tables = []
        for found, size, step in zip(self._first_counts(coarse, exact), self.sizes, steps, strict=True):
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

    def _first_counts(
        self, coarse: Mapping[int, RangeKey], exact: dict[int, Key]
    ) -> list[dict[int, Histogram]]:
        """Finding the medians and searching the root often ask for the very same counts."""
        if self.paths[0]:
            return self._count(coarse, exact)
        engine, asked = (
            self.rows.engine,
            repr((self.rows.select([*coarse, *exact]), coarse, exact, self.means)),
        )
        if asked not in engine.root_counts:
            engine.root_counts = {asked: self._count(coarse, exact)}
        return engine.root_counts[asked]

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
        source, is_weighted = routed(self.rows, self.paths, list(ranged))
        with closing(self.rows.engine.stream(source)) as parts:
            streamed = sum_histograms(parts, is_weighted, self.classes, self.means, ranged)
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
