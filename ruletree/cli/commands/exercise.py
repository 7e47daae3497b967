"""`ruletree exercise`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import EXERCISE
from ruletree.cli.flags import Output, with_flags
from ruletree.cli.output import emit
from ruletree.cli.reports import Format, Fragment, choose_format, deliver
from ruletree.errors import RuleTreeError


@with_flags(EXERCISE)
def command(
    output: Output = None,
    table: Annotated[
        Path | None, typer.Option("--table", metavar="FILE", help="Also save the table, as CSV.")
    ] = None,
    format: Format = None,
    fragment: Fragment = False,
    **keywords: Any,
) -> None:
    """Make a fresh small table that is free of ties, with its worked solution."""
    from ruletree.api.derive import exercise

    if table is not None and output is not None and table.resolve() == output.resolve():
        raise RuleTreeError(f"The table and the exercise cannot both go in {output}. Give two names.")
    format = choose_format(output, format, fragment, ())
    made = exercise(**keywords)
    deliver(made, output, format, fragment, ())
    if table is not None:
        emit(made.to_csv(), table)
