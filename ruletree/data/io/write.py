"""A table with columns added, written as CSV."""

import json
from collections.abc import Callable, Mapping
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletree.data.arrow import TEXT, from_numpy, from_texts, scalar
from ruletree.data.table import Table
from ruletree.notices import warn
from ruletree.schema import number_text


def as_text(values: Any, protect: Callable[[str], str]) -> Any:
    """An array or Series as Arrow text: values as Python prints them, and text through `protect`."""
    cells = values.tolist()
    known = (each for each in dict.fromkeys(cells) if each is not None and each == each)
    code_of = {each: code for code, each in enumerate(known)}
    codes = np.fromiter(map(code_of.get, cells, repeat(-1)), np.int64, len(cells))
    texts = (protect(each) if isinstance(each, str) else str(each) for each in code_of)
    return from_texts(texts).take(from_numpy(codes, nulls=codes < 0))


def to_csv(table: Table, added: Mapping[str, Any], separator: str = ",", rows: Any = None) -> bytes:
    """A file's cells as they came, then the `added` columns of Arrow text, which are empty beside a total.

    With the positions `rows`, only those are written.
    """
    given, names = table.as_given(), []
    for name in given.column_names:
        shown = name
        while shown in added or (shown != name and shown in table.names):
            shown = f"previous_{shown}"
        if shown != name:
            warn(f"{table.source} already has a column {name!r}, which is written as {shown!r}.")
        names.append(shown)
    beside_total = pa.nulls(len(given) - len(table), TEXT)
    columns = [
        *map(_written, given.columns),
        *(pa.chunked_array([each, beside_total]) for each in added.values()),
    ]
    header = separator.join(_quoted(from_texts([*names, *added]), separator).to_pylist())
    fields = [_quoted(column if rows is None else column.take(rows), separator) for column in columns]
    lines = pc.binary_join_element_wise(*fields, scalar(separator), null_handling="replace")
    return "\n".join([header, *lines.to_pylist(), ""]).encode()


def _written(column: Any) -> Any:
    """An Arrow column of any type as text that loses nothing."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _written(column.cast(kind.value_type))
    if types.is_string(kind) or types.is_large_string(kind) or types.is_integer(kind) or types.is_date(kind):
        return column.cast(TEXT)
    if types.is_timestamp(kind) or types.is_duration(kind):
        times = column.to_pandas()  # which shows as many digits as the column needs, down to nanoseconds
        return pa.array(times.astype(str).tolist(), TEXT, mask=times.isna().to_numpy())
    if types.is_float32(kind):
        column = column.cast(TEXT).cast(pa.float64())  # its own shortest digits
    return pa.array(map(_value_text, column.to_pylist()), TEXT)


def _value_text(value: Any) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_value_text)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _quoted(cells: Any, separator: str) -> Any:
    """Quotes only where they are needed. Arrow's own writer puts them round all text, or none."""
    needed = pc.match_substring_regex(cells, f'["\r\n{separator}]')
    if not pc.any(needed).as_py():
        return cells
    quote, nothing = scalar('"'), scalar("")
    doubled = pc.replace_substring(cells, '"', '""')
    return pc.if_else(needed, pc.binary_join_element_wise(quote, doubled, quote, nothing), cells)
