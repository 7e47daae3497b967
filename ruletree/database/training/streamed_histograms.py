"""The histograms of columns with many values, summed as rows stream past. No row is kept.

An engine in this process hands a cell over several times sooner than it groups one.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ruletree.compiling import inlined_kernel, kernel, runner, unsigned
from ruletree.database.training.histograms import Histogram, histograms_by_node
from ruletree.database.training.scale import RangeKey

_LINES_WORTH_MERGING = 500_000


def sum_histograms(
    parts: Iterable[Any],
    is_weighted: bool,
    classes: int,
    means: Sequence[float],
    keys: Mapping[int, RangeKey],
) -> list[dict[int, Histogram]]:
    """As `count_histograms`, from the `parts` of a `routed` query. All of `keys` have spans, or none has."""
    listed = list(keys.values())
    kind = _EveryRange if listed[0].ends is None else _SomeSpans
    sums = kind(listed, len(means), classes, is_weighted + 2 * (not classes))
    for part in parts:
        target, nodes = part[len(keys)], part[len(keys) + 1].astype(np.int64)
        labels, terms = target.astype(np.int64) if classes else np.zeros_like(nodes), part[len(keys) + 2 :]
        if not classes:
            distances = target - np.take(means, nodes)
            moments = distances * part[-1] if is_weighted else distances
            terms = np.array([*terms, moments, moments * distances])
        sums.add(part, nodes, labels, terms)
    by_column = [sums.histograms(place) for place in range(len(keys))]
    return [dict(zip(keys, here, strict=True)) for here in zip(*by_column, strict=True)]


class _EveryRange:
    """Per column, a dense table: each node's ranges in order and then its missing values, by class."""

    def __init__(self, keys: Sequence[RangeKey], nodes: int, classes: int, terms: int) -> None:
        assert keys[0].per_step is not None  # which they all share
        self._scales, self._per_step, self._classes = [key.scale for key in keys], keys[0].per_step, classes
        self._starts = np.append(0, np.cumsum(2 * self._per_step + 2))
        self._totals = np.zeros((len(keys), 1 + terms, int(self._starts[-1]) * (classes or 1)))

    def add(self, part: Any, nodes: Any, labels: Any, terms: Any) -> None:
        steps, cells, width = self._per_step[nodes], np.empty(len(nodes), np.int32), self._classes or 1.0
        middles = (self._starts[nodes] + steps) * width + labels
        add = runner(_add_to_ranges, len(nodes) * len(self._scales))
        for values, (centre, spread, _), totals in zip(part, self._scales, self._totals, strict=False):
            add(values, centre, spread, steps, middles, float(width), terms, cells, totals)

    def histograms(self, place: int) -> list[Histogram]:
        totals, found = self._totals[place], []
        rows = np.einsum("ij->i", totals[0].reshape(-1, self._classes or 1))
        sums = totals[-1].reshape(-1, self._classes) if self._classes else totals[-3:].T
        for start, steps in zip(self._starts.astype(int).tolist(), self._per_step.tolist(), strict=False):
            last = start + 2 * int(steps) + 1
            lines = np.flatnonzero(rows[start:last])
            known = lines - steps, rows[start + lines], sums.take(start + lines, axis=0)
            found.append(Histogram(*known, float(rows[last]), sums[last].copy()))
        return found


class _SomeSpans:
    """Per column, lines for the keys that occur. Equal ones are merged whenever the lines have doubled."""

    def __init__(self, keys: Sequence[RangeKey], nodes: int, classes: int, terms: int) -> None:
        self._keys, self._nodes, self._classes = keys, nodes, classes
        self._lines = [[np.empty((3 + terms, 0))] for _ in keys]
        self._least_room = _LINES_WORTH_MERGING // len(keys)
        self._room = [self._least_room] * len(keys)

    def add(self, part: Any, nodes: Any, labels: Any, terms: Any) -> None:
        taken, positions = np.empty_like(nodes), np.empty(len(nodes))
        for place, (values, key, lines) in enumerate(zip(part, self._keys, self._lines, strict=False)):
            assert key.ends is not None
            find = runner(_find_inside, len(values) * len(key.ends))
            rows = taken[: find(values, nodes, *key.scale[:2], key.ends, positions, taken)]
            here = nodes[rows]
            keys = values[rows] if key.per_step is None else np.floor(positions[rows] * key.per_step[here])
            groups = here * (self._classes or 1) + labels[rows]
            lines.append(np.array([groups, keys, np.ones(len(rows)), *terms[:, rows]]))
            self._room[place] -= len(rows)
            if self._room[place] < 0:
                lines[:] = [_merged(np.concatenate(lines, axis=1))]
                self._room[place] = max(lines[0].shape[1], self._least_room)

    def histograms(self, place: int) -> list[Histogram]:
        return histograms_by_node(np.concatenate(self._lines[place], axis=1), self._nodes, self._classes)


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
def _add_to_ranges(
    values: Any,
    centre: float,
    spread: float,
    steps: Any,
    middles: Any,
    width: float,
    terms: Any,
    cells: Any,
    totals: Any,
) -> None:
    """`middles` are the rows' cells at position 0. Cells are found first, in a loop that vectorises."""
    for row in range(len(values)):
        key = np.floor(_position(values[row], centre, spread) * steps[row])
        cells[row] = middles[row] + width * (key if key == key else steps[row] + 1.0)
    for row in range(len(values)):
        totals[0, unsigned(cells[row])] += 1.0
    for term in range(len(terms)):
        for row in range(len(values)):
            totals[1 + term, unsigned(cells[row])] += terms[term, row]


@kernel
def _find_inside(
    values: Any, nodes: Any, centre: float, spread: float, ends: Any, positions: Any, taken: Any
) -> int:
    """Lists the rows that lie in a span, and returns how many they are."""
    for row in range(len(values)):
        positions[row] = _position(values[row], centre, spread)
    count = 0
    for row in range(len(values)):
        node, position, spans = unsigned(nodes[row]), positions[row], 0
        for span in range(len(ends)):
            spans += int(position >= ends[span, 0, node]) & int(position < ends[span, 1, node])
        taken[unsigned(count)] = row
        count += int(spans > 0)
    return count
