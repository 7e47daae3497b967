"""Boosting, by AdaBoost (SAMME) or as C5.0 does: each tree stresses the rows that the last got wrong."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import log

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.grown import Grown
from ruletree.learn.memory.source import MemorySource
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Voting
from ruletree.learn.single_tree import learn_tree, with_costs_as_weights
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.trace import Round, TraceRequest
from ruletree.model.tree import Tree
from ruletree.notices import progress

# No row's weight underflows, nor drowns in the rounding of the others'.
_LEAST_SHARE_OF_MEAN = 1e-10


@dataclass(frozen=True, eq=False)
class _RoundResult:
    """One round of boosting: the tree's votes, and the row weights for the next tree."""

    votes: Floats  # per node, for its own class
    next_weights: Floats | None  # None: stop
    useful: bool = True
    alpha: float | None = None


def _adaboost(grown: Grown, weights: Floats, wrong: NDArray[np.bool_]) -> _RoundResult:
    error, classes = weights[wrong].sum() / weights.sum(), grown.summaries.width
    if error <= 0 or error >= 1 - 1 / classes - 1e-12:
        return _RoundResult(np.ones(len(grown.tree)), None, useful=error <= 0, alpha=1.0)
    odds = (1 - error) / error * (classes - 1)
    return _RoundResult(
        np.full(len(grown.tree), log(odds)), np.where(wrong, weights * odds, weights), alpha=log(odds)
    )


def _by_confidence(grown: Grown, weights: Floats, wrong: NDArray[np.bool_]) -> _RoundResult:
    """C5.0 moves a quarter of the lead of the right rows to the wrong ones, in equal parts."""
    tree, wrong_weight, right_weight = grown.tree, weights[wrong].sum(), weights[~wrong].sum()
    votes = (grown.summaries.dense()[np.arange(len(tree)), tree.label] + 1) / (tree.weight + 2)
    if wrong_weight < 0.1 or wrong_weight >= 0.49 * weights.sum():
        return _RoundResult(votes, None, useful=wrong_weight < 0.1)
    moved = (right_weight - wrong_weight) / 4
    return _RoundResult(
        votes, np.where(wrong, weights + moved / wrong.sum(), weights * (1 - moved / right_weight))
    )


_UPDATES: dict[Voting | None, Callable[[Grown, Floats, NDArray[np.bool_]], _RoundResult]] = {
    Voting.ADABOOST: _adaboost,
    Voting.CONFIDENCE_BOOSTING: _by_confidence,
}


def boost(
    plan: Plan,
    dataset: Dataset,
    source: MemorySource,
    seed: int,
    jobs: int | None,
    request: TraceRequest | None,
) -> tuple[Ensemble, tuple[Round, ...]]:
    """The first tree is kept even if it is no better than chance."""
    if plan.objective.costs is not None:  # or the costly class would lose every vote
        plan, factors = with_costs_as_weights(plan)
        source = source.with_class_weights(factors)
    present, total = source.weights > 0, source.weights.sum()
    weights, one_hot = source.weights, np.eye(plan.schema.target.outputs)
    trees: list[Tree] = []
    rounds = []
    with progress("Boosting", plan.recipe.trees) as advance:
        for number in range(plan.recipe.trees):
            round_request = request if request is not None and number < request.rounds else None
            learned = learn_tree(plan, source.reweighted(weights), None, seed, jobs, round_request)
            tree = learned.grown.tree
            wrong = (tree.rule_labels.take(tree.route(dataset.values, jobs)) != dataset.target) & present
            result = _UPDATES[plan.recipe.voting](learned.grown, weights, wrong)
            if trees and not result.useful:
                break
            trees.append(replace(tree, stored_value=one_hot[tree.label] * result.votes[:, None]))
            following = result.next_weights
            if following is not None:
                following = following * (total / following.sum())
                following = np.maximum(following, present * (_LEAST_SHARE_OF_MEAN * total / present.sum()))
            if learned.trace is not None:
                vote = Ensemble(plan.schema, tuple(trees), np.zeros(len(one_hot)), Link.SHARE)
                rounds.append(
                    Round(
                        replace(learned.trace, training=source.reweighted(weights).as_dataset()),
                        weights[present] / total,
                        wrong[present],
                        float(weights[wrong].sum() / total),
                        result.alpha,
                        None if following is None else following[present] / total,
                        (vote.scores(dataset.values, jobs).argmax(axis=1) != dataset.target)[present],
                    )
                )
            if following is None:
                break
            weights = following
            advance(1)
    return Ensemble(plan.schema, tuple(trees), np.zeros(len(one_hot)), Link.SHARE), tuple(rounds)
