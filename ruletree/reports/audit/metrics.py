"""Confusion matrix, RMSE and tests, from a table of counts: one line per rule, one column per class.

Where the rows have weights, every figure is weighted, and an interval rests on Kish's effective sample size.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import log, nan, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, chdtrc, stdtrit

from ruletree.model.rule_stats import (
    Z_95,
    RuleStats,
    mean_square,
    overall_mean,
    weighed,
    wilson_interval,
)
from ruletree.reports.audit.discrimination import Floats, Roc, roc_curve


@dataclass(frozen=True)
class Share:
    """So many rows out of so many. Its figures are NaN when there are no rows."""

    hits: int
    rows: int
    weighted: tuple[float, float] | None = None  # the share by weight, and the effective sample size

    @property
    def value(self) -> float:
        return self.weighted[0] if self.weighted else self.hits / self.rows if self.rows else nan

    @property
    def size(self) -> float:
        return self.weighted[1] if self.weighted else self.rows

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.value * self.size, self.size) if self.size else (nan, nan)


@dataclass(frozen=True)
class ShareChange:
    """A share of some earlier rows and of some later ones, with the (effective) number of each."""

    before: float
    after: float
    earlier_rows: float
    later_rows: float

    @property
    def psi_term(self) -> float:
        before, after = max(self.before, 0.5 / self.earlier_rows), max(self.after, 0.5 / self.later_rows)
        return (after - before) * log(after / before)

    @property
    def p_value(self) -> float:
        """The two-sided conditional binomial test of equal rates, on the rarer of the hits and the rest."""
        shares = (
            (self.before, self.after) if self.before + self.after <= 1 else (1 - self.before, 1 - self.after)
        )
        earlier, later = max(shares[0], 0) * self.earlier_rows, max(shares[1], 0) * self.later_rows
        expected = self.later_rows / (self.earlier_rows + self.later_rows)
        tails = (
            betainc(hits, others + 1, chance) if hits > 0 else 1.0
            for hits, others, chance in ((later, earlier, expected), (earlier, later, 1 - expected))
        )
        return min(1.0, 2 * float(min(tails)))


@dataclass(frozen=True, eq=False)
class CellTotals:
    """For each cell of a table: its rows, their weight, and the sum of their squared weights."""

    rows: NDArray[np.int64]
    weights: Floats
    squares: Floats

    @staticmethod
    def of(stats: RuleStats) -> CellTotals:
        """By rule and class. Squared weights are known by rule, and are shared out among its classes."""
        if stats.weighted is None:
            counts = stats.counts.astype(np.float64)
            return CellTotals(stats.counts, counts, counts)
        even = stats.weighted.sums**2 / np.maximum(stats.counts, 1)
        totals = even.sum(axis=1)
        scale = stats.weighted.squares / np.where(totals > 0, totals, 1)
        return CellTotals(stats.counts, stats.weighted.sums, even * scale[:, None])

    @staticmethod
    def count(
        lines: NDArray[Any], columns: Any, shape: tuple[int, int], weights: Floats | None
    ) -> CellTotals:
        cells, size = lines.astype(np.intp) * shape[1] + columns, shape[0] * shape[1]
        rows = np.bincount(cells, minlength=size).reshape(shape)
        if weights is None:
            return CellTotals.of(RuleStats(rows))
        sums, squares = (np.bincount(cells, each, size).astype(np.float64) for each in (weights, weights**2))
        return CellTotals(rows, sums.reshape(shape), squares.reshape(shape))

    def grouped(self, groups: NDArray[Any], count: int) -> CellTotals:
        """The lines of each group added together."""
        rows, weights, squares = (
            np.column_stack([np.bincount(groups, column, count) for column in table.T])
            for table in (self.rows, self.weights, self.squares)
        )
        return CellTotals(rows.astype(np.int64), weights.astype(np.float64), squares.astype(np.float64))

    @property
    def effective_rows(self) -> Floats:
        """The weights, scaled to add up to the effective sample size: counts that a test can take."""
        return self.weights * (self.weights.sum() / self.squares.sum())

    def share(self, hits: Any, among: Any = ...) -> Share:
        """Of the cells that `among` indexes, those that `hits` does."""
        counts = int(self.rows[hits].sum()), int(self.rows[among].sum())
        weight, squares = float(self.weights[among].sum()), float(self.squares[among].sum())
        if weight == squares == counts[1]:
            return Share(*counts)
        if not weight:
            return Share(*counts, (nan, 0.0))
        return Share(*counts, (min(1.0, float(self.weights[hits].sum()) / weight), weight**2 / squares))


def share_of(chosen: NDArray[Any], weights: Floats | None) -> Share:
    """The share of some rows that are `chosen`."""
    return CellTotals.count(np.zeros(len(chosen)), chosen, (1, 2), weights).share((0, 1))


@dataclass(frozen=True, eq=False)
class PredictionCounts:
    """Rows counted by the answer that they got: a line per rule or, for an ensemble, per row."""

    outputs: Floats  # (lines, outputs): class probabilities, or the number
    labels: NDArray[Any]
    stats: RuleStats


@dataclass(frozen=True, eq=False)
class ClassScores:
    totals: CellTotals  # [predicted, actual]
    brier: float  # with two classes, of either one; with more, summed over the classes
    roc: Roc | None  # of the positive class against the rest
    mean_score: float = nan  # of the positive class

    @staticmethod
    def of(counted: PredictionCounts, positive: int | None) -> ClassScores:
        cells, chances = CellTotals.of(counted.stats), counted.outputs
        weights, classes = cells.weights, cells.rows.shape[1]
        covered, totals = weights.sum(axis=1), cells.grouped(counted.labels, classes)
        squares = covered @ (1 + (chances**2).sum(axis=1)) - 2 * (weights * chances).sum()
        brier = max(0.0, float(squares / covered.sum())) / (2 if classes == 2 else 1)
        if positive is None:
            return ClassScores(totals, brier, None)
        events, others, event_squares, other_squares = (
            side
            for table in (weights, cells.squares)
            for side in (table[:, positive], np.delete(table, positive, axis=1).sum(axis=1))
        )
        roc = roc_curve(chances[:, positive], events, others, (event_squares, other_squares))
        return ClassScores(totals, brier, roc, float(np.average(chances[:, positive], weights=covered)))

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Rows, by [actual, predicted]."""
        return self.totals.rows.T

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> Share:
        return self.totals.share(np.eye(len(self.confusion), dtype=bool))

    @property
    def fit(self) -> float:
        """Accuracy, which stands where a regression has R²."""
        return self.accuracy.value

    @property
    def balanced_accuracy(self) -> float:
        return float(np.nanmean([self.recall(label).value for label in range(len(self.confusion))]))

    def precision(self, label: int) -> Share:
        return self.totals.share((label, label), label)

    def recall(self, label: int) -> Share:
        return self.totals.share((label, label), np.s_[:, label])

    def predicted(self, label: int) -> Share:
        """Of the positive class, the flagged share."""
        return self.totals.share(label)

    def actual(self, label: int) -> Share:
        """Of the positive class, the event rate."""
        return self.totals.share(np.s_[:, label])

    def p_against(self, label: int) -> float:
        """McNemar's exact test, one-sided, that the model is right no more often than always `label`."""
        others = np.flatnonzero(np.arange(len(self.confusion)) != label)
        either = np.eye(len(self.confusion), dtype=bool)
        either[:, label], either[label] = True, False
        wins = self.totals.share((others, others), either)
        if not wins.value > 0:
            return 1.0
        return float(betainc(wins.value * wins.size, (1 - wins.value) * wins.size + 1, 0.5))


