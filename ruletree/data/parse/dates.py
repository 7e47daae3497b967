"""Date and time parsing. A column is read in one order of day, month and year throughout."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletree import limits
from ruletree.data.arrow import floats, mask, scalar
from ruletree.data.parse import grammar
from ruletree.data.parse.common import AmbiguityError, CellFormat, Parsed, cast
from ruletree.data.parse.local_patterns import DATE_PATTERNS, EXCEL_FIRST_YEAR, MONTHS, TIME_PATTERN
from ruletree.schema import EPOCH

_TWO_NUMBERS = re.compile(r"\d\D{1,13}\d")
_DATES = [re.compile(date + TIME_PATTERN, re.IGNORECASE | re.ASCII) for date in DATE_PATTERNS]
# Two-digit years are put where the middle of their span falls in the hundred years from this one.
_FIRST_MIDDLE_YEAR = 1945
_WIDE_STRETCH = 25


def plain(text: Any) -> Parsed | None:
    """The quick way, for a column of ISO 8601 dates or times to the second. Some may be missing."""
    if (moments := cast(text, pa.timestamp("s"))) is None:
        return None
    values = floats(moments.cast(pa.int64()))
    # Arrow also takes the year 0 and an hour without minutes, which the grammar does not.
    beyond = (values < grammar.FIRST_SECOND).any() or mask(
        pc.equal(pc.binary_length(text), scalar(len("2024-01-31T10")))
    ).any()
    return None if beyond else Parsed(values)


def spelled(column: Any, notation: CellFormat) -> Parsed:
    """Dates and times in ISO 8601, with the year first or last, or with an English month's name."""
    texts = column.to_pylist()
    read = [grammar.seconds(text) for text in texts]
    matches = {at: match for at, text in enumerate(texts) if read[at] is None and (match := _date(text))}
    short_years = {int(parts["year"]) for parts in matches.values() if len(parts["year"]) == 2}
    first_year = notation.first_year or (_century_of(short_years) if short_years else None)
    order, chosen = _in_one_order(matches, notation, first_year or EXCEL_FIRST_YEAR)
    read = [chosen.get(at, value) for at, value in enumerate(read)]
    respelled = next((at for at, value in chosen.items() if value is not None), None)
    strays = np.array([value is None for value in read], np.bool_)
    settled = replace(notation, date_order=order, first_year=first_year)
    return Parsed(np.array(read, np.float64), strays if strays.any() else None, respelled, settled)


def _in_one_order(
    matches: dict[int, dict[str, Any]], notation: CellFormat, first_year: int
) -> tuple[str | None, dict[int, float | None]]:
    """The order of day and month, if any cell has both as numbers before the year; and each cell's time."""

    def reading(order: str) -> dict[int, float | None]:
        return {at: _seconds(parts, order, first_year) for at, parts in matches.items()}

    def misses(found: dict[int, float | None]) -> int:
        return list(found.values()).count(None)

    order = notation.date_order or "dmy"
    first = reading(order)
    marks = {parts["mark"] for parts in matches.values() if "mark" in parts}
    if not marks or (notation.date_order and not (notation.order_trained and misses(first))):
        return order if marks else None, first
    other = "mdy" if order == "dmy" else "dmy"
    second = reading(other)
    if misses(first) < misses(second):
        return order, first
    if misses(second) < misses(first) and not notation.order_trained:
        return other, second
    # Against the training table, a few cells in the other order must not change what the rest mean.
    for at, parts in matches.items():
        has_two_readings = first[at] != second[at] and None not in (first[at], second[at])
        if has_two_readings and (
            parts["mark"] != "." or notation.order_trained
        ):  # 1.2.2024 has the day first
            raise AmbiguityError(
                at, "which may have the day or the month first. Add --date-order dmy or --date-order mdy."
            )
    if misses(second) < misses(first):
        return other, second
    return order if marks == {"."} else None, first


def _century_of(short_years: Collection[int]) -> int:
    """The first of a hundred years that keep these together.

    The break is in the stretch without years that holds Excel's, if that is wide; or else in the widest.
    """
    years = sorted(short_years)
    stretches = [((year - years[at - 1] - 1) % 100 + 1, year) for at, year in enumerate(years)]
    width, start = min(stretches, key=lambda each: (each[1] - EXCEL_FIRST_YEAR) % 100)
    if width < min(_WIDE_STRETCH, max(stretches)[0]):
        width, start = max(stretches)
    half_span = (100 - width) // 2
    middle = _FIRST_MIDDLE_YEAR + (start + half_span - _FIRST_MIDDLE_YEAR) % 100
    return middle - half_span - width // 2


def century_around(earliest: float, latest: float) -> int | None:
    """The first of a hundred years with these times, in seconds, in the middle. None if none holds both."""
    if not grammar.FIRST_SECOND <= earliest <= latest <= grammar.LAST_SECOND:
        return None
    first, last = ((EPOCH + timedelta(seconds=each)).year for each in (earliest, latest))
    return first - (100 - last + first) // 2 if last - first < 100 < first < 9800 else None


def formats(texts: Any, order: str | None) -> tuple[str, ...]:
    """The layouts of a column's dates that are not ISO 8601, in the notation of `strftime`."""
    local = texts.filter(pc.invert(pc.match_substring_regex(texts, f"^ *{grammar.MOMENT.pattern} *$")))
    shapes = pc.replace_substring_regex(local, "[0-9]", "1").unique().to_pylist()
    found = {_format(match, order) for shape in shapes if (match := _match(shape))}
    return tuple(sorted(filter(None, found)))[: limits.DATE_FORMATS]


def _format(match: re.Match[str], order: str | None) -> str | None:
    parts, text = match.groupdict(), match.string
    if "first" in parts and order is None:
        return None
    month = parts.get("month") or "1"
    fields = {
        "year": "%Y" if len(parts["year"]) == 4 else "%y",
        "month": "%m" if month.isdigit() else "%b" if len(month) == 3 else "%B",
        "first": "%d" if order == "dmy" else "%m",
        "other": "%m" if order == "dmy" else "%d",
        "hour": "%I" if parts["half"] else "%H",
        "day": "%d",
        "minute": "%M",
        "second": "%S",
        "half": "%p",
        "zone": "%z",
    }
    for name in sorted((name for name in fields if parts.get(name)), key=match.start, reverse=True):
        text = text[: match.start(name)] + fields[name] + text[match.end(name) :]
    return re.sub(r"\.1+", ".%f", text)


def looks_like_one(text: str) -> bool:
    return _TWO_NUMBERS.search(text) is not None and _date(text) is not None


def _date(text: str) -> dict[str, Any] | None:
    return match.groupdict() if (match := _match(text)) else None


def _match(text: str) -> re.Match[str] | None:
    text = unicodedata.normalize("NFKC", text).strip()
    return next((match for pattern in _DATES if (match := pattern.fullmatch(text))), None)


def _seconds(parts: dict[str, Any], order: str, first_year: int) -> float | None:
    day, month = parts.get("day"), parts.get("month")
    if day is None or month is None:
        day, month = (parts["first"], parts["other"])[:: 1 if order == "dmy" else -1]
    if not month.isdigit():
        month = next((at for at, name in enumerate(MONTHS, 1) if name.startswith(month.lower())), 0)
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year = first_year + (year - first_year) % 100
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    zone = (parts["zone"] or "").upper().replace("UTC", "Z")
    time = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{zone}"
    return grammar.seconds(f"{year:04}-{int(month):02}-{int(day):02} {time}")
