"""Minimum sufficient reasons and counterfactual explanations. Both hold for every possible input."""

from dataclasses import dataclass
from functools import lru_cache, partial
from math import inf

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition
from ruletree.model.fitted import Fitted
from ruletree.notices import progress
from ruletree.rules.boxes.first_match import FirstMatchSearch
from ruletree.rules.boxes.hitting_set import minimum_hitting_set
from ruletree.rules.boxes.regions import (
    MOST_SPLITS,
    Answer,
    RuleBoxes,
    TooManyRegionsError,
    widened,
    without_needless_conditions,
)
from ruletree.rules.boxes.space import Box, ColumnCells, set_bits
from ruletree.schema import Label

REASON_CODES = 4
_REMEMBERED = 1 << 14  # answers to each question that many rows ask alike
_NEAR = 3  # rules that a row misses in more columns than this are not told apart by how many


@dataclass(frozen=True)
class Explanation:
    """`reason` has as few columns as settle the answer, whatever the others hold. It is ranked: first comes
    the condition without which the rules with other answers that come within reach cover the most rows.

    `change` has as few columns as must change for the answer to be another, `changed_prediction`. Of such
    changes it crosses the fewest thresholds. It is None if the model has only one answer.
    """

    rule_id: int
    reason: tuple[Condition, ...]
    change: tuple[Condition, ...] | None
    changed_prediction: Label | None

    @property
    def reason_codes(self) -> tuple[Condition, ...]:
        return self.reason[:REASON_CODES]


def explain_rows(fitted: Fitted, values: NDArray[np.float64]) -> list[Explanation]:
    """One for each row of encoded `values`. Rows that no rule tells apart share theirs."""
    distinct, which = distinct_explanations(fitted, values)
    return [distinct[each] for each in which.tolist()]


def distinct_explanations(
    fitted: Fitted, values: NDArray[np.float64]
) -> tuple[list[Explanation], NDArray[np.intp]]:
    """The different explanations, and each row's place among them."""
    explainer = _Explainer(fitted)
    axes, positions = explainer.space.axes, fitted.schema.positions
    deciders = fitted.ruled.route(values)
    cells = np.array([deciders, *(axis.locate(values[positions[axis.field.name]]) for axis in axes)])
    kinds, kind_of_row = _distinct_rows(cells)
    found: dict[Explanation, int] = {}
    places = []
    with progress("Explaining", len(kinds)) as advance:
        for decider, *own in kinds.tolist():
            places.append(found.setdefault(explainer.explain(own, decider), len(found)))
            advance(1)
    return list(found), np.array(places, np.intp)[kind_of_row]


