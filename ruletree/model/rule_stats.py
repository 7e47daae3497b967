"""What each rule did on a table: counts of whole rows, which SQL can recount."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False)
class WeightedStats:
    """As `RuleStats`, with each row counted by its weight in `column`."""

    column: str
    sums: Floats  # (rules, classes); one column in a regression
    squares: Floats  # per rule, the sum of squared weights, for the effective sample size
    means: Floats | None = None
    deviations: Floats | None = None  # for reliability weights, so of any scale

    @staticmethod
    def count(
        column: str,
        rule_of_row: NDArray[np.int32],
        target: NDArray[Any],
        weights: Floats,
        rules: int,
        classes: int,
    ) -> WeightedStats:
        """`classes` is 0 for a regression."""
        squares: Any = np.bincount(rule_of_row, weights**2, rules)
        if classes:
            return WeightedStats(column, class_sums(rule_of_row, target, weights, rules, classes), squares)
        sums: Any = np.bincount(rule_of_row, weights, rules)
        with np.errstate(invalid="ignore", divide="ignore"):
            means = np.bincount(rule_of_row, weights * target, rules) / sums
        spread = np.bincount(rule_of_row, weights * (target - means[rule_of_row]) ** 2, rules)
        return WeightedStats(column, sums[:, None], squares, means, sample_deviations(spread, sums, squares))

    @property
    def effective_rows(self) -> Floats:
        """Per rule, Kish's effective sample size: how many rows of equal weight would tell as much."""
        return self.sums.sum(axis=1) ** 2 / np.where(self.squares > 0, self.squares, 1)


def class_sums(
    rule_of_row: NDArray[Any], class_of_row: NDArray[Any], weights: Floats | None, rules: int, classes: int
) -> NDArray[Any]:
    """[rule, class]: the rows' weights or, without those, their count."""
    cells = rule_of_row.astype(np.int64) * classes + class_of_row
    return np.bincount(cells, weights, rules * classes).reshape(rules, classes)


def sample_deviations(spread: NDArray[Any], sums: NDArray[Any], squares: NDArray[Any]) -> Floats:
    """From Σ w·(y - mean)², Σ w and Σ w², with Bessel's correction. NaN where fewer than two rows weigh."""
    with np.errstate(invalid="ignore", divide="ignore"):
        freedom = sums - squares / sums
        return np.sqrt(np.where(freedom > 1e-12 * sums, np.maximum(spread, 0) / freedom, np.nan))


@dataclass(frozen=True, eq=False)
class RuleStats:
    """Per rule: the rows of each class, or the rows with their target's mean and standard deviation."""

    counts: NDArray[np.int64]  # (rules, classes); one column in a regression
    means: Floats | None = None  # NaN without rows
    deviations: Floats | None = None  # of the sample, as STDDEV_SAMP; NaN below two rows
    weighted: WeightedStats | None = None

    @staticmethod
    def of(dataset: Dataset, rule_of_row: NDArray[np.int32], rules: int) -> RuleStats:
        """Also weighted, if the rows have a column of weights."""
        target, classes = dataset.target, len(dataset.schema.measured_target.classes)
        stats = RuleStats.count(rule_of_row, target, rules, classes)
        if dataset.weights is None or (column := dataset.weight_column) is None:
            return stats
        return replace(
            stats, weighted=WeightedStats.count(column, rule_of_row, target, dataset.weights, rules, classes)
        )

    @staticmethod
    def count(rule_of_row: NDArray[np.int32], target: NDArray[Any], rules: int, classes: int) -> RuleStats:
        """`classes` is 0 for a regression."""
        if classes:
            return RuleStats(class_sums(rule_of_row, target, None, rules, classes))
        rows = np.bincount(rule_of_row, minlength=rules)
        with np.errstate(invalid="ignore", divide="ignore"):
            means = np.bincount(rule_of_row, target, rules) / rows
            squares = np.bincount(rule_of_row, (target - means[rule_of_row]) ** 2, rules)
        return RuleStats(rows[:, None], means, sample_deviations(squares, rows, rows))

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def sums(self) -> NDArray[Any]:
        """What shares are taken of: the weighted `counts`, if there are weights."""
        return self.counts if self.weighted is None else self.weighted.sums

    def correct(self, labels: NDArray[Any]) -> Any:
        """The weight of the rows whose class is their rule's one of `labels`."""
        return self.sums[np.arange(len(labels)), labels].sum()


def wilson_interval(successes: float, trials: float, z: float = Z_95) -> tuple[float, float]:
    """The Wilson interval of a share, by default at 95%; `trials` must be positive."""
    share, spread = successes / trials, z**2 / trials
    centre = (share + spread / 2) / (1 + spread)
    half = z * sqrt(share * (1 - share) / trials + spread / (4 * trials)) / (1 + spread)
    return max(0.0, centre - half), min(1.0, centre + half)


def weighed(stats: RuleStats) -> WeightedStats:
    """The weighted statistics or, without weights, the same with a weight of 1 for each row."""
    if stats.weighted is not None:
        return stats.weighted
    counts = stats.counts.astype(np.float64)
    return WeightedStats("", counts, counts.sum(axis=1), stats.means, stats.deviations)


def overall_mean(stats: RuleStats) -> float:
    weighted = weighed(stats)
    assert weighted.means is not None
    return float(np.nansum(weighted.sums[:, 0] * weighted.means) / weighted.sums.sum())


def mean_square(stats: RuleStats, predicted: Floats | float) -> float:
    """The mean squared error: within each line, and of its mean from its prediction."""
    weighted = weighed(stats)
    assert weighted.means is not None and weighted.deviations is not None
    weights = weighted.sums[:, 0]
    within = (weights - weighted.squares / np.where(weights > 0, weights, 1)) * weighted.deviations**2
    return float((np.nansum(within) + np.nansum(weights * (weighted.means - predicted) ** 2)) / weights.sum())
