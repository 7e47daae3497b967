"""Header detection: finding a file's column names below any comments and titles, or that it has none."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise

from ruletree.data.cells.base import RowSource
from ruletree.data.io import orange
from ruletree.data.io.orientation import refuse_sideways
from ruletree.data.names import POSITIONAL, match_names
from ruletree.data.parse import grammar
from ruletree.data.parse.grammar import is_number
from ruletree.data.table import Roles
from ruletree.errors import RuleTreeError
from ruletree.notices import inform
from ruletree.text import listing

Row = Sequence[str]

HEAD_ROWS = 60
# What starts a comment line in R, MATLAB, C4.5 and C. A value can start so too, as "#12" does.
COMMENT_MARKS = ("#", "%", "|", "//")
_SPOKEN_COMMENT = re.compile(r"(?:#+|%+|\||//)(?:\s|$)")
_MOST_TITLE_ROWS = 30
# A rare category may be absent from the first rows, so one column in this many may speak against the rest.
_COLUMNS_PER_DISSENT = 5


@dataclass(frozen=True)
class Header:
    """A file's column names, if it has any, its number of columns, and the row where its data start."""

    cells: Row | None  # None if the file has no names
    width: int
    body: int  # the position of the first row below it
    categorical: Sequence[bool] = ()  # by column, if the file declares types
    roles: Roles = field(default_factory=Roles)


class _RowKind(Enum):
    NAMES = auto()
    DATA = auto()
    UNSURE = auto()


def find_header(
    head: Sequence[Row], lines: Sequence[int], header_row: int | None, row_source: RowSource
) -> Header:
    """Among a file's first rows, which start on `lines`."""
    head = [[cell.strip() for cell in row] for row in head]
    if not any(map(filled, head)):
        raise RuleTreeError(f"{row_source.name} is empty.")
    if header_row:
        if header_row not in lines or not filled(head[at := lines.index(header_row)]):
            raise RuleTreeError(
                f"{row_source.name} has no column names on {row_source.line_name} {header_row}. "
                "Correct --header-row, or leave it out."
            )
        return _header_at(head, at, row_source.name)
    first = _below_comments(head, has_names=header_row is None)
    if row_source.is_sideways:  # a title fills one cell
        first = next((at for at in range(first, len(head)) if filled(head[at]) > 1), first)
    headerless = Header(None, len(head[first]), first)
    if header_row == 0 or row_source.is_sideways:
        return headerless
    if not row_source.expected_names:
        refuse_sideways(head[first:], row_source.name, f"give --header-row {lines[first]} and --target")
    header = _header_at(head, first, row_source.name)
    if header.body > first + 1 or header.width != len(head[first]):
        return header
    at = first + _below_titles(head[first:])
    expected, kind = row_source.expected_names, _kind(head[at], head[at + 1 :])
    is_expected = _holds(head[at], expected)
    if expected and all(map(POSITIONAL.fullmatch, expected)):
        if kind is not _RowKind.NAMES and not set(expected) <= set(head[at]):
            return headerless
    elif kind is _RowKind.DATA and not is_expected:
        raise RuleTreeError(
            f"{row_source.name} seems to have no column names: {row_source.line_name} {lines[at]} "
            f"looks like data ({listing(head[at], 3)}). Add names above it, or give --header-row 0; "
            f"if these are the names, give --header-row {lines[at]}."
        )
    elif not is_expected and _has_second_header(head[at:]):
        if all(head[at]) and not _holds(head[at + 1], expected):
            raise RuleTreeError(
                f"{row_source.name} has words above its numbers on {row_source.line_name} {lines[at + 1]} "
                f"too ({listing(head[at + 1], 3)}). If these are the names, give "
                f"--header-row {lines[at + 1]}; if they are units or notes, remove them."
            )
        at += 1
    if at > first:
        inform(f"{row_source.name}: took {row_source.line_name} {lines[at]} as the column names.")
    if _has_units(head[at:]):
        inform(f"{row_source.name}: took {row_source.line_name} {lines[at + 1]} for units, and skipped it.")
        return Header(head[at], len(head[at]), at + 2)
    return _header_at(head, at, row_source.name)


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def extent(row: Row) -> int:
    """How many cells there are up to the last that is filled."""
    return max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)


