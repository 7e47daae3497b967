"""Minimum sufficient reasons and counterfactual explanations. Both hold for every possible input."""

from dataclasses import dataclass
from functools import partial
from math import inf

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition
from ruletree.model.fitted import Fitted
from ruletree.notices import progress
from ruletree.rules.boxes.hitting_set import minimum_hitting_set
from ruletree.rules.boxes.regions import RuleBoxes, uncovered, widened, without_needless_conditions
from ruletree.rules.boxes.space import Box, ColumnCells, set_bits
from ruletree.schema import Label

REASON_CODES = 4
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
    cells = np.column_stack([deciders, *(axis.locate(values[positions[axis.field.name]]) for axis in axes)])
    kinds, kind_of_row = np.unique(cells, axis=0, return_inverse=True)
    found: dict[Explanation, int] = {}
    places = []
    with progress("Explaining", len(kinds)) as advance:
        for decider, *own in kinds.tolist():
            point = sum(1 << (axis.offset + cell) for axis, cell in zip(axes, own, strict=True))
            places.append(found.setdefault(explainer.explain(point, decider), len(found)))
            advance(1)
    return list(found), np.array(places, np.intp)[kind_of_row.ravel()]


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
        self._reasons: dict[Box, tuple[Condition, ...]] = {}

    def explain(self, point: Box, decider: int) -> Explanation:
        rules = self.rules
        admitting = {axis: rules.meeting_along(axis, point) for axis in self.space.axes}
        within = [rules.present & ~rules.giving[rules.answers[decider]]] * (_NEAR + 2)
        for admitted in admitting.values():
            for missed in range(_NEAR, 0, -1):
                within[missed] = within[missed] & admitted | within[missed - 1]
            within[0] &= admitted
        rivals = [wider ^ narrower for wider, narrower in zip(within, [0, *within], strict=False)]
        reason = self._reason(point, decider, admitting, rivals)
        if not reason:
            return Explanation(decider + 1, reason, None, None)
        change, rival = self._change(point, rivals)
        answer = rules.answers[rival]
        return Explanation(decider + 1, reason, change, self.classes[int(answer)] if self.classes else answer)

    def _reason(
        self, point: Box, decider: int, admitting: dict[ColumnCells, int], rivals: list[int]
    ) -> tuple[Condition, ...]:
        """Fix the fewest columns that exclude each input known to get another answer; look for one more."""
        space, rules = self.space, self.rules
        preferred, known = space.tested(rules.boxes[decider]), []
        if rules.disjoint:
            known = [axis.guard for axis, admitted in admitting.items() if rivals[1] & ~admitted]
        fixed = 0
        while True:
            fixed = minimum_hitting_set(known, fixed.bit_count(), preferred)
            box, meeting, unsure = point, rules.present, 0
            for axis, admitted in admitting.items():
                if axis.guard & fixed:
                    meeting &= admitted
                else:
                    box, unsure = box | axis.cells, unsure | rules.testing[axis]
            if box in self._reasons:
                return self._reasons[box]
            if not rules.disjoint and (sure := meeting & ~unsure):
                meeting &= (sure & -sure) - 1 | sure & -sure
            candidates = (rival for level in rivals for rival in set_bits(level & meeting))
            other = next(
                (part for rival in candidates for part in rules.decided_by(rival, box, near=point)), None
            )
            if other is None:
                return self._reasons.setdefault(box, self._ranked(box, decider))
            known.append(space.columns_outside(point, other))

    def _ranked(self, box: Box, decider: int) -> tuple[Condition, ...]:
        """Each number as the range over which it would do as well; each category as it is."""
        rules, answer = self.rules, self.rules.answers[decider]
        counterexample_in = partial(rules.counterexample, answer=answer)
        box = without_needless_conditions(self.space, box, counterexample_in)
        axes = self.space.axes_of(self.space.tested(box))
        for axis in axes:
            if axis.is_ordered and box & axis.values:
                box = widened(box, axis, counterexample_in) & ~axis.missing

        def rows_at_stake(axis: ColumnCells) -> int:
            others = rules.reachable(box | axis.cells) & ~rules.giving[answer]
            return sum((others & having).bit_count() << digit for digit, having in enumerate(self._digits))

        return tuple(axis.condition(box) for axis in sorted(axes, key=rows_at_stake, reverse=True))

    def _change(self, point: Box, rivals: list[int]) -> tuple[tuple[Condition, ...], int]:
        space, rules = self.space, self.rules
        least: tuple[float, float] = (inf, inf)
        nearest, winner = point, 0

        def effort(box: Box) -> tuple[float, float]:
            axes = space.axes_of(space.columns_outside(point, box))
            return len(axes), sum(_distance(axis, point, box) for axis in axes)

        def is_nearer(box: Box) -> bool:
            return space.columns_outside(point, box).bit_count() <= least[0] and effort(box) < least

        for missed, level in enumerate(rivals):
            for rival in set_bits(level) if missed <= least[0] else ():
                if is_nearer(box := rules.boxes[rival]):
                    for part in uncovered(
                        space, box, rules.earlier(rival, box), is_wanted=is_nearer, near=point
                    ):
                        least, nearest, winner = effort(part), part, rival
        axes = space.axes_of(space.columns_outside(point, nearest))
        changed = sum(axis.cells for axis in axes)
        box = point & ~changed | nearest & changed
        for axis in axes:
            box = widened(box, axis, partial(rules.counterexample, answer=rules.answers[winner]))
            box &= ~axis.missing if box & axis.values else -1
        return tuple(axis.condition(box) for axis in axes), winner


def _distance(axis: ColumnCells, point: Box, box: Box) -> float:
    """The share of a column's thresholds to cross. Another category counts 1, and erasing a value 2."""
    own, wanted = point & axis.values, box & axis.values
    if not wanted:
        return 2
    if not own or not axis.is_ordered:
        return 1
    edge = wanted if wanted < own else wanted & -wanted
    return abs(edge.bit_length() - own.bit_length()) / axis.size
