"""The driver for Trino: trino://user@host:8080/catalog/schema. With a password it uses HTTPS."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from ruletree.sql.column_types import Stored
from ruletree.sql.connection import Database, Row
from ruletree.sql.quoting import Type


class TrinoConnection(Database):
    """A connection through Trino's own client. There are no temporary tables, so rows travel in the query."""

    package = "trino"
    altered_types = {"real": Stored.SINGLE}
    session_zone = "SELECT current_timezone()", "SET TIME ZONE {}"
    most_temporary_cells = 10_000

    def open(self) -> Any:
        self._temporary: dict[str, str] = {}
        url, (catalog, _, schema) = self.url, self.url.path.partition("/")
        given = {"host": url.host, "port": url.port, "user": url.user, "catalog": catalog, "schema": schema}
        settings: dict[str, Any] = {name: value for name, value in given.items() if value}
        if url.password:
            settings |= {
                "http_scheme": "https",
                "auth": self.driver.auth.BasicAuthentication(url.user, url.password),
            }
        return self.driver.dbapi.connect(**({"source": "ruletree"} | settings | dict(url.options)))

    def cause(self, error: Exception) -> str:
        return str(getattr(error, "message", error))

    def described(self, name: str) -> list[tuple[str, str, bool]]:
        sql = f"SELECT * FROM {self.dialect.table(name)} WHERE 1 = 0"
        with self.reporting("Trino refused the query"), self.reading(sql, False) as cursor:
            return [(column[0], column[1], True) for column in cursor.description]

    @contextmanager
    def reading(self, sql: str, large: bool) -> Iterator[Any]:
        if self._temporary:
            sql = f"WITH {', '.join(self._temporary.values())}\nSELECT * FROM (\n{sql}\n)"
        with closing(self.execute(sql)) as cursor:
            yield cursor

    def create_temporary(self, name: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        dialect, rows = self.dialect, [list(map(_text, row)) for row in zip(*columns, strict=True)]
        cells = f"CAST(json_parse({dialect.string(json.dumps(rows))}) AS ARRAY(ARRAY(VARCHAR)))"
        items = (
            f"{dialect.cast(f'cells[{at}]', type)} AS {dialect.quote(each)}"
            for at, (each, type) in enumerate(types.items(), 1)
        )
        self._temporary[name] = (
            f"{dialect.quote(name)} AS (SELECT {', '.join(items)} FROM UNNEST({cells}) u (cells))"
        )

    def drop_temporary(self, name: str) -> None:
        del self._temporary[name]


def _text(cell: Any) -> str | None:
    """As a cast reads it. JSON spells infinity and NaN as Java does."""
    return None if cell is None else json.dumps(cell) if isinstance(cell, float) else str(cell)


DATABASE = TrinoConnection
