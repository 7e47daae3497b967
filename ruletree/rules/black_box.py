"""Any fitted model, or a function, as a black box that answers for rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ruletree.data.io.read import read_table
from ruletree.data.labels import class_positions, finite_numbers
from ruletree.errors import RuleTreeError
from ruletree.schema import Target
from ruletree.text import listing


class BlackBox:
    """With `as_array` it is given arrays, and otherwise DataFrames."""

    def __init__(self, model: Any, as_array: bool) -> None:
        self._model, self._as_array = model, as_array
        self._predict = getattr(model, "predict", model)
        if not callable(self._predict):
            raise RuleTreeError(
                f"A {type(model).__name__} has no `predict`. Give a fitted model, or a function."
            )
        classes = getattr(model, "classes_", getattr(model, "classes", ()))
        # The labels of the columns of `predict_proba`, if the model has that.
        self.scored_classes = np.asarray(classes if hasattr(model, "predict_proba") else ())

    def predict(self, rows: pd.DataFrame) -> NDArray[Any]:
        answers = self._call(self._predict, rows)
        if answers.shape not in ((len(rows),), (len(rows), 1)):
            raise RuleTreeError(
                f"For {len(rows):,} rows the model gave answers of shape {answers.shape}. "
                "It must give one class, or one number, per row."
            )
        return answers.ravel()

    def answers(self, rows: pd.DataFrame, target: Target) -> NDArray[Any]:
        """Encoded. A class that `target` lacks is -1."""
        return encoded_answers(self.predict(rows), target, strict=False)

    def gives_score(self, target: Target) -> bool:
        """Whether it has two classes, and gives the probability of the positive one."""
        classes = self.scored_classes
        return (
            len(classes) == 2 and target.positive in encoded_answers(classes, target, strict=False).tolist()
        )

    def outputs(self, rows: pd.DataFrame, target: Target) -> NDArray[np.float64]:
        """(rows, outputs): the model's number, its probabilities, or else 1 for the class that it answers."""
        if target.is_regression:
            return self.answers(rows, target)[:, None]
        one_hot = np.eye(target.outputs + 1, target.outputs)  # the last row serves the class -1
        if not len(self.scored_classes):
            return one_hot[self.answers(rows, target)]
        shares = self._call(self._model.predict_proba, rows).astype(np.float64)
        return shares @ one_hot[encoded_answers(self.scored_classes, target, strict=False)]

    def _call(self, method: Callable[[Any], Any], rows: pd.DataFrame) -> NDArray[Any]:
        try:
            return np.asarray(method(rows.to_numpy() if self._as_array else rows))
        except Exception as error:
            raise RuleTreeError(
                f"The model could not predict from the columns {listing(list(map(str, rows.columns)))}: "
                f"{error}\nGive the table as the model takes it, and name any true answers as `target`."
            ) from error


def encoded_answers(answers: NDArray[Any], target: Target, strict: bool = True) -> NDArray[Any]:
    """Unless `strict`, a class that no real row has is -1."""
    cells = read_table(pd.DataFrame({"the model's answers": answers})).cells("the model's answers")
    if target.is_regression:
        numbers = finite_numbers(cells, "an answer")
        if np.isnan(numbers).any():
            raise RuleTreeError("The model gave no number for some rows. It must answer for every row.")
        return numbers
    positions = np.nan_to_num(class_positions(cells, target.classes), nan=-1).astype(np.int32)
    if strict and (positions < 0).any():
        raise RuleTreeError(
            f"The model answers {answers[positions.argmin()]!s}, which {target.name!r} never holds: it has "
            f"{listing(list(map(str, target.classes)))}. Leave `target` out, or give it the model's labels."
        )
    return positions
