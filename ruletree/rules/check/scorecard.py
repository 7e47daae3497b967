"""Faults of a scorecard. Its lines add up, so none hides another and their order does not matter.

As one column rises past a bound, only the lines with that bound change the total. Branch and bound over their
other conditions finds an input whose total moves the wrong way, or proves that there is none.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from ruletree.data.labels import find_class
from ruletree.model.scorecard import Scorecard
from ruletree.options import Options
from ruletree.rules.boxes.first_match import MOST_STEPS
from ruletree.rules.boxes.regions import TooManyRegionsError
from ruletree.rules.boxes.space import Box, ColumnCells, Space, set_bits
from ruletree.rules.check.findings import CheckCode, RuleFault
from ruletree.rules.check.monotonicity import Step, category_steps, example_at


class CardFaults:
    """`unsettled` has the lines that a search gave up on. `positive` is the class that the score is for."""

    def __init__(self, card: Scorecard, options: Options) -> None:
        self._card, self._options, target = card, options, card.ensemble.schema.target
        self.space, self.unsettled = Space(card.rule_conditions), set[int]()
        self._boxes = [self.space.box(each) for each in card.rule_conditions]
        self.positive = None
        if card.has_odds:
            known = card.outputs[0] if target.positive is None else target.positive
            self.positive = (
                known if options.positive is None else find_class(options.positive, target.classes)
            )

    def all(self, directions: Mapping[str, int]) -> list[RuleFault]:
        """In the order of their lines, with at most one break for each line and column."""
        impossible = [
            RuleFault(CheckCode.UNREACHABLE_RULE, line)
            for line, box in enumerate(self._boxes)
            if not self.space.is_inhabited(box)
        ]
        breaks: dict[tuple[int, str | None], RuleFault] = {}
        sign = 1 if self.positive in (None, self._card.outputs[0]) else -1
        for axis in self.space.axes:
            if direction := directions.get(axis.field.name):
                for fault in self._breaks(axis, sign * direction):
                    breaks.setdefault((fault.rule, fault.column), fault)
        return sorted([*impossible, *breaks.values()], key=lambda each: each.rule)

    def _breaks(self, axis: ColumnCells, direction: int) -> Iterator[RuleFault]:
        steps = category_steps(axis, self._options)
        for low, high in pairwise(
            [Step(1 << at) for at in set_bits(axis.values)] if steps is None else steps
        ):
            gains = {
                line: direction * self._card.lines[line].points[0] * change
                for line, box in enumerate(self._boxes)
                if (change := bool(box & high.cell) - bool(box & low.cell))
            }
            try:
                box = self._losing_box(axis, gains)
            except TooManyRegionsError:
                self.unsettled.update(gains)
                continue
            if box is not None:
                changed = [line for line in gains if self._holds(line, box & ~axis.cells)]
                line = min(changed, key=gains.__getitem__)
                yield RuleFault(
                    CheckCode.NOT_MONOTONE,
                    line,
                    tuple(each for each in changed if each != line),
                    example_at(self.space, axis, low, box),
                    column=axis.field.name,
                    neighbour=example_at(self.space, axis, high, box),
                    neighbour_is_higher=True,
                    change=direction * sum(gains[each] for each in changed),
                )

    def _losing_box(self, axis: ColumnCells, gains: Mapping[int, int]) -> Box | None:
        """Inputs that meet the same of these lines, apart from `axis`, with a negative sum of gains."""
        space, pending = self.space, [(self.space.everything, 0, sorted(gains, key=gains.__getitem__))]
        for _ in range(MOST_STEPS):
            if not pending:
                return None
            box, total, lines = pending.pop()
            lines = [each for each in lines if space.is_inhabited(box & (self._boxes[each] | axis.cells))]
            if total + sum(min(gains[each], 0) for each in lines) >= 0:
                continue
            if not lines:
                return box
            met, rest = self._boxes[lines[0]] | axis.cells, lines[1:]
            pending += [(part, total, rest) for part in space.minus(box, met)]
            pending.append((box & met, total + gains[lines[0]], rest))
        raise TooManyRegionsError

    def _holds(self, line: int, cells: int) -> bool:
        return cells & self._boxes[line] == cells
