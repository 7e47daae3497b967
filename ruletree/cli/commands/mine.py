"""`ruletree mine`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import MINE, STRATEGY
from ruletree.cli.flags import Data, Language, SavedModel, with_flags
from ruletree.cli.output import emit_with_files
from ruletree.errors import require_choice
from ruletree.files import refuse_overwriting
from ruletree.render.pictures import picture_format


@with_flags(MINE)
def command(
    data: Data,
    output: SavedModel = None,
    test: Annotated[
        str | None, typer.Option("--test", metavar="DATA", help="Also count the rules on this table.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            "--plot", metavar="FILE", help="Draw events caught against rows flagged: png, svg or pdf."
        ),
    ] = None,
    format: Annotated[str, typer.Option("--format", metavar="TEXT", help="text or csv.")] = "text",
    lang: Language = "en",
    **keywords: Any,
) -> None:
    """Find a few rules that catch the positive class, and print their strategy table."""
    from ruletree.api.mine import mine
    from ruletree.api.strategy import strategy_table, strategy_text
    from ruletree.model.serialization.model_file import dumps
    from ruletree.render.i18n import catalogue

    require_choice("format", format, ("text", "csv"))
    wording, drawn_as, inputs = catalogue(lang), plot and picture_format(plot), (data, test)
    refuse_overwriting([output, plot], inputs)
    model = mine(data, **keywords)
    counting = {name: value for name, value in keywords.items() if name in STRATEGY.options}
    if format == "csv":
        text = strategy_table(model.fitted, test, counting if test else {}).csv(lang)
    else:
        text = strategy_text(model.fitted, wording, test, counting)
    files: dict[Path, str | bytes] = {} if output is None else {output: dumps(model.fitted)}
    if plot and drawn_as:
        files[plot] = model.draw_strategy(format=drawn_as, lang=lang)
    emit_with_files(text, files, inputs)
