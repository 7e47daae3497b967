"""The exact 64-bit bound of a test that a library makes on a transformed and rounded value."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rounding = Callable[[NDArray[np.float64]], NDArray[np.float64]]

_SIGN = np.int64(-(2**63))
_INFINITY = np.float64(np.inf).view(np.int64)


def unrounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values


def to_float32(values: Any) -> NDArray[np.float64]:
    return np.asarray(values).astype(np.float32).astype(np.float64)


def exact_bounds(
    thresholds: NDArray[np.float64], transform: Rounding, rounding: Rounding = unrounded
) -> NDArray[np.float64]:
    """For each threshold, the highest float64 that is at most it once it has been transformed and rounded.

    Floats are in the order of their bits, so 64 halvings find it, whatever the library does to its input.
    """
    passes, fails = np.full(thresholds.shape, -_INFINITY), np.full(thresholds.shape, _INFINITY)
    for _ in range(64):
        middle = (passes >> 1) + (fails >> 1) + (passes & fails & 1)
        goes_left = rounding(transform(_float_at(middle))) <= thresholds
        passes, fails = np.where(goes_left, middle, passes), np.where(goes_left, fails, middle)
    return np.where(fails == _INFINITY, np.inf, _float_at(passes))


def _float_at(rank: NDArray[np.int64]) -> NDArray[np.float64]:
    return (np.abs(rank) | (rank & _SIGN)).view(np.float64)
