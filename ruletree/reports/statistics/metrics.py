"""How well a model predicts: the confusion matrix, Brier score, RMSE and R², weighted if the rows are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from math import nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, stdtrit

from ruletree.data.dataset import Floats
from ruletree.model.rule_stats import Z_95, RuleStats, mean_square, overall_mean, weighed
from ruletree.reports.statistics.discrimination import Roc, roc_curve
from ruletree.reports.statistics.shares import CellTotals, Share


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


class Estimate(NamedTuple):
    """A share or a mean, with its 95% interval. NaN without rows."""

    value: float
    low: float
    high: float


def class_shares(stats: RuleStats, classes: Iterable[int | None]) -> list[Share]:
    """For each line, the share of its rows that are of its one of `classes`."""
    totals = CellTotals.of(stats)
    return [totals.share((line, label), line) for line, label in enumerate(classes)]


def estimates(stats: RuleStats, classes: Iterable[int | None]) -> list[Estimate]:
    """Each line's mean or, of classes, its `class_shares`."""
    if (means := weighed(stats).means) is not None:
        return list(map(Estimate, means, *mean_intervals(stats)))
    return [Estimate(each.value, *each.interval) for each in class_shares(stats, classes)]
