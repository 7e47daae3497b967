"""The subtree with the least training loss plus a charge α for each leaf, from the bottom up.

Tan's pessimistic error (Introduction to Data Mining, chapter 4) counts errors, and Li's loss (统计学习方法,
algorithm 5.4) is the rows times their entropy, in bits. A step's quantities are `as_leaf` and `as_subtree`,
with their charges, and the `leaves` of that subtree then. The details give `alpha`.
"""

import numpy as np
from numpy.typing import NDArray

from ruletree.learn.grown import Grown
from ruletree.learn.objective import entropy_bits
from ruletree.learn.pruning.context import Context, steps_at
from ruletree.learn.pruning.min_cost_subtree import least_costs
from ruletree.model.trace import Pruning
from ruletree.model.tree import LEAF

_TANS_CHARGE = 0.5


def prune_by_pessimistic_error(grown: Grown, context: Context) -> tuple[Grown, Pruning]:
    return _prune(grown, context, grown.tree.weight - grown.summaries.maxima())


def prune_by_entropy(grown: Grown, context: Context) -> tuple[Grown, Pruning]:
    return _prune(grown, context, entropy_bits(grown.summaries))


def _prune(grown: Grown, context: Context, losses: NDArray[np.float64]) -> tuple[Grown, Pruning]:
    tree, recipe = grown.tree, context.plan.recipe
    alpha, is_test = _TANS_CHARGE if recipe.alpha is None else recipe.alpha, tree.column != LEAF
    # An empty branch is a leaf only where the tree keeps it.
    counted = (tree.weight > 0) | recipe.keep_empty_branches
    as_leaf = losses + alpha * counted
    cut, _, as_subtree = least_costs(tree.parent, as_leaf, np.where(is_test, 0.0, np.inf))
    steps = []
    if context.recording:
        leaves = np.zeros(len(tree))
        for level in grown.levels[:0:-1]:
            np.add.at(leaves, tree.parent[level], np.where(cut[level], counted[level], leaves[level]))
        deepest_first = np.concatenate(grown.levels[::-1])
        quantities = {"as_leaf": as_leaf, "as_subtree": as_subtree, "leaves": leaves}
        steps = steps_at(deepest_first[is_test[deepest_first]], cut, quantities)
    return grown.cut(cut), Pruning(recipe.prune, tuple(steps), {"alpha": alpha}, losses)
