"""The dialect of MySQL and MariaDB."""

import sys
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Self

from ruletree.schema import EPOCH
from ruletree.sql.cell_readers import ISO_TIME_PATTERN, NUMBER_PATTERN
from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Case, Type, comment, name_parts
from ruletree.sql.scopes import Needs, ScopeStep, SqlScope, StackedScope, listed
from ruletree.sql.singles import printed_digits


class JsonTable(SqlScope):
    """MariaDB has no lateral join but JSON_TABLE. Every float passes through it unchanged."""

    dialect: "MySQL"

    def joined(self, step: ScopeStep) -> list[str]:
        columns = [
            [f"{self.dialect.quote(value.name)} {self.dialect.column_type(value.type)} PATH '$[{index}]'"]
            for index, value in enumerate(step.values)
        ]
        values = listed([value.lines for value in step.values])
        return [
            comment(
                "Exported with --db, --ddl or --key, the query needs no JSON_TABLE and is many times faster."
            ),
            "CROSS JOIN JSON_TABLE(JSON_ARRAY(",
            *values,
            "), '$' COLUMNS (",
            *listed(columns),
            f")) {step.alias}",
        ]


class Stacked(StackedScope):
    """Names values in nested subqueries, which HAVING keeps from being merged.

    Unlike a LIMIT, it lets a filter on the key through to the table.
    """

    barrier = "HAVING TRUE"


class MySQL(Dialect):
    """Where MySQL differs from standard SQL."""

    title = "MySQL"
    quotes = "``"
    booleans, has_booleans = ("0", "1"), False
    double_type = "DOUBLE"
    timestamp_type = "DATETIME"

    holds_native_number = "COLLATION({0}) = 'binary'"
    holds_text = "COLLATION({0}) <> 'binary'"
    has_unicode_lower = True
    has_match = "{0} REGEXP {1}"
    strict_time = "CAST({0} AS DATETIME)"
    number_note = (
        "A numeric column has the collation 'binary'. Other text is a number, missing, or an error by EXP."
    )
    # The usual collations ignore case and accents. This one still ignores trailing spaces, but they are gone.
    exact_text = "({0} COLLATE utf8mb4_bin)"
    number_or_null = f"CASE WHEN {{0}} REGEXP '{NUMBER_PATTERN}' THEN {{0}} + 0e0 END"
    whole_seconds = "{0}"
    is_iso_time = f"{{0}} REGEXP '{ISO_TIME_PATTERN}'"
    utc_time = (
        "CONVERT_TZ(CAST(REGEXP_SUBSTR({0}, '^.{{10}}([T ][0-9:]+)?') AS DATETIME), "
        "COALESCE(NULLIF(REGEXP_SUBSTR({0}, '[+-]..:..$'), ''), '+00:00'), '+00:00')"
    )

    single_digits = 6
    own_types = {
        r"real|float\((2[5-9]|[345]\d)\)": Stored.DOUBLE,
        r"float": Stored.SINGLE,
        r"bit|bool|boolean": Stored.INTEGER,
        r"timestamp": Stored.INSTANT,
    }
    types_with_nan = ()
    trimmed_text = "TRIM(CONVERT({0} USING utf8mb4))"
    comparable_instant = "UNIX_TIMESTAMP({0})"
    in_utc = "TIMESTAMPADD(SECOND, FLOOR(UNIX_TIMESTAMP({0})), TIMESTAMP '1970-01-01 00:00:00')"

    one_row_suffix = ""  # MySQL and MariaDB write VALUES differently
    most_terms = 250
    most_bytes = 16 << 20  # max_allowed_packet, as MariaDB sets it
    most_columns = 4_096

    def __init__(self, table: str | None = None) -> None:
        self._table = table

    def on_table(self, name: str) -> Self:
        return type(self)(name)

    def instant(self, utc: datetime) -> str:
        return str((utc - EPOCH) // timedelta(seconds=1))

    def widened(self, cell: str, stored: Stored) -> str:
        return f"({self.native_number(cell)})"

    def scope(self, needs: Needs) -> SqlScope:
        return JsonTable(self) if needs.every_column else Stacked(self)

    def column_type(self, type: Type) -> str:
        return "TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin" if type is Type.TEXT else self.type_name(type)

    def string(self, text: str) -> str:
        # What a backslash means depends on sql_mode, and a client set to utf8mb3 would spoil an emoji.
        if any(character < " " or character == "\\" or character > "\uffff" for character in text):
            return f"_utf8mb4 X'{text.encode().hex().upper()}'"
        return super().string(text) if text.isascii() else f"_utf8mb4{super().string(text)}"

    def text(self, cell: str) -> str:
        return f"CONVERT({cell} USING utf8mb4)"

    def concatenated(self, parts: Sequence[str]) -> str:
        return f"CONCAT({', '.join(parts)})"

    def native_number(self, cell: str) -> str:
        return f"{cell} + 0e0"

    def number_branches(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        text, value = self.text(cell), self.native_number(cell)
        is_native, largest = self.holds_native_number.format(cell), self.double(sys.float_info.max)
        is_printed_single = f"{is_native} AND ABS({cell}) < 1e38 AND CAST(CONCAT({cell}) AS FLOAT) = {cell}"
        printed = [(is_printed_single, f"CONCAT({cell}) + 0e0")]
        return [
            *printed * bool(printed_digits(self.single_digits, cuts)),
            (f"{is_native} OR TRIM({text}) REGEXP '{NUMBER_PATTERN}'", value),
            # There is no infinity.
            (f"{text} REGEXP '(?i)^ *[+-]?inf(inity)? *$'", f"IF({cell} LIKE '%-%', -1, 1) * {largest}"),
            (self.is_filled(cell), self.stop(cell, "number", Type.DOUBLE)),
        ]

    def boolean(self, cell: str) -> str:
        stored = Case(("0", "0"), ("1", "1"), of=self.native_number(cell))  # BIT(1) has no readable text
        return Case((self.holds_native_number.format(cell), stored), otherwise=super().boolean(cell))

    def moment(self, cell: str, truncated: str) -> str:
        text = self.trimmed(cell)

        return Case(
            (self._holds_instant(cell), truncated.format(self.in_utc.format(cell))),
            (self.is_iso_time.format(text), truncated.format(self.utc_time.format(text))),
            (self.is_filled(cell), self.stop(cell, "date", Type.DATE)),
        )

    def _holds_instant(self, cell: str) -> str:
        """A TIMESTAMP prints in the session's zone. In MariaDB, only the catalogue shows the type."""
        test = f"JSON_TYPE(JSON_EXTRACT(JSON_ARRAY({cell}), '$[0]')) = 'TIMESTAMP'"
        if self._table is None or not cell.endswith("`"):
            return test
        *schema, table, column = (
            f"_utf8mb4 X'{name.encode().hex()}'" if "*" in name or "/" in name else self.string(name)
            for name in (*name_parts(self._table), name_parts(cell)[-1])
        )
        return (
            f"{test} /*M! OR EXISTS (SELECT 1 FROM information_schema.COLUMNS WHERE DATA_TYPE = 'timestamp' "
            f"AND TABLE_SCHEMA = {schema[-1] if schema else 'DATABASE()'} AND TABLE_NAME = {table} "
            f"AND COLUMN_NAME = {column}) */"
        )

    def stop(self, cell: str, expected: str, type: Type) -> str:
        # A failed cast only warns. An overflow is an error, and its message quotes the expression.
        overflow = f"EXP(1000 + LENGTH(CONCAT('not a {expected}: ', {cell})))"
        return overflow if type is Type.DOUBLE else self.cast(overflow, type)


DIALECT = MySQL()
