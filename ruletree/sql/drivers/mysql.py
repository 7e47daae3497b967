"""The driver for MySQL and MariaDB."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ruletree.sql.column_types import Stored
from ruletree.sql.connection import Database, Row
from ruletree.sql.quoting import Type


class MySQLConnection(Database):
    """A connection through PyMySQL."""

    package = "pymysql"
    placeholder = "%s"
    altered_types = {"4": Stored.SINGLE, "7": Stored.INSTANT}
    session_zone, utc_name = ("SELECT @@time_zone", "SET time_zone = {}"), "+00:00"

    def open(self) -> Any:
        defaults = {"charset": "utf8mb4", "autocommit": True}
        return self.driver.connect(**(defaults | self.url.settings(database=self.url.path)))

    @property
    def engine(self) -> str:
        version = self.query(self.version_query).rows[0][0]
        return f"{'MariaDB' if 'MariaDB' in version else 'MySQL'} {version.partition('-')[0]}"

    def cause(self, error: Exception) -> str:
        return str(error.args[-1] if error.args else error)

    def cancel(self) -> None:
        with self.open() as other:
            other.cursor().execute(f"KILL QUERY {self.native.thread_id()}")

    @contextmanager
    def reading(self, sql: str, large: bool) -> Iterator[Any]:
        self.execute("START TRANSACTION READ ONLY")
        try:
            with self.native.cursor(self.driver.cursors.SSCursor if large else None) as cursor:
                cursor.execute(sql)
                yield cursor
        finally:
            if self.native.open:
                self.native.rollback()

    def create_temporary(self, name: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        # The database's own character set may not hold the rows.
        names = {type: self.dialect.type_name(type) for type in Type} | {
            Type.TEXT: "TEXT CHARACTER SET utf8mb4"
        }
        fields = ", ".join(f"{self.dialect.quote(each)} {names[type]}" for each, type in types.items())
        self.execute(f"CREATE TEMPORARY TABLE {self.dialect.quote(name)} ({fields})")
        stored = [
            list(map(_finite, cells)) if type is Type.DOUBLE else cells
            for type, cells in zip(types.values(), columns, strict=True)
        ]
        self.insert(self.dialect.quote(name).replace("%", "%%"), types, stored)

    def drop_temporary(self, name: str) -> None:
        self.execute(f"DROP TEMPORARY TABLE {self.dialect.quote(name)}")


def _finite(number: float | None) -> float | None:
    """The nearest thing that can be stored: there is no NaN and no infinity."""
    if number is None or number != number:
        return None
    return max(-sys.float_info.max, min(number, sys.float_info.max))


DATABASE = MySQLConnection
