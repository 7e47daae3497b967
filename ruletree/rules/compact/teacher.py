"""A bagged and calibrated booster, whose smooth probabilities stand in for scarce events."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats
from ruletree.model.score_transforms import log_odds, logistic
from ruletree.rules.compact.arrays import Paths
from ruletree.rules.compact.binning import Binning, bin_column, column_records
from ruletree.rules.compact.boosting import NODES, RANDOM_RANGE, Booster, boost
from ruletree.rules.compact.training_set import Binned
from ruletree.threads import map_threads

_SLOPE_PENALTY = 4.0  # draws the calibration towards leaving the scores as they are
_PATH_TREES = slice(0, 12, 4)  # of each booster
_MOST_COLUMNS = 40


@dataclass(frozen=True, eq=False)
class Teacher:
    binnings: list[Binning]
    bins: NDArray[np.uint8]  # [column, row]: the real rows, then the synthetic ones
    boosters: list[Booster]
    expected: Floats  # [row]: the probability of the event; a real row's is out of fold

    def binned(self, rows: NDArray[np.intp], weights: Floats, levels: Floats) -> Binned:
        """Some rows in the columns that gained most, with early trees as paths that answer `levels`."""
        gains = np.sum([each.gains for each in self.boosters], axis=0)
        chosen = np.argsort(-gains, kind="stable")[:_MOST_COLUMNS]
        place = np.full(len(gains), -1)
        place[chosen] = np.arange(len(chosen))
        column, mask, leaf = (
            np.concatenate([getattr(each, name)[_PATH_TREES] for each in self.boosters])
            for name in ("column", "mask", "leaf")
        )
        nodes, roots = np.arange(NODES), NODES * np.arange(len(leaf))[:, None]
        leaf, above = leaf.take(rows, axis=1) + roots, nodes // 2
        events, totals = sums = np.array(
            [
                np.bincount(leaf.ravel(), np.tile(each, len(leaf)), mask.size).reshape(mask.shape)
                for each in (weights * self.expected[rows], weights)
            ]
        )
        for node in range(NODES // 2 - 1, 0, -1):
            sums[:, :, node] = sums[:, :, 2 * node] + sums[:, :, 2 * node + 1]
        answer = np.searchsorted((levels[1:] + levels[:-1]) / 2, events / np.maximum(totals, 1e-300))
        paths = Paths(
            leaf.astype(np.int32),
            np.where(above > 0, above + roots, -1).astype(np.int32).ravel(),
            np.where(mask[:, above] != 0, place[column[:, above]], -1).astype(np.int32).ravel(),
            np.where(nodes % 2, mask[:, above], ~mask[:, above]).ravel(),
            answer.astype(np.int32).ravel(),
        )
        return Binned([self.binnings[each] for each in chosen], self.bins[np.ix_(chosen, rows)], paths)


def teach(
    sample: Dataset,
    weights: Floats,
    donors: NDArray[np.int64],
    edges: dict[int, Floats],
    count: int,
    random: np.random.Generator,
    jobs: int | None,
) -> Teacher | None:
    """Of `count` boosters. `donors` make the synthetic rows, and `edges` are the only cuts of some columns.

    None if no column tells any rows apart.
    """
    truth, binnings = (sample.target == sample.schema.target.positive) * 1.0, []
    for position, values in enumerate(sample.values):
        cuts = edges.get(position, values[(truth > 0) & np.isfinite(values)])
        found = bin_column(
            sample.schema, position, values, truth, cuts, np.ones(len(cuts)), position in edges
        )
        binnings += [found] * (found.count > 1)
    if not binnings:
        return None
    bins = np.empty((len(binnings), len(sample) + donors.shape[1]), np.uint8)
    for row, each in zip(bins, binnings, strict=True):
        row[: len(sample)] = each.locate(sample.values[each.position])
        row[len(sample) :] = row[donors[each.position]]
    count, columns = min(count, len(sample)), column_records(binnings)
    folds, seeds = np.empty(len(sample), np.intp), random.integers(1, RANDOM_RANGE, count).tolist()
    folds[np.lexsort((random.random(len(sample)), truth))] = np.arange(len(sample)) % count
    boosters = map_threads(
        lambda fold: boost(bins, columns, truth, weights * (folds != fold), seeds[fold]), range(count), jobs
    )
    each_boosters = np.log([each.odds for each in boosters])
    scores = each_boosters.mean(axis=0)
    scores[: len(sample)] = each_boosters[folds, np.arange(len(sample))]
    prior = float(log_odds(np.array(np.average(truth, weights=weights))))
    slope, intercept = _platt_scaling(scores[: len(sample)] - prior, truth, weights, prior)
    return Teacher(binnings, bins, boosters, logistic(slope * (scores - prior) + intercept))


def _platt_scaling(scores: Floats, truth: Floats, weights: Floats, prior: float) -> tuple[float, float]:
    """A logistic regression's slope, not below 0, and its intercept; by Newton's method with short steps."""
    design, penalty = np.array([scores, np.ones(len(scores))]), np.array([_SLOPE_PENALTY, 1e-6])
    start = np.array([1.0, prior])
    found = start.copy()
    for _ in range(25):
        fitted = logistic(found @ design)
        gradient = design @ (weights * (truth - fitted)) - penalty * (found - start)
        step = np.linalg.solve(
            (design * weights * fitted * (1 - fitted)) @ design.T + np.diag(penalty), gradient
        )
        found += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    return (float(found[0]), float(found[1])) if found[0] > 0 else (0.0, prior)
