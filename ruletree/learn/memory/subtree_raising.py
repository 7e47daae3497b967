"""C4.5's subtree replacement and subtree raising, bottom up, for rows in memory."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner, unsigned
from ruletree.data.dataset import Dataset
from ruletree.learn.grown import Grown
from ruletree.learn.memory.fractional_rows import spread_row
from ruletree.learn.pruning.pessimistic_error import (
    KEEP,
    PRUNE,
    RAISE,
    STEP,
    decide,
    estimated_errors,
    steps_from,
)
from ruletree.model.routing import Routes, child_taken
from ruletree.model.trace import PruningStep
from ruletree.model.tree import LEAF, Tree
from ruletree.threads import map_threads, stop_if_cancelled, thread_count

_ROWS_BETWEEN_PAUSES = 5_000_000
_ROWS_WORTH_A_THREAD = 2_000
_MOST_SPLITS_PER_THREAD = 4
_BLOCK_ROWS = 128
_TOUCHED = -1
_TIE = 1e-6

# A slot in the tree, named by the node that first stood there, with its rows in the row buffer.
_VISIT = np.dtype([("slot", "i8"), ("start", "i8"), ("stop", "i8"), ("children_done", "i8")])
_STATE = np.dtype([("pending", "i8"), ("top", "i8"), ("steps", "i8"), ("needed", "i8")])


class _Nodes(NamedTuple):
    """Arrays by node: the tree as pruned so far, and working space. Threads work on different nodes."""

    stand_in: Any
    column: Any
    summaries: Any
    weight: Any
    estimate: Any  # of the errors of the subtree as it now stands
    is_settled: Any  # pruned by a thread, so that the first visit from above has nothing to do
    added: Any  # class weights that a raised branch's leaves would gain; all zero between uses
    cursor: Any


class _Scratch(NamedTuple):
    """One thread's working arrays."""

    met: Any
    shares: Any
    touched: Any
    block: Any


class _Rows(NamedTuple):
    """Each visited node's rows, stacked above its parent's."""

    numbers: Any
    weights: Any
    children: Any  # where each goes next; -1 for a missing value


class _Walk:
    """A depth-first walk from one slot, which starts with the rows that are there."""

    def __init__(self, nodes: int, slot: int, numbers: Any, weights: Any) -> None:
        self.slot, self.size = slot, len(numbers)
        self.rows = _Rows(numbers, weights, np.empty_like(numbers))
        met, touched = np.empty((2, nodes), np.int32)
        self.scratch = _Scratch(met, np.empty(nodes), touched, np.empty((4, _BLOCK_ROWS), np.int64))
        self.stack, self.state = np.empty(nodes + 1, _VISIT), np.zeros(1, _STATE)[0]
        self.restart()

    def restart(self) -> None:
        self.stack[0] = (self.slot, 0, self.size, 0)
        self.state["pending"], self.state["top"], self.state["needed"] = 1, self.size, 3 * self.size

    def with_room(self) -> tuple[_Scratch, _Rows, Any, Any]:
        """The kernels' last arguments, with as many rows as they have asked for."""
        if (needed := self.state["needed"]) > len(self.rows.numbers):
            self.rows = _Rows(*(np.concatenate([each, np.empty(needed, each.dtype)]) for each in self.rows))
        return self.scratch, self.rows, self.stack, self.state


