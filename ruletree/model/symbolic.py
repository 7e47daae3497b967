"""Conditions to and from sympy.

A number is a Symbol named after its column, and a threshold the exact Rational of its decimal text; dates
count days, and times seconds, from 1970. A category is the Symbol `column=value`, and a missing value the
Symbol `column is missing`: both are true or false. A column with a fill value has no missing values to
mention.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import sympy
from sympy.core.relational import Relational

from ruletree.conditions import CategorySet, Condition, Conditions, Interval, conjoin, no_value
from ruletree.errors import RuleTreeError, suggestion
from ruletree.model.alternatives import all_of, any_of
from ruletree.rule_words import quote_if_ambiguous
from ruletree.schema import Column, Schema, number_text


def value_symbol(column: Column) -> sympy.Symbol:
    return sympy.Symbol(column.name)


def category_symbol(column: Column, category: str) -> sympy.Symbol:
    name = f'"{column.name}"' if "=" in column.name else quote_if_ambiguous(column.name)
    return sympy.Symbol(f"{name}={category}")


def missing_symbol(column: Column) -> sympy.Symbol:
    return sympy.Symbol(f"{column.name} is missing")


def to_sympy(conditions: Iterable[Condition]) -> Any:
    """The conjunction of `conditions`, as a sympy Boolean."""
    return sympy.And(*map(_expression, conditions))


def _expression(condition: Condition) -> Any:
    column = condition.field
    # Unless it is ruled out, a missing value would pass a negation, and has no say in a comparison.
    is_open = column.is_ordered
    if isinstance(condition, CategorySet):
        is_open = condition.includes_other
        named = condition.excluded_values if is_open else condition.values
        test = sympy.Or(*(category_symbol(column, value) for value in named))
        test = ~test if is_open else test
    elif condition.holds_for_no_value:
        test = sympy.false
    else:
        test = sympy.And(
            *(
                sympy.Rel(
                    value_symbol(column), sympy.Rational(number_text(value)), "==" if sign == "=" else sign
                )
                for sign, value in condition.comparisons
            )
        )
    if condition.mentions_missing:
        return test | missing_symbol(column)
    return test & ~missing_symbol(column) if column.has_missing and is_open else test


def from_sympy(expression: Any, schema: Schema) -> list[Conditions]:
    """Conjunctions, of which one or more hold exactly where `expression` does.

    A comparison is false for a missing value. `Eq(column, Symbol(category))` may stand for a category.
    """
    reader = _Reader(schema)
    if not isinstance(expression, sympy.logic.boolalg.Boolean | bool):
        raise RuleTreeError(f"{expression!r} is not a sympy condition, such as Symbol('age') > 30.")
    root = (sympy.sympify(expression, strict=True), False)
    terms: dict[Any, list[Conditions]] = {}
    pending = [root]
    while pending:
        node, negated = pending[-1]
        if isinstance(node, sympy.Implies | sympy.Xor | sympy.Equivalent | sympy.ITE):
            parts = [(node.to_nnf(), negated)]
        elif isinstance(node, sympy.And | sympy.Or | sympy.Not):
            parts = [(part, negated != isinstance(node, sympy.Not)) for part in node.args]
        else:
            terms[pending.pop()] = reader.literal(node, negated)
            continue
        if waiting := [part for part in parts if part not in terms]:
            pending += waiting
        else:
            is_conjunction = isinstance(node, sympy.Or if negated else sympy.And)
            terms[pending.pop()] = (all_of if is_conjunction else any_of)([terms[part] for part in parts])
    return terms[root]


class _Reader:
    """Reads the smallest parts of an expression."""

    def __init__(self, schema: Schema) -> None:
        self._columns = {column.name: column for column in schema.columns}
        self._flags: dict[str, Condition] = {}
        for column in schema.columns:
            self._flags[missing_symbol(column).name] = no_value(column, column.has_missing)
            for code, category in enumerate(column.listed_categories):
                only = CategorySet(column, frozenset([code]), code == column.fill)
                self._flags[category_symbol(column, category).name] = only

    def literal(self, node: Any, negated: bool) -> list[Conditions]:
        if node in (sympy.true, sympy.false):
            return [()] if bool(node) != negated else []
        condition = self._comparison(node) if isinstance(node, Relational) else self._flag(str(node))
        if isinstance(node, sympy.Ne):
            negated = not negated
        chosen: Sequence[Condition] = condition.complement() if negated else (condition,)
        return [conjoin([each]) for each in chosen if not each.is_empty]

    def _flag(self, name: str) -> Condition:
        if name not in self._flags:
            raise RuleTreeError(
                f"{name!r} is not a category or a missing value of the model. {suggestion(name, self._flags)}"
            )
        return self._flags[name]

    def _comparison(self, node: Any) -> Condition:
        node = node if str(node.lhs) in self._columns or str(node.rhs) not in self._columns else node.reversed
        if (column := self._columns.get(str(node.lhs))) is None:
            raise RuleTreeError(
                f"{node} does not compare one column. {suggestion(str(node.lhs), self._columns)}"
            )
        if not column.is_ordered and node.rel_op in ("==", "!="):
            return self._flag(category_symbol(column, str(node.rhs)).name)
        if not column.is_ordered or not node.rhs.is_number or not node.rhs.is_extended_real:
            raise RuleTreeError(
                f"{node} is no condition: compare numbers by size, and categories by equality."
            )
        return Interval.comparing(
            column, "=" if node.rel_op in ("==", "!=") else node.rel_op, float(node.rhs)
        )
