"""A tree with its nodes' training summaries: what the grower hands over, and what pruners edit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.learn.objective import Objective
from ruletree.learn.plan import Plan
from ruletree.learn.shrinkage import shrunk_rates
from ruletree.learn.splitting.best_split import SPREAD
from ruletree.learn.splitting.criteria import RELATIVE_TIE
from ruletree.learn.splitting.thresholds import FloorValues, place_thresholds
from ruletree.learn.tree_buffer import NO_TABLE, NodeArrays
from ruletree.model.builder import Nodes, build_tree_with_node_ids
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.tree import LEAF, Tree
from ruletree.schema import Schema

_SPLIT_VARIANCE = 1.0  # of the change in log odds from a node to its child


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree with the training summary of each node. Pruning returns a new one."""

    tree: Tree
    summaries: SparseRows  # per node: class weights, or (weight, mean, squared error)
    objective: Objective
    node_ids: NDArray[np.int64]  # each node's number when it was first made

    @cached_property
    def losses(self) -> NDArray[np.float64]:
        """Each node's training loss as a leaf."""
        return self.objective.losses(self.summaries, self.tree.label)

    @cached_property
    def levels(self) -> list[NDArray[np.int64]]:
        """The nodes at each depth, in preorder."""
        depth = self.tree.depth
        return np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        """Of two classes: each node's shares, shrunk towards its parent's (hierarchical shrinkage)."""
        rates, counts = self.tree.value[:, 1].copy(), self.summaries.dense()
        for level in self.levels[1:]:
            expected = rates[self.tree.parent[level]]
            rates[level] = shrunk_rates(counts[level, 1], self.tree.weight[level], expected, _SPLIT_VARIANCE)
        return np.column_stack([1 - rates, rates])

    def class_losses(self, class_weights: NDArray[np.float64], first_class: int = 0) -> NDArray[np.float64]:
        """Per node, Σ w, Σ w·loss and Σ w·loss² of the rows of some classes, were it their leaf."""
        classes = slice(first_class, first_class + class_weights.shape[1])
        if self.objective.ranks:
            losses = -np.log(np.maximum(self.probabilities[:, classes], 1e-12))
        else:
            losses = self.objective.cost_table[classes].T[self.tree.label]
        return np.stack([(class_weights * losses**power).sum(axis=1) for power in range(3)], axis=1)

    def with_shrunk_shares(self) -> Grown:
        shares = self.probabilities
        labels = self.objective.answers(SparseRows.of(shares))[2]
        return replace(self, tree=replace(self.tree, stored_value=shares, label=labels))

    def over_leaves(self, per_node: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each node, the sum of `per_node` over the leaves at or below it."""
        running = np.zeros((len(per_node) + 1, *per_node.shape[1:]))
        running[self.tree.leaves + 1] = per_node[self.tree.leaves]
        running = running.cumsum(axis=0)
        return running[self.tree.end] - running[:-1]

    def cut(self, to_leaves: NDArray[np.bool_]) -> Grown:
        """With the marked nodes as leaves."""
        if not (to_leaves & (self.tree.column != LEAF)).any():
            return self
        nodes = Nodes.of(self.tree, column=np.where(to_leaves, LEAF, self.tree.column))
        return _built(self.tree.schema, nodes, self.summaries, self.objective, self.node_ids)

    def rearranged(self, kept: NDArray[np.bool_], summaries: SparseRows, **changes: NDArray[Any]) -> Grown:
        """Only the `kept` nodes, with new summaries and with `changes` to the arrays of `Nodes`."""
        old = Nodes.of(self.tree, **changes)
        new_id = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        parent, summaries = new_id[old.parent[kept]], summaries[kept]
        nodes = Nodes(
            parent,
            old.column[kept],
            old.upper[kept],
            new_id[old.missing_child[kept]],
            old.table_start[kept],
            new_id[old.table],
            *_answers(self.objective, parent, summaries),
        )
        return _built(self.tree.schema, nodes, summaries, self.objective, self.node_ids[kept])

    def with_stand_ins(
        self, stand_in: NDArray[np.int32], column: NDArray[np.int32], summaries: SparseRows
    ) -> Grown:
        """After raising: `stand_in[node]` is the descendant now in that node's place."""
        tree, all_nodes = self.tree, np.arange(len(self.tree))
        parent, upper, kept = tree.parent.copy(), tree.upper.copy(), np.ones(len(tree), np.bool_)
        for slot in np.flatnonzero(stand_in != all_nodes).tolist():
            if kept[slot]:
                raised = stand_in[slot]
                kept[slot:raised] = kept[tree.end[raised] : tree.end[slot]] = False
                parent[raised], upper[raised] = parent[slot], upper[slot]
        missing_child = heaviest_children(parent, np.where(kept, self.objective.answers(summaries)[1], -1.0))
        changes: dict[str, Any] = {
            "parent": parent,
            "upper": upper,
            "missing_child": missing_child,
            "table": stand_in[tree.table],
        }
        return self.rearranged(kept, summaries, column=column, **changes)

    def with_missing_children(self, missing_child: NDArray[np.int32]) -> Grown:
        return replace(self, tree=replace(self.tree, missing_child=missing_child))


def grown_from(node_arrays: NodeArrays, plan: Plan, floor: FloorValues) -> Grown:
    """Place the thresholds and build the tree. For now, missing values follow the heaviest branch."""
    records, summaries, tables = node_arrays
    parent, column, first_child, table_start, missing_branch = (
        records[name].copy() for name in ("parent", "column", "first_child", "table_start", "missing_branch")
    )
    value, weight, label = _answers(plan.objective, parent, summaries)

    upper = np.full(len(records), np.inf)
    cuts = np.flatnonzero((column != LEAF) & (table_start == NO_TABLE))
    upper[first_child[cuts]] = place_thresholds(
        plan, column[cuts], records["low"][cuts], records["high"][cuts], floor
    )

    tabled = np.flatnonzero(table_start != NO_TABLE)
    tabled = tabled[np.argsort(table_start[tabled])]
    table = tables + np.repeat(first_child[tabled], plan.layout["levels"][column[tabled]])
    for node in tabled[plan.flat_edges[0][column[tabled]] >= 0].tolist():
        ends = np.append(plan.edges[column[node]], np.inf)
        children = table[table_start[node] : table_start[node] + len(ends)]
        last_of_branch = np.append(children[1:] != children[:-1], True)
        upper[children[last_of_branch]] = ends[last_of_branch]

    missing_child = first_child + missing_branch
    undecided = (missing_branch == SPREAD) & (column != LEAF)
    undecided &= np.isnan(plan.schema.traits.fills[column])
    if undecided.any():
        missing_child[undecided] = heaviest_children(parent, weight)[undecided]
    nodes = Nodes(parent, column, upper, missing_child, table_start, table, value, weight, label)
    return _built(plan.schema, nodes, summaries, plan.objective, np.arange(len(records)))


def heaviest_children(parent: NDArray[Any], weight: NDArray[np.float64]) -> NDArray[np.int32]:
    """Each node's heaviest child, the first of equals; -1 at a leaf."""
    most, parent = np.full(len(parent) + 1, -np.inf), parent.astype(np.intp)  # the last is the root's parent
    np.maximum.at(most, parent, weight)
    best = np.flatnonzero(weight >= most[parent] * (1 - RELATIVE_TIE))
    chosen = np.full(len(most), -1, np.int32)
    np.minimum.at(chosen.view(np.uint32), parent[best], best.astype(np.uint32))  # unsigned, -1 is the largest
    return chosen[:-1]


def best_children(tree: Tree, tests: NDArray[np.int64], losses: NDArray[np.float64]) -> NDArray[np.int32]:
    """For each of `tests`, the child with the lowest loss, then the heaviest, then the first."""
    best = (tests + 1).astype(np.int32)
    rival = tree.end[best]
    while len(open_ := np.flatnonzero(rival < tree.end[tests])):
        old, new = best[open_], rival[open_]
        lower = losses[new] < losses[old] * (1 - RELATIVE_TIE)
        tied = losses[new] <= losses[old] * (1 + RELATIVE_TIE)
        best[open_] = np.where(
            lower | (tied & (tree.weight[new] > tree.weight[old] * (1 + RELATIVE_TIE))), new, old
        )
        rival[open_] = tree.end[new]
    return best


def without_empty_branches(grown: Grown) -> Grown:
    """Hand each empty branch's values to a sibling: if there is one, a leaf that answers as it did."""
    tree = grown.tree
    empty = tree.weight <= 0
    if not empty.any():
        return grown
    same_answer = (tree.column == LEAF) & (tree.label == tree.label[tree.parent]) & ~empty
    sibling = heaviest_children(tree.parent, tree.weight + tree.weight[tree.parent] * same_answer)[
        tree.parent
    ]
    receiver = np.where(empty, sibling, np.arange(len(tree)))
    for node in np.unique(tree.parent[empty & ~empty[tree.parent]]).tolist():
        if tree.schema.columns[tree.column[node]].is_ordinal:  # only neighbours may share a branch
            levels = np.array(list(tree.children(node)))
            filled = np.flatnonzero(~empty[levels])
            nearest = np.searchsorted((filled[1:] + filled[:-1]) / 2, np.arange(len(levels)))
            receiver[levels] = levels[filled[nearest]]

    upper = tree.upper.copy()
    for node in np.unique(tree.parent[empty & (tree.table_start[tree.parent] < 0)]).tolist():
        children = list(tree.children(node))
        with_rows = [child for child in children if not empty[child]]
        unbounded = next(child for child in children if upper[child] == np.inf)
        upper[max((child for child in with_rows if child <= unbounded), default=with_rows[0])] = np.inf

    branches = np.bincount(tree.parent[1:], ~empty[1:], len(tree))
    column = np.where(branches < 2, LEAF, tree.column)
    missing_child, table = receiver[tree.missing_child], receiver[tree.table]
    return grown.rearranged(
        ~empty, grown.summaries, column=column, upper=upper, missing_child=missing_child, table=table
    )


def _answers(objective: Objective, parent: NDArray[Any], summaries: SparseRows) -> tuple[Any, Any, Any]:
    """Each node's value, weight and label. An empty node answers as its parent does."""
    value, weight, label = objective.answers(summaries)
    if weight.all():
        return value, weight, label
    answering = np.arange(len(weight))
    while (empty := weight[answering] <= 0).any():
        answering[empty] = parent[answering[empty]]
    return value[answering], weight, label[answering]


def _built(
    schema: Schema,
    nodes: Nodes,
    summaries: SparseRows,
    objective: Objective,
    node_ids: NDArray[np.int64],
) -> Grown:
    tree, moved = build_tree_with_node_ids(schema, nodes)
    return Grown(tree, summaries[moved], objective, node_ids[moved])
