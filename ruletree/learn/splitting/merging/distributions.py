"""Tail probabilities and counts of groupings, as natural logarithms: in a big table p itself underflows."""

from math import exp, lgamma, log, log1p
from typing import Any

import numpy as np

from ruletree.compiling import kernel

_PRECISION = 1e-15
_TINY = 1e-300
_MOST_TERMS = 100_000


def _log_stirling_table(size: int) -> Any:
    table = np.full((size, size), -np.inf)
    table[0, 0] = 0.0
    for values in range(1, size):
        table[values, 1:] = np.logaddexp(
            np.log(np.arange(1, size)) + table[values - 1, 1:], table[values - 1, :-1]
        )
    return table


MOST_FREE_GROUPS = 64
_LOG_STIRLING = _log_stirling_table(2 * MOST_FREE_GROUPS)


@kernel
def log_groupings(values: int, groups: int, ordered: bool, floating: bool) -> float:
    """The ways to merge values into groups. One of them, if `floating`, has no place in the order."""
    if not ordered:
        known = min(
            values, len(_LOG_STIRLING) - 1
        )  # from there on, each value multiplies the ways by `groups`
        return _LOG_STIRLING[known, groups] + (values - known) * log(groups)
    ways = lgamma(values) - lgamma(groups) - lgamma(values - groups + 1)
    return ways + log((groups - 1 + groups * (values - groups)) / (values - 1)) if floating else ways


@kernel
def log_chi_square_tail(statistic: float, degrees: float) -> float:
    """The upper incomplete gamma function: by its series below the mean, and its continued fraction above."""
    if statistic <= 0.0 or degrees <= 0.0:
        return 0.0
    a, x = degrees / 2, statistic / 2
    front = a * log(x) - x - lgamma(a)
    if x < a + 1:
        term = total = 1 / a
        for n in range(1, _MOST_TERMS):
            term *= x / (a + n)
            total += term
            if term < total * _PRECISION:
                break
        return log1p(-exp(front) * total)
    c = fraction = x + 1 - a
    d = 0.0
    for n in range(1, _MOST_TERMS):
        c, d = _lentz(c, d, n * (a - n), x + 2 * n + 1 - a)
        fraction *= c * d
        if abs(c * d - 1) < _PRECISION:
            break
    return front - log(fraction)


@kernel
def log_f_tail(statistic: float, between: float, within: float) -> float:
    """The incomplete beta function, by its continued fraction on whichever side converges."""
    ratio = between * statistic / within if within > 0.0 else 0.0
    if ratio <= 0.0:
        return 0.0
    a, b, x = within / 2, between / 2, 1 / (1 + ratio)
    front = b * log(ratio) - (a + b) * log1p(ratio) + lgamma(a + b) - lgamma(a) - lgamma(b)
    mirrored = x > (a + 1) / (a + b + 2)
    if mirrored:
        a, b, x = b, a, ratio / (1 + ratio)
    c, d, fraction = 1.0, 0.0, 1.0
    for n in range(1, _MOST_TERMS):
        m = n // 2
        top = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        c, d = _lentz(c, d, top * x / ((a + n - 1) * (a + n)), 1.0)
        fraction *= c * d
        if n % 2 and abs(c * d - 1) < _PRECISION:
            break
    tail = front - log(a * fraction)
    return log1p(-exp(tail)) if mirrored else tail


@kernel
def _lentz(c: float, d: float, numerator: float, denominator: float) -> tuple[float, float]:
    """One more level of a continued fraction, which multiplies its value by the two results."""
    c, d = denominator + numerator / c, denominator + numerator * d
    return c if abs(c) > _TINY else _TINY, 1 / (d if abs(d) > _TINY else _TINY)
