"""Where two models disagree, among all possible inputs. No region at all proves that they are equivalent."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import product
from math import prod

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition, Conditions
from ruletree.model.rule_list import RuleList, unanswered_list
from ruletree.model.tree import Tree
from ruletree.notices import progress
from ruletree.rules.boxes.first_match import FirstMatchSearch
from ruletree.rules.boxes.regions import MOST_SPLITS, RuleBoxes, TooManyRegionsError, require_room
from ruletree.rules.boxes.space import Box, Space, set_bits
from ruletree.rules.shared_columns import ReadingDifference, SharedColumn, paired_columns
from ruletree.rules.swap_sets import Outcomes, counted_groups
from ruletree.schema import Label, Schema

MOST_PIECES = 50_000

# A column, with its position in the old model (0) and the new one (1), where they use it.
_Placed = tuple[SharedColumn, dict[int, int]]
_Answered = tuple[Conditions, Label]


@dataclass(frozen=True)
class Region:
    """Inputs to which the old model gives one answer and the new another. No two regions overlap.

    With a table it has `rows`, and with true outcomes `events` and `event_rate`.
    """

    conditions: Conditions
    old: Label
    new: Label
    rows: int | None = None
    events: int | None = None
    event_rate: float | None = None


@dataclass(frozen=True)
class Disagreement:
    schema: Schema  # of the columns that either model uses, with the categories of both
    regions: tuple[Region, ...]
    is_complete: bool  # otherwise there were too many to list
    columns: tuple[_Placed, ...] = ()

    @property
    def readings(self) -> list[ReadingDifference]:
        return [each for column, _ in self.columns for each in column.differences]

    @property
    def is_empty(self) -> bool:
        return not self.regions and not any(each.changes_values for each in self.readings)

    def encoded(self, values: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
        """Rows under `schema`, from the same rows under each model's own."""
        shared = np.empty((len(self.columns), values[0].shape[1]))
        for position, (column, places) in enumerate(self.columns):
            shared[position] = column.encoded([values[side][at] for side, at in places.items()])
        return shared


def disagreement(old: Tree | RuleList, new: Tree | RuleList, tolerance: float = 0.0) -> Disagreement:
    """Two predicted numbers agree if they are no more than `tolerance` apart."""
    columns = tuple(
        (SharedColumn(*((old, new)[side].schema.columns[at] for side, at in places.items())), places)
        for places in paired_columns(old, new)
    )
    lists = [_restated(predictor, side, columns) for side, predictor in enumerate((old, new))]
    space = Space(conditions for rules in lists for conditions, _ in rules)
    require_room(max(map(len, lists)), space)
    before, after = (
        RuleBoxes(space, [space.box(each) for each, _ in rules], (), predictor.rule_order == "disjoint")
        for rules, predictor in zip(lists, (old, new), strict=True)
    )
    was, now = ([answer for _, answer in rules] for rules in lists)
    pieces: dict[tuple[Label, Label], list[Box]] = defaultdict(list)
    is_complete = True
    try:
        for count, (box, one, other) in enumerate(_differing(before, after, was, now, tolerance)):
            if count == MOST_PIECES:
                raise TooManyRegionsError
            pieces[one, other].append(box)
    except TooManyRegionsError:
        if not pieces:
            raise
        is_complete = False
    regions = [
        Region(space.conditions(box), *answers)
        for answers, boxes in pieces.items()
        for box in _merged(space, boxes)
    ]
    regions.sort(key=lambda region: len(region.conditions))
    schema = Schema(tuple(column.field for column, _ in columns), old.schema.target)
    return Disagreement(schema, tuple(regions), is_complete, columns)


def with_rows(
    found: Disagreement, values: NDArray[np.float64], outcomes: Outcomes | None = None
) -> Disagreement:
    """The regions with their counts of `values`, which are encoded under `found.schema`, largest first."""
    conditions = (*(region.conditions for region in found.regions), ())
    places = unanswered_list(found.schema, conditions).route(values)
    regions = [
        replace(region, rows=group.rows, events=group.events, event_rate=group.event_rate)
        for region, group in zip(
            found.regions, counted_groups(places, len(conditions), outcomes), strict=False
        )
    ]
    return replace(found, regions=tuple(sorted(regions, key=lambda region: -(region.rows or 0))))


