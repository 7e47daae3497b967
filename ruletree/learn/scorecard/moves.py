"""Score tests (Rao 1948) of every line that is one condition away from a card, in one pass over the rows.

A candidate is a stem (no condition, a line, or a line less one condition) and one more condition. Its gain is
g²/2v, where g is its sum of residuals and v its variance once the card's lines are projected out. Wald's
statistic in the enlarged model then gives the loss from dropping a line in exchange.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.learn.scorecard.binned import MISSING, WIDTH, BinSet, Conjunction, with_condition
from ruletree.learn.scorecard.card import Card, CardMove

_COLUMNS_PER_STEM = 2  # the best of so many columns are proposed
_ROUNDING = 1e-4  # of a variance, which is a difference of single-precision sums
# Sums up to each cut, and beyond it.
_SIDES = np.vstack([np.tri(WIDTH), 1 - np.tri(WIDTH)]).astype(np.float32)


class Proposal(NamedTuple):
    gain: float  # estimated, before the price of conditions
    move: CardMove


def proposals(card: Card) -> list[Proposal]:
    """The most promising lines to add, and to put in place of each line."""
    scan = _Scan(card)
    found = scan.best(np.arange(len(scan.stems)), None)
    if scan.exchanges:
        stems, lines = np.array(scan.exchanges).T
        found += scan.best(stems, lines)
    return found


def column_gains(card: Card) -> Floats:
    """For each column, the estimated gain of its best line of one condition."""
    scan, gains = _Scan(card), np.zeros(len(card.problem.rows.columns))
    np.maximum.at(gains, scan.column, (scan.gains - scan.penalties)[0].max(axis=(1, 2)))
    return gains


def _stems(card: Card) -> tuple[list[Conjunction], list[tuple[int, int]]]:
    """The stems, and pairs of a stem and the line that its candidates may replace."""
    stems: dict[Conjunction, int] = {(): 0}
    exchanges = []
    for place, line in enumerate(card.lines):
        related = [(), line, *(line[:at] + line[at + 1 :] for at in range(len(line)))]
        if len(line) == 1:  # the opposite condition is the same line, but is narrowed differently
            column, bits = line[0]
            if opposite := card.problem.rows.columns[column].complement(bits):
                related.append((BinSet(column, opposite),))
        exchanges += [(stems.setdefault(stem, len(stems)), place) for stem in dict.fromkeys(related)]
    return list(stems), exchanges


class _Scan:
    """Arrays over candidates are [stem, ordering, side, cut], and then any output or line.

    An ordering is a column's bins in some order. Side 0 takes those up to the cut, and side 1 the others.
    Several outputs share one projection, under the mean of their curvatures.
    """

    def __init__(self, card: Card) -> None:
        self.card, self.rows, outputs = card, card.problem.rows, len(card.coefficients)
        self.stems, self.exchanges = _stems(card)
        histograms = self._histograms(self._quantities())
        self._order_bins(histograms[..., :outputs], histograms[..., outputs : 2 * outputs])
        ordered = histograms[np.arange(len(self.stems))[:, None, None], self.column[:, None], self.order]
        self.is_filled = ordered[..., outputs : 2 * outputs].sum(axis=-1) > 1e-4
        sums = (_SIDES @ ordered).reshape(*ordered.shape[:2], 2, WIDTH, -1)
        residuals, curvatures, self.overlaps = np.split(sums, [outputs, 2 * outputs], axis=-1)
        explained = np.einsum("...k,...k->...", self.overlaps, self.overlaps)[..., None]
        left = 1 - explained / np.maximum(curvatures.mean(axis=-1, keepdims=True), 1e-6)
        self.variances = np.abs(curvatures) * np.maximum(left, _ROUNDING) + card.problem.ridge.strength
        self.steps = residuals / self.variances
        self.gains = (self.steps * residuals).sum(axis=-1) / 2
        self.penalties = self._penalties()

    def _quantities(self) -> NDArray[np.float32]:
        """Per row: each output's residual, each output's curvature, and the whitened lines."""
        card, problem = self.card, self.card.problem
        group, groups = card.grouped
        means, slopes = problem.ridge.response(card.coefficients @ groups.design.T)
        hessians = problem.ridge.hessians(groups, slopes)
        self.coefficient_variances = np.linalg.inv(hessians).diagonal(axis1=1, axis2=2)
        self.whitener = np.linalg.inv(np.linalg.cholesky(hessians.mean(axis=0)))
        by_group = np.vstack([-means, slopes, slopes.mean(axis=0) * (self.whitener @ groups.design.T)])
        quantities = np.ascontiguousarray(by_group.T, np.float32).take(group, axis=0)
        quantities *= problem.weights.astype(np.float32)[:, None]
        quantities[:, : len(means)] += problem.sums.T
        return quantities

    def _histograms(self, quantities: NDArray[np.float32]) -> NDArray[Any]:
        """[stem, column, bin, quantity]. Of two opposite stems, only the smaller is summed."""
        whole = self.rows.histograms(quantities)
        found: dict[Conjunction, Floats] = {(): whole}
        for stem in self.stems:
            if stem not in found:
                met = self.rows.meeting(stem)
                is_large = 2 * np.count_nonzero(met) > len(met)
                part = self.rows.histograms(quantities, np.flatnonzero(met ^ is_large))
                found[stem], rest = (whole - part, part) if is_large else (part, whole - part)
                if len(stem) == 1:
                    column, bits = stem[0]
                    found[(BinSet(column, self.rows.columns[column].every_bin & ~bits),)] = rest
        return np.stack([found[stem] for stem in self.stems])

    def _order_bins(self, residuals: NDArray[Any], curvatures: NDArray[Any]) -> None:
        """Ranges as they are, and again with missing values first. Categories by their mean residual."""
        columns = self.rows.columns
        again = [at for at, each in enumerate(columns) if each.is_ordered and each.field.has_missing]
        self.column = np.array([*range(len(columns)), *again])
        self.order = np.tile(np.arange(WIDTH), (len(self.stems), len(self.column), 1))
        self.order[:, len(columns) :] = np.roll(np.arange(WIDTH), 1)
        if unordered := [at for at, each in enumerate(columns) if not each.is_ordered]:
            residuals, curvatures = residuals[:, unordered], curvatures[:, unordered]
            steps = residuals / (np.abs(curvatures) + self.card.problem.ridge.strength)
            strongest = (steps * residuals).sum(axis=2, keepdims=True).argmax(axis=3, keepdims=True)
            self.order[:, unordered] = np.take_along_axis(steps, strongest, 3)[..., 0].argsort(kind="stable")

    def _penalties(self) -> NDArray[np.float32]:
        """Infinite for a candidate that adds nothing to its stem, or is too long."""
        columns, longest = self.rows.columns, self.card.problem.longest
        below = self.is_filled.cumsum(axis=-1)
        sizes = np.stack([below, below[..., -1:] - below], axis=2)
        table = np.array([columns[at].set_penalties for at in self.column], np.float32)
        table *= self.card.problem.penalty_share
        penalties = table[np.arange(len(table))[:, None, None], sizes]
        is_cut = self.is_filled & (below < below[..., -1:])
        penalties[~np.stack([is_cut, is_cut], axis=2)] = np.inf
        for place, stem in enumerate(self.stems):
            penalties[place] += self.card.problem.penalty(stem)
            if len(stem) >= longest:
                penalties[place, ~np.isin(self.column, [each.column for each in stem])] = np.inf
        return penalties

    def best(self, stems: NDArray[np.intp], lines: NDArray[np.intp] | None) -> list[Proposal]:
        """For each of `stems`: its best candidates to add, or to put in place of its one of `lines`."""
        card, gains, steps = self.card, self.gains[stems], self.steps[stems]
        if lines is not None:
            axes = self.whitener.T[lines + 1].astype(np.float32)
            along = [self.overlaps[at] @ axis for at, axis in zip(stems, axes, strict=True)]
            shifts = np.stack(along)[..., None]
            coefficients, variances = (
                each.T[lines + 1, None, None, None].astype(np.float32)
                for each in (card.coefficients, self.coefficient_variances)
            )
            dropped, leverages = coefficients - shifts * steps, shifts / self.variances[stems]
            ratios = dropped / (variances + shifts * leverages)
            gains -= (ratios * dropped).sum(axis=-1) / 2
            steps += ratios * leverages
        elif card.problem.ridge.is_logistic:
            # The quadratic overrates a long step. This is Bernstein's correction.
            gains = (steps**2 * self.variances / (1 + np.abs(steps) / 3)).sum(axis=-1) / 2
        gains -= self.penalties[stems]
        if any(each.direction for each in self.rows.columns):
            gains[self._breaks_monotone(stems, np.sign(steps[..., 0]))] = -np.inf
        by_ordering = gains.reshape(*gains.shape[:2], -1)
        cuts, tops = by_ordering.argmax(axis=2), by_ordering.max(axis=2)
        found = []
        for at, orderings in enumerate(np.argsort(-tops, kind="stable")[:, :_COLUMNS_PER_STEM].tolist()):
            line = () if lines is None else card.lines[lines[at]]
            saved, least = card.problem.penalty(line), -card.problem.price * len(line) if line else -np.inf
            for ordering in orderings:
                # An exchange that the estimate shows to lose is not worth building.
                if (gain := float(tops[at, ordering]) + saved) > least:
                    added = self._candidate(int(stems[at]), ordering, *divmod(int(cuts[at, ordering]), WIDTH))
                    if added not in card.lines:
                        found.append(Proposal(gain, CardMove(line, added)))
        return found

    def _breaks_monotone(self, stems: NDArray[np.intp], signs: NDArray[Any]) -> NDArray[np.bool_]:
        directions = np.array([self.rows.columns[at].direction for at in self.column])
        known_below = (self.is_filled & (self.order != MISSING)).cumsum(axis=-1)[stems]
        is_bound = (known_below > 0) & (known_below < known_below[..., -1:])
        asked = directions[:, None, None] * np.array([[-1], [1]]) * is_bound[:, :, None]
        by_stem = np.array([sum(self.rows.signs(self.stems[at])) for at in stems])
        return (asked * signs < 0) | (by_stem[:, None, None, None] * signs < 0)

    def _candidate(self, stem: int, ordering: int, side: int, cut: int) -> Conjunction:
        place = int(self.column[ordering])
        column, order, is_filled = self.rows.columns[place], self.order[stem, ordering], self.is_filled
        filled = np.flatnonzero(is_filled[stem, ordering])
        if not column.is_ordered:
            chosen = order[filled[filled > cut] if side else filled[filled <= cut]]
        else:
            if order[filled[filled > cut][0]] == MISSING:  # all the known values are on one side
                cut = MISSING - 1
            chosen = order[cut + 1 :] if side else order[: cut + 1]
        return with_condition(self.stems[stem], BinSet(place, int((1 << chosen).sum()) & column.every_bin))
