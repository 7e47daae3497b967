"""A table as it was given: named columns whose cells are not yet interpreted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.base import Cells, RowSource
from ruletree.data.names import find_name, find_names
from ruletree.errors import RuleTreeError
from ruletree.options import Options
from ruletree.text import listing


@dataclass(frozen=True)
class Roles:
    """What a file itself says of its columns. Options win over it."""

    target: str | None = None
    weight: str | None = None
    ignore: tuple[str, ...] = ()


class Table:
    """Columns are made on first use, so those that a model does not need cost nothing.

    Columns that share a name are one column, which is refused on first use if they differ.
    """

    # Of a file: an Arrow table of its columns under their written names, with any final total.
    as_given: Callable[[], Any]

    def __init__(
        self,
        names: Sequence[str],
        rows: int,
        row_source: RowSource,
        make_cells: Callable[[int], Cells],
        make_frame: Callable[[], Any],
        named: bool = True,
        roles: Roles | None = None,
    ) -> None:
        require_few_columns(len(names), row_source.name)
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._positions.setdefault(name, []).append(position)
        for name in names[-1:]:  # the default target stays last
            self._positions[name] = self._positions.pop(name)
        self.names, self.row_source = tuple(self._positions), row_source
        self.named = named  # if not, they are `positional_names`
        self.roles = roles or Roles()
        self._rows, self._make_cells, self._make_frame = rows, make_cells, make_frame
        self._cells: dict[str, Cells] = {}

    def __len__(self) -> int:
        return self._rows

    @property
    def source(self) -> str:
        """What messages call the table."""
        return self.row_source.name

    def cells(self, name: str) -> Cells:
        if name not in self._cells:
            cells, *twins = map(self._make_cells, self._positions[name])
            for twin in twins:
                if (differs := _each_text(cells) != _each_text(twin)).any():
                    raise RuleTreeError(
                        f"{self.source} has duplicate column names: {name!r}, and the columns differ in "
                        f"{self.row_source.location(int(differs.argmax()))}. Give each its own name, or "
                        "leave them out with --ignore."
                    )
            self._cells[name] = cells
        return self._cells[name]

    def with_roles(self, options: Options) -> Options:
        """The options, with what the file says wherever they are silent."""
        if self.roles == Roles():
            return options
        ignored = self.find_all(options.ignore)
        named = self.find_all(
            (*options.keep, *options.categorical, options.target or "", options.weight or "")
        )
        target = options.target or (None if self.roles.target in ignored else self.roles.target)
        weight = options.weight or (None if self.roles.weight in (*ignored, *named) else self.roles.weight)
        ignored += tuple(name for name in self.roles.ignore if name not in (*named, target, weight))
        return replace(options, target=target, weight=weight, ignore=ignored)

    def find(self, name: object) -> str:
        """The column that an option names, or a refusal."""
        return find_name(name, self.names, self.source)

    def find_all(self, names: Sequence[str]) -> tuple[str, ...]:
        return find_names(names, self.names, self.source)

    def texts(self, name: str) -> list[str]:
        """A column's cells as text."""
        return _each_text(self.cells(name)).tolist()

    def every_column(self) -> list[list[str]]:
        """Each column's name and cells, as text and in order. Here those that share a name stay apart."""
        named = sorted((at, name) for name, positions in self._positions.items() for at in positions)
        return [[name, *_each_text(self._make_cells(at)).tolist()] for at, name in named]

    def frame(self) -> Any:
        """The cells as a DataFrame. Those of a text file or a worksheet are text."""
        frame = self._make_frame()
        if frame.shape[1] > len(self.names):
            frame = frame.iloc[:, [positions[0] for positions in self._positions.values()]]
        return frame.set_axis(self.names, axis=1)

    def with_cells(self, change: Callable[[Cells], Cells]) -> Table:
        """The same rows, with each column passed through `change` on first use."""
        return Table(
            self.names,
            len(self),
            self.row_source,
            lambda position: change(self.cells(self.names[position])),
            self.frame,
            self.named,
            self.roles,
        )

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
            lambda: self.frame().take(rows),
            self.named,
            self.roles,
        )


def _each_text(cells: Cells) -> NDArray[Any]:
    codes, texts = cells.as_texts
    return np.array(texts, object)[codes]


def require_few_columns(count: int, source: str) -> None:
    limits.require_at_most(limits.COLUMNS, count, f"{source} has {{}} columns", "Keep those that matter.")


def require_usable_names(names: Sequence[str], source: str) -> None:
    """For a database, which tells columns apart only by name."""
    require_few_columns(len(names), source)
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise RuleTreeError(
            f"{source} has duplicate column names: {listing(repeated)}. Give each its own name."
        )
