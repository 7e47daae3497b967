"""What number parsing and date parsing of Arrow text have in common."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ruletree.data.arrow import from_texts, scalar
from ruletree.data.parse import grammar
from ruletree.data.parse.local_patterns import EXCEL_FIRST_YEAR
from ruletree.schema import Column, Kind

_TRIAL_CELLS = 32


@dataclass(frozen=True)
class CellFormat:
    """What is known about a whole table's spelling."""

    decimal: str | None = "."  # settles 1,234 and 1.234, where a column's own cells do not
    decimal_given: bool = False
    points_may_group: bool = False  # with no `decimal`: whether 1.234 could be a thousand and more
    date_order: str | None = None
    first_year: int | None = None  # a two-digit year falls in the hundred that start here
    bare_na: bool = False  # NA is a missing value among text too
    has_stored_numbers: bool = False  # a workbook's numbers come with a point, whatever its text cells have
    # Whether `decimal` and `date_order` are how a model's training table was spelt, not this one.
    decimal_trained: bool = False
    order_trained: bool = False

    @property
    def points_are_doubtful(self) -> bool:
        """Whether 1.234 may be other than a plain number."""
        return self.decimal == "," or (self.decimal is None and self.points_may_group)

    def under(self, column: Column) -> "CellFormat":
        """For reading a model's `column`. Options win over the model, and the model over a guess."""
        found, mark = self, column.decimal_mark
        if mark and not self.decimal_given:
            is_shown = self.decimal == "," or (self.decimal == "." and self.points_may_group)
            if (self.decimal != mark and is_shown) or (self.has_stored_numbers and mark == ","):
                found = replace(self, decimal=None, points_may_group=True)
            else:
                found = replace(self, decimal=mark, decimal_trained=True)
        if column.date_order and not self.date_order:
            found = replace(found, date_order=column.date_order, order_trained=True)
        if column.kind in (Kind.DATE, Kind.TIMESTAMP) and not self.first_year:
            found = replace(found, first_year=column.first_year or EXCEL_FIRST_YEAR)
        return found


class Parsed(NamedTuple):
    """A column of text as numbers or times, with a mask of the cells that did not parse."""

    values: NDArray[np.float64]  # NaN for missing values and for strays
    strays: NDArray[np.bool_] | None = None  # None if there are none
    respelled: int | None = None  # the position of a cell that is not spelled as `grammar` has it
    notation: CellFormat | None = None  # what the cells settled; None if they were read the quick way


class AmbiguityError(Exception):
    """The cell at `position` has two readings."""

    def __init__(self, position: int, way_out: str) -> None:
        self.position, self.way_out = position, way_out


def cast(text: Any, kind: Any) -> Any:
    """The cells as `kind`, with missing values as nulls; None if one of them is something else."""
    for prepare in (lambda cells: cells, without_missing):
        try:
            if len(text) > 100 * _TRIAL_CELLS:  # Arrow fails slowly, so let it fail on a few
                prepare(text.slice(0, _TRIAL_CELLS)).cast(kind)
            return prepare(text).cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def without_missing(text: Any) -> Any:
    """Trimmed, and null wherever `grammar.is_missing`."""
    trimmed = pc.utf8_trim_whitespace(text)
    missing = pc.is_in(
        pc.ascii_lower(trimmed), from_texts([*grammar.MISSING_MARKERS, *grammar.MISSING_WORDS], text.type)
    )
    return pc.if_else(missing, scalar(None, text.type), trimmed)
