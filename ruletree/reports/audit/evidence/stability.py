"""The population stability index between the parts, and bootstrap stability of the root split."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.binning import Bins, weighted_edges
from ruletree.data.dataset import Dataset
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.model.tree import LEAF, Tree
from ruletree.reports.audit.metrics import Association, CellTotals, PredictionCounts, stability_index

RANGES, CATEGORIES = 10, 20
REFITS = 50
_REFIT_CELLS = 400_000
_FEWEST_REFIT_ROWS = 1_000


@dataclass(frozen=True)
class Shift:
    """How far the held-out rows lie from the training rows: in one column or, with None, overall."""

    column: str | None
    psi: float
    bins: int
    p_value: float
    by_chance: float  # about the PSI of two random samples of one population


def shift(column: str | None, before: NDArray[Any], after: NDArray[Any]) -> Shift:
    counts = np.array([before, after])
    bins = int(counts.any(axis=0).sum())
    by_chance = float((bins - 1) * (1 / counts.sum(axis=1)).sum())
    return Shift(column, stability_index(before, after), bins, Association.of(counts).p_value, by_chance)


def column_shifts(training: Dataset, held: Dataset) -> list[Shift]:
    shifts = []
    for column, before, after in zip(training.schema.columns, training.values, held.values, strict=True):
        bins = Bins.of(column, before, RANGES, CATEGORIES)
        sizes = _sizes(bins, before, training.weights), _sizes(bins, after, held.weights)
        shifts.append(shift(column.name, *sizes))
    return shifts


def _sizes(bins: Bins, values: NDArray[np.float64], weights: NDArray[np.float64] | None) -> NDArray[Any]:
    if weights is None:
        return bins.sizes(values)
    return CellTotals.count(bins.codes(values), 0, (bins.count, 1), weights).effective_rows[:, 0]


def rule_shift(before: RuleStats, after: RuleStats) -> Shift:
    return shift(None, *(CellTotals.of(each).effective_rows.sum(axis=1) for each in (before, after)))


def score_shift(before: PredictionCounts, after: PredictionCounts, output: int) -> Shift:
    """The score PSI, in the earlier rows' deciles. A model with ten scores or fewer has a bin for each."""
    scores = [each.outputs[:, output] for each in (before, after)]
    sizes = [CellTotals.of(each.stats).effective_rows.sum(axis=1) for each in (before, after)]
    edges = weighted_edges(scores[0], sizes[0], RANGES)
    bins = (np.searchsorted(edges, each) for each in scores)
    return shift(None, *(np.bincount(*pair, len(edges) + 1) for pair in zip(bins, sizes, strict=True)))


@dataclass(frozen=True)
class Roots:
    """The column at the root in each bootstrap refit. None stands for no split."""

    root: str
    part: str
    rows: int  # in each resample
    algorithm: str
    wins: dict[str | None, int]  # most first

    @property
    def kept(self) -> float:
        return self.wins.get(self.root, 0) / sum(self.wins.values())


def root_column(fitted: Fitted) -> str | None:
    tree = fitted.predictor
    if not isinstance(tree, Tree) or tree.column[0] == LEAF:
        return None
    return tree.schema.columns[tree.column[0]].name


def resample_size(dataset: Dataset) -> int:
    return min(len(dataset), max(_FEWEST_REFIT_ROWS, _REFIT_CELLS // max(1, len(dataset.values))))


def bootstrap_roots(
    dataset: Dataset, one_split: Callable[[Dataset], Fitted], seed: int
) -> dict[str | None, int]:
    generator, size = np.random.default_rng(seed), resample_size(dataset)
    resamples = (np.sort(generator.integers(len(dataset), size=size)) for _ in range(REFITS))
    return dict(Counter(root_column(one_split(dataset.take(rows))) for rows in resamples).most_common())
