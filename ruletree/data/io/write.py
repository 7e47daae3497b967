"""A table with columns added, written as CSV."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ruletree.data.cells.text import TextCells
from ruletree.data.table import Table
from ruletree.notices import warn

_TEXT = pa.large_string()


def as_text(values: Any) -> Any:
    """An array or Series as Arrow text, each value as Python prints it. Missing ones are null."""
    import pandas as pd

    codes, distinct = pd.factorize(values)
    return pa.array(map(str, distinct.tolist()), _TEXT).take(pa.array(codes, mask=codes < 0))


def to_csv(table: Table, added: Mapping[str, Any], separator: str = ",") -> bytes:
    """The table's cells as they came, then the `added` columns of Arrow text, which keep their names."""
    columns = {}
    for name in table.names:
        shown = name
        while shown in added or (shown != name and shown in table.names):
            shown = f"previous_{shown}"
        if shown != name:
            warn(f"{table.source} already has a column {name!r}, which is written as {shown!r}.")
        cells = table.cells(name)
        columns[shown] = cells.strings if isinstance(cells, TextCells) else pa.array(table.texts(name), _TEXT)
    columns.update(added)
    header = separator.join(_quoted(pa.array(columns.keys(), _TEXT), separator).to_pylist())
    fields = [_quoted(column.cast(_TEXT), separator) for column in columns.values()]
    lines = pc.binary_join_element_wise(*fields, pa.scalar(separator, _TEXT), null_handling="replace")
    return "\n".join([header, *lines.to_pylist(), ""]).encode()


def _quoted(cells: Any, separator: str) -> Any:
    """Quotes only where they are needed. Arrow's own writer puts them round all text, or none."""
    needed = pc.match_substring_regex(cells, f'["\r\n{separator}]')
    if not pc.any(needed).as_py():
        return cells
    quote, nothing = pa.scalar('"', _TEXT), pa.scalar("", _TEXT)
    doubled = pc.replace_substring(cells, '"', '""')
    return pc.if_else(needed, pc.binary_join_element_wise(quote, doubled, quote, nothing), cells)
