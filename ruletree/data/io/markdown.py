"""The first table of a Markdown text."""

import re
from dataclasses import replace

from ruletree.data.cells.base import RowSource
from ruletree.data.io import body, header
from ruletree.data.parse import numbers
from ruletree.data.table import Table

_RULE = re.compile(r"\|?(?: *:?-+:? *\|)+(?: *:?-+:?)?")
_BAR = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(\*\*|`)(.+)\1")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")


def is_markdown(start: str) -> bool:
    return "|" in start and _rule_position(start.split("\n")) is not None


def _rule_position(lines: list[str]) -> int | None:
    """The line of dashes under a header. The lone dashes that stand for missing values are too short."""
    for at in range(1, len(lines)):
        rule, above = lines[at].strip(), lines[at - 1]
        marked = (
            "--" in rule or ":" in rule or rule.startswith("|") or not above.strip("| ") or " | " in above
        )
        if "|" in above and marked and _RULE.fullmatch(rule) and len(_cells(rule)) == len(_cells(above)):
            return at
    return None


def read_markdown(text: str, row_source: RowSource) -> Table:
    lines = text.split("\n")
    rule = _rule_position(lines) or 1
    end = next((at for at in range(rule + 1, len(lines)) if "|" not in lines[at]), len(lines))
    positions = [rule - 1, *range(rule + 1, end)]
    rows = [_cells(lines[at]) for at in positions]
    if not row_source.notation.decimal_given:
        shown = numbers.decimal_mark(cell for row in rows[1 : header.HEAD_ROWS] for cell in row)
        row_source = replace(row_source, notation=replace(row_source.notation, decimal=shown))
    return body.table_of_rows(
        rows, [at + 1 for at in positions], header.Header(rows[0], len(rows[0]), 1), row_source
    )


def _cells(line: str) -> list[str]:
    line = line.strip()
    cells = _BAR.split(line)[line.startswith("|") :]
    if line.endswith("|") and cells and not cells[-1]:
        cells.pop()
    bare = (match[2] if (match := _EMPHASIS.fullmatch(cell.strip())) else cell.strip() for cell in cells)
    return [_ESCAPED.sub(r"\1", cell) for cell in bare]
