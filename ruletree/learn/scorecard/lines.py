"""Lines as conditions on the columns' own values: their fit, exact thresholds and plainest form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet, Condition, Conditions, Interval, meeting, with_missing_filled
from ruletree.data.dataset import Floats
from ruletree.learn.scorecard.binned import BinnedColumn
from ruletree.learn.scorecard.regression import Groups, Ridge, group_rows
from ruletree.learn.splitting.thresholds import near_midpoints
from ruletree.schema import Schema


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """Real or synthetic rows, with what the score should predict of each."""

    schema: Schema
    values: Floats  # [column, row]
    weights: Floats
    targets: Floats  # [output, row]: the positive class's probability, each class's, or a scaled number

    def meeting(self, line: Conditions) -> NDArray[np.bool_]:
        return meeting(line, self.values, self.schema)

    def grouped(self, lines: Sequence[Conditions]) -> Groups:
        group, design = group_rows(list(map(self.meeting, lines)), len(self.weights))
        return Groups.of(design, group, self.weights, self.weights * self.targets)


def with_placed_thresholds(
    lines: Sequence[Conditions], coefficients: Floats, column: BinnedColumn, rows: WeightedRows, ridge: Ridge
) -> list[Conditions]:
    """Each of the column's thresholds moves from a bin's edge to where the rows in those two bins put it."""
    assert column.bins.edges is not None
    lines, values = list(lines), rows.values[column.position]
    for cut in _cuts(lines, column):
        others = np.array([-inf, *column.bins.edges, *(cuts := _cuts(lines, column)), inf])
        below, above = others[others < cut].max(), others[others > cut].min()
        near = np.flatnonzero((values > below) & (values <= above))
        near = near[np.isfinite(values[near]) & (rows.weights[near] > 0)]
        distinct, inverse = np.unique(values[near], return_inverse=True)
        if len(distinct) < 2:
            continue
        window, losses = rows.values.take(near, axis=1), []
        for side in (cut, np.nextafter(cut, inf)):
            window[column.position] = side
            design = np.array([np.ones(len(near)), *(meeting(line, window, rows.schema) for line in lines)])
            scores = coefficients @ design
            losses.append((ridge.cumulant(scores) - rows.targets[:, near] * scores).sum(axis=0))
        likelihoods = np.cumsum(np.bincount(inverse, rows.weights[near] * (losses[1] - losses[0])))
        placed = _round_number_amid(distinct, likelihoods[:-1])
        for neighbour, likelihood in ((below, 0.0), (above, likelihoods[-1])):
            if neighbour in cuts and likelihood > likelihoods[:-1].max():
                placed = float(neighbour)  # the two stood for one between them
        lines = [tuple(_moved(each, column, cut, placed) for each in line) for line in lines]
    return lines


def _cuts(lines: Sequence[Conditions], column: BinnedColumn) -> list[float]:
    intervals = [each for line in lines for each in line if each.column == column.field.name]
    bounds = {bound for each in intervals if isinstance(each, Interval) for bound in (each.low, each.high)}
    return sorted(bounds - {inf, -inf})


def _round_number_amid(distinct: Floats, log_likelihoods: NDArray[Any]) -> float:
    """A short decimal between the quartiles of the cut's posterior. Between whole numbers, a whole number."""
    posterior = np.cumsum(np.exp(log_likelihoods - log_likelihoods.max()))
    first, last = np.searchsorted(posterior, np.array([0.25, 0.75]) * posterior[-1])
    with np.errstate(over="ignore"):
        cut = float(near_midpoints(distinct[[first]], distinct[[last + 1]])[0])
    return cut if (distinct % 1).any() else float(np.floor(cut))


def _moved(condition: Condition, column: BinnedColumn, old: float, new: float) -> Condition:
    if not isinstance(condition, Interval) or condition.column != column.field.name:
        return condition
    low, high = (new if bound == old else bound for bound in (condition.low, condition.high))
    return with_missing_filled(replace(condition, low=low, high=high))


def plainest(line: Conditions, adds_points: bool) -> Conditions:
    """A lone condition or its opposite, which give the same model: the shorter, or else the one that adds."""
    if len(line) > 1 or len(opposite := line[0].complement()) > 1:
        return line
    return min((line, opposite) if adds_points else (opposite, line), key=lambda each: _length(each[0]))


def _length(condition: Condition) -> int:
    if isinstance(condition, CategorySet):
        return len(condition.codes)
    return 0 if condition.holds_for_no_value else 1
