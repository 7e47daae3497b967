"""The rows that exports are tried on, each in two forms: properly typed, and all text."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import count, cycle, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.cells.base import Cells
from ruletree.data.cells.text import TextCells
from ruletree.data.encode import encode, locate
from ruletree.data.parse import grammar
from ruletree.data.parse.categories import category_lookup
from ruletree.data.table import Table
from ruletree.model.fitted import Fitted
from ruletree.schema import EPOCH, Column, Kind
from ruletree.sql.quoting import TYPE_OF_KIND, Type
from ruletree.verification.edge_cases import boundary_rows
from ruletree.verification.outputs import model_outputs

# Of a larger table, every row is tried typed, and this many as text too.
_MOST_TEXT_ROWS = 20_000


@dataclass(frozen=True)
class TrialTable:
    """Some of the trial's rows, as cells."""

    rows: NDArray[np.int64]
    columns: dict[str, list[Any]]
    types: dict[str, Type]

    def in_parts(self, most_cells: int | None) -> Iterator["TrialTable"]:
        step = len(self.rows) if most_cells is None else max(1, most_cells // (len(self.columns) + 1))
        for start in range(0, len(self.rows), step):
            part = slice(start, start + step)
            yield TrialTable(
                self.rows[part], {name: cells[part] for name, cells in self.columns.items()}, self.types
            )


class Trial:
    """The table's rows, then the generated ones."""

    def __init__(self, fitted: Fitted, table: Table | None) -> None:
        self.fitted, self.table = fitted, table
        self.given = 0 if table is None else len(table)
        used = fitted.predictor.used_columns
        self.values = boundary_rows(fitted)
        for at in used:
            if (column := fitted.schema.columns[at]).is_ordered:
                marked = grammar.split_markers(column.missing_markers, column.kind)[1]
                self.values[at, np.isin(self.values[at], marked)] = np.nan
        self.names: dict[int, str] = {}
        if table is not None:
            self.names = locate(table, fitted.schema, used)
            self.values = np.hstack([encode(table, fitted.schema, used), self.values])
        self.columns = {at: fitted.schema.columns[at] for at in used}
        self.typed, self.text = self._typed(), self._text()
        self.outputs = model_outputs(fitted, self.values)

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def expected(self, form: TrialTable) -> dict[str, NDArray[Any]]:
        return {name: values[form.rows] for name, values in self.outputs.items()}

    def location(self, row: int) -> str:
        if self.table is None or row >= self.given:
            return f"generated row {row - self.given + 1}"
        return f"{self.table.source}, {self.table.row_source.location(row)}"

    def _typed(self) -> TrialTable:
        columns = {}
        for at, column in self.columns.items():
            cells = typed_cells(column, self.values[at])
            if column.kind in (Kind.TEXT, Kind.CODE) and not column.has_other:
                missing = self.given + np.flatnonzero(np.isnan(self.values[at, self.given :]))
                for row, cell in zip(missing.tolist(), cycle([None, *_unseen(column)])):
                    cells[row] = cell
            if column.kind is Kind.TEXT and self.table is not None:
                cells[: self.given] = [text or None for text in self.table.texts(self.names[at])]
            columns[column.name] = cells
        types = {column.name: TYPE_OF_KIND[column.kind] for column in self.columns.values()}
        return TrialTable(np.arange(len(self)), columns, types)

    def _text(self) -> TrialTable:
        given = np.linspace(0, self.given - 1, min(self.given, _MOST_TEXT_ROWS)).round().astype(np.int64)
        part = self.table if self.table is None or len(given) == self.given else self.table.take(given)
        columns = {
            column.name: ([] if part is None else _as_they_stand(part.cells(self.names[at]), column))
            + _spelled_cells(column, self.values[at, self.given :])
            for at, column in self.columns.items()
        }
        rows = np.concatenate([given, np.arange(self.given, len(self))])
        return TrialTable(rows, columns, dict.fromkeys(columns, Type.TEXT))


def _as_they_stand(cells: Cells, column: Column) -> list[str]:
    """Text as it came. A stored number has no spelling of its own, and gets the model's decimal mark."""
    codes, texts = cells.spelt_as(column).as_texts
    if column.decimal_mark == "," and (
        not isinstance(cells, TextCells) or cells.row_source.notation.has_stored_numbers
    ):
        texts = [text.replace(".", ",") if grammar.NUMBER.fullmatch(text) else text for text in texts]
    return [texts[code] for code in codes.tolist()]


def typed_cells(column: Column, values: NDArray[np.float64]) -> list[Any]:
    missing = np.isnan(values)
    whole = np.where(missing, 0, values)
    if column.kind is Kind.NUMBER:
        cells = values.astype(object)
    elif column.is_ordered:
        cells = whole.astype(np.int64).astype("M8[D]" if column.kind is Kind.DATE else "M8[s]").astype(object)
    else:
        read: Any = {Kind.TEXT: str, Kind.CODE: float, Kind.BOOLEAN: "true".__eq__}[column.kind]
        cells = np.array([*map(read, column.listed_categories), None], object)[whole.astype(np.intp)]
        if column.has_other:
            others = np.flatnonzero(values == len(column.listed_categories))
            cells[others] = list(islice(cycle(_unseen(column)), len(others)))
    cells[missing] = None
    return list(cells)


def _unseen(column: Column) -> list[Any]:
    """Values that are not among the categories, though a careless comparison would find them there."""
    if column.kind is Kind.CODE:
        return [column.unlisted_code]
    listed = column.listed_categories
    lookup = category_lookup(column)
    changes = (str.swapcase, "{}\t".format, lambda text: text.replace("i", "İ").replace("k", "\u212a"))
    alike = [change(each) for each in listed[:3] for change in changes]
    alike = [text for text in alike if lookup.code(text) is None and lookup.key(text) not in lookup.markers]
    new = next(text for text in map("(unseen {})".format, count(1)) if lookup.code(text) is None)
    return [new, *alike]


def _spelled_cells(column: Column, values: NDArray[np.float64]) -> list[str | None]:
    """As a file might hold them: some padded, and missing values in all their spellings."""
    words = [] if column.kind is Kind.TEXT else [word.upper() for word in grammar.MISSING_WORDS]
    if column.kind is Kind.TEXT:
        words += column.missing_markers
    elif column.is_ordered:
        words += grammar.split_markers(column.missing_markers, column.kind)[0]
    unseen = [] if column.is_ordered or column.kind is Kind.BOOLEAN else list(map(str, _unseen(column)))
    missing = cycle([None, "", " ", "?", *words, *([] if column.has_other else unseen)])
    other_code = len(column.listed_categories) if column.has_other else None
    others = cycle([*unseen, "(no number)"] if column.kind is Kind.CODE else unseen)
    forms = cycle(["{}", " {}", "{}", "{}  ", "{}"])
    return [
        next(missing)
        if value != value
        else next(forms).format(next(others) if value == other_code else _spelled(column, value, row))
        for row, value in enumerate(values.tolist())
    ]


def _spelled(column: Column, value: float, row: int) -> str:
    text = column.show(value)
    if column.kind is Kind.TEXT and column.ignores_case:
        recased = (text, text.upper(), text.lower())[row % 3]
        return recased if category_lookup(column).code(recased) == value else text
    if column.kind is Kind.NUMBER:
        return text.replace(".", column.decimal_mark or ".")
    if column.kind is Kind.BOOLEAN:
        return (text, text.title(), text.upper(), str(int(value)))[row % 4]
    if column.kind is Kind.DATE:
        return text + ("", " 00:00:00", "T23:59:59")[row % 3]
    if column.kind is Kind.TIMESTAMP:
        east = (EPOCH + timedelta(seconds=value, hours=8)).isoformat()
        return (text, f"{text}.9999", f"{east}+08:00")[row % 3]
    return text
