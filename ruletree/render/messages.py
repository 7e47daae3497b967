"""Errors and notices in another language.

They are written in English where they arise, and translated as they are shown: each sentence is matched
against the patterns in `templates/messages/LANGUAGE.toml`. What matches none stays in English.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from ruletree.render.environment import TEMPLATES

# Stands for each space of the user's text, so that no pattern can match inside it.
_KEPT_SPACE = "\uf8ff"
_QUOTED = re.compile(r"""(?<![\w}])(['"`])(?:(?!\1)[^\\\n]|\\.)*\1(?!\w)""")
_PLACE = re.compile(r"\{#\}|(?:\{\})+")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?]) +")
_ENGLISH_WORD = re.compile(r"(?<![^\s(])[A-Za-z]+(?![^\s,;:.?)])")
_ENGLISH_PHRASE = re.compile(r"(?<![^\s(])[A-Za-z]+ [a-z]+(?![^\s,;:.?)])")
_WIDE, _WIDE_MARKS = "\u4e00-\u9fff", "，。；：、（）？“”"
_NEEDLESS_SPACE = re.compile(rf"(?<=[{_WIDE}]) +(?=[{_WIDE}])|(?<=[{_WIDE_MARKS}]) +| +(?=[{_WIDE_MARKS}])")
_BETWEEN_QUOTED = re.compile("""(?<=['"])(?:，|, )(?=['"])""")
_MOST_SENTENCES_IN_A_PATTERN = 3
_LONGEST_SENTENCE, _MOST_JOINTS = 600, 16


@dataclass(frozen=True)
class Pattern:
    """A sentence, or a part of one, with places for what varies."""

    english: str
    translation: str

    @cached_property
    def _pieces(self) -> list[str]:
        return _PLACE.split(_kept(self.english).removesuffix("."))

    @cached_property
    def longest_piece(self) -> str:
        return max(self._pieces, key=len)

    @cached_property
    def is_vague(self) -> bool:
        """Whether it could match, by chance, a sentence that the catalogue lacks, as "{} of {}" could."""
        words = len(_ENGLISH_WORD.findall(self.english))
        return ":" not in self.english and words < (3 if self.english[0] == "{" else 2)

    @cached_property
    def follows_on(self) -> bool:
        """Whether the source writes it directly after some other text, which then stays before it."""
        return self.english.startswith((", ", "; ", "is "))

    @cached_property
    def _regexes(self) -> list[re.Pattern[str]]:
        """With the places as short as they can be, and as long."""
        marked = re.sub(r"(?i)\b(line|row) \{\}", r"\1 {#}", self.english)
        places = [r"(\d+(?:,\d{3})*)" if each == "{#}" else "(.*?)" for each in _PLACE.findall(marked)]
        body = "".join(
            re.escape(piece) + place for piece, place in zip(self._pieces, [*places, ""], strict=True)
        )
        body = "(.*?)" * self.follows_on + body + "s?" * self.english.startswith("{#}")
        return [re.compile(each) for each in dict.fromkeys((body, body.replace("(.*?)", "(.*)")))]

    def fillings(self, text: str) -> Iterator[tuple[str, ...]]:
        """Each way in which `text`, which has no final full stop, fills the places."""
        return (found.groups() for regex in self._regexes if (found := regex.fullmatch(text)))

    def filled(self, parts: list[str]) -> str:
        before = f"{parts.pop(0)} " if self.follows_on else ""
        return before + self.translation.format(*parts)


@cache
def patterns(language: str) -> list[Pattern]:
    """Whole sentences first, and then the longest."""
    path = TEMPLATES / "messages" / f"{language}.toml"
    if not language.isalpha() or not path.is_file():
        return []
    catalogue = tomllib.loads(path.read_text("utf-8"))
    found = [Pattern(*entry) for entry in (catalogue["source"] | catalogue["other"]).items() if entry[1]]
    return sorted(
        found, key=lambda each: (not each.english.endswith("."), -len(_PLACE.sub("", each.english)))
    )


def translated(message: str, language: str, verbatim: Iterable[str] = ()) -> str:
    """`verbatim` is the user's text that may stand in it without quotation marks, such as a path."""
    if not patterns(language):
        return message
    for text in sorted(verbatim, key=len, reverse=True):
        message = message.replace(text, text.replace(" ", _KEPT_SPACE)) if text.strip() else message
    lines = (_line(_kept(line), language) for line in message.split("\n"))
    return "\n".join(lines).replace(_KEPT_SPACE, " ")


def _kept(text: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[0].replace(" ", _KEPT_SPACE), text)


def _line(line: str, language: str) -> str:
    """The division into patterns that leaves the least English."""
    sentences = _BETWEEN_SENTENCES.split(line.strip())
    best = [(0, "")]  # for the sentences before each position
    for end in range(1, len(sentences) + 1):
        starts = range(end - 1, max(end - 1 - _MOST_SENTENCES_IN_A_PATTERN, -1), -1)
        options = ((best[start], _phrase(" ".join(sentences[start:end]), language)) for start in starts)
        joined = ((before[0] + last[0], f"{before[1]} {last[1]}") for before, last in options)
        best.append(min(joined, key=lambda each: each[0]))
    if (text := best[-1][1].strip()) == line.strip():
        return line
    indent = line[: len(line) - len(line.lstrip())]
    return indent + _BETWEEN_QUOTED.sub("、", _NEEDLESS_SPACE.sub("", text))


@lru_cache(maxsize=4096)
def _phrase(text: str, language: str) -> tuple[int, str]:
    """The best translation, after the number of English words that it leaves."""
    best = (len(_ENGLISH_WORD.findall(text)), text)
    if not best[0] or len(text) > _LONGEST_SENTENCE or text.count(", ") + text.count("; ") > _MOST_JOINTS:
        return best
    body = text.removesuffix(".")
    for pattern in patterns(language):
        for filling in pattern.fillings(body) if pattern.longest_piece in body else ():
            parts = [_phrase(part.strip(), language) for part in filling]
            if pattern.is_vague and any(_ENGLISH_PHRASE.search(part) for _, part in parts):
                continue
            if (left := sum(count for count, _ in parts)) < best[0]:
                best = (left, pattern.filled([part for _, part in parts]) + "。" * (body != text))
        if not best[0]:
            break
    return best
