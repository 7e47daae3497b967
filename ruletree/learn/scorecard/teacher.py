"""Kernel logistic regression, whose smooth probabilities stand in for scarce labels.

It adds up a spline in each column, a Gaussian kernel on all of them (by Nyström's approximation), and the
lines that the labels leave no doubt about.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ruletree.data.dataset import Floats
from ruletree.learn.scorecard.binned import MISSING, WIDTH, BinnedColumn, BinnedRows, Conjunction
from ruletree.learn.scorecard.regression import Groups, Ridge
from ruletree.model.score_transforms import logistic

# The prior standard deviations of the coefficients, in log-odds
_LINEAR, _BENDS, _KERNEL, _LINES = 0.32, 0.2, 1.8, 0.4
_CATEGORY = 1.5  # an indicator's size, beside a column of variance 1
_KNOTS = np.array([-1.5, -0.5, 0.5, 1.5])  # in normal scores
_SHARPNESS = 1.1  # of the kernel, where the columns' variances add up to 1
_LANDMARKS = 60  # of each class
_MOST_FEATURES = 200  # linear ones, and as many bends
_RIDGE = Ridge(True, 1.0)


def teach(
    rows: BinnedRows,
    weights: Floats,
    labels: Floats,
    lines: Mapping[Conjunction, float],
    random: np.random.Generator,
) -> Floats:
    """Each row's probability. The first have `labels` and `weights`, and `lines` their likely effects."""
    linear, bends = _features(rows, weights, labels)
    design = np.vstack(
        [
            np.ones(len(rows)),
            *(np.hypot(_LINES, effect) * rows.meeting(line) for line, effect in lines.items()),
            _LINEAR * linear,
            _BENDS * bends,
            _KERNEL * _kernel_features(linear, labels, random),
        ]
    ).T
    groups = Groups(design[: len(labels)], weights, (weights * labels)[None])
    return logistic(design @ _RIDGE.solve(groups, _RIDGE.intercepts(groups)).coefficients[0])


def _features(rows: BinnedRows, weights: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """[feature, row]. A column that tells more by itself is scaled up, and so is shrunk less."""
    rate = np.average(labels, weights=weights)
    quantities = np.column_stack([weights, weights * (labels - rate)]).astype(np.float32)
    histograms = rows.histograms(quantities, np.arange(len(labels))).astype(np.float64)
    found: tuple[list[tuple[float, int, Floats]], ...] = ([], [])
    for place, (column, (sizes, residuals)) in enumerate(zip(rows.columns, histograms.mT, strict=True)):
        linear, bends = _bases(column, sizes)
        bases = np.vstack([linear, _BENDS / _LINEAR * bends])
        bases -= (bases @ sizes / sizes.sum())[:, None]
        chi_square = ((bases @ residuals) ** 2).sum() / ((bases**2 @ sizes).sum() * rate * (1 - rate) + 1e-9)
        scale = np.sqrt((1 + np.log(max(chi_square, 1))) / 2)
        for features, of_column in zip(found, (linear, bends), strict=True):
            features += [(-chi_square, place, scale * each) for each in of_column]
    best = [sorted(features, key=lambda each: each[0])[:_MOST_FEATURES] for features in found]
    linear, bends = (
        np.array([table.take(rows.codes[place]) for _, place, table in features]).reshape(-1, len(rows))
        for features in best
    )
    return linear, bends


def _bases(column: BinnedColumn, sizes: Floats) -> tuple[Floats, Floats]:
    """[feature, bin]: normal scores and smooth steps in them, or an indicator for each category."""
    no_bends = np.empty((0, WIDTH))
    if not column.is_ordered:
        return _CATEGORY * np.eye(WIDTH)[sizes > 0], no_bends
    ranks = (np.cumsum(sizes) - sizes / 2 + 0.5) / (sizes[:MISSING].sum() + 1)
    scores = ndtri(np.clip(ranks, 0.002, 0.998))
    scores[MISSING] = 0
    scores -= np.average(scores, weights=sizes)
    scores /= np.sqrt(np.average(scores**2, weights=sizes)) + 1e-9
    linear = np.array([scores, np.eye(WIDTH)[MISSING]] if sizes[MISSING] else [scores])
    return linear, np.tanh(2 * (scores - _KNOTS[:, None])) if column.known_bins > 3 else no_bends


def _kernel_features(linear: Floats, labels: Floats, random: np.random.Generator) -> NDArray[np.float64]:
    points = linear * np.sqrt(_SHARPNESS / (linear[:, : len(labels)].var(axis=1).sum() + 1e-9))
    landmarks = np.concatenate(
        [random.permutation(np.flatnonzero(labels == label))[:_LANDMARKS] for label in (0, 1)]
    )
    norms = (points**2).sum(axis=0)
    kernel = np.exp(2 * points[:, landmarks].T @ points - norms - norms[landmarks, None])
    eigenvalues, eigenvectors = np.linalg.eigh(kernel[:, landmarks])
    kept = eigenvalues > 1e-4
    return (eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])).T @ kernel
