"""Column profiling in an engine, as the summaries that `data.infer.column_roles` reads.

Plain numbers and dates are read by the engine. Any other column's different values come back and are read
as a table in memory is, so both agree on types, missing values and spellings.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.base import Cells, RowSource, TypedCells
from ruletree.data.cells.missing_markers import with_markers
from ruletree.data.cells.summary import Content
from ruletree.data.cells.text import TextCells
from ruletree.data.parse import grammar
from ruletree.data.parse.common import CellFormat
from ruletree.database.engines.base import Engine, Relation, StorageType
from ruletree.database.rows import where
from ruletree.errors import RuleTreeError
from ruletree.schema import Column, Kind
from ruletree.sql.cell_readers import NUMBER_PATTERN
from ruletree.sql.quoting import Type
from ruletree.text import listing

_CELLS_TO_JUDGE_BY = 200_000
_FEW_INTEGERS = 100
_FIRST_ROWS = 1_000
_NUMBER = f"{NUMBER_PATTERN}|^[+-]?[Ii]nf(inity)?$"


class _Somewhere(RowSource):
    def location(self, row: int) -> str:
        return "in some row"


@dataclass(frozen=True)
class Scan:
    """The rows of a relation that pass some tests."""

    engine: Engine
    relation: Relation
    notation: CellFormat
    tests: tuple[str, ...] = ()

    @property
    def sql(self) -> str:
        return f"FROM {self.relation.sql} t{where(self.tests)}"

    @property
    def row_source(self) -> RowSource:
        return _Somewhere(self.relation.name, self.notation, self.relation.is_text_file)


class CellRules(NamedTuple):
    """How one column is read: by the options in training, and afterwards as the model's column `learned`."""

    markers: tuple[str, ...] = ()
    numeric: bool = False
    learned: Column | None = None

    @staticmethod
    def of(column: Column) -> CellRules:
        """Categories come back as they are, and their markers are found among them."""
        return CellRules(column.missing_markers if column.is_ordered else (), learned=column)


class NumericSummary(NamedTuple):
    """Of a column's cells that the engine reads as numbers; of dates, as seconds."""

    filled: int  # all the cells that are not missing values
    numbers: int
    lowest: float
    highest: float
    has_fractions: bool  # of a day, among dates
    has_zero_led_codes: bool
    has_points: bool  # in text


class Listed(NamedTuple):
    """A column's different values, NULL apart. Past the limit on categories, only so many of them."""

    key: str
    literals: list[str]
    rows: NDArray[np.int64]
    cells: Cells

    @property
    def is_whole(self) -> bool:
        return len(self.rows) <= limits.CATEGORIES


