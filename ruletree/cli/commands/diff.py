"""`ruletree diff`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import DIFF
from ruletree.cli.flags import Language, Output, with_flags
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError
from ruletree.files import refuse_overwriting

_LISTED = 50


@with_flags(DIFF)
def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A saved model.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Another.")],
    data: Annotated[
        str | None,
        typer.Option("--data", metavar="DATA", help="Count this table's rows, and give its swap sets."),
    ] = None,
    tolerance: Annotated[
        float, typer.Option(metavar="NUMBER", help="Predicted numbers this close agree.")
    ] = 0.0,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every region, not the first {_LISTED}.")
    ] = False,
    rows: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rows whose answer changes here, as CSV.")
    ] = None,
    lang: Language = "en",
    output: Output = None,
    **options: Any,
) -> int:
    """Show where two models disagree, or prove that they never do. Exits 0 only with that proof."""
    from ruletree.api.diff import diff
    from ruletree.render.rules.difference import changed_rows_csv

    if rows is not None and data is None:
        raise RuleTreeError("--rows writes rows of a table. Give it with --data.")
    refuse_overwriting([rows, output], (old, new, data))
    difference = diff(old, new, data, tolerance=tolerance, **options)
    text = difference.to_text(lang, None if everything or output else _LISTED)
    if rows is not None and (changes := difference.comparison.rows) is not None:
        emit(changed_rows_csv(changes, lang), rows)
    emit(text, output)
    return 0 if difference.equivalent else 1
