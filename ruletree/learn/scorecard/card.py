"""A set of lines with its fitted coefficients, and the same after one line is dropped, added or replaced."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.learn.scorecard.binned import BinnedRows, Conjunction
from ruletree.learn.scorecard.regression import Groups, Ridge, group_rows
from ruletree.model.metrics import auc

_AUC_WEIGHT = 3.0  # it varies far less between cards than the average precision does


@dataclass(frozen=True, eq=False)
class SearchProblem:
    rows: BinnedRows
    weights: Floats
    sums: Floats  # [output, row]: weight times target, which may be a probability
    ridge: Ridge
    price: float  # the log-likelihood that a condition must gain
    penalty_share: float  # the share of the conditions' penalties that applies
    longest: int  # the most conditions in a line

    def penalty(self, line: Conjunction) -> float:
        return self.penalty_share * self.rows.penalty(line)


class CardMove(NamedTuple):
    """Either may be absent."""

    dropped: Conjunction = ()
    added: Conjunction = ()

    @property
    def growth(self) -> int:
        return len(self.added) - len(self.dropped)


@dataclass(frozen=True, eq=False)
class Card:
    problem: SearchProblem
    lines: tuple[Conjunction, ...]
    indicators: tuple[NDArray[np.bool_], ...]
    coefficients: Floats  # [output]: the intercept, then one for each line
    loss: float  # with the penalties of the conditions, but not their price

    @staticmethod
    def empty(problem: SearchProblem) -> Card:
        groups = Groups(np.ones((1, 1)), problem.weights.sum(keepdims=True), problem.sums.sum(1)[:, None])
        solution = problem.ridge.solve(groups, problem.ridge.intercepts(groups))
        return Card(problem, (), (), solution.coefficients, solution.loss)

    @property
    def size(self) -> int:
        return sum(map(len, self.lines))

    @property
    def cost(self) -> float:
        """What the search minimises."""
        return self.loss + self.problem.price * self.size

    @cached_property
    def grouped(self) -> tuple[NDArray[np.intp], Groups]:
        """Each row's group, and the groups."""
        group, design = group_rows(self.indicators, len(self.problem.rows))
        return group, Groups.of(design, group, self.problem.weights, self.problem.sums)

    @property
    def ranking_quality(self) -> float:
        """Of one logistic output: a weighted sum of the AUC and the average precision."""
        groups = self.grouped[1]
        scores, events = groups.design @ self.coefficients[0], groups.sums[0]
        order = np.argsort(-scores, kind="stable")
        precisions = np.cumsum(events[order]) / np.cumsum(groups.weights[order])
        area = auc(scores, events, groups.weights - events) or 0.0
        return float(_AUC_WEIGHT * area + np.average(precisions, weights=events[order]))

    def after(self, move: CardMove) -> Card | None:
        """Refitted. None if the move does not apply to these lines, or would break a monotone column."""
        if move.added in self.lines or (move.dropped and move.dropped not in self.lines):
            return None
        problem, (group, groups) = self.problem, self.grouped
        rows, scores = problem.rows, self.coefficients @ groups.design.T
        kept = [place for place, line in enumerate(self.lines) if line != move.dropped]
        lines, indicators = [self.lines[at] for at in kept], [self.indicators[at] for at in kept]
        groups = groups.with_lines(kept)
        if move.added:  # which cuts each group in two
            lines.append(move.added)
            indicators.append(rows.meeting(move.added))
            halves = np.arange(2 * len(groups.design))
            design = np.column_stack([groups.design[halves >> 1], halves & 1])
            groups = Groups.of(design, 2 * group + indicators[-1], problem.weights, problem.sums)
            filled = np.flatnonzero(groups.weights)
            groups = Groups(design[filled], groups.weights[filled], groups.sums[:, filled])
            scores = scores[:, filled >> 1]
        if move.dropped:
            start = problem.ridge.closest(groups, scores)
        else:
            start = np.column_stack([self.coefficients, np.zeros(len(scores))])
        solution = problem.ridge.solve(groups, start)
        for line, coefficient in zip(lines, solution.coefficients[0, 1:].tolist(), strict=True):
            if any(sign * coefficient <= 0 for sign in rows.signs(line)):
                return None
        loss = solution.loss + sum(map(problem.penalty, lines))
        return Card(problem, tuple(lines), tuple(indicators), solution.coefficients, loss)