def _distinct_rows(columns: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """As `np.unique` along an axis, which is many times slower. Each row becomes one mixed-radix number."""
    keys = np.zeros(columns.shape[1], np.int64)
    for column in columns:
        radix = int(column.max(initial=0)) + 1
        if (int(keys.max(initial=0)) + 1) * radix >= 1 << 63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * radix + column
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return columns[:, first].T, which


class _Explainer:
    def __init__(self, fitted: Fitted) -> None:
        self.rules = RuleBoxes.of(fitted.ruled)
        self.space, self.classes = self.rules.space, fitted.schema.target.classes
        count = len(self.rules.boxes)
        covered = np.ones(count, int) if fitted.rule_stats is None else fitted.rule_stats.counts.sum(axis=1)
        # The rules whose count of rows has each binary digit, so that a set's rows are a few bit counts.
        self._digits = [
            int.from_bytes(np.packbits(covered >> digit & 1, bitorder="little").tobytes(), "little")
            for digit in range(int(covered.max()).bit_length())
        ]
        self._search = FirstMatchSearch(self.rules, self.rules.disjoint, MOST_SPLITS)
        self._reasons: dict[Box, tuple[Condition, ...]] = {}
        self._changes: dict[tuple[Box, int, Answer], tuple[Condition, ...]] = {}
        self._admitting = lru_cache(_REMEMBERED)(self.rules.meeting_along)
        self._condition = lru_cache(_REMEMBERED)(ColumnCells.condition)
        self._hitting_set = lru_cache(_REMEMBERED)(minimum_hitting_set)

    def explain(self, cells: list[int], decider: int) -> Explanation:
        """`cells` are the row's, one for each axis."""
        rules, point, admitting = self.rules, 0, {}
        for axis, cell in zip(self.space.axes, cells, strict=True):
            point |= (bit := 1 << axis.offset + cell)
            admitting[axis] = self._admitting(axis, bit)
        within = [rules.present] * (_NEAR + 2)  # the rules that the row misses in at most so many columns
        for admitted in admitting.values():
            for missed in range(_NEAR, 0, -1):
                within[missed] = within[missed] & admitted | within[missed - 1]
            within[0] &= admitted
        others = rules.present ^ rules.giving[rules.answers[decider]] & rules.present
        rivals = [(wider ^ narrower) & others for wider, narrower in zip(within, [0, *within], strict=False)]
        lines = {
            axis: self._rivals_along(axis, point, meeting, others)
            for axis, admitted in admitting.items()
            if (meeting := within[1] ^ within[1] & admitted | within[0]) & others
        }
        needed = [axis.guard for axis, found in lines.items() if found]
        reason = self._reason(point, decider, admitting, rivals, needed)
        if not reason:
            return Explanation(decider + 1, reason, None, None)
        if needed:
            *_, rival, nearest = min(
                (_distance(axis, point, part), not within[0] >> rival & 1, rival, part)
                for axis, found in lines.items()
                for part, rival in found
            )
        else:
            nearest, rival = self._nearest_rival(point, within, rivals)
        answer = rules.answers[rival]
        change = self._change(point, nearest, answer, admitting)
        return Explanation(decider + 1, reason, change, self.classes[int(answer)] if self.classes else answer)

    def _rivals_along(
        self, axis: ColumnCells, point: Box, meeting: int, others: int
    ) -> list[tuple[Box, int]]:
        """What each of `others` decides when only one column changes. `meeting` are all the rules there."""
        undecided, found = axis.cells, []
        for rule in set_bits(meeting):
            if taken := undecided & self.rules.boxes[rule]:
                if others >> rule & 1:
                    found += [(point & ~axis.cells | run, rule) for run in axis.runs(taken)]
                if not (undecided := undecided ^ taken):
                    break
        return found

    def _counterexample(self, box: Box, answer: Answer) -> Box | None:
        """As `RuleBoxes.counterexample`, but with one search for all of a list's rules."""
        rules = self.rules
        if rules.disjoint:
            return rules.counterexample(box, answer)
        try:
            found = self._search.parts(box, rules.present, rules.present & ~rules.giving[answer])
            return next((part for part, _ in found), None)
        except TooManyRegionsError:
            return box

    def _reason(
        self, point: Box, decider: int, admitting: dict[ColumnCells, int], rivals: list[int], known: list[int]
    ) -> tuple[Condition, ...]:
        """Fix the fewest columns that exclude each input `known` to get another answer; look for one more."""
        space, rules = self.space, self.rules
        preferred, known, fixed = space.tested(rules.boxes[decider]), list(known), 0
        while True:
            fixed = self._hitting_set(tuple(known), fixed.bit_count(), preferred)
            box, meeting, unsure = point, rules.present, 0
            for axis, admitted in admitting.items():
                if axis.guard & fixed:
                    meeting &= admitted
                else:
                    box, unsure = box | axis.cells, unsure | rules.testing[axis]
            if box in self._reasons:
                return self._reasons[box]
            if not rules.disjoint and (sure := meeting & ~unsure):
                meeting &= sure ^ sure - 1
            found = (part for level in rivals for part, _ in self._search.parts(box, meeting, level, point))
            if (other := next(found, None)) is None:
                return self._reasons.setdefault(box, self._ranked(box, decider))
            known.append(space.columns_outside(point, other))

    def _ranked(self, box: Box, decider: int) -> tuple[Condition, ...]:
        """Each number as the range over which it would do as well; each category as it is."""
        rules, answer = self.rules, self.rules.answers[decider]
        counterexample_in = partial(self._counterexample, answer=answer)
        box = without_needless_conditions(self.space, box, counterexample_in)
        axes = self.space.axes_of(self.space.tested(box))
        for axis in axes:
            if axis.is_ordered and box & axis.values:
                box = widened(box, axis, counterexample_in) & ~axis.missing

        def rows_at_stake(axis: ColumnCells) -> int:
            others = rules.reachable(box | axis.cells) & ~rules.giving[answer]
            return sum((others & having).bit_count() << digit for digit, having in enumerate(self._digits))

        return self._conditions(box, sorted(axes, key=rows_at_stake, reverse=True))

    def _conditions(self, box: Box, axes: list[ColumnCells]) -> tuple[Condition, ...]:
        return tuple(self._condition(axis, box & axis.cells) for axis in axes)

    def _nearest_rival(self, point: Box, within: list[int], rivals: list[int]) -> tuple[Box, int]:
        """Iterative deepening on the columns changed, from two. Rules missed in more cannot interfere."""
        space, rules = self.space, self.rules
        least: tuple[float, float] = (inf, inf)
        nearest, winner = point, -1

        def effort(box: Box) -> tuple[float, float]:
            axes = space.axes_of(space.columns_outside(point, box))
            return len(axes), sum(_distance(axis, point, box) for axis in axes)

        def is_nearer(box: Box) -> bool:
            return space.columns_outside(point, box).bit_count() <= least[0] and effort(box) < least

        for most in range(2, len(within)):
            least = (most if most <= _NEAR else inf, inf)
            for rival in (each for level in rivals[: most + 1] for each in set_bits(level)):
                if is_nearer(box := rules.boxes[rival]):
                    for part, _ in self._search.parts(box, within[most], 1 << rival, point, is_nearer):
                        least, nearest, winner = effort(part), part, rival
            if winner >= 0:
                break
        return nearest, winner

    def _change(
        self, point: Box, nearest: Box, answer: Answer, admitting: dict[ColumnCells, int]
    ) -> tuple[Condition, ...]:
        """The columns that stay matter only by the rules that they leave possible."""
        outside, axes, changed, possible = self.space.columns_outside(point, nearest), [], 0, -1
        for axis, admitted in admitting.items():
            if axis.guard & outside:
                axes.append(axis)
                changed |= axis.cells
            else:
                possible &= admitted
        if (question := (nearest & changed, possible, answer)) not in self._changes:
            box = point & ~changed | nearest & changed
            for axis in axes:
                box = widened(box, axis, partial(self._counterexample, answer=answer))
                box &= ~axis.missing if box & axis.values else -1
            self._changes[question] = self._conditions(box, axes)
        return self._changes[question]


def _distance(axis: ColumnCells, point: Box, box: Box) -> float:
    """The share of a column's thresholds to cross. Another category counts 1, and erasing a value 2."""
    own, wanted = point & axis.values, box & axis.values
    if not wanted:
        return 2
    if not own or not axis.is_ordered:
        return 1
    edge = wanted if wanted < own else wanted & -wanted
    return abs(edge.bit_length() - own.bit_length()) / axis.size
