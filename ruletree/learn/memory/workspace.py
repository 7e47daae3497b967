"""The arrays that the memory kernels work in. They allocate nothing themselves."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ruletree.learn.memory.columns import Columns
from ruletree.learn.plan import Plan
from ruletree.learn.splitting.best_split import SPLIT_RECORD
from ruletree.learn.splitting.count_table import CountTable

LEVELS_PER_WORD = 32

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
        return RowBuffer(np.empty((lists, room), np.int64), np.empty(room))


class ByRow(NamedTuple):
    """About the rows of the node in hand, by row number."""

    weights: Any
    moments: Any  # weight times the target's distance from the node's mean
    branches: Any


class Scratch(NamedTuple):
    """Working arrays for the split search at one node."""

    cells: Any  # sums by code; all zero between uses
    touched: Any  # a bit per code; likewise
    sizes: Any  # rows by code; likewise
    cursors: Any
    lists: Any  # two, for sorting by code
    whole_counts: Any
    best_splits: Any
    columns: Any  # the priority, which sampling shuffles and puts back
    swaps: Any


class ChildArrays(NamedTuple):
    """The children of the node being split."""

    summaries: Any
    sizes: Any  # the rows that each child keeps: none if it will not be split
    cursors: Any
    shares: Any  # of each row whose tested value is missing
    anchors: Any  # a target inside each child, to centre its squares on
    spill: Any


class Workspace(NamedTuple):
    """All the working arrays of one thread."""

    by_row: ByRow
    scratch: Scratch
    table: CountTable
    child_arrays: ChildArrays


def make_workspace(plan: Plan, columns: Columns) -> Workspace:
    rows, levels = columns.values.shape[1], int(np.diff(columns.level_start).max(initial=2))
    scratch = Scratch(
        cells=np.zeros((levels + 1, plan.width)),
        touched=np.zeros(levels // LEVELS_PER_WORD + 1, np.int64),
        sizes=np.zeros(levels + 1, np.int64),
        cursors=np.zeros(levels + 1, np.int64),
        lists=np.empty((2, min(rows, columns.most_to_sort.max(initial=0))), np.int64),
        whole_counts=np.zeros((2, plan.width), np.int64),
        best_splits=np.zeros(len(plan.layout), SPLIT_RECORD),
        columns=plan.priority.copy(),
        swaps=np.zeros(len(plan.priority), np.int64),
    )
    branches = levels + 2  # one more for absent categories, and one for missing values
    (sizes, cursors), (shares, anchors) = np.zeros((2, branches), np.int64), np.zeros((2, branches))
    summaries, spill = np.zeros((branches, plan.summary_width)), np.empty(rows + 1, np.int64)
    return Workspace(
        ByRow(np.empty(rows), np.empty(rows), np.zeros(rows, np.uint16)),
        scratch,
        CountTable.with_room(levels + 1, plan.width),
        ChildArrays(summaries, sizes, cursors, shares, anchors, spill),
    )
