"""`ruletree compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import COMPARE
from ruletree.cli.flags import Data, Output, with_flags
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import refuse_overwriting
from ruletree.notices import inform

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
    refuse_overwriting([path for path in (output, plot) if path], inputs)
    if plot is not None:
        require_choice("picture format", plot.suffix[1:].lower(), ("png", "svg", "pdf"))
        if output is not None and output.resolve() == plot.resolve():
            raise RuleTreeError(f"-o and --plot both name {plot}. Give each its own file.")
    if output is None and format in ("png", "pdf", "docx"):
        raise RuleTreeError(f"The format {format!r} cannot be printed. Name a file with -o.")
    comparison = compare(data, **keywords)
    if output is not None:
        comparison.save(output, format, inputs=inputs)
        inform(f"Wrote {output}.")
    if output is None or format in ("png", "svg"):
        emit(comparison.text("text" if output else format))
    if plot is not None:
        emit(comparison.plot(plot.suffix[1:].lower()), plot, inputs)
