"""Path-dependent TreeSHAP by Gauss-Legendre quadrature, in time linear in the nodes.

On a leaf's path, let z be the share of the training weight that a column's tests let through, and o be 1 if
the row passes them and 0 if not. With f(t) = z (1 - t) + o t for each column, the leaf adds to one column

    vote * integral from 0 to 1 of  (o - z) / f(t) * (the product of every column's f(t)).

That is a polynomial, which half as many points as the path has columns integrate exactly. The product is
carried down the tree, and its sum over the leaves back up. Where a column is tested again, the branch adds
its own (o - z) / f(t) less the earlier one's, so each leaf ends up with the last. A block of rows takes each
branch together, in loops that the processor runs several rows at a time.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import inlined_kernel, kernel

# What a branch's column has done to a row. They are floats so as to be as wide as the numbers beside them.
_FAILED_EARLIER, _PASSES, _FAILS = 0.0, 1.0, 2.0


class ShapleyNodes(NamedTuple):
    """The nodes of all the trees in preorder, each with the branch that leads to it."""

    depth: NDArray[np.int32]
    column: NDArray[np.int32]
    low: NDArray[np.float64]  # NaN for a first range
    high: NDArray[np.float64]
    takes_missing: NDArray[np.bool_]
    table_start: NDArray[np.int64]  # -1 for a range
    place: NDArray[np.int32]  # in its own tree, as `table` gives it
    table: NDArray[np.int32]
    is_leaf: NDArray[np.bool_]
    share: NDArray[np.float64]  # of its parent's weight
    # `link_branches` fills in these.
    earlier_depth: NDArray[np.int32]  # of the last branch above it on the same column; 0 for none
    earlier_share: NDArray[np.float64]  # z, before this branch
    reach: NDArray[np.float64]  # the share of the root's weight
    columns_above: NDArray[np.int32]  # the different columns on its path


class ShapleyWorkspace(NamedTuple):
    path: NDArray[np.int64]  # [depth]: the node
    states: NDArray[np.float64]  # [depth, row]
    products: NDArray[np.float64]  # [depth, point, row]
    sums: NDArray[np.float64]  # [depth, point, row]: over the leaves below, the vote times the product


@kernel
def link_branches(branches: ShapleyNodes, path: Any, last_depth: Any) -> None:
    """`last_depth`, by column, starts as zeros."""
    top = 0
    for node in range(len(branches.depth)):
        depth = branches.depth[node]
        while top >= max(depth, 1):
            last_depth[branches.column[path[top]]] = branches.earlier_depth[path[top]]
            top -= 1
        path[depth], top = node, depth
        branches.earlier_depth[node], branches.earlier_share[node] = 0, 1.0
        branches.reach[node], branches.columns_above[node] = 1.0, 0
        if depth:
            parent, earlier = path[depth - 1], last_depth[branches.column[node]]
            last_depth[branches.column[node]], branches.earlier_depth[node] = depth, earlier
            if earlier:
                above = path[earlier]
                branches.earlier_share[node] = branches.earlier_share[above] * branches.share[above]
            branches.reach[node] = branches.reach[parent] * branches.share[node]
            branches.columns_above[node] = branches.columns_above[parent] + (earlier == 0)


@kernel
def add_shapley_values(
    branches: ShapleyNodes,
    votes: Any,
    trees: Any,
    rules: Any,
    values: Any,
    space: ShapleyWorkspace,
    found: Any,
) -> None:
    """For one block of rows, add to `found[column, row]`.

    Each of `trees` is its first node, its end, and the start and the end of its points in `rules`, which has
    the points and their weights.
    """
    space.states[0, :] = _PASSES
    space.products[0, :, :] = 1.0
    for tree in range(len(trees)):
        first, stop = trees[tree, 0], trees[tree, 1]
        rule, top = rules[trees[tree, 2] : trees[tree, 3]], 0
        for node in range(first + 1, stop + 1):
            depth = branches.depth[node] if node < stop else 1
            while top >= depth:
                _ascend(branches, space.path[top], 1.0, space.sums[top], rule, space, found)
                top -= 1
            if node == stop:
                break
            _test(branches, node, values[branches.column[node]], space.states)
            if not branches.is_leaf[node]:
                _descend(branches, node, rule, space)
                space.path[depth], top = node, depth
            elif votes[node] != 0.0:
                _ascend(branches, node, votes[node], space.products[depth - 1], rule, space, found)


@inlined_kernel
def _test(branches: ShapleyNodes, node: int, cells: Any, states: Any) -> None:
    earlier, state = states[branches.earlier_depth[node]], states[branches.depth[node]]
    low, high, start = branches.low[node], branches.high[node], branches.table_start[node]
    if_missing = _PASSES if branches.takes_missing[node] else _FAILS
    if start < 0:
        for row in range(len(state)):
            cell = cells[row]
            outcome = _PASSES if (cell <= high) & (not cell <= low) else _FAILS
            outcome = outcome if cell == cell else if_missing
            state[row] = outcome if earlier[row] == _PASSES else _FAILED_EARLIER
    else:
        children, place = branches.table[start:], branches.place[node]
        for row in range(len(state)):
            cell = cells[row]
            outcome = _PASSES if children[int(cell if cell == cell else 0.0)] == place else _FAILS
            outcome = outcome if cell == cell else if_missing
            state[row] = outcome if earlier[row] == _PASSES else _FAILED_EARLIER


@inlined_kernel
def _by_state(state: float, failed_earlier: float, passes: float, fails: float) -> float:
    outcome = passes if state == _PASSES else fails
    return failed_earlier if state == _FAILED_EARLIER else outcome


@inlined_kernel
def _descend(branches: ShapleyNodes, node: int, rule: Any, space: ShapleyWorkspace) -> None:
    depth, share, before = branches.depth[node], branches.share[node], branches.earlier_share[node]
    state = space.states[depth]
    for point in range(len(rule)):
        t = rule[point, 0]
        undo, failing = 1 / (before * (1 - t) + t), before * share * (1 - t)
        passes, fails = (failing + t) * undo, failing * undo
        above, product = space.products[depth - 1, point], space.products[depth, point]
        for row in range(len(state)):
            product[row] = above[row] * _by_state(state[row], share, passes, fails)
        space.sums[depth, point, :] = 0.0


@inlined_kernel
def _ascend(
    branches: ShapleyNodes, node: int, vote: float, below: Any, rule: Any, space: ShapleyWorkspace, found: Any
) -> None:
    """`below` has the node's sums, or for a leaf its parent's products, which lack the leaf's factor."""
    depth, share, before = branches.depth[node], branches.share[node], branches.earlier_share[node]
    state, total = space.states[depth], found[branches.column[node]]
    for point in range(len(rule)):
        t, weight = rule[point, 0], rule[point, 1]
        undo, failing = 1 / (before * (1 - t) + t), before * share * (1 - t)
        if_passes = weight * ((1 - before * share) / (failing + t) - (1 - before) * undo)
        if_fails = weight * (-1 / (1 - t) - (1 - before) * undo)
        own, above = below[point], space.sums[depth - 1, point]
        if branches.is_leaf[node]:
            earlier, passes, fails = vote * share, vote * (failing + t) * undo, vote * failing * undo
            for row in range(len(state)):
                term = own[row] * _by_state(state[row], earlier, passes, fails)
                total[row] += term * _by_state(state[row], 0.0, if_passes, if_fails)
                above[row] += term
        else:
            for row in range(len(state)):
                term = own[row]
                total[row] += term * _by_state(state[row], 0.0, if_passes, if_fails)
                above[row] += term
