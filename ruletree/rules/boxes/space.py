"""Every possible input, cut into the cells that some conditions can tell apart.

A Box is a conjunction as one integer, with a bit for each cell of each column that it admits, so that `&`
intersects boxes. Above each column's bits lies a spare one, its guard. Adding `everything` to a box carries
into the guard of each column that admits any cell, which tests all of the columns in one step.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from math import inf

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet, Condition, Conditions, Interval, with_missing_filled
from ruletree.data.binning import range_of_bins
from ruletree.schema import Column

Box = int


def set_bits(bits: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class ColumnCells:
    """One column's cells: its ranges or categories, then one for missing values unless a fill value stands
    for them."""

    def __init__(self, field: Column, cuts: list[float], offset: int) -> None:
        self.field, self.cuts, self.offset = field, cuts, offset
        self.is_ordered = field.is_ordered
        self.has_order = field.is_ordered or field.is_ordinal  # so a condition takes neighbours only
        self.size = len(cuts) + 1 if self.is_ordered else len(field.categories)
        self.values = ((1 << self.size) - 1) << offset
        self.missing = field.has_missing << (offset + self.size)
        self.cells = self.values | self.missing
        self.guard = 1 << (offset + self.size + field.has_missing)

    def admitted_by(self, condition: Condition) -> int:
        if isinstance(condition, CategorySet):
            values = sum(1 << code for code in condition.codes)
        elif condition.holds_for_no_value:
            values = 0
        else:
            low, high = map(self.field.highest_at_most, (condition.low, condition.high))
            first = 0 if low == -inf else bisect_left(self.cuts, low) + 1
            values = (2 << bisect_left(self.cuts, high)) - (1 << first)
        return values << self.offset | (self.missing if condition.includes_missing else 0)

    def condition(self, box: Box) -> Condition:
        values, missing = (box & self.values) >> self.offset, bool(box & self.missing)
        if not self.is_ordered:
            return with_missing_filled(CategorySet(self.field, frozenset(set_bits(values)), missing))
        return range_of_bins(self.field, self.cuts, values, missing)

    def locate(self, values: NDArray[np.float64]) -> NDArray[np.int64]:
        """The cell of each encoded value, counted from this column's first."""
        if self.field.fill is not None:
            values = np.where(np.isnan(values), self.field.fill, values)
        cells = np.searchsorted(self.cuts, values) if self.is_ordered else values
        return np.where(np.isnan(values), self.size, cells).astype(np.int64)

    def runs(self, cells: int) -> list[int]:
        """`cells` in as few parts as conditions can state: a range has no holes."""
        values, parts = cells & self.values, []
        while self.has_order and (rest := values & (values + (values & -values))):
            parts.append(values ^ rest)
            values = rest
        return [*parts, values | cells & self.missing]

    def grown(self, box: Box, allowed: int) -> Box:
        """`box` with as many of this column's `allowed` cells as one condition can add to its own."""
        own = box & self.values
        allowed = (allowed | box) & self.cells
        if self.has_order and (ranges := [run & self.values for run in self.runs(allowed)]):
            reached = next(run for run in ranges if run & own) if own else max(ranges, key=int.bit_count)
            allowed = reached | allowed & self.missing
        return box | allowed


class Space:
    """The columns that `rules` mention, in order of first mention, cut at each of their thresholds."""

    def __init__(self, rules: Iterable[Iterable[Condition]]) -> None:
        found: dict[str, tuple[Column, set[float]]] = {}
        for conditions in rules:
            for condition in conditions:
                cuts = found.setdefault(condition.field.name, (condition.field, set()))[1]
                if isinstance(condition, Interval):
                    cuts.update((condition.low, condition.high))
        self.axes: list[ColumnCells] = []
        self.width = 0
        for field, cuts in found.values():
            # No cell may lie between two dates. Of the thresholds there, one is kept as it was written.
            bounds = {field.highest_at_most(cut): cut for cut in sorted(cuts - {-inf, inf})}
            self.axes.append(ColumnCells(field, list(bounds.values()), self.width))
            self.width = self.axes[-1].guard.bit_length()
        self.everything: Box = sum(axis.cells for axis in self.axes)
        self.guards = sum(axis.guard for axis in self.axes)
        self._by_name = {axis.field.name: axis for axis in self.axes}
        self._by_guard = {axis.guard.bit_length(): axis for axis in self.axes}

    def box(self, conditions: Iterable[Condition]) -> Box:
        excluded = 0
        for condition in conditions:
            axis = self._by_name[condition.field.name]
            excluded |= axis.cells ^ axis.admitted_by(condition)
        return self.everything ^ excluded

    def axis(self, column: str) -> ColumnCells:
        return self._by_name[column]

    def conditions(self, box: Box) -> Conditions:
        return tuple(axis.condition(box) for axis in self.axes_of(self.tested(box)))

    def axes_of(self, guards: int) -> list[ColumnCells]:
        """The columns whose guards are set, in order."""
        axes = []
        while guards:
            axes.append(self._by_guard[guards.bit_length()])
            guards ^= axes[-1].guard
        return axes[::-1]

    def is_inhabited(self, box: Box) -> bool:
        return (box + self.everything) & self.guards == self.guards

    def tested(self, box: Box) -> int:
        """The guards of the columns on which `box` has a condition."""
        return ((self.everything ^ box) + self.everything) & self.guards

    def columns_outside(self, box: Box, other: Box) -> int:
        """The guards of the columns in which `box` reaches outside `other`."""
        return ((box ^ (box & other)) + self.everything) & self.guards

    def size(self, boxes: Iterable[Box]) -> int:
        """The number of conditions."""
        return sum(self.tested(box).bit_count() for box in boxes)

    def minus(self, box: Box, other: Box) -> list[Box]:
        """Disjoint boxes that make up what `other`, which meets `box`, leaves of it."""
        parts = []
        for axis in self.axes_of(self.columns_outside(box, other)):
            own = box & axis.cells
            box ^= own
            parts += [box | run for run in axis.runs(own & ~other)]
            box |= own & other
        return parts
