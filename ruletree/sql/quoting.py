"""How an engine spells names and values. Users' text reaches SQL only through here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from itertools import groupby
from math import floor
from typing import ClassVar

from ruletree.data.parse.categories import category_lookup
from ruletree.errors import RuleTreeError
from ruletree.schema import Column, Kind, Label, number_text

_PART = re.compile(r'"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|\[((?:[^\]]|\]\])+)\]|([^."`\[][^.]*)')
_PARTS = re.compile(rf"(?:{_PART.pattern})(?:\.(?:{_PART.pattern}))*")
# Up to 15 digits, a decimal is the quotient of two exact doubles, which every engine rounds correctly.
_SHORT_DECIMAL = re.compile(r"-?[0-9.]{1,15}")


class Type(StrEnum):
    """The types that a model's values have in SQL."""

    DOUBLE = "double"
    INTEGER = "bigint"
    TEXT = "text"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"
    INTERVAL = "interval"


TYPE_OF_KIND = {
    Kind.NUMBER: Type.DOUBLE,
    Kind.CODE: Type.DOUBLE,
    Kind.TEXT: Type.TEXT,
    Kind.BOOLEAN: Type.BOOLEAN,
    Kind.DATE: Type.DATE,
    Kind.TIMESTAMP: Type.TIMESTAMP,
}


class Case(str):
    """A CASE expression on one line, which can also be laid out with a line for each branch."""

    lines: list[str]

    def __new__(cls, *branches: tuple[str, str], otherwise: str | None = None, of: str = "") -> Case:
        parts = [f"WHEN {test} THEN {result}" for test, result in branches]
        parts += [f"ELSE {otherwise}"] if otherwise else []
        parts[0] = f"CASE {of} {parts[0]}" if of else f"CASE {parts[0]}"
        parts[-1] += " END"
        self = super().__new__(cls, " ".join(parts))
        self.lines = [self] if len(self) < 90 else [parts[0], *(f"     {part}" for part in parts[1:])]
        return self


