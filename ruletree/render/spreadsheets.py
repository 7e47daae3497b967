"""Tables for a spreadsheet program, and their headings in the reader's language."""

import csv
import io
from collections.abc import Mapping, Sequence

from ruletree.render.escaping import spreadsheet
from ruletree.render.i18n import catalogue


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
            # What follows any other prefix is a number, or the user's own text.
            return text + (heading(rest, language) if prefix == "held_out_" else rest)
    return name
