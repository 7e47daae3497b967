"""Finding the boxes that meet a given one. A set of boxes is an integer with a bit for each."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import accumulate
from operator import and_, or_

from ruletree.rules.boxes.space import Box, ColumnCells, Space


class _Categories:
    """The boxes by the categories that they admit in one column."""

    def __init__(self, axis: ColumnCells, admitting: dict[int, int]) -> None:
        self._admitting = admitting
        self._answered: dict[int, int] = {}
        self._contained: dict[int, int] = {}

    def meeting(self, cells: int) -> int:
        if cells not in self._answered:
            self._answered[cells] = sum(boxes for own, boxes in self._admitting.items() if own & cells)
        return self._answered[cells]

    def containing(self, cells: int) -> int:
        if cells not in self._contained:
            found = (boxes for own, boxes in self._admitting.items() if own & cells == cells)
            self._contained[cells] = sum(found)
        return self._contained[cells]

    def toggle(self, cells: int, boxes: int) -> None:
        self._admitting[cells] ^= boxes
        self._answered.clear()
        self._contained.clear()


class _Ranges:
    """The boxes by where their ranges start and end in one column."""

    def __init__(self, axis: ColumnCells, admitting: dict[int, int]) -> None:
        self._missing = 1 << axis.size
        starting, ending = [0] * axis.size, [0] * axis.size
        self._with_missing = sum(boxes for cells, boxes in admitting.items() if cells & self._missing)
        for cells, boxes in admitting.items():
            if values := cells & (self._missing - 1):
                starting[(values & -values).bit_length() - 1] |= boxes
                ending[values.bit_length() - 1] |= boxes
        self._started_by = list(accumulate(starting, or_))
        self._lasting_to = list(accumulate(reversed(ending), or_))[::-1]

    def meeting(self, cells: int) -> int:
        found = self._with_missing if cells & self._missing else 0
        if values := cells & (self._missing - 1):
            first, last = (values & -values).bit_length() - 1, values.bit_length() - 1
            found |= self._started_by[last] & self._lasting_to[first]
        return found

    def containing(self, cells: int) -> int:
        found = self._with_missing if cells & self._missing else -1
        if values := cells & (self._missing - 1):
            first, last = (values & -values).bit_length() - 1, values.bit_length() - 1
            found &= self._started_by[first] & self._lasting_to[last]
        return found

    def toggle(self, cells: int, boxes: int) -> None:
        if cells & self._missing:
            self._with_missing ^= boxes
        if values := cells & (self._missing - 1):
            for cell in range((values & -values).bit_length() - 1, len(self._started_by)):
                self._started_by[cell] ^= boxes
            for cell in range(values.bit_length()):
                self._lasting_to[cell] ^= boxes


class BoxIndex:
    def __init__(self, space: Space, boxes: Iterable[Box]) -> None:
        self.space, self.present = space, 0
        self.boxes: list[Box] = []
        admitting: dict[ColumnCells, dict[int, int]] = {axis: defaultdict(int) for axis in space.axes}
        for position, box in enumerate(boxes):
            self.boxes.append(box)
            if space.is_inhabited(box):
                self.present |= (bit := 1 << position)
                for axis in space.axes_of(space.tested(box)):
                    admitting[axis][(box & axis.cells) >> axis.offset] |= bit
        self._last_box, self._last_along = space.everything, dict[ColumnCells, int]()
        self.testing = {axis: sum(by_cells.values()) for axis, by_cells in admitting.items()}
        for axis, by_cells in admitting.items():
            by_cells[axis.cells >> axis.offset] = self.present ^ self.testing[axis]
        self._columns = {
            axis: (_Ranges if axis.is_ordered else _Categories)(axis, by_cells)
            for axis, by_cells in admitting.items()
        }

    def meeting(self, box: Box) -> int:
        """A search asks about one box after another that differ in a column, so the rest are remembered."""
        space, along, last = self.space, self._last_along, self._last_box
        for axis in space.axes_of(space.tested(space.everything ^ box ^ last)):
            if box & axis.cells == axis.cells:
                del along[axis]
            else:
                along[axis] = self.meeting_along(axis, box)
        self._last_box = box
        return reduce(and_, along.values(), self.present)

    def meeting_along(self, axis: ColumnCells, box: Box) -> int:
        """The boxes that share a cell of one column with `box`."""
        return self._columns[axis].meeting((box & axis.cells) >> axis.offset)

    def containing_along(self, axis: ColumnCells, box: Box) -> int:
        """The boxes that admit every cell of one column that `box` does. It must admit some."""
        return self._columns[axis].containing((box & axis.cells) >> axis.offset)

    def replace(self, position: int, box: Box) -> None:
        old, self.boxes[position] = self.boxes[position], box
        for axis in self.space.axes_of(self.space.columns_outside(old | box, old & box)):
            for each in (old, box):
                self._columns[axis].toggle((each & axis.cells) >> axis.offset, 1 << position)
                self.testing[axis] ^= (each & axis.cells != axis.cells) << position
            if axis in self._last_along:
                self._last_along[axis] = self.meeting_along(axis, self._last_box)
