"""Expressions that read a table's column as the model reads a cell (see `data.parse.grammar`).

Nothing is known of the column's type, so each expression is valid for text and for the native types alike.
A missing value becomes NULL. Text that the model would refuse stops the query.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import ClassVar

from ruletree.data.parse import grammar
from ruletree.schema import Column, Kind
from ruletree.sql.quoting import Quoting, Type

# Loaders turn these into a boolean column unasked.
_TRUTH_WORDS = (("no", "yes"), ("n", "y"), ("f", "t"), ("off", "on"), ("false", "true"))
# For a regular expression with no backslash, which engines escape differently.
NUMBER_PATTERN = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$"
ZONE_PATTERN = "[T ][0-9:.]+(Z|[+-][0-9:]+)$"


class Case(str):
    """A CASE expression on one line, which can also be laid out with a line for each branch."""

    lines: list[str]

    def __new__(cls, *branches: tuple[str, str], otherwise: str | None = None, of: str = "") -> Case:
        parts = [f"WHEN {test} THEN {result}" for test, result in branches]
        parts += [f"ELSE {otherwise}"] if otherwise else []
        parts[0] = f"CASE {of} {parts[0]}" if of else f"CASE {parts[0]}"
        parts[-1] += " END"
        self = super().__new__(cls, " ".join(parts))
        self.lines = [self] if len(self) < 90 else [parts[0], *(f"     {part}" for part in parts[1:])]
        return self


class CellReader(Quoting):
    """The part of a dialect that parses cells.

    `cell` is always a column reference. In each format, `{0}` stands for the operand.
    """

    # Tests of a column's type, where the engine has one. They only need to tell what the names say.
    holds_native_number: ClassVar[str | None] = None
    holds_float: ClassVar[str | None] = None  # needed only if a whole float's text ends in ".0"
    holds_boolean: ClassVar[str | None] = None

    number_note: ClassVar[str] = ""  # for the reader of a query, where `number` needs explaining
    exact_text: ClassVar[str] = "{0}"  # compared byte by byte
    number_or_null: ClassVar[str] = "TRY_CAST({0} AS DOUBLE)"  # of text
    without_nan: ClassVar[str] = "{0}"
    utc_time: ClassVar[str] = "CAST({0} AS TIMESTAMP)"  # of ISO 8601 text
    whole_seconds: ClassVar[str] = "DATE_TRUNC('second', {0})"
    whole_days: ClassVar[str] = "CAST({0} AS DATE)"
    missing_words: ClassVar[tuple[str, ...]] = (*grammar.MISSING_MARKERS, *grammar.MISSING_WORDS)

    def read(self, column: Column, cell: str, cuts: Collection[float] = ()) -> str:
        """The value, of type `TYPE_OF_KIND[column.kind]`. `cuts` are the thresholds that it will meet.

        A category that the column does not list is left as it is. So is blank text, unless the column
        `has_other`: there, only a missing value is NULL.
        """
        if column.has_other:
            return self._any_category(column, cell)
        if column.kind is Kind.NUMBER:
            return self.number(cell, cuts)
        if column.kind is Kind.TEXT:
            return self.category(cell, column.categories)
        if column.kind is Kind.CODE:
            return self.code(cell)
        if column.kind is Kind.BOOLEAN:
            return self.boolean(cell)
        return self.moment(cell, self.whole_days if column.kind is Kind.DATE else self.whole_seconds)

    def read_trusting(self, column: Column, cell: str) -> str:
        """As `read`, for a table whose columns have the right types, and NULL for every missing value."""
        return self.category(cell) if column.kind is Kind.TEXT else cell

    def _any_category(self, column: Column, cell: str) -> str:
        if column.kind is Kind.TEXT:
            text = self.category(cell, column.listed_categories)
            markers = [self.string(word) for word in self.missing_words if word in grammar.MISSING_MARKERS]
            return Case((self.among(text, markers, negated=True), text))
        written = self.number_or_null.format(self.trimmed(cell))
        unlisted = self.double(column.unlisted_code)  # stands for text that is no number
        return Case(*self._native_branch(cell), (self.is_filled(cell), f"COALESCE({written}, {unlisted})"))

    def text(self, cell: str) -> str:
        return self.cast(cell, Type.TEXT)

    def trimmed(self, cell: str) -> str:
        return f"TRIM({self.text(cell)})"

    def is_filled(self, cell: str) -> str:
        """Whether a cell of a non-text column is not missing."""
        return self.among(f"LOWER({self.trimmed(cell)})", list(map(self.string, self.missing_words)), True)

    def native_number(self, cell: str) -> str:
        return self.without_nan.format(self.cast(cell, Type.DOUBLE))

    def written_number(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        """The branches for a cell that `holds_native_number` does not vouch for."""
        source = self.trimmed(cell) if self.holds_native_number else cell
        return [(self.is_filled(cell), self.cast(source, Type.DOUBLE))]

    def number(self, cell: str, cuts: Collection[float] = ()) -> str:
        return Case(*self._native_branch(cell), *self.written_number(cell, cuts))

    def code(self, cell: str) -> str:
        """A number that names a category. Other text is an unknown category, and no error."""
        written = self.number_or_null.format(self.trimmed(cell))
        return Case(*native, otherwise=written) if (native := self._native_branch(cell)) else written

    def _native_branch(self, cell: str) -> list[tuple[str, str]]:
        test = self.holds_native_number
        return [(test.format(cell), self.native_number(cell))] if test else []

    def boolean(self, cell: str) -> str:
        false, true = self.booleans
        words = [(self.string(word), self.booleans[int(bit)]) for word, bit in grammar.BOOLEAN_WORDS.items()]
        digits = Case(("0", false), ("1", true), of=self.number_or_null.format(self.trimmed(cell)))
        return Case(*words, otherwise=digits, of=f"LOWER({self.trimmed(cell)})")

    def category(self, cell: str, categories: Collection[str] = ()) -> str:
        """Trimmed text. A loader may have stored "yes" as a boolean or "7" as 7.0, which is undone."""
        text = self.trimmed(cell)
        branches: list[tuple[str, str]] = []
        if self.holds_boolean and (spelled := truth_spellings(categories)):
            words = [(self.string(word), self.string(category)) for word, category in spelled.items()]
            branches.append((self.holds_boolean.format(cell), Case(*words, of=text)))
        if self.holds_float and any(category.lstrip("-").isdigit() for category in categories):
            is_whole = f"{self.holds_float.format(cell)} AND {text} LIKE '%.0'"
            branches.append((is_whole, f"SUBSTR({text}, 1, LENGTH({text}) - 2)"))
        return self.exact_text.format(Case(*branches, otherwise=text) if branches else text)

    def moment(self, cell: str, truncated: str) -> str:
        """Engines would guess at 01/02/2024, and not always as the model does. So only ISO 8601 passes."""
        text = self.trimmed(cell)
        return Case(
            (f"{text} LIKE '____-__-__%'", truncated.format(self.utc_time.format(text))),
            (self.is_filled(cell), truncated.format(self.stop(cell, "date", Type.TIMESTAMP))),
        )

    def stop(self, cell: str, expected: str, type: Type) -> str:
        """An expression that raises an error which shows the cell."""
        return self.cast(f"'not a {expected}: '{self.joiner}{self.text(cell)}", type)


def truth_spellings(categories: Collection[str]) -> Mapping[str, str]:
    """The category that "true" and "false" each stand for, if `categories` are such as yes and no."""
    spelled = {category.lower(): category for category in categories}
    for pair in _TRUTH_WORDS:
        if len(spelled) == len(categories) and spelled.keys() <= set(pair):
            return {
                truth: spelled[word]
                for truth, word in zip(("false", "true"), pair, strict=True)
                if word in spelled
            }
    return {}
