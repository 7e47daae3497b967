"""C4.5's error-based pruning with subtree raising. One pass of counts holds until a raise moves rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.database.rows import SqlRows
from ruletree.database.training.node_counts import (
    RaisedBranches,
    count_at_nodes,
    count_raised,
    is_too_large_for_sql,
    summed_upwards,
)
from ruletree.database.training.subtrees import fetched_subtrees, rows_at_nodes, small_tops, weights_of
from ruletree.database.tree_paths import spread_shares
from ruletree.learn.grown import Grown, heaviest_children
from ruletree.learn.memory.subtree_raising import pruned_nodes
from ruletree.learn.pruning.error import leaf_estimates
from ruletree.learn.pruning.pessimistic_error import (
    KEEP,
    PRUNE,
    RAISE,
    STEP,
    decide,
    steps_from,
)
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.trace import PruningStep
from ruletree.model.tree import LEAF
from ruletree.threads import map_threads

_SETTLED_SHARE = 1e-11


class ErrorBasedPruning:
    """`settled[node_ids]` says that a node's subtree is pruned, for the rows that it now has."""

    def __init__(
        self, rows: SqlRows, confidence: float, steps: list[PruningStep] | None, budget: int, jobs: int | None
    ) -> None:
        self._rows, self._steps, self._budget, self._jobs = rows, steps, budget, jobs
        self._confidence = confidence

    def prune(self, grown: Grown) -> Grown:
        self._settled = np.zeros(grown.node_ids.max() + 1, np.bool_)
        has_missing = any(column.has_missing for column in grown.tree.used_fields)
        rows_moved = has_missing  # pruning spreads missing values, even if the growth did not
        while rows_moved or self._open(grown).any():
            if is_too_large_for_sql(grown.tree, self._budget):
                grown = self._prune_small_subtrees(grown, rows_moved)
            elif rows_moved:
                grown = self._recounted(grown, 0)[0]
            grown, rows_moved = self._decide_upwards(grown)
        return grown

    def _open(self, grown: Grown) -> NDArray[np.bool_]:
        return ~self._settled[grown.node_ids] & (grown.tree.column != LEAF)

    def _recounted(self, grown: Grown, budget: int) -> tuple[Grown, Any, Any]:
        """With the summaries of the rows now there; their shares of missing values; and how many the rows
        are.

        A node's shares follow from the shares above it, so each pass settles at least one more level.
        Subtrees that fit the `budget` are left to settle in memory.
        """
        tree, shares = grown.tree, spread_shares(grown.tree)
        above, is_leaf = tree.parent, tree.column == LEAF
        branches = np.bincount(above[1:], minlength=len(tree))
        shares[(tree.weight[above] <= 0) & (shares == 0)] = 1.0  # any share, so that no row is lost
        shares /= np.maximum(np.bincount(above[1:], shares[1:], len(tree)), 1e-300)[above]
        for _ in grown.levels:
            found = count_at_nodes(self._rows, tree, shares, self._budget, with_missing=True)
            summaries = summed_upwards(tree, grown.levels, found[:, 1:] * is_leaf[:, None])
            sizes = rows_at_nodes(grown, shares, found)
            missing_rows = found[above, 0]
            missing_weight = found[above, 1:].sum(axis=1)
            known = np.maximum(summaries.sum(axis=1) - shares * missing_weight, 0.0) * (
                sizes > (shares > 0) * missing_rows
            )
            all_known = np.bincount(above[1:], known[1:], len(tree))[above]
            due = np.where(
                all_known > 0,
                known / np.where(all_known > 0, all_known, 1),
                1 / np.maximum(branches[above], 1),
            )
            # A settled test has its shares already, and would lose them while those above it still move.
            may_move = (missing_rows > 0) & ~self._settled[grown.node_ids[above]]
            matters = may_move & (above >= 0)
            matters[matters] = _outside(tree, small_tops(tree, sizes, budget))[above[matters]]
            if ((np.abs(due - shares) <= _SETTLED_SHARE) & ((due > 0) == (shares > 0)))[matters].all():
                break
            shares = np.where(may_move, due, shares)
        return (
            grown.with_stand_ins(np.arange(len(tree), dtype=np.int32), tree.column, SparseRows.of(summaries)),
            shares,
            sizes,
        )

    def _prune_small_subtrees(self, grown: Grown, rows_moved: bool) -> Grown:
        if rows_moved or self._rows.weight:
            grown, shares, sizes = self._recounted(grown, self._budget)
        else:
            shares, sizes = spread_shares(grown.tree), grown.tree.weight
        tops = small_tops(grown.tree, sizes, self._budget)
        stand_in, column = np.arange(len(grown.tree), dtype=np.int32), grown.tree.column.copy()
        summaries = grown.summaries.dense()

        def prune_one(work: tuple[int, Grown, Dataset]) -> list[PruningStep]:
            (top, below, dataset), steps = work, list[PruningStep]()
            span, logged = slice(top, top + len(below.tree)), None if self._steps is None else steps
            taken, column[span], sums = pruned_nodes(
                below, dataset, weights_of(dataset), self._confidence, logged, recount=True
            )
            summaries[span] = sums.dense()
            stand_in[span], self._settled[below.node_ids] = taken + top, True
            return steps

        for batch in fetched_subtrees(
            self._rows, grown, shares, tops[self._open(grown)[tops]], sizes, self._budget
        ):
            self._log([step for steps in map_threads(prune_one, batch, self._jobs) for step in steps])
        return grown.with_stand_ins(stand_in, column, SparseRows.of(summaries))

    def _decide_upwards(self, grown: Grown) -> tuple[Grown, bool]:
        """Decide at every open node that has no raise below it. Also returns whether there was a raise."""
        tree, tests = grown.tree, np.flatnonzero(self._open(grown))
        heaviest = heaviest_children(tree.parent, tree.weight)
        extra = self._siblings_rows(grown, heaviest[tests][tree.column[heaviest[tests]] != LEAF])
        summaries, as_leaves = grown.summaries.dense(), leaf_estimates(grown.summaries, self._confidence)
        stand_in, column = np.arange(len(tree), dtype=np.int32), tree.column.copy()
        is_leaf, raised = tree.column == LEAF, np.zeros(len(tree), np.bool_)
        for node in tests[::-1].tolist():
            below, branch = slice(node, tree.end[node]), int(heaviest[node])
            if raised[below].any():
                continue
            as_branch = as_leaf = as_leaves[node]
            if column[branch] != LEAF:
                span = slice(branch, tree.end[branch])
                leaves = np.flatnonzero(is_leaf[span])
                added = np.add.reduceat(
                    extra[branch][:, 1:], leaves
                )  # a pruned node gets its old leaves' rows
                as_branch = leaf_estimates(
                    SparseRows.of(summaries[span][leaves] + added), self._confidence
                ).sum()
            as_subtree = as_leaves[below][is_leaf[below]].sum()
            action = decide(as_leaf, as_subtree, as_branch)
            weight = tree.weight[node]
            step = (
                node,
                branch,
                action,
                weight,
                weight - summaries[node].max(),
                as_leaf,
                as_subtree,
                as_branch,
            )
            self._log(steps_from(np.array([step], STEP), grown) if self._steps is not None else [])
            self._settled[grown.node_ids[node]] = action in (KEEP, PRUNE)
            if action == PRUNE:
                column[node], is_leaf[below], is_leaf[node] = LEAF, False, True
            elif action == RAISE:
                stand_in[node], raised[node], self._settled[grown.node_ids[below]] = branch, True, False
        return grown.with_stand_ins(stand_in, column, grown.summaries), bool(raised.any())

    def _siblings_rows(self, grown: Grown, branches: NDArray[Any]) -> dict[int, Any]:
        """Per branch, what its nodes would gain if it were raised."""
        if not len(branches):
            return {}
        tree, shares = grown.tree, spread_shares(grown.tree)
        has_missing = [
            tree.schema.columns[column].has_missing for column in tree.column[tree.parent[branches]]
        ]
        raised_branches = RaisedBranches(branches, True, (1 - shares[branches]) * has_missing, shares)
        return dict(
            zip(
                branches.tolist(),
                count_raised(self._rows, tree, shares, raised_branches, self._budget),
                strict=True,
            )
        )

    def _log(self, steps: list[PruningStep]) -> None:
        if self._steps is not None:
            self._steps += steps


def _outside(tree: Any, tops: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Per node, whether it is in none of these subtrees."""
    return (
        np.cumsum(
            np.bincount(tops, minlength=len(tree) + 1) - np.bincount(tree.end[tops], minlength=len(tree) + 1)
        )[:-1]
        == 0
    )
