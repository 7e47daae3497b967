"""Node counts: rows summed by where a finished tree sends them.

A line of sums is the number of rows, and then the class weights or Σ w·dᵏ for k = 0 to 4, where d is the
target less the node's mean.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.database import routing
from ruletree.database.routing import Path, PathStep, encoded, in_queries, routed
from ruletree.database.rows import SqlRows
from ruletree.database.training.streamed_counts import POWERS, Walk, walk_rows
from ruletree.model.tree import LEAF, Tree

Floats = NDArray[np.float64]


class RaisedBranches(NamedTuple):
    """Rows that reach the parent of each of `tops` are sent down it, though they do not belong there."""

    tops: NDArray[Any]
    takes_siblings: bool  # or else only the rows with a missing value
    missing_shares: Floats  # per top
    onward: Floats  # per node: its share of a missing value, once a row is in a raised branch


def spread_shares(tree: Tree) -> Floats:
    """Per node, its share of a missing value at its parent, as training spreads it."""
    above = tree.weight[tree.parent]
    has_missing = np.isnan(tree.schema.traits.fills[tree.column[tree.parent]])
    return np.where(has_missing, tree.weight / np.where(above > 0, above, 1), predicted_shares(tree))


def predicted_shares(tree: Tree) -> Floats:
    """The same, as prediction sends it."""
    return (tree.missing_child[tree.parent] == np.arange(len(tree))).astype(np.float64)


def is_too_large_for_sql(tree: Tree, budget: int) -> bool:
    return budget > 0 and len(tree.leaves) > routing.MOST_ENDS


def count_at_nodes(
    rows: SqlRows, tree: Tree, shares: Floats, budget: int, with_missing: bool = False
) -> Floats:
    """Per node: at a leaf, the rows that arrive; at a test, `with_missing`, those that have a missing value
    there."""
    everyone = np.arange(len(tree))
    if is_too_large_for_sql(tree, budget):
        sums = walk_rows(rows, tree, Walk.plain(shares), everyone)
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
        forks = np.bincount(tree.parent[tops], minlength=len(tree)) > 0
        walk = Walk(
            shares,
            raised_branches.onward,
            forks,
            start_of,
            missing_share,
            raised_branches.takes_siblings,
            False,
        )
        return np.split(walk_rows(rows, tree, walk, nodes), starts[1:-1])
    branch_paths, onward, ends = BranchPaths(tree, shares), BranchPaths(tree, raised_branches.onward), {}
    for top, start, share in zip(
        tops, starts.tolist(), raised_branches.missing_shares.tolist(), strict=False
    ):
        parent = int(tree.parent[top])
        others = branch_paths.step(top).conditions[0].complement() if raised_branches.takes_siblings else ()
        to_top = (*branch_paths.path(parent), branch_paths.aside(parent, others, share))
        for leaf in (top + np.flatnonzero(tree.column[top : tree.end[top]] == LEAF)).tolist():
            ends[start + leaf - top] = (*to_top, *onward.path(leaf, top))
    return np.split(_sum_at(rows, tree, ends, nodes), starts[1:-1])


class BranchPaths:
    """A tree's branches as PathSteps."""

    def __init__(self, tree: Tree, shares: Floats) -> None:
        self._tree, self._shares = tree, shares
        self._steps: dict[int, PathStep] = {}

    def step(self, node: int) -> PathStep:
        if node not in self._steps:
            parent = int(self._tree.parent[node])
            branches, column = self._tree.branches(parent), int(self._tree.column[parent])
            is_exclusive = sum(self._shares[child] > 0 for child, _ in branches) <= 1
            for child, test in branches:
                self._steps[child] = PathStep(
                    column, (as_encoded(column, test),), float(self._shares[child]), is_exclusive
                )
        return self._steps[node]

    def path(self, node: int, top: int = 0) -> Path:
        steps = []
        while node != top:
            steps.append(self.step(node))
            node = int(self._tree.parent[node])
        return tuple(reversed(steps))

    def aside(self, node: int, conditions: Sequence[Condition], missing_share: float) -> PathStep:
        """A step from a test that is none of its branches."""
        own = self.step(node + 1).conditions[0]
        nothing = (
            Interval(own.field, np.inf) if isinstance(own, Interval) else CategorySet(own.field, frozenset())
        )
        return PathStep(int(self._tree.column[node]), tuple(conditions) or (nothing,), missing_share, False)


def as_encoded(column: int, test: Condition) -> Condition:
    if isinstance(test, Interval):
        return Interval(encoded(column, 0), test.low, test.high, test.includes_missing)
    return CategorySet(encoded(column, len(test.field.categories)), test.codes, test.includes_missing)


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
