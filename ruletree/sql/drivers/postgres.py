"""The driver for PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ruletree.sql.connection import Database, Row
from ruletree.sql.quoting import Type


class PostgreSQLConnection(Database):
    """A connection through psycopg."""

    package = "psycopg"
    version_query = "SHOW server_version"

    def open(self) -> Any:
        url = self.url
        given = {"user": url.user, "password": url.password, "host": url.host.strip("[]"), "port": url.port}
        settings = {name: value for name, value in (given | {"dbname": url.path}).items() if value}
        defaults = {"connect_timeout": 15, "client_encoding": "utf8", "application_name": "ruletree"}
        return self.driver.connect(autocommit=True, **(defaults | settings | dict(url.options)))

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
