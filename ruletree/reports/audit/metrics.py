"""Confusion matrix, ROC and RMSE, from a table of counts: one line per rule, one column per class."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, stdtrit

from ruletree.model.rule_stats import RuleStats, wilson_interval

Floats = NDArray[np.float64]

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Share:
    """So many rows out of so many. Its figures are NaN when there are no rows."""

    hits: int
    rows: int

    @property
    def value(self) -> float:
        return self.hits / self.rows if self.rows else nan

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.hits, self.rows) if self.rows else (nan, nan)


@dataclass(frozen=True, eq=False)
class PredictionCounts:
    """Rows counted by the answer that they got: a line per rule or, for an ensemble, per row."""

    outputs: Floats  # (lines, outputs): class probabilities, or the number
    labels: NDArray[Any]
    stats: RuleStats


@dataclass(frozen=True, eq=False)
class Roc:
    false_positive_rates: Floats
    true_positive_rates: Floats

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_positive_rates, self.false_positive_rates))

    @property
    def ks(self) -> float:
        return float(np.abs(self.true_positive_rates - self.false_positive_rates).max())


def roc_curve(scores: Floats, positives: NDArray[Any], negatives: NDArray[Any]) -> Roc | None:
    """Rows with the same score move together. None unless both kinds of row are there."""
    if not positives.sum() or not negatives.sum():
        return None
    step = np.unique(-scores, return_inverse=True)[1]
    rates = (np.r_[0, np.bincount(step, counts).cumsum()] / counts.sum() for counts in (negatives, positives))
    return Roc(*rates)


@dataclass(frozen=True, eq=False)
class ClassScores:
    confusion: NDArray[np.int64]  # [actual, predicted]
    brier: float  # with two classes, of either one; with more, summed over the classes
    roc: Roc | None  # of the positive class against the rest

    @staticmethod
    def of(counted: PredictionCounts, positive: int | None) -> ClassScores:
        counts, chances = counted.stats.counts, counted.outputs
        classes, covered = counts.shape[1], counts.sum(axis=1)
        by_prediction = np.zeros((classes, classes), np.int64)
        np.add.at(by_prediction, counted.labels, counts)
        squares = covered @ (1 + (chances**2).sum(axis=1)) - 2 * (counts * chances).sum()
        brier = max(0.0, float(squares / covered.sum())) / (2 if classes == 2 else 1)
        if positive is None:
            return ClassScores(by_prediction.T, brier, None)
        roc = roc_curve(chances[:, positive], counts[:, positive], covered - counts[:, positive])
        return ClassScores(by_prediction.T, brier, roc)

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> Share:
        return Share(int(self.confusion.trace()), self.rows)

    @property
    def fit(self) -> float:
        """The one figure by which training and held-out rows are compared."""
        return self.accuracy.value

    @property
    def balanced_accuracy(self) -> float:
        return float(np.nanmean([self.recall(label).value for label in range(len(self.confusion))]))

    def precision(self, label: int) -> Share:
        return Share(int(self.confusion[label, label]), int(self.confusion[:, label].sum()))

    def recall(self, label: int) -> Share:
        return Share(int(self.confusion[label, label]), int(self.confusion[label].sum()))


@dataclass(frozen=True)
class NumberScores:
    rows: int
    rmse: float
    r2: float  # NaN if the target does not vary
    mae: float = nan  # this and the interval need rows, not counts
    rmse_interval: tuple[float, float] = (nan, nan)

    @staticmethod
    def of(counted: PredictionCounts, errors: Floats | None) -> NumberScores:
        """`errors` are those of the rows counted, or of a sample of them."""
        stats = counted.stats
        mse = stats.squared_error(counted.outputs[:, 0]) / stats.rows
        variance = stats.squared_error(overall_mean(stats)) / stats.rows
        rmse, r2 = sqrt(mse), 1 - mse / variance if variance else nan
        if errors is None:
            return NumberScores(stats.rows, rmse, r2)
        half = Z_95 * float((errors**2).std(ddof=1)) / sqrt(stats.rows) if len(errors) > 1 else nan
        interval = (sqrt(max(mse - half, 0)), sqrt(mse + half))
        return NumberScores(stats.rows, rmse, r2, float(np.abs(errors).mean()), interval)

    @property
    def fit(self) -> float:
        return self.r2


Scores = ClassScores | NumberScores


def overall_mean(stats: RuleStats) -> float:
    assert stats.means is not None
    return float(np.nansum(stats.counts[:, 0] * stats.means) / stats.rows)


def mean_intervals(stats: RuleStats) -> tuple[Floats, Floats]:
    """Student's 95% interval of each line's mean; NaN below two rows."""
    assert stats.means is not None and stats.deviations is not None
    rows = np.maximum(stats.counts[:, 0], 2)
    half = stdtrit(rows - 1, 0.975) * stats.deviations / np.sqrt(rows)
    return stats.means - half, stats.means + half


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
    hits, reference_hits = max(share.hits, 0.5), max(reference.hits, 0.5)
    ratio = hits / share.rows / (reference_hits / reference.rows)
    factor = np.exp(Z_95 * sqrt(1 / hits - 1 / share.rows + 1 / reference_hits - 1 / reference.rows))
    return float(ratio / factor) if share.hits else 0.0, float(ratio * factor)
