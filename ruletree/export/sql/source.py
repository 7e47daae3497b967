"""The table that the SQL is for: its engine, its name and, from a database or a CREATE TABLE, its types."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ruletree.errors import RuleTreeError
from ruletree.export.sql.options import SqlOptions
from ruletree.sql.column_types import TableTypes
from ruletree.sql.dialect import Dialect, get_dialect


@dataclass(frozen=True)
class SourceTable:
    dialect: Dialect
    name: str  # as typed
    types: TableTypes | None = None


def source_table(options: SqlOptions) -> SourceTable:
    if options.db is not None and options.ddl is not None:
        raise RuleTreeError("Give the table's types in one way: either db or ddl.")
    if options.db is not None:
        return _from_database(options.db, options)
    dialect = get_dialect(options.dialect or "sqlite")
    if options.ddl is None:
        return SourceTable(dialect, options.table or "data")
    from ruletree.sql.ddl import read_ddl

    name, types = read_ddl(*_ddl_text(options.ddl), dialect, options.table)
    return SourceTable(dialect, options.table or name, types)


def _from_database(url: str, options: SqlOptions) -> SourceTable:
    from ruletree.sql.connection import connect

    with connect(url) as database:
        dialect, name = get_dialect(options.dialect or database.dialect.name), options.table or "data"
        if not isinstance(dialect, type(database.dialect)):
            raise RuleTreeError(
                f"The dialect is {dialect.title}, but {database.url} is {database.dialect.title}. "
                "Leave the dialect out, or give the other engine's types with --ddl."
            )
        return SourceTable(dialect, name, database.table_types(name))


def _ddl_text(given: str | os.PathLike[str]) -> tuple[str, str]:
    """The statements, and what messages call them."""
    if isinstance(given, str) and re.search(r"(?is)\bcreate\s.*\(|\n", given):
        return given, "the DDL"
    from ruletree.data.io.files import as_utf8

    try:
        content = Path(given).expanduser().read_bytes()
    except (OSError, TypeError, ValueError) as error:
        raise RuleTreeError(
            f"Cannot read {given}: {getattr(error, 'strerror', error)}. "
            "ddl is a CREATE TABLE statement, or a file that holds one."
        ) from None
    return as_utf8(content or b" ", None, str(given)).decode("utf-8-sig", errors="replace"), str(given)
