"""The depth-first walk of subtree raising, which shares each node's rows among its children."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ruletree.compiling import kernel, unsigned
from ruletree.learn.grown import Grown
from ruletree.model.routing import Routes, child_taken
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.tree import Tree

NONE = -1
_BLOCK_ROWS = 128

# A slot in the tree, named by the node that first stood there, with its rows in the row buffer.
_VISIT = np.dtype([(name, "i8") for name in ("slot", "start", "stop", "children_done", "rows_changed")])
# `needed` and `arrivals` ask for room.
_STATE = np.dtype([(name, "i8") for name in ("pending", "top", "steps", "sums", "needed", "arrivals")])
# A row's weight at a leaf of a branch that might be raised. A leaf's arrivals are a linked list.
_ARRIVAL = np.dtype([("weight", "f8"), ("label", "i4"), ("earlier", "i4")])


class PrunedNodes(NamedTuple):
    """Arrays by node: the tree as pruned so far, and working space. Threads work on different nodes."""

    stand_in: Any
    column: Any
    weight: Any
    estimate: Any  # of the errors of the subtree as it now stands
    is_settled: Any  # pruned by a thread, so that the first visit from above has nothing to do
    last_arrival: Any  # NONE between uses
    cursor: Any
    share: Any  # of the parent's rows that lack the tested value

    @staticmethod
    def of(tree: Tree) -> PrunedNodes:
        count = len(tree)
        return PrunedNodes(
            np.arange(count, dtype=np.int32),
            tree.column.copy(),
            tree.weight.copy(),
            np.zeros(count),
            np.zeros(count, np.bool_),
            np.full(count, NONE, np.int32),
            np.zeros(count, np.int64),
            np.zeros(count),
        )


class Sums(NamedTuple):
    """The arrays of the summaries' `SparseRows`. A node whose rows change gets new entries at the end."""

    starts: Any
    stops: Any
    classes: Any
    numbers: Any


class WalkArrays(NamedTuple):
    """One thread's working arrays."""

    met: Any
    shares: Any
    touched: Any
    block: Any
    arrivals: Any
    by_class: Any  # all zero between uses


class Rows(NamedTuple):
    """Each visited node's rows, stacked above its parent's."""

    numbers: Any
    weights: Any
    children: Any  # where each goes next; NONE for a missing value


class Walk:
    """A walk from one slot, which starts with the rows that are there."""

    def __init__(self, grown: Grown, slot: int, numbers: Any, weights: Any, rows_changed: bool) -> None:
        self.rows_changed = rows_changed
        self.slot, self.size, self._below = slot, len(numbers), slice(slot, grown.tree.end[slot])
        self.rows, self.summaries = Rows(numbers, weights, np.empty_like(numbers)), grown.summaries
        nodes = grown.tree.end[slot] - slot + 1
        met, touched = np.empty((2, nodes), np.int32)
        block, by_class = np.empty((4, _BLOCK_ROWS), np.int64), np.zeros(grown.summaries.width)
        self.scratch = WalkArrays(met, np.empty(nodes), touched, block, np.empty(0, _ARRIVAL), by_class)
        self.stack, self.state = np.empty(nodes, _VISIT), np.zeros(1, _STATE)[0]
        self.state["sums"], self.state["arrivals"] = len(self.summaries.numbers), self.size + nodes
        self.restart()

    def restart(self) -> None:
        self.stack[0] = (self.slot, 0, self.size, 0, self.rows_changed)
        self.state["pending"], self.state["top"], self.state["needed"] = 1, self.size, 3 * self.size

    def with_room(self) -> tuple[Sums, WalkArrays, Rows, Any, Any]:
        """The kernels' last arguments, with as much room as they have asked for."""
        state, sums = self.state, self.summaries
        if state["needed"] > len(self.rows.numbers):
            self.rows = Rows(*(_extended(each, state["needed"]) for each in self.rows))
        if state["arrivals"] > len(self.scratch.arrivals):
            self.scratch = self.scratch._replace(arrivals=np.empty(state["arrivals"], _ARRIVAL))
        if state["sums"] + sums.width > len(sums.numbers):
            classes, numbers = (
                _extended(each, len(each) + sums.width) for each in (sums.columns, sums.numbers)
            )
            sums = self.summaries = SparseRows(
                sums.starts.copy(), sums.stops.copy(), classes, numbers, sums.width
            )
        return (
            Sums(sums.starts, sums.stops, sums.columns, sums.numbers),
            self.scratch,
            self.rows,
            self.stack,
            state,
        )

    def take_sums_from(self, walks: Sequence[Walk]) -> None:
        """They have pruned subtrees of this one."""
        parts, rows = [self.summaries[self._below].packed()], np.arange(len(self.summaries))
        for walk in walks:
            rows[walk._below] += sum(map(len, parts)) - walk.slot
            parts.append(walk.summaries[walk._below].packed())
        self.summaries = SparseRows.stacked(parts)[rows]
        self.state["sums"] = len(self.summaries.numbers)


