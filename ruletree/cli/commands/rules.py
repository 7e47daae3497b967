"""`ruletree rules`."""

from typing import Annotated

import typer

from ruletree.cli.flags import Language, ModelFile, Output
from ruletree.cli.output import chosen_format, emit

_FORMATS = ("text", "md", "csv", "json")


def command(
    model: ModelFile,
    format: Annotated[
        str | None, typer.Option(help="text, md, csv or json. Default: by the output's ending, or text.")
    ] = None,
    lang: Language = "en",
    output: Output = None,
) -> None:
    """Print a model's rules with their support and confidence."""
    from ruletree.api.model import load

    chosen = chosen_format(format, output, _FORMATS)
    rules = load(model).rules
    printers = (rules.to_text, rules.to_markdown, rules.to_csv, rules.to_json)
    emit(printers[_FORMATS.index(chosen)](lang), output, [model])