def _restated(predictor: Tree | RuleList, side: int, columns: Sequence[_Placed]) -> list[_Answered]:
    """The rules over the shared columns. One whose condition falls into several ranges becomes several."""
    shared = {
        predictor.schema.columns[places[side]].name: (column, list(places).index(side))
        for column, places in columns
        if side in places
    }
    restated: dict[Condition, list[Condition]] = {}
    for condition in {each for conditions in predictor.rule_conditions for each in conditions}:
        column, own = shared[condition.column]
        restated[condition] = column.restated(own, condition)
    rules = [[restated[each] for each in conditions] for conditions in predictor.rule_conditions]
    if sum(prod(map(len, each)) - 1 for each in rules) > MOST_PIECES:
        raise TooManyRegionsError
    classes = predictor.schema.target.classes
    answers = (
        [classes[at] for at in predictor.rule_labels] if classes else predictor.rule_values[:, 0].tolist()
    )
    return [(each, answer) for parts, answer in zip(rules, answers, strict=True) for each in product(*parts)]


def _differing(
    before: RuleBoxes, after: RuleBoxes, was: list[Label], now: list[Label], tolerance: float
) -> Iterator[tuple[Box, Label, Label]]:
    kept = _kept_rules(
        *(list(zip(each.boxes, own, strict=True)) for each, own in ((before, was), (after, now)))
    )
    is_swapped = after.disjoint and not before.disjoint  # a tree's leaves cut the search into small ones
    outer, inner = (after, before) if is_swapped else (before, after)
    kept_outer, kept_inner = kept[::-1] if is_swapped else kept
    decided_outer, decided_inner = map(_decided_parts, (outer, inner))
    with progress("Comparing", outer.present.bit_count()) as advance:
        for first in set_bits(outer.present):
            box = outer.boxes[first]
            # Two rules that both models have, in the same order, cannot each be the first match of one.
            seconds = inner.meeting(box) & ~kept_inner if kept_outer >> first & 1 else inner.reachable(box)
            for second in set_bits(seconds):
                one, other = (was[second], now[first]) if is_swapped else (was[first], now[second])
                if answers_differ(one, other, tolerance):
                    for piece in decided_outer(first, box & inner.boxes[second]):
                        yield from ((part, one, other) for part in decided_inner(second, piece))
            advance(1)


def _decided_parts(rules: RuleBoxes) -> Callable[[int, Box], Iterable[Box]]:
    """Of a box within a rule, the parts that the rule decides."""
    if rules.disjoint:
        return lambda rule, box: [box]
    search = FirstMatchSearch(rules, most_steps=MOST_SPLITS)
    return lambda rule, box: (part for part, _ in search.parts(box, -1, 1 << rule))


def _kept_rules(old: list[tuple[Box, Label]], new: list[tuple[Box, Label]]) -> tuple[int, int]:
    """A common subsequence of two lists of rules, as a set of each one's."""
    before = after = 0
    for start, other_start, size in SequenceMatcher(None, old, new).get_matching_blocks():
        before |= (1 << size) - 1 << start
        after |= (1 << size) - 1 << other_start
    return before, after


def answers_differ(one: Label, other: Label, tolerance: float = 0.0) -> bool:
    if tolerance and isinstance(one, int | float) and isinstance(other, int | float):
        return abs(one - other) > tolerance
    return one != other and (one is None or other is None or str(one) != str(other))


def _merged(space: Space, boxes: list[Box]) -> list[Box]:
    """The same inputs in fewer boxes: those that differ in one column alone are joined along it."""
    count = None
    while count != len(boxes) > 1:
        count = len(boxes)
        for axis in reversed(space.axes):
            along: dict[Box, int] = defaultdict(int)
            for box in boxes:
                along[box & ~axis.cells] |= box & axis.cells
            if len(along) < len(boxes):
                boxes = [rest | run for rest, cells in along.items() for run in axis.runs(cells)]
    return boxes