def is_marked(row: Row) -> bool:
    return bool(row) and row[0].lstrip().startswith(COMMENT_MARKS)


def is_comment(row: Row, width: int) -> bool:
    """Among rows of data. A line with the table's number of fields is a row, whatever it starts with."""
    return len(row) != width and is_marked(row) and bool(len(row) == 1 or _SPOKEN_COMMENT.match(row[0]))


def _holds(row: Row, names: Sequence[str]) -> bool:
    return bool(names) and len(match_names(names, row)) == len(names)


def _header_at(head: Sequence[Row], at: int, source: str) -> Header:
    names = head[at]
    header, below = Header(names, len(names), at + 1), [row for row in head[at + 1 :] if filled(row)]
    is_tab = source.lower().endswith(".tab")
    if is_tab and (lines := orange.as_three_lines(names)) and (declared := orange.declarations(lines, True)):
        return replace(header, cells=lines[0], categorical=declared[0], roles=declared[1])
    if declared := orange.declarations(head[at : at + 3], is_tab):
        return replace(header, body=at + 3, categorical=declared[0], roles=declared[1])
    widths = {len(row) for row in below if not is_marked(row)}
    if names[0] == "#" and widths == {len(names) - 1}:  # as numpy's savetxt writes it, with spaces
        return Header(names[1:], len(names) - 1, at + 1)
    if len(names) > 1 and widths == {len(names) + 1} and _has_row_names(names, below):
        return Header(["", *names], len(names) + 1, at + 1)
    return header


def _has_row_names(names: Row, below: Sequence[Row]) -> bool:
    """As R's write.table puts before each row, and not before the header.

    A decimal comma makes rows too long as well, so numbers pass only if they rise, as row numbers do.
    """
    first = [row[0] for row in below]
    if all(map(str.isdecimal, first)):
        are_names = all(int(earlier) < int(later) for earlier, later in pairwise(first))
        are_names &= len(first) > 3 or first == ["1", "2", "3"][: len(first)]
    else:
        are_names = len(set(first)) == len(first) > 2 and not any(map(is_number, first))
    return (
        are_names
        and all(names)
        and any(row[-1] for row in below)
        and _kind(below[0], below[1:]) is not _RowKind.NAMES
    )


def _below_comments(head: Sequence[Row], has_names: bool) -> int:
    """The first row that is not blank or a comment."""
    used = [at for at, row in enumerate(head) if filled(row)]
    plain = next((at for at in used if not is_marked(head[at])), None)
    if plain == used[0]:
        return plain
    width = Counter(len(head[at]) for at in used if plain is None or at >= plain).most_common(1)[0][0]
    for at in used:
        row = head[at]
        if at == plain or (len(row) == width > 1 and not _SPOKEN_COMMENT.match(row[0])):
            return at
        # The names themselves may be marked, as in "# of rooms,price" or "#,name".
        fits = len(row) == width > 1 or (row[0] == "#" and len(row) == width + 1)
        is_next_to_data = at + 1 == plain and _kind(head[at + 1], head[at + 2 :]) is not _RowKind.NAMES
        if has_names and fits and is_next_to_data:
            return at
    return used[0]


def _below_titles(head: Sequence[Row]) -> int:
    """The first row of names that stands out from everything above it."""
    counts = [filled(row) for row in head]
    widest = sorted(counts)[-2:][0] or max(counts)  # one ragged row must not set the standard
    for at in range(1, min(len(head) - 1, _MOST_TITLE_ROWS)):
        row, below, above, after_blank = head[at], head[at + 1 :], max(counts[:at]), not counts[at - 1]
        numbers = sum(map(is_number, row))
        if above < min(widest, counts[at]):
            # A header may lack one name, as over row names, but unlike a title it reaches the last column.
            under_header = counts[at - 1] == counts[at] - 1 and extent(head[at - 1]) == extent(row)
            repeated = sum(cell in column for cell, column in _columns(row, below) if cell)
            wordy = numbers < (counts[at] if after_blank else 1)
            if wordy and 2 * repeated < counts[at] and not under_header:
                return at
        elif above == counts[at] and after_blank and not numbers and sum(map(bool, counts[:at])) == 1:
            words = ((cell, column) for cell, column in _columns(row, below) if not grammar.is_missing(cell))
            if any(all(map(is_number, column)) for _, column in words):
                return at
    return 0


