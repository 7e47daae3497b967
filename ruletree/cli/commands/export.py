"""`ruletree export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import EXPORT
from ruletree.cli.flags import ModelFile, Output, with_flags
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError
from ruletree.export.formats import EXPORTERS, signature_of


@with_flags(EXPORT)
def command(
    model: ModelFile,
    to: Annotated[
        str | None,
        typer.Option(help=f"One of: {', '.join(EXPORTERS)}. Default: as FILE ends.", metavar="FORMAT"),
    ] = None,
    output: Output = None,
    **keywords: Any,
) -> None:
    """Write a model as SQL, a Python file, PMML or a diagram."""
    from ruletree.api.model import load
    from ruletree.render.i18n import catalogue

    format = _format(to, output)
    taken = signature_of(format).options
    if "lang" not in taken:  # it still words the messages
        catalogue(keywords.pop("lang", "en"))
    for idle in (EXPORT.options[name] for name in keywords if name not in taken):
        raise RuleTreeError(f"{idle.long_flag} does not apply to --to {format}. Leave it out.")
    if "highlight" in keywords:
        keywords.setdefault("row", 1)
    content = load(model).export(format, **keywords)
    if format == "mermaid" and output is not None and output.suffix.lower() == ".md":
        content = f"```mermaid\n{str(content).rstrip()}\n```\n"
    files = (value for name, value in keywords.items() if taken[name].is_file)
    emit(content, output, (model, *files))


def _format(to: str | None, output: Path | None) -> str:
    name = (to or (output.suffix[1:] if output else "")).lower()
    name = next((format for format, each in EXPORTERS.items() if name in each.suffixes), name)
    if to is None and name not in EXPORTERS:
        raise RuleTreeError(f"Say what to write, with --to {'|'.join(EXPORTERS)}.")
    return name
