"""Any table that a user may give, as a Table."""

import os
from collections.abc import Sequence
from typing import Any

from ruletree.data.cells.base import RowSource
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.parse.common import CellFormat
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError


def read_table(data: Any, reading: ReadOptions | None = None, expected_names: Sequence[str] = ()) -> Table:
    """From a path, "-" for standard input, an open file, a DataFrame, an array, records or a Table.

    `expected_names` are the columns of a model that is to read it. They settle an unclear header.
    """
    if isinstance(data, Table):
        return data
    reading = reading or ReadOptions()
    notation = CellFormat(
        reading.decimal or ".",
        reading.decimal is not None,
        date_order=reading.date_order,
        first_year=reading.first_year,
    )
    row_source = RowSource(
        "the table", notation, expected_names=expected_names, is_sideways=reading.transpose
    )
    table = _as_it_stands(data, reading, row_source)
    if not reading.transpose:
        return table
    from ruletree.data.io.sideways import transposed

    return transposed(table)


def _as_it_stands(data: Any, reading: ReadOptions, row_source: RowSource) -> Table:
    if _is_file(data):
        from ruletree.data.io.files import read_file

        return read_file(data, reading, row_source)
    from ruletree.data.io.frames import table_in_memory

    return table_in_memory(data, row_source)


def _is_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or hasattr(type(data), "read")


def refuse_file_options(reading: ReadOptions, *tables: Any) -> None:
    """Unless one of a job's tables is a file, or is a Table and so may have been one."""
    if not any(_is_file(each) or isinstance(each, Table) for each in tables):
        for name in reading.given(lambda each: each.for_files):
            raise RuleTreeError(f"{name} says how to read a file, and none is given. Leave it out.")


def read_sole_table(data: Any, reading: ReadOptions, expected_names: Sequence[str] = ()) -> Table:
    """As `read_table`, for a job with no other table, where every option must serve this one."""
    refuse_file_options(reading, data)
    return read_table(data, reading, expected_names)


def read_optional_table(data: Any, reading: ReadOptions, expected_names: Sequence[str] = ()) -> Table | None:
    """None for no `data`. Options for reading it are then refused."""
    if data is not None:
        return read_sole_table(data, reading, expected_names)
    for name in reading.given():
        raise RuleTreeError(f"{name} says how to read a table, and none is given. Leave it out.")
    return None
