"""From bins back to values: each threshold is placed exactly, and written as briefly as the rows allow."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import isinf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition, Interval, meeting, with_missing_filled
from ruletree.data.cells.base import all_whole
from ruletree.data.dataset import Floats
from ruletree.learn.splitting.thresholds import near_midpoints
from ruletree.rules.compact.annealing import Rules
from ruletree.rules.compact.training_set import Encoded, TrainingSet

# Thresholds that differ by less than this share of a condition's price are as good as each other.
_INDIFFERENCE = 0.1
# Two thresholds with less than this share of the rows between them become one, unless that costs a condition.
_NEAR = 0.02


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
    if not training.keeps_thresholds:
        _move_bounds(found, rules[:, -1], training, partial(_best_cut, training))
        if training.binned is not None:  # among few events, chance alone parts the thresholds of two rules
            _move_bounds(found, rules[:, -1], training, partial(_shared_cut, training, found, set()))
    return found


class _Bound(NamedTuple):
    """One end of a rule's range, and what the rows that it decides make of each place for it."""

    column: str
    threshold: float
    values: Floats  # distinct and rising
    merits: Floats  # of a threshold after each of them but the last

    def merits_of(self, thresholds: Floats) -> Floats:
        return self.merits[np.searchsorted(self.values, thresholds, "right") - 1]


def _move_bounds(
    rules: list[list[Condition]], answers: Rules, training: TrainingSet, choose: Callable[[_Bound], float]
) -> None:
    """From the last rule to the first."""
    rows_meeting = partial(meeting, values=training.values, schema=training.schema)
    reach = [np.ones(len(training.loss), np.bool_)]
    for conditions in rules:
        reach.append(reach[-1] & ~rows_meeting(conditions))
    otherwise = training.loss[:, answers[-1]]
    for position in reversed(range(len(rules) - 1)):
        conditions, own = rules[position], training.loss[:, answers[position]]
        contested = reach[position] & (otherwise != own)
        for place, condition in enumerate(conditions):
            if isinstance(condition, Interval) and not condition.holds_for_no_value:
                rows = contested & rows_meeting(conditions[:place] + conditions[place + 1 :])
                values = training.values[training.schema.positions[condition.column]][rows]
                conditions[place] = _moved(condition, values, (otherwise - own)[rows], choose)
        otherwise = np.where(rows_meeting(conditions), own, otherwise)


def _moved(interval: Interval, values: Floats, gains: Floats, choose: Callable[[_Bound], float]) -> Condition:
    def chosen(threshold: float, inside: NDArray[np.bool_], sign: int) -> float:
        distinct, inverse = np.unique(values[inside], return_inverse=True)
        if isinf(threshold) or len(distinct) < 2:
            return threshold
        merits = np.bincount(inverse, sign * gains[inside]).cumsum(dtype=np.float64)[:-1]
        return choose(_Bound(interval.column, threshold, distinct, merits))

    low = chosen(interval.low, values <= interval.high, -1)
    high = chosen(interval.high, Interval(interval.field, low).holds(values), 1)
    return with_missing_filled(replace(interval, low=low, high=high))


def _best_cut(training: TrainingSet, bound: _Bound) -> float:
    """In the stretch over which the bound does best: an imitated tree's threshold, or else the middle."""
    merits, position = bound.merits, training.schema.positions[bound.column]
    best = int(merits.argmax())
    worse = np.flatnonzero(merits < merits[best] - _INDIFFERENCE * training.price)
    ends = bound.values[
        [worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(merits))]
    ]
    for tree in training.imitated:
        theirs = tree.upper[1:][tree.column[tree.parent[1:]] == position]
        if len(theirs := theirs[(ends[0] <= theirs) & (theirs < ends[1])]):
            return float(theirs[bound.merits_of(theirs).argmax()])
    if not np.isfinite(ends).all():
        return bound.threshold
    return float(thresholds_between(ends[:1], ends[1:], training.values[position])[0])


def _shared_cut(
    training: TrainingSet, rules: list[list[Condition]], shared: set[tuple[str, float]], bound: _Bound
) -> float:
    """The best of the list's other thresholds that are near this one and nearly as good, if there is any.

    One that has been `shared` stays, or two rules could swap theirs.
    """
    if (bound.column, bound.threshold) in shared:
        return bound.threshold
    ranges = (each for rule in rules for each in rule if isinstance(each, Interval))
    cuts = np.unique([(each.low, each.high) for each in ranges if each.column == bound.column])
    cuts = cuts[(bound.values[0] <= cuts) & (cuts < bound.values[-1]) & np.isfinite(cuts)]
    values = training.values[training.schema.positions[bound.column]]
    between = (values <= cuts[:, None]) != (values <= bound.threshold)
    cuts = cuts[(between @ training.weights < _NEAR * training.weights.sum()) & (cuts != bound.threshold)]
    merits = bound.merits_of(cuts)
    if not len(cuts) or merits.max() <= bound.merits.max() - training.price:
        return bound.threshold
    shared.add((bound.column, cut := float(cuts[merits.argmax()])))
    return cut


def thresholds_between(low: Floats, high: Floats, column: Floats) -> Floats:
    """A short decimal between each two of a `column`'s values. Among whole numbers, a whole number."""
    cuts = near_midpoints(low, high)
    return np.floor(cuts) if all_whole(column[np.isfinite(column)]) else cuts
