"""A report, written once: blocks that each format renders and each language words.

A plain `str` is always the user's text, and is escaped. Our own words are `Message` keys.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ruletree.conditions import Condition


@dataclass(frozen=True)
class Message:
    """A key in the catalogue of wording, with what fills its `{name}` places."""

    key: str
    arguments: Mapping[str, Inline] = field(default_factory=dict)


def say(key: str, /, **arguments: Inline) -> Message:
    return Message(key, arguments)


@dataclass(frozen=True)
class Name:
    """Text inside a formula: the user's, or a message."""

    text: str | Message


@dataclass(frozen=True)
class Math:
    """A formula. Its plain strings are our own LaTeX; a long one may break at " + ", " - " or ", "."""

    parts: tuple[str | Name | Blank, ...]


@dataclass(frozen=True)
class Conjunction:
    """Conditions, worded in the report's language. `stacked` gives each its own line, in a table's cell."""

    conditions: tuple[Condition, ...]
    stacked: bool = False


@dataclass(frozen=True)
class Strong:
    content: Inline


@dataclass(frozen=True)
class Code:
    """Text in a fixed-width font that may break anywhere: a command, a fingerprint."""

    text: str


@dataclass(frozen=True)
class Blank:
    """A visible space for the reader to fill in: within a line, or so many `lines` high as a paragraph."""

    lines: int = 0


@dataclass(frozen=True)
class Joined:
    """Several pieces in a row. No separator means the language's own list comma."""

    pieces: Sequence[Inline]
    separator: Inline | None = None


Inline = str | int | Message | Math | Conjunction | Strong | Code | Blank | Joined


@dataclass(frozen=True)
class Heading:
    text: Inline
    level: int = 1
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: Inline


@dataclass(frozen=True)
class Callout:
    """A paragraph set apart. `tone` is "note", "good", "low", "medium" or "high"."""

    text: Inline
    tone: str = "note"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Inline]


@dataclass(frozen=True)
class Equation:
    """`left = steps[0] = steps[1] ...`. A step that starts with a relation, such as \\le, keeps it."""

    left: Math
    steps: Sequence[Math]


@dataclass(frozen=True)
class Listing:
    """Preformatted text."""

    text: str
    language: str = ""


@dataclass(frozen=True)
class TableBlock:
    """`align` has a letter per column: l, r, or w for text that wraps. An empty header is left out."""

    header: Sequence[Inline]
    rows: Sequence[Sequence[Inline]]
    align: str
    caption: Inline | None = None
    sortable: bool = False


@dataclass(frozen=True)
class Figure:
    """A picture, drawn on demand: `draw(format, language)` gives "svg", "png" or "pdf" bytes.

    Where no file can go with the text, `stand_in("md" or "tex", language)` takes the picture's place.
    """

    name: str
    draw: Callable[[str, str], bytes]
    caption: Inline
    stand_in: Callable[[str, str], Listing] | None = None
    scale: float = 1


@dataclass(frozen=True)
class Contents:
    """A list of the headings of level 1."""


Block = Heading | Paragraph | Callout | Bullets | Equation | Listing | TableBlock | Figure | Contents


@dataclass(frozen=True)
class Document:
    """`book` names a textbook, in whose words the messages are put. Its conditions are printed with ≤."""

    title: Inline
    blocks: Sequence[Block]
    subtitle: Inline | None = None
    book: str | None = None
