"""Optimal pruning by dynamic programming: the subtree of least cost, given a cost per leaf and test."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner
from ruletree.data.dataset import Floats
from ruletree.learn.splitting.criteria import RELATIVE_TIE


def least_costs(
    parent: NDArray[Any], as_leaf: Floats, test: Floats
) -> tuple[NDArray[np.bool_], Floats, Floats]:
    """Per node: whether a leaf costs no more, its least cost, and its children's. Parents must come first.

    `test` is infinite where there is none.
    """
    cut, cost, children = np.zeros(len(parent), np.bool_), np.zeros(len(parent)), np.zeros(len(parent))
    runner(_add_up, 2 * len(parent))(
        parent.astype(np.int32), as_leaf.copy(), test.copy(), cut, cost, children
    )
    return cut, cost, children


@kernel
def _add_up(parent: Any, as_leaf: Any, test: Any, cut: Any, cost: Any, children: Any) -> None:
    for node in range(len(parent) - 1, -1, -1):
        as_subtree = test[node] + children[node]
        cut[node] = as_leaf[node] <= as_subtree * (1 + RELATIVE_TIE)
        cost[node] = as_leaf[node] if cut[node] else as_subtree
        if node:
            children[parent[node]] += cost[node]
