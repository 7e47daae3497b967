"""A model as a diagram: Graphviz or Mermaid source, or a picture."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ruletree.data.encode import encode
from ruletree.data.io.read import read_optional_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.render.diagrams.boxes import NodeNotes
from ruletree.render.diagrams.dot import to_dot
from ruletree.render.diagrams.impurity import impurity_notes
from ruletree.render.diagrams.mermaid import to_mermaid
from ruletree.render.diagrams.options import DiagramOptions


def write_dot(fitted: Fitted, options: DiagramOptions, reading: ReadOptions) -> str:
    row = _highlighted(fitted, options, reading)
    return to_dot(fitted, options.max_depth, row, options.lang, notes=_notes(fitted, options))


def write_mermaid(fitted: Fitted, options: DiagramOptions, reading: ReadOptions) -> str:
    row = _highlighted(fitted, options, reading)
    return to_mermaid(fitted, options.max_depth, row, options.lang, _notes(fitted, options))


def _write_picture(format: str, fitted: Fitted, options: DiagramOptions, reading: ReadOptions) -> bytes:
    from ruletree.render.diagrams.images import draw

    return draw(write_dot(fitted, options, reading), format)


write_svg, write_png, write_pdf = (partial(_write_picture, format) for format in ("svg", "png", "pdf"))


def _notes(fitted: Fitted, options: DiagramOptions) -> NodeNotes | None:
    return None if options.impurity is None else impurity_notes(fitted, options.impurity)


def _highlighted(fitted: Fitted, options: DiagramOptions, reading: ReadOptions) -> NDArray[np.float64] | None:
    table, number = read_optional_table(options.highlight, reading, fitted.used_names), options.row
    if table is None:
        if number is not None:
            raise RuleTreeError("--row picks a row of a table. Name the table with --highlight DATA.")
        return None
    if number is None and len(table) != 1:
        raise RuleTreeError(f"A diagram highlights one row, and {table.source} has {len(table):,}.")
    if number is not None and number > len(table):
        raise RuleTreeError(f"{table.source} has rows 1 to {len(table):,}, so there is no row {number}.")
    row = table.take(np.array([(number or 1) - 1]))
    return encode(row, fitted.schema, fitted.predictor.used_columns)[:, 0]
