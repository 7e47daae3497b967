"""Universal Binary JSON, as XGBoost writes it: counted arrays, and objects that end with a brace."""

from typing import Any

import numpy as np

from ruletree.model.serialization.validation import MOST_NESTING, require

_NUMBERS = {
    marker: np.dtype(kind)
    for marker, kind in zip("iUIlLdD", ("i1", "u1", ">i2", ">i4", ">i8", ">f4", ">f8"), strict=True)
}
_CONSTANTS = {"T": True, "F": False, "Z": None}


def is_ubjson(content: bytes) -> bool:
    """An object's first key begins with the type of its length, where JSON has a quote."""
    return content.startswith((b"{L", b"{l", b"{I", b"{U", b"{i"))


def parse_ubjson(content: bytes) -> Any:
    reader = _UbjsonReader(content)
    return reader.value(reader.marker(), 0)


class _UbjsonReader:
    def __init__(self, content: bytes) -> None:
        self._content, self._at = content, 0

    def _take(self, count: int) -> bytes:
        require(0 <= count <= len(self._content) - self._at, "it breaks off early")
        self._at += count
        return self._content[self._at - count : self._at]

    def marker(self) -> str:
        return chr(self._take(1)[0])

    def _skips(self, marker: bytes) -> bool:
        found = self._content.startswith(marker, self._at)
        self._at += found
        return found

    def _numbers(self, marker: str, count: int) -> list[Any]:
        kind = _NUMBERS[marker]
        return np.frombuffer(self._take(count * kind.itemsize), kind).tolist()

    def _length(self) -> int:
        return int.from_bytes(self._take(_NUMBERS[self.marker()].itemsize))

    def _text(self) -> str:
        return self._take(self._length()).decode()

    def value(self, marker: str, depth: int) -> Any:
        require(depth <= MOST_NESTING, f"it nests more than {MOST_NESTING} deep")
        if marker in _NUMBERS:
            return self._numbers(marker, 1)[0]
        if marker == "S":
            return self._text()
        if marker == "{":
            entries = {}
            while not self._skips(b"}"):
                key = self._text()
                entries[key] = self.value(self.marker(), depth + 1)
            return entries
        if marker == "[":
            kind = self.marker() if self._skips(b"$") else None
            require(self._skips(b"#"), "an array has no length")
            if kind is not None:
                return self._numbers(kind, self._length())
            return [self.value(self.marker(), depth + 1) for _ in range(self._length())]
        return _CONSTANTS[marker]
