"""Matching text with a column's categories, by the case folding that every SQL engine can do exactly."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from ruletree.data.names import folded
from ruletree.schema import Column

FULL_STOPS = ".。"
_MOST_SPELLINGS_TO_VARY = 200  # each further form is a branch in SQL
# Further forms of a letter, which are not its `upper()`: final sigma, and the signs for angstrom and ohm.
_OTHER_FORMS = {"ς": "σ", "\u212b": "å", "\u2126": "ω", "ẞ": "ß", "ϴ": "θ"}
# The dotted capital I and the Kelvin sign. Engines disagree on whether their lower case is ASCII.
DISPUTED_CAPITALS = {"İ": "i", "\u212a": "k"}


def likeness(text: str) -> str:
    """The same for spellings that differ only in letter case, Unicode form, width or a final full stop."""
    return without_stop(folded(text).replace("i\u0307", "i"))


def without_stop(text: str) -> str:
    return text[:-1] if len(text) > 1 and text[-1] in FULL_STOPS and text[-2] not in FULL_STOPS else text


@dataclass(frozen=True)
class CategoryLookup:
    """A cell without its outer spaces names the category `codes[key(cell)]`."""

    capitals: dict[int, str]  # for `str.translate`; only letters that the column's spellings have
    codes: dict[str, int]
    markers: frozenset[str]  # the keys of the column's own missing markers

    def code(self, text: str) -> int | None:
        return self.codes.get(self.key(text))

    def key(self, text: str) -> str:
        return text.translate(self.capitals) if self.capitals else text


@lru_cache(maxsize=512)
def category_lookup(column: Column) -> CategoryLookup:
    spellings = [*((text, code) for code, text in enumerate(column.listed_categories)), *column.aliases]
    capitals: dict[int, str] = {}
    if column.ignores_case:
        if len(spellings) <= _MOST_SPELLINGS_TO_VARY:
            spellings += [(form, code) for text, code in spellings for form in _other_forms(text)]
        capitals = _capitals(set("".join([*(text for text, _ in spellings), *column.missing_markers])))
    markers = frozenset(marker.translate(capitals) for marker in column.missing_markers)
    codes: dict[str, int] = {}
    for text, code in spellings:
        if (key := text.translate(capitals)) not in markers:
            codes.setdefault(key, code)
    return CategoryLookup(capitals, codes, markers)


def _other_forms(text: str) -> list[str]:
    """SQL has no Unicode normalisation, so the forms that other software would write are listed."""
    if text.isascii():
        forms = [without_stop(text)] if text.endswith(".") else []
    else:
        normal = (unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKC"))
        forms = [without_stop(text), text.upper(), *normal]
    return [form for form in forms if form == form.strip() and form not in (text, "?")]


def _capitals(characters: set[str]) -> dict[int, str]:
    lower = {each: (_OTHER_FORMS | DISPUTED_CAPITALS).get(each, each.lower()) for each in characters}
    letters = set(lower.values())
    upper = {
        each.upper(): each for each in letters if each.upper().lower() == each and len(each.upper()) == 1
    }
    others = {form: letter for form, letter in _OTHER_FORMS.items() if letter in letters}
    return {ord(form): letter for form, letter in sorted((upper | others | lower).items()) if form != letter}
