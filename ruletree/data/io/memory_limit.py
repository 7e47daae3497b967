"""Recognising a file that is too large for memory, before it is loaded."""

import os
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import IO

import psutil

from ruletree.errors import RuleTreeError
from ruletree.text import shell_word

# The text as bytes and as cells; per cell an offset, its number, the Dataset's value and the learner's lists.
_COPIES_OF_TEXT = 2
_BYTES_PER_CELL = 32
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_CHUNK_BYTES = 1 << 24


def memory_bytes() -> float:
    """The most that this process may use: the machine's memory, or its container's or shell's limit."""
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:  # psutil reports the host's memory
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    with suppress(ImportError):  # Windows has no such limits
        import resource

        limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def needed_for(text_bytes: float, cells: float) -> float:
    return _COPIES_OF_TEXT * text_bytes + _BYTES_PER_CELL * cells


def needed_for_text(size: int, start: bytes) -> float:
    """For a delimited file of `size` bytes that begins with `start`."""
    cells = max(map(start.count, (b",", b";", b"\t", b"|"))) + start.count(b"\n")
    return needed_for(size, cells * size / max(1, len(start)))


def require_room(source: str, needed: float, in_duckdb: bool = True) -> None:
    """`in_duckdb`: whether DuckDB can read the file as it is."""
    if needed > (room := memory_bytes()):
        as_it_is = in_duckdb and os.path.isfile(source)
        raise RuleTreeError(
            f"{source} is too large for memory: it needs about {needed / 2**30:,.1f} GiB, and there is "
            f"{room / 2**30:,.1f} GiB. {'Learn' if as_it_is else 'Save it as CSV and learn'} from it without "
            f"loading it: ruletree fit {shell_word(source) if as_it_is else 'FILE.csv'} --db duckdb://"
        )


def read_within_memory(stream: IO[bytes] | BufferedIOBase, source: str, in_duckdb: bool = True) -> bytes:
    """All of a stream whose size is not known beforehand."""
    chunks: list[bytes] = []
    size = 0
    while chunk := stream.read(_CHUNK_BYTES):
        chunks.append(chunk)
        size += len(chunk)
        require_room(source, needed_for_text(size, chunks[0][: 1 << 16]), in_duckdb)
    return b"".join(chunks)
