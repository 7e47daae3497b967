"""Cost-complexity pruning (Breiman et al. 1984, chapter 3), choosing α by the one-standard-error rule.

Losses and α are per unit of weight. A step is a weakest link, with the quantities `alpha`, `as_leaf`,
`as_subtree` and `leaves` (of that subtree then). The details hold the `table` of subtrees, largest first
(`alpha`, `cp`, `leaves`, `loss`, `held_out_loss`, `standard_error`), the `chosen` row and the `folds`
(0 for a validation table). Where the recipe gives `alpha`, so do the details, and nothing is held out.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner
from ruletree.learn.grower import grow
from ruletree.learn.grown import Grown
from ruletree.learn.pruning.context import Context, steps_at
from ruletree.learn.source import Source
from ruletree.learn.splitting.criteria import RELATIVE_TIE
from ruletree.model.trace import Pruning
from ruletree.model.tree import LEAF
from ruletree.notices import progress
from ruletree.threads import map_threads

# With more rows, fewer folds estimate the loss as well.
_FOLDS_UP_TO = ((10_000, 10), (50_000, 5), (np.inf, 3))
# Most of a log loss's standard error is chance in the number of events, which all subtrees share.
_RANKING_ERRORS = 0.05


def prune_by_cost_complexity(grown: Grown, context: Context) -> tuple[Grown, Pruning]:
    if len(grown.tree) == 1:
        return grown, Pruning("cost-complexity")
    if context.plan.recipe.alpha is not None:
        return _prune_at(grown, context.plan.recipe.alpha, context)
    cut_at = weakest_links(grown)[0]
    alphas = np.unique(np.append(cut_at[grown.tree.column != LEAF], 0.0))
    alphas = alphas[np.append(alphas[1:] > alphas[:-1] * (1 + RELATIVE_TIE), True)]
    typical = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.finfo(np.float64).max)

    (weight, loss, squares), folds = _held_out(grown, cut_at, alphas, typical, context)
    mean = loss / weight
    errors = np.sqrt(np.maximum(squares / weight - mean**2, 0.0) / weight)
    best = int(np.argmin(mean))
    allowance = errors[best] * (_RANKING_ERRORS if grown.objective.ranks else 1)
    chosen = int(
        np.flatnonzero(mean <= (mean[best] + allowance) * (1 + RELATIVE_TIE) + 1e-14 * mean.max())[-1]
    )

    shares = grown.losses / grown.tree.weight[0]
    leaves, training = _as_leaves(grown, cut_at, alphas, np.stack([np.ones(len(shares)), shares], axis=1)).T
    columns = {
        "alpha": alphas,
        "cp": alphas / (shares[0] or 1.0),
        "leaves": np.rint(leaves).astype(int),
        "loss": np.maximum(training, 0.0),
        "held_out_loss": np.maximum(mean, 0.0),
        "standard_error": errors,
    }
    table = [
        dict(zip(columns, row, strict=True))
        for row in zip(*(each.tolist() for each in columns.values()), strict=True)
    ]
    pruned, pruning = _prune_at(grown, alphas[chosen], context)
    return pruned, replace(pruning, details={"table": table, "chosen": chosen, "folds": folds})


def _prune_at(grown: Grown, alpha: float, context: Context) -> tuple[Grown, Pruning]:
    """The smallest subtree with the least loss plus `alpha` for each leaf."""
    cut_at, saved, extra_leaves = weakest_links(grown)
    cut, shares, steps = cut_at <= alpha * (1 + RELATIVE_TIE), grown.losses / grown.tree.weight[0], []
    if context.recording:
        links = np.flatnonzero((grown.tree.column != LEAF) & (cut_at < _parents_cut_at(grown, cut_at)))
        quantities = {
            "alpha": cut_at,
            "as_leaf": shares,
            "as_subtree": shares - saved,
            "leaves": extra_leaves + 1,
        }
        steps = steps_at(links[np.argsort(cut_at[links], kind="stable")], cut, quantities)
    return grown.cut(cut), Pruning("cost-complexity", tuple(steps), {"alpha": alpha}, shares)


def _held_out(grown: Grown, cut_at: Any, alphas: Any, typical: Any, context: Context) -> tuple[Any, int]:
    """Σ w, Σ w·loss and Σ w·loss² at each α, on rows that the tree did not grow on; and the folds."""
    if context.validation is not None:
        return _as_leaves(grown, cut_at, alphas, context.validation.node_losses(grown)).T, 0
    count = next(folds for rows, folds in _FOLDS_UP_TO if context.training.rows <= rows)
    pairs = context.training.folds(count, context.seed)
    with progress("Cross-validating the pruning", len(pairs)) as advance:

        def test(pair: tuple[Source, Source]) -> NDArray[np.float64]:
            other = grow(pair[0], context.plan, context.seed)
            advance(1)
            return _as_leaves(other, weakest_links(other)[0], typical, pair[1].node_losses(other))

        return np.sum(map_threads(test, pairs, context.jobs), axis=0).T, len(pairs)


def _parents_cut_at(grown: Grown, cut_at: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.append(np.inf, cut_at[grown.tree.parent[1:]])


def _as_leaves(grown: Grown, cut_at: Any, alphas: Any, per_node: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each α, the sum of `per_node` over the leaves of the tree pruned at that α."""
    changes = np.zeros((len(alphas) + 1, per_node.shape[1]))
    first, stop = np.searchsorted(alphas, cut_at), np.searchsorted(alphas, _parents_cut_at(grown, cut_at))
    ever = first < stop
    np.add.at(changes, first[ever], per_node[ever])
    np.subtract.at(changes, stop[ever], per_node[ever])
    return np.cumsum(changes[:-1], axis=0)


