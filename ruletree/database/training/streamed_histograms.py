"""The histograms of columns with many values, summed as rows stream past. No row is kept.

An engine in this process hands a cell over several times sooner than it groups one.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from ruletree.compiling import inlined_kernel, kernel, runner
from ruletree.database.routing import Path, routed
from ruletree.database.rows import SqlRows
from ruletree.database.training.histograms import Histogram, as_histograms
from ruletree.database.training.scale import RangeKey

_LINES_WORTH_MERGING = 100_000


def stream_histograms(
    rows: SqlRows, paths: Sequence[Path], means: Sequence[float], keys: Mapping[int, RangeKey]
) -> list[dict[int, Histogram]]:
    """As `count_histograms`."""
    source, is_weighted = routed(rows, paths, list(keys))
    classes = len(rows.schema.target.classes)
    terms_per_row = is_weighted + 2 * (not classes)
    tables = {
        column: (_EveryRange if key.ends is None else _SomeSpans)(key, classes or 1, terms_per_row)
        for column, key in keys.items()
    }
    with closing(rows.engine.stream(source)) as parts:
        for part in parts:
            target, nodes = part[len(keys)], part[len(keys) + 1].astype(np.int64)
            groups, terms = nodes * (classes or 1), [part[-1]] * is_weighted
            if classes:
                groups += target.astype(np.int64)
            else:
                distances = target - np.take(means, nodes)
                moments = distances * part[-1] if is_weighted else distances
                terms += [moments, moments * distances]
            for table, values in zip(tables.values(), part, strict=False):
                table.add(values, nodes, groups, terms)
    found: list[dict[int, Histogram]] = [{} for _ in paths]
    for column, table in tables.items():
        group, *rest = table.lines()
        lines = np.array([np.full(len(group), column), group, *rest], np.float64)
        for here, more in zip(found, as_histograms(lines, len(paths), [column], classes), strict=True):
            here |= more
    return found


class _EveryRange:
    """An array of cells: for each group, its ranges in order, and then its missing values."""

    def __init__(self, key: RangeKey, groups_per_node: int, terms: int) -> None:
        assert key.per_step is not None
        self._scale, self._per_step = key.scale, np.repeat(key.per_step, groups_per_node)
        self._starts = np.append(0, np.cumsum(2 * self._per_step + 2)).astype(np.int64)
        self._totals = np.zeros((1 + terms, self._starts[-1]))

    def add(self, values: Any, nodes: Any, groups: Any, terms: list[Any]) -> None:
        cells, (centre, spread, _) = np.empty(len(values), np.int64), self._scale
        runner(_find_cells, len(values))(values, groups, centre, spread, self._per_step, self._starts, cells)
        for total, term in zip(self._totals, [None, *terms], strict=True):
            total += np.bincount(cells, term, len(total))

    def lines(self) -> list[Any]:
        """Groups, keys, counts and sums."""
        cells = np.flatnonzero(self._totals[0])
        groups = np.searchsorted(self._starts, cells, side="right") - 1
        keys = cells - self._starts[groups] - self._per_step[groups]
        return [groups, np.where(keys > self._per_step[groups], np.nan, keys), *self._totals[:, cells]]


class _SomeSpans:
    """Lines for the keys that occur. Equal ones are merged whenever the lines have doubled."""

    def __init__(self, key: RangeKey, groups_per_node: int, terms: int) -> None:
        assert key.ends is not None
        self._scale, self._per_step = key.scale, np.empty(0) if key.per_step is None else key.per_step
        self._ends = np.ascontiguousarray(key.ends.transpose(2, 0, 1))
        self._parts, self._room = [np.empty((3 + terms, 0))], _LINES_WORTH_MERGING

    def add(self, values: Any, nodes: Any, groups: Any, terms: list[Any]) -> None:
        taken, keys, (centre, spread, _) = np.empty_like(nodes), np.empty_like(values), self._scale
        find = runner(_find_inside, len(values) * self._ends.shape[1])
        count = find(values, nodes, centre, spread, self._per_step, self._ends, taken, keys)
        taken = taken[:count]
        self._parts.append(
            np.array([groups[taken], keys[:count], np.ones(count), *(each[taken] for each in terms)])
        )
        self._room -= count
        if self._room < 0:
            self._parts = [_merged(np.concatenate(self._parts, axis=1))]
            self._room = max(self._parts[0].shape[1], _LINES_WORTH_MERGING)

    def lines(self) -> list[Any]:
        """Groups, keys, counts and sums."""
        return list(np.concatenate(self._parts, axis=1))


def _merged(lines: Any) -> Any:
    """One line for each group and key. Arrow's `group_by` can take minutes on floats that are whole."""
    order = np.argsort(lines[1])
    groups = lines[0, order].astype(np.min_scalar_type(int(lines[0].max())))
    lines = lines.take(order[np.argsort(groups, kind="stable")], axis=1)
    starts = np.flatnonzero(np.append(True, (lines[:2, 1:] != lines[:2, :-1]).any(axis=0)))
    return np.concatenate([lines[:2, starts], np.add.reduceat(lines[2:], starts, axis=1)])


@inlined_kernel
def _position(value: float, centre: float, spread: float) -> float:
    """As `Scale.position`, to the last bit."""
    return math.copysign(1.0 - spread / (abs(value - centre) + spread), value - centre)


@kernel
def _find_cells(
    values: Any, groups: Any, centre: float, spread: float, per_step: Any, starts: Any, cells: Any
) -> None:
    for row in range(len(values)):
        steps = per_step[groups[row]]
        key = np.floor(_position(values[row], centre, spread) * steps)
        cells[row] = starts[groups[row]] + int(steps + (key if key == key else steps + 1.0))


@kernel
def _find_inside(
    values: Any, nodes: Any, centre: float, spread: float, per_step: Any, ends: Any, taken: Any, keys: Any
) -> int:
    """Lists the rows that lie in a span, with their keys, and returns how many they are."""
    count = 0
    for row in range(len(values)):
        node, position, spans = nodes[row], _position(values[row], centre, spread), 0
        for span in range(ends.shape[1]):
            spans += int(position >= ends[node, span, 0]) & int(position < ends[node, span, 1])
        taken[count] = row
        keys[count] = np.floor(position * per_step[node]) if len(per_step) else values[row]
        count += int(spans > 0)
    return count
