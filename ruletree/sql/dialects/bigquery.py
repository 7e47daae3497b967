"""The dialect of Google BigQuery."""

from ruletree.sql.cell_readers import ZONE_PATTERN
from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import with_backslashes
from ruletree.sql.scopes import SqlScope


class Unnest(SqlScope):
    """Names values by unnesting an array of one struct."""

    opening = "CROSS JOIN UNNEST([STRUCT("
    closing = ")]) {alias}"


class BigQuery(Dialect):
    """Where BigQuery differs from standard SQL."""

    title = "BigQuery"
    timestamp_literal = "DATETIME {}"
    double_type = "FLOAT64"
    text_type = "STRING"
    timestamp_type = "DATETIME"

    holds_text = "TYPEOF({0}) = 'STRING'"
    has_match = "REGEXP_CONTAINS({0}, {1})"
    strict_time = "CAST({0} AS DATETIME)"
    exact_text = "COLLATE({0}, '')"
    number_or_null = "SAFE_CAST({0} AS FLOAT64)"
    utc_time = (
        f"IF(REGEXP_CONTAINS({{0}}, '{ZONE_PATTERN}'), DATETIME(CAST({{0}} AS TIMESTAMP), 'UTC'), "
        "CAST({0} AS DATETIME))"
    )
    whole_seconds = "DATETIME_TRUNC({0}, SECOND)"

    casts_booleans = False
    own_types = {"timestamp": Stored.INSTANT, "byteint": Stored.INTEGER}
    is_nan, is_not_nan, nan_is_greatest = "IS_NAN({0})", "NOT IS_NAN({0})", False
    without_nan = "IF(IS_NAN({0}), NULL, {0})"
    trimmed_text = "TRIM({0}, ' ')"
    instant_literal = "TIMESTAMP '{}+00'"
    excluding = "EXCEPT"

    scope_type = Unnest
    one_row_suffix = ""
    most_nested_cases = 24
    most_bytes = 1_000_000
    most_view_bytes = 256_000
    most_nested_views = 15
    most_columns = 10_000

    def quote(self, name: str) -> str:
        super().quote(name)  # for its checks
        return with_backslashes(name, "`")

    def string(self, text: str) -> str:
        return with_backslashes(text)

    def trimmed(self, cell: str) -> str:
        return f"TRIM({self.text(cell)}, ' ')"  # by default, every kind of white space goes


DIALECT = BigQuery()
