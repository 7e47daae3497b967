"""`ruletree mine`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import MINE, STRATEGY
from ruletree.cli.flags import Data, Language, with_flags
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import refuse_overwriting, write_files
from ruletree.notices import inform


@with_flags(MINE)
def command(
    data: Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")
    ] = None,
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
    from ruletree.api.frontier import picture_format
    from ruletree.api.mine import mine
    from ruletree.api.strategy import strategy_table, strategy_text
    from ruletree.model.serialization.model_file import dumps
    from ruletree.render.i18n import catalogue

    require_choice("format", format, ("text", "csv"))
    wording, drawn_as, inputs = catalogue(lang), plot and picture_format(plot), (data, test)
    refuse_overwriting([path for path in (output, plot) if path], inputs)
    if output and plot and output.resolve() == plot.resolve():
        raise RuleTreeError(f"-o and --plot both name {plot}. Give each its own file.")
    model = mine(data, **keywords)
    counting = {name: value for name, value in keywords.items() if name in STRATEGY.options}
    if format == "csv":
        text = strategy_table(model.fitted, test, counting if test else {}).csv(lang)
    else:
        text = strategy_text(model.fitted, wording, test, counting)
    files: dict[Path, str | bytes] = {} if output is None else {output: dumps(model.fitted)}
    if plot and drawn_as:
        files[plot] = model.draw_strategy(format=drawn_as, lang=lang)
    write_files(files, inputs)
    emit(text)
    for path in files:
        inform(f"Wrote {path}.")
