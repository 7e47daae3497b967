"""Calibration and gains: observed against expected rates, by rule or in score bands of equal size."""

from __future__ import annotations

from dataclasses import dataclass
from math import exp, inf, nan, pi, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ruletree.data.dataset import Floats
from ruletree.model.rule_stats import Z_95
from ruletree.reports.statistics.discrimination import equal_bands
from ruletree.reports.statistics.metrics import PredictionCounts
from ruletree.reports.statistics.shares import CellTotals, Share

BANDS = 10
_FEWEST_EXPECTED = 1.0  # a floor on a band's variance, in events, below which chi-square misleads


@dataclass(frozen=True, eq=False)
class Calibration:
    """Per rule or band that has rows: the chance stated for the positive class, or else the predicted one.

    Bands run from the highest score down.
    """

    part: str
    by_band: bool
    lines: NDArray[np.intp]  # the positions of the rules or bands
    stated: Floats
    totals: CellTotals  # [line, whether the row is of that class]
    lowest: Floats  # of the chances stated in each line
    highest: Floats

    @staticmethod
    def of(part: str, counted: PredictionCounts, positive: int | None, by_band: bool) -> Calibration:
        cells, lines = CellTotals.of(counted.stats), np.arange(len(counted.labels))
        watched = counted.labels if positive is None else positive
        present = np.flatnonzero(weights := cells.weights.sum(axis=1))
        stated, weights = counted.outputs[lines, watched][present], weights[present]
        hits_apart = (
            np.c_[table.sum(axis=1) - table[lines, watched], table[lines, watched]][present]
            for table in (cells.rows, cells.weights, cells.squares)
        )
        reached, group = np.unique(equal_bands(stated, weights, BANDS) if by_band else present, False, True)
        lowest, highest = np.full(len(reached), inf), np.full(len(reached), -inf)
        np.minimum.at(lowest, group, stated)
        np.maximum.at(highest, group, stated)
        means = np.bincount(group, stated * weights) / np.bincount(group, weights)
        totals = CellTotals(*hits_apart).grouped(group, len(reached))
        return Calibration(part, by_band, reached, means, totals, lowest, highest)

    @property
    def rows(self) -> NDArray[np.int64]:
        return self.totals.rows.sum(axis=1)

    @property
    def weights(self) -> Floats:
        return self.totals.weights.sum(axis=1)

    @property
    def observed(self) -> Floats:
        return self.totals.weights[:, 1]

    @property
    def expected(self) -> Floats:
        return self.stated * self.weights

    def rate(self, line: int) -> Share:
        return self.totals.share((line, 1), line)

    @property
    def mean_gap(self) -> float:
        return float(np.abs(self.expected - self.observed).sum() / self.weights.sum())

    @property
    def chance_gap(self) -> float:
        """About the mean gap that sampling alone leaves when every stated chance is right."""
        return float(np.sqrt(2 / pi * self._variances).sum() / self.weights.sum())

    @property
    def relative_gap(self) -> float:
        """The mean gap as a share of the expected rate, so that it can be large for a rare event."""
        return self.mean_gap * self.weights.sum() / self.expected.sum() if self.expected.sum() else nan

    @property
    def ratio(self) -> float:
        """Observed over expected."""
        return float(self.observed.sum() / self.expected.sum()) if self.expected.sum() else nan

    @property
    def ratio_interval(self) -> tuple[float, float]:
        """On a log scale, from the binomial error of the observed rate."""
        rate = self.totals.share(np.s_[:, 1])
        if not rate.value > 0:
            most_events = rate.interval[1] * self.weights.sum()
            return 0.0, most_events / self.expected.sum() if self.ratio == 0 else nan
        others, events = self.totals.squares.sum(axis=0)
        error = sqrt(events * (1 - rate.value) ** 2 + others * rate.value**2) / self.observed.sum()
        return self.ratio / exp(Z_95 * error), self.ratio * exp(Z_95 * error)

    @property
    def p_value(self) -> float:
        """The Hosmer-Lemeshow test, with a degree of freedom for each line, as on rows not fitted to."""
        variances = np.maximum(self._variances, _FEWEST_EXPECTED * self._class_weights[1] ** 2)
        return float(chdtrc(len(self.lines), ((self.observed - self.expected) ** 2 / variances).sum()))

    @property
    def _class_weights(self) -> Floats:
        """The typical weight of a row that is not an event, and of one that is."""
        weights, squares = self.totals.weights.sum(axis=0), self.totals.squares.sum(axis=0)
        return np.where(
            weights > 0, squares / np.where(weights > 0, weights, 1), squares.sum() / weights.sum()
        )

    @property
    def _variances(self) -> Floats:
        """Of each line's observed weight, if its stated chance is right."""
        (other, event), chance = self._class_weights, np.clip(self.stated, 0, 1)
        return self.weights * chance * (1 - chance) * (event * (1 - chance) + other * chance)


@dataclass(frozen=True)
class GainsBand:
    """One line of a gains table. The last three figures are of this band and all above it."""

    band: int  # the decile in which its middle lies
    lowest_score: float
    highest_score: float
    mean_score: float
    event_rate: Share
    lift: float
    share_of_rows: float
    share_of_events: float
    cumulative_lift: float


def gains(bands: Calibration) -> list[GainsBand]:
    """Empty if the rows hold no event."""
    if not (events := bands.observed.sum()):
        return []
    rows, found = bands.weights.cumsum() / bands.weights.sum(), bands.observed.cumsum() / events
    lifts = bands.observed / events / (bands.weights / bands.weights.sum())
    scores = np.c_[bands.lowest, bands.highest, bands.stated].tolist()
    figures = np.c_[lifts, rows, found, found / rows].tolist()
    return [
        GainsBand(band + 1, *scores[at], bands.rate(at), *figures[at])  # type: ignore[call-arg]
        for at, band in enumerate(bands.lines.tolist())
    ]
