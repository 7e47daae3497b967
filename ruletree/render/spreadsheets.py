"""Tables for a spreadsheet program, and their headings in the reader's language."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ruletree.render.escaping import spreadsheet
from ruletree.render.i18n import catalogue

_BEFORE_A_CLASS = ("probability_", "points_")


def rows_csv(rows: Iterable[Iterable[Any]]) -> str:
    """No text in it can run as a formula."""
    text = io.StringIO()
    safe = ([spreadsheet(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe)
    return text.getvalue()


def columns_csv(columns: Mapping[str, Sequence[str]]) -> str:
    return rows_csv([columns, *zip(*columns.values(), strict=True)])


def heading(name: str, language: str) -> str:
    """One of our own column names, such as `covered`, `held_out_lift` or `probability_yes`."""
    entries = catalogue(language).entries
    if f"heading.{name}" in entries:
        return entries[f"heading.{name}"]
    for key, text in entries.items():
        if key.startswith("heading_prefix.") and name.startswith(prefix := key.partition(".")[2]):
            rest = name.removeprefix(prefix)
            return text + (rest if prefix in _BEFORE_A_CLASS else heading(rest, language))
    return name
