"""Event rates from few events, shrunk towards what was expected, so that they hold on new rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_LEAST_PROBABILITY = 1e-9
_HALVINGS = 44


def log_odds(probabilities: Floats) -> Floats:
    """Finite, even at 0 and 1."""
    inside = np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return np.log(inside / (1 - inside))


def logistic(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-odds))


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