def pruned_nodes(
    grown: Grown,
    dataset: Dataset,
    weights: NDArray[np.float64],
    confidence: float,
    steps: list[PruningStep] | None,
    jobs: int | None = 1,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
    """The arguments of `Grown.with_stand_ins`."""
    tree, routes, count = grown.tree, grown.tree.routes, len(grown.tree)
    nodes = _Nodes(
        np.arange(count, dtype=np.int32),
        tree.column.copy(),
        np.empty(grown.summaries.shape),
        tree.weight.copy(),
        np.zeros(count),
        np.zeros(count, np.bool_),
        np.zeros(grown.summaries.shape),
        np.zeros(count, np.int64),
    )
    numbers = np.flatnonzero(weights).astype(np.int32)
    root, log = _Walk(count, 0, numbers, weights[numbers]), np.zeros(0 if steps is None else 4 * count, STEP)
    prune = runner(_prune, 6 * int(tree.weight.sum() / tree.weight[0] * len(numbers)))
    classes, z = np.array(dataset.target, np.int32), NormalDist().inv_cdf(1 - confidence)

    def finish(walk: _Walk) -> None:
        while walk.state["pending"]:
            stop_if_cancelled()
            prune(routes, dataset.values, classes, confidence, z, log, nodes, *walk.with_room())
        nodes.is_settled[walk.slot] = True

    if steps is None and (threads := thread_count(jobs)) > 1:
        map_threads(finish, _subtree_walks(tree, dataset, nodes, root, threads), threads)
    finish(root)
    if steps is not None:
        steps += steps_from(log[: root.state["steps"]], grown)
    return nodes.stand_in, nodes.column, nodes.summaries


def _subtree_walks(tree: Tree, dataset: Dataset, nodes: _Nodes, root: _Walk, threads: int) -> list[_Walk]:
    """Subtrees that are small enough to share out evenly and large enough to repay it, largest first."""
    walks: list[_Walk] = []
    large = [root] * (root.size > 2 * _ROWS_WORTH_A_THREAD and len(tree) > 1)
    for _ in range(_MOST_SPLITS_PER_THREAD * threads):
        if not large:
            break
        walk = large.pop(0)
        visit_children, values = (
            runner(_visit_children, 10 * walk.size),
            dataset.values[tree.column[walk.slot]],
        )
        while not visit_children(tree.routes, values, walk.slot, nodes, *walk.with_room()):
            pass
        for slot, start, stop, _ in walk.stack[1 : walk.state["pending"]].tolist():
            if stop - start >= _ROWS_WORTH_A_THREAD and tree.column[slot] != LEAF:
                below = _Walk(len(tree), slot, *(each[start:stop].copy() for each in walk.rows[:2]))
                (large if tree.weight[slot] * threads > tree.weight[0] * 0.7 else walks).append(below)
    root.restart()
    return sorted(walks + large, key=lambda walk: -walk.size)


@kernel
def _prune(
    routes: Routes,
    values: Any,
    classes: Any,
    confidence: float,
    z: float,
    log: Any,
    nodes: _Nodes,
    scratch: _Scratch,
    rows: _Rows,
    stack: Any,
    state: Any,
) -> None:
    """Returns early when `rows` needs more room, or for Ctrl-C."""
    moved = 0
    while state["pending"] and moved < _ROWS_BETWEEN_PAUSES:
        visit = stack[state["pending"] - 1]
        node, start, stop = nodes.stand_in[visit["slot"]], visit["start"], visit["stop"]
        if nodes.is_settled[visit["slot"]]:
            nodes.is_settled[visit["slot"]] = False
            state["pending"] -= 1
            continue
        moved += stop - start
        summary = nodes.summaries[node]
        if not visit["children_done"]:
            nodes.weight[node] = _sum_rows(
                classes, rows.numbers[start:stop], rows.weights[start:stop], summary
            )
            if nodes.column[node] != LEAF:
                if not _visit_children(
                    routes, values[nodes.column[node]], node, nodes, scratch, rows, stack, state
                ):
                    return
                continue
        as_leaf = estimated_errors(summary, confidence, z)
        action, nodes.estimate[node] = PRUNE, as_leaf
        if nodes.column[node] != LEAF:
            state["top"] = visit["children_done"]
            as_subtree, heaviest, child = 0.0, node + 1, node + 1
            while child < routes.end[node]:
                as_subtree += nodes.estimate[nodes.stand_in[child]]
                if nodes.weight[nodes.stand_in[child]] > nodes.weight[nodes.stand_in[heaviest]] + _TIE:
                    heaviest = child
                child = routes.end[child]
            as_branch = as_leaf
            if nodes.column[nodes.stand_in[heaviest]] != LEAF:
                as_branch = _estimate_raised(
                    routes, values, classes, confidence, z, node, heaviest, nodes, scratch, rows, visit
                )
            action = decide(as_leaf, as_subtree, as_branch)
            if state["steps"] < len(log):
                step = log[state["steps"]]
                step["node"], step["branch"], step["action"] = node, nodes.stand_in[heaviest], action
                step["weight"], step["errors"] = (
                    nodes.weight[node],
                    nodes.weight[node] - _majority_weight(summary),
                )
                step["as_leaf"], step["as_subtree"], step["as_branch"] = as_leaf, as_subtree, as_branch
                state["steps"] += 1
        if action == RAISE:
            nodes.stand_in[visit["slot"]], visit["children_done"] = nodes.stand_in[heaviest], 0
            continue
        if action == KEEP:
            nodes.estimate[node] = as_subtree
        else:
            nodes.column[node] = LEAF
        state["pending"] -= 1


@kernel
def _majority_weight(summary: Any) -> float:
    most = 0.0
    for label in range(len(summary)):
        most = max(most, summary[label])
    return most


@kernel
def _sum_rows(classes: Any, numbers: Any, weights: Any, summary: Any) -> float:
    for label in range(len(summary)):
        summary[label] = 0.0
    total = 0.0
    for index in range(len(numbers)):
        summary[classes[numbers[index]]] += weights[index]
        total += weights[index]
    return total


@kernel
def _visit_children(
    routes: Routes,
    values: Any,
    node: int,
    nodes: _Nodes,
    scratch: _Scratch,
    rows: _Rows,
    stack: Any,
    state: Any,
) -> bool:
    """Share the node's rows among its children and stack their visits, if there is room."""
    visit, cursor, shares, end = stack[state["pending"] - 1], nodes.cursor, scratch.shares, routes.end
    child, branches = node + 1, 0
    while child < end[node]:
        cursor[child], shares[child], branches, child = 0, 0.0, branches + 1, end[child]
    known, missing = 0.0, 0
    for index in range(visit["start"], visit["stop"]):
        value = values[rows.numbers[index]]
        if value == value:
            child = rows.children[index] = child_taken(routes, node, value)
            cursor[child] += 1
            shares[child] += rows.weights[index]
            known += rows.weights[index]
        else:
            rows.children[index] = -1
            missing += 1

    top, pending, child = state["top"], state["pending"] + branches, node + 1
    for branch in range(branches):  # the first child goes on top of the stack
        shares[child] = shares[child] / known if known > 0.0 else 1.0 / branches
        below = stack[pending - 1 - branch]
        below["slot"], below["start"], below["children_done"] = child, top, 0
        top += cursor[child] + (missing if shares[child] > 0.0 else 0)
        below["stop"], cursor[child], child = top, below["start"], end[child]
    if top > len(rows.numbers):
        state["needed"] = top
        return False
    visit["children_done"], state["top"], state["pending"] = state["top"], top, pending

    for index in range(visit["start"], visit["stop"]):
        child = rows.children[index]
        if child >= 0:
            rows.numbers[cursor[child]], rows.weights[cursor[child]] = (
                rows.numbers[index],
                rows.weights[index],
            )
            cursor[child] += 1
            continue
        child = node + 1
        while child < end[node]:
            if shares[child] > 0.0:
                rows.numbers[cursor[child]] = rows.numbers[index]
                rows.weights[cursor[child]] = rows.weights[index] * shares[child]
                cursor[child] += 1
            child = end[child]
    return True


@kernel
def _estimate_raised(
    routes: Routes,
    values: Any,
    classes: Any,
    confidence: float,
    z: float,
    node: int,
    heaviest: int,
    nodes: _Nodes,
    scratch: _Scratch,
    rows: _Rows,
    visit: Any,
) -> float:
    """The heaviest branch's estimated errors once it also has its siblings' rows."""
    branch, touched = nodes.stand_in[heaviest], 0
    siblings_share = 1.0 - nodes.weight[branch] / nodes.weight[node]
    stand_in, column, met, shares = nodes.stand_in, nodes.column, scratch.met, scratch.shares
    places, reached, following = scratch.block[0], scratch.block[1], visit["start"]
    while following < visit["stop"]:
        size = 0
        while size < len(places) and following < visit["stop"]:
            places[size], reached[size] = following, branch
            size += int(rows.children[following] != heaviest)
            following += 1
        _follow_known_values(routes, values, nodes, rows.numbers, scratch.block, size)
        for at in range(size):
            index = places[at]
            row = rows.numbers[index]
            weight = rows.weights[index] * (siblings_share if rows.children[index] < 0 else 1.0)
            met[0], shares[0], count = reached[at], 1.0, 1
            if column[reached[at]] != LEAF:
                count = spread_row(
                    routes, stand_in, column, nodes.weight, values, row, reached[at], met, shares
                )
            for each in range(count):
                leaf = met[each]
                if column[leaf] == LEAF and weight * shares[each] > 0.0:
                    # A leaf's cursor is idle by now, and notes that the leaf is listed.
                    scratch.touched[touched] = leaf
                    touched += int(nodes.cursor[leaf] != _TOUCHED)
                    nodes.cursor[leaf] = _TOUCHED
                    nodes.added[leaf, classes[row]] += weight * shares[each]

    estimate = nodes.estimate[branch]
    for leaf in scratch.touched[:touched]:
        added, nodes.cursor[leaf] = nodes.added[leaf], 0
        for label in range(len(added)):
            added[label] += nodes.summaries[leaf, label]
        estimate += estimated_errors(added, confidence, z) - nodes.estimate[leaf]
        for label in range(len(added)):
            added[label] = 0.0
    return estimate


@kernel
def _follow_known_values(
    routes: Routes, values: Any, nodes: _Nodes, numbers: Any, block: Any, size: int
) -> None:
    """Move each row on to a leaf or a missing value, a step at a time so that no step waits for another."""
    places, reached, moving, rows = block[0], block[1], block[2], block[3]
    for at in range(size):
        moving[at], rows[at] = at, numbers[places[at]]
    while size:
        kept = 0
        for step in range(size):
            at = unsigned(moving[step])
            node = reached[at]
            value = values[unsigned(nodes.column[unsigned(node)]), unsigned(rows[at])]
            if value == value:
                node = reached[at] = nodes.stand_in[unsigned(child_taken(routes, node, value))]
                moving[unsigned(kept)] = at
                kept += int(nodes.column[unsigned(node)] != LEAF)
        size = kept
