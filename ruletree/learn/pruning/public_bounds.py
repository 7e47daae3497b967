"""PUBLIC: MDL pruning while the tree grows. A node not yet split is charged the least that it could cost."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ruletree.learn.plan import Plan
from ruletree.learn.pruning.mdl_codes import MdlCode
from ruletree.learn.pruning.min_cost_subtree import least_costs
from ruletree.learn.source import FrontierNode, Source
from ruletree.learn.tree_buffer import NodeArrays
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.tree import LEAF

# In a big table, a kernel grows a small node's whole subtree sooner than its bounds could be followed.
_FOLLOWED_IN_FULL_UP_TO = 2_000
_SMALL_SHARE = 1 / 50


class PublicBounds:
    """PUBLIC's lower bounds on subtree cost. It follows a `TreeBuffer`, and numbers nodes as that does."""

    def __init__(self, plan: Plan, source: Source) -> None:
        self._code = MdlCode(plan, source)
        self._small_share = _SMALL_SHARE if source.rows > _FOLLOWED_IN_FULL_UP_TO else 0.0
        self._parents: list[int] = []
        self._columns: list[int] = []
        self._summaries: list[NDArray[np.float64]] = []
        self._subtree_costs: dict[int, float] = {}
        self.unsplit = 0

    def is_small(self, frontier_node: FrontierNode) -> bool:
        return bool(frontier_node.summary.sum() <= self._small_share * self._summaries[0].sum())

    def add(self, parent: int, column: int, summaries: Sequence[NDArray[np.float64]]) -> None:
        """The children that `parent` got by a test of `column`. The root's parent is -1."""
        if parent >= 0:
            self._columns[parent] = column
        self._parents += [parent] * len(summaries)
        self._columns += [LEAF] * len(summaries)
        self._summaries += summaries

    def graft(self, node: int, subtree: NodeArrays) -> None:
        records, summaries, _ = subtree
        tests = self._code.tests(records["column"], summaries.totals())
        _, costs, _ = least_costs(records["parent"], self._code.as_leaves(summaries), tests)
        self._subtree_costs[node] = costs[0]

    def hopeless(self, frontier: Sequence[int]) -> list[int]:
        """Those that will be leaves or be gone, whatever grows below them."""
        parents, summaries, nodes = (
            np.array(self._parents),
            np.array(self._summaries),
            np.array(frontier, np.intp),
        )
        as_leaf = self._code.as_leaves(SparseRows.of(summaries))
        beyond = self._code.tests(np.array(self._columns), summaries.sum(axis=1))
        beyond[nodes] = self._code.least_if_split(summaries[nodes])
        beyond[list(self._subtree_costs)] = list(self._subtree_costs.values())
        cut = np.append(least_costs(parents, as_leaf, beyond)[0], False)
        doomed, above = cut[nodes], nodes
        while (above := np.where(above >= 0, parents[above], -1)).max(initial=-1) >= 0:
            doomed |= cut[above]
        self.unsplit += int(doomed.sum())
        return nodes[doomed].tolist()
