"""Making sense of a query that someone may have edited, and matching its rows to a table's."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ruletree.errors import RuleTreeError
from ruletree.export.sql.outputs import PREDICTION, RULE_ID, probability_names, value_note
from ruletree.model.fitted import Fitted
from ruletree.sql.connection import Result, Row
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import name_parts
from ruletree.verification.result import Failure

ROW_NUMBER = "ruletree_row"

_PART = r'(?:"(?:[^"]|"")+"|`(?:[^`]|``)+`|[\w$]+)'
_NAME = rf"{_PART}(?:\.{_PART})*"
_TOKENS = re.compile(
    rf"--[^\n]*|/\*.*?\*/|'[^']*'|\bFROM\s+(?P<table>{_NAME})(?P<ours> t\r?$)?|{_PART}", re.I | re.S | re.M
)
_COMMENTS = r"(?:\s|--[^\n]*|/\*.*?\*/)*+"
_OPENING = re.compile(
    rf"{_COMMENTS}(?:DROP\s+VIEW\s+IF\s+EXISTS\s+{_NAME}\s*;{_COMMENTS})?"
    rf"(?:CREATE\s+(?:\w+\s+){{0,3}}?VIEW\s+(?:IF\s+NOT\s+EXISTS\s+)?(?P<view>{_NAME})\s+AS\b{_COMMENTS})?",
    re.I | re.S,
)
_END_OF_STATEMENT = re.compile(r";\r?\n\r?\n(?=CREATE |DROP |SELECT\b)")  # as we write a split model
_QUERY = re.compile(r"(?:SELECT|WITH|FROM)\b|\(\s*SELECT\b", re.I)
_EXPRESSION = re.compile(r"(?:CASE\b|EXP\(|TRY\(|TRUE\b|FALSE\b|[-\d(]|(?:E|_utf8mb4 ?X?)?')", re.I)


@dataclass(frozen=True)
class Statement:
    """One query, which can stand in brackets."""

    sql: str

    @staticmethod
    def of(text: str, table: str, fitted: Fitted, dialect: Dialect) -> "Statement":
        """From a SELECT, a CREATE VIEW, or a bare expression, which is then run over `table`."""
        body = _last_query(text := text.lstrip("\ufeff"))
        if re.search(r"FROM\s+\{\{", body, re.I):
            raise RuleTreeError(
                "The SQL is a dbt model. Run `dbt compile`, and verify the file that it writes."
            )
        if _QUERY.match(body):
            return Statement(body)
        if _EXPRESSION.match(body):
            outputs = (RULE_ID, *probability_names(fitted))
            output = next((each for each in outputs if value_note(each) in text.splitlines()), PREDICTION)
            return Statement(f"SELECT t.*, {body}\nAS {dialect.quote(output)}\nFROM {table} t")
        raise RuleTreeError("The SQL is not a SELECT, a CREATE VIEW or a CASE expression, so it was not run.")

    def enclosed(self, items: str = "*") -> str:
        """In a FROM clause, nothing but a query can run."""
        return f"SELECT {items} FROM (\n{self.sql}\n) q"

    def over_temporary(self, quote: Any) -> tuple["Statement", str | None]:
        """The statement reading a table without a schema, which a temporary one can hide, and its name."""
        found = [each for each in _TOKENS.finditer(self.sql) if each["table"]]
        defined = {name.lower() for name in re.findall(rf"({_PART})\s+AS\s*\(", self.sql[:100_000], re.I)}
        tables = [each for each in found if each["ours"]] or [
            each for each in found if each["table"].lower() not in defined
        ]
        if not tables:
            return self, None
        start, stop = tables[0].span("table")
        name = name_parts(tables[0]["table"])[-1]
        return Statement(self.sql[:start] + quote(name) + self.sql[stop:]), name


def _last_query(script: str) -> str:
    """With the views that the script makes before it written into it."""
    views: dict[str, str] = {}
    for statement in _END_OF_STATEMENT.split(script):
        opening = _OPENING.match(statement)
        assert opening is not None
        body = re.sub(r";\s*(?:--[^\n']*\s*)*\Z", "", statement[opening.end() :])
        for name, select in views.items():
            body = body.replace(f"FROM {name} ", f"FROM (\n{select}\n) ")
        views[opening["view"]] = body
    return body


def matched_answers(table: Result, result: Result, places: Mapping[str, int]) -> dict[str, list[Any]]:
    """The result's outputs, which stand at `places`, for each of the table's rows.

    Rows are paired by the columns that both have, and in order among those that are alike in all of them.
    """
    kept = [(name.lower(), at) for at, name in enumerate(result.names) if at not in places.values()]
    returned = dict(reversed(kept))
    shared = [(at, returned[name.lower()]) for at, name in enumerate(table.names) if name.lower() in returned]
    shared = [pair for pair in shared if table.names[pair[0]] == ROW_NUMBER] or shared
    if len(shared) == 1 and table.names[shared[0][0]] == ROW_NUMBER:
        given, back = (
            [row[at] for row in each.rows] for each, at in zip((table, result), shared[0], strict=True)
        )
        if given == back:  # as nearly always: each row once, and in order
            return {output: [row[at] for row in result.rows] for output, at in places.items()}
    waiting: dict[str, deque[Row]] = defaultdict(deque)
    for row in result.rows:
        waiting[repr([row[at] for _, at in shared])].append(row)
    keys = [repr([row[at] for at, _ in shared]) for row in table.rows]
    left_out, repeated = (
        [Failure(why)] * len(result.names) for why in ("left the row out", "repeated the row")
    )
    found = [waiting[key].popleft() if waiting[key] else left_out for key in keys]
    found = [repeated if waiting[key] else each for key, each in zip(keys, found, strict=True)]
    return {output: [row[at] for row in found] for output, at in places.items()}
