"""Rows in at most 32 bins a column, and conditions as sets of those bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from ruletree.conditions import CategorySet, Condition, Conditions, with_missing_filled
from ruletree.data.binning import Bins, capped, edges_between, range_of_bins
from ruletree.data.dataset import Floats
from ruletree.learn.monotone import has_order, required_signs
from ruletree.schema import Column

WIDTH = 32  # bins of a column; the last is for missing values
MISSING = WIDTH - 1

# A condition that was picked among many alternatives must gain more log-likelihood.
_SET_PENALTY = 0.5  # times the logarithm of the number of sets of its size
_RANGE_PENALTY = 1.0  # for a second bound


class BinSet(NamedTuple):
    """A condition: a column's place among the binned ones, and a bit for each bin that passes."""

    column: int
    bits: int


# Conditions on different columns, in the columns' order.
Conjunction = tuple[BinSet, ...]


def with_condition(conjunction: Conjunction, new: BinSet) -> Conjunction:
    merged = dict(conjunction)
    merged[new.column] = merged.get(new.column, -1) & new.bits
    return tuple(BinSet(*each) for each in sorted(merged.items()))


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    position: int  # in the Schema
    field: Column
    bins: Bins
    direction: int  # 1 if the score may only rise with the column, -1 if it may only fall, else 0

    @staticmethod
    def of(position: int, field: Column, values: Floats, weights: Floats, direction: int) -> "BinnedColumn":
        """Ranges of about equal weight, narrower in the tails; or the commonest categories and the rest."""
        if not has_order(field):
            return BinnedColumn(position, field, Bins.of(field, values, 0, MISSING - 1), direction)
        known = np.flatnonzero(~np.isnan(values))
        distinct, inverse = np.unique(values[known], return_inverse=True)
        edges = edges_between(distinct)
        if len(edges) >= MISSING:
            mass = capped(np.bincount(inverse, weights[known]), WIDTH // 2)
            even = np.arange(1, MISSING) / MISSING
            shares = 0.3 * even + 0.7 * (1 - np.cos(np.pi * even)) / 2
            places = np.searchsorted(np.cumsum(mass), shares * mass.sum())
            edges = edges[np.unique(np.minimum(places, len(edges) - 1))]
        return BinnedColumn(position, field, Bins(len(edges) + 2, edges), direction)

    @property
    def is_ordered(self) -> bool:
        return self.bins.edges is not None

    @cached_property
    def known_bins(self) -> int:
        return self.bins.count - 1 if self.is_ordered else min(len(self.field.categories), MISSING)

    @cached_property
    def every_bin(self) -> int:
        return (1 << self.known_bins) - 1 | self.field.has_missing << MISSING

    def codes(self, values: Floats) -> NDArray[np.uint8]:
        codes = self.bins.codes(values)
        return np.where(codes == self.bins.count - 1, MISSING, codes).astype(np.uint8)

    def has_two_bounds(self, bits: int) -> bool:
        ends = 1 | 1 << (self.known_bins - 1) if self.is_ordered else bits
        return not bits & ends and bool(bits & ~(1 << MISSING))

    def complement(self, bits: int) -> int | None:
        """None for a range, whose outside is not one condition."""
        return None if self.has_two_bounds(bits) else self.every_bin & ~bits

    def as_condition(self, bits: int) -> int | None:
        """These bins or else the others, whichever are a run. Any set of unordered categories will do."""
        for each in (bits, self.every_bin & ~bits):
            known = each & ~(1 << MISSING)
            if not self.is_ordered or not known & (known + (known & -known)):
                return each if 0 < each < self.every_bin else None
        return None

    @cached_property
    def set_penalties(self) -> Floats:
        """For a set of each size."""
        count, penalties = self.every_bin.bit_count(), np.zeros(WIDTH + 1)
        if not self.is_ordered:
            for size in range(1, count):
                sets = lgamma(count + 1) - lgamma(size + 1) - lgamma(count - size + 1)
                penalties[size] = _SET_PENALTY * (sets - log(count))
        return penalties

    def penalty(self, bits: int) -> float:
        return _RANGE_PENALTY if self.has_two_bounds(bits) else float(self.set_penalties[bits.bit_count()])

    def condition(self, bits: int) -> Condition:
        field, missing, known = self.field, bool(bits >> MISSING), bits & ~(1 << MISSING)
        if field.is_ordered:
            assert self.bins.edges is not None
            return range_of_bins(field, self.bins.edges, known, missing)
        bin_of_category = self.bins.codes(np.arange(len(field.categories), dtype=np.float64))
        codes = frozenset(np.flatnonzero(known >> bin_of_category & 1).tolist())
        return with_missing_filled(CategorySet(field, codes, missing))


class BinnedRows:
    """`codes[column, row]`, with the rows that meet a conjunction and the histograms of any of them."""

    def __init__(self, columns: Sequence[BinnedColumn], values: Floats) -> None:
        codes = np.array([each.codes(values[each.position]) for each in columns], np.uint8)
        self.columns, self.codes = columns, codes
        self._directions = {each.field.name: each.direction for each in columns}
        self._penalties: dict[Conjunction, float] = {}
        self._bit_of_row = np.uint32(1) << codes
        self._slots = np.ascontiguousarray(codes.T + np.arange(len(columns), dtype=np.int32) * WIDTH)
        self._ones = np.ones(codes.size, np.float32)
        self._starts = np.arange(len(self) + 1, dtype=np.int32) * len(columns)

    def __len__(self) -> int:
        return self.codes.shape[1]

    def meeting(self, conjunction: Conjunction) -> NDArray[np.bool_]:
        met = np.ones(len(self), np.bool_)
        for column, bits in conjunction:
            met &= self._bit_of_row[column] & np.uint32(bits) != 0
        return met

    def histograms(self, quantities: NDArray[np.float32], rows: NDArray[np.intp] | None = None) -> Floats:
        """[column, bin, quantity]: the sums of `quantities[row, quantity]` over all rows, or over some."""
        slots = self._slots
        if rows is not None:
            slots, quantities = slots.take(rows, axis=0), quantities.take(rows, axis=0)
        one_hot = csc_array(
            (self._ones[: slots.size], slots.ravel(), self._starts[: len(slots) + 1]),
            (len(self.columns) * WIDTH, len(slots)),
        )
        return (one_hot @ quantities).reshape(len(self.columns), WIDTH, -1)

    def conditions(self, conjunction: Conjunction) -> Conditions:
        return tuple(self.columns[column].condition(bits) for column, bits in conjunction)

    def penalty(self, line: Conjunction) -> float:
        if line not in self._penalties:
            self._penalties[line] = sum(self.columns[column].penalty(bits) for column, bits in line)
        return self._penalties[line]

    def signs(self, conjunction: Conjunction) -> set[int]:
        """Those that monotone columns ask of a line's points."""
        bound = tuple(each for each in conjunction if self.columns[each.column].direction)
        return required_signs(self.conditions(bound), self._directions) if bound else set()
