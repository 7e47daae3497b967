"""Each row's rule and reasons, as a table of text."""

from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ruletree.conditions import Words, conjunction_text
from ruletree.data.encode import category_codes, encode, locate
from ruletree.data.io.read import read_sole_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.table import Table
from ruletree.model.fitted import Fitted
from ruletree.render.i18n import words
from ruletree.render.rules.contributions import by_contributions
from ruletree.rule_words import name_text, quote_if_ambiguous
from ruletree.rules.points_lost import Reasons, distinct_reasons
from ruletree.rules.reasons import REASON_CODES, Explanation, distinct_explanations

Explained = TypeVar("Explained", Explanation, Reasons)


def explanation_frame(
    fitted: Fitted, data: Any, language: str, reading: ReadOptions, jobs: int | None = None
) -> pd.DataFrame:
    """A DataFrame's index is kept, so that the result can be joined to it."""
    wording = words(language)
    used = fitted.predictor.used_columns
    table = read_sole_table(data, reading, fitted.used_names)
    values = encode(table, fitted.schema, used)
    answers, labels = fitted.predict(values, jobs), np.array(fitted.schema.target.classes, object)
    describe = (
        _by_rules
        if fitted.predictor.has_rules
        else partial(by_contributions, jobs=jobs)
        if fitted.card is None
        else _by_points_lost
    )
    frame = pd.DataFrame(
        {
            "prediction": answers if fitted.schema.target.is_regression else labels[answers],
            **describe(fitted, table, values, wording),
        },
        index=data.index if isinstance(data, pd.DataFrame) and len(data) == len(answers) else None,
    )
    return frame.infer_objects()


def _by_points_lost(
    fitted: Fitted, table: Table, values: NDArray[np.float64], wording: Words
) -> dict[str, Any]:
    card = fitted.card
    assert card is not None
    distinct, which = distinct_reasons(card, values)
    distinct, which, stand_ins = _by_what_rows_hold(fitted, table, values, distinct, which, wording)
    ranked = [
        [(conjunction_text(each.conditions, wording, said), each.points) for each in reasons.ranked]
        for reasons, said in zip(distinct, stand_ins, strict=True)
    ]
    columns: dict[str, Any] = dict(zip(card.total_names, card.totals(values).T, strict=True))
    whole = ["; ".join(f"{text} ({points})" for text, points in each) for each in ranked]
    columns["reason"] = np.array(whole, object)[which]
    for rank in range(REASON_CODES):
        found = [each[rank] if rank < len(each) else ("", 0) for each in ranked]
        columns[f"reason_{rank + 1}"] = np.array([text for text, _ in found], object)[which]
        columns[f"points_lost_{rank + 1}"] = np.array([points for _, points in found], np.int64)[which]
    return columns


def _by_rules(fitted: Fitted, table: Table, values: NDArray[np.float64], wording: Words) -> dict[str, Any]:
    distinct, which = distinct_explanations(fitted, values)
    distinct, which, stand_ins = _by_what_rows_hold(fitted, table, values, distinct, which, wording)
    reasons = list(zip((each.reason for each in distinct), stand_ins, strict=True))
    texts: dict[str, list[Any]] = {
        "reason": [conjunction_text(reason, wording, said) for reason, said in reasons]
    }
    for rank in range(REASON_CODES):
        texts[f"reason_{rank + 1}"] = [
            conjunction_text(reason[rank : rank + 1], wording, said) if rank < len(reason) else ""
            for reason, said in reasons
        ]
    texts["change"] = [conjunction_text(each.change, wording) if each.change else "" for each in distinct]
    texts["changed_prediction"] = [each.changed_prediction for each in distinct]
    return {
        "rule_id": np.array([each.rule_id for each in distinct], np.int64)[which],
        **{name: np.array(column, object)[which] for name, column in texts.items()},
    }


def _by_what_rows_hold(
    fitted: Fitted,
    table: Table,
    values: NDArray[np.float64],
    distinct: list[Explained],
    which: NDArray[np.intp],
    wording: Words,
) -> tuple[list[Explained], NDArray[np.intp], list[dict[str, str]]]:
    """The explanations again, each with what to say of the columns whose condition the row does not hold.

    Those are a missing value that was filled in, and an unseen category that was taken as missing.
    """
    stand_ins: list[dict[str, str]] = [{} for _ in distinct]
    for at, name in locate(table, fitted.schema, fitted.predictor.used_columns).items():
        column, absent = fitted.schema.columns[at], np.isnan(values[at])
        if not absent.any():
            continue
        unseen = np.zeros(len(table), np.bool_)
        if not column.is_ordered:
            keys = category_codes(cells := table.cells(name), column)[0]
            unseen = absent & (cells.as_texts.spread([key is not None for key in keys]) > 0)
        cases = [(unseen, wording.is_unseen)] + [(absent & ~unseen, wording.is_missing)] * (
            not column.has_missing
        )
        for rows, words_for in cases:
            text = words_for.format(name_text(column.name))
            if column.fill is not None:
                text = wording.read_as.format(text, quote_if_ambiguous(column.show(column.fill)))
            cited = np.array([any(each.column == column.name for each in one.reason) for one in distinct])
            rows = rows & cited[which]
            shared, places = np.unique(which[rows], return_inverse=True)
            which[rows] = len(distinct) + places
            distinct = distinct + [distinct[each] for each in shared]
            stand_ins += [stand_ins[each] | {column.name: text} for each in shared]
    return distinct, which, stand_ins
