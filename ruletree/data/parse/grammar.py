"""What the text of one cell means. The SQL and Python exports read cells in the same way.

Local spellings (1.234,5 or 31/01/2024) depend on the whole column: see `numbers` and `dates`.
"""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from math import isfinite, nan

from ruletree.schema import EPOCH, Kind

# Text loses these at both ends. Only the plain space, because that is what SQL's TRIM removes.
SPACES = " "
# Missing values in every column.
MISSING_MARKERS = ("", "?")
# Missing values too, in any letter case, except in a column of text.
MISSING_WORDS = ("na", "n/a", "null", "nan", "-", "nat", "#n/a", "<na>", "\\n")
# In any letter case. A column of only 0 and 1 is learned as numbers, but a boolean column accepts them.
BOOLEAN_WORDS = {"false": 0.0, "true": 1.0}

NUMBER = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf(?:inity)?)", re.I | re.A)
ZERO_LED_CODE = re.compile(r"0[0-9]+")
MOMENT = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII
)

SECONDS_PER_DAY = 86_400
FIRST_SECOND, LAST_SECOND = ((end - EPOCH) // timedelta(seconds=1) for end in (datetime.min, datetime.max))


def category(text: str) -> str | None:
    """The category that a cell of a text column names, or None for a missing value."""
    return None if text.strip() in MISSING_MARKERS else text.strip(SPACES)


def is_missing(text: str) -> bool:
    """Whether a cell is a missing value in a column of numbers, dates or booleans."""
    word = text.strip().lower()
    return word in MISSING_MARKERS or word in MISSING_WORDS


def number(text: str) -> float | None:
    """The number, NaN for a missing value, or None for anything else."""
    if NUMBER.fullmatch(text := text.strip()):
        return float(text)
    return nan if is_missing(text) else None


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return bool(NUMBER.fullmatch(text.strip().replace(",", ".")))


def boolean(text: str) -> float | None:
    """1 for true, 0 for false, NaN for a missing value, or None for anything else."""
    value = BOOLEAN_WORDS.get(text.strip().lower(), number(text))
    return value if value in (0, 1) or value != value else None


def seconds(text: str) -> float | None:
    """Whole seconds since EPOCH of an ISO 8601 date or time (in UTC, if it has a zone), NaN or None."""
    if not MOMENT.fullmatch(text := text.strip()):
        return nan if is_missing(text) else None
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is not None:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None
    return float((moment - EPOCH) // timedelta(seconds=1))


def split_markers(markers: Iterable[str], kind: Kind) -> tuple[list[str], list[float]]:
    """Of an ordered column's missing markers: those matched as text, and the others' encoded values."""
    words, values = [], []
    for marker in markers:
        value = (number if kind is Kind.NUMBER else seconds)(marker)
        if value is None or not isfinite(value):
            words.append(marker)
        else:
            values.append(value // SECONDS_PER_DAY if kind is Kind.DATE else value)
    return words, values
