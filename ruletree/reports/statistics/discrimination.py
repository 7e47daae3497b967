"""How well a score ranks events above the other rows: ROC, AUC, KS, average precision and gains."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.model.rule_stats import Z_95


@dataclass(frozen=True, eq=False)
class Roc:
    """The weight of the events, and of the other rows, at each different score, highest first."""

    scores: Floats
    events: Floats
    others: Floats
    # The sums of squared weights, which set the sampling error. With unit weights they are the counts.
    event_squares: Floats
    other_squares: Floats

    @cached_property
    def true_positive_rates(self) -> Floats:
        return np.r_[0, self.events.cumsum()] / self.events.sum()

    @cached_property
    def false_positive_rates(self) -> Floats:
        return np.r_[0, self.others.cumsum()] / self.others.sum()

    @cached_property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_positive_rates, self.false_positive_rates))

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @property
    def ks(self) -> float:
        return float(np.abs(self.true_positive_rates - self.false_positive_rates).max())

    @property
    def average_precision(self) -> float:
        found, flagged = self.events.cumsum(), (self.events + self.others).cumsum()
        return float((self.events * found / np.where(flagged > 0, flagged, 1)).sum() / found[-1])

    @cached_property
    def auc_error(self) -> float:
        """DeLong's standard error: from the share of the other class that each row is ranked rightly with."""
        events_place, others_place = (
            1 - _midpoints(self.false_positive_rates),
            _midpoints(self.true_positive_rates),
        )
        return sqrt(
            _variance_of_mean(events_place - self.auc, self.events, self.event_squares)
            + _variance_of_mean(others_place - self.auc, self.others, self.other_squares)
        )

    @property
    def auc_interval(self) -> tuple[float, float]:
        half = Z_95 * self.auc_error
        return max(0.0, self.auc - half), min(1.0, self.auc + half)

    @property
    def p_value(self) -> float:
        """The one-sided Mann-Whitney test, with ties, that the score ranks no better than chance."""
        both = self.events + self.others
        places = (both.cumsum() - both / 2) / both.sum()
        inverse_sizes = sum(
            squares.sum() / weights.sum() ** 2
            for weights, squares in ((self.events, self.event_squares), (self.others, self.other_squares))
        )
        variance = np.average((places - 0.5) ** 2, weights=both) * inverse_sizes
        return NormalDist().cdf((0.5 - self.auc) / sqrt(variance)) if variance > 1e-18 else 1.0


def _midpoints(rates: Floats) -> Floats:
    return (rates[1:] + rates[:-1]) / 2


def _variance_of_mean(distances: Floats, weights: Floats, squares: Floats) -> float:
    freedom = weights.sum() ** 2 - squares.sum()
    return float((squares * distances**2).sum() / freedom) if freedom > 0 else 0.0


def roc_curve(
    scores: Floats, events: NDArray[Any], others: NDArray[Any], squares: tuple[Floats, Floats] | None = None
) -> Roc | None:
    """Rows with the same score move together. None unless both kinds of row are there."""
    if not events.sum() or not others.sum():
        return None
    distinct, step = np.unique(-scores, return_inverse=True)
    sums = [np.bincount(step, each).astype(np.float64) for each in (events, others, *(squares or ()))]
    return Roc(-distinct, *sums[:2], *sums[-2:])


def equal_bands(scores: Floats, weights: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Each score's band, from 0 for the highest, of `count` bands with about equal weight.

    Equal scores share a band, so a model of few rules has fewer.
    """
    step = np.unique(-scores, return_inverse=True)[1]
    sizes = np.bincount(step, weights)
    bands = np.minimum((sizes.cumsum() - sizes / 2) * count / sizes.sum(), count - 1).astype(np.intp)
    return bands[step]
