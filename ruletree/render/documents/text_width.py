"""Font metrics: the width of text in LaTeX's proportional type, to lay out tables and formulas."""

from functools import cache
from unicodedata import east_asian_width

# Latin Modern's widths in ems, rounded up.
_EMS = {
    letter: ems
    for letters, ems in (
        ("ijl.,:;!|'[]", 0.29),
        (" ft-()rsI", 0.38),
        ('0123456789acegovxyzkJ/*?{}$\\"', 0.51),
        ("bdhnpquSZL^~`", 0.57),
        ("mMW%@", 0.95),
    )
    for letter in letters
}


def text_width(text: str) -> float:
    """In ems."""
    return sum(map(_character_width, text))


@cache
def _character_width(character: str) -> float:
    if character.isascii():
        return _EMS.get(character, 0.78)
    if character < "\u0530" or "\u2000" <= character < "\u2e00":
        return 0.85
    # Beyond these the fonts may have no glyph, and then the character's number is printed instead.
    return 1.06 if character <= "\uffff" and east_asian_width(character) in "WF" else 1.5
