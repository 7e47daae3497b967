"""What verifying found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import quote_if_ambiguous
from ruletree.model.fitted import Fitted
from ruletree.text import counted

SHOWN = 5
_SHOWN_COLUMNS = 12
# Each engine has its own exp(), which may differ in the last bit.
_TOLERANCE = 1e-12


class Failure(str):
    """In place of an answer: why there is none."""

    def __repr__(self) -> str:
        return f"({self})"


def _shown(cell: Any) -> str:
    return "NULL" if cell is None else repr(cell) if isinstance(cell, str) else str(cell)


@dataclass(frozen=True)
class Mismatch:
    """A row on which an export and the model disagree."""

    place: str
    cells: Mapping[str, Any]
    expected: Any
    got: Any

    def __str__(self) -> str:
        cells = [f"{quote_if_ambiguous(name)} = {_shown(value)}" for name, value in self.cells.items()]
        shown = ", ".join(cells[:_SHOWN_COLUMNS]) + ", ..." * (len(cells) > _SHOWN_COLUMNS)
        return (
            f"{self.place}: the model says {self.expected!r}, the export {self.got!r}\n    {shown}".rstrip()
        )


@dataclass(frozen=True)
class ExportRun:
    """One export, run in one place."""

    export: str  # "model", "sql" or "python"
    engine: str
    rows: int
    mismatches: int
    differences: tuple[Mismatch, ...] = ()  # the first few
    table: str | None = None  # the database's own table or view, if it was run on one

    def __str__(self) -> str:
        what = {"model": "Reloaded model", "sql": "SQL", "python": "Python file"}[self.export]
        where = f"{what} on {self.engine}" + (f", over {self.table}" if self.table else "")
        if not self.mismatches:
            return f"{where}: agrees on all {counted(self.rows, 'row')}."
        lines = [f"{where}: DIFFERS on {self.mismatches:,} of {counted(self.rows, 'row')}."]
        return "\n  ".join([*lines, *map(str, self.differences)])


@dataclass(frozen=True, repr=False)
class Verification:
    """True if every export agrees with the model on every row."""

    checks: tuple[ExportRun, ...]
    given_rows: int
    generated_rows: int

    @property
    def mismatches(self) -> int:
        return sum(check.mismatches for check in self.checks)

    @property
    def ok(self) -> bool:
        return not self.mismatches

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        given = f"{counted(self.given_rows, 'row')} of yours and " if self.given_rows else ""
        tried = (
            f"{given}{self.generated_rows:,} generated rows (thresholds, missing values, unseen categories)"
        )
        verdict = "No disagreements." if self.ok else f"{counted(self.mismatches, 'disagreement')}."
        return "\n".join([f"Tried {tried}.", *map(str, self.checks), verdict])


def answers(fitted: Fitted, values: NDArray[np.float64]) -> NDArray[Any]:
    """The model's labels or numbers, as Python objects."""
    predicted, classes = fitted.predict(values), fitted.schema.target.classes
    return np.array(classes, object)[predicted] if classes else predicted.astype(object)


def agree(expected: Any, got: Any) -> bool:
    """An engine may return a boolean as 1 or as a word, or a number as a Decimal."""
    if isinstance(expected, float) and isinstance(got, Number):
        return isclose(expected, float(got), rel_tol=_TOLERANCE)  # type: ignore[arg-type]
    return bool(expected == got or (isinstance(expected, bool) and str(expected) == got))


class Mismatches:
    """Rows that differ. One that is tried in several forms counts once."""

    def __init__(self, place: Callable[[int], str]) -> None:
        self._place = place
        self._wrong: set[int] = set()
        self._first: list[Mismatch] = []

    def compare(
        self,
        rows: Sequence[int],
        columns: Mapping[str, Sequence[Any]],
        expected: Sequence[Any],
        got: Sequence[Any],
    ) -> None:
        for at, (one, other) in enumerate(zip(expected, got, strict=True)):
            if one != other and not agree(one, other) and rows[at] not in self._wrong:
                self._wrong.add(rows[at])
                if len(self._first) < SHOWN:
                    cells = {name: each[at] for name, each in columns.items()}
                    self._first.append(Mismatch(self._place(rows[at]), cells, one, other))

    def check(self, export: str, engine: str, rows: int, table: str | None = None) -> ExportRun:
        return ExportRun(export, engine, rows, len(self._wrong), tuple(self._first), table)
