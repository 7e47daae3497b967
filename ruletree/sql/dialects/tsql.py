"""The dialect of Microsoft SQL Server (T-SQL)."""

from collections.abc import Sequence

from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import Dialect
from ruletree.sql.scopes import SqlScope


class SqlServerCrossApply(SqlScope):
    """Names values by CROSS APPLY."""

    opening = "CROSS APPLY (SELECT"


class SqlServer(Dialect):
    """Where SQL Server differs from standard SQL."""

    title = "SQL Server"
    quotes = "[]"
    booleans, has_booleans = ("0", "1"), False
    character = "NCHAR({})"
    joiner = " + "
    substring = "SUBSTRING"
    plain_string = "N'{}'"
    date_literal = "CAST({} AS DATE)"
    timestamp_literal = "CAST({} AS DATETIME2)"
    double_type = "FLOAT"
    text_type = "NVARCHAR(4000)"
    timestamp_type = "DATETIME2"

    # Comparisons ignore trailing spaces in any collation, but those are gone.
    exact_text = "({0} COLLATE Latin1_General_100_BIN2)"
    holds_text = "CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS VARCHAR(30)) LIKE '%char'"
    strict_time = "CAST({0} AS DATETIME2)"
    number_or_null = "TRY_CAST(NULLIF({0}, '') AS FLOAT)"  # empty text would be 0
    utc_time = "SWITCHOFFSET(CAST({0} AS DATETIMEOFFSET), '+00:00')"
    whole_seconds = "CAST(CONVERT(CHAR(19), {0}, 126) AS DATETIME2)"  # DATETIME2(0) would round

    own_types = {"bit": Stored.INTEGER, "(small)?money": Stored.WIDE_DECIMAL, "timestamp|text": Stored.OTHER}
    types_with_nan = ()
    instant_literal = "CAST('{} +00:00' AS DATETIMEOFFSET)"
    view_opening = "CREATE OR ALTER VIEW {0} AS"
    between_statements = "GO"  # a view must be alone in its batch

    scope_type = SqlServerCrossApply
    most_nested_cases = 7  # of 10; reading a column may add three
    most_constants = 65_535  # of one expression, which a whole list of columns is
    most_nested_views = 32
    most_columns = 4_096

    def text(self, cell: str) -> str:
        return f"CONVERT(NVARCHAR(4000), {cell}, 126)"  # this style gives dates in ISO 8601, and 16 digits

    def contains_any(self, text: str, globs: Sequence[str]) -> str:
        return "(" + " OR ".join(f"{text} LIKE '%{glob.replace('*', '%')}%'" for glob in globs) + ")"

    def bound(self, value: float) -> str:
        return super().bound(value) if float(value).is_integer() else self.double(value)


DIALECT = SqlServer()
