"""Date and time parsing. A column is read in one order of day, month and year throughout."""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletree.data.parse import grammar
from ruletree.data.parse.common import AmbiguityError, CellFormat, Parsed, cast, floats, mask

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_TIME = r"(?:[ T,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)? ?(?P<half>[ap]m)?"
_TIME += r" ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_TWO_NUMBERS = re.compile(r"\d\D{1,13}\d")
_DATES = [
    re.compile(date + _TIME, re.IGNORECASE | re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]+(?P<month>[a-z]{3,9})[-/., ]+(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
        # With dots or dashes, a short year would take in version numbers and sort codes.
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4}|(?<=/)\d\d)",
    )
]


def plain(text: Any) -> Parsed | None:
    """The quick way, for a column of ISO 8601 dates or times to the second. Some may be missing."""
    if (moments := cast(text, pa.timestamp("s"))) is None:
        return None
    values = floats(moments.cast(pa.int64()))
    # Arrow also takes the year 0 and an hour without minutes, which the grammar does not.
    beyond = (values < grammar.FIRST_SECOND).any() or mask(
        pc.equal(pc.binary_length(text), len("2024-01-31T10"))
    ).any()
    return None if beyond else Parsed(values)


def spelled(column: Any, notation: CellFormat) -> Parsed:
    """Dates and times in ISO 8601, with the year first or last, or with an English month's name."""
    texts = column.to_pylist()
    read = [grammar.seconds(text) for text in texts]
    matches = {at: match for at, text in enumerate(texts) if read[at] is None and (match := _date(text))}
    orders = [notation.date_order] if notation.date_order else ["dmy", "mdy"]
    readings = [{at: _seconds(parts, order) for at, parts in matches.items()} for order in orders]
    misses = [list(reading.values()).count(None) for reading in readings]
    if len(orders) == 2 and misses[0] == misses[1]:
        for at, parts in matches.items():
            if readings[0][at] != readings[1][at] and parts["mark"] != ".":  # 1.2.2024 has the day first
                raise AmbiguityError(
                    at, "which may have the day or the month first. Add --date-order dmy or --date-order mdy."
                )
    chosen = readings[misses.index(min(misses))]
    read = [chosen.get(at, value) for at, value in enumerate(read)]
    respelled = next((at for at, value in chosen.items() if value is not None), None)
    strays = np.array([value is None for value in read], np.bool_)
    return Parsed(np.array(read, np.float64), strays if strays.any() else None, respelled)


def looks_like_one(text: str) -> bool:
    return _TWO_NUMBERS.search(text) is not None and _date(text) is not None


def _date(text: str) -> dict[str, Any] | None:
    text = unicodedata.normalize("NFKC", text).strip()
    return next((match.groupdict() for pattern in _DATES if (match := pattern.fullmatch(text))), None)


def _seconds(parts: dict[str, Any], order: str) -> float | None:
    day, month = parts.get("day"), parts.get("month")
    if day is None or month is None:
        day, month = (parts["first"], parts["other"])[:: 1 if order == "dmy" else -1]
    if not month.isdigit():
        month = next((at for at, name in enumerate(_MONTHS, 1) if name.startswith(month.lower())), 0)
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 30 else 1900  # as Excel reads it
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    zone = (parts["zone"] or "").upper().replace("UTC", "Z")
    time = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{zone}"
    return grammar.seconds(f"{year:04}-{int(month):02}-{int(day):02} {time}")
