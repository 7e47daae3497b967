"""From a training set to a list of rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf, log2, sqrt

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Conditions
from ruletree.data.dataset import Dataset
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList, unanswered_list
from ruletree.model.rule_stats import class_sums
from ruletree.model.tree import Tree
from ruletree.rules.compact.annealing import Budget, search
from ruletree.rules.compact.arrays import CONDITION
from ruletree.rules.compact.scoring import scored_rules
from ruletree.rules.compact.thresholds import conditions_of
from ruletree.rules.compact.training_set import TrainingSet, encode_training_set
from ruletree.rules.exact.simplify import exact_rules

_LEAST_LEFT_BY_EXACT = 0.3  # of a tree's conditions, as a rule
_MOST_MERGED = 5  # leaves to one exact rule, likewise
_ROUNDS = 300
_MOST_ROUNDS = 1_500
# The search may take a fixed number of steps, and more in the measure in which a forest would.
_WORK = 25_000_000
_WORK_PER_COMPARISON = 400


@dataclass(frozen=True)
class Caps:
    rules: int  # the default included
    conditions: float = inf
    conditions_per_rule: int = 8
    falling: bool = False  # for the ranking loss: a falling rule list, whose scores fall from rule to rule
    # In such a list, by column: 1 if the score may only rise with it, -1 if it may only fall.
    directions: Mapping[str, int] = field(default_factory=dict)
    rounds: int = _MOST_ROUNDS  # of the search


def solve(
    training: TrainingSet,
    truth: Dataset | None,
    brevity: float,
    caps: Caps,
    seed: int,
    source: Tree | RuleList | None = None,
) -> RuleList:
    """`truth` gives the rules their class shares or means, where it agrees with their answers.

    The exact form of `source` is taken instead if it is the better bargain.
    """
    training = replace(training, price=training.price * brevity)
    has_room = caps.rules > 1 and caps.conditions
    encoded = encode_training_set(training, caps.conditions_per_rule, caps.directions) if has_room else None
    rules: list[Conditions] = [()]
    if encoded is not None:
        rows, columns = training.real_rows, len(encoded.binnings)
        budget = Budget(
            price=int(np.clip(training.price * encoded.scale / CONDITION, 1, 2**44)),
            rules=min(caps.rules, len(encoded.problem.bins) + 1),
            conditions=caps.conditions,
            rounds=min(2 * rows, _ROUNDS * training.effort + rows // 30, caps.rounds),
            work=int(
                _WORK * training.effort**2 + _WORK_PER_COMPARISON * rows * log2(rows + 1) * sqrt(columns)
            ),
            falling=caps.falling,
            shifts_answers=training.expected_scores is not None,
        )
        found = search(encoded.problem, encoded.paths, budget, seed)
        rules = list(map(tuple, conditions_of(found, encoded, training)))
    if training.expected_scores is not None:
        return scored_rules(rules, training, truth, caps.falling)
    result = _answered(rules, training, truth)
    if source is None or len(source.rule_labels) > _MOST_MERGED * caps.rules:
        return result
    # Bins can hide what the source saw, such as hundreds of classes along one column.
    excess = _loss(result, training) - _loss(source, training)
    affordable = result.size.conditions + excess / (training.price or 1e-300)
    if affordable <= _LEAST_LEFT_BY_EXACT * source.size.conditions:
        return result
    exact = [conditions for conditions, _ in exact_rules(source)]
    fits = len(exact) <= caps.rules and max(map(len, exact)) <= caps.conditions_per_rule
    size = sum(map(len, exact))
    is_better = fits and size <= caps.conditions and size < affordable
    return _answered(exact, training, truth) if is_better else result


def _loss(predictor: Tree | RuleList, training: TrainingSet) -> float:
    answers = Fitted(predictor).predict(training.values, 1)
    if training.costs is None:
        return float(training.weights @ (training.outputs[:, 0] - answers) ** 2)
    return float(training.loss[np.arange(len(answers)), answers].sum())


def _answered(rules: list[Conditions], training: TrainingSet, truth: Dataset | None) -> RuleList:
    """Each rule with the best answer for what it decides. One that decides no real row has no evidence."""
    while True:
        result = unanswered_list(training.schema, rules)
        values, labels = result.rule_values, result.rule_labels
        deciders = result.route(training.values, 1)
        values[:] = _means(deciders, training.outputs, training.weights, len(rules))
        needless = np.bincount(deciders[: training.real_rows], minlength=len(rules)) == 0
        if needless[-1]:  # the rule before the default takes its place
            rules = [*rules[:-2], ()]
            continue
        if training.costs is not None:
            labels[:] = np.argmin(np.nan_to_num(values) @ training.costs, axis=1)
            needless[-2:-1] |= labels[-2:-1] == labels[-1]
        if not needless.any():
            break
        rules = [conditions for conditions, drop in zip(rules, needless, strict=True) if not drop]
    if truth is not None:
        outputs = truth.target[:, None] if training.costs is None else truth.target
        seen = _means(result.route(truth.values), outputs, truth.weights, len(rules), values.shape[1])
        usable = ~np.isnan(seen[:, 0])
        if training.costs is not None:
            usable &= np.argmin(np.nan_to_num(seen) @ training.costs, axis=1) == labels
        values[usable] = seen[usable]
    return result


def _means(
    deciders: NDArray[np.int32],
    outputs: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    rules: int,
    classes: int = 0,
) -> NDArray[np.float64]:
    """Per rule; NaN where it has no rows. `outputs` is [row, output], or each row's class."""
    if outputs.ndim == 1:
        sums = class_sums(deciders, outputs, weights, rules, classes)
    else:
        sums = np.column_stack(
            [np.bincount(deciders, each if weights is None else each * weights, rules) for each in outputs.T]
        )
    with np.errstate(invalid="ignore"):
        return sums / np.bincount(deciders, weights, rules)[:, None]
