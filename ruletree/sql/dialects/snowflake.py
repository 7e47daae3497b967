"""The dialect of Snowflake."""

from collections.abc import Collection

from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import UpperCaseDialect
from ruletree.sql.quoting import with_backslashes
from ruletree.sql.scopes import StackedScope


class Snowflake(UpperCaseDialect):
    """Where Snowflake differs from standard SQL."""

    title = "Snowflake"
    double_type = "DOUBLE"
    text_type = "VARCHAR"
    timestamp_type = "TIMESTAMP_NTZ"

    holds_text = "TYPEOF(TO_VARIANT({0})) = 'VARCHAR'"
    has_match = "REGEXP_INSTR({0}, {1}) > 0"
    strict_time = "TO_TIMESTAMP_NTZ({0})"
    exact_text = "COLLATE({0}, '')"
    number_or_null = "TRY_TO_DOUBLE({0})"
    utc_time = (
        "IFF({0} RLIKE '.*[T ][0-9:.]+ ?(Z|[+-][0-9:]+)', "
        "CAST(CONVERT_TIMEZONE('UTC', TO_TIMESTAMP_TZ({0})) AS TIMESTAMP_NTZ), TO_TIMESTAMP_NTZ({0}))"
    )

    own_types = {r"real|float4?": Stored.DOUBLE, r"(number|numeric|decimal)(?!\()|byteint": Stored.INTEGER}
    without_nan = "NULLIF({0}, 'NaN')"
    instant_literal = "'{} +00:00'::TIMESTAMP_TZ"
    excluding = "EXCLUDE"
    view_opening = "CREATE OR REPLACE VIEW {0} COPY GRANTS AS"

    scope_type = StackedScope
    most_nested_cases = 24
    most_list_items = 16_384
    most_view_bytes = 95_000
    most_nested_views = 20

    def string(self, text: str) -> str:
        return with_backslashes(text)

    def double(self, value: float) -> str:
        return f"{super().double(value)}::DOUBLE"  # even with an exponent, a literal is a decimal

    def written_number(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        return [(self.is_filled(cell), f"TO_DOUBLE(TO_VARIANT({cell}))")]  # only so does a boolean convert


DIALECT = Snowflake()
