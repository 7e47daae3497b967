"""Kleene's three-valued logic, as in SQL: where a written formula is true, in disjunctive normal form."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf

from ruletree.conditions import CategorySet, Condition, Interval, conjoin
from ruletree.importers.written.columns import WrittenColumn
from ruletree.importers.written.syntax import (
    ColumnTest,
    ConstantForm,
    Formula,
    IsTrue,
    Junction,
    LineError,
    Negation,
    WrittenRule,
    tests_in,
)
from ruletree.model.alternatives import MOST_TERMS, Term, TooManyTermsError, all_of, any_of
from ruletree.schema import Column


def alternatives(rule: WrittenRule, columns: Mapping[str, WrittenColumn]) -> list[Term]:
    """Conjunctions, of which one or more hold exactly where the rule's formula is true."""
    tests = list(tests_in([rule.formula]))
    try:
        terms = _Expansion(columns).where(rule.formula, True, True)
        blanks = {
            (columns[test.column], each.text): each.line
            for test in tests
            for each in test.constants
            if columns[test.column].is_missing(each)
        }
        for (column, text), line in blanks.items():
            as_blank = _Expansion(columns, column, text).where(rule.formula, True, True)
            if set(map(frozenset, as_blank)) != set(map(frozenset, terms)):
                name = column.field.name
                raise LineError(
                    line,
                    f"ruletree reads {text!r} as a missing value, and this rule tells the two apart. "
                    f"Test for both, as in: {name} is null or {name} = {text!r}.",
                )
    except TooManyTermsError:
        raise LineError(
            rule.line,
            f"with its brackets multiplied out, this is more than {MOST_TERMS:,} rules. "
            "Make a part of the condition a column of the table.",
        ) from None
    # A rule that nothing meets stays in the list, for `check` to find.
    return terms or [(_nothing(columns[test.column].field),) for test in tests[:1]]


def _nothing(field: Column) -> Condition:
    return Interval(field, inf, inf) if field.is_ordered else CategorySet(field, frozenset())


class _Expansion:
    """A missing value is NULL, except that in `blank_column` it is the text `blank`."""

    def __init__(
        self, columns: Mapping[str, WrittenColumn], blank_column: WrittenColumn | None = None, blank: str = ""
    ) -> None:
        self._columns, self._blank_column, self._blank = columns, blank_column, blank
        self._known: dict[tuple[Formula, bool, bool], list[Term]] = {}

    def where(self, formula: Formula, truth: bool, has_it: bool) -> list[Term]:
        """Where `formula` has the value `truth` or, unless `has_it`, where it has either of the other two."""
        if (key := (formula, truth, has_it)) not in self._known:
            self._known[key] = self._expanded(formula, truth, has_it)
        return self._known[key]

    def _expanded(self, formula: Formula, truth: bool, has_it: bool) -> list[Term]:
        match formula:
            case ColumnTest():
                return any_of([[conjoin([each]) for each in self._conditions(formula, truth, has_it)]])
            case Negation():
                return self.where(formula.part, not truth, has_it)
            case IsTrue():
                return self.where(formula.part, True, truth == has_it)
            case Junction():
                parts = [self.where(part, truth, has_it) for part in formula.parts]
                return all_of(parts) if formula.needs_all == (truth == has_it) else any_of(parts)
        return [()] if (formula is truth) == has_it else []

    def _conditions(self, test: ColumnTest, truth: bool, has_it: bool) -> list[Condition]:
        column = self._columns[test.column]
        field, passing = column.field, column.passing(test)
        # With a NULL among the constants, what does not pass is unknown.
        otherwise = None if any(each.form is ConstantForm.NULL for each in test.constants) else False
        found = passing if truth == has_it else []
        if (otherwise is truth) == has_it:
            found = [*found, *_other_values(field, passing)]
        if column is self._blank_column:
            of_missing = any(each.text == self._blank for each in test.constants) or otherwise
        elif test.sign == "missing":
            of_missing = True
        elif column.fill is None:
            of_missing = None
        else:
            return [replace(each, includes_missing=bool(each.holds(column.fill))) for each in found]
        return (
            [*found, replace(_nothing(field), includes_missing=True)]
            if (of_missing is truth) == has_it
            else found
        )


def _other_values(field: Column, conditions: list[Condition]) -> list[Condition]:
    """The values, missing ones aside, that meet none of some sets or rising ranges."""
    if not field.is_ordered:
        taken = {code for each in conditions if isinstance(each, CategorySet) for code in each.codes}
        rest: list[Condition] = [CategorySet(field, frozenset(range(len(field.categories))) - taken)]
    else:
        bounds = [end for each in conditions if isinstance(each, Interval) for end in (each.low, each.high)]
        rest = [
            Interval(field, *span) for span in zip([-inf, *bounds[1::2]], [*bounds[::2], inf], strict=True)
        ]
    return [each for each in rest if not each.is_empty]
