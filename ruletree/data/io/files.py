"""Files and streams: their bytes, and the format that those are in."""

import codecs
import gzip
import io
import os
import re
import stat
import sys
import zlib
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any

import chardet

from ruletree.data.cells.base import RowSource
from ruletree.data.io import memory_limit
from ruletree.data.io.arff import is_arff, read_arff
from ruletree.data.io.delimited import read_delimited
from ruletree.data.io.markdown import is_markdown, read_markdown
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.parse.common import CellFormat
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.notices import inform

_START_BYTES = 1 << 16
# Plain ASCII can pass for these, as in "+A-".
_ESCAPED = ("utf-7", "hz")
_OPENING_FENCE = re.compile(rb"\s*```[\w ]*(?=[\r\n])")
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "is an old (.xls) or password-protected workbook. Save it as .xlsx or CSV.",
    rb"SQLite format 3|.{8}DUCK": "is a database. Give it with --db, and a table in it as the data.",
    rb"%PDF|\x89PNG|\xff\xd8\xff|\x80[\x02-\x05]|BZh\d1AY|\xfd7zXZ": "is not a table. Save the table as CSV.",
    rb'\s*(?:\[\s*)?\{\s*"': "is JSON, not a table. Save the table as CSV, and give a model before its data.",
    rb"(?i)\s*<(?:!doctype|html|\?xml|table)": "is HTML or XML, not a table. Save the table as CSV.",
}


def read_file(data: Any, reading: ReadOptions, notation: CellFormat) -> Table:
    if data == "-":
        if sys.stdin is None or sys.stdin.isatty():
            inform("Paste the table, then press Ctrl-D (on Windows: Ctrl-Z and Enter).")
        return _read_stream(sys.stdin.buffer, reading, RowSource("standard input", notation, is_file=True))
    if not isinstance(data, str | os.PathLike):
        return _read_stream(data, reading, RowSource("the table", notation, is_file=True))
    name = os.fspath(data)
    if "\n" in name:
        return _read_stream(io.StringIO(name), reading, RowSource("the table", notation, is_file=True))
    if re.match(r"[a-zA-Z][\w+]+://", name):  # not repeated, as it may hold a password
        raise RuleTreeError(
            "The data must be a file, not a URL. Download it, or give a database's URL with --db."
        )
    try:
        with open(os.path.expanduser(name), "rb") as file:
            return _read_stream(file, reading, RowSource(name, notation, is_file=True))
    except FileNotFoundError:
        raise RuleTreeError(f"There is no file {name}.{_hint(Path(name))}") from None
    except IsADirectoryError:
        raise RuleTreeError(f"{name} is a folder. Give a file.") from None
    except OSError as error:
        raise RuleTreeError(f"Cannot read {name}: {error.strerror or error}.") from None


def _hint(path: Path) -> str:
    if "*" in str(path):
        return " To learn from all the files that match a pattern, add --db duckdb://"
    close = get_close_matches(path.name, [each.name for each in path.parent.glob("*")], n=1, cutoff=0.75)
    return f" Did you mean {path.with_name(close[0])}?" if close else ""


def _read_stream(stream: IO[Any], reading: ReadOptions, row_source: RowSource) -> Table:
    if isinstance(stream.read(0), str):
        return _read_text(stream.read().encode(errors="replace"), reading, row_source)
    if not stream.seekable() or not _is_regular(stream):
        stream = io.BytesIO(memory_limit.read_within_memory(stream, row_source.name))
    position = stream.tell()
    start = stream.read(_START_BYTES)
    size = stream.seek(0, os.SEEK_END) - position
    stream.seek(position)
    if start.startswith(b"PK\x03\x04"):
        from ruletree.data.io.excel import read_workbook

        return read_workbook(stream, reading, row_source)
    if reading.sheet is not None:
        raise RuleTreeError(f"{row_source.name} is not an Excel workbook, so --sheet does not apply.")
    if start.startswith(b"PAR1\x15"):
        return _read_parquet(stream, row_source)
    if start.startswith(b"\x1f\x8b"):
        try:
            data = memory_limit.read_within_memory(gzip.GzipFile(fileobj=stream), row_source.name)
        except (OSError, EOFError, zlib.error):
            raise RuleTreeError(f"{row_source.name} is a damaged gzip file.") from None
        start, size, stream = data[:_START_BYTES], len(data), io.BytesIO(data)
    for signature, fault in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise RuleTreeError(f"{row_source.name} {fault}")
    memory_limit.require_room(row_source.name, memory_limit.needed_for_text(size, start))
    return _read_text(_as_utf8(stream.read(), reading.encoding, row_source.name), reading, row_source)


def _is_regular(stream: IO[bytes]) -> bool:
    """Whether its size can be asked. A device's cannot, and a decompressor's is not its file's."""
    return isinstance(stream, io.BufferedReader) and stat.S_ISREG(os.fstat(stream.fileno()).st_mode)


def _as_utf8(data: bytes, encoding: str | None, source: str) -> bytes:
    if encoding is None:
        encoding = chardet.detect(
            data, max_bytes=max(1, len(data)), prefer_superset=False, exclude_encodings=_ESCAPED
        )["encoding"]
        if encoding is None:
            raise RuleTreeError(f"{source} is not text. Save the table as CSV, or give its --encoding.")
        if encoding in ("ascii", "utf-8"):
            return data
        if not encoding.lower().startswith("utf"):
            inform(f"Read {source} as {encoding} text. If that is wrong, give --encoding.")
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise RuleTreeError(f"There is no encoding {encoding!r}. Try 'utf-8', 'gbk' or 'cp1252'.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise RuleTreeError(
            f"{source}, line {line}: this is not {encoding} text. Give the right --encoding."
        ) from None


def _read_text(data: bytes, reading: ReadOptions, row_source: RowSource) -> Table:
    data = data.removeprefix(codecs.BOM_UTF8)
    if fence := _OPENING_FENCE.match(data):
        data = b"\n" * fence[0].count(b"\n") + data[fence.end() :].rstrip().removesuffix(b"```")
    start = data[:_START_BYTES].decode(errors="ignore")
    suffix = Path(row_source.name).suffix.lower()
    if suffix == ".arff" or is_arff(start):
        return read_arff(data.decode(), row_source)
    if reading.separator is None and is_markdown(start):
        return read_markdown(data.decode(), row_source)
    return read_delimited(data, reading, row_source, may_be_spaced=suffix not in (".csv", ".tsv"))


def _read_parquet(stream: IO[bytes], row_source: RowSource) -> Table:
    import pyarrow as pa
    import pyarrow.parquet

    from ruletree.data.io.frames import frame_of_arrow, table_in_memory

    try:
        file = pyarrow.parquet.ParquetFile(stream)
        about = file.metadata
        stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        memory_limit.require_room(
            row_source.name, memory_limit.needed_for(stored, about.num_rows * about.num_columns)
        )
        frame = frame_of_arrow(file.read())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeError, OSError) as error:
        raise RuleTreeError(
            f"{row_source.name} is a damaged Parquet file: {str(error).splitlines()[0]}"
        ) from None
    if frame.empty:
        raise RuleTreeError(f"{row_source.name} is empty: it has no rows.")
    return table_in_memory(frame, replace(row_source, is_file=False))
