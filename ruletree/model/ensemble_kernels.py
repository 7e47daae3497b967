"""Summing the votes of an ensemble's many deep trees.

Where all tests are two-way, siblings are laid side by side, so that a step adds a comparison to an index,
and a leaf leads to itself. Rows then take several steps with nothing to check or to mispredict.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import allocating_kernel, runner, unsigned
from ruletree.model.routing import routing_kernel
from ruletree.model.sparse_rows import COLUMN, as_sparse
from ruletree.model.tree import LEAF, Tree

# Up to here, no number of trees is worth the wait for the compiler.
TEXTBOOK_ROWS = 30

_NODE = np.dtype([("threshold", "f8"), ("first", "u4"), ("column", "u2"), ("missing_go_second", "u2")])
_MISSING_BIT = 63  # the bits below it are categories
_BLOCK_ROWS = 128
_MOST_STEPS_UNCHECKED = 6
_MOST_DENSE_OUTPUTS = 2


class BinaryNodes(NamedTuple):
    steps: NDArray[Any]
    sets: NDArray[np.uint64]  # a bit for each category that takes the second branch
    votes: NDArray[np.float64]  # of one or two outputs
    sparse_votes: tuple[Any, Any, Any]  # of more: where each node's entries start, their outputs and numbers


_laid_out: WeakKeyDictionary[Tree, BinaryNodes | None] = WeakKeyDictionary()


def binary_nodes(tree: Tree, ensemble_size: int) -> BinaryNodes | None:
    """None where the tree is to be routed as it is."""
    # Copying a very wide table row by row would cost more than the faster steps save.
    if len(tree.schema.columns) >= 4 * ensemble_size:
        return None
    if tree not in _laid_out:
        _laid_out[tree] = _lay_out(tree)
    return _laid_out[tree]


def _lay_out(tree: Tree) -> BinaryNodes | None:
    """None for a lone leaf, or if a test has over two branches or more categories than a word has bits."""
    tests = np.flatnonzero(tree.column != LEAF)
    widths = tree.schema.traits.categories[tree.column[tests]]
    if not len(tests) or len(tree) != 2 * len(tests) + 1 or widths.max() > _MISSING_BIT:
        return None
    nodes, seconds = np.zeros(len(tree), np.intp), tree.end[tests + 1]
    nodes[1::2], nodes[2::2] = tests + 1, seconds
    first = np.zeros(len(tree), np.uint32)
    first[tests] = np.arange(1, len(tree), 2)
    column = tree.column.take(nodes)
    steps, is_leaf = np.empty(len(tree), _NODE), column == LEAF
    steps["first"] = first.take(nodes) + is_leaf * np.arange(len(tree), dtype=np.uint32)
    steps["threshold"] = tree.upper.take((nodes + 1) * ~is_leaf)  # the root's is infinite
    steps["column"], steps["missing_go_second"] = (
        np.maximum(column, 0),
        tree.missing_child.take(nodes) > nodes + 1,
    )
    sets = np.zeros(len(tree), np.uint64)
    if len(tabled := np.flatnonzero(tree.table_start >= 0)):
        owner = tree.parent[tree.table]
        bits = (tree.table > owner + 1).astype(np.uint64) << (
            np.arange(len(owner)) - tree.table_start[owner]
        ).astype(np.uint64)
        sets[tabled] = np.add.reduceat(bits, tree.table_start[tabled])
        sets[tabled] |= (tree.missing_child[tabled] > tabled + 1).astype(np.uint64) << np.uint64(_MISSING_BIT)
    return BinaryNodes(
        steps, sets.take(nodes) if len(tabled) else sets[:0].copy(), *_votes(tree, nodes, is_leaf)
    )


def _votes(tree: Tree, nodes: NDArray[np.intp], is_leaf: NDArray[np.bool_]) -> tuple[Any, Any]:
    if tree.stored_value.shape[1] <= _MOST_DENSE_OUTPUTS:
        return tree.value.take(nodes, axis=0), (np.empty(0, np.uint32), np.empty(0, COLUMN), np.empty(0))
    # Only the leaves', and in order, so that they take little of the cache.
    leaves = as_sparse(tree.stored_value)[nodes[is_leaf]].packed()
    starts = np.zeros(len(nodes) + 1, np.uint32)
    starts[1:] = np.append(0, leaves.stops).take(is_leaf.cumsum())
    return np.empty((0, 1)), (starts, leaves.columns, leaves.numbers)


def add_votes(
    trees: Sequence[Tree],
    layouts: Sequence[BinaryNodes | None],
    values: NDArray[np.float64],
    start: int,
    voters: Any,
    scores: NDArray[np.float64],
) -> None:
    """Add each tree's values to the `scores` of the rows from `start` on, where `voters[tree, row]`."""
    span = slice(start, start + len(scores))
    by_row = _by_row(trees[0], values[:, span]) if any(layouts) else np.empty((0, 0))
    leaves, everyone = np.empty(len(scores), np.int32), np.arange(len(scores))
    trips = values.shape[1] * (len(trees) if values.shape[1] > TEXTBOOK_ROWS else 1)
    has_missing = bool(np.isnan(by_row).any())
    for number, (tree, laid_out) in enumerate(zip(trees, layouts, strict=True)):
        depth = int(tree.depth.max())
        if laid_out is None:
            routing_kernel(trips, depth)(tree.routes, values, start, leaves)
            votes = tree.rule_values.take(leaves, axis=0)
            scores += votes if voters is None else votes * voters[number, span, None]
        else:
            rows = everyone if voters is None else np.flatnonzero(voters[number, span])
            stride, vote = min(depth, _MOST_STEPS_UNCHECKED), runner(_add_binary_votes, 2 * depth * trips)
            vote(*laid_out, stride, has_missing, by_row, rows, scores)


