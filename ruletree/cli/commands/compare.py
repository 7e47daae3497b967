"""`ruletree compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import COMPARE
from ruletree.cli.flags import Data, Output, with_flags
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError
from ruletree.files import refuse_overwriting
from ruletree.notices import inform
from ruletree.render.pictures import picture_format

_FORMATS = (
    "text, csv, md, docx, html, tex or pdf; png or svg for the plot. Default: by the file's name, or text."
)


@with_flags(COMPARE)
def command(
    data: Data,
    output: Output = None,
    format: Annotated[str | None, typer.Option("--format", metavar="TEXT", help=_FORMATS)] = None,
    plot: Annotated[
        Path | None,
        typer.Option("--plot", metavar="FILE", help="Also draw score against size: png, svg or pdf."),
    ] = None,
    **keywords: Any,
) -> None:
    """Cross-validate every algorithm on the same folds."""
    from ruletree.api.compare import Comparison, compare

    output = None if str(output) == "-" else output
    inputs, format = (data, keywords.get("validation")), Comparison.format_of(output, format)
    refuse_overwriting([output, plot], inputs)
    drawn_as = plot and picture_format(plot)
    if output is None and format in ("png", "pdf", "docx"):
        raise RuleTreeError(f"The format {format!r} cannot be printed. Name a file with -o.")
    comparison = compare(data, **keywords)
    if output is not None:
        comparison.save(output, format, inputs=inputs)
        inform(f"Wrote {output}.")
    if output is None or format in ("png", "svg"):
        emit(comparison.text("text" if output else format))
    if drawn_as:
        emit(comparison.plot(drawn_as), plot, inputs)
