"""Node counts for a tree too large to be written as SQL: rows stream past it, and none is kept."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import inlined_kernel, kernel, runner, unsigned
from ruletree.model.routing import Routes, child_taken
from ruletree.model.tree import Tree

POWERS = 5
_MAIN = -(1 << 62)  # the shift of a row that is in no raised branch
_BLOCK, _ROOM_FOR_BLOCKS = 256, 65_536
# A row, or a share of it, on its way down. `shift` turns a node into its line of the sums.
_PIECE = np.dtype([("row", "i4"), ("node", "i4"), ("shift", "i8"), ("weight", "f8")])


class WalkPlan(NamedTuple):
    """Per node. See `node_counts.RaisedBranches`."""

    shares: Any
    onward: Any
    is_main_way: Any  # whether a row that belongs here has anything to add, here or below
    first_line: Any  # of the branch raised at this node, or -1
    missing_share: Any
    takes_siblings: bool
    sums_main_way: bool

    @staticmethod
    def plain(shares: Any) -> WalkPlan:
        nodes = len(shares)
        return WalkPlan(shares, shares, np.ones(nodes, np.bool_), np.full(nodes, -1), shares, False, True)


def walk_rows(
    parts: Iterable[Any], tree: Tree, walk: WalkPlan, node_of_line: NDArray[Any]
) -> NDArray[np.float64]:
    """`parts` hold the tree's used columns, the target and any weight."""
    used, classes = list(tree.used_columns), len(tree.schema.target.classes)
    sums = np.zeros((len(node_of_line), 1 + (classes or POWERS)))
    means = np.empty(0) if classes else tree.value[node_of_line, 0]
    place_of = np.zeros(len(tree.schema.columns), np.int64)
    place_of[used] = range(len(used))
    most_pieces = 2 * int(np.bincount(tree.parent[1:]).max(initial=1))  # that one piece breaks into
    stack = np.empty(_ROOM_FOR_BLOCKS + 2 * len(tree) + len(node_of_line), _PIECE)
    scratch = stack, np.empty(_BLOCK, _PIECE), np.empty(_BLOCK, np.int64), most_pieces
    for part in parts:
        weights = part[-1] if len(part) > len(used) + 1 else np.ones(part.shape[1])
        runner(_walk, 60 * part.shape[1])(
            tree.routes, walk, part, place_of, part[len(used)], weights, means, *scratch, sums
        )
    return sums


@kernel
def _walk(
    routes: Routes,
    walk: WalkPlan,
    values: Any,
    place_of: Any,
    targets: Any,
    weights: Any,
    means: Any,
    stack: Any,
    block: Any,
    moving: Any,
    most_pieces: int,
    sums: Any,
) -> None:
    """Depth first, a block of pieces at a time; as the stack fills, one at a time, for which it has room."""
    started = pending = 0
    while pending or started < len(targets):
        while pending < _BLOCK and started < len(targets):
            _put(stack, pending, started, 0, _MAIN, weights[started])
            started, pending = started + 1, pending + 1
        size = min(_BLOCK, pending, max((_ROOM_FOR_BLOCKS - pending) // most_pieces, 1))
        pending -= size
        for place in range(size):
            piece = stack[pending + place]
            _put(block, place, piece["row"], piece["node"], piece["shift"], piece["weight"])
        _follow_known_values(routes, walk.sums_main_way, values, place_of, block, size, moving)
        for place in range(size):
            piece = block[place]
            node, is_main = piece["node"], piece["shift"] == _MAIN
            column = routes.steps[node]["column"]
            if column >= 0:
                pending = _divide(routes, walk, piece, values[place_of[column], piece["row"]], stack, pending)
            if walk.sums_main_way if is_main else column < 0:
                line = node + (0 if is_main else piece["shift"])
                _add(sums, line, targets[piece["row"]], piece["weight"], means)


@inlined_kernel
def _put(pieces: Any, place: int, row: int, node: int, shift: int, weight: float) -> None:
    piece = pieces[place]
    piece["row"], piece["node"], piece["shift"], piece["weight"] = row, node, shift, weight


@kernel
def _follow_known_values(
    routes: Routes, moves_main: bool, values: Any, place_of: Any, block: Any, size: int, moving: Any
) -> None:
    """Down to a leaf or a missing value. All move a step at a time, so that none waits for the memory."""
    count = 0
    for place in range(size):
        moving[count] = place
        if moves_main or block[place]["shift"] != _MAIN:
            count += int(routes.steps[block[place]["node"]]["column"] >= 0)
    while count:
        kept = 0
        for index in range(count):
            place = moving[index]
            piece = block[unsigned(place)]
            column = routes.steps[unsigned(piece["node"])]["column"]
            value = values[unsigned(place_of[unsigned(column)]), unsigned(piece["row"])]
            if value == value:
                child = child_taken(routes, piece["node"], value)
                piece["node"], moving[unsigned(kept)] = child, place
                kept += int(routes.steps[unsigned(child)]["column"] >= 0)
        count = kept


@inlined_kernel
def _divide(routes: Routes, walk: WalkPlan, piece: Any, value: float, stack: Any, pending: int) -> int:
    """Stack what goes on from a test: the piece or its shares, and a copy for each raised branch."""
    row, node, shift, weight = piece["row"], piece["node"], piece["shift"], piece["weight"]
    taken, child = child_taken(routes, node, value) if value == value else -1, node + 1
    while child < routes.end[node]:
        share = walk.shares[child] if shift == _MAIN else walk.onward[child]
        share = share if taken < 0 else 1.0 * (taken == child)
        if share > 0.0 and (shift != _MAIN or walk.is_main_way[child]):
            _put(stack, pending, row, child, shift, weight * share)
            pending += 1
        if shift == _MAIN and walk.first_line[child] >= 0:
            share = walk.missing_share[child] if taken < 0 else 1.0 * (walk.takes_siblings and taken != child)
            if share > 0.0:
                _put(stack, pending, row, child, walk.first_line[child] - child, weight * share)
                pending += 1
        child = routes.end[child]
    return pending


@inlined_kernel
def _add(sums: Any, line: int, target: float, weight: float, means: Any) -> None:
    sums[line, 0] += 1.0
    if len(means):
        for power in range(POWERS):
            sums[line, 1 + power] += weight
            weight *= target - means[line]
    else:
        sums[line, 1 + int(target)] += weight
