"""One input from a box, as a person would write it."""

from math import ceil, floor, inf
from typing import Any

from ruletree.conditions import CategorySet, Condition
from ruletree.rule_words import name_text, quote_if_ambiguous
from ruletree.rules.boxes.space import Box, Space
from ruletree.schema import Column, Kind, number_text
from ruletree.text import unused_name

Row = dict[str, Any]  # by column: a number, a text, a date as text, a boolean, or None for a missing value


def example_row(space: Space, box: Box, whole: bool = True) -> Row:
    """Unless `whole`, the columns that may hold anything are left out."""
    axes = space.axes if whole else space.axes_of(space.tested(box))
    return {axis.field.name: _example(axis.condition(box)) for axis in axes}


def value_text(value: Any) -> str:
    if isinstance(value, str):
        return quote_if_ambiguous(value)
    return str(value).lower() if isinstance(value, bool) else number_text(value)


def row_text(row: Row) -> str:
    return ", ".join(
        f"{name_text(name)} missing" if value is None else f"{name_text(name)} = {value_text(value)}"
        for name, value in row.items()
    )


def _example(condition: Condition) -> Any:
    field = condition.field
    if condition.holds_for_no_value:
        return None
    if isinstance(condition, CategorySet):
        return _category(field, min(condition.codes))
    low, high = condition.low, condition.high
    # A bound itself is the most telling value, and then a whole number.
    choices = [value for sign, value in condition.comparisons if "=" in sign]
    choices += [floor(low) + 1] if low > -inf else [ceil(high) - 1] if high < inf else [0]
    choices += [ceil(high) - 1, low / 2 + high / 2, high] if high < inf else [2 * abs(low), inf]
    value = float(next(each for each in choices if low < float(each) <= high))
    return value if field.kind is Kind.NUMBER else field.show(value)


def _category(field: Column, code: int) -> Any:
    listed = field.listed_categories
    if field.kind is Kind.BOOLEAN:
        return bool(code)
    if field.kind is Kind.CODE:
        return float(listed[code]) if code < len(listed) else floor(max(map(float, listed), default=0)) + 1.0
    if code < len(listed):
        return listed[code]
    taken = {text.lower() for text in (*listed, *dict(field.aliases), *field.missing_markers)}
    return unused_name("unlisted", taken)
