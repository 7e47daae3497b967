"""Equal-frequency binning, and columns cut into a few bins so that any two make a contingency table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition, Interval, with_missing_filled
from ruletree.data.dataset import Floats
from ruletree.schema import Column

Codes = NDArray[np.intp]
Edges = Floats


@dataclass(frozen=True, eq=False)
class Bins:
    """Ranges up to each of `edges` and one beyond, or a bin for each category kept. Missing comes last."""

    count: int
    edges: Floats | None = None
    bin_of_category: Codes | None = None

    @staticmethod
    def of(column: Column, values: Floats, ranges: int, categories: int) -> Bins:
        """At most so many ranges of equal frequency, or the commonest categories and a bin for the rest."""
        known = values[~np.isnan(values)]
        if column.is_ordered:
            edges = edges_of_sorted(np.sort(known), ranges)
            return Bins(len(edges) + 2, edges)
        sizes = np.bincount(known.astype(np.intp), minlength=len(column.categories))
        return Bins.of_categories(column, sizes, categories)

    @staticmethod
    def of_categories(column: Column, sizes: NDArray[Any], most: int) -> Bins:
        """From the size of each category. One that stands for any other value goes with the rest."""
        kept = np.sort(np.argsort(-sizes[: len(column.listed_categories)], kind="stable")[:most])
        bin_of_category = np.full(len(sizes) + 1, len(kept))
        bin_of_category[kept], bin_of_category[-1] = np.arange(len(kept)), len(kept) + 1
        return Bins(len(kept) + 2, bin_of_category=bin_of_category)

    def codes(self, values: Floats) -> Codes:
        if self.bin_of_category is not None:
            return self.bin_of_category[np.fmin(values, len(self.bin_of_category) - 1).astype(np.intp)]
        assert self.edges is not None
        return np.where(np.isnan(values), self.count - 1, np.searchsorted(self.edges, values))

    def sizes(self, values: Floats) -> NDArray[np.int64]:
        return np.bincount(self.codes(values), minlength=self.count)


def quantile_places(shares: Floats, count: int) -> NDArray[np.int64]:
    """Among `count` sorted values, the first place with each share of them at or before it."""
    places = np.maximum(np.ceil(shares * count - 1e-9).astype(np.int64) - 1, 0)
    return places if count else places[:0]


def equal_frequency_edges(quantiles: Edges, floor_values: Callable[[Edges], Edges]) -> Edges:
    """Equal values stay together. One that fills a range by itself is parted from those below it too.

    `quantiles` run from the least value to the greatest. `floor_values` gives the highest value at or below
    each of some points.
    """
    inner = quantiles[1:-1]
    crowded = np.unique(inner[(inner == quantiles[2:]) & (inner > quantiles[0])])
    below = floor_values(np.nextafter(crowded, -np.inf)) if len(crowded) else crowded
    return np.unique(np.append(inner[inner < quantiles[-1]], below))


def edges_of_sorted(values: Floats, ranges: int) -> Edges:
    last_places = np.flatnonzero(values[1:] != values[:-1])  # of each value but the highest
    if len(last_places) < ranges:
        return values[last_places]
    quantiles = values[quantile_places(np.linspace(0, 1, ranges + 1), len(values))]
    return equal_frequency_edges(quantiles, lambda points: values[values.searchsorted(points, "right") - 1])


def weighted_edges(values: Floats, weights: NDArray[Any], ranges: int) -> Edges:
    """The edges of at most so many ranges of equal weight. No value may be missing."""
    distinct, place = np.unique(values[weights > 0], return_inverse=True)
    if len(distinct) <= ranges:
        return distinct[:-1]
    below = np.bincount(place, weights[weights > 0]).cumsum()
    quantiles = distinct[below.searchsorted(np.linspace(0, 1 - 1e-12, ranges + 1) * below[-1])]
    return equal_frequency_edges(
        quantiles, lambda points: distinct[distinct.searchsorted(points, "right") - 1]
    )


def edges_between(distinct: Floats) -> Edges:
    """Each sorted value but the last. An edge is finite, so minus infinity ends just below the next."""
    return np.where(distinct[:-1] == -inf, np.nextafter(distinct[1:], -inf), distinct[:-1])


def capped(mass: NDArray[Any], ranges: int) -> NDArray[Any]:
    """The values' weights, lowered so that no one value uses up several of so many ranges."""
    for _ in range(3):
        mass = np.minimum(mass, mass.sum() / ranges)
    return mass


def range_of_bins(
    field: Column, edges: Sequence[float] | Edges, bins: int, includes_missing: bool
) -> Condition:
    """`bins` has a bit for each of some neighbouring ranges: those up to each of `edges`, and one beyond."""
    first, last = (bins & -bins).bit_length() - 1, bins.bit_length() - 1
    low = inf if not bins else float(edges[first - 1]) if first else -inf
    high = float(edges[last]) if 0 <= last < len(edges) else inf
    return with_missing_filled(Interval(field, low, high, includes_missing))
