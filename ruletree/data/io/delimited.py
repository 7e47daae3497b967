"""CSV, TSV and their kin, as UTF-8 bytes."""

import csv
import io
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice, takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ruletree.data.cells.base import RowSource
from ruletree.data.io import memory_limit
from ruletree.data.io.bare_na import has_bare_na, without_bare_na
from ruletree.data.io.body import table_of_columns, table_of_rows
from ruletree.data.io.header import COMMENT_MARKS, HEAD_ROWS, find_header
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.parse import numbers
from ruletree.data.table import Table, require_few_columns
from ruletree.errors import RuleTreeError

# Where two fit equally well, the first is the less likely to occur inside a value.
_SEPARATORS = ("\t", ";", ",", "|", "，", "；")
_DECLARED = re.compile(rb'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_MOST_COMMENT_LINES = 1_000
_LONGEST_FIELD = 2**31 - 1
_ROW_BY_ROW_COST = 2  # in memory, for a Python string per cell
_BLOCK_BYTES = 1 << 22
_COUNTED_BYTES = 1 << 18
_field_limit_in_use = threading.Lock()


@contextmanager
def _fields_of_any_length() -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is put back afterwards."""
    with _field_limit_in_use:
        before = csv.field_size_limit(_LONGEST_FIELD)
        try:
            yield
        finally:
            csv.field_size_limit(before)


@_fields_of_any_length()
def read_delimited(data: bytes, reading: ReadOptions, row_source: RowSource, may_be_spaced: bool) -> Table:
    """`may_be_spaced`: whether spaces may be what separates the fields, as in a pasted table."""
    separator = reading.separator
    if declared := _DECLARED.match(data):
        separator, data = separator or declared[1].decode(), data[declared.end() :]
    separator = separator or _likeliest_separator(data, may_be_spaced)
    data = _without_padded_quotes(data, separator)

    if has_bare_na(data):
        if b'"NA"' in data:
            data = without_bare_na(data)
        else:
            row_source = replace(row_source, notation=replace(row_source.notation, bare_na=True))

    records = _records(data, separator, row_source.name)
    head = list(islice(records, HEAD_ROWS + (reading.header_row or _marked_lines(data))))
    rows, lines = [row for row, _ in head], [line for _, line in head]
    header = find_header(rows, lines, reading.header_row, row_source)
    require_few_columns(header.width, row_source.name)
    notation = numbers.file_notation(row_source.notation, separator, chain.from_iterable(rows[header.body :]))
    row_source = replace(row_source, notation=notation)

    if len(head) >= HEAD_ROWS and header.body < len(head):
        first_line = lines[header.body]
        if columns := _regular_columns(data, separator, first_line, header.width):
            count = len(columns[0])
            one_line_each = _count(data, "\n") + (not data.endswith(b"\n")) == first_line - 1 + count
            row_source = replace(
                row_source, lines=range(first_line, first_line + count) if one_line_each else None
            )
            return table_of_columns(header, columns, row_source)
    memory_limit.require_room(
        row_source.name, _ROW_BY_ROW_COST * memory_limit.needed_for_text(len(data), data[:_COUNTED_BYTES])
    )
    for row, line in records:
        rows.append(row)
        lines.append(line)
    return table_of_rows(rows, lines, header, row_source)


def _count(data: bytes, character: str, after: str = "") -> int:
    """As `bytes.count` of one character or two, which takes several times as long."""
    codes, count = np.frombuffer(data, np.uint8), 0
    for start in range(0, len(codes), _COUNTED_BYTES):
        block = codes[start : start + _COUNTED_BYTES + len(after)]
        found = block[len(after) :] == ord(character)
        count += int(np.count_nonzero(found & (block[:-1] == ord(after)) if after else found))
    return count


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _marked_lines(data: bytes) -> int:
    """How many lines at the start may be comments."""
    lines = islice(_lines(data), _MOST_COMMENT_LINES)
    return sum(1 for _ in takewhile(lambda line: line.startswith(COMMENT_MARKS) or line.isspace(), lines))


def _reader(lines: Iterator[str] | Sequence[str], separator: str, **dialect: Any) -> Any:
    if separator == " ":
        lines = (
            line.strip().replace("\t", " ").replace("\u3000", " ").replace("\u00a0", " ") for line in lines
        )
        dialect["skipinitialspace"] = True
    return csv.reader(lines, delimiter=separator, **dialect)


def _likeliest_separator(data: bytes, may_be_spaced: bool) -> str:
    marked = _marked_lines(data)
    lines = list(islice(_lines(data), marked + HEAD_ROWS))
    if len(lines) > marked + 1 and marked < _MOST_COMMENT_LINES:
        lines = lines[marked:]
    head = [line for line in lines if line.strip()]
    head = head[:1] + [line for line in head[1:] if not line.startswith("# ")]

    def fit(separator: str) -> tuple[float, int]:
        """The share of rows that have the commonest number of fields, and that number."""
        widths = Counter(len(row) for row in _reader(head, separator, skipinitialspace=True))
        width = max((each for each in widths if each > 1), key=widths.__getitem__, default=1)
        return widths[width] / widths.total() if width > 1 else 0, width

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=lambda separator: fits[separator][0])
    if (
        fits[best][0] == fits[","][0]
        and best != "\t"
        and fits[","][1] > fits[best][1]
        and _header_agrees(head, ",")
    ):
        return ","
    if may_be_spaced and fits[best][0] < fit(" ")[0] > 0.5:
        return " "
    # What splits only a few rows, and not the first, is part of their values.
    return best if fits[best][0] >= 0.5 or (head and best in head[0]) else ","


def _header_agrees(head: Sequence[str], separator: str) -> bool:
    return bool(head) and head[0].count(separator) > head[0].count(";")


def _records(data: bytes, separator: str, source: str) -> Iterator[tuple[list[str], int]]:
    """Each row, with the line that it starts on."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for text in _lines(data):
            taken.append(text)
            yield text

    line = 1
    for row in _reader(remembered(), separator):
        if len(taken) > 1:
            try:
                list(_reader(taken, separator, strict=True))
            except csv.Error:
                raise RuleTreeError(
                    f"{source}, line {line}: a quote opens here and is not closed, so later rows would be "
                    'lost in one cell. Close it, and write a quote inside quotes as "".'
                ) from None
        yield (row if taken[0].strip(" \r\n") else []), line
        line += len(taken)
        taken.clear()


def _without_padded_quotes(data: bytes, separator: str) -> bytes:
    """Spaces before an opening quote are padding. Before anything else they belong to the cell."""
    if separator == " " or b'"' not in data or not _count(data, '"', after=" "):
        return data
    start = b"(^|[\r\n]|%s)" % re.escape(separator.encode())
    if not re.search(start + b' +"', data):
        return data
    # Each quoted field is matched whole, so that nothing inside one is taken for a field's start.
    return re.sub(start + b' *+("[^"]*+(?:""[^"]*+)*+"?)', rb"\1\2", data)


def _regular_columns(data: bytes, separator: str, first_line: int, width: int) -> list[Any] | None:
    """The body by Arrow's parser, which is far quicker; None where `_records` would read it differently."""
    quoted = b'"' in data
    if width < 2 or separator == " " or not separator.isascii():
        return None
    if quoted and _count(data, '"') % 2:
        return None
    start = sum(len(line.encode()) for line in islice(_lines(data), first_line - 1))
    names = [str(at) for at in range(width)]
    try:
        return list(
            pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data).slice(start)),
                pyarrow.csv.ReadOptions(column_names=names, block_size=max(_BLOCK_BYTES, 4096 * width)),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            ).columns
        )
    except pa.ArrowInvalid:
        return None
