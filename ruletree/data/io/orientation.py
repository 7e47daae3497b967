"""Recognising a table that is printed sideways: an attribute on each line, and a row in each column."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from ruletree.data.parse import grammar
from ruletree.data.parse.grammar import is_number
from ruletree.errors import RuleTreeError
from ruletree.text import listing

MOST_LINES = 30
_FEWEST_ROWS = 4
_YEARS = range(1900, 2101)


def refuse_sideways(lines: Sequence[Sequence[str]], source: str, way_out: str) -> None:
    """`lines` are all of the table's, from its first. `way_out` says how to read it as it stands."""
    lines = [[cell.strip() for cell in line] for line in lines if any(map(str.strip, line))]
    lines = list(dropwhile(lambda line: sum(map(bool, line)) == 1, lines))  # titles
    if _is_sideways(lines):
        raise RuleTreeError(
            f"{source} seems to be printed sideways, with the column names down its left side "
            f"({listing([line[0] for line in lines], 4)}). Give --transpose; if it is not, {way_out}."
        )


def _is_sideways(lines: Sequence[Sequence[str]]) -> bool:
    """Each line has a name of its own and values of one kind, and the first could hardly be column names."""
    if not 2 <= len(lines) <= MOST_LINES or len(set(map(len, lines))) > 1:
        return False
    names = [line[0] for line in lines]
    if (
        len(lines[0]) <= max(_FEWEST_ROWS, len(lines))
        or len(set(names)) < len(names)
        or any(map(is_number, names))
    ):
        return False
    first, *others = values = [[cell for cell in line[1:] if not grammar.is_missing(cell)] for line in lines]
    kinds = [set(map(is_number, line)) for line in values]
    if any(len(kind) != 1 for kind in kinds) or not all(names[1:]):
        return False
    if len(set(map(frozenset, kinds[1:]))) > 1 or len(set(first)) <= len(first) - 2:
        return True
    # Upright, lines share the columns' values. Sideways, each repeats a few values of its own.
    counts = [len(set(line)) for line in others]
    if (
        kinds[1] == {False}
        and 2 * max(counts) <= len(first)
        and len(set().union(*others)) > 1.5 * max(counts)
    ):
        return True
    # pandas numbers columns under an empty corner, and years are names too.
    are_years = all(re.fullmatch("[0-9]{4}", cell) and int(cell) in _YEARS for cell in first)
    return kinds[0] == {True} and bool(names[0]) and not are_years
