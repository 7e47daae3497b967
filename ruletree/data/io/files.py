"""Files and streams: their bytes, and the format that those are in."""

import codecs
import io
import os
import re
import stat
import sys
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any

import chardet

from ruletree.data.cells.base import RowSource
from ruletree.data.io import memory_limit
from ruletree.data.io.archives import unpacked
from ruletree.data.io.arff import is_arff, read_arff
from ruletree.data.io.delimited import read_delimited
from ruletree.data.io.markdown import is_markdown, read_markdown
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.notices import inform

_START_BYTES = 1 << 16
# Plain ASCII can pass for these, as in "+A-".
_ESCAPED = ("utf-7", "hz")
_OPENING_FENCE = re.compile(rb"\s*```[\w ]*(?=[\r\n])")
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# By signature: the package, and pyreadstat's function.
_STATISTICAL = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata", "read_dta"),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
    rb"\$FL[23]@": ("SPSS", "read_sav"),
}
_OTHER_FORMATS = {
    rb"SQLite format 3": "is a SQLite database. Save one of its tables as CSV, and give that.",
    rb".{8}DUCK..\0": "is a DuckDB database. Give --db duckdb:///FILE, and a table in it as the data.",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b|.{257}ustar[ \0]": (
        "is an archive that ruletree does not open. Unpack it, and give the table."
    ),
    rb"RD[XAB]\d\n|X\n\0\0\0": "is an R data file. Save the table with write.csv.",
    rb"ARROW1\0|\x89HDF|\x93NUMPY|\x80[\x02-\x05]": (
        "is a Feather, HDF5, NumPy or pickle file. Save the table as Parquet or CSV."
    ),
    rb"%PDF|\x89PNG|\xff\xd8\xff": "is a PDF or a picture, not a table. Save the table as CSV.",
    rb'\s*(?:\[\s*)?\{\s*"': "is JSON, not a table. Save the table as CSV, and give a model before its data.",
    rb"(?i)\s*<(?:!doctype|html|\?xml|table)": "is HTML or XML, not a table. Save the table as CSV.",
}


def read_file(data: Any, reading: ReadOptions, row_source: RowSource) -> Table:
    row_source = replace(row_source, is_file=True)
    if data == "-":
        if sys.stdin is None:
            raise RuleTreeError("Standard input is closed. Give a file, or pipe the table in.")
        if sys.stdin.isatty():
            inform("Paste the table, then press Ctrl-D (on Windows: Ctrl-Z and Enter).")
        return _read_stream(sys.stdin.buffer, reading, replace(row_source, name="standard input"))
    if not isinstance(data, str | os.PathLike):
        return _read_stream(data, reading, row_source)
    name = os.fspath(data)
    if "\n" in name:
        return _read_stream(io.StringIO(name), reading, row_source)
    if re.match(r"[a-zA-Z][\w+]+://", name):  # not repeated, as it may hold a password
        raise RuleTreeError(
            "The data must be a file, not a URL. Download it, or give a database's URL with --db."
        )
    try:
        with open(os.path.expanduser(name), "rb") as file:
            return _read_stream(file, reading, replace(row_source, name=name))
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
    source = name = row_source.name
    if isinstance(stream.read(0), str):
        return _read_text(stream.read().encode(errors="replace"), reading, row_source, name)
    if not stream.seekable() or not _is_regular(stream) or stream.tell():
        stream = io.BytesIO(memory_limit.read_within_memory(stream, source))
    if content := unpacked(stream, _start(stream), source):
        stream, name = io.BytesIO(content[0]), content[1]
    start = _start(stream)
    if start.startswith(_WORKBOOK):
        from ruletree.data.io.workbook import read_workbook

        return read_workbook(stream, reading, row_source)
    if reading.sheet is not None:
        raise RuleTreeError(f"{source} is not a workbook, so --sheet does not apply. Leave it out.")
    if start.startswith(b"PAR1\x15"):
        from ruletree.data.io.typed_files import read_parquet

        return read_parquet(stream, row_source)
    for signature, (package, function) in _STATISTICAL.items():
        if re.match(signature, start):
            from ruletree.data.io.typed_files import read_statistical

            return read_statistical(stream, package, function, reading.encoding, row_source)
    for signature, fault in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise RuleTreeError(f"{source} {fault.replace('FILE', name)}")
    needed = memory_limit.needed_for_text(stream.seek(0, os.SEEK_END), start)
    memory_limit.require_room(source, needed, in_duckdb=not content)
    stream.seek(0)
    return _read_text(as_utf8(stream.read(), reading.encoding, source), reading, row_source, name)


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(_START_BYTES)
    stream.seek(0)
    return start


def _is_regular(stream: IO[bytes]) -> bool:
    """Whether its size can be asked. A device's cannot, and a decompressor's is not its file's."""
    return isinstance(stream, io.BufferedReader) and stat.S_ISREG(os.fstat(stream.fileno()).st_mode)


def as_utf8(data: bytes, encoding: str | None, source: str) -> bytes:
    if encoding is None:
        encoding = chardet.detect(
            data, max_bytes=max(1, len(data)), prefer_superset=False, exclude_encodings=_ESCAPED
        )["encoding"]
        if encoding is None:
            raise RuleTreeError(
                f"{source} is not text, nor in a format that ruletree reads. Save the table as CSV."
            )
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


def _read_text(data: bytes, reading: ReadOptions, row_source: RowSource, name: str) -> Table:
    data = data.removeprefix(codecs.BOM_UTF8)
    if fence := _OPENING_FENCE.match(data):
        data = b"\n" * fence[0].count(b"\n") + data[fence.end() :].rstrip().removesuffix(b"```")
    start = data[:_START_BYTES].decode(errors="ignore")
    suffix = Path(name).suffix.lower()
    if suffix == ".arff" or is_arff(start):
        return read_arff(data.decode(), row_source)
    if reading.separator is None and is_markdown(start):
        return read_markdown(data.decode(), row_source)
    return read_delimited(data, reading, row_source, may_be_spaced=suffix not in (".csv", ".tsv"))
