"""Column profiles: what each input holds."""

from dataclasses import dataclass

import numpy as np

from ruletree.reports.audit.holdout import DataPart
from ruletree.schema import Column


@dataclass(frozen=True)
class Profile:
    """Of the development rows; the last two figures are of the held-out rows."""

    column: Column
    missing: int
    span: tuple[float, float] | None  # of an ordered column that has values
    categories: int  # that occur
    has_others: bool  # some rows hold a category that the model does not name
    held_missing: int = 0  # with the categories that the model does not know
    held_outside: int = 0  # beyond `span`


def profiles(development: DataPart, held: DataPart | None) -> list[Profile]:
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
        missing, held_missing = len(values) - len(known), int(np.isnan(later).sum())
        found.append(Profile(column, missing, span, categories, has_others, held_missing, outside))
    return found
