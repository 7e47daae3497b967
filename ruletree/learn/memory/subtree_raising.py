"""C4.5's subtree replacement and subtree raising, bottom up, for rows in memory."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner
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
from ruletree.model.tree import LEAF
from ruletree.threads import stop_if_cancelled

_ROWS_BETWEEN_PAUSES = 5_000_000
_TIE = 1e-6

# A slot in the tree, named by the node that first stood there, with its rows in the row buffer.
_VISIT = np.dtype([("slot", "i8"), ("start", "i8"), ("stop", "i8"), ("children_done", "i8")])
_STATE = np.dtype([("pending", "i8"), ("top", "i8"), ("steps", "i8"), ("needed", "i8")])


class _Nodes(NamedTuple):
    """Arrays by node: the tree as pruned so far, and working space."""

    stand_in: Any
    column: Any
    summaries: Any
    weight: Any
    estimate: Any  # of the errors of the subtree as it now stands
    added: Any  # class weights that a raised branch's leaves would gain; all zero between uses
    cursor: Any
    met: Any
    shares: Any
    touched: Any


class _Rows(NamedTuple):
    """Each visited node's rows, stacked above its parent's."""

    numbers: Any
    weights: Any
    children: Any  # where each goes next; -1 for a missing value


def pruned_nodes(
    grown: Grown,
    dataset: Dataset,
    weights: NDArray[np.float64],
    confidence: float,
    steps: list[PruningStep] | None,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
    """The arguments of `Grown.with_stand_ins`."""
    tree, count = grown.tree, len(grown.tree)
    nodes = _Nodes(
        np.arange(count, dtype=np.int32),
        tree.column.copy(),
        grown.summaries.copy(),
        tree.weight.copy(),
        np.zeros(count),
        np.zeros_like(grown.summaries),
        np.zeros(count, np.int64),
        np.empty(count, np.int32),
        np.empty(count),
        np.empty(count, np.int32),
    )
    numbers = np.flatnonzero(weights).astype(np.int32)
    rows = _Rows(numbers, weights[numbers], np.empty_like(numbers))
    stack, state = np.zeros(count + 1, _VISIT), np.zeros(1, _STATE)[0]
    stack[0]["stop"] = state["top"] = len(numbers)
    state["pending"], state["needed"] = 1, 3 * len(numbers)
    log = np.zeros(0 if steps is None else 4 * count, STEP)
    prune = runner(_prune, 6 * int(tree.weight.sum() / tree.weight[0] * len(numbers)))
    classes, z = np.array(dataset.target, np.int32), NormalDist().inv_cdf(1 - confidence)
    while state["pending"]:
        stop_if_cancelled()
        if state["needed"] > len(rows.numbers):
            rows = _Rows(*(np.concatenate([each, np.empty(state["needed"], each.dtype)]) for each in rows))
        prune(tree.routes, dataset.values, classes, confidence, z, nodes, rows, stack, state, log)
    if steps is not None:
        steps += steps_from(log[: state["steps"]], grown)
    return nodes.stand_in, nodes.column, nodes.summaries


@kernel
def _prune(
    routes: Routes,
    values: Any,
    classes: Any,
    confidence: float,
    z: float,
    nodes: _Nodes,
    rows: _Rows,
    stack: Any,
    state: Any,
    log: Any,
) -> None:
    """Returns early when `rows` needs more room, or for Ctrl-C."""
    moved = 0
    while state["pending"] and moved < _ROWS_BETWEEN_PAUSES:
        visit = stack[state["pending"] - 1]
        node, start, stop = nodes.stand_in[visit["slot"]], visit["start"], visit["stop"]
        moved += stop - start
        summary = nodes.summaries[node]
        if not visit["children_done"]:
            nodes.weight[node] = _sum_rows(
                classes, rows.numbers[start:stop], rows.weights[start:stop], summary
            )
            if nodes.column[node] != LEAF:
                if not _visit_children(routes, values[nodes.column[node]], node, nodes, rows, stack, state):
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
                    routes, values, classes, confidence, z, node, heaviest, nodes, rows, visit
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
    routes: Routes, values: Any, node: int, nodes: _Nodes, rows: _Rows, stack: Any, state: Any
) -> bool:
    """Share the node's rows among its children and stack their visits, if there is room."""
    visit, cursor, shares, end = stack[state["pending"] - 1], nodes.cursor, nodes.shares, routes.end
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
    rows: _Rows,
    visit: Any,
) -> float:
    """The heaviest branch's estimated errors once it also has its siblings' rows."""
    branch, touched = nodes.stand_in[heaviest], 0
    siblings_share = 1.0 - nodes.weight[branch] / nodes.weight[node]
    for index in range(visit["start"], visit["stop"]):
        if rows.children[index] == heaviest:
            continue
        row, weight = (
            rows.numbers[index],
            rows.weights[index] * (siblings_share if rows.children[index] < 0 else 1.0),
        )
        for each in range(
            spread_row(
                routes,
                nodes.stand_in,
                nodes.column,
                nodes.weight,
                values,
                row,
                heaviest,
                nodes.met,
                nodes.shares,
            )
        ):
            leaf = nodes.met[each]
            if nodes.column[leaf] == LEAF and weight * nodes.shares[each] > 0.0:
                if _majority_weight(nodes.added[leaf]) == 0.0:
                    nodes.touched[touched] = leaf
                    touched += 1
                nodes.added[leaf, classes[row]] += weight * nodes.shares[each]

    estimate = nodes.estimate[branch]
    for leaf in nodes.touched[:touched]:
        added = nodes.added[leaf]
        for label in range(len(added)):
            added[label] += nodes.summaries[leaf, label]
        estimate += estimated_errors(added, confidence, z) - nodes.estimate[leaf]
        for label in range(len(added)):
            added[label] = 0.0
    return estimate
