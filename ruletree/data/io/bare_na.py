"""R's way to write a missing value: a bare NA, in a file that quotes all its other text."""

import os
import re

_HEAD_BYTES = 1 << 16
_QUOTED = rb'"[^"]*"'  # a doubled quote only makes two of these
# R leaves these bare too: logicals, and the letters of numbers and times.
_BARE_TEXT = re.compile(rb"\b(?!(?:NA|NaN|Inf|TRUE|FALSE)\b)[A-Za-z]|[\x80-\xff]")


def has_bare_na(data: bytes) -> bool:
    """Whether the first rows quote some text, and leave none but NA unquoted."""
    head = data[:_HEAD_BYTES]
    body = (head if len(data) == len(head) else head.rpartition(b"\n")[0]).partition(b"\n")[2]
    bare, quoted = re.subn(_QUOTED, b"", body)
    return quoted > 0 and not _BARE_TEXT.search(bare.partition(b'"')[0])


def is_written_by_r(path: str) -> bool:
    """For a file that an engine parses, and so only if its first rows have no "NA" that is text."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES + 1)
    return has_bare_na(head) and b'"NA"' not in head


def without_bare_na(data: bytes) -> bytes:
    """For a file that also has "NA" as text, such as Namibia's code: parsing would make the two one."""
    return re.sub(rb"(" + _QUOTED + rb")|(?<![^,;|\s])NA(?![^,;|\s])", lambda found: found[1] or b'""', data)
