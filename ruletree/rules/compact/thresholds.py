"""From bins back to values: each threshold is placed exactly, and written as briefly as the rows allow."""

from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from ruletree.conditions import Condition, Interval, meeting, with_missing_filled
from ruletree.data.dataset import Floats
from ruletree.learn.splitting.thresholds import near_midpoints
from ruletree.rules.compact.annealing import Rules
from ruletree.rules.compact.training_set import Encoded, TrainingSet
from ruletree.schema import Kind

# Thresholds that differ by less than this share of a condition's price are as good as each other.
_INDIFFERENCE = 0.1


def conditions_of(rules: Rules, encoded: Encoded, training: TrainingSet) -> list[list[Condition]]:
    """Each rule's conditions, the most telling column first."""
    whole = encoded.problem.columns["whole"]
    found = [
        [
            encoded.binnings[column].condition(int(rule[column]))
            for column in np.flatnonzero(rule[:-1] != whole).tolist()
        ]
        for rule in rules
    ]
    if training.keeps_thresholds:
        return found
    rows_meeting = partial(meeting, values=training.values, schema=training.schema)
    reach = [np.ones(len(training.loss), np.bool_)]
    for conditions in found:
        reach.append(reach[-1] & ~rows_meeting(conditions))
    otherwise = training.loss[:, rules[-1, -1]]
    for position in reversed(range(len(found) - 1)):
        conditions, own = found[position], training.loss[:, rules[position, -1]]
        contested = reach[position] & (otherwise != own)
        for place, condition in enumerate(conditions):
            if isinstance(condition, Interval) and not condition.holds_for_no_value:
                rows = contested & rows_meeting(conditions[:place] + conditions[place + 1 :])
                values = training.values[training.schema.positions[condition.column]][rows]
                conditions[place] = _placed(condition, values, (otherwise - own)[rows], training)
        otherwise = np.where(rows_meeting(conditions), own, otherwise)
    return found


def _placed(interval: Interval, values: Floats, gains: Floats, training: TrainingSet) -> Condition:
    """Each bound in the middle of the stretch over which it does best."""
    if interval.low > -inf:
        inside = values <= interval.high
        cut = _best_cut(interval, values[inside], -gains[inside], training)
        interval = interval if cut is None else replace(interval, low=cut)
    if interval.high < inf:
        inside = replace(interval, high=inf, includes_missing=False).holds(values)
        cut = _best_cut(interval, values[inside], gains[inside], training)
        interval = interval if cut is None else replace(interval, high=cut)
    return with_missing_filled(interval)


def _best_cut(interval: Interval, values: Floats, gains: Floats, training: TrainingSet) -> float | None:
    """The threshold with the highest sum of gains below it, if one lies between finite values."""
    distinct, inverse = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return None
    merit = np.cumsum(np.bincount(inverse, gains))[:-1]
    best = int(merit.argmax())
    worse = np.flatnonzero(merit < merit[best] - _INDIFFERENCE * training.price)
    first, stop = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(merit))
    for tree in training.imitated:
        theirs = tree.upper[1:][tree.column[tree.parent[1:]] == training.schema.positions[interval.column]]
        if len(theirs := theirs[(distinct[first] <= theirs) & (theirs < distinct[stop]) & (theirs < inf)]):
            return float(theirs[merit[np.searchsorted(distinct, theirs, "right") - 1].argmax()])
    if not np.isfinite(distinct[[first, stop]]).all():
        return None
    cut = near_midpoints(distinct[[first]], distinct[[stop]])[0]
    return float(cut if interval.field.kind is Kind.NUMBER else np.floor(cut))
