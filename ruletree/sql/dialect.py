"""What is known about an engine. A dialect is one module of `dialects`, which states only its differences."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import ClassVar, Self

from ruletree.errors import require_choice
from ruletree.sql import dialects
from ruletree.sql.cell_readers import CellReader
from ruletree.sql.column_types import Stored, StoredColumn, classified
from ruletree.sql.quoting import Type
from ruletree.sql.scopes import Needs, SqlScope, indented, listed, wrapped

OTHER_NAMES = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "mssql": "tsql",
    "sqlserver": "tsql",
    "sqlite3": "sqlite",
    "databricks": "spark",
    "chdb": "clickhouse",
}


class Dialect(CellReader):
    """Standard SQL, with an engine's limits. Subclasses override what differs."""

    scope_type: ClassVar[type[SqlScope]] = SqlScope
    greatest: ClassVar[str] = "GREATEST"
    # What follows a SELECT of constants, in an engine that has no VALUES in FROM.
    one_row_suffix: ClassVar[str | None] = None

    view_opening: ClassVar[str] = "CREATE OR REPLACE VIEW {0} AS"
    between_statements: ClassVar[str] = ""

    # For a table whose types are known.
    own_types: ClassVar[Mapping[str, Stored]] = {}  # where it differs from `column_types.STANDARD_TYPES`
    enforces_types: ClassVar[bool] = True
    widens_decimals_as_text: ClassVar[bool] = False  # if a cast of a wide one is not rounded correctly
    types_with_nan: ClassVar[tuple[Stored, ...]] = (Stored.SINGLE, Stored.DOUBLE)
    nan_note: ClassVar[str] = "NaN is a missing value."
    trimmed_text: ClassVar[str] = "TRIM({0})"  # as `trimmed`, of a column of text
    in_utc: ClassVar[str] = "{0}"  # a time with a zone as one without, where its text does not show the zone
    comparable_instant: ClassVar[str] = "{0}"  # as `instant` writes a literal
    seconds_of_interval: ClassVar[str] = "EXTRACT(EPOCH FROM {0})"

    # The export keeps within these.
    most_nested_cases: ClassVar[int] = 64
    most_terms: ClassVar[int] = 100  # of one sum
    most_tests: ClassVar[int | None] = None  # of one expression
    most_flat_tests: ClassVar[int | None] = None  # of one CASE
    # Past these, a model is split over views.
    most_bytes: ClassVar[int | None] = None
    most_view_bytes: ClassVar[int | None] = None
    most_constants: ClassVar[int | None] = None  # names and constants in one statement
    most_nested_views: ClassVar[int | None] = None
    # Past this, the export says so.
    most_columns: ClassVar[int | None] = None

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def scope(self, needs: Needs) -> SqlScope:
        return self.scope_type(self)

    def on_table(self, name: str) -> Self:
        """The dialect for reading this table's columns."""
        return self

    def stored_column(self, name: str, declared: str, nullable: bool = True) -> StoredColumn:
        return classified(name, declared, nullable, self.own_types)

    def may_be_nan(self, column: StoredColumn) -> bool:
        return column.stored in self.types_with_nan

    def widened(self, cell: str, stored: Stored) -> str:
        """A number of any type as the nearest 64-bit float."""
        as_text = stored is Stored.WIDE_DECIMAL and self.widens_decimals_as_text
        return self.cast(self.text(cell) if as_text else cell, Type.DOUBLE)

    def apart(self, lines: list[str], earlier: str | None = None) -> list[str]:
        """An expression that cannot fail, to be compiled apart from the rest, and from the `earlier` sum."""
        return lines

    def view(self, name: str, select: Sequence[str]) -> list[str]:
        """Statements that make the view, or replace it."""
        return [self.view_opening.format(name), *wrapped("", select, ";")]

    def for_clients(self, script: str) -> str:
        """Made safe from what the engine's usual clients do to a script."""
        return script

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

    def unquoted(self, name: str) -> str:
        return name.upper()

    def suffixed(self, name: str, ending: str) -> str:
        return f"{name}_{ending.upper() if name.isupper() else ending}"

    def name_key(self, name: str) -> str:
        return name.upper() if name.isascii() and name.isidentifier() and name.islower() else name

    def quote(self, name: str) -> str:
        return super().quote(self.name_key(name))


@cache
def get_dialect(name: str) -> Dialect:
    name = OTHER_NAMES.get(str(name).lower(), str(name).lower())
    require_choice("dialect", name, dialects.DIALECTS)
    return import_module(f"{dialects.__name__}.{name}").DIALECT
