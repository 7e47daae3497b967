"""Number parsing, with decimal marks, grouping and symbols. A column has one format throughout."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ruletree.data.arrow import floats, from_numpy, mask
from ruletree.data.parse.common import AmbiguityError, CellFormat, Parsed, cast, without_missing
from ruletree.data.parse.local_patterns import SYMBOL_REWRITES, WITH_MARK


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that a sample of a table's cells shows to be the decimal one, if they agree."""
    patterns = {mark: re.compile(pattern) for mark, pattern in WITH_MARK.items()}
    shown = set()
    for cell in {" ".join(cell.split()) for cell in cells if "." in cell or "," in cell}:
        fitting = [mark for mark, pattern in patterns.items() if pattern.match(cell)]
        if len(fitting) == 1:
            shown.add(fitting[0])
    return shown.pop() if len(shown) == 1 else None


def file_notation(notation: CellFormat, separator: str, cells: Iterable[str]) -> CellFormat:
    """With what a text file's separator and its first `cells` show about the decimal mark."""
    if notation.decimal_given:
        return notation
    shown = "." if separator == "," else decimal_mark(cells)
    return replace(notation, decimal=shown, points_may_group=separator == ";")


def plain(text: Any, notation: CellFormat) -> Parsed | None:
    """The quick way, for a column of plain numbers without separators or symbols. Some may be missing."""
    commas = notation.decimal == ","
    if notation.points_are_doubtful and _first(text, ".") is not None:
        return None
    comma = _first(text, ",") if commas else None
    values = cast(text if comma is None else _with_points(text), pa.float64())
    return None if values is None else Parsed(floats(values), respelled=comma)


def _with_points(text: Any) -> Any:
    """As `replace_substring`, but on all the bytes at once, which is several times quicker."""
    chunks = []
    for chunk in getattr(text, "chunks", [text]):
        validity, offsets, characters = chunk.buffers()
        codes = np.frombuffer(characters or b"", np.uint8)
        points = pa.py_buffer(codes + (codes == ord(",")) * np.uint8(ord(".") - ord(",")))
        chunks.append(
            pa.Array.from_buffers(chunk.type, len(chunk), [validity, offsets, points], offset=chunk.offset)
        )
    return pa.chunked_array(chunks, text.type)


def _first(text: Any, mark: str) -> int | None:
    """The position of the first cell that holds `mark`."""
    start = 0
    for chunk in getattr(text, "chunks", [text]):
        # Searching all the bytes at once is many times quicker than searching each cell.
        present = mark.encode() in bytes(chunk.buffers()[2] or b"")
        if present and (found := mask(pc.match_substring(chunk, mark))).any():
            return start + int(found.argmax())
        start += len(chunk)
    return None


def spelled(texts: Any, notation: CellFormat) -> Parsed:
    """Numbers with either decimal mark, thousands, a currency sign, a percent sign or accountants' minus."""
    written = without_missing(texts)
    bare = without_missing(pc.utf8_normalize(written, "NFKC"))
    if pc.any(pc.match_substring_regex(bare, "[^0-9.,]")).as_py():
        for pattern, replacement in SYMBOL_REWRITES:
            bare = pc.replace_substring_regex(bare, pattern, replacement)
    fits = {mark: mask(pc.match_substring_regex(bare, pattern)) for mark, pattern in WITH_MARK.items()}
    settled = _choose_mark(bare, fits, notation)
    mark = settled or "."
    fitting = from_numpy(fits[mark])
    digits = pc.filter(bare, fitting)
    for group in ("," if mark == "." else ".", " ", "'"):
        digits = pc.replace_substring(digits, group, "")
    digits = pc.replace_substring(digits, ",", ".")
    values = np.full(len(texts), np.nan)
    values[fits[mark]] = floats(digits)
    changed = np.flatnonzero(fits[mark])[mask(pc.not_equal(digits, pc.filter(written, fitting)))]
    strays = mask(bare.is_valid()) & ~fits[mark]
    respelled = int(changed[0]) if len(changed) else None
    return Parsed(values, strays if strays.any() else None, respelled, replace(notation, decimal=settled))


def symbols(texts: Any, mark: str) -> str:
    """The characters that a column of numbers has besides those of plain numbers with this decimal mark."""
    extra = pc.replace_substring_regex(without_missing(texts), f"[0-9A-Za-z+{mark}-]", "").unique()
    return "".join(sorted(set("".join(extra.drop_null().to_pylist()))))


def _choose_mark(bare: Any, fits: dict[str, NDArray[np.bool_]], notation: CellFormat) -> str | None:
    """None if no cell has a mark, and nothing else shows one."""
    points, commas = int(fits["."].sum()), int(fits[","].sum())
    shown = None if points == commas else "." if points > commas else ","
    if notation.decimal_given or (notation.decimal and shown in (None, notation.decimal)):
        return notation.decimal
    if shown and not notation.decimal_trained:
        return shown
    # Against the training table, a few cells with the other mark must not change what the rest mean.
    marks = "[.,]" if notation.points_may_group or notation.decimal_trained else ","
    if (doubtful := mask(pc.match_substring_regex(bare, marks)) & fits["."] & fits[","]).any():
        raise AmbiguityError(
            int(doubtful.argmax()),
            "whose mark may be a decimal one or may separate thousands. "
            "Name the decimal mark: --decimal '.' or --decimal ','.",
        )
    return shown
