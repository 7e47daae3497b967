"""How a column's numbers or dates were spelt in training, for the model to read later cells alike."""

from dataclasses import replace

import numpy as np

from ruletree.data.cells.base import Cells
from ruletree.data.cells.summary import Summary
from ruletree.data.cells.text import TextCells
from ruletree.data.parse import dates, numbers
from ruletree.data.parse.common import CellFormat
from ruletree.schema import Column, Kind


def with_spelling(column: Column, cells: Cells) -> Column:
    """An ordered `column`, with the spelling of its `cells`."""
    if column.kind is Kind.NUMBER:
        return _with_number_spelling(column, cells) if isinstance(cells, TextCells) else column
    parsed = cells.as_seconds
    extremes = (extreme.reduce(parsed.values, initial=np.nan) for extreme in (np.fmin, np.fmax))
    column = replace(column, first_year=dates.century_around(*extremes))
    if parsed.notation is None or not isinstance(cells, TextCells):
        return column
    return replace(
        column,
        date_order=parsed.notation.date_order,
        first_year=parsed.notation.first_year or column.first_year,
        date_formats=dates.formats(cells.distinct_strings, parsed.notation.date_order),
    )


def _with_number_spelling(column: Column, cells: TextCells) -> Column:
    parsed = cells.as_numbers
    notation = parsed.notation or cells.row_source.notation
    # The quick way reads no symbols, and leaves the notation unset.
    symbols = numbers.symbols(cells.distinct_strings, notation.decimal or ".") if parsed.notation else ""
    mark = notation.decimal if symbols else telling_mark(notation, cells)
    return replace(column, decimal_mark=mark, symbols=symbols)


def telling_mark(notation: CellFormat, column: Summary) -> str | None:
    """The decimal mark. A point goes without saying, except where it could have separated thousands."""
    is_needed = notation.decimal == "," or (notation.points_may_group and not column.whole)
    return notation.decimal if is_needed else None
