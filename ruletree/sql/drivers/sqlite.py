"""The driver for SQLite, which runs in this process."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from ruletree.sql.connection import FileDatabase, Row
from ruletree.sql.quoting import Type, name_parts


class SQLiteConnection(FileDatabase):
    """A connection through the standard library's sqlite3."""

    package = "sqlite3"
    version_query = "SELECT sqlite_version()"

    def open(self) -> Any:
        path = self.existing_file()
        return self.driver.connect(":memory:" if path is None else f"{path.as_uri()}?mode=ro", uri=True)

    @contextmanager
    def reading(self, sql: str, large: bool) -> Iterator[Any]:
        with closing(self.execute(sql)) as cursor:
            yield cursor

    def described(self, name: str) -> list[tuple[str, str, bool]]:
        arguments = ", ".join(map(self.dialect.string, name_parts(name)[::-1]))
        sql = f'SELECT name, type, "notnull" FROM pragma_table_xinfo({arguments}) WHERE hidden <> 1'
        return [(row[0], row[1], not row[2]) for row in self.query(sql).rows]

    def insert(self, table: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        stored = [
            [None if cell is None else str(cell) for cell in cells]
            if type in (Type.DATE, Type.TIMESTAMP)
            else cells
            for type, cells in zip(types.values(), columns, strict=True)
        ]
        super().insert(table, types, stored)


DATABASE = SQLiteConnection
