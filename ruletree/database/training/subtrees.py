"""The parts of a large tree whose rows fit in memory, each with its rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.database.rows import SqlRows
from ruletree.database.training.fetch import NODES_PER_BATCH, fetch_nodes
from ruletree.database.training.node_counts import summed_upwards
from ruletree.database.tree_paths import BranchPaths
from ruletree.learn.grown import Grown
from ruletree.model.tree import LEAF, Tree


def rows_at_nodes(
    grown: Grown, shares: NDArray[np.float64], counts: NDArray[np.float64]
) -> NDArray[np.float64]:
    """How many rows reach each node, from counts `with_missing`. A spread row is at several leaves."""
    tree = grown.tree
    copies = np.bincount(tree.parent[1:], shares[1:] > 0, len(tree))
    return summed_upwards(tree, grown.levels, counts[:, 0] * np.where(tree.column == LEAF, 1, 1 - copies))


def small_tops(tree: Tree, sizes: NDArray[np.float64], budget: int) -> NDArray[np.int64]:
    """The highest tests whose rows are few enough to fetch."""
    small = sizes * NODES_PER_BATCH <= budget
    return np.flatnonzero(
        small & np.append(True, ~small[tree.parent[1:]]) & (tree.column != LEAF) & (sizes > 0)
    )


def fetched_subtrees(
    rows: SqlRows,
    grown: Grown,
    shares: NDArray[np.float64],
    tops: NDArray[Any],
    sizes: NDArray[np.float64],
    budget: int,
) -> Iterator[list[tuple[int, Grown, Dataset]]]:
    branch_paths, columns = BranchPaths(grown.tree, shares), list(grown.tree.used_columns)
    paths = [branch_paths.path(top) for top in tops.tolist()]
    for batch in fetch_nodes(rows, paths, sizes[tops].astype(int).tolist(), columns, budget):
        work = [
            (int(tops[index]), _below(grown, int(tops[index])), dataset) for index, dataset in batch.items()
        ]
        yield work
        work.clear()


def weights_of(dataset: Dataset) -> NDArray[np.float64]:
    return np.ones(len(dataset)) if dataset.weights is None else dataset.weights


def _below(grown: Grown, top: int) -> Grown:
    """In time that depends on the subtree alone."""
    tree, span = grown.tree, slice(top, grown.tree.end[top])
    starts = tree.table_start[span]
    tabled = np.flatnonzero(starts >= 0)
    entries = slice(0, 0)
    if len(tabled):
        last = tree.schema.columns[tree.column[span][tabled[-1]]]
        entries = slice(starts[tabled[0]], starts[tabled[-1]] + len(last.categories))
    below = replace(
        tree,
        **{name: getattr(tree, name)[span] for name in ("column", "stored_value", "weight", "label")},
        parent=np.maximum(tree.parent[span] - top, -1),
        end=tree.end[span] - top,
        depth=tree.depth[span] - tree.depth[top],
        upper=np.append(np.inf, tree.upper[span][1:]),
        missing_child=np.maximum(tree.missing_child[span] - top, -1),
        table_start=np.where(starts >= 0, starts - entries.start, -1),
        table=tree.table[entries] - top,
    )
    return Grown(below, grown.summaries[span].packed(), grown.objective, grown.node_ids[span])
