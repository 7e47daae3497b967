"""C4.5's subtree replacement and subtree raising, bottom up, for rows in memory."""

from math import inf
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import inlined_kernel, kernel, runner, unsigned
from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.grown import Grown
from ruletree.learn.memory.pruning_walk import PrunedNodes, Rows, Sums, Walk, WalkArrays, visit_children
from ruletree.learn.memory.raised_branch import estimate_raised
from ruletree.learn.pruning.pessimistic_error import (
    KEEP,
    PRUNE,
    RAISE,
    STEP,
    decide,
    estimated_errors,
    highest_raisable,
    steps_from,
)
from ruletree.model.routing import Routes
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.trace import PruningStep
from ruletree.model.tree import LEAF
from ruletree.threads import map_threads, stop_if_cancelled, thread_count

_ROWS_BETWEEN_PAUSES = 5_000_000
_ROWS_WORTH_A_THREAD = 2_000
_MOST_SPLITS_PER_THREAD = 4
_TIE = 1e-6


def pruned_nodes(
    grown: Grown,
    dataset: Dataset,
    weights: Floats,
    confidence: float,
    steps: list[PruningStep] | None,
    jobs: int | None = 1,
    recount: bool = False,
) -> tuple[NDArray[np.int32], NDArray[np.int32], SparseRows]:
    """The arguments of `Grown.with_stand_ins`. Unless asked to `recount`, it trusts the summaries."""
    tree, routes, count = grown.tree, grown.tree.routes, len(grown.tree)
    nodes, numbers = PrunedNodes.of(tree), np.flatnonzero(weights).astype(np.int32)
    root, log = (
        Walk(grown, 0, numbers, weights[numbers], recount),
        np.zeros(0 if steps is None else 4 * count, STEP),
    )
    prune = runner(_prune, 6 * int(tree.weight.sum() / tree.weight[0] * len(numbers)))
    classes, z = np.array(dataset.target, np.int32), NormalDist().inv_cdf(1 - confidence)

    def finish(walk: Walk) -> None:
        while walk.state["pending"]:
            stop_if_cancelled()
            prune(routes, dataset.values, classes, confidence, z, log, nodes, *walk.with_room())
        nodes.is_settled[walk.slot] = True

    if steps is None and (threads := thread_count(jobs)) > 1:
        walks = _subtree_walks(grown, dataset, nodes, root, threads)
        map_threads(finish, walks, threads)
        root.take_sums_from(walks)
    finish(root)
    if steps is not None:
        steps += steps_from(log[: root.state["steps"]], grown)
    return nodes.stand_in, nodes.column, root.summaries.packed()