@dataclass(eq=False)
class SqlSummary:
    """A `Summary`. `profile_columns` makes them, many in one pass."""

    scan: Scan
    name: str
    stored: StorageType
    rules: CellRules = field(default_factory=CellRules)
    rows: int = 0
    numeric: NumericSummary = field(init=False)
    declared_categorical = False

    @property
    def cell(self) -> str:
        """NULL for a missing marker."""
        engine, dialect, markers = self.scan.engine, self.scan.engine.dialect, self.rules.markers
        cell, tests = f"t.{dialect.quote(self.name)}", []
        compared, kind = cell, Kind.NUMBER
        if self.stored is StorageType.MOMENT:
            compared, kind = engine.seconds(cell, is_text=False), Kind.TIMESTAMP
        elif self.stored is StorageType.TEXT and markers:
            compared = dialect.number_or_null.format(text := dialect.trimmed(cell))
            tests.append(dialect.among(dialect.exact_text.format(text), list(map(dialect.string, markers))))
        if (values := grammar.split_markers(markers, kind)[1]) and self.stored is not StorageType.BOOLEAN:
            tests.append(dialect.among(compared, list(map(engine.number, values))))
        return f"(CASE WHEN {' OR '.join(tests)} THEN NULL ELSE {cell} END)" if tests else cell

    @property
    def missing_markers(self) -> tuple[str, ...]:
        return self.rules.markers if self.value is not None else self.listed.cells.missing_markers

    @property
    def as_number(self) -> str:
        """NULL for a missing value, and for text that is not a plain number."""
        engine, dialect, cell = self.scan.engine, self.scan.engine.dialect, self.cell
        if self.stored is StorageType.TEXT:
            is_number = engine.matches.format(text := dialect.trimmed(cell), dialect.string(_NUMBER))
            return f"CASE WHEN {is_number} THEN {dialect.cast(text, Type.DOUBLE)} END"
        if self.stored is StorageType.BOOLEAN:
            return f"CASE WHEN {cell} THEN {engine.number(1)} WHEN NOT {cell} THEN {engine.number(0)} END"
        if self.stored is StorageType.MOMENT:
            return engine.seconds(cell, is_text=False)
        return dialect.number(cell) if self.stored is StorageType.DECIMAL else dialect.native_number(cell)

    @property
    def as_stored(self) -> str:
        """Text or an integer as it is, and anything else as a number."""
        dialect = self.scan.engine.dialect
        if self.stored is StorageType.TEXT:
            return dialect.exact_text.format(dialect.text(self.cell))
        return self.cell if self.stored is StorageType.INTEGER else self.as_number

    @cached_property
    def value(self) -> str | None:
        """Each cell as a number, or as seconds, if the engine can read them all."""
        engine, numeric = self.scan.engine, self.numeric
        if self.stored in (StorageType.FLOAT, StorageType.INTEGER) and numeric.numbers == numeric.filled:
            return engine.dialect.cast(self.cell, Type.DOUBLE)  # there is no NaN to look out for
        if self.stored is not StorageType.TEXT:
            return self.as_number
        if self._is_plain_text_of_numbers:
            return engine.dialect.number(self.cell)
        cells = self.listed.cells
        is_dated = cells.content in (Content.DATE, Content.TIMESTAMP)
        if (
            is_dated
            and cells.as_seconds.respelled is None
            and set(cells.missing_markers) <= set(self.rules.markers)
        ):
            dated = _Dated(self.scan, self.name, self.stored, self.rules)
            _measure([dated])
            self.numeric = dated.numeric
            return dated.as_number
        return None

    @property
    def _is_plain_text_of_numbers(self) -> bool:
        numeric, learned = self.numeric, self.rules.learned
        notation = self.scan.notation if learned is None else self.scan.notation.under(learned)
        if not 0 < numeric.numbers == numeric.filled or (numeric.has_points and notation.points_are_doubtful):
            return False
        may_be_codes = numeric.has_zero_led_codes and not numeric.has_fractions
        is_number = learned is not None and learned.kind is Kind.NUMBER
        return not may_be_codes or is_number or self.listed.cells.content is Content.NUMBER

    @cached_property
    def content(self) -> Content:
        is_dated = self.stored is StorageType.MOMENT or (
            self.stored is StorageType.TEXT and not self._is_plain_text_of_numbers
        )
        if self.value is None:
            return self._judged.content if self.listed.is_whole else Content.TEXT
        if not self.numeric.numbers:
            return Content.EMPTY
        if is_dated:
            return Content.TIMESTAMP if self.numeric.has_fractions else Content.DATE
        return Content.BOOLEAN if self.stored is StorageType.BOOLEAN else Content.NUMBER

    @cached_property
    def known(self) -> int:
        if self.value is not None:
            return self.numeric.numbers
        return (
            int(self.listed.rows[~self.listed.cells.missing].sum())
            if self.listed.is_whole
            else self.numeric.filled
        )

    @cached_property
    def distinct(self) -> int:
        if self.value is None and self.listed.is_whole:
            return self.listed.cells.distinct
        if self.stored is StorageType.INTEGER and self.numeric.highest - self.numeric.lowest < _FEW_INTEGERS:
            return len(self.listed.rows)  # classes and codes are listed in any case
        dialect = self.scan.engine.dialect
        key = self.value or f"CASE WHEN {dialect.is_filled(self.cell)} THEN {dialect.trimmed(self.cell)} END"
        sql = f"SELECT COUNT(k) AS v FROM (SELECT DISTINCT {key} AS k {self.scan.sql}) different"
        return int(self.scan.engine.numbers(sql)[0, 0])

    @property
    def whole(self) -> bool:
        if self.value is None:
            return self.listed.is_whole and self.listed.cells.whole
        return self.content is Content.NUMBER and not self.numeric.has_fractions and self.is_finite

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite([self.numeric.lowest, self.numeric.highest]).all())

    @property
    def span(self) -> tuple[float, float]:
        return self.listed.cells.span if self.value is None else (self.numeric.lowest, self.numeric.highest)

    @property
    def examples(self) -> list[str]:
        return self.listed.cells.examples

    @property
    def counts_rows(self) -> bool:
        lowest, engine, relation = self.numeric.lowest, self.scan.engine, self.scan.relation
        if self.value is None or not self.whole or self.rows < 3 or self.known < self.rows:
            return False
        (first,) = engine.numbers(f"SELECT {self.as_number} AS v FROM {relation.sql} t LIMIT {_FIRST_ROWS}")
        runs_up = first[0] in (0, 1) and lowest >= first[0] and (np.diff(first) == 1).all()
        has_holes = self.numeric.highest - lowest + 1 > self.rows and not self.scan.tests
        return bool(runs_up and not has_holes and self.distinct == self.rows)

    @cached_property
    def stray(self) -> str | None:
        if self.value is not None:
            return None
        if self.listed.is_whole or self._judged.content is Content.TEXT:
            return self._judged.stray
        return (
            f"Column {self.name!r} of {self.scan.relation.name} has too many values, such as "
            f"{listing([self._judged.text(0)])}, for their spelling to be read in the engine. "
            "Convert it to plain numbers or dates, as a query can."
        )

    @cached_property
    def _judged(self) -> Cells:
        """The values about as often as they occur, for how rare a word among numbers is matters."""
        rows, cells = self.listed.rows, self.listed.cells
        copies = np.ceil(rows * min(1.0, _CELLS_TO_JUDGE_BY / max(rows.sum(), 1))).astype(np.int64)
        return cells.take(np.repeat(np.arange(len(rows)), copies), replace(cells.row_source, is_file=False))

    @cached_property
    def listed(self) -> Listed:
        return self.list_values(first_seen=False)

    def list_values(self, first_seen: bool) -> Listed:
        """In order of first appearance, or else with words before numbers: those are the ones to show."""
        engine, dialect, is_text = self.scan.engine, self.scan.engine.dialect, self.stored is StorageType.TEXT
        key, order = self.as_stored, "k"
        if first_seen:
            order = "MIN(p)"
        elif is_text and self.numeric.numbers:
            order = f"{engine.matches.format('TRIM(k)', dialect.string(_NUMBER))}, k"
        keyed = f"SELECT {key} AS k{f', {self.scan.relation.position} AS p' * first_seen} {self.scan.sql}"
        found = engine.rows(
            f"SELECT k, COUNT(*) FROM ({keyed}) keyed WHERE k IS NOT NULL\n"
            f"GROUP BY k ORDER BY {order} LIMIT {limits.CATEGORIES + 1}"
        )
        values, rows = [row[0] for row in found], np.array([row[1] for row in found], np.int64)
        if is_text:
            cells: Cells = TextCells(self.name, self.scan.row_source, pa.array(values, pa.string()))
            if self.rules.learned is None:
                cells = with_markers(cells, self.rules.markers, self.rules.numeric)
            else:
                cells = cells.spelt_as(self.rules.learned)
            cells.repeats = rows
            return Listed(key, list(map(dialect.string, values)), rows, cells)
        typed: Any = np.array(values, None if self.stored is StorageType.INTEGER and values else np.float64)
        if self.stored in (StorageType.BOOLEAN, StorageType.MOMENT):
            typed = (
                typed > 0 if self.stored is StorageType.BOOLEAN else typed.astype(np.int64).astype("M8[s]")
            )
        literals = list(map(str if self.stored is StorageType.INTEGER else engine.number, values))
        return Listed(
            key, literals, rows, TypedCells(self.name, self.scan.row_source, typed).marked(self.rules.markers)
        )

    def is_known(self) -> str:
        """A test that a cell is not a missing value."""
        if self.value is not None:
            return f"{self.value} IS NOT NULL"
        listed = self.listed
        missing = [
            literal
            for literal, is_missing in zip(listed.literals, listed.cells.missing, strict=True)
            if is_missing
        ]
        return (
            self.scan.engine.dialect.among(listed.key, missing, True)
            if missing
            else f"{self.cell} IS NOT NULL"
        )


