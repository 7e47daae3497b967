"""The dialect of Trino."""

from collections.abc import Collection

from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Case
from ruletree.sql.scopes import wrapped

_SPACED = "regexp_replace({0}, '^(.{{10}})T', '$1 ')"


class Trino(Dialect):
    """Where Trino differs from standard SQL."""

    title = "Trino"
    double_type = "DOUBLE"
    text_type = "VARCHAR"
    timestamp_type = "TIMESTAMP(9)"  # a cast to fewer digits would round
    instant_literal = "TIMESTAMP '{} UTC'"

    holds_native_number = "typeof({0}) NOT LIKE '%char%'"
    holds_text = "typeof({0}) LIKE '%char%'"
    holds_boolean = "typeof({0}) = 'boolean'"
    without_nan = "IF(is_nan({0}), NULL, {0})"
    utc_time = (
        "IF(regexp_like({0}, '^.{{10}}([T ][0-9:.]+)?$'), "
        f"CAST({_SPACED} AS TIMESTAMP(9)), "
        f"CAST(CAST({_SPACED} AS TIMESTAMP(9) WITH TIME ZONE) AT TIME ZONE 'UTC' AS TIMESTAMP(9)))"
    )

    is_nan, is_not_nan, nan_is_greatest = "is_nan({0})", "NOT is_nan({0})", False
    trimmed_text = "TRIM(CAST({0} AS VARCHAR), ' ')"

    # An expression becomes a Java class, and a method of that holds 64 KB.
    most_nested_cases = 24
    most_terms = 25
    most_tests = 800
    most_flat_tests = 100
    most_bytes = 1_000_000  # query.max-length

    def trimmed(self, cell: str) -> str:
        return self.trimmed_text.format(cell)  # by default, every kind of white space goes

    def apart(self, lines: list[str], earlier: str | None = None) -> list[str]:
        """TRY becomes a method of its own. A value that is used twice stays in a class of its own."""
        method = wrapped("TRY(", lines, ")")
        return method if earlier is None else wrapped(f"IF({earlier} IS NULL, NULL, ", method, ")")

    def written_number(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        text = self.trimmed(cell)
        is_infinite = f"regexp_like({text}, '(?i)^[+-]?inf(inity)?$')"
        return [
            (is_infinite, f"IF({text} LIKE '-%', -1, 1) * infinity()"),
            *super().written_number(cell, cuts),
        ]

    def category(self, cell: str, categories: Collection[str] = ()) -> str:
        """The float 7 prints as 7.0E0."""
        text = super().category(cell, categories)
        if not any(category.lstrip("-").isdigit() for category in categories):
            return text
        whole = f"TRY_CAST({cell} AS BIGINT)"
        is_whole = f"typeof({cell}) IN ('double', 'real') AND {whole} = TRY_CAST({cell} AS DOUBLE)"
        return Case((is_whole, self.text(whole)), otherwise=text)


DIALECT = Trino()
