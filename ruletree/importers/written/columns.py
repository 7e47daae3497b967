"""The columns of written rules: their names, their categories, and the values that pass a test."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ruletree import limits
from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.data.cells.summary import Content
from ruletree.data.infer.cell_spelling import with_spelling
from ruletree.data.names import match_names
from ruletree.data.parse import grammar
from ruletree.data.table import Table
from ruletree.errors import nearest, suggestion
from ruletree.importers.written.constants import boolean_of, number_of, seconds_of
from ruletree.importers.written.kinds import BY_SIZE, DATED, column_kind
from ruletree.importers.written.syntax import (
    MAKE_IT_A_COLUMN,
    ColumnNotes,
    ColumnTest,
    Constant,
    ConstantForm,
    LineError,
    WrittenRules,
    tests_in,
)
from ruletree.notices import warn
from ruletree.schema import BOOLEANS, OTHER_CATEGORY, Column, Kind, number_text

_WANTED = {Kind.NUMBER: "a number", Kind.CODE: "a number", Kind.BOOLEAN: "true or false"}
_MOST_WARNINGS = 5  # for one column; finding the nearest category is slow


@dataclass(frozen=True, eq=False)
class WrittenColumn:
    field: Column
    fill: float | None = None  # `field` has none if some rule tests for a missing value

    def is_missing(self, constant: Constant) -> bool:
        """Whether the constant is a text that means a missing value in a cell."""
        markers = (*grammar.MISSING_MARKERS, *self.field.missing_markers)
        return constant.form is not ConstantForm.NULL and constant.text in markers

    def passing(self, test: ColumnTest) -> list[Condition]:
        """The values that pass, as one set or as rising ranges."""
        field = self.field
        if test.sign == "missing":
            return []
        if test.sign == "true":
            if field.kind is Kind.BOOLEAN:
                return [CategorySet(field, frozenset([1]))]
            return [self._compared(sign, 0.0) for sign in "<>"]
        constants = [each for each in test.constants if each.form is not ConstantForm.NULL]
        if test.sign == "in":
            constants = [each for each in constants if not self.is_missing(each)]
        if test.letter_case:  # UPPER(x) = 'a' is never true
            constants = [each for each in constants if getattr(each.text, test.letter_case)() == each.text]
        values = sorted({self.encoded(each) for each in constants})
        if field.is_ordered:
            return [self._compared("=" if test.sign == "in" else test.sign, value) for value in values]
        return [CategorySet(field, frozenset(map(int, values)))] if values else []

    def _compared(self, sign: str, value: float) -> Interval:
        return replace(Interval.comparing(self.field, sign, value), includes_missing=False)

    def encoded(self, constant: Constant) -> float:
        field = self.field
        key = _key(field, constant)
        if not isinstance(key, str):
            return key
        if key not in self._codes:
            raise LineError(
                constant.line,
                f"{constant.text!r} is not among the categories of {field.name!r} that are listed below the "
                f"rules. {suggestion(constant.text, field.categories)} If it is a new one, add it there.",
            )
        return self._codes[key]

    @cached_property
    def _codes(self) -> dict[str, int]:
        spellings = [*self.field.aliases, *((each, code) for code, each in enumerate(self.field.categories))]
        return {text.lower() if self.field.ignores_case else text: code for text, code in spellings}


def _key(field: Column, constant: Constant) -> float | str:
    """The encoded value, or else the category's name as it is looked up."""
    text, kind = constant.text, field.kind
    if kind is Kind.TEXT:
        if text != text.strip(grammar.SPACES):
            raise LineError(
                constant.line, f"ruletree compares text without its outer spaces. Take them out of {text!r}."
            )
        return text.lower() if field.ignores_case else text
    if (
        kind is Kind.NUMBER
        and text.endswith(("%", "％"))
        and (share := number_of(f"{text[:-1]}e-2")) is not None
    ):
        if "%" not in field.symbols:  # the column may hold 45% as 45 or as 0.45
            raise LineError(
                constant.line,
                f"write {text!r} as {field.name!r} holds it, as {text[:-1]} or {number_text(share)}.",
            )
        return share
    value = (seconds_of if kind in DATED else boolean_of if kind is Kind.BOOLEAN else number_of)(text)
    if value is None or (kind in DATED and value > grammar.LAST_SECOND - grammar.SECONDS_PER_DAY):
        wanted = _WANTED.get(kind, "a date such as 2024-01-31")
        raise LineError(constant.line, f"{field.name!r} is compared with {text!r}, which is not {wanted}.")
    if kind is Kind.CODE:
        return number_text(value)
    return value / grammar.SECONDS_PER_DAY if kind is Kind.DATE else value


def written_columns(written: WrittenRules, table: Table | None) -> dict[str, WrittenColumn]:
    """By each spelling of a name in the rules."""
    tests: dict[str, list[ColumnTest]] = defaultdict(list)
    names: dict[str, str] = {}
    for test in tests_in([rule.formula for rule in written.rules]):
        if test.column not in names:
            limits.require_at_most(limits.COLUMNS, len(names) + 1, "The rules name {} columns", "Use fewer.")
            names[test.column] = _resolved(test, written, table)
        tests[names[test.column]].append(test)
    notes = {names[name]: each for name, each in written.columns.items() if name in names}
    columns = {
        name: _column(name, own, notes.get(name) or ColumnNotes(own[0].line), written.is_sql, table)
        for name, own in tests.items()
    }
    return {spelling: columns[name] for spelling, name in names.items()}


