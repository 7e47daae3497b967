"""Whether counts differ between periods or groups: PSI, the binomial and chi-square tests, risk ratios."""

from __future__ import annotations

from dataclasses import dataclass
from math import log, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, chdtrc

from ruletree.model.rule_stats import Z_95
from ruletree.reports.statistics.shares import Share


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
