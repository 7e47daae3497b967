"""Missing markers beyond those of `grammar`: given by the user, or shown by a column's own cells."""

from collections.abc import Sequence
from math import isfinite

import numpy as np

from ruletree.data.cells.base import Cells
from ruletree.data.cells.summary import Content
from ruletree.data.cells.text import TextCells
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.schema import Kind

# As textbooks print a missing value. Beside a plus, a dash is a minus.
_DASHES = ("-", "–", "—", "―", "−", "－", "？")
_PLUSES = ("+", "＋")
_MOST_WORDS_AMONG_NUMBERS = 20


def with_markers(cells: Cells, given: Sequence[str] = (), numeric: bool = False) -> Cells:
    """Training cells, with every missing marker emptied and listed in the result's `missing_markers`.

    A `numeric` column holds numbers whatever it looks like, so any word in it is a marker.
    """
    markers = list(dict.fromkeys(filter(None, map(grammar.category, given))))
    cells = cells.without_texts([each for each in markers if not is_value(each)])
    if numeric:
        markers += (words := _words_among_numbers(cells))
        cells = cells.without_texts(words).as_numeric()
    if any(map(is_value, markers)) and cells.content is Content.TEXT:
        cells = cells.without_texts(markers)
    if own := _own_markers(cells):
        cells, markers = cells.without_texts(own), markers + own
    if markers and cells.content in (Content.NUMBER, Content.DATE, Content.TIMESTAMP):
        cells = without_markers(cells, markers, Kind(cells.content))
    return cells.marked(tuple(markers)) if markers else cells


def without_markers(cells: Cells, markers: Sequence[str], kind: Kind) -> Cells:
    """The cells of a column of numbers or dates. A marker that is one matches by value: -999 is -999.0."""
    words, values = grammar.split_markers(markers, kind)
    cells = cells.without_texts(words)
    if not values:
        return cells
    found = (cells.as_numbers if kind is Kind.NUMBER else cells.as_seconds).values
    marked = np.isin(np.floor(found / grammar.SECONDS_PER_DAY) if kind is Kind.DATE else found, values)
    return cells.emptied(marked) if marked.any() else cells


def is_value(marker: str) -> bool:
    return any(
        each is not None and isfinite(each) for each in (grammar.number(marker), grammar.seconds(marker))
    )


def _own_markers(cells: Cells) -> list[str]:
    if not isinstance(cells, TextCells) or cells.declared_categorical or cells.content is not Content.TEXT:
        return []
    found = cells.present([*_DASHES, *_PLUSES, "NA"])
    markers = ["NA"] if "NA" in found and cells.row_source.notation.bare_na else []
    dashes = [each for each in found if each in _DASHES]
    if dashes and not set(found) & set(_PLUSES) and cells.distinct - len(dashes) - len(markers) >= 2:
        markers += dashes
    return markers


def _words_among_numbers(cells: Cells) -> list[str]:
    values, strays = cells.as_numbers[:2]
    if strays is None or not strays.any():
        return []
    codes, texts = cells.as_texts
    words = sorted({texts[code].strip(grammar.SPACES) for code in np.unique(codes[strays]).tolist()})
    if len(words) > _MOST_WORDS_AMONG_NUMBERS or np.isnan(values).all():
        raise RuleTreeError(
            f"{cells.cite(int(strays.argmax()))}, and too many other cells that are no numbers. "
            "Correct them, or leave the column out of --numeric."
        )
    return words
