"""What is known about an engine. A dialect is one module of `dialects`, which states only its differences."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import ClassVar

from ruletree.errors import require_choice
from ruletree.sql import dialects
from ruletree.sql.cell_readers import CellReader
from ruletree.sql.scopes import Needs, SqlScope, indented, listed

OTHER_NAMES = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "mssql": "tsql",
    "sqlserver": "tsql",
    "sqlite3": "sqlite",
    "databricks": "spark",
}


class Dialect(CellReader):
    """Standard SQL, with an engine's limits. Subclasses override what differs."""

    scope_type: ClassVar[type[SqlScope]] = SqlScope
    greatest: ClassVar[str] = "GREATEST"
    # What follows a SELECT of constants, in an engine that has no VALUES in FROM.
    one_row_suffix: ClassVar[str | None] = None

    # The export keeps within these.
    most_nested_cases: ClassVar[int] = 64
    most_terms: ClassVar[int] = 100  # of one sum
    # Documented limits that a model may pass; the export then says so.
    most_bytes: ClassVar[int | None] = None
    most_branches: ClassVar[int | None] = None  # of one CASE
    most_constants: ClassVar[int | None] = None  # names and constants in one expression
    most_columns: ClassVar[int | None] = None

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def scope(self, needs: Needs) -> SqlScope:
        return self.scope_type(self)

    def constants(self, alias: str, names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        """A table of literals, for a FROM clause."""
        if self.one_row_suffix is None:
            values = listed([[f"({', '.join(row)})"] for row in rows])
            return ["(VALUES", *values, f") {alias} ({', '.join(map(self.quote, names))})"]
        first = [f"{literal} AS {self.quote(name)}" for literal, name in zip(rows[0], names, strict=True)]
        selects = [f"SELECT {', '.join(row)}{self.one_row_suffix}" for row in (first, *rows[1:])]
        return ["(", *indented([selects[0], *(f"UNION ALL {each}" for each in selects[1:])]), f") {alias}"]


class UpperCaseDialect(Dialect):
    """Here a table made with `age` holds AGE, so a plain name in lower case is taken to mean that."""

    def name_key(self, name: str) -> str:
        return name.upper() if name.isascii() and name.isidentifier() and name.islower() else name

    def quote(self, name: str) -> str:
        return super().quote(self.name_key(name))


@cache
def get_dialect(name: str) -> Dialect:
    name = OTHER_NAMES.get(str(name).lower(), str(name).lower())
    require_choice("dialect", name, dialects.DIALECTS)
    return import_module(f"{dialects.__name__}.{name}").DIALECT
