"""The dialect of ClickHouse."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from ruletree.sql.column_types import Stored, StoredColumn
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Case, Type
from ruletree.sql.scopes import StackedScope

# Text that may be NULL would become NULL where it is no number, and not stop the query.
_STRICT_NUMBER = "toFloat64(assumeNotNull({}))"


class ClickHouse(Dialect):
    """Where ClickHouse differs from standard SQL."""

    title = "ClickHouse"
    quotes = "``"
    ignores_case_of_names = False
    date_literal = "toDate32({})"
    timestamp_literal = "toDateTime64({}, 0, 'UTC')"
    instant_literal = "toDateTime64('{}', 0, 'UTC')"
    double_type = "Float64"
    text_type = "String"
    timestamp_type = "DateTime64(0, 'UTC')"

    holds_native_number = "match(toTypeName({0}), '(^|[(])(U?Int|Float|Bool)')"
    holds_text = "match(toTypeName({0}), 'String|Enum')"
    holds_boolean = "match(toTypeName({0}), '(^|[(])Bool')"
    has_ascii_lower = True
    has_match = "match({0}, {1})"
    number_or_null = "toFloat64OrNull({0})"
    or_else = "if(isNull({0}), {1}, {0})"
    without_nan = "if(isNaN({0}), NULL, {0})"
    strict_time = "parseDateTime64BestEffortOrNull({0}, 0, 'UTC')"
    utc_time = "parseDateTime64BestEffort({0}, 0, 'UTC')"
    whole_seconds = "{0}"
    whole_days = "toDate32({0})"

    own_types = {"float": Stored.SINGLE, "datetime(64)?|timestamp": Stored.INSTANT, "date32": Stored.DATE}
    is_nan, is_not_nan, nan_is_greatest = "isNaN({0})", "NOT isNaN({0})", False
    widens_decimals_as_text = True
    excluding = "EXCEPT"

    scope_type = StackedScope
    one_row_suffix = ""
    most_nested_cases = 24
    most_terms = 50
    most_bytes = 262_144  # max_query_size

    def quote(self, name: str) -> str:
        super().quote(name)  # for its checks
        return _escaped(name, "`")

    def string(self, text: str) -> str:
        return _escaped(text, "'")

    def type_name(self, type: Type) -> str:
        return f"Nullable({'Date32' if type is Type.DATE else super().type_name(type)})"

    def cast(self, expression: str, type: Type) -> str:
        """These keep a value's own nullability."""
        forms = {
            Type.DOUBLE: "toFloat64({})",
            Type.TEXT: "toString({})",
            Type.TIMESTAMP: self.timestamp_literal,
        }
        return forms[type].format(expression) if type in forms else super().cast(expression, type)

    def stored_column(self, name: str, declared: str, nullable: bool = True) -> StoredColumn:
        inner = re.sub(r"^(?:(?:Nullable|LowCardinality)\s*\(\s*)+", "", declared)
        return replace(super().stored_column(name, inner, nullable), declared=declared)

    def translated(self, text: str, letters: Mapping[str, str]) -> str:
        return super().translated(text, letters).replace("TRANSLATE", "translateUTF8", 1)

    def written_number(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        return [(self.is_filled(cell), _STRICT_NUMBER.format(self.trimmed(cell)))]

    def stop(self, cell: str, expected: str, type: Type) -> str:
        return self.cast(_STRICT_NUMBER.format(f"'not a {expected}: ' || {self.text(cell)}"), type)

    def moment(self, cell: str, truncated: str) -> str:
        """A DateTime would print in its column's zone."""
        stored = f"match(toTypeName({cell}), 'DateTime')", truncated.format(self.cast(cell, Type.TIMESTAMP))
        return Case(stored, otherwise=super().moment(cell, truncated))


def _escaped(text: str, quote: str) -> str:
    escaped = text.replace("\\", "\\\\").replace(quote, quote * 2)
    return quote + re.sub(r"[\x00-\x1f]", lambda found: f"\\x{ord(found[0]):02X}", escaped) + quote


DIALECT = ClickHouse()
