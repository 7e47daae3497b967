"""Message catalogues: the wording of reports. A language is one folder in `templates/wording/`."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ruletree.conditions import Words, conjunction_text
from ruletree.document import Blank, Code, Conjunction, Inline, Joined, Math, Message, Name, Strong, say
from ruletree.errors import RuleTreeError, require_choice
from ruletree.render.documents import formulas
from ruletree.render.environment import TEMPLATES

_MARKUP = re.compile(
    r"\$(?P<math>[^$]+)\$|`(?P<code>[^`]+)`|(?P<bold>\*\*)|\{(?P<placeholder>\w+)(?::(?P<forms>[^{}]*))?\}"
)
_SHORT_BRACKET = re.compile(r"([(（{][^()（）{}]{2,16}[)）}])")
_in_force: ContextVar[tuple[Path | None, str | None]] = ContextVar("wording", default=(None, None))


class Span(NamedTuple):
    """A run of one kind of content. A formula's text is in the form that `formulas` describes.

    A bracket is text in which no line may break. Room to write has a space for each line of its height.
    """

    kind: Literal["text", "bracket", "math", "code", "blank", "break", "room"]
    text: str
    strong: bool = False


LINE_BREAK = Span("break", " ")  # a space, where a format has no lines
_NEW_LINE = "\0"


@dataclass(frozen=True, eq=False)
class Catalogue:
    """All of one language's wording, by dotted key."""

    language: str
    entries: dict[str, str]
    words: Words

    def spans(self, inline: Inline) -> list[Span]:
        """`inline` in this language, flat, with neighbouring text joined."""
        found: list[Span] = []
        pending: list[tuple[Inline, bool]] = [(inline, False)]
        while pending:
            piece, strong = pending.pop()
            if isinstance(piece, Message):
                pending += [(part, strong or bold) for part, bold in reversed(self._filled(piece))]
            elif isinstance(piece, Strong):
                pending.append((piece.content, True))
            elif isinstance(piece, Joined):
                between = self.entries["language.comma"] if piece.separator is None else piece.separator
                pending += [(each, strong) for part in reversed(piece.pieces) for each in (between, part)][1:]
            elif isinstance(piece, Conjunction) and piece.stacked:
                stacking = replace(self.words, both=_NEW_LINE + self.words.both.lstrip())
                lines = conjunction_text(piece.conditions, stacking).split(_NEW_LINE)
                found += [each for line in lines for each in (LINE_BREAK, Span("text", line, strong))][1:]
            elif (span := self._span(piece, strong)).text:
                if found and span.kind == found[-1].kind == "text" and strong == found[-1].strong:
                    span = span._replace(text=found.pop().text + span.text)
                found.append(span)
        return [each for span in found for each in _with_brackets(span)] if self.words.typeset else found

    def plain(self, inline: Inline) -> str:
        """`inline` with no markup at all."""
        return "".join(
            formulas.plain(span.text) if span.kind == "math" else span.text for span in self.spans(inline)
        )

    def formula(self, math: Math) -> str:
        return "".join(
            formulas.name(self.plain(part.text))
            if isinstance(part, Name)
            else formulas.BLANK
            if isinstance(part, Blank)
            else part
            for part in math.parts
        )

    def _span(self, piece: Inline, strong: bool) -> Span:
        match piece:
            case Math():
                return Span("math", self.formula(piece), strong)
            case Code():
                return Span("code", piece.text, strong)
            case Blank():
                return Span("room", " " * piece.lines) if piece.lines else Span("blank", "________")
            case Conjunction():
                return Span("text", conjunction_text(piece.conditions, self.words), strong)
        return Span("text", f"{piece:,}" if isinstance(piece, int) else str(piece), strong)

    def _filled(self, message: Message) -> list[tuple[Inline, bool]]:
        text, bold, start = self.entries[message.key], False, 0
        parts: list[tuple[Inline, bool]] = []
        for mark in _MARKUP.finditer(text):
            parts.append((text[start : mark.start()], bold))
            start = mark.end()
            if mark["bold"]:
                bold = not bold
            elif mark["placeholder"]:
                parts.append((self._argument(message, mark["placeholder"], mark["forms"]), bold))
            else:
                parts.append((Math((mark["math"],)) if mark["math"] else Code(mark["code"]), bold))
        return [*parts, (text[start:], bold)]

    def _argument(self, message: Message, placeholder: str, forms: str | None) -> Inline:
        if placeholder not in message.arguments:
            raise RuleTreeError(
                f"The {self.language!r} wording of {message.key!r} has a place {{{placeholder}}} that "
                f"nothing fills. It may use: {', '.join(message.arguments) or 'no places'}."
            )
        value = message.arguments[placeholder]
        return value if forms is None else forms.split("|")[0 if value in (1, "1") else -1]


