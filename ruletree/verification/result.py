"""What verifying found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.export.sql.outputs import PREDICTION
from ruletree.model.fitted import Fitted
from ruletree.rule_words import quote_if_ambiguous
from ruletree.text import counted

SHOWN = 5
_SHOWN_COLUMNS = 12
_KINDS = {"rule": "rule id", "probability": "probabilities", "points": "points"}
# Each engine has its own exp(), which may differ in the last bit.
_TOLERANCE = 1e-12
_SHARE_TOLERANCE = 1e-14  # a small probability may be written as 1 less a large one


class Failure(str):
    """In place of an answer: why there is none."""

    def __repr__(self) -> str:
        return f"({self})"


class Unreadable(Failure):
    """The error with which an export stopped on a row's cells as text."""

    def __repr__(self) -> str:
        return repr(Failure(f"stopped on the cells as text. {self}"))


def _shown(cell: Any) -> str:
    return "NULL" if cell is None else repr(cell) if isinstance(cell, str) else str(cell)


@dataclass(frozen=True)
class Mismatch:
    """A row on which an export and the model disagree."""

    place: str
    cells: Mapping[str, Any]
    expected: Any
    got: Any
    output: str = PREDICTION  # or rule_id, or a class's probability

    def __str__(self) -> str:
        return self.text("the export")

    def text(self, source: str) -> str:
        cells = [f"{quote_if_ambiguous(name)} = {_shown(value)}" for name, value in self.cells.items()]
        shown = ", ".join(cells[:_SHOWN_COLUMNS]) + ", ..." * (len(cells) > _SHOWN_COLUMNS)
        said = f"{self.expected!r}" if self.output == PREDICTION else f"{self.output} = {self.expected!r}"
        return f"{self.place}: the model says {said}, {source} {self.got!r}\n    {shown}".rstrip()


@dataclass(frozen=True)
class ExportRun:
    """One export, run in one place."""

    export: str  # "model", "sql", "python", or "expected" for a column of scores
    engine: str  # or that column
    rows: int
    mismatches: int
    differences: tuple[Mismatch, ...] = ()  # the first few
    table: str | None = None  # the database's own table or view, if it was run on one
    outputs: tuple[str, ...] = (PREDICTION,)  # those that were compared
    unread: int = 0  # of the mismatches, the rows that got no answer as text

    def __str__(self) -> str:
        what = {"model": "Reloaded model on", "sql": "SQL on", "python": "Python file on"}
        where = f"{what.get(self.export, 'Column')} {self.engine}" + f", over {self.table}" * bool(self.table)
        if not self.mismatches:
            kinds = dict.fromkeys(_KINDS.get(name.partition("_")[0], name) for name in self.outputs)
            return f"{where}: agrees on all {counted(self.rows, 'row')}. Compared: {', '.join(kinds)}."
        if self.unread == self.mismatches:
            stop = f"{where}: STOPPED on the cells as text, so {counted(self.unread, 'row')} got no answer."
            return f"{stop}\n  {self.differences[0].got}"
        lines = [f"{where}: DIFFERS on {self.mismatches:,} of {counted(self.rows, 'row')}."]
        source = "the column" if self.export == "expected" else "the export"
        return "\n  ".join([*lines, *(each.text(source) for each in self.differences)])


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
        if self.mismatches == sum(check.unread for check in self.checks) > 0:
            verdict = (
                "No answer differs, but an export cannot read some text. It reads plain numbers, "
                "ISO 8601 dates and the training table's spellings: convert any others first."
            )
        return "\n".join([f"Tried {tried}.", *map(str, self.checks), verdict])


def answers(fitted: Fitted, values: NDArray[np.float64]) -> NDArray[Any]:
    """The model's labels or numbers, as Python objects."""
    predicted, classes = fitted.predict(values), fitted.schema.target.classes
    return np.array(classes, object)[predicted] if classes else predicted.astype(object)


def agree(expected: Any, got: Any, output: str = PREDICTION) -> bool:
    """An engine may return a boolean as 1 or as a word, or a number as a Decimal."""
    if isinstance(expected, float) and isinstance(got, Number):
        least = 0 if output == PREDICTION else _SHARE_TOLERANCE
        return isclose(expected, float(got), rel_tol=_TOLERANCE, abs_tol=least)  # type: ignore[arg-type]
    return bool(expected == got or (isinstance(expected, bool) and str(expected) == got))


class Mismatches:
    """Rows that differ. One that is tried in several forms counts once."""

    def __init__(self, place: Callable[[int], str]) -> None:
        self._place = place
        self._wrong: set[int] = set()
        self._unread = 0
        self._first: list[Mismatch] = []
        self._outputs: dict[str, None] = {}

    def compare(
        self,
        rows: Sequence[int],
        columns: Mapping[str, Sequence[Any]],
        expected: Mapping[str, NDArray[Any]],
        got: Mapping[str, Sequence[Any]],
    ) -> None:
        """Each of the outputs that were `got` is compared."""
        for output, found in got.items():
            self._outputs[output] = None
            if (wanted := expected[output].tolist()) == found:
                continue
            for at, (one, other) in enumerate(zip(wanted, found, strict=True)):
                if one != other and not agree(one, other, output) and rows[at] not in self._wrong:
                    self._wrong.add(rows[at])
                    self._unread += isinstance(other, Unreadable)
                    if len(self._first) < SHOWN:
                        cells = {name: each[at] for name, each in columns.items()}
                        self._first.append(Mismatch(self._place(rows[at]), cells, one, other, output))

    def check(self, export: str, engine: str, rows: int, table: str | None = None) -> ExportRun:
        wrong, outputs = len(self._wrong), tuple(self._outputs)
        return ExportRun(export, engine, rows, wrong, tuple(self._first), table, outputs, self._unread)
