"""`ruletree predict`."""

from typing import Annotated, Any

import typer

from ruletree.api.signatures import PREDICT
from ruletree.cli.flags import Data, Language, ModelFile, Output, with_flags
from ruletree.cli.output import emit
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError
from ruletree.files import refuse_overwriting


@with_flags(PREDICT)
def command(
    model: ModelFile,
    data: Data,
    output: Output = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add each row's rule and reasons.")] = False,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column for each class's probability.")
    ] = False,
    lang: Language = "en",
    **keywords: Any,
) -> None:
    """Write the table as CSV, with a `prediction` column."""
    from ruletree.api.model import load
    from ruletree.data.io.read import read_table
    from ruletree.data.io.write import as_text, to_csv
    from ruletree.render.escaping import spreadsheet
    from ruletree.render.spreadsheets import heading

    refuse_overwriting([output], (model, data))
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xlsx", ".xls", ".ods", ".parquet", ".json"):
        raise RuleTreeError(
            f"Predictions are written as CSV, not as {suffix}. Give a name that ends in .csv."
        )
    loaded = load(model)
    table = read_table(data, ReadOptions.take(keywords), loaded.columns)
    added = (
        dict(loaded.explain(table, lang=lang, **keywords).items())
        if explain
        else {"prediction": loaded.predict(table, **keywords)}
    )
    if probabilities:
        shares = loaded.predict_proba(table, **keywords).T
        added |= {f"probability_{label}": each for label, each in zip(loaded.classes, shares, strict=True)}
    texts = {heading(name, lang): as_text(values, spreadsheet) for name, values in added.items()}
    emit(to_csv(table, texts, "\t" if suffix == ".tsv" else ","), output)
