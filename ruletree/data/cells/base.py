"""One column of a table. It is read as numbers, times or categories on demand, and sums itself up."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.data.cells.summary import Content
from ruletree.data.parse import grammar
from ruletree.data.parse.common import CellFormat, Parsed
from ruletree.errors import RuleTreeError
from ruletree.schema import Column, Kind, number_text
from ruletree.text import listing

_TRIAL_CELLS = 64


class _Unlocked(cached_property[Any]):
    """Python 3.11's `cached_property` has one lock for all instances, which threads would wait on."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return instance.__dict__.setdefault(self.attrname, self.func(instance))


if TYPE_CHECKING:
    from functools import cached_property as lazy
else:
    lazy = _Unlocked


@dataclass(frozen=True, eq=False)
class RowSource:
    """Where rows came from, for messages, and how they are spelled there."""

    name: str
    notation: CellFormat = field(default_factory=CellFormat)
    is_file: bool = False
    lines: Sequence[int] | NDArray[np.int64] | None = None  # each row's line in its file
    line_name: str = "line"
    rows: NDArray[np.int64] | None = None  # of a part of a table: each row's position in the whole
    expected_names: Sequence[str] = ()  # those of a model that is to read the rows; they settle the header
    is_sideways: bool = False  # so its first line is no header

    def location(self, row: int) -> str:
        row = row if self.rows is None else int(self.rows[row])
        return f"row {row + 1}" + ("" if self.lines is None else f" ({self.line_name} {self.lines[row]})")


class Distinct(NamedTuple):
    """A column as `texts[codes]`. The last text is empty, and is the one for nulls."""

    codes: NDArray[Any]
    texts: list[str]

    def spread(self, per_text: Any) -> NDArray[np.float64]:
        return np.asarray(per_text, np.float64).take(self.codes)


class Cells:
    """A `Summary`, and the values behind it."""

    declared_categorical = False
    declared_order: tuple[str, ...] = ()  # of an ordered categorical: its levels, lowest first
    missing_markers: tuple[str, ...] = ()  # those that `with_markers` has emptied
    repeats: NDArray[np.int64] | None = None  # the rows that each cell stands for, if not one

    def __init__(self, name: str, row_source: RowSource) -> None:
        self.name, self.row_source = name, row_source

    def __len__(self) -> int:
        raise NotImplementedError

    def take(self, rows: NDArray[np.int64], row_source: RowSource) -> Cells:
        raise NotImplementedError

    def emptied(self, rows: NDArray[np.bool_]) -> Cells:
        """With missing values where `rows` is true."""
        raise NotImplementedError

    def without_texts(self, texts: Sequence[str]) -> Cells:
        """With missing values in place of these texts."""
        return self

    def as_numeric(self) -> Cells:
        """As numbers, even if they look like codes."""
        return self

    def spelt_as(self, column: Column) -> Cells:
        """To be parsed as a model's `column` was in training."""
        return self

    def marked(self, markers: tuple[str, ...]) -> Cells:
        marked = copy(self)
        marked.missing_markers = markers
        return marked

    @lazy
    def content(self) -> Content:
        raise NotImplementedError

    @lazy
    def as_texts(self) -> Distinct:
        raise NotImplementedError

    @lazy
    def as_numbers(self) -> Parsed:
        return self._all_strays()

    @lazy
    def as_seconds(self) -> Parsed:
        return self._all_strays()

    def original(self, code: int) -> Any:
        """What went in, for one of `as_texts`."""
        return self.as_texts.texts[code]

    def text(self, row: int) -> str:
        return self.as_texts.texts[self.as_texts.codes[row]]

    def cite(self, row: int) -> str:
        """The start of a message about one cell."""
        value = listing([self.text(row).strip()])
        return f"{self.row_source.name}, {self.row_source.location(row)}: column {self.name!r} has {value}"

    @lazy
    def missing(self) -> NDArray[np.bool_]:
        raise NotImplementedError

    @lazy
    def known(self) -> int:
        return len(self) - int(np.count_nonzero(self.missing))

    @lazy
    def distinct(self) -> int:
        return self._count_ordered()

    @lazy
    def whole(self) -> bool:
        return self.content is Content.NUMBER and all_whole(self.as_numbers.values)

    @lazy
    def span(self) -> tuple[float, float]:
        values = self.as_numbers.values
        return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))

    @property
    def examples(self) -> list[str]:
        return [text for text in self.as_texts.texts[:_TRIAL_CELLS] if not grammar.is_missing(text)]

    @property
    def counts_rows(self) -> bool:
        if not self.whole or len(self) < 3:
            return False
        values, rows = self.as_numbers.values, self.row_source.rows
        first = values[0] - (0 if rows is None else rows[0])
        return first in (0, 1) and bool(
            (values - first == (np.arange(len(self)) if rows is None else rows)).all()
        )

    @lazy
    def stray(self) -> str | None:
        return None

    @property
    def _ordered(self) -> NDArray[np.float64]:
        is_dated = self.content in (Content.DATE, Content.TIMESTAMP)
        return (self.as_seconds if is_dated else self.as_numbers).values

    def _count_ordered(self) -> int:
        ordered = np.sort(self._ordered)[: self.known]
        return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(self.known)

    def _all_strays(self) -> Parsed:
        return Parsed(np.full(len(self), np.nan), ~self.missing if self.known else None)

    def _dated(self) -> Content:
        with_time = (self.as_seconds.values % grammar.SECONDS_PER_DAY > 0).any()
        return Content.TIMESTAMP if with_time else Content.DATE


