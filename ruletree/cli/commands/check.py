"""`ruletree check`."""

from typing import Annotated, Any

import typer

from ruletree.api.signatures import CHECK
from ruletree.cli.flags import Language, ModelFile, Output, with_flags
from ruletree.cli.output import chosen_format, emit


@with_flags(CHECK)
def command(
    model: ModelFile,
    data: Annotated[
        str | None, typer.Argument(metavar="[DATA]", help="A table in which to count each rule's hits.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(help="text or json. Default: by the output's ending, or text.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every finding, however many.")] = False,
    lang: Language = "en",
    output: Output = None,
    **options: Any,
) -> int:
    """Find rules that never fire, needless rules and conditions, and overlaps. Exits 1 if there are any."""
    from ruletree.api.check import MOST_LISTED
    from ruletree.api.model import load

    chosen = chosen_format(format, output, ("text", "json"))
    found = load(model).check(data, lang=lang, **options)
    text = (
        found.to_json() if chosen == "json" else found.to_text(None if everything or output else MOST_LISTED)
    )
    emit(text, output, (model, data))
    return 1 if found or found.unsettled else 0
