"""The dialect of SQLite."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from math import ulp

from ruletree.data.parse.categories import CategoryLookup
from ruletree.schema import Column, Kind, number_text
from ruletree.sql.cell_readers import beyond_ascii
from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Case, Type
from ruletree.sql.scopes import Named, ScopeStep, Selection, SubqueryScope, listed, wrapped

_MOST_NESTED_CALLS = 4  # see `most_nested_cases`


class SQLiteSubquery(SubqueryScope):
    """Names values in a correlated subquery, since SQLite has no lateral join."""

    barrier = "LIMIT -1 OFFSET 0"

    def several(self, query: Selection) -> list[str]:
        # There is no lateral join, and a subquery gives one value. So they travel as JSON.
        values = [
            wrapped("json(printf('%!.17g', ", each.lines, "))") if each.is_summand else each.lines
            for each in query.outputs
        ]
        packed = ["json_array(json_array(", *listed(values), "))"]
        unpacked = [
            Named(output.name, [f"json_extract(outputs.value, '$[{index}]')"])
            for index, output in enumerate(query.outputs)
        ]
        value = self.subquery(wrapped("SELECT ", packed, ""), query)
        return self.plain(query, self.aliased(unpacked)) + wrapped(
            "CROSS JOIN json_each(", value, ") outputs"
        )

    def first_step_ending(self, step: ScopeStep) -> list[str]:
        # Only a subquery with a FROM is merged into its user, which then reads just what it needs.
        return [] if step.once else ["FROM (SELECT 1)"]


class SQLite(Dialect):
    """Where SQLite differs from standard SQL."""

    title = "SQLite"
    quotes = "``"  # a name in double quotes that is no column's is silently taken for text
    has_booleans = False
    character = "CHAR({})"
    date_literal = timestamp_literal = "{}"
    double_type = "REAL"

    # True of numbers and of text that spells one. CAST alone would turn any other text into 0.
    holds_native_number = "{0} = CAST({0} AS NUMERIC)"
    number_note = (
        "A number may be stored as one or as text. Other text is missing, or an error by json_extract."
    )
    holds_text = "typeof({0}) = 'text'"
    strict_time = "datetime({0})"
    holds_float = "typeof({0}) = 'real'"
    number_or_null = "CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS REAL) END"
    whole_seconds = "datetime({0})"
    whole_days = "date({0})"

    # A type is only a preference. A column of numbers keeps other text as it is, which sorts above them all.
    own_types = {
        r".*int\w*": Stored.DOUBLE,
        r".*(char|clob|text)\w*": Stored.TEXT,
        r".*(real|floa|doub)\w*|numeric|decimal|number": Stored.DOUBLE,
        r".*": Stored.OTHER,
    }
    enforces_types = False
    is_nan, is_not_nan = "{0} > 9e999", "{0} <= 9e999"
    without_nan = "IIF({0} <= 9e999, {0}, NULL)"
    nan_note = "Only text is above 9e999. Among numbers it is a missing value, such as an imported blank."
    view_opening = "DROP VIEW IF EXISTS {0};\nCREATE VIEW {0} AS"

    scope_type = SQLiteSubquery
    greatest = "MAX"
    most_nested_cases = 7  # before version 3.46 the parser's stack holds 18, less what stands around them
    most_terms = 200
    most_bytes = 1_000_000_000
    most_columns = 2_000

    def name_key(self, name: str) -> str:
        return name.encode().lower().decode()

    def double(self, value: float) -> str:
        text = f"{value:.17g}" if _may_be_misread(value) else number_text(value)
        return text if "." in text or "e" in text else f"{text}.0"

    def bound(self, value: float) -> str:
        return self.double(value).removesuffix(".0" if abs(value) < 2**53 else "")

    def trimmed(self, cell: str) -> str:
        return f"TRIM({cell})"  # the result is text, and has lost the column's collation

    def native_number(self, cell: str) -> str:
        return self.cast(cell, Type.DOUBLE)

    def contains_any(self, text: str, globs: Sequence[str]) -> str:
        return "(" + " OR ".join(f"{text} GLOB '*{glob}*'" for glob in globs) + ")"

    def lower_case(self, text: str, lookup: CategoryLookup) -> str:
        lower, others = f"LOWER({text})", beyond_ascii(lookup)  # LOWER knows only A to Z
        if len(others) <= _MOST_NESTED_CALLS:
            return self.replaced(lower, others)
        capital, letter = (
            f"SUBSTR({self.string(''.join(each))}, n, 1)" for each in (others, others.values())
        )
        step = f"SELECT n - 1, REPLACE(t, {capital}, {letter}) FROM folding WHERE n > 0"
        start = f"SELECT {len(others)}, {lower}"
        return (
            f"(WITH RECURSIVE folding(n, t) AS ({start} UNION ALL {step}) SELECT t FROM folding WHERE n = 0)"
        )

    def read_trusting(self, column: Column, cell: str) -> str:
        # Dates are text here, with or without a time.
        forms = {Kind.DATE: self.whole_days, Kind.TIMESTAMP: self.whole_seconds}
        return super().read_trusting(column, forms.get(column.kind, "{0}").format(cell))

    def number(self, cell: str, cuts: Collection[float] = ()) -> str:
        # Text that spells a threshold must land on it, even where SQLite would read it one bit off.
        on_cuts = [
            (f"TRIM({cell}) = '{number_text(cut)}'", self.double(cut))
            for cut in sorted({Column("").written_bound(cut)[1] for cut in cuts})
            if len(number_text(cut)) < 17 and _may_be_misread(cut)
        ]
        # Text sorts above every number. The plus keeps the column's type from converting either side.
        stored = [(f"+{cell} <= 9e999", self.native_number(cell))] * bool(on_cuts)
        return Case(
            *stored,
            *on_cuts,
            *self._native_branch(cell),
            (f"LOWER(TRIM({cell}, ' +-')) IN ('inf', 'infinity')", f"IIF({cell} LIKE '%-%', -9e999, 9e999)"),
            (self.is_filled(cell), self.stop(cell, "number", Type.DOUBLE)),
        )

    def moment(self, cell: str, truncated: str) -> str:
        text = self.trimmed(cell)
        # The fraction is cut off here, because SQLite would round it.
        moment = truncated.format(f"SUBSTR({text}, 1, 19) || LTRIM(SUBSTR({text}, 20), '.0123456789')")
        return Case(
            (f"{text} LIKE '____-__-__%' AND {moment} IS NOT NULL", moment),
            (self.is_filled(cell), self.stop(cell, "date", Type.TEXT)),
        )

    def stop(self, cell: str, expected: str, type: Type) -> str:
        return f"json_extract('0', 'not a {expected}: ' || {cell})"  # RAISE works only in triggers

    def constants(self, alias: str, names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        columns = ", ".join(f"column{index} AS {self.quote(name)}" for index, name in enumerate(names, 1))
        values = listed([[f"({', '.join(row)})"] for row in rows])
        return [f"(SELECT {columns} FROM (VALUES", *values, f")) {alias}"]


def _may_be_misread(value: float) -> bool:
    """SQLite rounds twice, which can move a decimal that lies almost halfway between two floats."""
    miss = abs(Fraction(number_text(value)) - Fraction(value)) / Fraction(ulp(value))
    return miss > (0.499 if 1e-10 < abs(value) < 1e27 else 0.49)


DIALECT = SQLite()
