"""`ruletree diff`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import READ
from ruletree.cli.flags import Language, Output, with_flags
from ruletree.cli.output import emit

_LISTED = 50


@with_flags(READ)
def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A saved model.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Another.")],
    data: Annotated[
        str | None, typer.Option("--data", metavar="DATA", help="Count this table's rows.")
    ] = None,
    tolerance: Annotated[
        float, typer.Option(metavar="NUMBER", help="Predicted numbers this close agree.")
    ] = 0.0,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every region, not the first {_LISTED}.")
    ] = False,
    lang: Language = "en",
    output: Output = None,
    **reading: Any,
) -> int:
    """Show where two models disagree, or prove that they never do. Exits 1 if they disagree."""
    from ruletree.api.diff import diff

    difference = diff(old, new, data, tolerance=tolerance, **reading)
    emit(difference.to_text(lang, None if everything or output else _LISTED), output, (old, new, data))
    return 0 if difference.equivalent else 1
