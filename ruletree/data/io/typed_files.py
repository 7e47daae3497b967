"""Files whose columns have types: Parquet, Stata, SAS and SPSS."""

from dataclasses import replace
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ruletree.data.cells.base import RowSource
from ruletree.data.io import memory_limit
from ruletree.data.io.frames import frame_of_arrow, table_in_memory, without_index
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError


def read_parquet(stream: IO[bytes], row_source: RowSource) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(stream)
        about = file.metadata
        stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        memory_limit.require_room(
            row_source.name, memory_limit.needed_for(stored, about.num_rows * about.num_columns)
        )
        columns = without_index(file.read())
        frame = frame_of_arrow(columns)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeError, OSError) as error:
        raise RuleTreeError(
            f"{row_source.name} is a damaged Parquet file: {str(error).splitlines()[0]}"
        ) from None
    table = _table(frame, row_source)
    table.as_given = lambda: columns
    return table


def read_statistical(
    stream: IO[bytes], package: str, function: str, encoding: str | None, row_source: RowSource
) -> Table:
    """A file of the statistical `package`, by pyreadstat's `function`."""
    try:
        import pyreadstat
    except ImportError:
        raise RuleTreeError(
            f"{row_source.name} is a {package} file, which needs the package pyreadstat. "
            "In ruletree's checkout, run: pip install '.[stats]'"
        ) from None
    read = getattr(pyreadstat, function)
    try:
        _, about = read(stream, metadataonly=True, encoding=encoding)
        needed = memory_limit.needed_for(stream.seek(0, 2), (about.number_rows or 0) * about.number_columns)
        memory_limit.require_room(row_source.name, needed, in_duckdb=False)
        stream.seek(0)
        frame, about = read(stream, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        is_encoding = isinstance(error, UnicodeError) or "encoding" in str(error) or "charset" in str(error)
        way_out = "Give its --encoding, such as cp1252" if is_encoding else "Save it again, or as CSV"
        raise RuleTreeError(
            f"Cannot read the {package} file {row_source.name}: {str(error).rstrip('.')}. {way_out}."
        ) from None
    for name, labels in about.variable_value_labels.items():
        # Labels for only some values, such as 99 for "refused", leave a column one of numbers.
        if name in frame and frame[name].dropna().isin(list(labels)).all():
            is_ordinal = about.variable_measure.get(name) == "ordinal"
            held = dict.fromkeys(labels[value] for value in sorted(frame[name].dropna().unique()))
            frame[name] = pd.Categorical(
                frame[name].map(labels), list(held) if is_ordinal else None, is_ordinal
            )
    table = _table(frame, row_source)
    table.as_given = lambda: pa.Table.from_pandas(frame, preserve_index=False)
    return table


def _table(frame: Any, row_source: RowSource) -> Table:
    if frame.empty:
        raise RuleTreeError(f"{row_source.name} is empty: it has no rows.")
    return table_in_memory(frame, replace(row_source, is_file=False))
