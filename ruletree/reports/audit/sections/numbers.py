"""Figures as text. One that is undefined is a dash."""

from collections.abc import Callable
from math import floor, isfinite, log10

from ruletree.reports.statistics.shares import Share
from ruletree.text import percent

NONE = "–"


def decimal(value: float, places: int = 3) -> str:
    return f"{round(value, places) + 0.0:.{places}f}" if isfinite(value) else NONE


def amount(value: float, like: float = 0.0) -> str:
    """A measured quantity, to four significant digits of itself or of a larger one that it qualifies."""
    if not isfinite(value):
        return NONE
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0.0:.4g}"
    return f"{value:,.{max(0, 3 - floor(log10(max(abs(value), abs(like)))))}f}"


def with_interval(share: Share | None) -> str:
    if not share or not share.size:
        return NONE
    low, high = (percent(each).removesuffix("%") for each in share.interval)
    return f"{percent(share.value)} ({low}–{high})"


def with_bounds(value: float, ends: tuple[float, float], show: Callable[[float], str] = decimal) -> str:
    if not all(map(isfinite, ends)):
        return show(value)
    return f"{show(value)} ({show(ends[0])}{'–' if ends[0] >= 0 else ', '}{show(ends[1])})"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else decimal(value)
