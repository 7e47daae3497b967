"""Compressed files: gzip, bzip2, xz, and a zip that holds one table."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO, Any

from ruletree.data.io import memory_limit
from ruletree.errors import RuleTreeError
from ruletree.text import listing

_COMPRESSIONS: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_BESIDE_TABLES = re.compile(
    r"(?:^|/)(?:\.|__MACOSX/|readme|licen[cs]e|index$)|/$|\.(?:names|md|pdf|docx?|html?|json|png|jpe?g)$",
    re.I,
)


def unpacked(stream: IO[bytes], start: bytes, source: str) -> tuple[bytes, str] | None:
    """The content of a file that begins with `start`, and its own name. None if it is not compressed."""
    kind = next((kind for kind, (magic, _) in _COMPRESSIONS.items() if re.match(magic, start)), "zip")
    try:
        if kind != "zip":
            content = memory_limit.read_within_memory(_COMPRESSIONS[kind][1](stream), source, kind == "gzip")
            return content, PurePosixPath(source).stem
        if not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return None
        archive = zipfile.ZipFile(stream)
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            return None
        member = _only_table(archive, source)
        return memory_limit.read_within_memory(archive.open(member), source, in_duckdb=False), member
    except RuleTreeError:
        raise
    except RuntimeError:
        raise RuleTreeError(
            f"{source} has a password, or an unusual compression. Unpack it, and give the table."
        ) from None
    except _DAMAGE:
        raise RuleTreeError(f"{source} is a damaged {kind} file. Fetch or save it again.") from None


def _only_table(archive: zipfile.ZipFile, source: str) -> str:
    tables = [name for name in archive.namelist() if not _BESIDE_TABLES.search(name)]
    if not tables or "[Content_Types].xml" in tables:
        raise RuleTreeError(f"{source} holds no table. Save the table as CSV.")
    if len(tables) > 1:
        raise RuleTreeError(f"{source} holds several files: {listing(tables)}. Unpack it, and give one.")
    return tables[0]
