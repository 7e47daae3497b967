"""Pruning by minimum description length: a test stays if it shortens the description of tree and rows.

The details name the `code`. In "public", a step's quantities are in bits: `as_leaf` = 1 + `rows` + `shares`,
and `as_subtree` = `test` + `children`, where `test` includes the node's own bit and the column's name.
In "sliq" an error costs 1: `as_leaf` = 1 + `errors`, and `as_subtree` likewise. SLIQ's second pass may then
cut one child of a test: those steps come last, and have the child's `as_subtree` and `parents_errors`.
"""

from math import log2

import numpy as np

from ruletree.data.dataset import Floats
from ruletree.learn.grown import Grown
from ruletree.learn.pruning.context import Context, steps_at
from ruletree.learn.pruning.mdl_codes import MdlCode
from ruletree.learn.pruning.min_cost_subtree import least_costs
from ruletree.model.trace import Pruning, PruningStep
from ruletree.model.tree import LEAF

# In the second pass a test says which of three ways it keeps its children.
_PARTIAL_NODE_COST = log2(3)


def prune_by_mdl(grown: Grown, context: Context) -> tuple[Grown, Pruning]:
    tree, counts_errors = grown.tree, context.plan.recipe.mdl_counts_errors
    if counts_errors:
        parts, test = {"errors": grown.losses}, 1 + _sliq_tests(grown)
    else:
        code = MdlCode(context.plan, context.training)
        parts = dict(zip(("rows", "shares"), code.leaf_parts(grown.summaries), strict=True))
        test = code.tests(tree.column, tree.weight)
    as_leaf = sum(parts.values(), np.ones(len(tree)))
    cut, _, children = least_costs(tree.parent, as_leaf, test)
    steps: list[PruningStep] = []
    if context.recording:
        quantities = {"weight": tree.weight, **parts, "test": test, "children": children}
        quantities |= {"as_leaf": as_leaf, "as_subtree": test + children}
        steps = steps_at(np.flatnonzero(tree.column != LEAF)[::-1], cut, quantities)
    pruned = grown.cut(cut)
    if counts_errors:
        pruned = _cut_single_children(pruned, test[pruned.node_ids] - 1, steps)
    return pruned, Pruning("mdl", tuple(steps), {"code": "sliq" if counts_errors else "public"})


def _sliq_tests(grown: Grown) -> Floats:
    """1 for a threshold; for a set of categories, ln of the tree's tests of that column."""
    column = grown.tree.column
    uses = np.bincount(column + 1)[column + 1]
    return np.where(column == LEAF, np.inf, np.where(grown.tree.table_start < 0, 1.0, np.log(uses)))


def _cut_single_children(grown: Grown, tests: Floats, steps: list[PruningStep]) -> Grown:
    """A child goes if its rows are cheaper to describe by its parent's class. Its own serves no worse."""
    tree = grown.tree
    by_parent = grown.objective.losses(grown.summaries, tree.label[tree.parent])
    cost = _PARTIAL_NODE_COST + np.where(tree.column == LEAF, grown.losses, tests)
    cut = np.zeros(len(tree), np.bool_)
    for level in reversed(grown.levels[1:]):
        saving = cost[level] - by_parent[level]
        by_saving = np.lexsort((-saving.round(9), tree.parent[level]))
        best = by_saving[np.diff(tree.parent[level[by_saving]], prepend=-1) > 0]
        cut[level[best]] = saving[best] > 1e-9
        np.add.at(cost, tree.parent[level], np.where(cut[level], by_parent[level], cost[level]))
    cut &= tree.column != LEAF
    quantities = {"as_subtree": cost, "parents_errors": by_parent}
    steps += steps_at(np.flatnonzero(cut)[::-1], cut, quantities, grown.node_ids)
    return grown.cut(cut)