class _Dated(SqlSummary):
    """A column of text that holds ISO 8601 dates."""

    @property
    def as_number(self) -> str:
        return self.scan.engine.seconds(self.cell, is_text=True)


def profile_columns(
    scan: Scan, stored: dict[str, StorageType], rules: Mapping[str, CellRules]
) -> dict[str, SqlSummary]:
    profiles = [SqlSummary(scan, name, kind, rules.get(name, CellRules())) for name, kind in stored.items()]
    for each in profiles:
        if each.stored is StorageType.NESTED:
            raise RuleTreeError(
                f"Column {each.name!r} of {scan.relation.name} holds containers. Leave it out with --ignore."
            )
    for start in range(0, len(profiles), scan.engine.most_profiled):
        _measure(profiles[start : start + scan.engine.most_profiled])
    return {each.name: each for each in profiles}


def _measure(profiles: Sequence[SqlSummary]) -> None:
    scan = profiles[0].scan
    engine, dialect, values, totals = scan.engine, scan.engine.dialect, [], []
    for at, each in enumerate(profiles):
        is_text, value = each.stored is StorageType.TEXT, f"v{at}"
        filled = dialect.is_filled(each.cell) if is_text else f"{each.cell} IS NOT NULL"
        zero_led = engine.matches.format(dialect.trimmed(each.cell), f"'^{grammar.ZERO_LED_CODE.pattern}$'")
        values += [
            f"{each.as_number} AS {value}",
            f"{filled} AS f{at}",
        ]
        values += [f"{zero_led} AS z{at}", f"{dialect.text(each.cell)} LIKE '%.%' AS p{at}"] * is_text
        units = (
            f"{value} / {grammar.SECONDS_PER_DAY}"
            if each.stored is StorageType.MOMENT or isinstance(each, _Dated)
            else value
        )
        can_be_fraction = each.stored not in (StorageType.INTEGER, StorageType.BOOLEAN)
        totals += [_counted(f"f{at}"), f"COUNT({value})", f"MIN({value})", f"MAX({value})"]
        totals += [
            _counted(f"{units} <> FLOOR({units})") if can_be_fraction else "0",
            *(_counted(f"{test}{at}") if is_text else "0" for test in "zp"),
        ]
    named = (f"{total} AS a{at}" for at, total in enumerate(totals))
    cells = f"SELECT {', '.join(values)}\n{scan.sql}{engine.barrier}"
    found = engine.numbers(f"SELECT COUNT(*) AS r, {', '.join(named)}\nFROM ({cells}) cells")[:, 0]
    for each, line in zip(profiles, found[1:].reshape(-1, 7).tolist(), strict=True):
        each.rows = int(found[0])
        each.numeric = NumericSummary(
            int(line[0]), int(line[1]), line[2], line[3], *(count > 0 for count in line[4:])
        )


def _counted(test: str) -> str:
    return f"COUNT(CASE WHEN {test} THEN 1 END)"
