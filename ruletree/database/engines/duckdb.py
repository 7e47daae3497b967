"""DuckDB: a table in its own file, or CSV and Parquet files of any size."""

import glob
import os
import re
import weakref
from collections.abc import Generator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from ruletree.data.infer.identifiers import UNNAMED
from ruletree.data.io.bare_na import is_written_by_r
from ruletree.data.io.header import HEAD_ROWS
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.parse import numbers
from ruletree.data.parse.common import CellFormat
from ruletree.data.table import require_usable_names
from ruletree.database.engines.base import Engine, Relation, as_text, is_query
from ruletree.errors import RuleTreeError
from ruletree.sql.connection import EngineError
from ruletree.threads import thread_count

_FILE = re.compile(r"\.(?:(?P<parquet>parquet|parq|pq)|(?:csv|tsv|txt|tab|data?)(?:\.gz|\.zst)?)$", re.I)
# DuckDB would take most of the machine's memory. Past this it spills to disk.
_MEGABYTES, _MEGABYTES_PER_THREAD = 384, 128
_BATCH_ROWS = 32_768
_THREADS_LIKE_A_STREAM = 16  # so many group values as soon as one thread sums them


class _TemporaryFile:
    def __init__(self, path: Path) -> None:
        weakref.finalize(self, path.unlink, missing_ok=True)


