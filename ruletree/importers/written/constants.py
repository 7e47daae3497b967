"""The value of a written constant as each kind of column reads it, or None if it is not of that kind."""

import re
import unicodedata
from math import isfinite

from ruletree.data.parse import grammar

_YEAR_FIRST = re.compile(r"(\d{4})[-/年](\d\d?)[-/月](\d\d?)日?")


def number_of(text: str) -> float | None:
    """A finite number, in ASCII or full-width digits."""
    value = grammar.number(unicodedata.normalize("NFKC", text).replace("−", "-"))
    return value if value is not None and isfinite(value) else None


def whole_of(text: str) -> float | None:
    value = number_of(text)
    return value if value is not None and value.is_integer() else None


def code_of(text: str) -> float | None:
    """As a number, 007 would lose its zeros and a long code its last digits."""
    value = None if grammar.ZERO_LED_CODE.fullmatch(text) else number_of(text)
    return value if value is not None and abs(value) < 2**53 else None


def seconds_of(text: str) -> float | None:
    """A date that begins with its year, and perhaps a time."""
    text = unicodedata.normalize("NFKC", text)
    if found := _YEAR_FIRST.match(text):
        text = f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}{text[found.end() :]}"
    value = grammar.seconds(text)
    return value if value is not None and value > grammar.FIRST_SECOND else None


def boolean_of(text: str) -> float | None:
    value = grammar.boolean(text)
    return value if value == value else None
