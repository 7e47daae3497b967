"""The driver for PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ruletree.sql.column_types import Stored
from ruletree.sql.connection import Database, Row
from ruletree.sql.quoting import Type

# A domain is described by its base type. A foreign table's NOT NULL is not enforced.
_COLUMNS = """SELECT attname::text,
  CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END,
  NOT attnotnull OR relkind = 'f'
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid JOIN pg_class ON pg_class.oid = attrelid
WHERE attrelid = to_regclass({}) AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""


class PostgreSQLConnection(Database):
    """A connection through psycopg."""

    package = "psycopg"
    version_query = "SHOW server_version"
    altered_types = {"700": Stored.SINGLE, "1186": Stored.INTERVAL}
    session_zone = "SHOW TimeZone", "SET TimeZone = {}"

    def open(self) -> Any:
        defaults = {"connect_timeout": 15, "client_encoding": "utf8", "application_name": "ruletree"}
        connection = self.driver.connect(
            autocommit=True, **(defaults | self.url.settings(dbname=self.url.path))
        )
        # psycopg reads no other style, and with fewer digits a float would not arrive whole.
        connection.execute("SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3")
        return connection

    def described(self, name: str) -> list[tuple[str, str, bool]]:
        table = self.dialect.string(self.dialect.table(name))
        return [(row[0], row[1], row[2]) for row in self.query(_COLUMNS.format(table)).rows]

    def cancel(self) -> None:
        self.native.cancel_safe()

    @contextmanager
    def reading(self, sql: str, large: bool) -> Iterator[Any]:
        with self.native.transaction(force_rollback=True):
            self.execute("SET TRANSACTION READ ONLY")
            with self.native.cursor("ruletree" if large else "") as cursor:
                # Neither a server's cursor nor a prepared statement can be followed by a second statement.
                cursor.execute(sql, **({} if large else {"prepare": True}))
                yield cursor

    def insert(self, table: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        with self.native.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in zip(*columns, strict=True):
                copy.write_row(row)

    def drop_temporary(self, name: str) -> None:
        self.execute(f"DROP TABLE pg_temp.{self.dialect.quote(name)}")


DATABASE = PostgreSQLConnection
