"""Excel and OpenDocument workbooks. Cells become the text that a CSV would hold, so both are read alike."""

import zipfile
from dataclasses import replace
from datetime import datetime, time
from typing import IO, Any

import python_calamine as calamine

from ruletree.data.cells.base import RowSource
from ruletree.data.io import memory_limit, workbook_xml
from ruletree.data.io.body import table_of_rows
from ruletree.data.io.header import HEAD_ROWS, find_header
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError, suggestion
from ruletree.notices import inform
from ruletree.schema import number_text
from ruletree.text import listing

_XML_BYTES_PER_CELL = 30
_ROWS_OF_A_SURE_TABLE = 10


def read_workbook(stream: IO[bytes], reading: ReadOptions, row_source: RowSource) -> Table:
    try:
        rows = _sheet_rows(stream, reading, row_source.name)
    except (RuleTreeError, MemoryError, KeyboardInterrupt):
        raise
    except calamine.PasswordError:
        raise RuleTreeError(f"{row_source.name} has a password. Save a copy without one.") from None
    except BaseException:  # a panic in calamine is no Exception
        raise RuleTreeError(
            f"{row_source.name} is not a workbook, or is damaged. Save the table as .xlsx or CSV."
        ) from None
    rows = [row if any(row) else [] for row in rows]
    lines = range(1, len(rows) + 1)
    row_source = replace(
        row_source,
        line_name="sheet row",
        notation=replace(row_source.notation, decimal=reading.decimal, has_stored_numbers=True),
    )
    head = HEAD_ROWS + (reading.header_row or 0)
    header = find_header(rows[:head], lines[:head], reading.header_row, row_source)
    return table_of_rows(rows, lines, header, row_source)


def _sheet_rows(stream: IO[bytes], reading: ReadOptions, source: str) -> list[list[str]]:
    archive = zipfile.ZipFile(stream) if stream.read(2) == b"PK" else None
    if archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        needed = memory_limit.needed_for(unpacked, unpacked / _XML_BYTES_PER_CELL)
        memory_limit.require_room(source, needed, in_duckdb=False)
    stream.seek(0)
    book = calamine.load_workbook(stream)
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    titles = [each.name for each in sheets]
    if reading.sheet is None:
        visible = [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    else:
        visible = [_named(str(reading.sheet), titles, source)]

    opened = {}
    for title in visible or titles:
        details = workbook_xml.sheet_details(archive, title, source)
        sheet = book.get_sheet_by_name(title, load_merged_cells=details.merged is None)
        opened[title] = sheet, details, _table_rows(sheet)
        if opened[title][2] >= _ROWS_OF_A_SURE_TABLE:
            break
    # The first sheet that is not a few notes beside a far fuller one.
    fullest = max(size for *_, size in opened.values())
    enough = min(fullest, max(3, min(_ROWS_OF_A_SURE_TABLE, fullest // 2)))
    title = next(title for title, (*_, size) in opened.items() if size >= enough)
    if reading.sheet is None and len(titles) > 1:
        others = listing([name for name in titles if name != title])
        inform(f"Read the sheet {title!r} of {source}. For another ({others}), give --sheet.")
    sheet, details, _ = opened[title]
    if details.uncalculated:
        raise RuleTreeError(
            f"{source}, cell {details.uncalculated}: the formula has no saved value. "
            "Open the workbook in a spreadsheet program, and save it again."
        )
    decimal = reading.decimal or "."
    rows = [
        [value if type(value) is str else _text(value, decimal) for value in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (row, column), digits in details.digits.items():
        rows[row][column] = digits
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if details.merged is None else details.merged:
        for cells in rows[top + 1 : bottom + 1]:  # a cell merged over several rows counts for each
            if any(cells) and left < len(cells):
                cells[left] = rows[top][left]
    return rows


def _table_rows(sheet: Any) -> int:
    return sum(sum(cell != "" for cell in row) > 1 for row in sheet.to_python(nrows=HEAD_ROWS))


def _named(name: str, titles: list[str], source: str) -> str:
    if found := match_names([name], titles):
        return found[name]
    if name.isdecimal() and 1 <= int(name) <= len(titles):
        return titles[int(name) - 1]
    raise RuleTreeError(f"{source} has no sheet {name!r}. {suggestion(name, titles)}")


def _text(value: Any, decimal: str) -> str:
    if type(value) is float:
        return number_text(value).replace(".", decimal)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, datetime | time) and value.microsecond:
        return str(value).removesuffix("000")
    return value.value if isinstance(value, calamine.CellError) else str(value)
