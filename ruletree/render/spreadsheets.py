"""Tables for a spreadsheet program, and their headings in the reader's language."""

import csv
import io
from collections.abc import Mapping, Sequence

from ruletree.render.escaping import spreadsheet
from ruletree.render.i18n import catalogue

_BEFORE_A_CLASS = ("probability_", "points_")


def columns_csv(columns: Mapping[str, Sequence[str]]) -> str:
    text, rows = io.StringIO(), [list(columns), *zip(*columns.values(), strict=True)]
    csv.writer(text, lineterminator="\n").writerows(map(spreadsheet, row) for row in rows)
    return text.getvalue()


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
