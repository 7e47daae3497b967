"""Default directions: the one branch that missing values take at prediction, chosen by training loss."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner
from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.grown import Grown, best_children
from ruletree.learn.memory.fractional_rows import spread_row
from ruletree.model.routing import Routes, child_taken
from ruletree.model.tree import Tree
from ruletree.threads import map_threads, stop_if_cancelled

_ARRIVALS_PER_CALL = 1_000_000
_CHUNKS, _ROWS_WORTH_THREADS = 8, 8_000


def best_missing_children(
    grown: Grown, dataset: Dataset, weights: Floats, jobs: int | None = 1
) -> NDArray[np.int32]:
    """See `Source.missing_children`."""
    tree, objective = grown.tree, grown.objective
    any_missing = np.zeros(len(dataset), np.bool_)
    for column in tree.used_columns:
        any_missing |= np.isnan(dataset.values[column])
    rows = np.flatnonzero(any_missing & (weights > 0))
    missing_child = tree.missing_child.copy()
    routes = tree.routes._replace(missing_child=missing_child)
    list_arrivals = partial(_arrivals, runner(_list_arrivals, 40 * len(rows)), tree, dataset)
    parts = [part for some in map_threads(list_arrivals, _chunks(rows), jobs) for part in some]
    nodes, rows, shares = map(np.concatenate, zip(*parts, strict=True))

    by_squares = objective.is_regression or objective.ranks  # of a probability, that is the Brier score
    answers = tree.value[:, -1].copy() if by_squares else tree.label.astype(np.float64)
    costs = np.empty((0, 0)) if by_squares else objective.cost_table
    targets, try_branches = dataset.target.astype(np.float64), runner(_try_branches, 30 * len(nodes))

    def losses_of(arrivals: NDArray[np.int64]) -> Floats:
        losses, here = (
            np.zeros(len(tree)),
            (nodes[arrivals], rows[arrivals], shares[arrivals] * weights[rows[arrivals]]),
        )
        try_branches(routes, dataset.values, targets, answers, costs, *here, losses)
        return losses

    depths = tree.depth[nodes]
    deepest_first = np.argsort(depths.astype(np.min_scalar_type(tree.depth.max())), kind="stable")[::-1]
    for level in np.split(deepest_first, np.flatnonzero(np.diff(depths[deepest_first])) + 1):
        stop_if_cancelled()
        tests, losses = (
            np.flatnonzero(np.bincount(nodes[level])),
            map_threads(losses_of, _chunks(level), jobs),
        )
        missing_child[tests] = best_children(tree, tests, sum(losses[1:], losses[0]))
    return missing_child


def _chunks(array: Any) -> list[Any]:
    """For threads to share. However many those are, the chunks and so the sums are the same."""
    return np.array_split(array, _CHUNKS if len(array) > _ROWS_WORTH_THREADS else 1)


def _arrivals(list_arrivals: Any, tree: Tree, dataset: Dataset, rows: Any) -> list[list[Any]]:
    """In parts: the node, the row and its share, wherever a row reaches a test of a value that it lacks."""
    parts: list[list[Any]] = []
    room = min(_ARRIVALS_PER_CALL, 8 * len(rows)) + len(tree)
    walk = np.arange(len(tree), dtype=np.int32), np.empty(len(tree), np.int32), np.empty(len(tree))
    while not parts or len(rows):
        stop_if_cancelled()
        found = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
        done, count = list_arrivals(
            tree.routes, tree.column, tree.weight, dataset.values, rows, *walk, *found
        )
        parts.append([each[:count] for each in found])
        rows = rows[done:]
    return parts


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
