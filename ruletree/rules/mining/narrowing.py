"""A rule tightened to a hit rate, where even the riskiest one takes more rows than may be flagged."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, sqrt

import numpy as np

from ruletree.conditions import Condition, Conditions, Interval, conjoin, meeting, with_missing_filled
from ruletree.data.dataset import Dataset
from ruletree.learn.resampling import unit_weights
from ruletree.model.rule_list import RuleList
from ruletree.rules.compact.scoring import scored_rules
from ruletree.rules.compact.solve import Caps
from ruletree.rules.compact.thresholds import thresholds_between
from ruletree.rules.compact.training_set import TrainingSet
from ruletree.schema import Kind

_STANDARD_ERRORS = 3  # of room, so that the confidence bound too stays under the hit rate


def narrowed(rules: RuleList, hit_rate: float, rows: Dataset, training: TrainingSet, caps: Caps) -> RuleList:
    """The list as it is, or else only its first rule, with the bound on a number that leaves most risk."""
    first, weights = rules.rule_conditions[0], unit_weights(rows)
    room = weights.sum() * max(hit_rate - _STANDARD_ERRORS * sqrt(hit_rate / len(rows)), hit_rate / 3)
    covered = np.flatnonzero(rules.route(rows.values, 1) == 0)
    if not first or training.keeps_thresholds or weights[covered].sum() <= room:
        return rules

    def risk(rule: Conditions) -> float:
        weights = training.weights * meeting(rule, training.values, rows.schema)
        return float(weights @ training.outputs[:, 0] / (weights.sum() or 1))

    most = min(caps.conditions_per_rule, caps.conditions)
    inside = replace(rows, weights=weights).take(covered)
    tighter = [conjoin((*first, bound)) for bound in _bounds(inside, room, training, caps)]
    # A column that the rule already tests is preferred, since any other adds a condition.
    best = min(
        (each for each in tighter if len(each) <= most),
        key=lambda each: (len(each), -risk(each)),
        default=None,
    )
    return rules if best is None else scored_rules([best, ()], training, rows, falling=True)


def _bounds(covered: Dataset, room: float, training: TrainingSet, caps: Caps) -> Iterator[Condition]:
    """Per number and side, the loosest bound that leaves at most the weight `room`."""
    assert training.binned is not None and covered.weights is not None
    for binning in training.binned.binnings:
        field, values = binning.field, covered.values[binning.position]
        if field.kind is not Kind.NUMBER or np.isinf(values).any():
            continue
        distinct, places = np.unique(values[~np.isnan(values)], return_inverse=True)
        sums = np.bincount(places, covered.weights[~np.isnan(values)])
        below, direction = np.cumsum(sums)[:-1], caps.directions.get(field.name, 0)
        cuts = thresholds_between(distinct[:-1], distinct[1:], training.values[binning.position])
        if direction >= 0 and len(lows := cuts[sums.sum() - below <= room]):
            yield with_missing_filled(Interval(field, float(lows[0]), inf))
        if direction <= 0 and len(highs := cuts[below <= room]):
            yield with_missing_filled(Interval(field, -inf, float(highs[-1])))
