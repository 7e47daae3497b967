"""Node counts for a tree too large to be written as SQL: rows stream past it, and none is kept."""

from __future__ import annotations

from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner
from ruletree.database.rows import SqlRows
from ruletree.model.routing import Routes, child_taken
from ruletree.model.tree import Tree

POWERS = 5
_MAIN = -(1 << 62)  # the shift of a row that is in no raised branch


class Walk(NamedTuple):
    """Per node. See `node_counts.RaisedBranches`."""

    shares: Any
    onward: Any
    has_raised: Any
    first_line: Any  # of the branch raised at this node, or -1
    missing_share: Any
    takes_siblings: bool
    sums_main_way: bool

    @staticmethod
    def plain(shares: Any) -> Walk:
        return Walk(
            shares, shares, np.zeros(len(shares), np.bool_), np.zeros(0, np.int64), shares, False, True
        )


def walk_rows(rows: SqlRows, tree: Tree, walk: Walk, node_of_line: NDArray[Any]) -> NDArray[np.float64]:
    used, classes = list(tree.used_columns), len(tree.schema.target.classes)
    sums = np.zeros((len(node_of_line), 1 + (classes or POWERS)))
    means = np.empty(0) if classes else tree.value[node_of_line, 0]
    place_of = np.zeros(len(tree.schema.columns), np.int64)
    place_of[used] = range(len(used))
    room = 2 * len(tree) + len(node_of_line)
    stack = np.empty(room, np.int32), np.empty(room, np.int64), np.empty(room)
    with closing(rows.engine.stream(rows.select(used))) as parts:
        for part in parts:
            weights = part[-1] if rows.weight else np.ones(part.shape[1])
            runner(_walk, 60 * part.shape[1])(
                tree.routes, walk, part, place_of, part[len(used)], weights, means, *stack, sums
            )
    return sums


@kernel
def _walk(
    routes: Routes,
    walk: Walk,
    values: Any,
    place_of: Any,
    targets: Any,
    weights: Any,
    means: Any,
    nodes: Any,
    shifts: Any,
    parts: Any,
    sums: Any,
) -> None:
    """The stack holds the parts of one row: a node, what turns a node into its line, and a weight."""
    for row in range(len(targets)):
        nodes[0], shifts[0], parts[0], pending = 0, _MAIN, weights[row], 1
        while pending:
            pending -= 1
            node, shift, weight = nodes[pending], shifts[pending], parts[pending]
            column, taken = routes.steps[node]["column"], -1
            if column >= 0:
                value = values[place_of[column], row]
                if value == value:
                    taken = child_taken(routes, node, value)
                    nodes[pending] = taken
                    pending += 1
                forks = shift == _MAIN and walk.has_raised[node]
                child = node + 1 if taken < 0 or forks else routes.end[node]
                while child < routes.end[node]:
                    share = walk.shares[child] if shift == _MAIN else walk.onward[child]
                    if taken < 0 and share > 0.0:
                        nodes[pending], shifts[pending], parts[pending] = child, shift, weight * share
                        pending += 1
                    if forks and walk.first_line[child] >= 0:
                        share = (
                            walk.missing_share[child]
                            if taken < 0
                            else 1.0 * (walk.takes_siblings and taken != child)
                        )
                        if share > 0.0:
                            nodes[pending], parts[pending] = child, weight * share
                            shifts[pending] = walk.first_line[child] - child
                            pending += 1
                    child = routes.end[child]
            if taken < 0 and (walk.sums_main_way if shift == _MAIN else column < 0):
                line = node + (0 if shift == _MAIN else shift)
                sums[line, 0] += 1.0
                if len(means):
                    for power in range(POWERS):
                        sums[line, 1 + power] += weight
                        weight *= targets[row] - means[line]
                else:
                    sums[line, 1 + int(targets[row])] += weight
