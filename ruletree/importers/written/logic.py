"""Kleene's three-valued logic, as in SQL: where a written formula is true, in disjunctive normal form."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from math import inf
from typing import Any, NamedTuple

from ruletree.conditions import CategorySet, Condition, Conditions, Interval, conjoin, merge_into, no_value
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
    conjuncts,
    tests_in,
)
from ruletree.model.alternatives import MOST_TERMS, TooManyTermsError, absorbed, add_up_to, all_of, any_of
from ruletree.notices import warn
from ruletree.schema import Column

_MOST_PARTS = 100  # on one column of one rule; `check` compares each with all the others


class Alternative(NamedTuple):
    conditions: Conditions
    written_parts: Conditions  # as in `RuleList`


def alternatives(rule: WrittenRule, columns: Mapping[str, WrittenColumn]) -> list[Alternative]:
    """Conjunctions, of which one or more hold exactly where the rule's formula is true."""
    tests, expansion = list(tests_in([rule.formula])), _Expansion(columns)
    try:
        terms = expansion.where(rule.formula, True, True)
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
    joined = [
        (each, expansion.where(each, True, True), is_outer) for each, is_outer in conjuncts(rule.formula)
    ]
    parts = [(condition, is_outer) for _, own, is_outer in joined if len(own) == 1 for condition in own[0]]
    if not terms and columns:  # it stays in the list, for `check` to find
        field = _impossible_column([(each, own) for each, own, _ in joined], columns)
        terms = [conjoin([*(each for each, _ in parts), no_value(field)])]
    elif any(_has_impossible_alternative(each, expansion) for each, _, _ in joined):
        warn(f"Line {rule.line}: no row can meet one of this rule's alternatives, so that one is left out.")
    repeated = _repeated(parts)
    listed = [each for formula, _, _ in joined for each in _lone_alternatives(formula, expansion)]

    def written_apart(condition: Any) -> Sequence[Condition]:
        if merge_into(own := repeated.get(condition.column, []), condition):
            return own
        own = [each for each in listed if each.column == condition.column and each.implies(condition)]
        return own if 1 < len(own) <= _MOST_PARTS and add_up_to(own, condition) and absorbed(own) else ()

    return [Alternative(term, tuple(chain.from_iterable(map(written_apart, term)))) for term in terms]


def _lone_alternatives(formula: Formula, expansion: "_Expansion") -> list[Condition]:
    """Of the alternatives that are joined by "or", those that are one condition each."""
    if not isinstance(formula, Junction) or len(formula.parts) > _MOST_PARTS:
        return []
    found = (expansion.where(part, True, True) for part in formula.parts)
    return [terms[0][0] for terms in found if len(terms) == 1 == len(terms[0])]


def _repeated(parts: Sequence[tuple[Condition, bool]]) -> dict[str, list[Condition]]:
    """By column, if it has several. An outer CASE's condition is left out if an inner one implies it."""
    found: dict[str, list[Condition]] = defaultdict(list)
    for part, is_outer in reversed(parts):
        own = found[part.column]
        if len(own) <= _MOST_PARTS and not (
            is_outer and own and all(merge_into([*own, part], each) for each in conjoin(own))
        ):
            own.append(part)
    return {name: own[::-1] for name, own in found.items() if 1 < len(own) <= _MOST_PARTS}


def _has_impossible_alternative(formula: Formula, expansion: "_Expansion") -> bool:
    """Of those that a person wrote. Those that stand for a COALESCE or a CASE are not made of tests alone."""
    return any(
        not expansion.where(part, True, True)
        and all(isinstance(each, ColumnTest) for each, _ in conjuncts(part))
        for part in (formula.parts if isinstance(formula, Junction) else ())
    )


def _impossible_column(
    joined: Sequence[tuple[Formula, list[Conditions]]], columns: Mapping[str, WrittenColumn]
) -> Column:
    """One whose conditions alone contradict each other; or else any."""
    left: dict[str, list[Conditions]] = {}
    fields = [[columns[test.column].field for test in tests_in([formula])] for formula, _ in joined]
    for own, (_, terms) in zip(fields, joined, strict=True):
        if len({each.name for each in own}) == 1:
            with suppress(TooManyTermsError):
                left[own[0].name] = all_of([left.get(own[0].name, [()]), terms])
                if not left[own[0].name]:
                    return own[0]
    return next(chain(*fields, (each.field for each in columns.values())))


class _Expansion:
    """A missing value is NULL, except that in `blank_column` it is the text `blank`."""

    def __init__(
        self, columns: Mapping[str, WrittenColumn], blank_column: WrittenColumn | None = None, blank: str = ""
    ) -> None:
        self._columns, self._blank_column, self._blank = columns, blank_column, blank
        self._known: dict[tuple[Formula, bool, bool], list[Conditions]] = {}

    def where(self, formula: Formula, truth: bool, has_it: bool) -> list[Conditions]:
        """Where `formula` has the value `truth` or, unless `has_it`, where it has either of the other two."""
        if (key := (formula, truth, has_it)) not in self._known:
            self._known[key] = self._expanded(formula, truth, has_it)
        return self._known[key]

    def _expanded(self, formula: Formula, truth: bool, has_it: bool) -> list[Conditions]:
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
        return [*found, no_value(field, includes_missing=True)] if (of_missing is truth) == has_it else found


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
