"""What the Python file needs to read cells as the training table spelt them."""

from collections.abc import Sequence
from typing import Any

from ruletree.data.parse import grammar, local_patterns
from ruletree.data.parse.categories import category_lookup
from ruletree.export.python.names import INDENT, literal, packed
from ruletree.export.python.rules import value_literal
from ruletree.schema import Column, Kind
from ruletree.sql.local_spellings import is_local_number


def spelling_parts(columns: Sequence[Column]) -> dict[str, Any]:
    """The template's tables, as source. Each is empty unless some column needs it."""
    named = {literal(column.name): column for column in columns}
    return {
        "spellings": {name: found for name, column in named.items() if (found := _spellings(column))},
        "markers": {
            name: _markers(column)
            for name, column in named.items()
            if column.is_ordered and column.missing_markers
        },
        "decimal_marks": {
            name: literal(column.decimal_mark or ".")
            for name, column in named.items()
            if is_local_number(column)
        },
        "date_spellings": {
            name: _date_spelling(column) for name, column in named.items() if column.date_formats
        },
        "number_patterns": local_patterns.WITH_MARK,
        "symbol_rewrites": local_patterns.SYMBOL_REWRITES,
        "date_patterns": local_patterns.DATE_PATTERNS,
        "time_pattern": local_patterns.TIME_PATTERN,
        "months": packed("(", map(literal, local_patterns.MONTHS), ")"),
    }


def _spellings(column: Column) -> tuple[str, str] | None:
    if column.kind is not Kind.TEXT:
        return None
    lookup = category_lookup(column)
    meanings = {key: column.categories[code] for key, code in lookup.codes.items()}
    meanings |= dict.fromkeys(sorted(lookup.markers) if column.has_other else (), "")
    if not lookup.capitals and all(key == meaning for key, meaning in meanings.items()):
        return None
    capitals, letters = "".join(map(chr, lookup.capitals)), "".join(lookup.capitals.values())
    pairs = (f"{literal(key)}: {literal(meaning)}" for key, meaning in meanings.items())
    return f"str.maketrans({literal(capitals)}, {literal(letters)})", packed("{", pairs, "}", INDENT * 2)


def _date_spelling(column: Column) -> str:
    month_first = column.date_order and column.date_order == "mdy"
    return repr((month_first, column.first_year or local_patterns.EXCEL_FIRST_YEAR))


def _markers(column: Column) -> str:
    words, values = grammar.split_markers(column.missing_markers, column.kind)
    marked = [*map(literal, words), *(value_literal(column, value) for value in values)]
    return packed("{", dict.fromkeys(marked), "}", INDENT)
