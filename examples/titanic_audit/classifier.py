"""Predicts Survived by 4 rules: the first match wins.

predict(row) takes a mapping from column names to values: numbers, text, or None, NaN
and empty text for a missing value. To score a CSV file, run: python THIS_FILE.py FILE.csv

Written by ruletree 0.1.0 from the model with this SHA-256 fingerprint:
122a9f828d42eaa19227d6964292478410053e635f91300442b59ab7169af8ee
"""

from __future__ import annotations

import argparse
import csv
import io
import re
import sys
from collections.abc import Iterator, Mapping
from math import isnan, nan
from numbers import Integral, Real
from typing import Any, NamedTuple

Row = Mapping[Any, Any]


class Rule(NamedTuple):
    id: int
    prediction: str
    probabilities: tuple[float, ...]


def predict(row: Row) -> str:
    return deciding_rule(row).prediction


def predict_proba(row: Row) -> list[float]:
    """The probability of each of CLASSES."""
    return list(deciding_rule(row).probabilities)


# fmt: off
def deciding_rule(row: Row) -> Rule:
    pclass = number(row, "Pclass", missing=3.0)
    sex = category(row, "Sex", missing="male")
    age = number(row, "Age")
    sibsp = number(row, "SibSp", missing=0.0)

    # Rule 1: 34 rows, support 5.1%, confidence 88.2%
    if sibsp > 2.0:
        return RULES[1]

    # Rule 2: 398 rows, support 59.6%, confidence 82.4%
    if (age > 14.0 or isnan(age)) and sex == "male":
        return RULES[2]

    # Rule 3: 27 rows, support 4.0%, confidence 81.5%
    if age > 27.5 and pclass > 2.0:
        return RULES[3]

    # Rule 4: 209 rows, support 31.3%, confidence 84.7%
    return RULES[4]


RULES = {
    1: Rule(1, "died", (0.8823529411764706, 0.11764705882352941)),
    2: Rule(2, "died", (0.8241206030150754, 0.17587939698492464)),
    3: Rule(3, "died", (0.8148148148148148, 0.18518518518518517)),
    4: Rule(4, "survived", (0.15311004784688995, 0.84688995215311)),
}

COLUMNS: tuple[str, ...] = ("Pclass", "Sex", "Age", "SibSp")
CLASSES: tuple[str, ...] = ("died", "survived")
# Any other category is a missing value.
CATEGORIES: dict[str, set[Any]] = {
    "Sex": {"female", "male"},
}
# For each column: its capitals, and the category that each spelling in lower case is.
SPELLINGS: dict[str, tuple[dict[int, int], dict[str, str]]] = {
    "Sex": (
        str.maketrans("AEFLM", "aeflm"),
        {"female": "female", "male": "male"},
    ),
}
# Missing values among numbers and dates, in any letter case.
MISSING = {
    "", "?", "na", "n/a", "null", "nan", "-", "nat", "#n/a", "<na>", "\\n",
}
NUMBER = re.compile(
    r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf(?:inity)?)",
    re.ASCII | re.IGNORECASE,
)
# fmt: on


def cell(row: Row, column: str) -> Any:
    """Names match whatever their letter case and spacing, if that leaves no doubt."""
    if column in row:
        return row[column]
    spare = [key for key, _ in row.items() if key not in COLUMNS]
    alike = [key for key in spare if folded(key) == folded(column)]
    if len(alike) != 1:
        raise KeyError(f"there is no column {column!r}, which the model needs")
    return row[alike[0]]


def folded(name: object) -> list[str]:
    return str(name).replace("_", " ").casefold().split()


def text(value: Any) -> str:
    """A value as a file would hold it: 1.0 is "1", and a missing value is empty."""
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return "" if isnan(value) else repr(float(value) + 0.0).removesuffix(".0")
    return str(value)


def number(row: Row, column: str, missing: float = nan) -> float:
    value = cell(row, column)
    if isinstance(value, str) or not hasattr(value, "__float__"):
        value = text(value).strip()
        if value.lower() in MISSING:
            return missing
        if not NUMBER.fullmatch(value):
            raise ValueError(f"column {column!r} has {value!r}, which is no number")
    found = float(value)
    return missing if isnan(found) else found


def respelled(found: str, column: str) -> str:
    """A category as the rules spell it."""
    capitals, meanings = SPELLINGS.get(column, ({}, {}))
    return meanings.get(found.translate(capitals), found)


def category(row: Row, column: str, missing: str | None = None) -> str | None:
    found = text(cell(row, column)).strip(" ")
    if found in CATEGORIES[column]:
        return found
    found = respelled(found, column)
    return found if found in CATEGORIES[column] else missing


def scored(content: str, probabilities: bool = False) -> Iterator[list[Any]]:
    """The lines of a CSV file, each with its prediction."""
    first = content.lstrip().partition("\n")[0]
    separator = max(",;\t|", key=re.sub(r'"[^"]*("|$)', "", first).count)
    lines = csv.reader(io.StringIO(content, newline=""), delimiter=separator)
    header = [name.strip() for name in next(filter(None, lines), [])]
    if not header or len(set(filter(None, header))) < sum(map(bool, header)):
        raise ValueError("the first line must give each column a name of its own")
    try:
        for column in COLUMNS:
            cell(dict.fromkeys(header), column)
    except KeyError as error:
        raise ValueError(f"{error.args[0]}; the first line has {header[:8]}") from None
    earlier = {"prediction": "previous_prediction"}
    added = [f"probability_{label}" for label in CLASSES if probabilities]
    earlier |= {name: f"previous_{name}" for name in added}
    yield [*(earlier.get(name, name) for name in header), "prediction", *added]
    for line in lines:
        if len(header) > 1 >= len(line) and not "".join(line).strip():
            continue
        try:
            fields = line or [""]
            if len(fields) < len(header) or any(fields[len(header) :]):
                raise ValueError(f"{len(fields)} fields under {len(header)} names")
            row = dict(zip(header, fields, strict=False))
            shares = predict_proba(row) if probabilities else []
            yield [*fields[: len(header)], predict(row), *shares]
        except ValueError as error:
            raise ValueError(f"line {lines.line_num}: {error}") from None


def decoded(content: bytes) -> str:
    try:
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252")  # as Excel saves it


def main() -> None:
    parser = argparse.ArgumentParser(description="Print a CSV file with predictions.")
    parser.add_argument("file", help="a CSV file, or - for standard input")
    parser.add_argument("--encoding", help="if it is not UTF-8, UTF-16 or cp1252")
    parser.add_argument("--probabilities", action="store_true", help="of each class")
    given = parser.parse_args()
    output = io.StringIO()
    try:
        with open(0 if given.file == "-" else given.file, "rb") as file:
            raw = file.read()
        content = raw.decode(given.encoding) if given.encoding else decoded(raw)
        csv.field_size_limit(2**31 - 1)
        lines = scored(content, given.probabilities)
        csv.writer(output, lineterminator="\n").writerows(lines)
    except (OSError, LookupError, ValueError, csv.Error) as error:
        parser.exit(2, f"Error: {given.file}: {error}\n")
    sys.stdout.buffer.write(output.getvalue().encode())


if __name__ == "__main__":
    main()