def _columns(row: Row, below: Sequence[Row]) -> Iterator[tuple[str, Row]]:
    """Each cell, with those beneath it."""
    others = [other for other in below if len(other) == len(row) and other != row]
    return zip(row, zip(*others, strict=True), strict=False)


def _known(column: Row) -> list[str]:
    return [cell for cell in column if not grammar.is_missing(cell)]


def _has_digit(cell: str) -> bool:
    return any(map(str.isdecimal, cell))


def _has_second_header(head: Sequence[Row]) -> bool:
    """Whether the second row too has a word of its own above every column of numbers, of two or more."""
    row = head[1] if len(head) > 3 else ()
    if len(row) != len(head[0]) or len(set(_known(row))) < len(row) or any(map(is_number, row)):
        return False
    columns = ((cell, _known(column)) for cell, column in _columns(row, head[2:]))
    above_numbers = [cell for cell, column in columns if column and all(map(is_number, column))]
    return sum(cell[0].isalpha() for cell in above_numbers) > 1


def _has_units(head: Sequence[Row]) -> bool:
    """Whether the second row has words above numbers, and leaves every other column, one at least, empty."""
    row = head[1] if len(head) > 4 and len(head[1]) == len(head[0]) > 2 else ()
    is_dashes = set(row) == {"", "-"}  # for "no unit"; among words, a dash may stand above any column
    words = [
        (cell, _known(column))
        for cell, column in _columns(row, head[2:])
        if _known([cell]) or (is_dashes and cell)
    ]
    return 0 < len(words) < len(row) and all(
        not _has_digit(cell) and column and all(map(_has_digit, column)) and any(map(is_number, column))
        for cell, column in words
    )


def _kind(row: Row, below: Sequence[Row]) -> _RowKind:
    """What a row is, by how each of its cells compares with the column beneath."""
    numbers, repeated, novel, unique = [], [], 0, 0
    for cell, whole in _columns(row, below):
        if not (column := _known(whole)) or grammar.is_missing(cell):
            continue
        if is_number(cell):
            if not any(map(is_number, column)):
                return _RowKind.NAMES
            numbers.append((cell, column))
        elif cell in column:
            repeated.append(cell)
        elif all(map(is_number, column)) or (all(map(_has_digit, column)) and not _has_digit(cell)):
            return _RowKind.NAMES
        elif len(set(column)) <= min(len(column) - 1, (len(column) + 1) / 2):
            novel += 1
        else:
            unique += 1  # above names or ids, a new word shows nothing
    if not repeated and (_are_numbered_names(numbers) if numbers else novel):
        return _RowKind.NAMES
    # One letter, as "y" above y and n, is as often a name.
    alike = len(numbers) + len(repeated) - (bool(unique) and [*map(len, repeated)] == [1])
    return (
        _RowKind.DATA if len(row) > 1 and alike >= max(1, _COLUMNS_PER_DISSENT * novel) else _RowKind.UNSURE
    )


def _are_numbered_names(numbers: Sequence[tuple[str, Row]]) -> bool:
    """Names such as pandas' 0, 1, 2, or years: evenly spaced, or in order and unlike the numbers beneath."""
    if not all(cell.isdecimal() for cell, _ in numbers):
        return False
    values = [float(cell) for cell, _ in numbers]
    steps = {later - earlier for earlier, later in pairwise(sorted(values))}
    in_order = values in (sorted(values), sorted(values, reverse=True))
    if 0 in steps:
        return False
    if (steps == {1} and min(values) <= 1) or (len(steps) == 1 and in_order and len(values) > 2):
        return True
    beneath = ([float(cell.replace(",", ".")) for cell in column if is_number(cell)] for _, column in numbers)
    are_years = all(1900 <= value <= 2100 for value in values)
    return in_order and all(
        (are_years and len(values) > 1) or not min(column) - 1 <= value <= max(column) + 1
        for value, column in zip(values, beneath, strict=True)
    )
