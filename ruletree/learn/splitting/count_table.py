"""Count tables (RainForest's AVC-sets): a node's rows summed by their value in one column."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ruletree.compiling import count_bits, inlined_kernel, kernel, unsigned
from ruletree.lanes import LANES, lane_numbers, load, mask_bits, padded

# Two groups, each named by its first row, become one. A `reason` of 0 ends the log.
MERGE = np.dtype([("first", "i4"), ("second", "i4"), ("reason", "i8"), ("score", "f8")])

_MOST_ROWS_TO_COMPARE = 64


class CountTable(NamedTuple):
    """A count table, with the working arrays that searching it needs.

    Only its first rows are in use. There is always room for one more, for the missing values.
    """

    values: Any  # rising
    sums: Any  # [class, row], so that lanes hold neighbouring rows
    left: Any  # [class, candidate]: the sums on one side of each two-way split in question
    gains: Any  # of those splits
    group: Any  # the answer: which branch each row takes
    order: Any
    keys: Any
    group_sums: Any  # [group, class]
    vectors: Any  # rows of sums, named below
    merges: Any

    @staticmethod
    def with_room(rows: int, width: int, candidates: int) -> CountTable:
        rows = padded(rows + 1)
        candidates = max(rows, padded(candidates) + LANES)  # a power of two would crowd the cache
        (values, keys), (group, order) = np.zeros((2, rows)), np.zeros((2, rows), np.int32)
        return CountTable(
            values,
            np.zeros((width, rows)),
            np.zeros((width, candidates)),
            np.zeros(candidates),
            group,
            order,
            keys,
            np.zeros((rows, width)),
            np.zeros((5, width)),
            np.zeros(rows, MERGE),
        )


MISSING, KNOWN, SPARE, SCALE, UNTRIED = range(5)


@inlined_kernel
def narrowed(table: CountTable, width: int) -> CountTable:
    """The same arrays, for a node with fewer classes."""
    return CountTable(
        table.values,
        table.sums[:width],
        table.left[:width],
        table.gains,
        table.group,
        table.order,
        table.keys,
        table.group_sums[:, :width],
        table.vectors[:, :width],
        table.merges,
    )


@kernel
def sum_groups(table: CountTable, rows: int, groups: int) -> None:
    for index in range(len(table.sums)):
        for group in range(groups):
            table.group_sums[group, index] = 0.0
        for row in range(rows):
            table.group_sums[unsigned(table.group[row]), index] += table.sums[index, row]


@kernel
def sort_rows(keys: Any, order: Any, rows: int) -> None:
    """By key, then by position. numba's own sorts allocate, and take seconds to compile."""
    if rows <= _MOST_ROWS_TO_COMPARE:  # every pair, but with no branch to mispredict
        for row in range(rows):
            earlier = 0
            for start in range(0, rows, LANES):
                others, positions = load(keys, start), lane_numbers() + start
                goes_first = (others < keys[row]) | ((others == keys[row]) & (positions < row))
                earlier += count_bits(mask_bits(goes_first & (positions < rows)))
            order[unsigned(earlier)] = row
        return
    for row in range(rows):
        order[row] = row
    stride = rows
    while stride > 1:  # Shell sort
        stride = max(1, stride * 4 // 9)
        for start in range(stride, rows):
            row, index = order[start], start
            while index >= stride:
                other = order[index - stride]
                if keys[other] < keys[row] or (keys[other] == keys[row] and other < row):
                    break
                order[index] = other
                index -= stride
            order[index] = row
