"""Header detection: finding the table below any title, above any total, and without empty edges."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletree.data.cells.base import RowSource
from ruletree.data.cells.text import TextCells
from ruletree.data.infer.identifiers import UNNAMED
from ruletree.data.names import folded
from ruletree.data.parse import grammar
from ruletree.data.parse.common import mask
from ruletree.data.table import Table, require_usable_names
from ruletree.errors import RuleTreeError
from ruletree.notices import inform, warn
from ruletree.text import counted, listing

Row = Sequence[str]

HEAD_ROWS = 60
_MOST_TITLE_ROWS = 30
_TOTALS = {
    "total",
    "totals",
    "grand total",
    "sum",
    "subtotal",
    "summe",
    "gesamt",
    "合计",
    "总计",
    "合計",
    "總計",
    "小计",
}


@dataclass(frozen=True)
class Header:
    """A file's column names, if it has any, its number of columns, and the row where its data start."""

    cells: Row | None  # None if the file has no names
    width: int
    body: int  # the position of the first row below it


def find_header(
    head: Sequence[Row], lines: Sequence[int], header_row: int | None, row_source: RowSource
) -> Header:
    """Among a file's first rows, which start on `lines`."""
    filled = [_filled(row) for row in head]
    if not any(filled):
        raise RuleTreeError(f"{row_source.name} is empty.")
    first = next(at for at, count in enumerate(filled) if count)
    if header_row == 0:
        return Header(None, len(head[first]), first)
    if header_row is not None:
        if header_row not in lines or not filled[at := lines.index(header_row)]:
            raise RuleTreeError(
                f"{row_source.name} has no column names on {row_source.line_name} {header_row}."
            )
        return Header(head[at], len(head[at]), at + 1)
    at = _below_titles(head, filled, first)
    if _is_data(head[at], head[at + 1 :]):
        raise RuleTreeError(
            f"{row_source.name} seems to have no column names: {row_source.line_name} {lines[at]} "
            f"looks like data ({listing(head[at], 3)}). Add names above it, or give --header-row 0; "
            "if these are the names, "
            f"give --header-row {lines[at]}."
        )
    if at > first:
        inform(f"{row_source.name}: took {row_source.line_name} {lines[at]} as the column names.")
    return Header(head[at], len(head[at]), at + 1)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _extent(row: Row) -> int:
    """How many cells there are up to the last that is filled."""
    return max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)


def _below_titles(head: Sequence[Row], filled: list[int], first: int) -> int:
    """The first row of names that stands out from everything above it."""
    widest = sorted(filled)[-2:][0] or max(filled)  # one ragged row must not set the standard
    for at in range(first + 1, min(len(head) - 1, _MOST_TITLE_ROWS)):
        row, below, above, after_blank = head[at], head[at + 1 :], max(filled[:at]), not filled[at - 1]
        numbers = sum(map(_is_number, row))
        if above < min(widest, filled[at]):
            # A header may lack one name, as over row names, but unlike a title it reaches the last column.
            under_header = filled[at - 1] == filled[at] - 1 and _extent(head[at - 1]) == _extent(row)
            repeated = sum(cell in column for cell, column in _columns(row, below) if cell.strip())
            wordy = numbers < (filled[at] if after_blank else 1)
            if wordy and 2 * repeated < filled[at] and not under_header:
                return at
        elif above == filled[at] and after_blank and not numbers and sum(map(bool, filled[:at])) == 1:
            words = ((cell, column) for cell, column in _columns(row, below) if not grammar.is_missing(cell))
            if any(all(map(_is_number, column)) for _, column in words):
                return at
    return first


def _columns(row: Row, below: Sequence[Row]) -> Iterator[tuple[str, Row]]:
    """Each cell, with those beneath it."""
    others = [other for other in below if len(other) == len(row) and other != row]
    return zip(row, zip(*others, strict=True), strict=False)


def _any_number(row: Row) -> bool:
    return any(map(_is_number, row))


def _is_number(cell: str) -> bool:
    return bool(grammar.NUMBER.fullmatch(cell.strip().replace(",", ".")))


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether each cell is a number above numbers, or a word that its column repeats."""
    telling = False
    for cell, column in _columns(row, below):
        if _is_number(cell):
            if not _any_number(column):
                return False
            telling |= not cell.strip().isdigit()  # 0, 1, 2 are names that pandas gives
        elif cell.strip():
            if cell not in column:
                return False
            telling = True
    return telling and len(row) > 1


def table_of_rows(rows: Sequence[Row], lines: Sequence[int], header: Header, row_source: RowSource) -> Table:
    """From all of a file's rows. A blank line is a row only where it can be one: in a single column."""
    width = header.width
    last = next(
        at for at in reversed(range(len(rows))) if len(rows[at]) > 1 or _filled(rows[at]) or rows[at] == [""]
    )
    body, body_lines = [], []
    for row, line in zip(rows[header.body : last + 1], lines[header.body : last + 1], strict=True):
        if len(row) != width:
            if not _filled(row) and width > 1:
                continue
            row = _squared(row, line, header, row_source)
        body.append(row)
        body_lines.append(line)
    columns = [pa.array(column, pa.large_string()) for column in zip(*body, strict=True)]
    return table_of_columns(header, columns, replace(row_source, lines=body_lines))


