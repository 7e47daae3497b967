"""Ordered categories: a column's categories in the order that an option or the table gives."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import fill_value
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.notices import warn
from ruletree.schema import Column, Kind, number_text
from ruletree.text import listing


def _in_order(column: Column, levels: Sequence[str], are_typed: bool) -> tuple[Column, NDArray[np.float64]]:
    """The column with `levels` as its categories, and each old code's new one.

    A level that no row has is kept, so that it later goes with its neighbours. If the user typed it, it may
    be a slip, and is named.
    """
    spelled = [name for level in levels if (name := _as_category(column, level)) is not None]
    if repeated := [level for at, level in enumerate(spelled) if level in spelled[:at]] * are_typed:
        raise RuleTreeError(f"ordered names {listing(repeated)} twice for {column.name!r}. Name each once.")
    position = {level: at for at, level in enumerate(dict.fromkeys(spelled))}
    absent = [level for level in position if level not in column.categories]
    if unlisted := [name for name in column.categories if name not in position]:
        raise RuleTreeError(
            f"Column {column.name!r} has {listing(unlisted)}, which ordered does not list"
            f"{f', and has no {listing(absent)}' if absent else ''}. List every value, lowest first."
        )
    if absent and are_typed:
        warn(f"ordered lists {listing(absent)}, which no row of {column.name!r} has. Check the spelling.")
    codes = np.array([position[name] for name in column.categories], np.float64)
    ordered = replace(
        column,
        categories=tuple(position),
        aliases=tuple((spelling, int(codes[code])) for spelling, code in column.aliases),
        is_ordinal=True,
    )
    return ordered, codes


def with_order(
    column: Column, typed: Mapping[str, Sequence[str]], declared: Sequence[str], values: NDArray[np.float64]
) -> Column:
    """In the order that the option gives, or else the table. `values` are encoded afresh, in place."""
    levels = typed.get(column.name, declared)
    if not levels or column.kind is Kind.BOOLEAN:
        return column
    column, codes = _in_order(column, levels, column.name in typed)
    values[:] = np.append(codes, np.nan)[np.fmin(values, len(codes)).astype(np.intp)]
    return replace(column, fill=fill_value(column, values))


def _as_category(column: Column, level: str) -> str | None:
    """The column's own spelling of a level. None if it stands for a missing value."""
    if column.kind is Kind.CODE:
        number = grammar.number(level)
        if number is None:
            raise RuleTreeError(f"Column {column.name!r} holds numbers, but its order has {level!r}.")
        return number_text(number) if number == number else None
    text = grammar.category(level)
    if text is None or text in column.categories:
        return text
    spellings = {name.casefold(): name for name in column.categories}
    spellings |= {spelling.casefold(): column.categories[code] for spelling, code in column.aliases}
    return spellings.get(text.casefold(), text)
