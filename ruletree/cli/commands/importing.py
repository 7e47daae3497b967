"""`ruletree import`."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

import ruletree
from ruletree.api.signatures import FROM_MODEL, IMPORT
from ruletree.cli.flags import Output, with_flags
from ruletree.cli.output import emit
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.files import refuse_overwriting
from ruletree.notices import inform


@with_flags(FROM_MODEL)
def command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="Rules as text or CSV, a SQL CASE, or a saved LightGBM, XGBoost or CatBoost model.",
        ),
    ],
    output: Output = None,
    data: Annotated[
        str | None, typer.Option(metavar="DATA", help="A table to try it on. It also names unnamed columns.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="NAME", help="The column of true outcomes.")] = None,
    classes: Annotated[
        str | None, typer.Option(metavar="LABEL,...", help="The labels of the classes 0, 1, 2...")
    ] = None,
    categories: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE,...", help="A column's categories, in the order of their codes."),
    ] = None,
    dialect: Annotated[
        str | None, typer.Option(metavar="NAME", help="The engine that the SQL was written for.")
    ] = None,
    alias: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name of the CASE, if the query has several.")
    ] = None,
    **keywords: Any,
) -> None:
    """Convert written rules, a SQL CASE, or another library's model, keeping every answer."""
    from ruletree.importers.detect import is_saved_model
    from ruletree.model.serialization.model_file import dumps

    refuse_overwriting([output], (file, data))
    listed = {}
    for each in categories or ():
        name, _, values = each.partition("=")
        if not values:
            raise RuleTreeError(f"--categories takes NAME=VALUE,VALUE,..., not {each!r}.")
        listed[name.strip()] = _values(values)
    labels = None if classes is None else _values(classes)
    if is_saved_model(file):
        _refuse_given("SQL", dialect=dialect, alias=alias)
        model = ruletree.from_model(file, data, target, classes=labels, categories=listed, **keywords)
    else:
        own = {name: True for name in keywords if name not in IMPORT.options}
        _refuse_given("another library's model", classes=classes, categories=categories, **own)
        model = ruletree.from_rules(file, data, target, dialect=dialect, alias=alias, **keywords)
    inform(f"Imported: {repr(model).removeprefix('<Model: ').removesuffix('>')}.")
    emit(dumps(model.fitted), output)


def _refuse_given(meant_for: str, **flags: object) -> None:
    for name in filter(flags.get, flags):
        raise RuleTreeError(f"--{name} is for {meant_for}, which this file is not. Leave it out.")


def _values(text: str) -> list[Any]:
    """A line of CSV. Its values are whole numbers if all of them are written as such."""
    values = [
        value.strip(grammar.SPACES)
        for row in csv.reader(
            text.splitlines(), delimiter="," if "," in text else "，", skipinitialspace=True
        )
        for value in row
    ]
    whole = all(value.removeprefix("-").isdecimal() and str(int(value)) == value for value in values)
    return [int(value) for value in values] if whole else values
