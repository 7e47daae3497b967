"""A table as it was given: named columns whose cells are not yet interpreted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.base import Cells, RowSource
from ruletree.data.names import find_name, find_names
from ruletree.errors import RuleTreeError
from ruletree.text import listing


class Table:
    """Columns are made on first use, so those that a model does not need cost nothing."""

    def __init__(
        self,
        names: Sequence[str],
        rows: int,
        row_source: RowSource,
        make_cells: Callable[[int], Cells],
        make_frame: Callable[[], Any],
        named: bool = True,
    ) -> None:
        require_usable_names(names, row_source.name)
        self.names, self.row_source = tuple(names), row_source
        self.named = named  # if not, the names are positions: "0", "1", "2"...
        self._rows, self._make_cells, self._make_frame = rows, make_cells, make_frame
        self._positions = {name: position for position, name in enumerate(names)}
        self._cells: dict[str, Cells] = {}

    def __len__(self) -> int:
        return self._rows

    @property
    def source(self) -> str:
        """What messages call the table."""
        return self.row_source.name

    def cells(self, name: str) -> Cells:
        if name not in self._cells:
            self._cells[name] = self._make_cells(self._positions[name])
        return self._cells[name]

    def find(self, name: object) -> str:
        """The column that an option names, or a refusal."""
        return find_name(name, self.names, self.source)

    def find_all(self, names: Sequence[str]) -> tuple[str, ...]:
        return find_names(names, self.names, self.source)

    def texts(self, name: str) -> list[str]:
        """A column's cells as text."""
        codes, texts = self.cells(name).as_texts
        return [texts[code] for code in codes.tolist()]

    def frame(self) -> Any:
        """The cells as a DataFrame. Those of a text file or a worksheet are text."""
        return self._make_frame().set_axis(self.names, axis=1)

    def take(self, rows: NDArray[np.int64]) -> Table:
        """The rows at these positions. Messages go on naming them as the whole table does."""
        row_source = replace(
            self.row_source, rows=rows if self.row_source.rows is None else self.row_source.rows[rows]
        )
        return Table(
            self.names,
            len(rows),
            row_source,
            lambda position: self.cells(self.names[position]).take(rows, row_source),
            lambda: self._make_frame().take(rows),
            self.named,
        )


def require_usable_names(names: Sequence[str], source: str) -> None:
    limits.require_at_most(
        limits.COLUMNS, len(names), f"{source} has {{}} columns", "Keep those that matter."
    )
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise RuleTreeError(
            f"{source} has duplicate column names: {listing(repeated)}. Give each its own name."
        )
