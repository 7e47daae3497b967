"""The columns of a CREATE TABLE statement.

Only sqlglot's tokenizer is used. Its parser renames types, and stops at much that a schema's dump holds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import sqlglot
from sqlglot.tokens import Token, TokenType

from ruletree.errors import RuleTreeError
from ruletree.sql.column_types import StoredColumn, TableTypes
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import name_parts
from ruletree.text import listing

_CONSTRAINTS = {
    *("CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK"),
    *("LIKE", "FULLTEXT", "SPATIAL", "EXCLUDE"),
}
_INDEXES = {"KEY", "INDEX", "PROJECTION"}  # which may also name a column
_AFTER_TYPE = {
    *("NOT", "NULL", "DEFAULT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "CONSTRAINT", "COLLATE"),
    *("COMMENT", "GENERATED", "AS", "AUTO_INCREMENT", "IDENTITY", "OPTIONS", "CODEC", "MATERIALIZED"),
    *("ALIAS", "ON", "TTL"),
}


def read_ddl(text: str, source: str, dialect: Dialect, table: str | None) -> tuple[str, TableTypes]:
    """The table's name and its types. If `text` makes several tables, `table` says which."""
    try:
        tokens = sqlglot.tokenize(text, read=dialect.name)
    except sqlglot.TokenError:
        raise RuleTreeError(f"In {source}, a quote or a comment is never closed.") from None
    tables = dict(_tables(tokens, text, dialect))
    if not tables:
        raise RuleTreeError(f"{source} has no CREATE TABLE statement with a list of columns.")
    wanted = [part.lower() for part in name_parts(table)] if table else []
    found = [
        parts
        for parts in tables
        if len(tables) == 1 or all(a.lower() == b for a, b in zip(parts[::-1], wanted[::-1], strict=False))
    ]
    if len(found) != 1:
        names = listing([".".join(parts) for parts in tables], 8)
        raise RuleTreeError(f"{source} makes the tables {names}. Name one of them with --table.")
    name = ".".join('"{}"'.format(part.replace('"', '""')) for part in found[0])
    return name, TableTypes(f"The table {'.'.join(found[0])} in {source}", tables[found[0]])


def _tables(
    tokens: Sequence[Token], text: str, dialect: Dialect
) -> Iterator[tuple[tuple[str, ...], list[StoredColumn]]]:
    words = list(map(_word, tokens))
    for at, word in enumerate(words):
        if word != "TABLE" or "CREATE" not in words[max(0, at - 5) : at]:
            continue
        start = at + (4 if words[at + 1 : at + 4] == ["IF", "NOT", "EXISTS"] else 1)
        stop = start + 1
        while words[stop : stop + 1] in (["."], ["-"]):  # BigQuery allows a dash in a project's name
            stop += 2
        opening = stop + 3 * (words[stop : stop + 2] == ["ON", "CLUSTER"])
        if words[opening : opening + 1] != ["("]:
            continue
        parts = "".join(_name(token, dialect) for token in tokens[start:stop]).split(".")
        items, end = _items(tokens, opening)
        rest = list(takewhile(lambda each: each not in (";", "CREATE"), words[end:]))
        for place, each in enumerate(rest):  # Hive declares the columns that partition a table apart
            if each in ("PARTITIONED BY", "PARTITIONED") and "(" in rest[place:]:
                more = _items(tokens, end + rest.index("(", place))[0]
                items += [item for item in more if len(item) > 1 and item[1].text != "("]
        columns = [
            _column(item, text, dialect) for item in items if item and not _is_constraint(item, dialect)
        ]
        yield tuple(parts), columns


def _word(token: Token) -> str:
    """Nothing for quoted text, which is no keyword."""
    is_quoted = token.token_type is TokenType.IDENTIFIER or "STRING" in token.token_type.name
    return "" if is_quoted else token.text.upper()


def _name(token: Token, dialect: Dialect) -> str:
    return token.text if token.token_type is TokenType.IDENTIFIER else dialect.unquoted(token.text)


def _items(tokens: Sequence[Token], opening: int) -> tuple[list[list[Token]], int]:
    """What stands between the commas of a list in brackets, and where the list ends."""
    items: list[list[Token]] = [[]]
    depth = angles = 0
    for at in range(opening + 1, len(tokens)):
        word = _word(tokens[at])
        depth += (word == "(") - (word == ")")
        if depth < 0:
            return items, at + 1
        if word == "<" and _word(tokens[at - 1]) in ("ARRAY", "STRUCT", "MAP", "RANGE"):
            angles += 1
        elif word in (">", ">>") and angles:
            angles -= len(word)
        if word == "," and not depth and not angles:
            items.append([])
        else:
            items[-1].append(tokens[at])
    raise RuleTreeError(f"In the CREATE TABLE of line {tokens[opening].line}, a bracket is never closed.")


def _is_constraint(item: Sequence[Token], dialect: Dialect) -> bool:
    first = _word(item[0]).partition(" ")[0]
    if first in _INDEXES:
        return len(item) > 1 and item[1].token_type not in sqlglot.Parser.TYPE_TOKENS
    return first in _CONSTRAINTS


def _column(item: Sequence[Token], text: str, dialect: Dialect) -> StoredColumn:
    depth, outer = 0, []
    for token in item[1:]:
        depth += (_word(token) in ("(", "<")) - (_word(token) in (")", ">"))
        outer.append(_word(token) if depth <= 0 else "")
    length = next((at for at, word in enumerate(outer) if word.partition(" ")[0] in _AFTER_TYPE), len(outer))
    declared = text[item[1].start : item[length].end + 1] if length else ""
    if length and item[1].token_type is TokenType.IDENTIFIER:  # SQL Server's scripts write [int]
        declared = item[1].text + text[item[1].end + 1 : item[length].end + 1]
    column = dialect.stored_column(_name(item[0], dialect), " ".join(declared.split()))
    return replace(column, nullable=column.nullable and " NOT NULL " not in f" {' '.join(outer)} ")
