"""The one place that decides whether a table is read into memory or stays in an engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions, is_in_database
from ruletree.learn.memory.table import MemoryTable
from ruletree.learn.tables import OpenTable
from ruletree.options import Options


@contextmanager
def open_table(
    data: Any, options: Options, reading: ReadOptions, settings: DatabaseOptions
) -> Iterator[OpenTable]:
    """Everything read inside the block comes from one snapshot, where an engine has them."""
    if not is_in_database(data, options, settings):
        yield MemoryTable(read_table(data, reading), reading, options.jobs)
        return
    from ruletree.database.table import open_database_table

    with open_database_table(data, options, reading, settings) as table:
        yield table
