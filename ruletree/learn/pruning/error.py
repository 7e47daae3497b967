"""Error-based pruning (Quinlan 1993, chapter 4), after collapsing the subtrees that fix no training error.

A "collapse" step's quantities are `weight`, `errors` and `subtree_errors`. The other steps have `weight`,
`errors`, the estimates `as_leaf` and `as_subtree` and, where subtrees may be raised, `as_branch` and the
heaviest `branch`, a node. C5.0's second pass is in the details: `global` has the training `errors` before
it, the `allowance` of further errors, and the `cuts` (`node`, `added_errors`, `leaves`), weakest first.
"""

from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner
from ruletree.learn.grown import Grown
from ruletree.learn.pruning.context import Context, steps_at
from ruletree.learn.pruning.cost_complexity import weakest_links
from ruletree.learn.pruning.pessimistic_error import MARGIN, estimated_errors
from ruletree.learn.splitting.criteria import RELATIVE_TIE
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.trace import Pruning, PruningStep
from ruletree.model.tree import LEAF

_COLLAPSE_SLACK = 1e-3


def prune_by_error(grown: Grown, context: Context) -> tuple[Grown, Pruning]:
    recipe = context.plan.recipe
    subtree_errors = grown.over_leaves(grown.losses)
    useless = (subtree_errors >= grown.losses - _COLLAPSE_SLACK) & (grown.tree.column != LEAF)
    collapsed = grown.cut(useless)
    steps = None
    if context.recording:
        quantities = {"weight": grown.tree.weight, "errors": grown.losses, "subtree_errors": subtree_errors}
        steps = [
            PruningStep(node, "collapse", {name: float(each[node]) for name, each in quantities.items()})
            for node in np.intersect1d(np.flatnonzero(useless), collapsed.node_ids).tolist()
        ]
    if recipe.spread_missing:
        pruned = context.training.prune_by_error(collapsed, recipe.confidence, steps)
    else:  # raising would spread the missing values that these tests send one way
        pruned = _prune_in_place(collapsed, recipe.confidence, steps)
    details: dict[str, Any] = {"confidence": recipe.confidence, "margin": MARGIN}
    if recipe.prune_globally and len(pruned.tree) > 1:
        pruned, details["global"] = _prune_globally(pruned)
    return pruned, Pruning("error", tuple(steps or ()), details)


def _prune_in_place(grown: Grown, confidence: float, steps: list[PruningStep] | None) -> Grown:
    tree, as_leaf = grown.tree, leaf_estimates(grown.summaries, confidence)
    cut, as_subtree = np.zeros(len(tree), np.bool_), np.where(tree.column == LEAF, as_leaf, 0.0)
    for level in reversed(grown.levels):
        cut[level] = as_leaf[level] <= as_subtree[level] + MARGIN
        if level[0]:
            np.add.at(as_subtree, tree.parent[level], np.where(cut[level], as_leaf[level], as_subtree[level]))
    if steps is not None:
        quantities = {
            "weight": tree.weight,
            "errors": grown.losses,
            "as_leaf": as_leaf,
            "as_subtree": as_subtree,
        }
        steps += steps_at(np.flatnonzero(tree.column != LEAF)[::-1], cut, quantities, grown.node_ids)
    return grown.cut(cut)


def leaf_estimates(summaries: SparseRows, confidence: float) -> NDArray[np.float64]:
    """Each node's estimated errors as a leaf."""
    estimates, z = np.empty(len(summaries)), NormalDist().inv_cdf(1 - confidence)
    runner(_estimate_all, 3 * len(summaries))(
        summaries.totals(), summaries.maxima(), confidence, z, estimates
    )
    return estimates


@kernel
def _estimate_all(weights: Any, majorities: Any, confidence: float, z: float, estimates: Any) -> None:
    for node in range(len(estimates)):
        estimates[node] = estimated_errors(weights[node], weights[node] - majorities[node], confidence, z)


def _prune_globally(grown: Grown) -> tuple[Grown, dict[str, Any]]:
    """Cut the weakest links, equals together, while the training errors rise by at most a standard error."""
    tree, weight = grown.tree, float(grown.tree.weight[0])
    errors = float(grown.losses[tree.leaves].sum())
    allowance = sqrt(max(errors * (1 - errors / weight), 0.0))
    cut_at, saved, extra_leaves = weakest_links(grown)
    links = np.flatnonzero((tree.column != LEAF) & (cut_at < np.append(np.inf, cut_at[tree.parent[1:]])))
    links = links[np.argsort(cut_at[links], kind="stable")]
    too_dear = np.cumsum(saved[links]) * weight > allowance * (1 + RELATIVE_TIE)
    cut = cut_at < np.min(cut_at[links[too_dear]], initial=np.inf) * (1 - RELATIVE_TIE)
    cuts = [
        {
            "node": int(grown.node_ids[node]),
            "added_errors": float(saved[node] * weight),
            "leaves": round(extra_leaves[node]) + 1,
        }
        for node in links[cut[links]]
    ]
    return grown.cut(cut), {"errors": errors, "allowance": allowance, "cuts": cuts}
