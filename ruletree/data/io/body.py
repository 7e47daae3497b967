"""The rows below a header, as a Table: without comments, a final total, or empty edges."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletree.data.arrow import from_texts, mask, scalar, to_numpy
from ruletree.data.cells.base import RowSource
from ruletree.data.cells.summary import Content
from ruletree.data.cells.text import TextCells
from ruletree.data.infer.identifiers import UNNAMED
from ruletree.data.io.header import Header, Row, extent, filled, is_comment
from ruletree.data.names import folded, positional_names
from ruletree.data.parse.grammar import is_number
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.notices import inform, warn
from ruletree.text import counted

_ROUNDED_SUM = 1e-3
_TOTALS = {
    *("total", "totals", "grand total", "sum", "subtotal", "summe", "gesamt"),
    *("合计", "总计", "合計", "總計", "小计"),
}


def table_of_rows(rows: Sequence[Row], lines: Sequence[int], header: Header, row_source: RowSource) -> Table:
    """From all of a file's rows. A blank line is a row only where it can be one: in a single column."""
    width = header.width
    last = next(
        at for at in reversed(range(len(rows))) if len(rows[at]) > 1 or filled(rows[at]) or rows[at] == [""]
    )
    body, body_lines, comments = [], [], []
    for row, line in zip(rows[header.body : last + 1], lines[header.body : last + 1], strict=True):
        if len(row) != width:
            if not filled(row) and width > 1:
                continue
            if is_comment(row, width):
                comments.append(line)
                continue
            row = _at_header_width(row, line, header, row_source)
        body.append(row)
        body_lines.append(line)
    if comments:
        inform(f"{row_source.name}: skipped {counted(len(comments), 'comment')}, from line {comments[0]} on.")
    columns = [from_texts(column) for column in zip(*body, strict=True)]
    return table_of_columns(header, columns, replace(row_source, lines=body_lines))


def _at_header_width(row: Row, line: int, header: Header, row_source: RowSource) -> Row:
    """A row with as many fields as the header, if only empty ones past the last name differ."""
    named = extent(header.cells or ()) or header.width
    if (len(row) < named and filled(row)) or filled(row[header.width :]):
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


def table_of_columns(header: Header, columns: Sequence[Any], row_source: RowSource) -> Table:
    """From Arrow columns of text, in which missing values are empty or null."""
    written = [name.strip() for name in header.cells or positional_names(header.width)]
    kept = [at for at, column in enumerate(columns) if written[at] or _has_text(column)]
    if len(kept) > 1 and header.cells and not any(map(is_number, written)):
        _refuse_second_header(written, columns, kept, row_source)
    rows, has_total = _rows_of_data([columns[at] for at in kept], row_source) if kept else (0, False)
    if not rows:
        raise RuleTreeError(f"{row_source.name} is empty: it has column names but no rows.")
    names = [written[at] or UNNAMED.format(at + 1) for at in kept]
    strings = [columns[at].slice(0, rows) for at in kept]
    categorical = header.categorical or [False] * header.width
    table = Table(
        names,
        rows,
        row_source,
        lambda at: TextCells(names[at], row_source, strings[at], categorical[kept[at]]),
        lambda: pa.table(strings, names).to_pandas(),
        named=header.cells is not None,
        roles=header.roles,
    )
    table.as_given = lambda: pa.table(
        [columns[at].slice(0, rows + has_total) for at in kept], [written[at] for at in kept]
    )
    return table


def _refuse_second_header(
    written: Row, columns: Sequence[Any], kept: list[int], row_source: RowSource
) -> None:
    """Files joined end to end have one, and in a table of text it would pass for data."""

    def named_rows(at: int) -> Any:
        return mask(pc.equal(pc.ascii_trim_whitespace(columns[at]), scalar(written[at], columns[at].type)))

    rows = named_rows(kept[0])
    if rows.any() and all(np.array_equal(named_rows(at), rows) for at in kept):
        location = row_source.location(int(rows.argmax()))
        raise RuleTreeError(f"{row_source.name}, {location} repeats the column names. Remove it.")


def _has_text(column: Any) -> bool:
    return bool(pc.max(pc.binary_length(pc.utf8_trim_whitespace(column))).as_py())


def _rows_of_data(columns: Sequence[Any], row_source: RowSource) -> tuple[int, bool]:
    """How many rows come before a final total or a spreadsheet's unused rows, and if there is a total."""
    count = rows = len(columns[0])
    if not any(_row(columns, count - 1)):
        used = np.zeros(count, np.bool_)
        for column in columns:
            used |= to_numpy(pc.binary_length(pc.utf8_trim_whitespace(column)), np.int64, 0) > 0
        rows = int(np.flatnonzero(used).max(initial=-1)) + 1
    if rows > 2 and _is_total(columns, rows - 1, row_source):
        warn(f"{row_source.name}: took {row_source.location(rows - 1)} for a total, and not for data.")
        return rows - 1, True
    # A lone row of missing values, or several in a narrow table, may well be rows to predict.
    if count - rows < 2 or len(columns) < 3:
        return count, False
    inform(f"{row_source.name}: skipped {count - rows:,} empty rows at the end.")
    return rows, False


def _row(columns: Sequence[Any], at: int) -> list[str]:
    return [(column[at].as_py() or "").strip() for column in columns]


def _is_total(columns: Sequence[Any], at: int, row_source: RowSource) -> bool:
    """Whether a row starts with a word such as "Total", and could not be one more row of data."""
    row = _row(columns, at)
    words = [position for position, cell in enumerate(row) if any(map(str.isalpha, cell))]
    if len(words) != 1 or len(columns) < 2 or folded(row[label := words[0]]).rstrip(":") not in _TOTALS:
        return False
    if any(row[:label]) or pc.sum(pc.equal(pc.utf8_trim_whitespace(columns[label]), row[label])).as_py() > 1:
        return False
    for position, column in enumerate(columns):
        above = TextCells("", row_source, column.slice(0, at))
        if position == label:
            if above.content not in (Content.TEXT, Content.EMPTY):
                return True
        elif not row[position]:
            if above.known == at:
                return True
        elif above.content is Content.NUMBER:
            with suppress(RuleTreeError):  # a number that has two readings
                values = TextCells("", row_source, column.slice(0, at + 1)).as_numbers.values
                if values[at] and np.isclose(np.nansum(values[:at]), values[at], rtol=_ROUNDED_SUM):
                    return True
    return False
