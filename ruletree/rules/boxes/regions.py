"""Box subtraction: exact answers about all of the inputs in a box, by splitting it and never by sampling."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ruletree.errors import RuleTreeError
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.notices import progress
from ruletree.rules.boxes.index import BoxIndex
from ruletree.rules.boxes.space import Box, ColumnCells, Space, set_bits

Answer = float  # a class's position, or the predicted number

MOST_BITS = 1 << 32  # rules times cells; reached by a tree of about 65,000 leaves
MOST_SPLITS = 200_000


class TooManyRegionsError(RuleTreeError):
    """What an ordered list leaves for a later rule can have exponentially many parts."""

    def __init__(self) -> None:
        super().__init__(
            "These ordered rules overlap in too many ways to be taken apart. "
            "Use the tree that they came from, or a shorter list."
        )


def require_room(rules: int, space: Space) -> None:
    if rules * space.width > MOST_BITS:
        raise RuleTreeError(
            f"The model has {rules:,} rules, too many to reason about all at once. "
            "Prune it, limit its depth, or simplify it at the level 'compact'."
        )


def answers_of(predictor: Tree | RuleList) -> list[Answer]:
    is_regression = predictor.schema.target.is_regression
    return (predictor.rule_values[:, 0] if is_regression else predictor.rule_labels).tolist()


def uncovered(space: Space, box: Box, covers: Sequence[Box], most_splits: int = MOST_SPLITS) -> Iterator[Box]:
    """Disjoint boxes that make up what none of `covers` takes of `box`."""
    everything, guards = space.everything, space.guards
    pending = [(box, covers)]
    for _ in range(most_splits):
        if not pending:
            return
        box, covers = pending.pop()
        if covers := [cover for cover in covers if ((box & cover) + everything) & guards == guards]:
            # The cover that leaves the fewest ways out goes first, as a unit clause does in a SAT solver.
            ways_out = [(((box ^ (box & cover)) + everything) & guards).bit_count() for cover in covers]
            tightest = covers[ways_out.index(min(ways_out))]
            pending += [(part, covers) for part in reversed(space.minus(box, tightest))]
        else:
            yield box
    raise TooManyRegionsError


class RuleBoxes(BoxIndex):
    """Rules as boxes with answers. Unless they are `disjoint`, the first that holds an input decides it."""

    def __init__(self, space: Space, boxes: Iterable[Box], answers: Sequence[Answer], disjoint: bool) -> None:
        super().__init__(space, boxes)
        self.answers, self.disjoint = answers, disjoint
        self.giving: dict[Answer, int] = defaultdict(int)
        for position, answer in enumerate(answers):
            self.giving[answer] |= 1 << position

    @staticmethod
    def of(predictor: Tree | RuleList, space: Space | None = None) -> RuleBoxes:
        rules = predictor.rule_conditions
        space = space or Space(rules)
        require_room(len(rules), space)
        with progress("Indexing the rules", len(rules)) as advance:

            def boxes() -> Iterator[Box]:
                for conditions in rules:
                    yield space.box(conditions)
                    advance(1)

            return RuleBoxes(space, boxes(), answers_of(predictor), predictor.rule_order == "disjoint")

    def earlier(self, position: int, box: Box) -> list[Box]:
        """The rules that take some of `box` before the one at `position` can."""
        if self.disjoint:
            return []
        return [self.boxes[each] for each in set_bits(self.meeting(box) & ((1 << position) - 1))]

    def reachable(self, box: Box) -> int:
        """The rules that meet `box`, up to the first that holds all of it."""
        meeting = holding = self.meeting(box)
        if self.disjoint or not meeting:
            return meeting
        for axis in self.space.axes:
            holding &= self.containing_along(axis, box)
        return meeting & (holding ^ holding - 1) if holding else meeting

    def decided_by(self, position: int, box: Box, most_splits: int = MOST_SPLITS) -> Iterator[Box]:
        """The parts of `box` that the rule at `position` decides."""
        part = box & self.boxes[position]
        if self.space.is_inhabited(part):
            yield from uncovered(self.space, part, self.earlier(position, part), most_splits)

    def counterexample(
        self, box: Box, answer: Answer, start: int = 0, most_splits: int = MOST_SPLITS
    ) -> Box | None:
        """A part of `box` that a rule from `start` on decides otherwise than `answer`.

        None proves that there is no such part. A search that runs out of splits returns the part in doubt.
        """
        meeting = self.meeting(box)
        if self.disjoint:
            others = meeting & ~self.giving[answer]
            return box & self.boxes[others.bit_length() - 1] if others else None
        covers: list[Box] = []
        for position in set_bits(meeting):
            part = box & self.boxes[position]
            if position < start or self.answers[position] == answer:
                covers.append(part)
            else:
                try:
                    for found in uncovered(self.space, part, covers, most_splits):
                        return found
                except TooManyRegionsError:
                    return part
            if part == box:
                break
        return None

    def as_disjoint(self, most: int) -> RuleBoxes:
        """The same answers from boxes that do not overlap. A list may fall into no more than `most`."""
        if self.disjoint:
            return self
        boxes, answers = [], []
        for position in set_bits(self.present):
            for piece in self.decided_by(position, self.space.everything, 10 * most):
                boxes.append(piece)
                answers.append(self.answers[position])
                if len(boxes) > most:
                    raise TooManyRegionsError
        return RuleBoxes(self.space, boxes, answers, disjoint=True)


CounterexampleSearch = Callable[[Box], Box | None]


def without_needless_conditions(space: Space, box: Box, counterexample_in: CounterexampleSearch) -> Box:
    """`box` without each condition whose loss lets in no counterexample."""
    for axis in reversed(space.axes_of(space.tested(box))):
        if counterexample_in(box | axis.cells) is None:
            box |= axis.cells
    return box


def widened(box: Box, axis: ColumnCells, counterexample_in: CounterexampleSearch) -> Box:
    """`box`, with its condition on one column as loose as it can be with no counterexample."""
    allowed = axis.cells
    while (wider := axis.grown(box, allowed)) != box:
        if (obstacle := counterexample_in(wider)) is None:
            return wider
        if obstacle & box & axis.cells:  # only a part in doubt can overlap
            break
        allowed &= ~obstacle
    return box