def weakest_links(grown: Grown) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Per node, the α from which it is a leaf or gone; and the loss and leaves that its cut then trades."""
    tree = grown.tree
    losses = grown.losses / tree.weight[0]
    saved = np.maximum(losses - np.bincount(tree.parent[1:], losses[1:], len(tree)), 0.0)
    saved[saved <= RELATIVE_TIE * losses] = 0.0
    extra_leaves: Any = np.bincount(tree.parent[1:], minlength=len(tree)) - 1.0
    cut_at, heaps = np.zeros(len(tree)), np.full((3, len(tree)), -1, np.int64)
    runner(_link_strengths, 10 * len(tree))(tree.parent, saved, extra_leaves, cut_at, *heaps)
    return cut_at, saved, extra_leaves


@kernel
def _link_strengths(
    parent: Any, saved: Any, extra_leaves: Any, alpha: Any, below: Any, left: Any, right: Any
) -> None:
    """Bottom up, a node takes in the links below it that would outlast it, strongest first from a heap."""
    for node in range(len(parent) - 1, -1, -1):
        if extra_leaves[node] < 0:
            continue
        alpha[node] = saved[node] / extra_leaves[node]
        while below[node] >= 0 and alpha[below[node]] >= alpha[node]:
            strongest = below[node]
            saved[node] += saved[strongest]
            extra_leaves[node] += extra_leaves[strongest]
            alpha[node] = saved[node] / extra_leaves[node]
            below[node] = _merge_heaps(left[strongest], right[strongest], alpha, left, right)
        left[node] = below[node]
        if node:
            below[parent[node]] = _merge_heaps(below[parent[node]], node, alpha, left, right)
    for node in range(1, len(parent)):
        alpha[node] = min(alpha[node], alpha[parent[node]])


@kernel
def _merge_heaps(one: int, other: int, key: Any, left: Any, right: Any) -> int:
    """Two skew heaps, largest key on top, as one."""
    top = last = -1
    while one >= 0 and other >= 0:
        if key[other] > key[one]:
            one, other = other, one
        if last < 0:
            top = one
        else:
            left[last] = one
        last, one = one, right[one]
        right[last] = left[last]
    if last < 0:
        return max(one, other)
    left[last] = max(one, other)
    return top
