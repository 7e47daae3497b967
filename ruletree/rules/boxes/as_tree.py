"""The tree whose leaves, in order, are some disjoint rules."""

from itertools import accumulate, pairwise
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition
from ruletree.model.builder import TreeBuilder
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.rules.boxes.space import Box, ColumnCells, Space


class Subtree(NamedTuple):
    parent: int | None
    condition: Condition | None
    rules: slice


def tree_shape(space: Space, boxes: list[Box]) -> list[Subtree] | None:
    """The nodes, parents first. None unless cutting one column at a time gives exactly these boxes."""
    nodes, reached = [Subtree(None, None, slice(0, len(boxes)))], [space.everything]
    if not all(map(space.is_inhabited, boxes)):
        return None
    for node, (_, _, rules) in enumerate(nodes):  # which grows
        own, box = boxes[rules], reached[node]
        if own == [box]:
            continue
        for axis in space.axes_of(space.columns_outside(box, own[0])):
            if branches := _branches(axis, box, own):
                break
        else:
            return None
        for cells, start, stop in branches:
            nodes.append(Subtree(node, axis.condition(cells), slice(rules.start + start, rules.start + stop)))
            reached.append(box & (cells | ~axis.cells))
    return nodes


def _branches(axis: ColumnCells, box: Box, boxes: list[Box]) -> list[tuple[int, int, int]]:
    """Runs of boxes that share no cell of one column, each with its part of that column."""
    cells = [each & axis.cells for each in boxes]
    before, after = list(accumulate(cells, or_)), list(accumulate(reversed(cells), or_))[::-1]
    ends = [0, *(at for at in range(1, len(cells)) if not before[at - 1] & after[at]), len(cells)]
    if len(ends) == 2 or before[-1] != box & axis.cells:
        return []
    parts = [before[stop - 1] & after[start] for start, stop in pairwise(ends)]
    # A test shares out the whole column, even what cannot reach it.
    spare = axis.cells ^ before[-1]
    if axis.is_ordered:
        values = [part & axis.values for part in parts]
        ranged = values if values[-1] else values[:-1]
        if not all(ranged) or ranged != sorted(ranged) or any(len(axis.runs(each)) > 1 for each in ranged):
            return []
        above = spare & axis.values & -ranged[0]
        parts[len(ranged) - 1] |= above
        spare ^= above
    parts[0] |= spare
    return [(part, *span) for part, span in zip(parts, pairwise(ends), strict=True)]


def shaped_tree(nodes: list[Subtree], rules: RuleList, weights: NDArray[np.float64]) -> Tree:
    """With the answers of `rules`, and at each test the weighted mean of those below."""
    builder = TreeBuilder(rules.schema)
    for parent, condition, below in nodes:
        values, own = rules.rule_values[below], weights[below]
        if len(own) == 1:
            builder.add(parent, condition, values[0].tolist(), own[0], int(rules.rule_labels[below.start]))
        else:
            mean = np.average(values, axis=0, weights=own if own.any() else None)
            builder.add(parent, condition, mean.tolist(), own.sum())
    return builder.build()
