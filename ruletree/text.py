"""Names and counts, as messages and outputs print them."""

import re
import shlex
from collections.abc import Container, Sequence
from math import isfinite


def listing(texts: Sequence[str], most: int = 5) -> str:
    """Names or values for a message: quoted, and cut short if they are many or long."""
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float | None, digits: int = 1, undefined: str = "–") -> str:
    """With up to five more `digits`, if a share that is neither none nor all would otherwise read so."""
    if share is None or not isfinite(share):
        return undefined
    texts = (f"{share:.{places}%}" for places in range(digits, digits + 6))
    return next((text for text in texts if float(text[:-1]) not in (0, 100)), f"{abs(share):.{digits}%}")


def shell_word(text: str) -> str:
    """Quoted for a command line. Windows knows only double quotes, so they serve wherever they are safe."""
    if re.fullmatch(r"[\w,.=:/+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`!\\\n]', text) else f'"{text}"'


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, with as many underscores after it as set it apart from those `taken`."""
    while name in taken:
        name += "_"
    return name
