"""Users' text as Python source: literals, comments and variable names."""

import builtins
import keyword
import unicodedata
from collections.abc import Iterable

from ruletree.schema import Label

INDENT = "    "
WIDTH = 88

# What the exported file itself defines or imports, and the names that linters find ambiguous.
_RESERVED = {
    *keyword.kwlist,
    *dir(builtins),
    *("row", "cell", "text", "number", "category", "code", "boolean", "moment", "day", "isnan", "nan", "v"),
    *("votes", "total", "reduce", "add", "l", "column", "respelled", "plain_number", "iso_time"),
}


def literal(value: Label) -> str:
    """Strings get double quotes, as formatters prefer."""
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text


def printable(text: str) -> str:
    """For a comment or a docstring."""
    shown = "".join(character if character.isprintable() else " " for character in text)
    return shown.replace("\\", "/").replace('"', "'").strip()


def variable_names(columns: Iterable[str]) -> dict[str, str]:
    """A variable for each column, as like its name as Python allows."""
    names: dict[str, str] = {}
    used = set()
    for column in columns:
        # Python compares names in this normal form.
        letters = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", column).lower())
        words = "".join(each if each.isalnum() and f"a{each}".isidentifier() else " " for each in letters)
        stem = "_".join(words.split())[:40]
        if not stem.isidentifier() or stem in _RESERVED or stem.startswith("tree_"):
            stem = f"{stem}_" if stem in _RESERVED else f"column_{stem}"
        name, count = stem, 1
        while name in used:
            count += 1
            name = f"{stem}_{count}"
        used.add(name)
        names[column] = name
    return names


def packed(opening: str, items: Iterable[str], closing: str, indent: str = "", width: int = 56) -> str:
    """On one line if they are short, or else as many to a line as fit."""
    found = list(items)
    if len(line := ", ".join(found)) <= width:
        return opening + line + closing
    lines = [indent + INDENT + found[0] + ","]
    for item in found[1:]:
        if len(lines[-1]) + len(item) + 2 > WIDTH:
            lines.append(f"{indent}{INDENT}{item},")
        else:
            lines[-1] += f" {item},"
    return "\n".join([opening, *lines, indent + closing])
