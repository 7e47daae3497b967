"""Type inference and parsing for a column that came as text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ruletree.data.arrow import from_numpy, from_texts, mask, scalar, to_numpy
from ruletree.data.cells.base import Cells, Distinct, RowSource, all_whole, lazy
from ruletree.data.cells.summary import Content
from ruletree.data.infer.column_names import is_called_an_amount, suggests_a_code
from ruletree.data.parse import dates, grammar, numbers
from ruletree.data.parse.common import AmbiguityError, CellFormat, Parsed, without_missing
from ruletree.errors import RuleTreeError
from ruletree.schema import Column, Kind
from ruletree.text import counted

_SAMPLE_ROWS = 100
# Up to this many different numbers beside common words, as in "1", "2", "3+", are a set of categories.
_FEW_VALUES = 20
_RARE_SHARE = 0.02
_NUMERIC_START = re.compile(r"\W*(?:\d|inf)", re.IGNORECASE)
_NUMBERLIKE = re.compile(r"[\W元]*(?:\d[\d\We元]*|inf(?:inity)?)", re.IGNORECASE)
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*( ?[^\d\s.,+-]\D{0,11})")


class TextCells(Cells):
    """Arrow strings, with nulls for missing cells."""

    declared_numeric = False

    def __init__(
        self, name: str, row_source: RowSource, strings: Any, declared_categorical: bool = False
    ) -> None:
        super().__init__(name, row_source)
        self.strings, self.declared_categorical = strings, declared_categorical

    def __len__(self) -> int:
        return len(self.strings)

    def take(self, rows: NDArray[np.int64], row_source: RowSource) -> Cells:
        return self._like(self.strings.take(from_numpy(rows)), row_source)

    def emptied(self, rows: NDArray[np.bool_]) -> Cells:
        strings = pc.if_else(from_numpy(rows), scalar(None, self.strings.type), self.strings)
        return self._like(strings, self.row_source)

    def _like(self, strings: Any, row_source: RowSource) -> TextCells:
        cells = TextCells(self.name, row_source, strings, self.declared_categorical)
        cells.declared_numeric = self.declared_numeric
        return cells

    def present(self, texts: Sequence[str]) -> list[str]:
        """Those of `texts` that some cell holds, with or without outer spaces."""
        found = mask(pc.is_in(from_texts(texts, self._trimmed.type), self._trimmed))
        return list(compress(texts, found))

    def without_texts(self, texts: Sequence[str]) -> Cells:
        if not texts or not self.present(texts):
            return self
        found = mask(pc.is_in(self._trimmed, from_texts(texts, self._trimmed.type)))
        return self.emptied(np.append(found, False).take(self._coded[0]))

    def as_numeric(self) -> Cells:
        cells = TextCells(self.name, self.row_source, self.strings)
        cells.declared_numeric = True
        return cells

    def spelt_as(self, column: Column) -> Cells:
        notation = self.row_source.notation.under(column)
        if notation == self.row_source.notation or (column.kind is not Kind.NUMBER and self._plain_seconds):
            return self
        return self._like(self._strings_with(notation.decimal), replace(self.row_source, notation=notation))

    def _strings_with(self, decimal_mark: str | None) -> Any:
        return self.strings

    @property
    def distinct_strings(self) -> Any:
        return self._coded[1]

    @lazy
    def _trimmed(self) -> Any:
        return pc.ascii_trim(self.distinct_strings, grammar.SPACES)

    def text(self, row: int) -> str:
        return self.strings[row].as_py() or ""

    @lazy
    def as_texts(self) -> Distinct:
        codes, dictionary = self._coded
        return Distinct(codes, [*dictionary.to_pylist(), ""])

    @lazy
    def as_numbers(self) -> Parsed:
        return self._plain_numbers or self._by_text(numbers.spelled)

    @lazy
    def as_seconds(self) -> Parsed:
        return self._plain_seconds or self._by_text(dates.spelled)

    @lazy
    def content(self) -> Content:
        parsed = self._likely
        if parsed is None or parsed.strays is not None:
            return Content.BOOLEAN if self._only_booleans() else Content.TEXT
        if np.isnan(parsed.values[:1]).all() and np.isnan(parsed.values).all():
            return Content.TEXT if self._text_count > 1 else Content.EMPTY
        if self._mostly_dates:
            return self._dated()
        is_codes = all_whole(parsed.values) and self._has_zero_led_codes and not self._has_padded_amounts
        return Content.TEXT if is_codes else Content.NUMBER

    @lazy
    def missing(self) -> NDArray[np.bool_]:
        if self.content is Content.TEXT:
            return np.append(self._blank, True).take(self._coded[0])
        if self.content is Content.BOOLEAN:
            return np.array([grammar.is_missing(text) for text in self.as_texts.texts]).take(
                self.as_texts.codes
            )
        return np.asarray(np.isnan(self._ordered))

    @lazy
    def distinct(self) -> int:
        if self.content is Content.BOOLEAN:
            return len(self._words())
        return self._text_count if self.content is Content.TEXT else self._count_ordered()

    @lazy
    def stray(self) -> str | None:
        if self.content is not Content.TEXT or self.declared_categorical:
            return None
        if (parsed := self._likely) is None:
            return self._ambiguity or self._unit()
        if parsed.strays is None or self._has_zero_led_codes:
            return None
        good, bad = parsed.values[~np.isnan(parsed.values)], int(parsed.strays.sum())
        words = len(np.unique(self._coded[0][parsed.strays]))
        rare = bad <= max(1, _RARE_SHARE * len(good)) < len(good)
        varied = len(np.unique(good)) > min(_FEW_VALUES, max(5, len(good) / 2))
        if not (rare or (varied and (words <= 3 or len(good) >= 4 * bad))):
            return None
        row, among = int(parsed.strays.argmax()), "dates" if self._mostly_dates else "numbers"
        fault = f"{self.cite(row)} among {among}"
        if bad > 1:
            more = counted(bad - 1, "more such cell")
            return f"{fault}, and {more}. Correct or empty them, or name their spellings in --missing."
        if row == 0 and self.row_source.is_file:
            return f"{fault}. Correct the cell, or remove the row if it holds units or more names."
        return f"{fault}. Correct the cell, or empty it."

    @property
    def first_word_among_numbers(self) -> int | None:
        """In a column of text that is mostly numbers or dates: the first row that is not one."""
        parsed = self._likely if self.content is Content.TEXT and not self.declared_categorical else None
        if parsed is None or parsed.strays is None or self._has_zero_led_codes:
            return None
        mostly = np.count_nonzero(~np.isnan(parsed.values)) > parsed.strays.sum()
        return int(parsed.strays.argmax()) if mostly else None

    @lazy
    def _coded(self) -> tuple[NDArray[Any], Any]:
        """Codes, with -1 for null, into an Arrow array of the different texts."""
        coded = self.strings.dictionary_encode()
        coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
        return to_numpy(coded.indices, np.int32, -1), coded.dictionary

    @lazy
    def _blank(self) -> NDArray[np.bool_]:
        """Per distinct text, whether it is a missing marker. Ids are too many for `grammar.category`."""
        dictionary = self._coded[1]
        if len(dictionary) <= _SAMPLE_ROWS:
            return np.array([grammar.category(text) is None for text in self.as_texts.texts[:-1]], np.bool_)
        return mask(
            pc.is_in(
                pc.utf8_trim_whitespace(dictionary), from_texts(grammar.MISSING_MARKERS, dictionary.type)
            )
        )

    @lazy
    def _text_count(self) -> int:
        texts = self._coded[1].filter(from_numpy(~self._blank)) if self._blank.any() else self._coded[1]
        trimmed = pc.ascii_trim(texts, grammar.SPACES)
        return len(texts if trimmed.equals(texts) else trimmed.unique())

    @lazy
    def _opens_with_words(self) -> bool:
        """Whether the first cell already rules out the quick ways."""
        return (
            len(self) > 0
            and not _NUMERIC_START.match(first := self.text(0))
            and not grammar.is_missing(first)
        )

    @lazy
    def _plain_numbers(self) -> Parsed | None:
        return None if self._opens_with_words else numbers.plain(self.strings, self.row_source.notation)

    @lazy
    def _plain_seconds(self) -> Parsed | None:
        return None if self._opens_with_words else dates.plain(self.strings)

    @lazy
    def _sample(self) -> Counter[str]:
        """A sample of the known cells, from all along the column."""
        codes, dictionary = self._coded
        some = codes[:: max(1, len(codes) // _SAMPLE_ROWS)]
        for chosen in (some[some >= 0], np.arange(min(len(dictionary), _SAMPLE_ROWS))):
            counts = Counter(dictionary.take(from_numpy(chosen)).to_pylist())
            sample = Counter({text: count for text, count in counts.items() if not grammar.is_missing(text)})
            if 4 * sample.total() >= len(some):  # or else the column is mostly missing values
                break
        return sample

    def _common(self, test: Callable[[str], object]) -> bool:
        return 3 * sum(count for text, count in self._sample.items() if test(text)) > self._sample.total()

    @lazy
    def _mostly_dates(self) -> bool:
        return not self._plain_numbers and bool(self._plain_seconds or self._common(dates.looks_like_one))

    _ambiguity: str | None = None

    @lazy
    def _likely(self) -> Parsed | None:
        """The column as numbers or dates, unless a sample shows it to be words, or it has two readings."""
        try:
            if self._mostly_dates:
                return self.as_seconds
            if (
                self.declared_numeric
                or self._plain_numbers
                or not self._sample
                or self._common(_NUMBERLIKE.fullmatch)
            ):
                return self.as_numbers
        except RuleTreeError as ambiguity:  # a fault only if the column is not to be taken as categories
            self._ambiguity = str(ambiguity)
        return None

    def _words(self) -> set[str]:
        return {text.strip().lower() for text in self.as_texts.texts if not grammar.is_missing(text)}

    def _only_booleans(self) -> bool:
        first = next(iter(self._sample), "").strip().lower()
        return first in grammar.BOOLEAN_WORDS and self._words() <= grammar.BOOLEAN_WORDS.keys()

    @lazy
    def _has_zero_led_codes(self) -> bool:
        if self._mostly_dates or self.declared_numeric:
            return False
        # Whatever starts with a zero, or with padding, sorts before "1".
        suspects = mask(pc.less(self.strings, scalar("1", self.strings.type))) & (self.as_numbers.values >= 0)
        texts = self.strings.filter(from_numpy(suspects)).unique().to_pylist() if suspects.any() else []
        return any(grammar.ZERO_LED_CODE.fullmatch(text.strip()) for text in texts)

    @lazy
    def _has_padded_amounts(self) -> bool:
        """Whether leading zeros only fill a fixed width, as in a mainframe's extract."""
        values = self.as_numbers.values
        spellings = pc.count_distinct(without_missing(self.distinct_strings)).as_py()
        is_serial = np.nanmax(values) - np.nanmin(values) + 1 == spellings == np.count_nonzero(values >= 0)
        if self.declared_categorical or suggests_a_code(self.name):
            return False
        is_amount = is_called_an_amount(self.name) or (spellings > _FEW_VALUES and not is_serial)
        return is_amount and spellings == len(np.unique(values[~np.isnan(values)]))

    def _unit(self) -> str | None:
        """The fault of measurements such as "12 kg". A few that repeat make good categories."""
        matches = (_WITH_UNIT.fullmatch(text.strip()) for text in self._sample)
        first = next(matches, None)
        if not first or not all(match and match[1] == first[1] for match in matches):
            return None
        if self.distinct <= min(_FEW_VALUES, max(3, self.known / 2)):
            return None
        return f"{self.cite(int(self.missing.argmin()))}. Move the unit from the cells to the column's name."

    def _by_text(self, parse: Callable[[Any, CellFormat], Parsed]) -> Parsed:
        codes, dictionary = self._coded
        try:
            values, strays, respelled, notation = parse(dictionary, self.row_source.notation)
        except AmbiguityError as doubt:
            row = int((codes == doubt.position).argmax())
            raise RuleTreeError(f"{self.cite(row)}, {doubt.way_out}") from None
        return Parsed(
            np.append(values, np.nan).take(codes),
            None if strays is None else np.append(strays, False).take(codes),
            None if respelled is None else int((codes == respelled).argmax()),
            notation,
        )
