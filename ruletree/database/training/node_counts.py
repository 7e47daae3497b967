"""Node counts: rows summed by where a finished tree sends them.

A line of sums is the number of rows, and then the class weights or Σ w·dᵏ for k = 0 to 4, where d is the
target less the node's mean.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.database import routing
from ruletree.database.routing import Path, in_queries, routed
from ruletree.database.rows import SqlRows
from ruletree.database.training.streamed_counts import POWERS, WalkPlan, walk_rows
from ruletree.database.tree_paths import BranchPaths
from ruletree.model.tree import LEAF, Tree


class RaisedBranches(NamedTuple):
    """Rows that reach the parent of each of `tops` are sent down it, though they do not belong there."""

    tops: NDArray[Any]
    takes_siblings: bool  # or else only the rows with a missing value
    missing_shares: Floats  # per top
    onward: Floats  # per node: its share of a missing value, once a row is in a raised branch


def is_too_large_for_sql(tree: Tree, budget: int) -> bool:
    return budget > 0 and len(tree.leaves) > routing.MOST_ENDS


def count_at_nodes(
    rows: SqlRows, tree: Tree, shares: Floats, budget: int, with_missing: bool = False
) -> Floats:
    """Per node: at a leaf, the rows that arrive; at a test, `with_missing`, those that have a missing value
    there."""
    everyone = np.arange(len(tree))
    if is_too_large_for_sql(tree, budget):
        sums = _walked(rows, tree, WalkPlan.plain(shares), everyone)
        return sums if with_missing else sums * (tree.column == LEAF)[:, None]
    branch_paths = BranchPaths(tree, shares)
    ends = {leaf: branch_paths.path(leaf) for leaf in tree.leaves.tolist()}
    for node in np.flatnonzero(tree.column != LEAF).tolist() if with_missing else ():
        if tree.schema.columns[tree.column[node]].has_missing:
            ends[node] = (*branch_paths.path(node), branch_paths.aside(node, (), 1.0))
    return _sum_at(rows, tree, dict(sorted(ends.items())), everyone)


def count_raised(
    rows: SqlRows, tree: Tree, shares: Floats, raised_branches: RaisedBranches, budget: int
) -> list[Floats]:
    """Per raised branch, and per node of its top's subtree: the rows that it brings to a leaf."""
    tops = raised_branches.tops.tolist()
    nodes = np.concatenate([np.arange(top, tree.end[top]) for top in tops])
    starts = np.append(0, np.cumsum(tree.end[tops] - raised_branches.tops))
    if budget > 0 and np.count_nonzero(tree.column[nodes] == LEAF) > routing.MOST_ENDS:
        start_of, missing_share = np.full(len(tree), -1), np.zeros(len(tree))
        start_of[tops], missing_share[tops] = starts[:-1], raised_branches.missing_shares
        forks = np.append(0, np.cumsum(np.bincount(tree.parent[tops], minlength=len(tree))))
        leads_to_one = forks[tree.end] > forks[:-1]
        onward, takes_siblings = raised_branches.onward, raised_branches.takes_siblings
        walk = WalkPlan(shares, onward, leads_to_one, start_of, missing_share, takes_siblings, False)
        return np.split(_walked(rows, tree, walk, nodes), starts[1:-1])
    branch_paths, raised_paths, ends = (
        BranchPaths(tree, shares),
        BranchPaths(tree, raised_branches.onward),
        {},
    )
    for top, start, share in zip(
        tops, starts.tolist(), raised_branches.missing_shares.tolist(), strict=False
    ):
        parent = int(tree.parent[top])
        others = branch_paths.step(top).conditions[0].complement() if raised_branches.takes_siblings else ()
        to_top = (*branch_paths.path(parent), branch_paths.aside(parent, others, share))
        for leaf in (top + np.flatnonzero(tree.column[top : tree.end[top]] == LEAF)).tolist():
            ends[start + leaf - top] = (*to_top, *raised_paths.path(leaf, top))
    return np.split(_sum_at(rows, tree, ends, nodes), starts[1:-1])


def _walked(rows: SqlRows, tree: Tree, walk: WalkPlan, node_of_line: NDArray[Any]) -> Floats:
    with closing(rows.engine.stream(rows.select(tree.used_columns))) as parts:
        return walk_rows(parts, tree, walk, node_of_line)


def _sum_at(rows: SqlRows, tree: Tree, ends: dict[int, Path], node_of_line: NDArray[Any]) -> Floats:
    classes, engine = len(tree.schema.target.classes), rows.engine
    sums = np.zeros((len(node_of_line), 1 + (classes or POWERS)))
    all_lines, paths = np.array(list(ends)), list(ends.values())
    for run in in_queries(engine, paths):
        (source, is_weighted), lines = routed(rows, paths[run], []), all_lines[run]
        weight = "w" if is_weighted else "1"
        if classes:
            sql = f"SELECT n, y, COUNT(*) AS r, SUM({weight}) AS s FROM ({source}) reached GROUP BY n, y"
            end, label, count, total = engine.numbers(sql)
            np.add.at(sums[:, 0], lines[end.astype(np.intp)], count)
            sums[lines[end.astype(np.intp)], 1 + label.astype(np.intp)] = total
        else:
            powers = ", ".join(f"SUM({weight}{' * d' * power}) AS s{power}" for power in range(POWERS))
            mean = engine.lookup(tree.value[node_of_line[lines], 0].tolist(), "n")
            centred = f"SELECT *, y - {mean} AS d FROM ({source}) reached"
            found = engine.numbers(f"SELECT n, COUNT(*) AS r, {powers}\nFROM ({centred}) centred GROUP BY n")
            sums[lines[found[0].astype(np.intp)]] = found[1:].T
    return sums


def summed_upwards(tree: Tree, levels: Sequence[NDArray[np.int64]], at_nodes: Floats) -> Floats:
    """Each node's own line plus those of all below it, without the rounding of a running total."""
    sums = at_nodes.copy()
    for level in reversed(levels[1:]):
        np.add.at(sums, tree.parent[level], sums[level])
    return sums
