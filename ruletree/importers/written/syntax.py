"""Rules as they were written, before their columns have kinds. Both parsers produce these."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ruletree.errors import RuleTreeError
from ruletree.schema import Kind


class LineError(RuleTreeError):
    """A refusal of one line. `import_rules` puts the file's name before it."""

    def __init__(self, line: int, fault: str) -> None:
        super().__init__(f"line {line}: {fault}")


MAKE_IT_A_COLUMN = "A rule compares one column with a constant, so make that a column of the table."


class ConstantForm(Enum):
    """How a constant was written."""

    BARE = auto()  # without quotes, so it may be of any type
    QUOTED = auto()
    NULL = auto()


class Constant(NamedTuple):
    text: str
    form: ConstantForm
    line: int


@dataclass(frozen=True, eq=False)
class ColumnTest:
    """`sign` is "<", "<=", ">", ">=", "in", "missing", or "true" for a column that stands alone."""

    column: str
    line: int
    sign: str
    constants: Sequence[Constant] = ()
    letter_case: str | None = None  # "upper" or "lower", if the column is converted first


@dataclass(frozen=True, eq=False)
class Junction:
    """A conjunction if `needs_all`, otherwise a disjunction."""

    needs_all: bool
    parts: Sequence[Formula]
    is_nested: bool = False  # the first part is the WHEN of an outer CASE, which other rules share


@dataclass(frozen=True, eq=False)
class Negation:
    part: Formula


@dataclass(frozen=True, eq=False)
class IsTrue:
    """False where `part` is unknown."""

    part: Formula


# In three-valued logic, where None is unknown.
Formula = ColumnTest | Junction | Negation | IsTrue | bool | None


def both(*parts: Formula) -> Formula:
    return Junction(True, parts)


def either(*parts: Formula) -> Formula:
    return Junction(False, parts)


def as_range(low: Formula, high: Formula) -> Formula:
    """Two bounds that were written as one condition."""
    return either(both(low, high))


def conjuncts(formula: Formula) -> Iterator[tuple[Formula, bool]]:
    """The conditions that are joined by "and", in written order, each with whether it is an outer CASE's."""
    pending = [(formula, False)]
    while pending:
        formula, is_outer = pending.pop()
        if isinstance(formula, Junction) and formula.needs_all:
            first, *rest = formula.parts
            pending += [
                *((each, is_outer) for each in reversed(rest)),
                (first, is_outer or formula.is_nested),
            ]
        else:
            yield formula, is_outer


def tests_in(formulas: Sequence[Formula]) -> Iterator[ColumnTest]:
    """Each test once, in written order. Formulas may share parts."""
    pending, seen = list(reversed(formulas)), set()
    while pending:
        if (formula := pending.pop()) in seen:
            continue
        seen.add(formula)
        if isinstance(formula, ColumnTest):
            yield formula
        elif isinstance(formula, Junction):
            pending += reversed(formula.parts)
        elif isinstance(formula, Negation | IsTrue):
            pending.append(formula.part)


class PrintedProbability(NamedTuple):
    value: float
    is_score: bool = False  # of the positive class, and not of the rule's answer


class WrittenRule(NamedTuple):
    formula: Formula
    answer: Constant
    line: int
    name: str | None = None
    probability: PrintedProbability | None = None


@dataclass
class ColumnNotes:
    """What the text says of a column, apart from its tests."""

    line: int
    kind: Kind | None = None
    categories: list[Constant] | None = None  # all that there are: any other is a missing value
    has_other: bool = False
    is_printed: bool = False  # whether ruletree wrote the notes, which then name every column of categories
    fill: Constant | None = None
    ignores_case: bool = False
    missing_markers: tuple[str, ...] = ()
    aliases: list[tuple[str, str]] = field(default_factory=list)  # a spelling, and its category


@dataclass
class WrittenRules:
    """The first rule that is true decides."""

    is_sql: bool = False
    rules: list[WrittenRule] = field(default_factory=list)
    target: str | None = None
    order: str = "ordered"  # what the text claims: a predictor's `rule_order`
    is_regression: bool | None = None
    positive: str | None = None
    cutoff: float | None = None
    observed: str | None = None
    confidences: dict[int, PrintedProbability | None] = field(default_factory=dict)  # by line of figures
    probabilities: dict[int, PrintedProbability | None] = field(default_factory=dict)  # by line
    columns: dict[str, ColumnNotes] = field(default_factory=dict)

    def notes_on(self, column: str, line: int) -> ColumnNotes:
        return self.columns.setdefault(column, ColumnNotes(line))


def mistyped_keyword(word: str, keywords: Sequence[str]) -> str | None:
    """The keyword that `word` would be but for a letter too many or too few, or letters out of order."""
    letters = Counter(word.lower())
    if word.lower() not in map(str.lower, keywords):
        for most in (0, 1):
            for keyword in keywords:
                own = Counter(keyword.lower())
                if (letters - own).total() + (own - letters).total() <= most and (
                    len(keyword) > 2 or not most
                ):
                    return keyword
    return None
