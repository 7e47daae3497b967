"""Count tables (RainForest's AVC-sets): a node's rows summed by their value in one column."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ruletree.compiling import kernel, unsigned

# Two groups, each named by its first row, become one. A `reason` of 0 ends the log.
MERGE = np.dtype([("first", "i4"), ("second", "i4"), ("reason", "i8"), ("score", "f8")])


class CountTable(NamedTuple):
    """A count table, with the working arrays that searching it needs.

    Only its first rows are in use. There is always room for one more, for the missing values.
    """

    values: Any  # rising
    sums: Any
    group: Any  # the answer: which branch each row takes
    order: Any
    keys: Any
    group_sums: Any
    vectors: Any  # rows of sums, named below
    merges: Any

    @staticmethod
    def with_room(rows: int, width: int) -> CountTable:
        rows += 2
        (values, keys), (group, order) = np.zeros((2, rows)), np.zeros((2, rows), np.int32)
        sums, group_sums = np.zeros((2, rows, width))
        return CountTable(
            values, sums, group, order, keys, group_sums, np.zeros((6, width)), np.zeros(rows, MERGE)
        )


MISSING, KNOWN, LEFT, RIGHT, SCALE, UNTRIED = range(6)


@kernel
def sum_groups(table: CountTable, rows: int, groups: int) -> None:
    for index in range(table.sums.shape[1]):
        for group in range(groups):
            table.group_sums[group, index] = 0.0
        for row in range(rows):
            table.group_sums[unsigned(table.group[row]), index] += table.sums[row, index]


@kernel
def sort_rows(keys: Any, order: Any, rows: int) -> None:
    """Shell sort by key, then by position. numba's own sorts allocate, and take seconds to compile."""
    for row in range(rows):
        order[row] = row
    stride = rows
    while stride > 1:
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
