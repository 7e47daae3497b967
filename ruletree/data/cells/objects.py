"""A column of Python objects, or a pandas categorical. Each object means what its text means."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ruletree.data.cells.base import Cells, Distinct, RowSource, cell_text, lazy
from ruletree.data.cells.text import TextCells
from ruletree.data.parse import numbers
from ruletree.data.parse.common import Parsed


class ObjectCells(TextCells):
    """A column as `objects[codes]`, where -1 is missing. The objects are in order of first appearance."""

    def __init__(
        self,
        name: str,
        row_source: RowSource,
        codes: NDArray[Any],
        objects: list[Any],
        declared_categorical: bool,
    ) -> None:
        Cells.__init__(self, name, row_source)
        self._objects, self.declared_categorical = objects, declared_categorical
        self.as_texts = Distinct(codes, [*map(cell_text, objects), ""])

    @staticmethod
    def of_codes(
        name: str, row_source: RowSource, codes: NDArray[Any], objects: list[Any], declared: bool
    ) -> Cells:
        """From objects in any order, of which some may not occur."""
        present = pd.unique(codes)
        present = present[present >= 0]
        renumbered = np.full(len(objects) + 1, -1)
        renumbered[present] = np.arange(len(present))
        return ObjectCells(
            name, row_source, renumbered.take(codes), [objects[code] for code in present], declared
        )

    def __len__(self) -> int:
        return len(self.as_texts.codes)

    def take(self, rows: NDArray[np.int64], row_source: RowSource) -> Cells:
        part = self.of_codes(
            self.name, row_source, self.as_texts.codes[rows], self._objects, self.declared_categorical
        )
        part.declared_order = self.declared_order
        return part

    def emptied(self, rows: NDArray[np.bool_]) -> Cells:
        codes = np.where(rows, -1, self.as_texts.codes)
        return self.of_codes(self.name, self.row_source, codes, self._objects, self.declared_categorical)

    def _strings_with(self, decimal_mark: str | None) -> Any:
        """An object that is a number stays that number, however the text beside it is spelt."""
        if decimal_mark != ",":
            return self.strings
        codes, texts = self.as_texts
        spelt = [
            text if isinstance(value, str) else text.replace(".", ",")
            for value, text in zip(self._objects, texts, strict=False)
        ]
        return pa.array(spelt, pa.large_string()).take(pa.array(codes, mask=codes < 0))

    def text(self, row: int) -> str:
        return Cells.text(self, row)

    def original(self, code: int) -> Any:
        value = self._objects[code]
        value = value.item() if isinstance(value, np.generic) else value
        return value if isinstance(value, int | float) else super().original(code)

    @lazy
    def strings(self) -> Any:
        codes, dictionary = self._coded
        return dictionary.take(pa.array(codes, mask=codes < 0))

    @lazy
    def _coded(self) -> tuple[NDArray[Any], Any]:
        return self.as_texts.codes, pa.array(self.as_texts.texts[:-1], pa.large_string())

    @lazy
    def _plain_numbers(self) -> Parsed | None:
        parsed = None if self._opens_with_words else numbers.plain(self._coded[1], self.row_source.notation)
        if parsed is None or parsed.respelled is not None:
            return None
        return Parsed(self.as_texts.spread(np.append(parsed.values, np.nan)))
