"""The dialect of DuckDB."""

from collections.abc import Collection

from ruletree.sql.column_types import Stored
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

    own_types = {r"float(?!\(|\[)": Stored.SINGLE, "interval": Stored.INTERVAL}
    instant_literal = "TIMESTAMPTZ '{}+00'"
    in_utc = "make_timestamp(epoch_us({0}))"
    # Clients take a month for 30 days, also in a whole year.
    seconds_of_interval = "(epoch_us({0}) / 1e6)"
    widens_decimals_as_text = True
    excluding = "EXCLUDE"

    scope_type = StackedScope
    most_terms = 25  # planning time grows steeply with the length of a sum

    def text(self, cell: str) -> str:
        return f"{cell}::TEXT" if cell.endswith('"') else super().text(cell)

    def written_number(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        return [(self.is_filled(cell), f"{self.text(cell)}::DOUBLE")]

    def name_key(self, name: str) -> str:
        return name.encode().lower().decode()


DIALECT = DuckDB()
