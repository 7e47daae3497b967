"""The dialect of Apache Hive."""

from collections.abc import Collection

from ruletree.errors import RuleTreeError
from ruletree.sql.cell_readers import ISO_TIME_PATTERN, NUMBER_PATTERN
from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Type, with_backslashes
from ruletree.sql.scopes import ScopeStep, SqlScope, listed


class HiveLateralView(SqlScope):
    """Names values by LATERAL VIEW. Hive's `struct` takes no aliases."""

    def joined(self, step: ScopeStep) -> list[str]:
        names = ", ".join(self.dialect.quote(value.name) for value in step.values)
        values = listed([value.lines for value in step.values])
        return ["LATERAL VIEW inline(array(struct(", *values, f"))) {step.alias} AS {names}"]


class Hive(Dialect):
    """Where Hive differs from standard SQL. It has no test of a type, and a cast that fails gives NULL."""

    title = "Hive"
    quotes = "``"
    double_type = "DOUBLE"
    text_type = "STRING"

    # A number equals its text with a space added, and text does not.
    holds_text = "NOT COALESCE({0} = CONCAT(CAST({0} AS STRING), ' '), FALSE)"
    has_match = "{0} RLIKE {1}"
    number_or_null = f"CASE WHEN {{0}} RLIKE '{NUMBER_PATTERN}' THEN CAST({{0}} AS DOUBLE) END"
    without_nan = "IF(CAST({0} AS STRING) = 'NaN', NULL, {0})"
    is_iso_time = f"{{0}} RLIKE '{ISO_TIME_PATTERN}'"
    utc_time = (
        "to_utc_timestamp("
        "CAST(regexp_replace(regexp_extract({0}, '^.{{10}}([T ][0-9:]+)?', 0), 'T', ' ') AS TIMESTAMP), "
        "CONCAT('GMT', regexp_extract({0}, '[+-]..:..$', 0)))"
    )
    whole_seconds = "{0}"

    own_types = {"float": Stored.SINGLE, "timestamp with local time zone|timestamplocaltz": Stored.OTHER}
    nan_is_greatest = None  # only in a query that is not vectorised

    scope_type = HiveLateralView
    one_row_suffix = ""
    most_nested_cases = 24
    most_terms = 50

    def quote(self, name: str) -> str:
        if "${" in name:
            raise RuleTreeError(f"Hive would take part of the name {name!r} for a variable. Rename it.")
        return super().quote(name)

    def string(self, text: str) -> str:
        """Its clients substitute variables, and older ones cut a script at any semicolon."""
        return with_backslashes(text).replace("${", "$\\u007B").replace(";", "\\u003B")

    def double(self, value: float) -> str:
        return f"{super().double(value)}D"  # since version 3, even one with an exponent may be a decimal

    def written_number(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        text = f"LOWER({self.trimmed(cell)})"
        infinity = f"CAST(IF({text} LIKE '-%', '-Infinity', 'Infinity') AS DOUBLE)"
        number = f"COALESCE({self.cast(cell, Type.DOUBLE)}, {self.stop(cell, 'number', Type.DOUBLE)})"
        return [(f"{text} RLIKE '^[+-]?inf(inity)?$'", infinity), (self.is_filled(cell), number)]

    def stop(self, cell: str, expected: str, type: Type) -> str:
        return self.cast(f"assert_true({cell} IS NULL)", type)  # which has no room for a message


DIALECT = Hive()
