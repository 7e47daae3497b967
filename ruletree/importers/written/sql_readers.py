"""Recognising what our own exports add to a CASE: how they read each column, and their comments."""

import re
from collections.abc import Iterator
from contextlib import suppress

import sqlglot
from sqlglot import exp

from ruletree.data.parse.categories import DISPUTED_CAPITALS, likeness
from ruletree.importers.written.constants import number_of
from ruletree.importers.written.sql_scopes import definition
from ruletree.schema import OTHER_CATEGORY, Column, Kind
from ruletree.sql.cell_readers import truth_spellings
from ruletree.sql.dialect import Dialect

_RULE_COMMENT = re.compile(r"\s*-- Rule \d+(?: \((.*)\))?(?:: [\d,]+ rows?\b[^()]*)?")


def rule_names(text: str) -> dict[int, str | None]:
    """By line, the name in the last rule's comment above it."""
    names, name = {}, None
    for number, line in enumerate(text.split("\n"), 1):
        if found := _RULE_COMMENT.fullmatch(line):
            name = found[1]
        names[number] = name
    return names


class ExportedReaders:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._parsed: dict[str, exp.Expr | None] = {}

    def column_read_by(self, node: exp.Expr) -> tuple[exp.Column, Column] | None:
        """The table's column, and how it is read, if `node` is exactly what the dialect writes for that."""
        cells = set(node.find_all(exp.Column))
        if len(cells) != 1 or isinstance(node, exp.Column):
            return None
        cell, dialect = cells.pop(), self._dialect
        reference = ".".join(filter(None, [cell.table, dialect.quote(cell.name)]))
        texts = list(dict.fromkeys(each.name for each in node.find_all(exp.Literal) if each.is_string))
        cuts = [cut for cut in map(number_of, texts) if cut is not None]
        literals = (number_of(each.name) for each in node.find_all(exp.Literal))
        numbers = {each for each in literals if each is not None and each % 1 == 0.5}
        for column in _candidates(cell.name, texts, numbers):
            for thresholds in (
                ([*cuts, 0.0], cuts, [*cuts, 7.0], [*cuts, 7.3]) if column.kind is Kind.NUMBER else ([],)
            ):
                if self._parse(dialect.read(column, reference, thresholds)) == node.unnest():
                    return cell, column
        return None

    def _parse(self, text: str) -> exp.Expr | None:
        if text not in self._parsed:
            self._parsed[text] = None
            with suppress(sqlglot.errors.SqlglotError):
                self._parsed[text] = sqlglot.parse_one(text, read=self._dialect.name).unnest()
        return self._parsed[text]


def _candidates(name: str, texts: list[str], numbers: set[float]) -> Iterator[Column]:
    for kind in (Kind.NUMBER, Kind.DATE, Kind.TIMESTAMP, Kind.BOOLEAN):
        yield Column(name, kind)
    yield Column(name, Kind.CODE)
    for number in numbers:  # one of which may be the column's `unlisted_code`
        yield Column(name, Kind.CODE, (str((number - 0.5) / 2), OTHER_CATEGORY))
    # Text is read differently where a category looks like a whole number or a truth value.
    words = [text for text in texts if truth_spellings([text])]
    pairs = [(one, other) for one in words for other in words if one < other]
    for categories in [(), ("1",), *((word,) for word in words), *pairs]:
        yield Column(name, Kind.TEXT, categories)


def tests_for_nan(node: exp.Expr) -> bool | None:
    """True where an export for known types asks if a number is NaN, and False where it asks the opposite."""
    if isinstance(node, exp.IsNan) or (isinstance(node, exp.Anonymous) and node.name.lower() == "isnan"):
        return True
    if isinstance(node, exp.EQ | exp.NEQ | exp.GT | exp.LTE) and isinstance(node.expression, exp.Literal):
        is_stored = not node.this.find(exp.Trim) and not any(map(definition, node.this.find_all(exp.Column)))
        if is_stored and node.expression.name in ("NaN", "9e999"):
            return isinstance(node, exp.EQ | exp.GT)
    return None


def changes_only_case(node: exp.Expr) -> bool:
    """Whether `node` is one of the replacements by which an export folds letters that LOWER might not."""
    if node.key not in ("replace", "translate"):
        return False
    _, *letters = node.iter_expressions()
    texts = [
        next((each.name for each in part.walk() if isinstance(each, exp.Literal | exp.National)), "")
        for part in letters
    ]
    return len(texts) == 2 and all(
        old in DISPUTED_CAPITALS or likeness(old) == likeness(new) for old, new in zip(*texts, strict=False)
    )
