"""`ruletree exercise`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import CLASS_SET, EXERCISE
from ruletree.cli.flags import with_flags
from ruletree.cli.output import emit
from ruletree.cli.reports import Format, Fragment, choose_format, deliver
from ruletree.errors import RuleTreeError
from ruletree.files import refuse_overwriting
from ruletree.notices import inform
from ruletree.text import counted


@with_flags(CLASS_SET)
def command(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here; with --roster, in this folder."),
    ] = None,
    roster: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A table of students. Each gets a different worksheet and key, by default in Word.",
        ),
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--table", metavar="FILE", help="Also save the table, as CSV.")
    ] = None,
    format: Format = None,
    fragment: Fragment = False,
    **keywords: Any,
) -> None:
    """Make a fresh small table that is free of ties, with its worked solution; or one for each student."""
    from ruletree.api.exercise import exercise

    if roster is not None:
        if table is not None or fragment:
            raise RuleTreeError(
                f"--{'table' if table else 'fragment'} does not apply to a class set. Leave it out."
            )
        _write_class_set(roster, output, format or "docx", keywords)
        return
    for name in keywords.keys() - EXERCISE.options.keys():
        raise RuleTreeError(f"{name} says how to read a roster, and none is given. Leave it out.")
    inputs = (keywords.get("attributes"),)
    format = choose_format(output, format, fragment, inputs)
    made = exercise(**keywords)
    tables = {} if table is None else made.tables(table)
    refuse_overwriting([output, *tables], inputs)
    deliver(made, output, format, fragment, inputs)
    for path, content in tables.items():
        emit(content, path)


def _write_class_set(roster: str, folder: Path | None, format: str, keywords: dict[str, Any]) -> None:
    from ruletree.api.exercise import class_set
    from ruletree.reports.report import Report

    if folder is None or folder.suffix[1:].lower() in Report.formats:
        raise RuleTreeError("A class set is a folder of files. Name one with -o, and choose a --format.")
    format = Report.format_of(None, format)
    made = class_set(roster, **keywords)
    made.save(folder, format)
    inform(
        f"Wrote {counted(len(made), 'worksheet')} in {folder}. The marking table is {folder / 'marking.csv'}."
    )
