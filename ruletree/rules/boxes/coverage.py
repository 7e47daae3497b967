"""Whether some rules cover every input: a tautology check by Shannon expansion, as in Espresso.

Each step cuts where the fewest rules lie on both sides. For the leaves of a tree, in any order and after a
few edits, that finds the tree's own tests, so the steps are about as many as the rules.
"""

from collections.abc import Iterator
from itertools import islice

from ruletree.rules.boxes.index import BoxIndex
from ruletree.rules.boxes.regions import TooManyRegionsError
from ruletree.rules.boxes.space import Box, ColumnCells, set_bits

_LEAST_STEPS, _STEPS_PER_RULE = 20_000, 10
_COLUMNS_TRIED, _RULES_TRIED = 8, 200


def uncovered_box(index: BoxIndex) -> Box | None:
    """Inputs that meet no rule. None proves that there are none. Past a limit, `TooManyRegionsError`."""
    space = index.space
    pending = [(space.everything, index.present, index.testing)]
    for _ in range(_LEAST_STEPS + _STEPS_PER_RULE * len(index.boxes)):
        if not pending:
            return None
        box, rules, testing = pending.pop()
        if not rules:
            for axis in space.axes_of(space.tested(box)):
                box = box if index.meeting(box | axis.cells) else box | axis.cells
            return box
        # By column, the rules that leave out some of the box there.
        testing = {axis: each & rules for axis, each in testing.items() if each & rules}
        whole = rules
        for each in testing.values():
            whole &= ~each
        if whole:
            continue
        axis, cells = _best_cut(index, box, rules, testing)
        parts = [
            (
                box & ~axis.cells | side,
                rules & index.meeting_along(axis, side),
                {**testing, axis: rules & ~index.containing_along(axis, side)},
            )
            for side in (cells, box & axis.cells ^ cells)
        ]
        pending += sorted(parts, key=lambda part: -part[1].bit_count())
    raise TooManyRegionsError


def _best_cut(
    index: BoxIndex, box: Box, rules: int, testing: dict[ColumnCells, int]
) -> tuple[ColumnCells, int]:
    count, found = rules.bit_count(), []
    for axis in sorted(testing, key=lambda axis: -testing[axis].bit_count())[:_COLUMNS_TRIED]:
        for cells in _cuts(index, axis, box & axis.cells, testing[axis]):
            sides = (cells, box & axis.cells ^ cells)
            cost = sum((rules & index.meeting_along(axis, side)).bit_count() for side in sides)
            if cost <= count:
                return axis, cells
            found.append((cost, axis, cells))
    return min(found, key=lambda each: each[0])[1:]


def _cuts(index: BoxIndex, axis: ColumnCells, cells: int, rules: int) -> Iterator[int]:
    """Parts of `cells` at which some rule's condition ends. Of a range, they leave a range."""
    stride, seen = 1 + rules.bit_count() // _RULES_TRIED, {0, cells}
    for rule in islice(set_bits(rules), 0, None, stride):
        parts = [own := index.boxes[rule] & cells]
        if axis.is_ordered and (values := own & axis.values):
            below = [cells & axis.values & end - 1 for end in (values & -values, 1 << values.bit_length())]
            parts = [part | missing for part in below for missing in (0, cells & axis.missing)]
        for part in parts:
            if part not in seen:
                seen.add(part)
                yield part
