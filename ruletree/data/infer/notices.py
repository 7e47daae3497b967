"""Telling the user what was made of their table."""

from ruletree.data.cells.base import Cells
from ruletree.data.cells.text import TextCells
from ruletree.data.encode import moment_text
from ruletree.data.infer.column_roles import Decisions, Reason
from ruletree.data.infer.spellings import look_alike, merged_notice
from ruletree.data.table import Table
from ruletree.notices import inform, warn
from ruletree.options import Options
from ruletree.schema import Column, Kind, Schema, number_text
from ruletree.text import counted, listing

_MOST_REMARKS = 3


def announce(table: Table, schema: Schema, decisions: Decisions, options: Options) -> None:
    announce_decisions(schema, decisions, options)
    texts = [
        (cells, column)
        for column in schema.columns
        if isinstance(cells := table.cells(column.name), TextCells)
    ]
    respelled = [(cells.name, example) for cells, column in texts if (example := _respelling(cells, column))]
    if respelled:
        warn(f"Read {respelled[0][1]}, and the rest of {listing([name for name, _ in respelled])} likewise.")
    mixtures = (_mixture(cells) for cells, column in texts if column.kind is Kind.TEXT)
    for remark in list(filter(None, mixtures))[:_MOST_REMARKS]:
        warn(remark)


def announce_decisions(schema: Schema, decisions: Decisions, options: Options) -> None:
    """The target, the task, and the rows and columns left out, and how cells were read."""
    classes = [str(label) for label in schema.target.classes]
    task = f"classification into {listing(classes)}" if classes else "regression"
    inform(
        f"Target: {decisions.target!r}{' (the last column)' * (options.target is None)}; {task}; "
        f"{counted(decisions.rows, 'row')}, {counted(len(schema.columns), 'column')} to learn from."
    )
    wordings = {
        Reason.IDENTIFIER: "identifier",
        Reason.NEAR_IDENTIFIER: "nearly an identifier",
        Reason.EMPTY: "empty",
    }
    parts = [
        f"{listing(names)} ({wording})"
        for reason, wording in wordings.items()
        if (names := [each.column for each in decisions.left_out if each.reason is reason])
    ]
    if decisions.unlabelled_rows:
        parts.append(f"{counted(decisions.unlabelled_rows, 'row')} with no target")
    if parts:
        warn(f"Left out: {'; '.join(parts)}.")
    for column in schema.columns:
        if any("%y" in each for each in column.date_formats) and (first := column.first_year):
            warn(
                f"Read the two-digit years of {column.name!r} as {first} to {first + 99}. "
                "To move them, add --first-year."
            )
    remarks = [_spelling_remark(column) for column in schema.columns if options.spellings != "keep"]
    for remark in list(filter(None, remarks))[:_MOST_REMARKS]:
        warn(remark)
    found: dict[str, list[str]] = {}
    for each in (*schema.columns, schema.target.as_number_column):
        if own := [marker for marker in each.missing_markers if marker not in options.missing]:
            found.setdefault(listing(own), []).append(each.name)
    for markers, names in list(found.items())[:_MOST_REMARKS]:
        warn(f"Read {markers} as missing in {listing(names)}.")


def _respelling(cells: Cells, column: Column) -> str | None:
    if not column.is_ordered:
        return None
    parsed = cells.as_numbers if column.kind is Kind.NUMBER else cells.as_seconds
    if parsed.respelled is None:
        return None
    value = parsed.values[parsed.respelled]
    plain = number_text(value) if column.kind is Kind.NUMBER else moment_text(value)
    return f"{cells.text(parsed.respelled).strip()!r} as {plain}"


def _mixture(cells: TextCells) -> str | None:
    row = cells.first_word_among_numbers
    if row is None:
        return None
    return (
        f"{cells.cite(row)}, so its values are taken as categories, without order. "
        "If such cells are missing values, name them in --missing."
    )


def _spelling_remark(column: Column) -> str | None:
    exact = column.categories if column.kind is Kind.TEXT and not column.ignores_case else ()
    if clause := look_alike(exact, exact):
        return f"In column {column.name!r}, {clause}. If they mean one thing, add --spellings merge."
    merged = {text: column.categories[code] for text, code in column.aliases}
    return merged_notice(column.name, merged) if merged else None