def _with_brackets(span: Span) -> list[Span]:
    if span.kind != "text":
        return [span]
    pieces = enumerate(_SHORT_BRACKET.split(span.text))
    return [
        Span("bracket" if position % 2 else "text", text, span.strong) for position, text in pieces if text
    ]


def languages(overrides: Path | None = None) -> list[str]:
    """Ours, and those that a folder of overrides adds."""
    return sorted({path.parent.name for root in _roots(overrides) for path in root.glob("*/*.toml")})


@contextmanager
def overriding(folder: Path | None, book: str | None = None) -> Iterator[None]:
    """Within this, code that knows only a language, as a picture's does, gets this wording."""
    token = _in_force.set((folder, book))
    try:
        yield
    finally:
        _in_force.reset(token)


def catalogue(language: str, overrides: Path | None = None, book: str | None = None) -> Catalogue:
    """Entries in `overrides` win over ours, and English stands in for any that a language lacks."""
    folder_in_force, book_in_force = _in_force.get()
    return _read_catalogue(language, overrides or folder_in_force, book or book_in_force)


@cache
def _read_catalogue(language: str, overrides: Path | None, book: str | None) -> Catalogue:
    require_choice("language", language, languages(overrides))
    entries: dict[str, str] = {}
    for folder in dict.fromkeys(("en", language)):
        for root in _roots(overrides):
            for path in sorted((root / folder).glob("*.toml")):
                entries |= read_entries(path)
    if glossary := entries.get(f"glossary.{book}"):
        entries |= _reworded(entries, glossary)
    phrases = {
        each.name: entries[key] for each in fields(Words) if (key := f"conditions.{each.name}") in entries
    }
    return Catalogue(language, entries, Words(**phrases, typeset=book is not None))


def _reworded(entries: dict[str, str], glossary: str) -> dict[str, str]:
    """A derivation's wording with a book's own terms. Each line of `glossary` is `ours -> the book's`."""
    terms = dict(line.strip().split(" -> ", 1) for line in glossary.splitlines() if " -> " in line)
    # A term is a whole word, and never the name of a place to fill.
    spelled = (
        rf"(?<![A-Za-z{{]){re.escape(term)}(?![A-Za-z])" if term.isascii() else re.escape(term)
        for term in sorted(terms, key=len, reverse=True)
    )
    pattern = re.compile("|".join(spelled) or "(?!)")
    return {
        key: pattern.sub(lambda found: terms[found[0]], text)
        for key, text in entries.items()
        if key.startswith("derive.")
    }


def read_entries(path: Path) -> dict[str, str]:
    """One file's wording, with its tables flattened to dotted keys."""
    try:
        pending: list[tuple[str, Any]] = list(tomllib.loads(path.read_text("utf-8-sig")).items())
    except (OSError, ValueError) as error:
        raise RuleTreeError(f"Cannot read the wording in {path}: {error}. Save it as UTF-8 TOML.") from None
    entries = {}
    for key, value in pending:
        if isinstance(value, dict):
            pending += [(f"{key}.{inner}", each) for inner, each in value.items()]
        else:
            entries[key] = str(value)
    return entries


def say_or(key: str, fallback: str) -> Inline:
    """The wording of `key`, or `fallback` if there is none, as for a name that needs no translation."""
    return say(key) if key in catalogue("en").entries else fallback


def words(language: str) -> Words:
    """The wording of conditions."""
    return catalogue(language).words


def plain(inline: Inline, language: str) -> str:
    """`inline` as text with no markup, for labels in pictures and for JSON."""
    return catalogue(language).plain(inline)


def _roots(overrides: Path | None) -> list[Path]:
    return [root / "wording" for root in (TEMPLATES, overrides) if root is not None]