@dataclass(frozen=True)
class Mean:
    """A mean with its standard error."""

    value: float = nan
    error: float = nan

    @staticmethod
    def of(values: Floats, weights: Floats | None) -> Mean:
        mean = float(np.average(values, weights=weights))
        shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
        freedom = 1 - float((shares**2).sum())
        return Mean(mean, sqrt(((shares * (values - mean)) ** 2).sum() / freedom) if freedom > 0 else nan)

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - Z_95 * self.error, self.value + Z_95 * self.error


@dataclass(frozen=True)
class NumberScores:
    rows: int
    rmse: float
    r2: float  # NaN if the target does not vary
    mae: float = nan  # this and what follows need rows, not counts
    rmse_interval: tuple[float, float] = (nan, nan)
    bias: Mean = Mean()  # of predicted minus actual

    @staticmethod
    def of(counted: PredictionCounts, errors: Floats | None, weights: Floats | None = None) -> NumberScores:
        """`errors`, actual minus predicted, are those of the rows counted, or of a sample of them."""
        stats = counted.stats
        mse, variance = (mean_square(stats, each) for each in (counted.outputs[:, 0], overall_mean(stats)))
        rmse, r2 = sqrt(mse), 1 - mse / variance if variance else nan
        if errors is None:
            return NumberScores(stats.rows, rmse, r2)
        shrink = sqrt(len(errors) / stats.rows)
        half = Z_95 * Mean.of(errors**2, weights).error * shrink
        interval = (sqrt(max(mse - half, 0)), sqrt(mse + half))
        mae = float(np.average(np.abs(errors), weights=weights))
        return NumberScores(stats.rows, rmse, r2, mae, interval, Mean.of(-errors, weights))

    @property
    def fit(self) -> float:
        return self.r2


