"""Sending rows down a tree."""

from __future__ import annotations

from collections.abc import Callable
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import allocating_kernel, inlined_kernel, runner, unsigned
from ruletree.threads import map_threads, thread_count

_BLOCK_ROWS = 256
_VALUES_PER_LINE, _NODES_PER_COLUMN_TO_READ_AHEAD = 8, 50
_ROWS_WORTH_A_THREAD = 16_384
_MOST_ROWS_IN_A_SPAN = 32_768  # each span brings all the trees into the cache again

# One record per node, so that a step touches one cache line. At a leaf, `second` is its rule's position.
_STEP = np.dtype([("threshold", "f8"), ("column", "i4"), ("second", "i4")])
_NOT_TWO_RANGES = -1


class Routes(NamedTuple):
    """A tree's tests, laid out for `_descend`."""

    steps: NDArray[Any]
    end: NDArray[np.int32]
    upper: NDArray[np.float64]
    missing_child: NDArray[np.int32]
    table_start: NDArray[np.int64]
    table: NDArray[np.int32]

    @staticmethod
    def of(column: Any, end: Any, upper: Any, missing_child: Any, table_start: Any, table: Any) -> Routes:
        steps = np.zeros(len(column), _STEP)
        steps["column"] = column
        steps["threshold"][:-1] = upper[1:]
        steps["second"] = np.cumsum(column < 0) - 1
        tests = np.flatnonzero(column >= 0)
        second = end[tests + 1]
        two_ranges = (end[second] == end[tests]) & (table_start[tests] < 0)
        steps["second"][tests] = np.where(two_ranges, second, _NOT_TWO_RANGES)
        return Routes(steps, end, upper, missing_child, table_start, table)


def find_leaves(routes: Routes, values: NDArray[np.float64], jobs: int | None) -> NDArray[np.int32]:
    """The position, among the leaves, of the leaf that each row reaches."""
    found = np.empty(values.shape[1], np.int32)
    nodes = len(routes.end)  # the mean size of a subtree is the mean depth of a node
    depth = int(routes.end.sum()) // nodes - nodes // 2 if len(found) > _BLOCK_ROWS else 12
    descend = routing_kernel(len(found), depth)
    over_row_spans(lambda start, stop: descend(routes, values, start, found[start:stop]), len(found), jobs)
    return found


def routing_kernel(
    trips: int, depth: int = 12
) -> Callable[[Routes, NDArray[np.float64], int, NDArray[np.int32]], None]:
    """The routing kernel, for so many trips from a root to a leaf."""
    return runner(_descend, max(depth, 4) * trips)


def over_row_spans(work: Callable[[int, int], object], rows: int, jobs: int | None) -> None:
    """`work(start, stop)` over all the rows, on threads if they are many."""
    threads = min(thread_count(jobs), 1 + rows // _ROWS_WORTH_A_THREAD)
    count = threads * ceil(rows / (threads * _MOST_ROWS_IN_A_SPAN))
    map_threads(lambda span: work(rows * span // count, rows * (span + 1) // count), range(count), jobs)


@inlined_kernel
def child_taken(routes: Routes, node: int, value: float) -> int:
    """The child of a test that `value` leads to."""
    step, child = routes.steps[unsigned(node)], node + 1
    if value != value:
        return int(routes.missing_child[unsigned(node)])
    if step["second"] != _NOT_TWO_RANGES:
        return child + ((step["second"] - child) & -np.int64(value > step["threshold"]))
    if routes.table_start[unsigned(node)] >= 0:
        return int(routes.table[unsigned(routes.table_start[unsigned(node)] + int(value))])
    while value > routes.upper[child]:
        child = routes.end[child]
    return child


@allocating_kernel
def _descend(routes: Routes, values: Any, first_row: int, found: Any) -> None:
    """A block of rows moves one step at a time, so that no step waits for the one before it."""
    steps = routes.steps
    rows = np.empty(_BLOCK_ROWS, np.int64)
    nodes = np.empty(_BLOCK_ROWS, np.int64)
    for start in range(0, len(found), _BLOCK_ROWS):
        moving = min(_BLOCK_ROWS, len(found) - start)
        for place in range(moving):
            rows[place], nodes[place] = start + place, 0
        if steps[0]["column"] < 0:
            found[start : start + moving] = 0
            continue
        # A large tree reads most of the block, and reading it in order brings it into the cache far sooner.
        for column in range(len(values) if len(steps) > _NODES_PER_COLUMN_TO_READ_AHEAD * len(values) else 0):
            for row in range(start, start + moving, _VALUES_PER_LINE):
                found[unsigned(row)] = values[column, unsigned(first_row + row)] > 0.0
        while moving:
            kept = 0
            for place in range(moving):
                row, node = rows[place], nodes[place]
                value = values[unsigned(steps[unsigned(node)]["column"]), unsigned(first_row + row)]
                child = child_taken(routes, node, value)
                reached = steps[unsigned(child)]
                found[unsigned(row)] = reached["second"]
                rows[unsigned(kept)], nodes[unsigned(kept)] = row, child
                kept += int(reached["column"] >= 0)
            moving = kept
