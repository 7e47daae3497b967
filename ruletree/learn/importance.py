"""Feature importance by mean decrease in impurity, computed from the model alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree


def importance(fitted: Fitted) -> NDArray[np.float64]:
    """Per column, its share of the variance of the model's outputs. The shares add up to 1, or are all 0.

    For a tree that is the fall in Gini impurity, or in squared error, at the column's tests.
    """
    predictor = fitted.predictor
    if isinstance(predictor, RuleList):
        totals = _of_rules(
            predictor, None if fitted.rule_stats is None else fitted.rule_stats.sums.sum(axis=1)
        )
    else:
        totals = sum(map(_of_tree, predictor.trees), np.zeros(len(fitted.schema.columns)))
    return totals / (totals.sum() or 1.0)


def importance_by_name(fitted: Fitted) -> dict[str, float]:
    """For the columns that the model uses, largest first."""
    shares = importance(fitted).tolist()
    ranked = sorted(fitted.predictor.used_columns, key=lambda column: -shares[column])
    return {fitted.schema.columns[column].name: shares[column] for column in ranked}


def _of_tree(tree: Tree) -> NDArray[np.float64]:
    """From the leaves alone, for the inner nodes of a boosted or imported tree may hold anything."""
    weights = tree.weight[tree.leaves] if tree.weight[tree.leaves].any() else np.ones(len(tree.leaves))
    centred = tree.rule_values - np.average(tree.rule_values, axis=0, weights=weights)
    running = np.zeros((len(tree) + 1, 1 + centred.shape[1]))
    running[tree.leaves + 1] = np.column_stack([weights, centred * weights[:, None]])
    running = running.cumsum(axis=0)
    sums = running[tree.end] - running[:-1]
    means = sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], 1.0)
    above = tree.parent[1:]
    spread = sums[1:, 0] * ((means[1:] - means[above]) ** 2).sum(axis=1)
    return np.bincount(tree.column[above], spread, len(tree.schema.columns)) / weights.sum()


def _of_rules(rules: RuleList, covered: NDArray[Any] | None) -> NDArray[np.float64]:
    """Each rule's part of the variance is shared equally among its conditions."""
    weights = covered if covered is not None and covered.any() else np.ones(len(rules.rule_labels))
    centred = rules.rule_values - np.average(rules.rule_values, axis=0, weights=weights)
    totals = np.zeros(len(rules.schema.columns))
    for conditions, spread in zip(rules.rule_conditions, weights * (centred**2).sum(axis=1), strict=True):
        for condition in conditions:
            totals[rules.schema.positions[condition.column]] += spread / len(conditions)
    return totals