def _by_row(tree: Tree, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row's values together. A category's cell holds its bit, and is no number."""
    by_row = values.T.copy()
    # A column that no tree tests may hold anything, or be absent if it comes after all that are tested.
    for column in np.flatnonzero(tree.schema.traits.categories[: len(values)]).tolist():
        codes = np.fmax(np.fmin(values[column], _MISSING_BIT), 0).astype(np.uint64)
        by_row.view(np.uint64)[:, column] = np.uint64(1) << codes
    return by_row


@allocating_kernel
def _add_binary_votes(
    steps: Any,
    sets: Any,
    votes: Any,
    sparse_votes: Any,
    stride: int,
    has_missing: bool,
    by_row: Any,
    rows: Any,
    scores: Any,
) -> None:
    firsts, outputs, numbers = sparse_votes
    cells, width = by_row.ravel(), by_row.shape[1]
    bits, is_plain = cells.view(np.uint64), not has_missing and not len(sets)
    slots, starts = np.empty(_BLOCK_ROWS, np.uint32), np.empty(_BLOCK_ROWS, np.uint32)
    places, reached = np.empty(_BLOCK_ROWS, np.uint32), np.empty(_BLOCK_ROWS, np.uint32)
    # Reading the tree in order brings it into the cache far sooner than the rows' own visits would.
    for at in range(0, len(steps) if 8 * len(rows) > len(steps) else 0, 4):
        reached[at % _BLOCK_ROWS] = steps[at]["first"] * (len(votes) > 0 and votes[at, 0] > 0.0)
        places[at % _BLOCK_ROWS] = len(sets) and sets[at] > 0
        if len(numbers):
            entry = min(firsts[at], len(numbers) - 1)
            slots[at % _BLOCK_ROWS] = outputs[entry] * (numbers[entry] > 0.0)
    for first in range(0, len(rows), _BLOCK_ROWS):
        block = rows[first : first + _BLOCK_ROWS]
        moving = len(block)
        for at in range(moving):
            slots[at], starts[at], places[at] = at, block[at] * width, 0
        while moving:
            for _ in range(stride):
                if is_plain:
                    for at in range(moving):
                        step = steps[places[at]]
                        places[at] = step["first"] + (cells[starts[at] + step["column"]] > step["threshold"])
                else:
                    for at in range(moving):
                        step = steps[places[at]]
                        cell = starts[at] + step["column"]
                        second = (cells[cell] > step["threshold"]) | (
                            np.isnan(cells[cell]) & step["missing_go_second"]
                        )
                        if len(sets):
                            second |= (bits[cell] & sets[places[at]]) != 0
                        places[at] = step["first"] + second
            kept = 0
            for at in range(moving):
                slot, start, place = slots[at], starts[at], places[at]
                reached[slot] = place
                slots[unsigned(kept)], starts[unsigned(kept)], places[unsigned(kept)] = slot, start, place
                kept += int(steps[place]["first"] != place)
            moving = kept
        if len(votes):  # short inner loops are dearer than another pass
            for output in range(scores.shape[1]):
                for at in range(len(block)):
                    scores[unsigned(block[at]), output] += votes[reached[at], output]
        else:
            for at in range(len(block)):
                for entry in range(firsts[reached[at]], firsts[unsigned(reached[at] + 1)]):
                    scores[unsigned(block[at]), unsigned(outputs[unsigned(entry)])] += numbers[
                        unsigned(entry)
                    ]
