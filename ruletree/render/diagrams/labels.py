"""The short lines of text in a diagram's boxes and on its arrows."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from ruletree.conditions import CategorySet, Condition, Interval, Words
from ruletree.render.escaping import UNPRINTABLE
from ruletree.rule_words import name_text, quote_if_ambiguous

_LINE_WIDTH = 36
_LONGEST_TEXT = 120
_MOST_LISTED = 12


def visible(text: str) -> str:
    """The user's text on one line, with control characters spelt out, and cut if it is very long."""
    text = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
    text = re.sub("\r?\n", "↵", text)
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text) if text.strip() else f'"{text}"'


def wrapped(pieces: Iterable[str]) -> tuple[str, ...]:
    """Pieces joined by spaces into lines. A piece is never split, so it can be searched for."""
    lines: list[str] = []
    for piece in pieces:
        if lines and cell_len(f"{lines[-1]} {piece}") <= _LINE_WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return tuple(lines)


def branch_lines(condition: Condition, words: Words) -> tuple[str, ...]:
    """A condition without its column, which the box above it names."""
    if condition.holds_for_no_value:
        return (words.is_missing.format("").strip() if condition.includes_missing else "∅",)
    if condition.holds_for_every_value and not condition.includes_missing:
        return (words.is_known.format("").strip(),)
    pieces = [_range(condition)] if isinstance(condition, Interval) else _categories(condition, words)
    return wrapped([*pieces, *_or_missing(condition, words)])


def conjunction_lines(conditions: Sequence[Condition], words: Words) -> tuple[str, ...]:
    """Each condition starts a line."""
    lines: list[str] = []
    for condition in conditions[:_MOST_LISTED]:
        pieces = _condition_pieces(condition, words)
        if len(conditions) > 1 and condition.needs_brackets:
            pieces[0] = f"({pieces[0]}"
            pieces[-1] += ")"
        lines += wrapped([words.both.strip(), *pieces] if lines else pieces)
    if len(conditions) > _MOST_LISTED:
        lines.append(f"{words.both.strip()} {_more(len(conditions))}")
    return tuple(lines) or (words.always,)


def _condition_pieces(condition: Condition, words: Words) -> list[str]:
    """A condition as the printed rule has it, but with a long list of categories cut short."""
    name = visible(name_text(condition.column))
    if condition.holds_for_no_value or condition.holds_for_every_value:
        return [visible(condition.text(words))]
    if isinstance(condition, CategorySet):
        test = [name, *_categories(condition, words, after_name=True)]
    elif len(condition.comparisons) == 2:
        test = [condition.range_text(name, typeset=True)]
    else:
        test = [name, _range(condition)]
    return [*test, *_or_missing(condition, words)]


def _more(count: int) -> str:
    return f"… (+{count - _MOST_LISTED:,})"


def _or_missing(condition: Condition, words: Words) -> list[str]:
    return [words.or_missing.format("").strip()] if condition.mentions_missing else []


def _range(interval: Interval) -> str:
    if interval.holds_for_every_value:
        return "(−∞, ∞)"
    if len(comparisons := interval.comparisons) == 1:
        return interval.range_text("", typeset=True).strip()
    (lower, low), (upper, high) = comparisons
    opening, closing = "(" if lower == ">" else "[", ")" if upper == "<" else "]"
    return f"{opening}{interval.field.show(low)}, {interval.field.show(high)}{closing}"


def _categories(condition: CategorySet, words: Words, after_name: bool = False) -> list[str]:
    may_exclude = after_name or condition.includes_other or len(condition.codes) > _MOST_LISTED
    excluding = condition.reads_as_exclusion and may_exclude
    values = condition.excluded_values if excluding else condition.values
    if not values:
        return [f"{words.not_among} {{}}"]
    if len(values) == 1:
        sign = "≠ " if excluding else "= " * after_name
        return [sign + visible(values[0])]
    listed = [visible(quote_if_ambiguous(value)) for value in values[:_MOST_LISTED]]
    if len(values) > _MOST_LISTED:
        listed.append(_more(len(values)))
    if excluding or after_name:
        listed[0] = f"{words.not_among if excluding else words.among} {{{listed[0]}"
        listed[-1] += "}"
    return [f"{each}," for each in listed[:-1]] + listed[-1:]
