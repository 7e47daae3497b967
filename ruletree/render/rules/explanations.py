"""Each row's rule and reasons, as a table of text."""

from typing import Any

import numpy as np
import pandas as pd

from ruletree.conditions import conjunction_text
from ruletree.data.encode import encode
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.model.fitted import Fitted
from ruletree.render.i18n import words
from ruletree.rules.reasons import REASON_CODES, distinct_explanations


def explanation_frame(fitted: Fitted, data: Any, language: str, reading: ReadOptions) -> pd.DataFrame:
    """A DataFrame's index is kept, so that the result can be joined to it."""
    wording = words(language)
    values = encode(read_table(data, reading), fitted.schema, fitted.ruled.used_columns)
    distinct, which = distinct_explanations(fitted, values)
    texts: dict[str, list[Any]] = {"reason": [conjunction_text(each.reason, wording) for each in distinct]}
    for rank in range(REASON_CODES):
        texts[f"reason_{rank + 1}"] = [
            each.reason[rank].text(wording) if rank < len(each.reason) else "" for each in distinct
        ]
    texts["change"] = [conjunction_text(each.change, wording) if each.change else "" for each in distinct]
    texts["changed_prediction"] = [each.changed_prediction for each in distinct]
    answers, labels = fitted.predict(values), np.array(fitted.schema.target.classes, object)
    frame = pd.DataFrame(
        {
            "prediction": answers if fitted.schema.target.is_regression else labels[answers],
            "rule_id": np.array([each.rule_id for each in distinct], np.int64)[which],
            **{name: np.array(column, object)[which] for name, column in texts.items()},
        },
        index=data.index if isinstance(data, pd.DataFrame) and len(data) == len(which) else None,
    )
    return frame.infer_objects()
