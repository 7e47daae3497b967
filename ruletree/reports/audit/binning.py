"""Columns cut into a few bins, so that any two can be compared as a table of counts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.schema import Column

Codes = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Bins:
    """Ranges up to each of `edges` and one beyond, or a bin for each category kept. Missing comes last."""

    count: int
    edges: NDArray[np.float64] | None = None
    bin_of_category: Codes | None = None

    @staticmethod
    def of(column: Column, values: NDArray[np.float64], ranges: int, categories: int) -> Bins:
        """At most so many ranges of equal frequency, or the commonest categories and a bin for the rest."""
        known = values[~np.isnan(values)]
        if column.is_ordered:
            edges = _equal_frequency_edges(np.sort(known), ranges)
            return Bins(len(edges) + 2, edges)
        sizes = np.bincount(known.astype(np.intp), minlength=len(column.categories))
        kept = np.sort(np.argsort(-sizes, kind="stable")[:categories])
        bin_of_category = np.full(len(sizes) + 1, len(kept))
        bin_of_category[kept], bin_of_category[-1] = np.arange(len(kept)), len(kept) + 1
        return Bins(len(kept) + 2, bin_of_category=bin_of_category)

    def codes(self, values: NDArray[np.float64]) -> Codes:
        if self.bin_of_category is not None:
            return self.bin_of_category[np.fmin(values, len(self.bin_of_category) - 1).astype(np.intp)]
        assert self.edges is not None
        return np.where(np.isnan(values), self.count - 1, np.searchsorted(self.edges, values))

    def sizes(self, values: NDArray[np.float64]) -> NDArray[np.int64]:
        return np.bincount(self.codes(values), minlength=self.count)


def _equal_frequency_edges(ordered: NDArray[np.float64], ranges: int) -> NDArray[np.float64]:
    steps = np.flatnonzero(ordered[1:] != ordered[:-1])  # the last place of each value but the highest
    if len(steps) < ranges:
        return ordered[steps]
    wanted = np.arange(1, ranges) * len(ordered) // ranges - 1
    return ordered[np.unique(steps[np.searchsorted(steps, wanted).clip(max=len(steps) - 1)])]


def cross_table(first: Codes, second: NDArray[Any], shape: tuple[int, int]) -> NDArray[np.int64]:
    return np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)