def all_whole(values: NDArray[np.float64]) -> bool:
    """Whether all known values are whole numbers. A fraction nearly always shows in the first few."""
    return not any(
        ((np.floor(part) < part) | np.isinf(part)).any() for part in (values[:_TRIAL_CELLS], values)
    )


class TypedCells(Cells):
    """A numpy array of numbers, booleans or times."""

    def __init__(self, name: str, row_source: RowSource, values: NDArray[Any]) -> None:
        super().__init__(name, row_source)
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: NDArray[np.int64], row_source: RowSource) -> Cells:
        return TypedCells(self.name, row_source, self.values[rows])

    def emptied(self, rows: NDArray[np.bool_]) -> Cells:
        nothing: Any = np.datetime64("NaT") if self.values.dtype.kind == "M" else np.nan
        return TypedCells(self.name, self.row_source, np.where(rows, nothing, self.values))

    @lazy
    def content(self) -> Content:
        if not len(self) or (np.isnan(self.values[0]) and np.isnan(self.values).all()):
            return Content.EMPTY
        if self.values.dtype.kind == "M":
            return self._dated()
        return Content.BOOLEAN if self.values.dtype.kind == "b" else Content.NUMBER

    @lazy
    def missing(self) -> NDArray[np.bool_]:
        return np.asarray(np.isnan(self.values))

    @lazy
    def whole(self) -> bool:
        return self.content is Content.NUMBER and (self.values.dtype.kind in "iu" or all_whole(self.values))

    @lazy
    def as_numbers(self) -> Parsed:
        if self.values.dtype.kind == "M":
            return self._all_strays()
        return Parsed(self.values.astype(np.float64, copy=False))

    @lazy
    def as_seconds(self) -> Parsed:
        if self.values.dtype.kind != "M":
            return self._all_strays()
        seconds = np.where(self.missing, np.nan, self.values.astype("M8[s]").view(np.int64))
        if (beyond := (seconds < grammar.FIRST_SECOND) | (seconds > grammar.LAST_SECOND)).any():
            location = f"{self.row_source.name}, {self.row_source.location(int(beyond.argmax()))}"
            raise RuleTreeError(f"{location}: column {self.name!r} has a date outside the years 1 to 9999.")
        return Parsed(seconds)

    @lazy
    def as_texts(self) -> Distinct:
        codes, values = self._factorized
        if self.values.dtype.kind == "M":
            show = Column(self.name, Kind.DATE if self.content is Content.DATE else Kind.TIMESTAMP).show
            unit = "M8[D]" if self.content is Content.DATE else "M8[s]"
            return Distinct(codes, [*map(show, values.astype(unit).view(np.int64)), ""])
        return Distinct(codes, [*map(cell_text, values.tolist()), ""])

    def original(self, code: int) -> Any:
        return super().original(code) if self.values.dtype.kind == "M" else self._factorized[1][code].item()

    @lazy
    def _factorized(self) -> tuple[NDArray[Any], NDArray[Any]]:
        import pandas as pd

        return pd.factorize(self.values)


def cell_text(value: Any) -> str:
    """A value as a file would hold it. 1.0 is "1": pandas stores integers as floats if any is missing."""
    if isinstance(value, str):
        return str(value).encode(errors="replace").decode()  # no lone surrogates
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)
