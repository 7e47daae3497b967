"""The population stability index (PSI) of later rows against earlier ones, or against a saved profile."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.binning import Bins
from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.profile import RANGES, score_shares
from ruletree.model.profile import BinShares, TrainingProfile
from ruletree.model.rule_stats import RuleStats
from ruletree.reports.audit.evidence.groups import MISSING, bin_names
from ruletree.reports.audit.evidence.novelty import NovelValues
from ruletree.reports.statistics.differences import Association, ShareChange, stability_index
from ruletree.reports.statistics.metrics import PredictionCounts
from ruletree.reports.statistics.shares import CellTotals
from ruletree.schema import Column

CATEGORIES = 20


@dataclass(frozen=True)
class BinChange:
    name: str  # as `Group.name`
    pooled: bool
    share: ShareChange


@dataclass(frozen=True)
class Shift:
    """How far the later rows lie from the earlier ones: in one column or, with None, overall."""

    column: str | None
    psi: float
    bins: int
    p_value: float
    by_chance: float  # about the PSI of two random samples of one population
    changes: tuple[BinChange, ...] = ()  # each bin that has rows, where its values may be shown

    @property
    def moved(self) -> list[BinChange]:
        """The bin that adds most to the PSI, and the next if it adds a good part of that."""
        largest = sorted(self.changes, key=lambda each: -each.share.psi_term)[:2]
        return [each for each in largest if each.share.psi_term > largest[0].share.psi_term / 5]

    @property
    def missing(self) -> ShareChange | None:
        return next((each.share for each in self.changes if each.pooled and each.name == MISSING), None)


def shift(
    column: str | None, before: NDArray[Any], after: NDArray[Any], names: Sequence[tuple[str, bool]] = ()
) -> Shift:
    """From each bin's rows or, with weights, its part of the effective sample size."""
    counts = np.array([before, after])
    bins, sizes = int(counts.any(axis=0).sum()), counts.sum(axis=1)
    changes = tuple(
        BinChange(*name, ShareChange(*shares, *sizes.tolist()))
        for name, shares in zip(names, (counts.T / sizes).tolist(), strict=False)
        if any(shares)
    )
    by_chance = float((bins - 1) * (1 / sizes).sum())
    return Shift(
        column, stability_index(before, after), bins, Association.of(counts).p_value, by_chance, changes
    )


def column_shifts(
    earlier: Dataset, later: Dataset, novel: Iterable[NovelValues], shown: Collection[str]
) -> list[Shift]:
    """Only the columns `shown` have their bins named."""
    shifts, unseen = [], _unseen_shares(novel)
    for column, before, after in zip(earlier.schema.columns, earlier.values, later.values, strict=True):
        bins = Bins.of(column, before, RANGES, CATEGORIES)
        sizes = _sizes(bins, before, earlier.weights)
        found = _column_shift(column, bins, sizes, _sizes(bins, after, later.weights), unseen)
        shifts.append(found if column.name in shown else replace(found, changes=()))
    return shifts


def profile_shifts(profile: TrainingProfile, later: Dataset, novel: Iterable[NovelValues]) -> list[Shift]:
    """As `column_shifts`, for the columns of a profile."""
    shifts, unseen = [], _unseen_shares(novel)
    for name, saved in profile.columns.items():
        position = later.schema.positions[name]
        column, sizes = later.schema.columns[position], np.array(saved.shares) * profile.rows
        bins = Bins(len(sizes), np.array(saved.edges))
        if not column.is_ordered:
            bins = Bins.of_categories(column, sizes[:-1], CATEGORIES)
            sizes = np.bincount(bins.codes(np.arange(len(sizes), dtype=np.float64)), sizes, bins.count)
        after = _sizes(bins, later.values[position], later.weights)
        shifts.append(_column_shift(column, bins, sizes, after, unseen))
    return shifts


def _unseen_shares(novel: Iterable[NovelValues]) -> dict[str, float]:
    """Of the columns that encode an unseen category as a missing value."""
    return {
        each.column.name: each.share.value
        for each in novel
        if not each.column.is_ordered and not each.column.has_other
    }


def _column_shift(
    column: Column, bins: Bins, before: Floats, after: Floats, unseen: dict[str, float]
) -> Shift:
    """An unseen category counts among the other categories, and not as a missing value."""
    moved = unseen.get(column.name, 0.0) * after.sum()
    after[-2:] = (after[-2:] + np.array([moved, -moved])).round(6)
    return shift(column.name, before, after, bin_names(column, bins))


def _sizes(bins: Bins, values: Floats, weights: Floats | None) -> Floats:
    if weights is None:
        return bins.sizes(values).astype(np.float64)
    return CellTotals.count(bins.codes(values), 0, (bins.count, 1), weights).effective_rows[:, 0]


def line_sizes(stats: RuleStats) -> Floats:
    """Each line's rows or, with weights, its part of the effective sample size."""
    return CellTotals.of(stats).effective_rows.sum(axis=1)


def rule_shift(before: RuleStats, after: RuleStats) -> Shift:
    return shift(None, line_sizes(before), line_sizes(after))


def score_shift(before: PredictionCounts, after: PredictionCounts, output: int) -> Shift:
    sizes = line_sizes(before.stats)
    return saved_score_shift(score_shares(before.outputs[:, output], sizes), sizes.sum(), after, output)


def saved_score_shift(before: BinShares, size: float, after: PredictionCounts, output: int) -> Shift:
    """The score PSI, in the bins of `size` earlier rows."""
    bins = Bins(len(before.shares), np.array(before.edges))
    later = np.bincount(bins.codes(after.outputs[:, output]), line_sizes(after.stats), bins.count)
    return shift(None, np.array(before.shares) * size, later)