def _resolved(test: ColumnTest, written: WrittenRules, table: Table | None) -> str:
    """The table's name for a column. Without a table, the notes under printed rules show mistypings."""
    name = test.column
    if table is not None:
        if found := match_names([name], table.names):
            return found[name]
        hint = suggestion(name, table.names)
        terms = re.split(r"\s*[-+*/]\s*", name)
        if len(terms) > 1 and all(each in table.names or number_of(each) is not None for each in terms):
            hint = MAKE_IT_A_COLUMN
        raise LineError(test.line, f"{table.source} has no column {name!r}. {hint}")
    if not written.is_sql and name not in written.columns and (close := nearest(name, written.columns)):
        raise LineError(
            test.line,
            f"the notes below the rules do not mention {name!r}. Did you mean {close!r}? "
            "If it is a new column, give a table that has it as data.",
        )
    return name


def _column(
    name: str, tests: Sequence[ColumnTest], notes: ColumnNotes, is_sql: bool, table: Table | None
) -> WrittenColumn:
    blank = WrittenColumn(Column(name, missing_markers=notes.missing_markers))
    constants = [each for test in tests for each in test.constants if each.form is not ConstantForm.NULL]
    constants = [each for each in constants if not blank.is_missing(each)]
    content = Content.EMPTY if table is None else table.cells(name).content
    kind = column_kind(tests, constants, notes, content, is_sql)
    field = Column(
        name, kind, BOOLEANS if kind is Kind.BOOLEAN else (), missing_markers=notes.missing_markers
    )
    _require_fitting_tests(field, tests, table)
    if (
        table is not None
        and field.is_ordered
        and content in (Content.NUMBER, Content.DATE, Content.TIMESTAMP)
    ):
        field = with_spelling(field, table.cells(name))
    if kind is Kind.TEXT and (notes.ignores_case or any(test.letter_case for test in tests)):
        field = replace(field, ignores_case=True)
    if kind in (Kind.TEXT, Kind.CODE):
        named = notes.categories or [*constants, *([notes.fill] if notes.fill else [])]
        first = {_key(field, each): each for each in reversed(named)}
        limits.require_at_most(limits.CATEGORIES, len(first), f"{name!r} has {{}} categories", "Group them.")
        order = dict.fromkeys(_key(field, each) for each in named)
        listed = tuple(first[key].text if kind is Kind.TEXT else str(key) for key in order)
        field = replace(field, categories=listed + (OTHER_CATEGORY,) * (not notes.categories))
        if notes.aliases and kind is Kind.TEXT:
            known = WrittenColumn(field)
            codes = (
                int(known.encoded(Constant(to, ConstantForm.QUOTED, notes.line))) for _, to in notes.aliases
            )
            field = replace(
                field, aliases=tuple(zip((text for text, _ in notes.aliases), codes, strict=True))
            )
        if table is not None and kind is Kind.TEXT and not notes.categories:
            _point_out_unknown(field, [first[key] for key in order], table, not (is_sql or notes.has_other))
    if notes.fill is None:
        return WrittenColumn(field)
    fill = WrittenColumn(field).encoded(notes.fill)
    is_tested = any(test.sign == "missing" or any(map(blank.is_missing, test.constants)) for test in tests)
    return WrittenColumn(field if is_tested else replace(field, fill=fill), fill)


def _require_fitting_tests(field: Column, tests: Sequence[ColumnTest], table: Table | None) -> None:
    is_converted = any(test.letter_case for test in tests)
    for test in tests:
        if test.sign in BY_SIZE:
            constant = test.constants[0]
            is_word = number_of(constant.text) is None and seconds_of(constant.text) is None
            if (
                is_word
                and table is not None
                and constant.form is ConstantForm.BARE
                and constant.text in table.names
            ):
                raise LineError(
                    test.line,
                    f"{field.name!r} is compared with the column {constant.text!r}. {MAKE_IT_A_COLUMN}",
                )
            if not field.is_ordered or (is_word and constant.form is ConstantForm.QUOTED):
                raise LineError(
                    test.line,
                    f"{field.name} {test.sign} {constant.text!r} compares text by size. List the categories "
                    "that are meant with 'in' or, for a date, write it as 2024-01-31.",
                )
        elif test.sign == "true" and field.kind not in (Kind.BOOLEAN, Kind.NUMBER):
            raise LineError(test.line, f"{field.name!r} is not true or false. Compare it with a value.")
        elif test.sign == "in" and is_converted and not (test.letter_case and field.kind is Kind.TEXT):
            raise LineError(
                test.line,
                f"{field.name!r} is compared both with and without regard to letter case, or is not text. "
                "Use UPPER or LOWER in all of its tests, or in none.",
            )


def _point_out_unknown(field: Column, constants: list[Constant], table: Table, may_refuse: bool) -> None:
    """A category that the table lacks may be mistyped, or only rare. Quotes say that it is meant."""
    held = [text.strip(grammar.SPACES) for text in table.cells(field.name).as_texts.texts]
    keys = {text.lower() for text in held} if field.ignores_case else set(held)
    unknown = [each for each in constants if _key(field, each) not in keys]
    for each in unknown[:_MOST_WARNINGS]:
        close = nearest(each.text, held)
        fault = f"{field.name!r} is never {each.text!r} in {table.source}."
        fault += f" Did you mean {close!r}?" if close else ""
        if may_refuse and each.form is ConstantForm.BARE and each.text in table.names:
            raise LineError(
                each.line, f"{field.name!r} is compared with the column {each.text!r}. {MAKE_IT_A_COLUMN}"
            )
        if may_refuse and close and each.form is ConstantForm.BARE:
            raise LineError(each.line, f"{fault} If it is right as it stands, put it in quotes.")
        warn(f"Line {each.line}: {fault}")
    if len(unknown) > _MOST_WARNINGS:
        warn(
            f"{len(unknown) - _MOST_WARNINGS:,} more categories of {field.name!r} are not in {table.source}."
        )
