"""`ruletree simplify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import SIMPLIFY
from ruletree.cli.flags import Language, ModelFile, SavedModel, with_flags
from ruletree.cli.output import emit_with_files
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import refuse_overwriting
from ruletree.options import SIMPLIFY_LEVELS
from ruletree.render.pictures import picture_format


@with_flags(SIMPLIFY)
def command(
    model: ModelFile,
    data: Annotated[
        str | None,
        typer.Argument(metavar="DATA", help="A table, for the rules' figures. 'compact' needs one."),
    ] = None,
    level: Annotated[
        str, typer.Option(help="'exact' and 'unordered' change no answer; 'compact' is shorter, and may.")
    ] = "exact",
    output: SavedModel = None,
    test: Annotated[
        str | None,
        typer.Option("--test", metavar="DATA", help="For 'compact': measure fidelity on this table."),
    ] = None,
    frontier: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For 'compact': plot accuracy against size (.svg, .png, .pdf)."),
    ] = None,
    lang: Language = "en",
    **keywords: Any,
) -> None:
    """Shorten a model's rules, and print them."""
    from ruletree.api.model import load
    from ruletree.data.io.read import read_table
    from ruletree.model.serialization.model_file import dumps

    require_choice("level", level := level.lower(), SIMPLIFY_LEVELS)
    if frontier is not None and level != "compact":
        raise RuleTreeError("--frontier shows what the level 'compact' can trade. Add --level compact.")
    drawn_as, inputs = frontier and picture_format(frontier), (model, data, test)
    refuse_overwriting([output, frontier], inputs)
    source = load(model)
    table = None if data is None else read_table(data, ReadOptions.take(dict(keywords)), source.columns)
    result = source.simplify(level, table, test=test, **keywords)
    text = result.rules.to_text(lang)
    files: dict[Path, str | bytes] = {} if output is None else {output: dumps(result.fitted)}
    if frontier and drawn_as:
        traced = source.frontier(table, **keywords)
        files[frontier], text = traced.figure().draw(drawn_as, lang), f"{text}\n{traced.to_text(lang)}"
    emit_with_files(text, files, inputs)
