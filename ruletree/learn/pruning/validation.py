"""Pre- and post-pruning on validation rows (Zhou, 机器学习, section 4.3). Only a strict improvement counts.

A step's quantities are the whole tree's validation loss `before` and `after` the change that was weighed:
the split, in pre-pruning, or the cut, in post-pruning. The details give the rows' `weight`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.learn.grown import Grown
from ruletree.learn.pruning.context import Context
from ruletree.learn.splitting.criteria import RELATIVE_TIE
from ruletree.model.trace import Pruning, PruningStep
from ruletree.model.tree import LEAF


def split_helps(grown: Grown, context: Context) -> NDArray[np.bool_]:
    """Per node, whether its children as leaves beat it as a leaf. The grower asks after each level."""
    losses = _validation_losses(grown, context)[1]
    return _is_lower(_once_split(grown, losses), losses)


def _once_split(grown: Grown, losses: NDArray[np.float64]) -> Any:
    return np.bincount(grown.tree.parent[1:], losses[1:], len(losses))


def pre_prune(grown: Grown, context: Context) -> tuple[Grown, Pruning]:
    """Take back the splits that were tried and did not help. The grower went no further below those."""
    tree, (weight, losses) = grown.tree, _validation_losses(grown, context)
    once_split = _once_split(grown, losses)
    helps = _is_lower(once_split, losses)
    pruned, steps, total = grown.cut(~helps), [], float(losses[0])
    if context.recording:
        for node in pruned.node_ids.tolist():
            if tree.column[node] != LEAF:
                after = total + float(once_split[node] - losses[node])
                steps.append(
                    PruningStep(node, "keep" if helps[node] else "prune", {"before": total, "after": after})
                )
                total = after if helps[node] else total
    return pruned, Pruning("pre", tuple(steps), {"weight": weight})


def post_prune(grown: Grown, context: Context) -> tuple[Grown, Pruning]:
    tree, (weight, losses) = grown.tree, _validation_losses(grown, context)
    best = np.where(tree.column == LEAF, losses, 0.0)
    cuts, steps, total = np.zeros(len(tree), np.bool_), [], float(best.sum())
    for level in reversed(grown.levels):
        tests = level[tree.column[level] != LEAF]
        cuts[tests] = _is_lower(losses[tests], best[tests])
        for node in tests.tolist() if context.recording else ():
            after = total + float(losses[node] - best[node])
            steps.append(
                PruningStep(node, "prune" if cuts[node] else "keep", {"before": total, "after": after})
            )
            total = after if cuts[node] else total
        best[tests] = np.minimum(best[tests], losses[tests])
        if level[0]:
            np.add.at(best, tree.parent[level], best[level])
    return grown.cut(cuts), Pruning("post", tuple(steps), {"weight": weight})


def _validation_losses(grown: Grown, context: Context) -> tuple[float, NDArray[np.float64]]:
    assert context.validation is not None
    sums = context.validation.node_losses(grown)
    return float(sums[0, 0]), sums[:, 1]


def _is_lower(new: NDArray[np.float64], old: NDArray[np.float64]) -> NDArray[np.bool_]:
    return new < old * (1 - RELATIVE_TIE)
