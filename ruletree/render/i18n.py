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
_overrides_in_force: ContextVar[Path | None] = ContextVar("overrides", default=None)


class Span(NamedTuple):
    """A run of one kind of content. A formula's text is in the form that `formulas` describes."""

    kind: Literal["text", "math", "code", "blank", "break"]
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
        return found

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
                return Span("blank", "________")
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


def languages(overrides: Path | None = None) -> list[str]:
    """Ours, and those that a folder of overrides adds."""
    return sorted({path.parent.name for root in _roots(overrides) for path in root.glob("*/*.toml")})


@contextmanager
def overriding(folder: Path | None) -> Iterator[None]:
    """Within this, code that knows only a language, as a picture's does, gets the wording in `folder`."""
    token = _overrides_in_force.set(folder)
    try:
        yield
    finally:
        _overrides_in_force.reset(token)


def catalogue(language: str, overrides: Path | None = None) -> Catalogue:
    """Entries in `overrides` win over ours, and English stands in for any that a language lacks."""
    return _read_catalogue(language, overrides or _overrides_in_force.get())


@cache
def _read_catalogue(language: str, overrides: Path | None) -> Catalogue:
    require_choice("language", language, languages(overrides))
    entries: dict[str, str] = {}
    for folder in dict.fromkeys(("en", language)):
        for root in _roots(overrides):
            for path in sorted((root / folder).glob("*.toml")):
                entries |= read_entries(path)
    wording = Words(**{each.name: entries[f"conditions.{each.name}"] for each in fields(Words)})
    return Catalogue(language, entries, wording)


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