def _squared(row: Row, line: int, header: Header, row_source: RowSource) -> Row:
    """A row with as many fields as the header, if only empty ones past the last name differ."""
    named = _extent(header.cells or ()) or header.width
    if (len(row) < named and _filled(row)) or _filled(row[header.width :]):
        way_out = (
            "Put quotes round a value that holds the separator"
            if len(row) > named
            else "Complete or remove it"
        )
        raise RuleTreeError(
            f"{row_source.name}, {row_source.line_name} {line}: this row has "
            f"{counted(len(row), 'field')}, but the "
            f"{'header' if header.cells else 'first row'} has {named}. {way_out}, "
            "or give --separator or --header-row."
        )
    return [*row[: header.width], *[""] * (header.width - len(row))]


def table_of_columns(
    header: Header, columns: Sequence[Any], row_source: RowSource, categorical: Sequence[bool] = ()
) -> Table:
    """From Arrow columns of text, in which missing values are empty or null."""
    written = header.cells or [str(at) for at in range(header.width)]
    require_usable_names([name.strip() for name in written if name.strip()], row_source.name)
    kept = [at for at, column in enumerate(columns) if written[at].strip() or _has_text(column)]
    if len(kept) > 1 and header.cells and not _any_number(written):
        _refuse_second_header(written, columns, kept, row_source)
    rows = _rows_of_data([columns[at] for at in kept], row_source) if kept else 0
    if not rows:
        raise RuleTreeError(f"{row_source.name} is empty: it has column names but no rows.")
    names = [written[at].strip() or UNNAMED.format(at + 1) for at in kept]
    strings = [columns[at].slice(0, rows) for at in kept]
    return Table(
        names,
        rows,
        row_source,
        lambda at: TextCells(names[at], row_source, strings[at], bool(categorical) and categorical[kept[at]]),
        lambda: pa.table(strings, names).to_pandas(),
        named=header.cells is not None,
    )


def _refuse_second_header(
    written: Row, columns: Sequence[Any], kept: list[int], row_source: RowSource
) -> None:
    """Files joined end to end have one, and in a table of text it would pass for data."""
    rows = mask(pc.equal(columns[kept[0]], written[kept[0]]))
    if rows.any() and all(np.array_equal(mask(pc.equal(columns[at], written[at])), rows) for at in kept):
        location = row_source.location(int(rows.argmax()))
        raise RuleTreeError(f"{row_source.name}, {location} repeats the column names. Remove it.")


def _has_text(column: Any) -> bool:
    return bool(pc.max(pc.binary_length(pc.utf8_trim_whitespace(column))).as_py())


def _rows_of_data(columns: Sequence[Any], row_source: RowSource) -> int:
    """How many rows are left without a total, or a spreadsheet's unused rows, at the end."""
    count = rows = len(columns[0])
    if not any(_row(columns, count - 1)):
        used = np.zeros(count, np.bool_)
        for column in columns:
            used |= pc.binary_length(pc.utf8_trim_whitespace(column)).fill_null(0).to_numpy() > 0
        rows = int(np.flatnonzero(used).max(initial=-1)) + 1
    if rows > 2 and _is_total(columns, rows - 1):
        warn(f"{row_source.name}: left out {row_source.location(rows - 1)}, which is a total.")
        return rows - 1
    # A lone row of missing values, or several in a narrow table, may well be rows to predict.
    if count - rows < 2 or len(columns) < 3:
        return count
    inform(f"{row_source.name}: skipped {count - rows:,} empty rows at the end.")
    return rows


def _row(columns: Sequence[Any], at: int) -> list[str]:
    return [(column[at].as_py() or "").strip() for column in columns]


def _is_total(columns: Sequence[Any], at: int) -> bool:
    words = [
        (column, cell)
        for column, cell in zip(columns, _row(columns, at), strict=True)
        if any(map(str.isalpha, cell))
    ]
    if len(words) != 1 or len(columns) < 2 or folded(words[0][1]).rstrip(":") not in _TOTALS:
        return False
    column, word = words[0]
    return bool(pc.sum(pc.equal(pc.utf8_trim_whitespace(column), word)).as_py() == 1)
