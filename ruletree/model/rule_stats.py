"""What each rule did on a table: counts of whole rows, which SQL can recount."""

from __future__ import annotations

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False)
class WeightedStats:
    """As `RuleStats`, with each row counted by its weight in `column`."""

    column: str
    sums: NDArray[np.float64]  # (rules, classes); one column in a regression
    squares: NDArray[np.float64]  # per rule, the sum of squared weights, for the effective sample size
    means: NDArray[np.float64] | None = None
    deviations: NDArray[np.float64] | None = None


@dataclass(frozen=True, eq=False)
class RuleStats:
    """Per rule: the rows of each class, or the rows with their target's mean and standard deviation."""

    counts: NDArray[np.int64]  # (rules, classes); one column in a regression
    means: NDArray[np.float64] | None = None  # NaN without rows
    deviations: NDArray[np.float64] | None = None  # of the sample, as STDDEV_SAMP; NaN below two rows
    weighted: WeightedStats | None = None

    @staticmethod
    def count(rule_of_row: NDArray[np.int32], target: NDArray[Any], rules: int, classes: int) -> RuleStats:
        """`classes` is 0 for a regression."""
        if classes:
            cells = np.bincount(rule_of_row.astype(np.int64) * classes + target, minlength=rules * classes)
            return RuleStats(cells.reshape(rules, classes))
        rows = np.bincount(rule_of_row, minlength=rules)
        with np.errstate(invalid="ignore", divide="ignore"):
            means = np.bincount(rule_of_row, target, rules) / rows
            squares = np.bincount(rule_of_row, (target - means[rule_of_row]) ** 2, rules)
            return RuleStats(rows[:, None], means, np.sqrt(np.where(rows > 1, squares / (rows - 1), np.nan)))

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    def squared_error(self, predicted: NDArray[np.float64] | float) -> float:
        """A regression's sum of squared errors: within each rule, and of its mean from its prediction."""
        assert self.means is not None and self.deviations is not None
        rows = self.counts[:, 0]
        within, between = (rows - 1) * self.deviations**2, rows * (self.means - predicted) ** 2
        return float(np.nansum(within) + np.nansum(between))

    def rmse(self, predicted: NDArray[np.float64]) -> float:
        return sqrt(self.squared_error(predicted) / self.rows)


def wilson_interval(successes: float, trials: float) -> tuple[float, float]:
    """The 95% Wilson interval of a share; `trials` must be positive."""
    share, spread = successes / trials, _Z_95**2 / trials
    centre = (share + spread / 2) / (1 + spread)
    half = _Z_95 * sqrt(share * (1 - share) / trials + spread / (4 * trials)) / (1 + spread)
    return max(0.0, centre - half), min(1.0, centre + half)
