"""The types of a table's columns, as far as they change how a test must be written."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ruletree.data.names import match_names
from ruletree.errors import RuleTreeError, suggestion
from ruletree.sql.quoting import Quoting, comment, name_parts

_EXACT_DIGITS = 15  # two such decimals never round to one 64-bit float
_NOTE = "Written for these column types. Export again if one changes."
_NOTED_COLUMN = re.compile(r'--   ("(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^\]]|\]\])+\]) ?(.*?)( NOT NULL)?')


class Stored(Enum):
    INTEGER = auto()
    DECIMAL = auto()  # of at most 15 digits
    WIDE_DECIMAL = auto()
    SINGLE = auto()
    DOUBLE = auto()
    BOOLEAN = auto()
    TEXT = auto()
    DATE = auto()
    TIMESTAMP = auto()
    INSTANT = auto()  # a time that prints in the session's zone, or in its own
    INTERVAL = auto()
    OTHER = auto()


NUMERIC = (Stored.INTEGER, Stored.DECIMAL, Stored.WIDE_DECIMAL, Stored.SINGLE, Stored.DOUBLE)
# Each pattern is for the start of a type in lower case, and the first that fits decides.
STANDARD_TYPES = {
    r".*(\[\d*\]| array)": Stored.OTHER,
    r"u?(tiny|small|medium|big|huge)?int(eger|\d+)?|(small|big)?serial|long|short": Stored.INTEGER,
    r"(big)?(numeric|decimal)|dec|number": Stored.WIDE_DECIMAL,
    r"real|float4|float32|binary_float|float\((1?\d|2[0-4])\)": Stored.SINGLE,
    r"double|float|float8|float64|binary_double": Stored.DOUBLE,
    r"bool|boolean": Stored.BOOLEAN,
    r"text|string|n?(var)?char2?|character|bpchar": Stored.TEXT,
    r"timestamp(\(\d+\))? with (local )?time zone|timestamp_?l?tz|datetimeoffset": Stored.INSTANT,
    r"timestamp(_\w+)?|(small)?datetime2?": Stored.TIMESTAMP,
    r"date": Stored.DATE,
}


@dataclass(frozen=True)
class StoredColumn:
    name: str
    declared: str  # its type, as the engine or the CREATE TABLE spells it
    stored: Stored
    nullable: bool = True
    scale: int = 0  # a DECIMAL's digits after the point


def classified(name: str, declared: str, nullable: bool, own_types: Mapping[str, Stored]) -> StoredColumn:
    """`own_types` are the engine's differences from STANDARD_TYPES."""
    text = re.sub(r" (?=[(),])|(?<=[(,]) ", "", " ".join(declared.lower().split()))
    patterns = [*own_types.items(), *STANDARD_TYPES.items()]
    stored = next((each for start, each in patterns if re.match(rf"(?:{start})(?!\w)", text)), Stored.OTHER)
    digits = re.match(r"\w+\((\d+)(?:,(\d+))?\)", text)
    if stored is Stored.WIDE_DECIMAL and digits:
        if not (scale := int(digits[2] or 0)):
            return StoredColumn(name, declared, Stored.DECIMAL, nullable)
        if int(digits[1]) <= _EXACT_DIGITS:
            return StoredColumn(name, declared, Stored.DECIMAL, nullable, scale)
    return StoredColumn(name, declared, stored, nullable)


class TableTypes:
    """A table's columns in order. `title` is what messages call it."""

    def __init__(self, title: str, columns: Iterable[StoredColumn]) -> None:
        self.title, self.columns = title, {column.name: column for column in columns}

    def get(self, name: str) -> StoredColumn | None:
        """Names are matched as `predict` matches them."""
        found = match_names([name], self.columns)
        return self.columns[found[name]] if found else None

    def __getitem__(self, name: str) -> StoredColumn:
        if (found := self.get(name)) is None:
            raise RuleTreeError(f"{self.title} has no column {name!r}. {suggestion(name, self.columns)}")
        return found


def types_note(dialect: Quoting, columns: Iterable[StoredColumn]) -> list[str]:
    """Comments that tell a reviewer, and `verify`, what a query relies on."""
    lines = [
        f"  {dialect.quote(each.name)} {each.declared}{'' if each.nullable else ' NOT NULL'}"
        for each in columns
    ]
    return list(map(comment, [_NOTE, *lines])) if lines else []


def noted_types(sql: str) -> list[tuple[str, str, bool]]:
    """From a `types_note`: each column's name, its type, and whether it may be NULL."""
    found = []
    for line in sql.partition(_NOTE)[2].splitlines()[1:]:
        if not (parts := _NOTED_COLUMN.fullmatch(line)):
            break
        found.append((name_parts(parts[1])[0], parts[2], not parts[3]))
    return found
