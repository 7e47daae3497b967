"""Target leakage and train-test contamination: univariate scores, and repeated rows."""

from collections.abc import Collection
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.binning import Bins, Codes
from ruletree.data.dataset import Floats
from ruletree.data.infer.schema import is_identifier
from ruletree.learn.selection.folds import row_hashes
from ruletree.model.metrics import auc, error_rate_or_rmse
from ruletree.reports.audit.holdout import DataPart, sample, without_columns
from ruletree.reports.statistics.discrimination import roc_curve
from ruletree.reports.statistics.shares import Share, share_of

FEWEST_ROWS = 30
UNIVARIATE_RANGES, FOLDS = 32, 5
_MOST_ROWS = 50_000
_MOST_CLASSES = 30


@dataclass(frozen=True)
class UnivariateScores:
    """How well each column predicts alone: its AUC or, in a regression, its R² on the target's ranks."""

    part: str
    rows: int
    by_column: dict[str, float]  # strongest first


def univariate_scores(part: DataPart, seed: int) -> UnivariateScores | None:
    """Each bin is scored by the rows of the other folds, so that a column of rare values earns nothing."""
    rows = sample(part.dataset, _MOST_ROWS, seed)
    if len(rows) < FEWEST_ROWS or np.ptp(rows.target) == 0:
        return None
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    fold = np.empty(len(rows), np.intp)
    fold[shuffled[np.argsort(rows.target[shuffled], kind="stable")]] = np.arange(len(rows)) % FOLDS
    regression = rows.schema.target.is_regression
    target: Any = _ranks(rows.target) if regression else _commonest_classes(rows.target)
    weights, univariate = rows.weights_or_ones, {}
    for column, values in zip(rows.schema.columns, rows.values, strict=True):
        bins = Bins.of(column, values, UNIVARIATE_RANGES, limits.CATEGORIES)
        cell = fold * bins.count + bins.codes(values)
        power = (_binned_r2 if regression else _binned_auc)(cell, bins.count, target, weights)
        if column.is_ordered and not np.isnan(values).any():
            power = max(power, _unbinned_score(values, target, weights, regression))
        univariate[column.name] = power
    return UnivariateScores(part.name, len(rows), dict(sorted(univariate.items(), key=lambda pair: -pair[1])))


def _ranks(values: Floats) -> Floats:
    """Ties share the mean of their ranks."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[which]


def _commonest_classes(target: NDArray[np.int32]) -> Codes:
    """Classes numbered by size, with the rarest of very many pooled."""
    rank = np.argsort(np.argsort(-np.bincount(target), kind="stable"))
    return np.minimum(rank[target], _MOST_CLASSES - 1)


def _binned_auc(cell: Codes, bins: int, target: Codes, weights: Floats) -> float:
    """With several classes, the mean AUC of each against the rest, weighted by its rows."""
    sizes = np.bincount(target, weights)
    counts = np.bincount(cell * len(sizes) + target, weights, FOLDS * bins * len(sizes))
    counts = counts.reshape(FOLDS, bins, -1)
    others = counts.sum(axis=0) - counts + sizes / len(target)
    scores = (others / others.sum(axis=2, keepdims=True)).reshape(-1, len(sizes))
    counts = counts.reshape(scores.shape)
    rest = counts.sum(axis=1, keepdims=True) - counts
    areas = map(auc, scores.T, counts.T, rest.T)
    return float(np.average([0.5 if area is None else area for area in areas], weights=sizes))


def _binned_r2(cell: Codes, bins: int, ranks: Floats, weights: Floats) -> float:
    centred = ranks - np.average(ranks, weights=weights)
    sums, sizes = (
        np.bincount(cell, each, FOLDS * bins).reshape(FOLDS, bins) for each in (centred * weights, weights)
    )
    others = sizes.sum(axis=0) - sizes
    predicted = ((sums.sum(axis=0) - sums) / np.where(others > 0, others, 1)).ravel()[cell]
    return max(0.0, float(1 - weights @ (centred - predicted) ** 2 / (weights @ centred**2)))


def _unbinned_score(values: Floats, target: NDArray[Any], weights: Floats, regression: bool) -> float:
    """The number itself as the score, in either direction: on few rows, bins blur it."""
    if values.min() == values.max():
        return 0.0
    if regression:
        covariance = np.cov(_ranks(values), target, aweights=weights)
        return float(covariance[0, 1] ** 2 / covariance.diagonal().prod())
    curve = roc_curve(values, weights * (target == 1), weights * (target == 0)) if target.max() == 1 else None
    return max(curve.auc, 1 - curve.auc) if curve else 0.0


@dataclass(frozen=True)
class RepeatedRows:
    """Held-out rows that equal a training row in every input and in the target."""

    repeated: Share
    by_chance: float  # the share once the held-out rows' values are shuffled within each column
    others_score: float  # the accuracy, or the RMSE, on the rows that are not repeats


def repeated_rows(
    earlier: DataPart, later: DataPart, foreign: Collection[str], predictions: NDArray[Any], seed: int
) -> RepeatedRows:
    """`foreign` columns are not the model's, but they tell apart rows that look alike to it."""
    training, held = (
        without_columns(part.dataset, earlier.absent | later.absent) for part in (earlier, later)
    )
    shared = [
        name for name in foreign if name in later.cells.names and not is_identifier(earlier.cells, name)
    ]
    before, columns = (
        [*rows.values, rows.target, *(_text_hashes(part, name) for name in shared)]
        for rows, part in ((training, earlier), (held, later))
    )
    known, generator = _row_hashes(before), np.random.default_rng(seed)
    repeated = np.isin(_row_hashes(columns), known)
    by_chance = np.isin(_row_hashes([generator.permutation(each) for each in columns]), known)
    others_score, regression = nan, held.schema.target.is_regression
    if (others := np.where(repeated, 0.0, held.weights_or_ones)).any():
        error = error_rate_or_rmse(predictions, held.target, regression, others)
        others_score = error if regression else 1 - error
    return RepeatedRows(
        share_of(repeated, held.weights), share_of(by_chance, held.weights).value, others_score
    )


def _text_hashes(part: DataPart, name: str) -> Floats:
    codes, texts = part.cells.cells(name).as_texts
    hashes = np.array([hash(each.removesuffix(".0")) for each in texts], np.float64)
    return hashes[codes if part.dataset.rows is None else codes[part.dataset.rows]]


def _row_hashes(columns: list[Floats]) -> NDArray[np.uint64]:
    return row_hashes([np.where(np.isnan(values), np.nan, values) for values in columns])  # one NaN for all