def _subtree_walks(
    grown: Grown, dataset: Dataset, nodes: PrunedNodes, root: Walk, threads: int
) -> list[Walk]:
    """Subtrees that are small enough to share out evenly and large enough to repay it, largest first."""
    tree, walks = grown.tree, list[Walk]()
    large = [root] * (root.size > 2 * _ROWS_WORTH_A_THREAD and len(tree) > 1)
    for _ in range(_MOST_SPLITS_PER_THREAD * threads):
        if not large:
            break
        walk = large.pop(0)
        visit, values = runner(visit_children, 10 * walk.size), dataset.values[tree.column[walk.slot]]
        while not visit(tree.routes, values, walk.slot, nodes, *walk.with_room()[2:]):
            pass
        for slot, start, stop, *_ in walk.stack[1 : walk.state["pending"]].tolist():
            if stop - start >= _ROWS_WORTH_A_THREAD and tree.column[slot] != LEAF:
                numbers, weights = (each[start:stop].copy() for each in walk.rows[:2])
                below = Walk(grown, slot, numbers, weights, root.rows_changed)
                (large if tree.weight[slot] * threads > tree.weight[0] * 1.2 else walks).append(below)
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
    nodes: PrunedNodes,
    sums: Sums,
    scratch: WalkArrays,
    rows: Rows,
    stack: Any,
    state: Any,
) -> None:
    """Returns early when an array needs more room, or for Ctrl-C."""
    moved = 0
    while state["pending"] and moved < _ROWS_BETWEEN_PAUSES:
        visit = stack[state["pending"] - 1]
        node = nodes.stand_in[visit["slot"]]
        if nodes.is_settled[visit["slot"]]:
            nodes.is_settled[visit["slot"]] = False
            state["pending"] -= 1
            continue
        moved += visit["stop"] - visit["start"]
        if not visit["children_done"]:
            if visit["rows_changed"]:
                if state["sums"] + len(scratch.by_class) > len(sums.numbers):
                    return
                nodes.weight[node] = _sum_rows(classes, rows, visit, node, sums, scratch.by_class, state)
            if nodes.column[node] != LEAF:
                if not visit_children(routes, values[nodes.column[node]], node, nodes, rows, stack, state):
                    return
                continue
        errors = nodes.weight[node] - _majority_weight(sums.numbers[sums.starts[node] : sums.stops[node]])
        as_leaf = estimated_errors(nodes.weight[node], errors, confidence, z)
        action, as_subtree, heaviest = PRUNE, 0.0, node + 1
        if nodes.column[node] != LEAF:
            child = node + 1
            while child < routes.end[node]:
                as_subtree += nodes.estimate[nodes.stand_in[child]]
                if nodes.weight[nodes.stand_in[child]] > nodes.weight[nodes.stand_in[heaviest]] + _TIE:
                    heaviest = child
                child = routes.end[child]
            as_branch = as_leaf
            if nodes.column[nodes.stand_in[heaviest]] != LEAF:
                enough = inf if len(log) else highest_raisable(as_leaf, as_subtree)
                as_branch = estimate_raised(
                    routes,
                    values,
                    classes,
                    confidence,
                    z,
                    node,
                    heaviest,
                    enough,
                    nodes,
                    sums,
                    scratch,
                    rows,
                    visit,
                )
                if as_branch < 0.0:
                    state["arrivals"] = 3 * len(scratch.arrivals)
                    return
            action, state["top"] = decide(as_leaf, as_subtree, as_branch), visit["children_done"]
            if state["steps"] < len(log):
                step = log[state["steps"]]
                step["node"], step["branch"], step["action"] = node, nodes.stand_in[heaviest], action
                step["weight"], step["errors"] = nodes.weight[node], errors
                step["as_leaf"], step["as_subtree"], step["as_branch"] = as_leaf, as_subtree, as_branch
                state["steps"] += 1
        nodes.estimate[node] = as_subtree if action == KEEP else as_leaf
        if action == RAISE:
            nodes.stand_in[visit["slot"]] = nodes.stand_in[heaviest]
            visit["children_done"], visit["rows_changed"] = 0, True
            continue
        if action == PRUNE:
            nodes.column[node] = LEAF
        state["pending"] -= 1


@inlined_kernel
def _majority_weight(summary: Any) -> float:
    most = 0.0
    for weight in summary:
        most = max(most, weight)
    return most


@inlined_kernel
def _sum_rows(
    classes: Any, rows: Rows, visit: Any, node: int, sums: Sums, by_class: Any, state: Any
) -> float:
    """Give the node a new summary, after all the others. Returns its weight."""
    for at in range(visit["start"], visit["stop"]):
        by_class[unsigned(classes[unsigned(rows.numbers[unsigned(at)])])] += rows.weights[unsigned(at)]
    entry, total = state["sums"], 0.0
    for label in range(len(by_class)):
        sums.classes[unsigned(entry)], sums.numbers[unsigned(entry)] = label, by_class[label]
        entry, total = entry + int(by_class[label] > 0.0), total + by_class[label]
        by_class[label] = 0.0
    sums.starts[node], sums.stops[node], state["sums"] = state["sums"], entry, entry
    return total
