"""Event rates from few events, shrunk towards what was expected, so that they hold on new rows."""

import numpy as np

from ruletree.data.dataset import Floats
from ruletree.model.score_transforms import log_odds, logistic

_HALVINGS = 44


def shrunk_rates(events: Floats, totals: Floats, expected: Floats, variance: float) -> Floats:
    """The posterior mode of each rate, under a normal prior on its log odds around those of `expected`.

    This is ridge-penalised logistic regression. Unlike added counts, it lets a pure group far from `expected`
    keep a rate near 0 or 1.
    """
    prior = log_odds(expected)
    low, high = np.full(len(prior), -30.0), np.full(len(prior), 30.0)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_low = events - totals * logistic(middle) > (middle - prior) / variance
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return logistic(low)
