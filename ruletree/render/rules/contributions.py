"""Shapley values as a table, and as the ranked reasons for an ensemble's answer."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ruletree.conditions import Words
from ruletree.data.encode import encode, locate
from ruletree.data.io.read import read_sole_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.labels import find_class
from ruletree.data.parse import grammar
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.shapley import contributions
from ruletree.rule_words import name_text, quote_if_ambiguous
from ruletree.rules.reasons import REASON_CODES
from ruletree.text import unused_name


def contribution_frame(
    fitted: Fitted, data: Any, label: Any, reading: ReadOptions, jobs: int | None
) -> pd.DataFrame:
    """A DataFrame's index is kept, so that the result can be joined to it."""
    schema, used = fitted.schema, fitted.predictor.used_columns
    if label is not None and schema.target.is_regression:
        raise RuleTreeError(f"This model predicts the number {schema.target.name!r}. Leave out `label`.")
    output = None if label is None else find_class(label, schema.target.classes)
    names = fitted.used_names
    found = contributions(fitted, encode(read_sole_table(data, reading, names), schema, used), output, jobs)
    index = data.index if isinstance(data, pd.DataFrame) and len(data) == len(found) else None
    return pd.DataFrame(found, index, [*names, unused_name("base", names)], copy=False)


def ranked_contributions(
    fitted: Fitted, values: NDArray[np.float64], jobs: int | None = None
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Each (rows, REASON_CODES): the columns that push a row most towards its answer, and by how much.

    A number is pushed either way. Where there are no more such columns, the position is -1.
    """
    is_number = fitted.schema.target.is_regression
    found = contributions(fitted, values, None if is_number else fitted.predict(values, jobs), jobs)[:, :-1]
    found = np.pad(found, [(0, 0), (0, REASON_CODES)])
    order = np.argsort(-(np.abs(found) if is_number else found), axis=1, kind="stable")[:, :REASON_CODES]
    amounts = np.take_along_axis(found, order, axis=1)
    # What is left of terms that cancel is no reason.
    counts = np.abs(amounts) > 1e-12 * np.abs(found).max(axis=1, keepdims=True)
    columns = np.array([*fitted.predictor.used_columns, *[-1] * REASON_CODES])[order]
    return np.where(counts, columns, -1), np.where(counts, amounts, np.nan)


def by_contributions(
    fitted: Fitted, table: Table, values: NDArray[np.float64], wording: Words, jobs: int | None
) -> dict[str, Any]:
    """The columns of `explain`. A reason is a cell as the row holds it."""
    columns, amounts = ranked_contributions(fitted, values, jobs)
    texts = np.full(columns.shape, "", object)
    for at, held in locate(table, fitted.schema, fitted.predictor.used_columns).items():
        rows, ranks = np.nonzero(columns == at)
        name = name_text(fitted.schema.columns[at].name)
        cells = table.cells(held).take(rows, table.row_source).as_texts
        stated = [
            wording.is_missing.format(name) if text is None else f"{name} = {quote_if_ambiguous(text)}"
            for text in map(grammar.category, cells.texts)
        ]
        texts[rows, ranks] = np.array(stated, object)[cells.codes]
    parts = np.full(columns.shape, "", object)
    for rank, given in enumerate((columns >= 0).T):
        template = "{} ({:+.3g})" if rank == 0 else "; {} ({:+.3g})"
        parts[given, rank] = list(map(template.format, texts[given, rank], amounts[given, rank].tolist()))
    found: dict[str, Any] = {"reason": np.array(list(map("".join, zip(*parts.T, strict=True))), object)}
    for rank in range(REASON_CODES):
        found |= {f"reason_{rank + 1}": texts[:, rank], f"contribution_{rank + 1}": amounts[:, rank]}
    return found
