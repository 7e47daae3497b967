"""Shares of rows, with their intervals, from a table of counts: one line per rule, one column per class.

Where the rows have weights, every figure is weighted, and an interval rests on Kish's effective sample size.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.model.rule_stats import RuleStats, wilson_interval


@dataclass(frozen=True)
class Share:
    """So many rows out of so many. Its figures are NaN when there are no rows."""

    hits: int
    rows: int
    weighted: tuple[float, float] | None = None  # the share by weight, and the effective sample size

    @property
    def value(self) -> float:
        return self.weighted[0] if self.weighted else self.hits / self.rows if self.rows else nan

    @property
    def size(self) -> float:
        return self.weighted[1] if self.weighted else self.rows

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.value * self.size, self.size) if self.size else (nan, nan)


@dataclass(frozen=True, eq=False)
class CellTotals:
    """For each cell of a table: its rows, their weight, and the sum of their squared weights."""

    rows: NDArray[np.int64]
    weights: Floats
    squares: Floats

    @staticmethod
    def of(stats: RuleStats) -> CellTotals:
        """By rule and class. Squared weights are known by rule, and are shared out among its classes."""
        if stats.weighted is None:
            counts = stats.counts.astype(np.float64)
            return CellTotals(stats.counts, counts, counts)
        even = stats.weighted.sums**2 / np.maximum(stats.counts, 1)
        totals = even.sum(axis=1)
        scale = stats.weighted.squares / np.where(totals > 0, totals, 1)
        return CellTotals(stats.counts, stats.weighted.sums, even * scale[:, None])

    @staticmethod
    def count(
        lines: NDArray[Any], columns: Any, shape: tuple[int, int], weights: Floats | None
    ) -> CellTotals:
        cells, size = lines.astype(np.intp) * shape[1] + columns, shape[0] * shape[1]
        rows = np.bincount(cells, minlength=size).reshape(shape)
        if weights is None:
            return CellTotals.of(RuleStats(rows))
        sums, squares = (np.bincount(cells, each, size).astype(np.float64) for each in (weights, weights**2))
        return CellTotals(rows, sums.reshape(shape), squares.reshape(shape))

    def grouped(self, groups: NDArray[Any], count: int) -> CellTotals:
        """The lines of each group added together."""
        rows, weights, squares = (
            np.column_stack([np.bincount(groups, column, count) for column in table.T])
            for table in (self.rows, self.weights, self.squares)
        )
        return CellTotals(rows.astype(np.int64), weights.astype(np.float64), squares.astype(np.float64))

    @property
    def effective_rows(self) -> Floats:
        """The weights, scaled to add up to the effective sample size: counts that a test can take."""
        return self.weights * (self.weights.sum() / self.squares.sum())

    def share(self, hits: Any, among: Any = ...) -> Share:
        """Of the cells that `among` indexes, those that `hits` does."""
        counts = int(self.rows[hits].sum()), int(self.rows[among].sum())
        weight, squares = float(self.weights[among].sum()), float(self.squares[among].sum())
        if weight == squares == counts[1]:
            return Share(*counts)
        if not weight:
            return Share(*counts, (nan, 0.0))
        return Share(*counts, (min(1.0, float(self.weights[hits].sum()) / weight), weight**2 / squares))


def share_of(chosen: NDArray[Any], weights: Floats | None) -> Share:
    """The share of some rows that are `chosen`."""
    return CellTotals.count(np.zeros(len(chosen)), chosen, (1, 2), weights).share((0, 1))
