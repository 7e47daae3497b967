"""Column profiles: what each input holds."""

from collections.abc import Container
from dataclasses import dataclass
from decimal import Decimal
from math import ceil, floor, inf

import numpy as np

from ruletree.reports.audit.holdout import DataPart
from ruletree.schema import Column, Kind


@dataclass(frozen=True)
class ColumnSummary:
    """Of the development rows; the last two figures are of the held-out rows."""

    column: Column
    missing: int
    span: tuple[float, float] | None  # of an ordered column that has values; widened if it is unused
    categories: int  # that occur
    has_others: bool  # some rows hold a category that the model does not name
    held_missing: int = 0  # with the categories that the model does not know
    held_outside: int = 0  # beyond `span`


def profiles(development: DataPart, held: DataPart | None, used: Container[str]) -> list[ColumnSummary]:
    found = []
    for position, column in enumerate(development.dataset.schema.columns):
        if column.name in development.absent:
            continue
        values = development.dataset.values[position]
        later = np.empty(0) if held is None else held.dataset.values[position]
        known = values[~np.isnan(values)]
        span = (float(known.min()), float(known.max())) if column.is_ordered and len(known) else None
        listed = len(column.listed_categories)
        sizes = np.zeros(0) if column.is_ordered else np.bincount(known.astype(np.intp))
        categories, has_others = int(np.count_nonzero(sizes[:listed])), bool(sizes[listed:].any())
        outside = int(((later < span[0]) | (later > span[1])).sum()) if span else 0
        if span and column.kind is Kind.NUMBER and column.name not in used:
            span = _widened(*span)
        missing, held_missing = len(values) - len(known), int(np.isnan(later).sum())
        found.append(ColumnSummary(column, missing, span, categories, has_others, held_missing, outside))
    return found


def _widened(low: float, high: float) -> tuple[float, float]:
    """Rounded outwards, to two digits of its width. An exact extreme is one person's own value."""
    if not 0 < high - low < inf:
        return low, high
    step = Decimal(1).scaleb(Decimal(repr(high - low)).adjusted() - 1)
    return float(floor(Decimal(repr(low)) / step) * step), float(ceil(Decimal(repr(high)) / step) * step)
