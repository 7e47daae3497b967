"""Which inputs an ordered list gives to which rules: a DPLL search over boxes, with sets of rules as bits."""

from collections.abc import Callable, Iterator
from itertools import islice

from ruletree.rules.boxes.index import BoxIndex
from ruletree.rules.boxes.regions import TooManyRegionsError
from ruletree.rules.boxes.space import Box, ColumnCells, set_bits

MOST_STEPS = 20_000  # for one question
# Once `MOST_STEPS_IN_ALL` are spent, a question gets only so many, and a hard list cannot take hours.
MOST_STEPS_IN_ALL, _LAST_STEPS = 1_000_000, 50
_MOST_ONE_BY_ONE = 8  # wanted rules; the rest are searched for together
_FEW_RULES = 12  # are escaped by splitting alone, which gives examples with fewer missing values


class FirstMatchSearch:
    def __init__(self, index: BoxIndex, disjoint: bool = False, most_steps: int | None = None) -> None:
        """With `most_steps`, each question gets so many, however many were spent before."""
        self._most_steps = most_steps
        self._index, self._disjoint, self._steps = index, disjoint, 0
        self.used = 0  # the rules by which the last search ruled inputs out
        # Cells that tend to fail every test of their column, each with the rules that do fail there.
        self._extremes = [
            (axis, cell, index.present & ~index.meeting_along(axis, cell))
            for axis in index.space.axes
            for cell in (1 << axis.offset, 1 << axis.offset + axis.size - 1, axis.missing)
            if cell and axis.size
        ]

    def find(self, box: Box, rules: int, wanted: int) -> tuple[Box, int] | None:
        """One of `parts`. None proves that there is no such input."""
        index = self._index
        rules &= index.meeting(box) if index.space.is_inhabited(box) else 0
        for rule in islice(set_bits(rules & wanted), _MOST_ONE_BY_ONE):
            if (part := self._decided(box & index.boxes[rule], rules, rule)) is not None:
                return part, rule
            wanted ^= 1 << rule
        return next(self.parts(box, rules, wanted), None) if rules & wanted else None

    def _decided(self, box: Box, rules: int, rule: int) -> Box | None:
        """A part of `box`, which lies within `rule`, that no earlier one of `rules` meets."""
        index = self._index
        if self._disjoint or not (earlier := rules & (1 << rule) - 1 & index.meeting(box)):
            return box
        # Pure literal elimination: a cell that fails all the tests of its column is as good as any other.
        left, pure = earlier, []
        for axis, cell, failing in self._extremes if earlier.bit_count() > _FEW_RULES else ():
            if (testing := left & index.testing[axis]) and testing & failing == testing and box & cell:
                pure.append((axis, cell, testing))
                left ^= testing
        if (found := next(self.parts(box, left | 1 << rule, 1 << rule), None)) is None:
            return None
        part, meeting = found[0], index.meeting(found[0])
        for axis, cell, testing in pure:
            if meeting & testing:
                part = part & ~axis.cells | cell
        return part

    def parts(
        self, box: Box, rules: int, wanted: int, near: Box = 0, is_wanted: Callable[[Box], bool] | None = None
    ) -> Iterator[tuple[Box, int]]:
        """Disjoint parts of `box` in which the first match among `rules` is one of `wanted`, with that rule.

        If a single rule is wanted, they are all that it decides. Past a limit, `TooManyRegionsError`.
        The search goes `near` a box first, and leaves out any region that is not `is_wanted`.
        """
        index, space = self._index, self._index.space
        self.used = 0
        if not rules & wanted or not space.is_inhabited(box):
            return
        # Per column, the rules that leave out some of the box there: each such column is a way out of a rule.
        escapable = dict(index.testing)
        for axis in space.axes_of(space.tested(box)):
            rules &= index.meeting_along(axis, box)
            escapable[axis] = index.present & ~index.containing_along(axis, box)
        pending = [(box, rules & index.present & (wanted if self._disjoint else -1), escapable)]
        last = self._steps + (
            self._most_steps or (MOST_STEPS if self._steps < MOST_STEPS_IN_ALL else _LAST_STEPS)
        )
        while pending:
            box, rules, escapable = pending.pop()
            if not (first := (candidates := rules & wanted) & -candidates):
                continue
            if is_wanted is not None and not is_wanted(box):
                continue
            if not (earlier := rules & first - 1):
                yield box & index.boxes[first.bit_length() - 1], first.bit_length() - 1
                continue
            self._steps += 1
            if self._steps > last:
                raise TooManyRegionsError
            once = twice = thrice = 0
            for ways in escapable.values():
                thrice |= twice & ways
                twice |= once & ways
                once |= ways
            # The rule with the fewest ways out goes first, as a unit clause does in a SAT solver.
            # Among thresholds on one column, the last takes in the others.
            units = earlier & ~twice
            tightest = earlier & ~once or 1 << units.bit_length() >> 1 or earlier & ~thrice or earlier
            tightest &= -tightest
            self.used |= tightest
            if holds_all := rules & ~once:
                rules &= 2 * (holds_all & -holds_all) - 1  # no later rule is ever reached
            if rules & wanted:
                parts = self._outside(box, tightest, rules, escapable)
                if near:
                    parts.sort(key=lambda part: space.columns_outside(near, part[0]).bit_count())
                pending += reversed(parts)

    def _outside(
        self, box: Box, rule: int, rules: int, escapable: dict[ColumnCells, int]
    ) -> list[tuple[Box, int, dict[ColumnCells, int]]]:
        """As `Space.minus`, with each part's own `rules` and `escapable`."""
        index, parts = self._index, []
        cover = index.boxes[rule.bit_length() - 1]

        def narrowed(axis: ColumnCells, cells: int) -> tuple[Box, int, dict[ColumnCells, int]]:
            ways = {**escapable, axis: index.present & ~index.containing_along(axis, cells)}
            return box ^ (box & axis.cells) | cells, rules & index.meeting_along(axis, cells), ways

        axes = [axis for axis, ways in escapable.items() if ways & rule]
        for axis in axes:
            own = box & axis.cells
            parts += [narrowed(axis, run) for run in axis.runs(own ^ own & cover)]
            if axis is not axes[-1]:
                box, rules, escapable = narrowed(axis, own & cover)
        return parts
