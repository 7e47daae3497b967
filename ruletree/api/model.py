"""The public Model."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.api.exporting import Exporting
from ruletree.api.reasoning import Reasoning
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath, write_file
from ruletree.model.fitted import Fitted
from ruletree.model.predict import Method, answers
from ruletree.model.predictor import ModelSize
from ruletree.options import Options, refuse_unknown
from ruletree.text import counted


class Model(Exporting, Reasoning):
    """A tree, a list of rules or an ensemble, with the columns that it reads.

    `data` is a DataFrame, a path, records, one row as a mapping, or an array. Columns are matched by name.
    """

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    @property
    def target(self) -> str:
        """The name of the column that is predicted."""
        return self.fitted.schema.target.name

    @property
    def classes(self) -> list[Any]:
        """The labels in sorted order, which is that of `predict_proba`'s columns. A regression has none."""
        return list(self.fitted.schema.target.classes)

    @property
    def columns(self) -> list[str]:
        """The columns that prediction needs."""
        return [self.fitted.schema.columns[at].name for at in self.fitted.predictor.used_columns]

    @property
    def size(self) -> ModelSize:
        """`size.rules` and `size.conditions`. An ensemble's are those of all its trees."""
        return self.fitted.predictor.size

    @property
    def importance(self) -> dict[str, float]:
        """Each used column's share of what the model tells apart, largest first."""
        from ruletree.learn.importance import importance_by_name

        return importance_by_name(self.fitted)

    def predict(self, data: Any, *, jobs: int | None = None, **reading: Any) -> NDArray[Any]:
        """One label, or one number, per row."""
        found = self._answers(Fitted.predict, data, jobs, reading)
        return found if self.fitted.schema.target.is_regression else self._labels.take(found)

    def predict_proba(self, data: Any, *, jobs: int | None = None, **reading: Any) -> NDArray[np.float64]:
        """Per row, the probability of each of `classes`."""
        if self.fitted.schema.target.is_regression:
            raise RuleTreeError(
                f"This model predicts the number {self.target!r}, so it has no class probabilities."
            )
        return self._answers(Fitted.outputs, data, jobs, reading)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `ruletree.load` reads."""
        from ruletree.model.serialization.model_file import dumps

        write_file(path, dumps(self.fitted))

    def __repr__(self) -> str:
        shape, algorithm = self.fitted.predictor.description, self.fitted.metadata.algorithm
        task = f"{len(self.classes)} class{'es' * (len(self.classes) != 1)}" if self.classes else "a number"
        made, columns = f"{algorithm} " if algorithm else "", counted(len(self.columns), "column")
        return f"<Model: {made}{shape}; predicts {self.target!r} ({task}) from {columns}>"

    @cached_property
    def _labels(self) -> NDArray[Any]:
        classes = self.classes
        numeric = len({type(label) for label in classes}) == 1 and not isinstance(classes[0], str)
        return np.array(classes, None if numeric else object)

    def _answers(self, method: Method, data: Any, jobs: int | None, keywords: dict[str, Any]) -> NDArray[Any]:
        reading = ReadOptions.take(keywords)
        refuse_unknown(keywords, ReadOptions)
        checked_jobs = None if jobs is None else Options(jobs=jobs).jobs
        return answers(method, self.fitted, read_table(data, reading), checked_jobs)


def load(path: FilePath) -> Model:
    """A model that `Model.save` or a command wrote. Loading runs no code from the file."""
    from ruletree.model.serialization import model_file

    return Model(model_file.load(path))
