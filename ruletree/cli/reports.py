"""The flags and the output of the commands that write a derivation."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError
from ruletree.files import refuse_overwriting
from ruletree.notices import inform

if TYPE_CHECKING:
    from ruletree.reports.report import Report

Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="TEXT",
        help="md, docx, tex, pdf, html or json. Default: by the file's name, or md.",
    ),
]
Fragment = Annotated[bool, typer.Option("--fragment", help="LaTeX to \\input, with no preamble.")]


def choose_format(output: Path | None, format: str | None, fragment: bool, inputs: Sequence[object]) -> str:
    """The format, and any refusal that need not wait for the work."""
    from ruletree.reports.report import BINARY_FORMATS, JsonReport

    refuse_overwriting([output], inputs)
    is_named = format or (output and output.suffix)
    format = JsonReport.format_of(output, format if is_named or not fragment else "tex", fragment)
    if format in BINARY_FORMATS and output is None and sys.stdout and sys.stdout.isatty():
        raise RuleTreeError(f"A .{format} file cannot be shown in a terminal. Name a file with -o.")
    return format


def deliver(
    report: Report, output: Path | None, format: str, fragment: bool, inputs: Sequence[object]
) -> None:
    from ruletree.reports.report import BINARY_FORMATS

    if output is not None and str(output) != "-":
        report.save(output, format, fragment=fragment, inputs=inputs)
        inform(f"Wrote {output}.")
    else:
        emit(report.binary(format) if format in BINARY_FORMATS else report.text(format, fragment=fragment))
