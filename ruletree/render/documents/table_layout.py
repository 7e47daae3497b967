"""Fitting a table to the page: wrapped cells first, then smaller type, then several parts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from ruletree.document import Blank, Strong, TableBlock
from ruletree.render.documents import formulas
from ruletree.render.documents.text_width import text_width
from ruletree.render.escaping import CJK
from ruletree.render.i18n import Catalogue, Span

_LINE_EMS = (51.0, 55.5, 59.0)  # on our own page, in each size of type
_GUTTER_EMS = 1.0
_NARROWEST_PHRASE_EMS, _NARROWEST_PASSAGE_EMS = 7.0, 16.0  # below these, wrapped text reads badly
_TALLEST_CELL_LINES = 25
_SHORT_HEADING_EMS = 7.5
_LONG_WORD = re.compile(f"([^ {CJK}]{{19,}})")
_WORD = re.compile(f"[{CJK}]{{1,2}}|[^ {CJK}]+")

Cell = list[Span]

# A blank that has a wrapping cell to itself is for words, and takes all the room that there is.
ANSWER_LINE = Span("blank", "_" * 80)


@dataclass(frozen=True)
class TablePart:
    """As many of a table's columns as fit side by side.

    Each column has its `least` width in ems, and its share of as much of `extra` as the page has room for.
    """

    least: list[float]
    extra: float
    shares: list[float]
    align: str
    header: list[str]
    rows: list[list[str]]


def unbreakable_runs(text: str) -> list[list[str]]:
    """Stretches of `text`, each cut wherever a line may break inside a long word."""
    return [
        re.findall(r".{1,8}[-_/.,=]|.{1,6}", piece) if position % 2 else [piece]
        for position, piece in enumerate(_LONG_WORD.split(text))
    ]


def lay_out(table: TableBlock, catalogue: Catalogue, write: Callable[[Cell], str]) -> list[TablePart]:
    header = [catalogue.spans(Strong(cell)) for cell in table.header]
    rows = [
        [
            [ANSWER_LINE] if letter == "w" and cell == Blank() else catalogue.spans(cell)
            for letter, cell in zip(table.align, row, strict=True)
        ]
        for row in table.rows
    ]
    bounds = [
        _bounds(header[column] if header else [], [row[column] for row in rows])
        for column in range(len(table.align))
    ]
    least = [each[0] for each in bounds]
    parts = []
    for columns in _groups(least):
        narrowest = [least[column] for column in columns]
        widths = _widths([bounds[column] for column in columns])
        extras = [width - each for width, each in zip(widths, narrowest, strict=True)]
        parts.append(
            TablePart(
                [round(each, 1) for each in narrowest],
                round(sum(extras), 1),
                [int(extra / max(sum(extras), 0.1) * 100) / 100 for extra in extras],
                "".join(table.align[column] for column in columns),
                [write(header[column]) for column in columns] if header else [],
                [
                    [write(cell) for cell in piece]
                    for row in rows
                    for piece in _page_high([row[column] for column in columns], widths)
                ],
            )
        )
    return parts


def _bounds(header: Cell, cells: Sequence[Cell]) -> tuple[float, float, float]:
    """A column's least width, its width with only the header wrapped, and its width with nothing wrapped."""
    body = max(map(_width, cells), default=0.0)
    word = max(_widest_word(cell) for cell in (header, *cells))
    if is_short_heading(header):
        word = max(word, _width(header))
    is_stacked = any(span.kind == "break" for cell in cells for span in cell)  # each line should stay one
    wrapped = min(body if is_stacked else 2 * body**0.5, _NARROWEST_PASSAGE_EMS)
    least = max(word, min(body, max(_NARROWEST_PHRASE_EMS, wrapped)))
    return least + _GUTTER_EMS, max(least, body) + _GUTTER_EMS, max(least, body, _width(header)) + _GUTTER_EMS


def is_short_heading(header: Cell) -> bool:
    """Such a heading is never broken."""
    return _width(header) <= _SHORT_HEADING_EMS


def _groups(least: Sequence[float]) -> list[list[int]]:
    """Columns that fit together. The first column names the rows, so each group repeats it."""
    groups = [[0]]
    for column in range(1, len(least)):
        if len(groups[-1]) > 1 and sum(least[each] for each in groups[-1]) + least[column] > _LINE_EMS[-1]:
            groups.append([0])
        groups[-1].append(column)
    return groups


def _widths(bounds: Sequence[tuple[float, float, float]]) -> list[float]:
    """Spare room goes to the cells before the headers."""
    widths = [each[0] for each in bounds]
    line = next((ems for ems in _LINE_EMS if sum(widths) <= ems), 0.0)
    for stage in (1, 2):
        # The square root lets a column of short phrases unwrap beside one of long sentences.
        for column in sorted(range(len(widths)), key=lambda each: bounds[each][stage] - widths[each]):
            wants = [max(each[stage] - width, 0) ** 0.5 for each, width in zip(bounds, widths, strict=True)]
            later = sum(want for want in wants if want >= wants[column])
            if later:
                spare = max(line - sum(widths), 0)
                widths[column] += min(wants[column] ** 2, spare * wants[column] / later)
    return widths


def _page_high(row: list[Cell], widths: Sequence[float]) -> list[list[Cell]]:
    """A page cannot break inside a row, so a very tall one is continued in further rows."""
    cells = [_pieces(cell, width * _TALLEST_CELL_LINES) for cell, width in zip(row, widths, strict=True)]
    return [
        [pieces[position] if position < len(pieces) else [] for pieces in cells]
        for position in range(max(map(len, cells)))
    ]


def _pieces(cell: Cell, most: float) -> list[Cell]:
    if _width(cell) <= most:
        return [cell]
    pieces: list[Cell] = [[]]
    used = 0.0
    for span in cell:
        for text in re.findall(r".{1,60}(?: |$)|.{1,60}", span.text) if span.kind != "math" else [span.text]:
            if used > most:
                pieces.append([])
                used = 0
            pieces[-1].append(span._replace(text=text))
            used += _width(pieces[-1][-1:])
    return pieces


def _width(cell: Cell) -> float:
    """Of its widest line."""
    lines = groupby(cell, lambda span: span.kind == "break")
    return max((sum(_span_width(span, span.text) for span in line) for _, line in lines), default=0.0)


def _widest_word(cell: Cell) -> float:
    widths = [0.0]
    for span in cell:
        if span.kind in ("math", "blank", "bracket"):
            words = [] if span == ANSWER_LINE else [span.text]
        else:
            words = [
                word for runs in unbreakable_runs(span.text) for run in runs for word in _WORD.findall(run)
            ]
        widths += [_span_width(span, word) + 0.6 * (len(cell) > 1) for word in words]
    return max(widths)


def _span_width(span: Span, text: str) -> float:
    if span.kind == "math":
        return formulas.width(text) * 1.08
    if span.kind == "blank":
        return 5.0 if span != ANSWER_LINE else 0.5 * len(text)
    width = max(text_width(text), 0.53 * len(text)) if span.kind == "code" else text_width(text)
    return width * (1.17 if span.strong else 1.02)
