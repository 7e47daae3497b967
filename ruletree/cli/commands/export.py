"""`ruletree export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.cli.flags import ModelFile, Output, with_flags
from ruletree.cli.output import emit
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError, require_choice
from ruletree.export.sql.options import SqlOptions
from ruletree.sql.dialects import DIALECTS

_PICTURES = ("svg", "png", "pdf")
_FORMATS = ("sql", "python", "dot", "mermaid", *_PICTURES)
_FORMAT_OF_SUFFIX = {"py": "python", "gv": "dot", "mmd": "mermaid", "md": "mermaid"}


def _option(help: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


@with_flags(SqlOptions, ReadOptions)
def command(
    model: ModelFile,
    to: Annotated[
        str | None, _option(f"One of: {', '.join(_FORMATS)}. Default: as FILE ends.", "FORMAT")
    ] = None,
    output: Output = None,
    max_depth: Annotated[int | None, _option("Diagram: fold what lies below this depth.", "N")] = None,
    highlight: Annotated[
        str | None, _option("Diagram: mark the path of a row of this table.", "DATA")
    ] = None,
    row: Annotated[int | None, _option("Diagram: that row's number. Default: 1.", "N")] = None,
    lang: Annotated[str | None, _option("Diagram: en or zh.", "LANGUAGE")] = None,
    dialect: Annotated[
        str | None, _option(f"One of: {', '.join(DIALECTS)}. Default: sqlite.", "NAME")
    ] = None,
    table: Annotated[
        str | None, _option("The table to score, or schema.table. Default: data.", "NAME")
    ] = None,
    **keywords: Any,
) -> None:
    """Write a model as SQL, a Python file or a diagram."""
    from ruletree.api.model import load

    format, reading = _format(to, output), ReadOptions.take(keywords)
    for_sql = _given(dialect=dialect, table=table, **keywords)
    for_diagram = _given(max_depth=max_depth, highlight=highlight, row=row, lang=lang)
    idle = {"sql": for_diagram, "python": for_sql | for_diagram}.get(format, for_sql)
    for name in idle:
        raise RuleTreeError(f"--{name.replace('_', '-')} does not apply to --to {format}. Leave it out.")
    loaded = load(model)
    content: str | bytes
    if format in ("sql", "python"):
        content = loaded.to_sql(**for_sql) if format == "sql" else loaded.to_python()
    else:
        look = (max_depth, _row(highlight, row, reading), lang or "en")
        if format in _PICTURES:
            content = loaded.draw(format, *look)
        else:
            content = loaded.to_dot(*look) if format == "dot" else loaded.to_mermaid(*look)
        if format == "mermaid" and output is not None and output.suffix.lower() == ".md":
            content = f"```mermaid\n{str(content).rstrip()}\n```\n"
    emit(content, output, (model, highlight))


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _format(to: str | None, output: Path | None) -> str:
    name = (to or (output.suffix[1:] if output else "")).lower()
    name = _FORMAT_OF_SUFFIX.get(name, name)
    if to is None and name not in _FORMATS:
        raise RuleTreeError(f"Say what to write, with --to {'|'.join(_FORMATS)}.")
    require_choice("format", name, _FORMATS)
    return name


def _row(data: str | None, number: int | None, reading: ReadOptions) -> Any:
    import numpy as np

    from ruletree.data.io.read import read_table

    if data is None:
        if number is not None:
            raise RuleTreeError("--row picks a row of a table. Name the table with --highlight DATA.")
        return None
    table, number = read_table(data, reading), 1 if number is None else number
    if not 1 <= number <= len(table):
        raise RuleTreeError(f"{table.source} has rows 1 to {len(table):,}, so there is no row {number}.")
    return table.take(np.array([number - 1]))
