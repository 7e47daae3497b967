"""Tables that are already in memory: DataFrames, arrays, records and Arrow data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ruletree.data.cells.base import Cells, RowSource, TypedCells, cell_text
from ruletree.data.cells.objects import ObjectCells
from ruletree.data.cells.text import TextCells
from ruletree.data.names import positional_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError


def table_in_memory(data: Any, row_source: RowSource) -> Table:
    try:
        frame, named = _frame(data)
    except (ValueError, TypeError) as error:
        raise RuleTreeError(
            f"Cannot read this {type(data).__name__} as a table ({str(error).rstrip('.')}). "
            "Give a DataFrame, a path, a 2-D array or a list of dicts."
        ) from None
    labels = frame.columns.tolist()
    names = list(map(str, labels)) if named else positional_names(len(labels))

    def cells(at: int) -> Cells:
        by_label = isinstance(labels[at], str) and frame.columns.is_unique  # twice as quick as by position
        return _cells(names[at], row_source, frame[labels[at]] if by_label else frame.iloc[:, at])

    return Table(names, len(frame), row_source, cells, lambda: frame, named)


def frame_of_arrow(table: Any) -> Any:
    return without_index(table).to_pandas(date_as_object=False, split_blocks=True)


def without_index(table: Any) -> Any:
    """Without pandas' own metadata, a saved index that has a name is a column like any other."""
    kept = [at for at, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    return table.select(kept).replace_schema_metadata()


def _frame(data: Any) -> tuple[Any, bool]:
    """The data as a DataFrame, and whether its columns came with names."""
    if isinstance(data, pd.DataFrame):
        return data, True
    if isinstance(data, pd.Series):
        data = data.to_dict()
    if isinstance(data, Mapping):
        one_row = not any(map(pd.api.types.is_list_like, data.values()))
        return pd.DataFrame([dict(data)] if one_row else dict(data)), True
    if hasattr(data, "__arrow_c_stream__"):
        return frame_of_arrow(pa.table(data)), True
    if hasattr(data, "toarray"):
        raise TypeError("it is sparse")
    if isinstance(data, np.ndarray):
        if data.ndim != 2 and data.dtype.names is None:
            raise ValueError(f"it has {data.ndim} dimension{'s' * (data.ndim != 1)}")
        return pd.DataFrame(data, copy=False), data.dtype.names is not None
    if not pd.api.types.is_list_like(data):
        raise TypeError("it has no rows")
    rows = list(data)
    if rows and all(isinstance(row, Mapping) for row in rows):
        return pd.DataFrame([dict(row) for row in rows]), True
    if len({len(row) if pd.api.types.is_list_like(row) else 0 for row in rows} | {0}) > 2 or not all(
        map(pd.api.types.is_list_like, rows)
    ):
        raise ValueError("its rows are not lists of one length")
    return pd.DataFrame(rows), bool(rows) and hasattr(rows[0], "_fields")


def _cells(name: str, row_source: RowSource, series: Any) -> Cells:
    kind = series.dtype
    if isinstance(kind, np.dtype) and kind.kind in "biufM":
        return TypedCells(name, row_source, series.to_numpy().astype(kind.newbyteorder("="), copy=False))
    if isinstance(kind, pd.CategoricalDtype):
        cells = ObjectCells.of_codes(name, row_source, series.array.codes, kind.categories.tolist(), True)
        cells.declared_order = tuple(map(cell_text, kind.categories.tolist())) if kind.ordered else ()
        return cells
    if isinstance(kind, pd.StringDtype):
        return TextCells(name, row_source, pa.array(series.array))
    if kind.kind in "iuf":
        complete = kind.kind != "f" and not series.hasnans
        return TypedCells(
            name,
            row_source,
            series.to_numpy(np.int64) if complete else series.to_numpy(float, na_value=np.nan),
        )
    if kind.kind == "M":
        return TypedCells(
            name, row_source, pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy("M8[us]")
        )
    if kind.kind in "cm":
        way_out = (
            "Turn it into numbers, as with .dt.total_seconds()" if kind.kind == "m" else "Split it in two"
        )
        raise RuleTreeError(f"Column {name!r} holds {kind} values. {way_out}, or leave it out with `ignore`.")
    try:
        codes, objects = pd.factorize(series.to_numpy(object))
    except TypeError:
        raise RuleTreeError(
            f"Column {name!r} holds containers. Give each cell one value, or leave it out with `ignore`."
        ) from None
    return ObjectCells(name, row_source, codes, objects.tolist(), False)
