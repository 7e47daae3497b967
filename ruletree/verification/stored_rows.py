"""Trial rows as a table of given types could hold them, for SQL that was written for those types."""

from datetime import timedelta
from math import inf
from typing import Any

import numpy as np

from ruletree.data.dataset import Floats
from ruletree.data.parse import grammar
from ruletree.schema import Column, Kind
from ruletree.sql.column_types import NUMERIC, Stored, StoredColumn, TableTypes
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Type
from ruletree.sql.singles import highest_single, printed_digits, single_as_read
from ruletree.sql.typed_operands import truth_values
from ruletree.verification.trial import Trial, TrialTable, typed_cells

_LARGEST = 1e12
_MICROSECOND_DIGITS = 6


def stored_table(trial: Trial, dialect: Dialect, types: TableTypes) -> tuple[TrialTable, Floats]:
    """The rows, and their encoded values. A value moves to the nearest of its type, on its side of a cut."""
    values, cuts = trial.values.copy(), trial.fitted.predictor.thresholds()
    form = TrialTable(trial.typed.rows, {}, {})
    for at, column in trial.columns.items():
        source = types.get(column.name) or StoredColumn(column.name, "", Stored.OTHER)
        cells, type, own = list(trial.typed.columns[column.name]), trial.typed.types[column.name], values[at]
        if not source.nullable and None in cells:
            absent = np.array([cell is None for cell in cells])
            own[absent] = 0
            cells = np.where(
                absent, np.array(typed_cells(column, own), object), np.array(cells, object)
            ).tolist()
        if source.stored is Stored.BOOLEAN:
            false, true = truth_values(column)
            truths = own > min(cuts[column.name], default=0) if column.is_ordered else own == true
            cells = [
                None if cell is None else truth for cell, truth in zip(cells, truths.tolist(), strict=True)
            ]
            own[:], type = [np.nan if cell is None else (false, true)[cell] for cell in cells], Type.BOOLEAN
        elif column.kind is Kind.BOOLEAN and source.stored in NUMERIC:
            cells, type = [None if cell is None else float(cell) for cell in cells], Type.DOUBLE
        elif column.kind is Kind.NUMBER and source.stored in (*NUMERIC, Stored.INTERVAL):
            cells, type = _stored_numbers(own, dialect, source, cuts[column.name]), Type.DOUBLE
            _mark_missing(column, own)
            if source.stored is Stored.INTERVAL:
                cells = [None if cell is None else timedelta(seconds=cell) for cell in cells]
                type = Type.INTERVAL
        elif column.kind is Kind.TIMESTAMP and source.stored is Stored.DATE:
            own -= own % timedelta(days=1).total_seconds()
            cells = typed_cells(column, own)
        form.columns[source.name], form.types[source.name] = cells, type
    return form, values


def _stored_numbers(values: Floats, dialect: Dialect, source: StoredColumn, cuts: set[float]) -> list[Any]:
    """`values` become what the model reads."""
    is_above = np.isin(np.nextafter(values, -inf), list(cuts))
    stored = values
    if source.stored is Stored.SINGLE:
        digits, stored = printed_digits(dialect.single_digits, cuts), values.copy()
        for row in np.flatnonzero(~np.isnan(values)):
            below = np.float32(highest_single(float(values[row].clip(-_LARGEST, _LARGEST)), digits))
            stored[row] = np.nextafter(below, np.float32(inf)) if is_above[row] else below
            values[row] = single_as_read(float(stored[row]), digits)
    elif source.stored in (Stored.INTEGER, Stored.DECIMAL, Stored.INTERVAL):
        unit = 10.0 ** (_MICROSECOND_DIGITS if source.stored is Stored.INTERVAL else source.scale)
        scaled = values.clip(-_LARGEST / unit * 1e3, _LARGEST / unit * 1e3) * unit
        nearest = np.round(scaled)
        values[:] = (nearest - (nearest / unit > values) + (is_above & (nearest / unit != values))) / unit
    return [None if cell != cell else cell for cell in stored.tolist()]


def _mark_missing(column: Column, values: Floats) -> None:
    values[np.isin(values, grammar.split_markers(column.missing_markers, column.kind)[1])] = np.nan
