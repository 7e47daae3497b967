"""The one place that decides whether a table is read into memory or stays in an engine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ruletree.data.io.read import read_table, refuse_file_options
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions, is_in_database
from ruletree.learn.memory.table import MemoryTable
from ruletree.learn.tables import OpenTable
from ruletree.options import Options


@contextmanager
def open_table(
    data: Any,
    options: Options,
    reading: ReadOptions,
    settings: DatabaseOptions,
    expected_names: Sequence[str] = (),
    beside: Any = None,
) -> Iterator[OpenTable]:
    """Everything read inside the block comes from one snapshot, where an engine has them.

    `expected_names` are as for `read_table`. `beside` is a table that the job will open with `other`.
    """
    if not is_in_database(data, options, settings):
        refuse_file_options(reading, data, options.validation, beside)
        yield MemoryTable(read_table(data, reading, expected_names), reading, options.jobs)
        return
    from ruletree.database.table import open_database_table

    with open_database_table(data, options, reading, settings) as table:
        yield table
