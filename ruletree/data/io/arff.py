"""Weka's ARFF files, dense or sparse. Nominal attributes are categories, even if their values are numbers."""

import re
from dataclasses import replace

import pyarrow as pa

from ruletree.data.cells.base import RowSource
from ruletree.data.io.body import table_of_columns
from ruletree.data.io.header import Header
from ruletree.data.table import Table, require_few_columns
from ruletree.errors import RuleTreeError
from ruletree.text import counted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_arff(start: str) -> bool:
    first = next((line for line in map(str.strip, start.splitlines()) if line and line[0] != "%"), "")
    return first.lower().startswith("@relation")


def read_arff(text: str, row_source: RowSource) -> Table:
    lines = ((number, line.strip()) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1))
    names, nominal, omitted = [], [], []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if line.lower().startswith("@attribute"):
            match = _ATTRIBUTE.fullmatch(line)
            if not match or match[2].lower().startswith("relational"):
                raise RuleTreeError(
                    f"{row_source.name}, line {number}: an attribute must be "
                    "numeric, nominal, string or date."
                )
            names.append(_unquoted(match[1]))
            nominal.append(match[2].startswith("{"))
            omitted.append(_unquoted([*_tokens(match[2]), ""][1]) if nominal[-1] else "0")
    else:
        raise RuleTreeError(f"{row_source.name} is not a whole ARFF file: it has no @data line.")
    require_few_columns(len(names), row_source.name)
    rows, numbers = [], []
    for number, line in lines:
        if tokens := _tokens(line):
            rows.append(_row(tokens, omitted, f"{row_source.name}, line {number}"))
            numbers.append(number)
    columns = [pa.array(column, pa.large_string()) for column in zip(*rows, strict=True)]
    return table_of_columns(
        Header(names, len(names), 0, nominal), columns, replace(row_source, lines=numbers)
    )


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _row(tokens: list[str], omitted: list[str], location: str) -> list[str]:
    if "{" in tokens[1:]:
        raise RuleTreeError(
            f"{location}: a weight in braces is not read. Make it an attribute, and give --weight."
        )
    if tokens[0] != "{":
        if len(tokens) != len(omitted):
            raise RuleTreeError(
                f"{location}: this row has {counted(len(tokens), 'value')}, for {len(omitted)} attributes."
            )
        return [_unquoted(token) for token in tokens]
    row = list(omitted)
    positions, values = tokens[1:-1:2], tokens[2:-1:2]
    if (
        tokens[-1] != "}"
        or len(positions) != len(values)
        or not all(at.isdecimal() and int(at) < len(row) for at in positions)
    ):
        raise RuleTreeError(
            f"{location}: a sparse row must be pairs of an attribute's position and its value."
        )
    for at, value in zip(positions, values, strict=True):
        row[int(at)] = _unquoted(value)
    return row


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
