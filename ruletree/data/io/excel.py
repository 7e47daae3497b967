"""Excel workbooks. Cells become the text that a CSV would hold, so both are read alike."""

import re
import warnings
import zipfile
from dataclasses import replace
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils import range_boundaries

from ruletree.data.cells.base import RowSource, cell_text
from ruletree.data.io import memory_limit
from ruletree.data.io.header import HEAD_ROWS, find_header, table_of_rows
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError, suggestion
from ruletree.notices import inform
from ruletree.text import listing

_XML_BYTES_PER_CELL = 30
# A formula whose result is empty text has the type "str".
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?: s="\d+")?(?: t="n")?><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_workbook(stream: IO[bytes], reading: ReadOptions, row_source: RowSource) -> Table:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are of no use here
            rows = _sheet_rows(stream, reading, row_source.name)
    except (RuleTreeError, MemoryError):
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise RuleTreeError(
            f"{row_source.name} is not an Excel workbook, or is damaged. Save the table as .xlsx or CSV."
        ) from None
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) if row else row for row in rows]
    lines = range(1, len(rows) + 1)
    row_source = replace(
        row_source, line_name="sheet row", notation=replace(row_source.notation, decimal=reading.decimal)
    )
    head = HEAD_ROWS + (reading.header_row or 0)
    header = find_header(rows[:head], lines[:head], reading.header_row, row_source)
    return table_of_rows(rows, lines, header, row_source)


def _sheet_rows(stream: IO[bytes], reading: ReadOptions, source: str) -> list[list[str]]:
    archive = zipfile.ZipFile(stream)
    unpacked = sum(member.file_size for member in archive.infolist())
    memory_limit.require_room(
        source, memory_limit.needed_for(unpacked, unpacked / _XML_BYTES_PER_CELL), in_duckdb=False
    )
    book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table short
    title = (
        _first_table(sheets) if reading.sheet is None else _named(str(reading.sheet), list(sheets), source)
    )
    if reading.sheet is None and len(sheets) > 1:
        others = listing([name for name in sheets if name != title])
        inform(f"Read the sheet {title!r} of {source}. For another ({others}), give --sheet.")
    # Reading values as a stream, openpyxl shows neither formulas nor merged cells.
    xml = archive.read(sheets[title]._worksheet_path)
    if formula := _UNCALCULATED.search(xml):
        raise RuleTreeError(
            f"{source}, cell {formula[1].decode()}: the formula has no saved value. "
            "Open the workbook in a spreadsheet program, and save it again."
        )
    rows = [_texts(row, reading.decimal or ".") for row in sheets[title].iter_rows(values_only=True)]
    for cells in _MERGED.findall(xml):
        _fill_down(rows, *range_boundaries(cells.decode()))
    return rows


def _fill_down(rows: list[list[str]], left: int, top: int, right: int, bottom: int) -> None:
    """A cell that is merged over several rows gives its value to each."""
    if top <= len(rows) and left <= len(rows[top - 1]):
        for row in rows[top:bottom]:
            if row:
                row += [""] * (left - len(row))
                row[left - 1] = rows[top - 1][left - 1]


def _named(name: str, titles: list[str], source: str) -> str:
    if found := match_names([name], titles):
        return found[name]
    if name.isdecimal() and 1 <= int(name) <= len(titles):
        return titles[int(name) - 1]
    raise RuleTreeError(f"{source} has no sheet {name!r}. {suggestion(name, titles)}")


def _first_table(sheets: dict[str, Any]) -> str:
    """The first visible sheet that is not a few notes beside a far fuller one."""

    def size(sheet: Any) -> int:
        rows = islice(sheet.iter_rows(values_only=True), HEAD_ROWS)
        counts = (sum(cell is not None for cell in row) for row in rows)
        return sum(count > 1 for count in counts) if sheet.sheet_state == "visible" else -1

    sizes = {title: size(sheet) for title, sheet in sheets.items()}
    fullest = max(sizes.values())
    return next(title for title, rows in sizes.items() if rows >= min(fullest, max(3, min(10, fullest // 2))))


def _texts(row: tuple[Any, ...], decimal: str) -> list[str]:
    texts = [_text(value, decimal) for value in row]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value.replace(microsecond=0))
    if isinstance(value, float):
        return cell_text(value).replace(".", decimal)
    return "" if value is None else str(value)
