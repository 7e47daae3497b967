"""The arrays that the memory kernels work in. They allocate nothing themselves."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ruletree.lanes import LANES, padded
from ruletree.learn.memory.columns import Columns, empty_lists
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Shape
from ruletree.learn.splitting.best_split import SPLIT_RECORD
from ruletree.learn.splitting.count_table import CountTable
from ruletree.learn.splitting.subset_search import most_subsets
from ruletree.model.sparse_rows import COLUMN

LEVELS_PER_WORD = 32
# Rows of sums that are kept several times over while they are added up: see `counting.add_up`.
COPIES, MOST_COPIED = 4, 32
# Columns of up to so many codes are counted several at a time: see `counting._count_together`.
TOGETHER, MOST_CODES_TOGETHER = 4, 264
_LEAST_RUNS = 96

# Where a node's rows lie in a RowBuffer. It is `weighted` if some are fractional or were given weights.
SPAN = np.dtype(
    [("start", "i8"), ("size", "i8"), ("seed", "i8"), ("node", "i4"), ("depth", "i4"), ("weighted", "?")],
    align=True,
)


class RowBuffer(NamedTuple):
    """Nodes' rows: the same span of every list. List 0 is in row order, with `weights` beside it."""

    lists: Any
    weights: Any

    @staticmethod
    def with_room(lists: int, room: int) -> RowBuffer:
        return RowBuffer(empty_lists(lists, room), np.empty(room))


class ByRow(NamedTuple):
    """About the rows of the node in hand, by row number."""

    weights: Any
    moments: Any  # weight times the target's distance from the node's mean
    branches: Any


class NodeRows(NamedTuple):
    """The node in hand. Its sums leave out the classes that it has no rows of."""

    items: Any  # of list 0
    weights: Any  # beside those; empty if all are 1
    moments: Any  # likewise, in a regression
    classes: Any  # those present, rising
    summary: Any
    index_of_class: Any  # its place among `classes`


class Scratch(NamedTuple):
    """Working arrays for the split search at one node."""

    moments: Any
    index_of_class: Any
    class_factors: Any
    touched: Any  # a bit per code; all zero between uses
    rows_before: Any  # per word of those bits
    together: Any  # the columns that were last counted together
    sums_together: Any  # [class, their codes side by side]
    best_splits: Any
    columns: Any  # the priority, which sampling shuffles and puts back
    swaps: Any


class ScanArrays(NamedTuple):
    """For the scan of an attribute list."""

    known: Any  # weights by class
    left: Any
    whole_counts: Any  # both of those
    gains: Any
    ends: Any  # the rest is by run: see `class_runs`
    runs: Any


class ChildArrays(NamedTuple):
    """The children of the node being split."""

    summaries: Any  # [class, branch]
    sizes: Any  # the rows that each child keeps: none if it will not be split
    cursors: Any
    shares: Any  # of each row whose tested value is missing
    anchors: Any  # a target inside each child, to centre its squares on
    spill: Any


class Workspace(NamedTuple):
    """All the working arrays of one thread."""

    by_row: ByRow
    scratch: Scratch
    scan: ScanArrays
    table: CountTable
    child_arrays: ChildArrays


def present_classes(plan: Plan, summary: Any) -> Any:
    """`NodeRows.classes`, from a summary of every class. A regression keeps all of its three numbers."""
    return np.flatnonzero((summary > 0) | plan.objective.is_regression).astype(COLUMN)


def make_workspace(plan: Plan, columns: Columns) -> Workspace:
    rows, levels = columns.values.shape[1], int(np.diff(columns.level_start).max(initial=2))
    touched, rows_before = np.zeros((2, levels // LEVELS_PER_WORD + 1), np.int64)
    moments, moments_by_row = np.empty((2, rows if plan.objective.is_regression else 0))
    scratch = Scratch(
        moments=moments,
        index_of_class=np.zeros(plan.summary_width, np.int64),
        class_factors=np.ones(plan.summary_width),
        touched=touched,
        rows_before=rows_before,
        together=np.zeros(TOGETHER, np.int64),
        sums_together=np.zeros((plan.width, TOGETHER * MOST_CODES_TOGETHER)),
        best_splits=np.zeros(len(plan.layout), SPLIT_RECORD),
        columns=plan.priority.copy(),
        swaps=np.zeros(len(plan.priority), np.int64),
    )
    runs = padded(max(_LEAST_RUNS, 2 * plan.width)) + 2 * LANES
    known, left = np.zeros((2, plan.width))
    scan = ScanArrays(
        known,
        left,
        np.zeros((2, plan.width), np.int64),
        np.zeros(8 * runs),
        np.zeros(runs, np.int64),
        np.ones((9, runs)),
    )

    branches = levels + 2  # one more for absent categories, and one for missing values
    (sizes, cursors), (shares, anchors) = np.zeros((2, branches), np.int64), np.zeros((2, branches))
    room = max(branches, COPIES * MOST_COPIED)
    summaries, spill = np.zeros((plan.summary_width, padded(room))), np.empty(rows + LANES, np.int64)
    subsets = most_subsets(levels) if (plan.layout["shape"] == Shape.TWO_SUBSETS).any() else 0
    return Workspace(
        ByRow(np.empty(rows), moments_by_row, np.zeros(rows, np.uint16)),
        scratch,
        scan,
        CountTable.with_room(room, plan.width, subsets),
        ChildArrays(summaries, sizes, cursors, shares, anchors, spill),
    )
