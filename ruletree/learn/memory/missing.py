"""Default directions: the one branch that missing values take at prediction, chosen by training loss."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner
from ruletree.data.dataset import Dataset
from ruletree.learn.grown import Grown, best_children
from ruletree.learn.memory.fractional_rows import spread_row
from ruletree.model.routing import Routes, child_taken
from ruletree.threads import stop_if_cancelled

_ARRIVALS_PER_CALL = 1_000_000


def best_missing_children(grown: Grown, dataset: Dataset, weights: NDArray[np.float64]) -> NDArray[np.int32]:
    """See `Source.missing_children`."""
    tree, objective = grown.tree, grown.objective
    any_missing = np.zeros(len(dataset), np.bool_)
    for column in tree.used_columns:
        any_missing |= np.isnan(dataset.values[column])
    rows = np.flatnonzero(any_missing & (weights > 0))
    missing_child = tree.missing_child.copy()
    routes, steps = tree.routes._replace(missing_child=missing_child), 40 * len(rows)
    nodes, rows, shares = _arrivals(grown, routes, dataset, rows, steps)

    by_squares = objective.is_regression or objective.ranks  # of a probability, that is the Brier score
    answers = tree.value[:, -1].copy() if by_squares else tree.label.astype(np.float64)
    costs = np.empty((0, 0)) if by_squares else objective.cost_table
    targets, losses = dataset.target.astype(np.float64), np.zeros(len(tree))
    depths = tree.depth[nodes]
    deepest_first = np.argsort(depths.astype(np.min_scalar_type(tree.depth.max())), kind="stable")[::-1]
    for level in np.split(deepest_first, np.flatnonzero(np.diff(depths[deepest_first])) + 1):
        stop_if_cancelled()
        here = (nodes[level], rows[level], shares[level] * weights[rows[level]])
        runner(_try_branches, 30 * len(level))(routes, dataset.values, targets, answers, costs, *here, losses)
        tests = np.flatnonzero(np.bincount(nodes[level]))
        missing_child[tests] = best_children(tree, tests, losses)
    return missing_child


def _arrivals(grown: Grown, routes: Routes, dataset: Dataset, rows: Any, steps: int) -> tuple[Any, Any, Any]:
    """The node, the row and the row's share, wherever a row reaches a test of a value that it lacks."""
    parts: list[list[Any]] = []
    tree, room = grown.tree, min(_ARRIVALS_PER_CALL, 8 * len(rows)) + len(grown.tree)
    walk = np.arange(len(tree), dtype=np.int32), np.empty(len(tree), np.int32), np.empty(len(tree))
    while not parts or len(rows):
        stop_if_cancelled()
        found = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
        done, count = runner(_list_arrivals, steps)(
            routes, tree.column, tree.weight, dataset.values, rows, *walk, *found
        )
        parts.append([each[:count] for each in found])
        rows = rows[done:]
    nodes, rows, shares = map(np.concatenate, zip(*parts, strict=True))
    return nodes, rows, shares


@kernel
def _list_arrivals(
    routes: Routes,
    column: Any,
    weight: Any,
    values: Any,
    rows: Any,
    stand_in: Any,
    met: Any,
    met_shares: Any,
    nodes: Any,
    row_numbers: Any,
    shares: Any,
) -> tuple[int, int]:
    count = 0
    for done in range(len(rows)):
        if count + len(column) > len(nodes):
            return done, count
        for index in range(
            spread_row(routes, stand_in, column, weight, values, rows[done], 0, met, met_shares)
        ):
            if column[met[index]] >= 0:
                nodes[count], row_numbers[count], shares[count] = met[index], rows[done], met_shares[index]
                count += 1
    return len(rows), count


@kernel
def _try_branches(
    routes: Routes,
    values: Any,
    targets: Any,
    answers: Any,
    costs: Any,
    nodes: Any,
    rows: Any,
    weights: Any,
    losses: Any,
) -> None:
    """Add each arrival's loss down each branch to that child. No `costs` means squared error."""
    for arrival in range(len(nodes)):
        row, child = rows[arrival], nodes[arrival] + 1
        while child < routes.end[nodes[arrival]]:
            node = child
            while routes.steps[node]["column"] >= 0:
                node = child_taken(routes, node, values[routes.steps[node]["column"], row])
            loss = (
                costs[int(targets[row]), int(answers[node])]
                if len(costs)
                else (targets[row] - answers[node]) ** 2
            )
            losses[child] += weights[arrival] * loss
            child = routes.end[child]