def _extended(array: Any, more: int) -> Any:
    longer = np.empty(len(array) + more, array.dtype)
    longer[: len(array)] = array
    return longer


@kernel
def visit_children(
    routes: Routes, values: Any, node: int, nodes: PrunedNodes, rows: Rows, stack: Any, state: Any
) -> bool:
    """Share the node's rows among its children and stack their visits, if there is room."""
    visit, cursor, shares, end = stack[state["pending"] - 1], nodes.cursor, nodes.share, routes.end
    here = slice(visit["start"], visit["stop"])
    numbers, weights, children = rows.numbers[here], rows.weights[here], rows.children[here]
    child, branches = node + 1, 0
    while child < end[node]:
        cursor[child], shares[child], branches, child = 0, 0.0, branches + 1, end[child]
    missing = 0
    for at in range(len(numbers)):
        value = values[unsigned(numbers[at])]
        children[at] = child_taken(routes, node, value) if value == value else NONE
        missing += int(value != value)
    known = _count_children(node, end[node + 1], branches, missing, children, weights, nodes)

    top, pending, child = state["top"], state["pending"] + branches, node + 1
    for branch in range(branches):  # the first child goes on top of the stack
        shares[child] = shares[child] / known if known > 0.0 else 1.0 / branches
        below = stack[pending - 1 - branch]
        below["slot"], below["start"], below["children_done"] = child, top, 0
        below["rows_changed"] = visit["rows_changed"]
        top += cursor[child] + (missing if shares[child] > 0.0 else 0)
        below["stop"], cursor[child], child = top, below["start"], end[child]
    if top > len(rows.numbers):
        state["needed"] = top
        return False
    visit["children_done"], state["top"], state["pending"] = state["top"], top, pending

    if branches == 2 and not missing:  # cursors in memory would make each row wait for the one before
        first, second = cursor[node + 1], cursor[end[node + 1]]
        for at in range(len(numbers)):
            is_second = int(children[at] != node + 1)
            place = unsigned(first + ((second - first) & -is_second))
            rows.numbers[place], rows.weights[place] = numbers[at], weights[at]
            first, second = first + 1 - is_second, second + is_second
        return True
    for at in range(len(numbers)):
        child = children[at]
        if child != NONE:
            place = unsigned(cursor[unsigned(child)])
            rows.numbers[place], rows.weights[place] = numbers[at], weights[at]
            cursor[unsigned(child)] += 1
            continue
        child = node + 1
        while child < end[node]:
            if shares[child] > 0.0:
                rows.numbers[cursor[child]], rows.weights[cursor[child]] = (
                    numbers[at],
                    weights[at] * shares[child],
                )
                cursor[child] += 1
            child = end[child]
    return True


@kernel
def _count_children(
    node: int, second: int, branches: int, missing: int, children: Any, weights: Any, nodes: PrunedNodes
) -> float:
    """Each child's rows and, if some are `missing`, its weight. Returns the weight of all."""
    known = 0.0
    if branches == 2 and not missing:
        seconds = 0
        for at in range(len(children)):
            seconds += int(children[at] == second)
        nodes.cursor[node + 1], nodes.cursor[second] = len(children) - seconds, seconds
        return known
    for at in range(len(children)):
        if children[at] != NONE:
            nodes.cursor[unsigned(children[at])] += 1
            nodes.share[unsigned(children[at])] += weights[at]
            known += weights[at]
    return known
