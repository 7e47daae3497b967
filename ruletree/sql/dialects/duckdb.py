"""The dialect of DuckDB."""

from ruletree.sql.dialect import Dialect
from ruletree.sql.scopes import StackedScope


class DuckDB(Dialect):
    """Where DuckDB differs from standard SQL."""

    title = "DuckDB"
    double_type = "DOUBLE"

    # A wide DECIMAL is not rounded correctly on its way to DOUBLE, but its text is.
    holds_native_number = "typeof({0}) NOT SIMILAR TO 'VARCHAR|(ENUM|DECIMAL).*'"
    holds_text = "typeof({0}) SIMILAR TO 'VARCHAR|ENUM.*'"
    holds_float = "typeof({0}) IN ('DOUBLE', 'FLOAT')"
    holds_boolean = "typeof({0}) = 'BOOLEAN'"
    exact_text = "({0} COLLATE C)"
    has_unicode_lower = True
    has_match = "regexp_matches({0}, {1})"
    without_nan = "NULLIF({0}, 'NaN')"  # NaN is greater than any number
    utc_time = (
        "CASE WHEN {0} SIMILAR TO '.*[T ][0-9:.]+(Z|[+-][0-9:]+)' "
        "THEN make_timestamp(epoch_us(CAST({0} AS TIMESTAMPTZ))) ELSE CAST({0} AS TIMESTAMP) END"
    )

    scope_type = StackedScope
    most_terms = 25  # planning time grows steeply with the length of a sum

    def name_key(self, name: str) -> str:
        return name.encode().lower().decode()


DIALECT = DuckDB()
