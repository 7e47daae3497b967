"""The compact search as a miner runs it: on all the rows, and in each fold of a cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.resampling import unit_weights
from ruletree.learn.selection.folds import assign_folds
from ruletree.model.rule_list import RuleList
from ruletree.model.strategy import sums_by_rule
from ruletree.options import Options
from ruletree.rules.compact.ranking import Emphasis, ranking_sample, ranking_set
from ruletree.rules.compact.scoring import scoring_list
from ruletree.rules.compact.solve import Caps, solve
from ruletree.rules.mining.narrowing import narrowed
from ruletree.threads import map_threads

FOLDS = 4
# Between log loss and the Brier score: the riskiest rows count most, as they do in average precision.
EMPHASIS = Emphasis(power=0.35)

_RULES = 6
_CONDITIONS_PER_RULE = 4
_ROUNDS, _ROUNDS_IN_A_FOLD = 300, 40
_EFFORT_IN_A_FOLD = 0.4
_PRICE_SHARE = 0.004  # higher than a ranking list's, for each mined rule must make sense alone


@dataclass(frozen=True, eq=False)
class Mined:
    """The rules, and [rule, class] sums of what such rules take among rows that the search did not see."""

    rules: RuleList
    out_of_sample: Floats
    out_of_sample_amounts: Floats | None

    def cut(self, count: int, hits: Floats) -> "Mined":
        """Only the first `count` rules. The default takes over the `hits` of the others."""
        schema, starts = self.rules.schema, np.arange(count + 1)
        scores = self.rules.rule_values[:, schema.target.positive]
        scores = np.append(scores[:count], np.average(scores[count:], weights=hits[count:]))
        amounts = self.out_of_sample_amounts
        return Mined(
            scoring_list(schema, [*self.rules.rule_conditions[:count], ()], scores),
            np.add.reduceat(self.out_of_sample, starts),
            None if amounts is None else np.add.reduceat(amounts, starts),
        )


def mine_rules(
    dataset: Dataset,
    amounts: Floats | None,
    directions: Mapping[str, int],
    edges: dict[int, Floats],
    options: Options,
    emphasis: Emphasis,
) -> Mined:
    """A fold finds other rules, so its list is read where it takes as many training rows as the final one."""
    sample, origins = ranking_sample(dataset, np.random.default_rng(options.seed))
    weights, folds = unit_weights(dataset), assign_folds(dataset, FOLDS, options.seed, dataset.weights)
    caps = Caps(
        options.max_rules or _RULES,
        options.max_conditions or inf,
        _CONDITIONS_PER_RULE if options.max_depth is None else min(options.max_depth, len(sample.values)),
        falling=True,
        directions=directions,
    )

    def search(fold: int) -> tuple[RuleList, NDArray[np.int32]]:
        """Fold -1 holds no row out."""
        rows = sample if fold < 0 else sample.take(np.flatnonzero(folds[origins] != fold))
        random = np.random.default_rng([options.seed, fold + 1])
        effort = 1 if fold < 0 else _EFFORT_IN_A_FOLD
        training = ranking_set(rows, edges, emphasis, random, 1, effort, _PRICE_SHARE)
        budget = replace(caps, rounds=_ROUNDS if fold < 0 else _ROUNDS_IN_A_FOLD)
        brevity = 1.0 if options.brevity is None else options.brevity
        rules = solve(training, dataset if fold < 0 else rows, brevity, budget, options.seed)
        if emphasis.hit_rate < 1:
            rules = narrowed(rules, emphasis.hit_rate, rows, training, caps)
        return rules, rules.route(dataset.values, 1)

    def hit_rates(rules: RuleList, deciders: NDArray[np.int32], counted: Floats) -> Floats:
        """After none of the rules, after the first, and so on."""
        return np.append(0, np.cumsum(np.bincount(deciders, counted, len(rules.rule_labels)))) / counted.sum()

    (rules, deciders), *in_folds = map_threads(search, range(-1, FOLDS), options.jobs)
    wanted, measures = hit_rates(rules, deciders, weights), [dataset.weights_or_ones]
    measures += [] if amounts is None else [measures[0] * amounts]
    sums = np.zeros((len(measures), len(wanted), 2))
    for fold, (theirs, their_deciders) in enumerate(in_folds):
        held = np.flatnonzero(folds == fold)
        rates = hit_rates(theirs, their_deciders, weights * (folds != fold))
        for total, measure in zip(sums, measures, strict=True):
            by_rule = sums_by_rule(their_deciders[held], dataset.target[held], measure[held], len(rates) - 1)
            for label in range(2):
                total[:, label] += np.interp(wanted, rates, np.append(0, np.cumsum(by_rule[:, label])))
    rows, *money = np.diff(sums, axis=1)
    return Mined(rules, rows, money[0] if money else None)