class DuckDBEngine(Engine):
    list_of = "[{}]"
    empty_list = "[]"
    joined_lists = "list_concat({})"
    containers = r"^(STRUCT|MAP|UNION)|\]$"
    row_hash = "hash(struct_pack(*COLUMNS(*)))"
    matches = "regexp_matches({}, {})"
    passes_like_a_sort = 4

    def begin(self) -> None:
        self._folder = self.temporary_folder()
        self.cleanup.callback(self.database.close)  # before its folder goes
        threads = thread_count(self.jobs)
        self.streams = self.settings.fetch_mb > 0 and threads <= _THREADS_LIKE_A_STREAM
        settings = {
            "threads": str(threads),
            "memory_limit": f"{_MEGABYTES + _MEGABYTES_PER_THREAD * threads}MiB",
            "temp_directory": str(self._folder / "spill"),
            "enable_external_file_cache": "false",
            "enable_progress_bar": "false",
        }
        for name, value in (settings | dict(self.database.url.options)).items():
            self.database.execute(f"SET {self.dialect.quote(name)} = {self.dialect.string(value)}")
        self.database.execute("BEGIN TRANSACTION")

    def relation(self, data: Any, reading: ReadOptions) -> Relation:
        name = as_text(data)
        path, is_own_file = os.path.expanduser(name), not self.database.is_empty
        if is_query(name) or (is_own_file and not _FILE.search(name) and not re.search(r"[/*]", name)):
            return super().relation(name, reading)
        if os.path.isdir(path):
            path = os.path.join(glob.escape(path), "**", "*.parquet")
        elif os.path.isfile(path):
            path = glob.escape(path)
        first = path if "://" in path else next(glob.iglob(path, recursive=True), None)
        if first is None:
            raise RuleTreeError(f"There is no CSV or Parquet file {name}.")
        if (kind := _FILE.search(first)) is None:
            raise RuleTreeError(
                f"With duckdb://, the data is a .csv or .parquet file, and {name} is neither. "
                "For a table in a DuckDB file, give the table's name and --db duckdb:///FILE."
            )
        shown = name.partition("?")[0].rpartition("@")[2] if "://" in name else name
        if kind["parquet"]:
            return replace(self._parquet(path), name=shown, orders=() if "://" in first else _orders(first))
        try:
            text, separator = self._csv(path, first if "://" in first else glob.escape(first), shown, reading)
            rows = self.kept(text)
            head = self.rows(f"SELECT * FROM {rows.sql} t LIMIT {HEAD_ROWS}")
            notation = numbers.file_notation(
                CellFormat(bare_na=is_written_by_r(first)), separator, filter(None, chain(*head))
            )
            return replace(rows, name=shown, is_text_file=True, notation=notation)
        except EngineError as refusal:
            raise EngineError(
                f"{refusal} Check that {shown} is UTF-8, and that every row has as many fields as the header."
            ) from None

    def _csv(self, path: str, first: str, name: str, reading: ReadOptions) -> tuple[str, str]:
        """A query, and the separator. Cells are text, so that their types are decided as in memory."""
        if reading.sheet is not None or reading.header_row == 0 or reading.transpose:
            raise RuleTreeError("With duckdb://, a file must be Parquet, or CSV with a line of column names.")
        string = self.dialect.string
        # Left to guess, DuckDB may take ' for a quote or # for a comment, and lose rows.
        settings = {"all_varchar": "true", "quote": "'\"'", "escape": "'\"'", "comment": "''"}
        if reading.separator is not None:
            settings["delim"] = string(reading.separator)
        if reading.encoding is not None:
            settings["encoding"] = string(reading.encoding)
        if reading.header_row is not None:
            settings["skip"] = str(reading.header_row - 1)

        def reader(function: str, file: str, **more: str) -> str:
            named = (f"{key} = {value}" for key, value in (settings | more).items())
            return f"{function}({string(file)}, {', '.join(named)})"

        # One ragged row would make it choose no separator at all, rather than report that row.
        (separator,), *_ = self.rows(
            f"SELECT Delimiter FROM {reader('sniff_csv', first, ignore_errors='true')}"
        )
        settings["delim"] = string(separator)
        header = self.rows(f"SELECT * FROM {reader('read_csv', first, header='false')} LIMIT 1")
        if not header:
            raise RuleTreeError(f"{name} is empty.")
        names = [(cell or "").strip() or UNNAMED.format(at) for at, cell in enumerate(header[0], 1)]
        require_usable_names(names, name)
        files = reader("read_csv", path, header="true", union_by_name="true")
        return f"SELECT * FROM {files} t ({', '.join(map(self.dialect.quote, names))})", separator

    def _parquet(self, path: str) -> Relation:
        position = "(CAST(t.file_index AS BIGINT) * 4294967296 + t.file_row_number)"
        files = Relation(
            f"read_parquet({self.dialect.string(path)}, union_by_name = true)", "the file", position, position
        )
        is_hidden = {"file_index", "file_row_number"} & set(map(str.lower, self.storage(files)))
        return replace(files, position="row_number() OVER ()", identity=None) if is_hidden else files

    def table_relation(self, sql: str, name: str) -> Relation:
        views = self.rows("SELECT lower(view_name) FROM duckdb_views() WHERE NOT internal")
        table = Relation(sql, name, "t.rowid", "t.rowid")
        is_view = any(sql.lower().endswith(self.dialect.quote(view)) for (view,) in views)
        if is_view or "rowid" in map(str.lower, self.storage(table)):
            return replace(self.query_relation(sql), name=name)
        return table

    def query_relation(self, sql: str) -> Relation:
        return replace(self.kept(f"SELECT * FROM {sql} t"), name="the query")

    def kept(self, select: str) -> Relation:
        path = self._folder / f"{self.queries}.parquet"
        self.rows(f"COPY ({select}) TO {self.dialect.string(str(path))} (FORMAT parquet)")
        return replace(self._parquet(glob.escape(str(path))), file=_TemporaryFile(path))

    def _declared_types(self, relation: Relation) -> list[tuple[str, str]]:
        result = self.database.native.sql(f"SELECT * FROM {relation.sql} t LIMIT 0")
        types = zip(result.columns, map(str, result.types), strict=True)
        # pandas saves an index without a name under these.
        return [(name, kind) for name, kind in types if not name.startswith("__index_level_")]

    def seconds(self, cell: str, is_text: bool) -> str:
        moment = self.dialect.moment(cell, "{0}") if is_text else cell
        return f"FLOOR(epoch({moment}))"

    def uniform(self, identity: str, salt: int) -> str:
        return f"(hash(xor(hash({identity}), hash({salt}))) >> 11) / 9007199254740992e0"

    def _element(self, numbers: list[float], index: str) -> str:
        return f"CAST('{numbers}' AS DOUBLE[])[{index} + 1]"

    def _batches(self, sql: str, fits: bool, types: Mapping[str, Any]) -> Generator[Any, None, None]:
        result = self.database.native.sql(sql)
        read = getattr(result, "to_arrow_reader", None) or result.fetch_arrow_reader  # its name before 1.5
        reader = read(_BATCH_ROWS)
        yield pa.Table.from_batches([], reader.schema)
        yield from reader


ENGINE = DuckDBEngine


def _orders(path: str) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """A Parquet file's ordered categoricals, which DuckDB reads as plain text."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        names = [each.name for each in file.schema_arrow if getattr(each.type, "ordered", False)]
        if not names or not file.num_row_groups:
            return ()
        first = file.read_row_group(0, names).combine_chunks()
    return tuple(
        (name, tuple(map(str, levels.dictionary.to_pylist())))
        for name in names
        for levels in first[name].chunks
    )
