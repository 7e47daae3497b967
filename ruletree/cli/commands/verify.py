"""`ruletree verify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import READ
from ruletree.cli.flags import ModelFile, Output, with_flags
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError
from ruletree.notices import worded

_DISAGREES = 1


@with_flags(READ)
def command(
    model: ModelFile,
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]", help="A file of rows to try, or with --db a table, query or glob there."
        ),
    ] = None,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Where to run the SQL: sqlite://, duckdb://, postgresql://, mysql:// or spark://. "
            "Default: SQLite in memory.",
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="Run it on this table of the database.")
    ] = None,
    view: Annotated[
        str | None, typer.Option(metavar="NAME", help="Check this view's own predictions.")
    ] = None,
    sql: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check this SQL, not a fresh export.")
    ] = None,
    python: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run this file, not a fresh export.")
    ] = None,
    expected: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="A column of DATA with another program's scores or labels. Repeat it for each class.",
        ),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="NUMBER", help="How far those may lie from the model's. Default: 0.00001."),
    ] = None,
    output: Output = None,
    **reading: Any,
) -> int:
    """Run the SQL and the Python file, and exit 1 if either disagrees with the model on any row."""
    from ruletree.api.model import load

    found = load(model).verify(
        data,
        db=db,
        table=table,
        view=view,
        sql=_text(sql),
        python=_text(python),
        expected=expected,
        tolerance=tolerance,
        **reading,
    )
    emit(worded(str(found)), output, (model, data, sql, python))
    return 0 if found else _DISAGREES


def _text(path: Path | None) -> str | None:
    try:
        return None if path is None else path.read_bytes().decode()
    except UnicodeDecodeError:
        raise RuleTreeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
