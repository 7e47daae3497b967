"""The driver for DuckDB, which runs in this process."""

from collections.abc import Mapping, Sequence
from typing import Any

from ruletree.errors import RuleTreeError
from ruletree.sql.column_types import Stored
from ruletree.sql.connection import FileDatabase, Row, arrow_table
from ruletree.sql.quoting import Type


class DuckDBConnection(FileDatabase):
    """A connection to a DuckDB file, or to a database in memory."""

    package = "duckdb"
    altered_types = {"TIMESTAMP WITH TIME ZONE": Stored.INSTANT, "INTERVAL": Stored.INTERVAL}
    session_zone = "SELECT current_setting('TimeZone')", "SET TimeZone = {}"

    def open(self) -> Any:
        path = self.existing_file()
        return self.driver.connect() if path is None else self.driver.connect(str(path), read_only=True)

    def cancel(self) -> None:
        self.native.interrupt()

    def was_interrupted(self, error: Exception) -> bool:
        return isinstance(error, RuntimeError) and str(error) == "Query interrupted"

    def execute(self, sql: str) -> Any:
        if ";" in sql and len(self.native.extract_statements(sql)) > 1:
            raise RuleTreeError("The SQL holds more than one statement. Give one query.")
        return self.native.execute(sql)  # a cursor is another connection, with other temporary tables

    def insert(self, table: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        self.native.register("ruletree_rows", arrow_table(types, columns))
        self.execute(f"INSERT INTO {table} SELECT * FROM ruletree_rows")
        self.native.unregister("ruletree_rows")


DATABASE = DuckDBConnection
