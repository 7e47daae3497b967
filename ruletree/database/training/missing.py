"""Default directions: the one branch that missing values take at prediction, from node counts."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.database.rows import SqlRows
from ruletree.database.training.node_counts import (
    RaisedBranches,
    count_at_nodes,
    count_raised,
    is_too_large_for_sql,
)
from ruletree.database.training.subtrees import fetched_subtrees, rows_at_nodes, small_tops, weights_of
from ruletree.database.tree_paths import predicted_shares, spread_shares
from ruletree.learn.grown import Grown, best_children
from ruletree.learn.memory.missing import best_missing_children
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.tree import LEAF
from ruletree.threads import map_threads


def missing_children(rows: SqlRows, grown: Grown, budget: int, jobs: int | None) -> NDArray[np.int32]:
    """See `Source.missing_children`. A pass settles the tests that have no unsettled one below them."""
    tree, shares = grown.tree, spread_shares(grown.tree)
    found = count_at_nodes(rows, tree, shares, budget, with_missing=True)
    missing_child, unsettled = tree.missing_child.copy(), (found[:, 0] > 0) & (tree.column != LEAF)

    def settle_in_memory(work: tuple[int, Grown, Dataset]) -> None:
        top, below, dataset = work
        span, chosen = slice(top, tree.end[top]), best_missing_children(below, dataset, weights_of(dataset))
        missing_child[span], unsettled[span] = np.where(chosen < 0, -1, chosen + top), False

    if is_too_large_for_sql(tree, budget):
        sizes = rows_at_nodes(grown, shares, found)
        for batch in fetched_subtrees(rows, grown, shares, small_tops(tree, sizes, budget), sizes, budget):
            map_threads(settle_in_memory, batch, jobs)

    while unsettled.any():
        running = np.append(0, np.cumsum(unsettled))
        is_ready = unsettled & (running[tree.end] == running[1:])
        current = replace(tree, missing_child=missing_child)
        tops = np.flatnonzero(is_ready[tree.parent[1:]]) + 1
        raised_branches = RaisedBranches(tops, False, np.ones(len(tops)), predicted_shares(current))
        losses = np.zeros(len(tree))
        for top, sums in zip(
            tops.tolist(), count_raised(rows, current, shares, raised_branches, budget), strict=True
        ):
            below = slice(top, tree.end[top])
            if grown.objective.is_regression:
                losses[top] = sums[:, 3].sum()
            elif grown.objective.ranks:  # the Brier score
                losses[top] = (sums[:, 1:] * (1 - tree.value[below]) ** 2).sum()
            else:
                losses[top] = grown.objective.losses(SparseRows.of(sums[:, 1:]), tree.label[below]).sum()
        missing_child[is_ready] = best_children(tree, np.flatnonzero(is_ready), losses)
        unsettled &= ~is_ready
    return missing_child