Scores = ClassScores | NumberScores


def median(values: Floats, weights: Floats | None) -> float:
    if weights is None:
        return float(np.median(values))
    order = np.argsort(values)
    below = weights[order].cumsum()
    return float(values[order[below.searchsorted(below[-1] / 2)]])


def mean_intervals(stats: RuleStats) -> tuple[Floats, Floats]:
    """Student's 95% interval of each line's mean; NaN below two rows."""
    weighted = weighed(stats)
    assert weighted.means is not None and weighted.deviations is not None
    rows = np.maximum(weighted.effective_rows, 2)
    half = stdtrit(rows - 1, 0.975) * weighted.deviations / np.sqrt(rows)
    return weighted.means - half, weighted.means + half


@dataclass(frozen=True)
class Association:
    """How strongly the two sides of a table of counts go together, and how likely that is by chance."""

    cramers_v: float
    p_value: float

    @staticmethod
    def of(counts: NDArray[Any]) -> Association:
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)].astype(np.float64)
        if min(counts.shape) < 2:
            return Association(0.0, 1.0)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        chi_square = ((counts - expected) ** 2 / expected).sum()
        freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        cramers_v = sqrt(chi_square / counts.sum() / (min(counts.shape) - 1))
        return Association(cramers_v, float(chdtrc(freedom, chi_square)))


def stability_index(before: NDArray[Any], after: NDArray[Any]) -> float:
    """PSI. A bin that is empty on both sides is dropped; one empty on one side counts half a row there."""
    counts = np.array([before, after], np.float64)
    counts = np.maximum(counts[:, counts.any(axis=0)], 0.5)
    earlier, later = counts / counts.sum(axis=1, keepdims=True)
    return float(((later - earlier) * np.log(later / earlier)).sum())


def ratio_interval(share: Share, reference: Share) -> tuple[float, float]:
    """Katz's 95% interval of the ratio of two shares. Half a row stands in for no hits."""
    hits, reference_hits = (max(each.value * each.size, 0.5) for each in (share, reference))
    ratio = hits / share.size / (reference_hits / reference.size)
    factor = np.exp(Z_95 * sqrt(1 / hits - 1 / share.size + 1 / reference_hits - 1 / reference.size))
    return float(ratio / factor) if share.hits else 0.0, float(ratio * factor)
