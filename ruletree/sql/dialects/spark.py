"""The dialect of Spark SQL."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ruletree.errors import RuleTreeError
from ruletree.sql.cell_readers import ZONE_PATTERN
from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Case, Type, with_backslashes
from ruletree.sql.scopes import Named, SqlScope, wrapped

_MOST_COMPILED_LINES = 500


class LateralView(SqlScope):
    """Names values by LATERAL VIEW."""

    opening = "LATERAL VIEW inline(array(struct("
    closing = "))) {alias}"

    def aliased(self, values: Iterable[Named], prefix: str = "") -> list[list[str]]:
        """Compiling a long expression takes seconds, or the whole heap. In this lambda it is interpreted."""
        values = list(values)
        if sum(len(value.lines) for value in values) > _MOST_COMPILED_LINES:
            values = [
                replace(each, lines=wrapped("transform_values(map(0, 0), (_k, _v) -> ", each.lines, ")[0]"))
                for each in values
            ]
        return super().aliased(values, prefix)


class Spark(Dialect):
    """Where Spark differs from standard SQL."""

    title = "Spark SQL"
    quotes = "``"
    timestamp_literal = "TIMESTAMP_NTZ {}"
    double_type = "DOUBLE"
    text_type = "STRING"
    timestamp_type = "TIMESTAMP_NTZ"

    holds_native_number = "typeof({0}) NOT LIKE 'string%'"
    holds_text = "typeof({0}) LIKE 'string%'"
    holds_float = "typeof({0}) IN ('double', 'float')"
    holds_boolean = "typeof({0}) = 'boolean'"
    has_unicode_lower = True
    has_match = "{0} RLIKE {1}"
    strict_time = "CAST({0} AS TIMESTAMP_NTZ)"
    without_nan = "nanvl({0}, NULL)"  # NaN is greater than any number
    utc_time = (
        f"IF({{0}} RLIKE '{ZONE_PATTERN}', "
        "timestampadd(SECOND, unix_seconds(CAST({0} AS TIMESTAMP)), TIMESTAMP_NTZ '1970-01-01 00:00:00'), "
        "CAST({0} AS TIMESTAMP_NTZ))"
    )
    # DATE_TRUNC would pass through the session's time zone, in which some times do not exist.
    whole_seconds = "CAST(LEFT(CAST({0} AS STRING), 19) AS TIMESTAMP_NTZ)"

    own_types = {"float": Stored.SINGLE, "long|short|byte": Stored.INTEGER, "timestamp": Stored.INSTANT}
    is_nan, is_not_nan = "isnan({0})", "NOT isnan({0})"
    instant_literal = "TIMESTAMP '{}Z'"
    in_utc = "timestampadd(SECOND, unix_seconds(CAST({0} AS TIMESTAMP)), TIMESTAMP_NTZ '1970-01-01 00:00:00')"

    scope_type = LateralView
    most_nested_cases = 24
    most_terms = 50

    def quote(self, name: str) -> str:
        if "${" in name:
            raise RuleTreeError(f"Spark would take part of the name {name!r} for a variable. Rename it.")
        return super().quote(name)

    def string(self, text: str) -> str:
        return with_backslashes(text).replace("${", "$\\u007B")

    def written_number(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        number = self.number_or_null.format(cell)
        return [(self.is_filled(cell), f"COALESCE({number}, {self.stop(cell, 'number', Type.DOUBLE)})")]

    def moment(self, cell: str, truncated: str) -> str:
        """A TIMESTAMP would print in the session's zone."""
        stored = f"typeof({cell}) = 'timestamp'", truncated.format(self.in_utc.format(cell))
        return Case(stored, otherwise=super().moment(cell, truncated))

    def stop(self, cell: str, expected: str, type: Type) -> str:
        # Unless ANSI mode is on, a failed cast gives NULL.
        return f"raise_error('not a {expected}: ' || {self.text(cell)})"


DIALECT = Spark()
