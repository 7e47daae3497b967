"""The probabilities that ranking rules return."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Conditions
from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.resampling import unit_weights
from ruletree.learn.shrinkage import shrunk_rates
from ruletree.model.rule_list import RuleList, unanswered_list
from ruletree.model.strategy import sums_by_rule
from ruletree.rules.compact.ranking import rarer_class_scale
from ruletree.rules.compact.training_set import TrainingSet
from ruletree.rules.riskiest_first import riskiest_first
from ruletree.schema import Schema

_MOST_SORTS = 3


def scored_rules(
    rules: list[Conditions], training: TrainingSet, truth: Dataset | None, falling: bool
) -> RuleList:
    """Each rule with the teacher's mean score, moved towards its event rate in `truth` by the evidence.

    The event rate alone would flatter a rule, which was chosen for it.
    """
    if truth is not None:
        rules = [_without_idle_conditions(each, truth) for each in rules]
        rules = [*filter(None, rules), ()]
    rules, scores, sizes = _scores(rules, training, truth)
    for _ in range(_MOST_SORTS * falling):
        if (np.diff(scores[:-1]) <= 0).all():
            break
        by_score = [rules[each] for each in np.argsort(-scores[:-1], kind="stable")]
        rules, scores, sizes = _scores([*by_score, ()], training, truth)
    if falling:
        if (np.diff(scores) > 0).any():
            from scipy.optimize import isotonic_regression

            scores = isotonic_regression(scores, weights=sizes, increasing=False).x
        kept = int(np.sum(scores > scores[-1]))  # what scores as the default does needs no rule
        rules, scores = [*rules[:kept], ()], scores[: kept + 1]
    order = riskiest_first(rules, scores.tolist())
    return scoring_list(training.schema, [rules[each] for each in order], scores[order])


def scoring_list(schema: Schema, rules: list[Conditions], scores: Floats) -> RuleList:
    """`scores` are probabilities of the positive class."""
    values = np.column_stack([1 - scores, scores] if schema.target.positive else [scores, 1 - scores])
    return RuleList(schema, tuple(rules), values, values.argmax(axis=1).astype(np.int32))


def _without_idle_conditions(rule: Conditions, truth: Dataset) -> Conditions:
    """Less those that rule out only synthetic rows, as where one column is a multiple of another."""
    holds = {each: each.holds(truth.values[truth.schema.positions[each.column]]) for each in rule}
    for each in reversed(rule):
        others = [rows for other, rows in holds.items() if other is not each]
        if not (np.logical_and.reduce(others) & ~holds[each]).any():
            del holds[each]
    return tuple(holds)


def _scores(
    rules: list[Conditions], training: TrainingSet, truth: Dataset | None
) -> tuple[list[Conditions], Floats, Floats]:
    """The rules that decide some real row, their scores, and the weight that each decides."""
    positive = training.schema.target.positive
    assert positive is not None and training.expected_scores is not None

    def route(values: Floats) -> NDArray[np.int32]:
        return unanswered_list(training.schema, rules).route(values, 1)

    is_used = np.bincount(route(training.values)[: training.real_rows]) > 0
    rules = [*compress(rules[: len(is_used) - 1], is_used), ()]
    deciders = route(training.values)
    sizes = np.bincount(deciders, training.weights).astype(np.float64)
    scores = np.bincount(deciders, training.weights * training.expected_scores) / sizes
    if truth is not None:
        weights = unit_weights(truth) if truth.weights is None else truth.weights * rarer_class_scale(truth)
        sums = sums_by_rule(route(truth.values), truth.target, weights, len(rules))
        scores = shrunk_rates(sums[:, positive], sums.sum(axis=1), scores, training.score_variance)
    return rules, scores, sizes
