"""The dialect of PostgreSQL."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ruletree.errors import RuleTreeError
from ruletree.schema import number_text
from ruletree.sql.cell_readers import NUMBER_PATTERN, ZONE_PATTERN
from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Type, comment, with_backslashes
from ruletree.sql.scopes import (
    Named,
    Needs,
    ScopeStep,
    Selection,
    SqlScope,
    SubqueryScope,
    indented,
    listed,
    wrapped,
)
from ruletree.sql.singles import printed_digits, single_as_read

_NAME_BYTES = 63
_MOST_COMPILED_TESTS = 300


class PostgreSQLSubquery(SubqueryScope):
    """Not a chain of lateral joins: the planner caches those by every reference, and overflows."""

    barrier = "OFFSET 0"


class Uncompiled(PostgreSQLSubquery):
    """Keeps a large model from JIT, which would compile it for minutes and ignore `statement_timeout`.

    The planner does not price the rows of a VALUES list. The executor prepares a row that holds a subquery
    just once, and never compiles it. A list of one row would be turned into a plain SELECT.
    """

    def select(self, query: Selection) -> list[str]:
        if all(len(output.lines) == 1 for output in query.outputs):
            return super().select(query)
        values = [replace(each, name=f"ruletree_{place}") for place, each in enumerate(query.outputs, 1)]
        outputs = [
            replace(output, lines=[self.reference("m", value.name)])
            for output, value in zip(query.outputs, values, strict=True)
        ]
        return super().select(
            replace(query, steps=[*query.steps, ScopeStep("m", values, [])], outputs=outputs)
        )

    def reference(self, alias: str, name: str) -> str:
        return SqlScope.reference(self, alias, name)

    def expression(self, lines: Sequence[str]) -> list[str]:
        step = ScopeStep("m", [Named("answer", lines)], [])
        value = self.subquery(['SELECT m."answer"'], Selection("", None, [step], []))
        return wrapped("CASE WHEN TRUE THEN ", value, " END")

    def subquery(self, select: Sequence[str], query: Selection) -> list[str]:
        lines = [*select, comment("JIT does not compile VALUES. Only the first row of each list is used.")]
        for step in query.steps:
            names = [value.name for value in step.values]
            names.append(self.dialect.unused_name("no_jit", names))
            lines += [
                *map(comment, step.notes),
                f"{'FROM' if step is query.steps[0] else 'CROSS JOIN LATERAL'} (VALUES (",
                *listed([*(value.lines for value in step.values), ["0 IN (SELECT 0)"]]),
                f"), ({', '.join(['NULL'] * len(names))}) LIMIT 1"
                f") {step.alias} ({', '.join(map(self.dialect.quote, names))})",
            ]
        return ["(", *indented([*lines, self.barrier]), ")"]


class PostgreSQL(Dialect):
    """Where PostgreSQL differs from standard SQL."""

    title = "PostgreSQL"
    double_type = "float8"
    text_type = "text"
    timestamp_type = "timestamp"

    # '01' takes the column's type. Unlike pg_typeof, this is settled once, when the query is planned.
    holds_native_number = "COALESCE('01', {0})::text = '1'"
    number_note = (
        "COALESCE('01', column) prints as 1 only if the column is numeric. If not, it is read as text."
    )
    holds_text = "pg_typeof({0})::text IN ('text', 'character varying', 'character')"
    has_match = "{0} ~ {1}"
    holds_boolean = "pg_typeof({0}) = 'boolean'::regtype"
    exact_text = '({0} COLLATE "C")'
    number_or_null = f"CASE WHEN {{0}} ~ '{NUMBER_PATTERN}' THEN {{0}}::float8 END"
    without_nan = "NULLIF({0}, 'NaN')"  # NaN is greater than any number
    utc_time = (
        f"CASE WHEN {{0}} ~ '{ZONE_PATTERN}' THEN {{0}}::timestamptz AT TIME ZONE 'UTC' "
        "ELSE {0}::timestamp END"
    )

    has_ascii_lower = True  # under the collation C
    casts_booleans = False
    single_digits = 9
    own_types = {"interval": Stored.INTERVAL}
    types_with_nan = (Stored.SINGLE, Stored.DOUBLE, Stored.DECIMAL, Stored.WIDE_DECIMAL)
    instant_literal = "TIMESTAMPTZ '{}+00'"
    # Clients take a year for 365 days, and EPOCH for a quarter more.
    seconds_of_interval = "(EXTRACT(EPOCH FROM {0}) - 21600 * EXTRACT(YEAR FROM {0}))::float8"

    most_terms = 500
    most_columns = 1_664

    def scope(self, needs: Needs) -> SqlScope:
        if needs.tests > _MOST_COMPILED_TESTS:
            return Uncompiled(self)
        # A lateral join is merged away, and costs nothing.
        return PostgreSQLSubquery(self) if needs.once else SqlScope(self)

    def name_key(self, name: str) -> str:
        return name.encode()[:_NAME_BYTES].decode(errors="ignore")

    def cast(self, expression: str, type: Type) -> str:
        is_one_term = " " not in expression or expression.endswith('"')
        return f"{expression}::{self.type_name(type)}" if is_one_term else super().cast(expression, type)

    def string(self, text: str) -> str:
        if "\0" in text:
            raise RuleTreeError(
                f"PostgreSQL cannot hold the NUL character in {text!r}. Remove it and fit again."
            )
        # With E, a backslash means the same whatever standard_conforming_strings says.
        if any(character < " " or character == "\\" for character in text):
            return "E" + with_backslashes(text)
        return super().string(text)

    def double(self, value: float) -> str:
        return f"{number_text(value)}::float8"

    def bound(self, value: float) -> str:
        return number_text(value)  # an exact decimal, rounded correctly when it meets a float8

    def single(self, value: float) -> str:
        text = number_text(single_as_read(value, self.single_digits))
        return f"({text})::real" if value < 0 else f"{text}::real"

    def number_branches(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        is_native, value = self.holds_native_number.format(cell), self.native_number(cell)
        branches = [(f"{is_native} OR {self.is_filled(cell)}", value)]
        if printed_digits(self.single_digits, cuts):
            branches.insert(0, (f"pg_typeof({cell}) = 'real'::regtype", self.native_number(self.text(cell))))
        return branches

    def moment_text(self, cell: str) -> str:
        return f"TRIM(to_json({cell}) #>> '{{}}')"  # in ISO 8601, whatever the DateStyle

    def unquoted(self, name: str) -> str:
        return name.encode().lower().decode()


DIALECT = PostgreSQL()
