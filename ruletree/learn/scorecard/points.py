"""From coefficients to whole points, and the scale that turns their sum into an answer."""

from collections.abc import Sequence
from math import floor, log, log10

import numpy as np
from scipy.special import logsumexp

from ruletree.data.dataset import Floats
from ruletree.learn.scorecard.regression import Groups, Ridge
from ruletree.model.score_transforms import PointScale
from ruletree.model.scorecard import POINTS_TO_DOUBLE

_LOG_ODDS_PER_POINT = log(2) / POINTS_TO_DOUBLE
_LEAST_TOP_POINTS = 30  # in a regression; the largest line has up to ten times this
_SWEEPS = 30


def fitted_coefficients(groups: Groups, ridge: Ridge) -> Floats:
    """[output, coefficient]. Several classes get a multinomial regression."""
    coefficients = ridge.solve(groups, ridge.intercepts(groups), tolerance=1e-4).coefficients
    return coefficients if len(coefficients) == 1 else _multinomial(groups, ridge, coefficients, 0.0)


def _multinomial(groups: Groups, ridge: Ridge, start: Floats, offsets: Floats | float) -> Floats:
    """Block coordinate descent: given the other classes' scores, one class has a logistic regression."""
    coefficients, scores = start.copy(), start @ groups.design.T + offsets
    for _ in range(_SWEEPS):
        before = coefficients.copy()
        for output, sums in enumerate(groups.sums):
            fixed = scores[output] - coefficients[output] @ groups.design.T
            rivals = logsumexp(np.delete(scores, output, axis=0), axis=0)
            own = Groups(groups.design, groups.weights, sums[None])
            coefficients[output] = ridge.solve(own, coefficients[[output]], fixed - rivals).coefficients[0]
            scores[output] = fixed + coefficients[output] @ groups.design.T
        if np.abs(coefficients - before).max() < _LOG_ODDS_PER_POINT / 4:
            break
    return coefficients


def class_points(coefficients: Floats) -> Floats:
    """[output, line]. Of several classes only differences count, so the middle class gets none."""
    if len(coefficients) > 1:
        coefficients = coefficients - np.quantile(coefficients, 0.5, axis=0, method="lower")
    return np.rint(coefficients / _LOG_ODDS_PER_POINT)


def starting_points(points: Floats, groups: Groups) -> Floats:
    """Per output, the whole intercept under which the card predicts as many of each class as there are."""
    offsets, ridge = _LOG_ODDS_PER_POINT * points @ groups.design[:, 1:].T, Ridge(True, 0.0)
    alone = Groups(groups.design[:, :1], groups.weights, groups.sums)
    intercepts = ridge.solve(alone, ridge.intercepts(alone), offsets, 1e-6).coefficients
    if len(points) > 1:
        intercepts = _multinomial(alone, ridge, intercepts, offsets)
    return class_points(intercepts)[:, 0]


def odds_scale(starts: Sequence[float]) -> PointScale:
    return PointScale(_LOG_ODDS_PER_POINT, tuple(_LOG_ODDS_PER_POINT * start + 0.0 for start in starts))


def number_points(effects: Floats, shares: Floats, mean: float) -> tuple[Floats, PointScale]:
    """A point is worth a power of ten. `shares` of the rows meet each line, and `mean` is their target's."""
    largest = np.abs(effects).max(initial=0)
    if not largest > 1e-300:
        return np.zeros_like(effects), PointScale(1.0, (mean,))
    exponent = floor(log10(largest / _LEAST_TOP_POINTS))
    factor = float(f"1e{exponent}")
    points = np.rint(effects / factor)
    return points, PointScale(factor, (round(float(mean - factor * points[0] @ shares), 1 - exponent) + 0.0,))