class Quoting:
    """The part of a dialect that writes identifiers and literals. In each format, `{}` is the operand."""

    title: ClassVar[str]
    quotes: ClassVar[str] = '""'
    ignores_case_of_names: ClassVar[bool] = True
    booleans: ClassVar[tuple[str, str]] = ("FALSE", "TRUE")
    has_booleans: ClassVar[bool] = True  # if not, a label is the word that the model prints, not 0 or 1
    character: ClassVar[str] = "CHR({})"
    joiner: ClassVar[str] = " || "
    substring: ClassVar[str] = "SUBSTR"
    plain_string: ClassVar[str] = "'{}'"
    date_literal: ClassVar[str] = "DATE {}"
    timestamp_literal: ClassVar[str] = "TIMESTAMP {}"
    instant_literal: ClassVar[str] = "TIMESTAMP '{} +00:00'"
    most_list_items: ClassVar[int] = 100_000
    double_type: ClassVar[str] = "DOUBLE PRECISION"
    text_type: ClassVar[str] = "TEXT"
    timestamp_type: ClassVar[str] = "TIMESTAMP"
    excluding: ClassVar[str | None] = None  # the word that leaves columns out of *
    is_nan: ClassVar[str] = "{0} = 'NaN'"
    is_not_nan: ClassVar[str] = "{0} <> 'NaN'"
    nan_is_greatest: ClassVar[bool | None] = True  # if not, it fails every comparison; None: it depends

    def type_name(self, type: Type) -> str:
        own = {Type.DOUBLE: self.double_type, Type.TEXT: self.text_type, Type.TIMESTAMP: self.timestamp_type}
        return own.get(type, type.upper())

    def cast(self, expression: str, type: Type) -> str:
        return f"CAST({expression} AS {self.type_name(type)})"

    def quote(self, name: str) -> str:
        """One identifier."""
        if not name or "\0" in name:
            raise RuleTreeError(f"{name!r} cannot be a name in {self.title}. Rename it.")
        opening, closing = self.quotes[0], self.quotes[1]
        return opening + name.replace(closing, closing * 2) + closing

    def table(self, name: str) -> str:
        """A table's name as typed, such as `loans` or `risk."loans.2024"`."""
        return ".".join(map(self.quote, name_parts(name)))

    def unquoted(self, name: str) -> str:
        """The name that the engine stores for one that is written without quotes."""
        return name

    def suffixed(self, name: str, ending: str) -> str:
        return f"{name}_{ending}"

    def name_key(self, name: str) -> str:
        """Equal for two names that the engine takes for one."""
        return name.lower() if self.ignores_case_of_names else name

    def require_distinct(self, names: Iterable[str]) -> None:
        seen: dict[str, str] = {}
        for name in names:
            if (other := seen.setdefault(self.name_key(name), name)) != name:
                raise RuleTreeError(
                    f"{self.title} takes the columns {other!r} and {name!r} for one. "
                    "Rename one of them and fit again."
                )

    def unused_name(self, wanted: str, taken: Iterable[str]) -> str:
        """`wanted`, with a number if the engine would take it for one of `taken`."""
        keys = set(map(self.name_key, taken))
        name, count = wanted, 1
        while self.name_key(name) in keys:
            count += 1
            # The stem is cut short, or the number could fall beyond the length that the engine keeps.
            name = f"{wanted.encode()[:50].decode(errors='ignore')}_{count}"
        return name

    def string(self, text: str) -> str:
        """A literal on one line, so that no editor or checkout can change its line breaks."""
        pieces = []
        for is_control, run in groupby(text, lambda character: character < " "):
            if is_control:
                pieces += [self.character.format(ord(character)) for character in run]
            else:
                pieces.append(self.plain_string.format("".join(run).replace("'", "''")))
        return f"({self.joiner.join(pieces)})" if len(pieces) > 1 else "".join(pieces) or "''"

    def concatenated(self, parts: Sequence[str]) -> str:
        return f"({self.joiner.join(parts)})"

    def replaced(self, text: str, changes: Mapping[str, str]) -> str:
        for old, new in changes.items():
            text = f"REPLACE({text}, {self.string(old)}, {self.string(new)})"
        return text

    def double(self, value: float) -> str:
        """A literal whose type is a 64-bit float."""
        text = number_text(value)
        return text if "e" in text else f"{text}e0"

    def bound(self, value: float) -> str:
        """A literal to compare with a 64-bit float, as plain as is exact."""
        text = number_text(value)
        return text if _SHORT_DECIMAL.fullmatch(text) else self.double(value)

    def single(self, value: float) -> str:
        """A literal to compare with a 32-bit float, of which `value` is one."""
        return self.double(value)

    def instant(self, utc: datetime) -> str:
        """A literal to compare with a time that has a zone."""
        return self.instant_literal.format(utc.isoformat(" "))

    def label(self, label: Label) -> str:
        if label is None:
            return "NULL"
        if isinstance(label, bool):
            return self.booleans[label] if self.has_booleans else self.string(str(label))
        if isinstance(label, str):
            return self.string(label)
        return str(label) if isinstance(label, int) else self.double(label)

    def value(self, column: Column, encoded: float) -> str:
        """An encoded value as a literal to compare with `CellReader.read(column)`."""
        if column.kind in (Kind.DATE, Kind.TIMESTAMP):
            form = self.date_literal if column.kind is Kind.DATE else self.timestamp_literal
            return form.format(f"'{column.show(floor(encoded))}'")
        if column.kind is Kind.BOOLEAN:
            return self.booleans[int(encoded)]
        if column.kind is Kind.TEXT:
            return self.string(category_lookup(column).key(column.show(encoded)))
        return self.bound(float(column.show(encoded)))

    def among(self, operand: str, literals: Sequence[str], negated: bool = False) -> str:
        """Whether `operand` is one of `literals`, of which there is at least one."""
        if len(literals) == 1:
            return f"{operand} {'<>' if negated else '='} {literals[0]}"
        step = self.most_list_items
        lists = [", ".join(literals[start : start + step]) for start in range(0, len(literals), step)]
        tests = [f"{operand} {'NOT IN' if negated else 'IN'} ({items})" for items in lists]
        return tests[0] if len(tests) == 1 else f"({(' AND ' if negated else ' OR ').join(tests)})"


def name_parts(name: str) -> list[str]:
    """A dotted name's parts. A part in double quotes, backticks or brackets may hold dots."""
    if not _PARTS.fullmatch(name):
        raise RuleTreeError(f"{name!r} is not a table's name. Write it as table or schema.table.")
    parts, index = [], 0
    while found := _PART.match(name, index):
        closing = found[0][-1]
        parts.append(found[4] or found[0][1:-1].replace(closing * 2, closing))
        index = found.end() + 1
    return parts


def with_backslashes(text: str, quote: str = "'") -> str:
    """`text` between quotes, for engines in which a backslash escapes."""
    escaped = re.sub(rf"[\\{quote}]", r"\\\g<0>", text)
    return quote + re.sub(r"[\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04X}", escaped) + quote


def comment(text: str) -> str:
    """A line comment. Controls would end it, and Spark reads a backslash and `${` even here."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return f"-- {printable}".replace("${", "$ {").rstrip("\\ ")
