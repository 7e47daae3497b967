"""The driver for ClickHouse, as chDB runs it in this process: in memory, or on a folder of its data."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ruletree.errors import RuleTreeError
from ruletree.sql.column_types import Stored
from ruletree.sql.connection import Database, Row, arrow_table
from ruletree.sql.quoting import Type

_SETTINGS = (
    "output_format_json_quote_64bit_integers = 0, output_format_json_quote_denormals = 1, "
    "date_time_output_format = 'iso', use_structure_from_insertion_table_in_table_functions = 0, "
    # A model is checked in one piece, where the export would split it.
    "max_query_size = 1000000000, max_ast_elements = 100000000, max_expanded_ast_elements = 100000000"
)


class ClickHouseConnection(Database):
    """A chDB session."""

    package = "chdb"
    altered_types = {"Float32": Stored.SINGLE, "Nullable(Float32)": Stored.SINGLE}

    @property
    def is_empty(self) -> bool:
        return not self.url.path

    def open(self) -> Any:
        folder = Path(self.url.path)
        if self.url.host or not folder.is_dir():
            raise RuleTreeError(
                f"{self.url} is no folder of chDB's, and ruletree does not connect to a ClickHouse server. "
                "Use clickhouse:// for a database in memory, and give a server's types with --ddl."
            )
        session = self.driver.connect(":memory:" if self.is_empty else str(folder.resolve()))
        session.query(f"SET {_SETTINGS}")
        return session

    def execute(self, sql: str) -> Any:
        return self.native.query(sql, "JSONCompactEachRowWithNamesAndTypes")

    @contextmanager
    def reading(self, sql: str, large: bool) -> Iterator[Any]:
        names, types, *lines = map(json.loads, self.execute(sql).bytes().splitlines())
        floats = ["Float" in type and "Array" not in type for type in types]
        rows = (
            tuple(
                float(cell) if is_float and cell is not None else cell
                for cell, is_float in zip(line, floats, strict=True)
            )
            for line in lines
        )
        description = list(zip(names, types, strict=True))
        yield SimpleNamespace(description=description, fetchmany=lambda count: islice(rows, count))

    def insert(self, table: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        import pyarrow.feather

        with tempfile.TemporaryDirectory(prefix="ruletree-") as folder:
            path = str(Path(folder, "rows.arrow"))
            pyarrow.feather.write_feather(arrow_table(types, columns), path, compression="uncompressed")
            self.execute(f"INSERT INTO {table} SELECT * FROM file({self.dialect.string(path)}, 'Arrow')")

    def drop_temporary(self, name: str) -> None:
        self.execute(f"DROP TEMPORARY TABLE {self.dialect.quote(name)}")


DATABASE = ClickHouseConnection
