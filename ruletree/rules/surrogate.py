"""A global surrogate: compact rules learned from the answers of any model."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.data.encode import encode
from ruletree.data.infer.schema import infer_column, training_set
from ruletree.data.io.read import read_table, refuse_file_options
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.objective import resolve_objective
from ruletree.learn.profile import with_profile
from ruletree.model.cutoff import with_positive
from ruletree.model.fitted import Fitted
from ruletree.options import Options
from ruletree.rules.black_box import BlackBox, encoded_answers
from ruletree.rules.compact.run import compact
from ruletree.rules.compact.task import Task
from ruletree.rules.prepare import read_test_table
from ruletree.rules.scorecard import refuse_imitation_options
from ruletree.schema import Kind
from ruletree.text import unused_name


def surrogate_rules(model: Any, data: Any, test: Any, settings: Options, reading: ReadOptions) -> Fitted:
    """`model` is asked about the rows of `data`, and about mixtures of them. It never sees the target."""
    refuse_imitation_options(settings)
    refuse_file_options(reading, data, test)
    table, target = read_table(data, reading), settings.target
    if not len(table):
        raise RuleTreeError(f"{table.source} is empty: it has no rows to ask the model about.")
    frame = _as_frame(data, table)
    names = _input_names(model, table, settings.target, settings.weight)
    box, inputs = BlackBox(model, as_array=not table.named), _columns(frame, table, names)
    answers = box.predict(inputs)

    if settings.task is None and hasattr(model, "classes_"):
        settings = replace(settings, task="classification")
    elif settings.task is None and hasattr(model, "n_features_in_"):
        settings = replace(settings, task="regression")
    if target is None:
        name = unused_name("prediction", table.names)
        settings = replace(settings, target=name)
        labels = answers
        if len(box.scored_classes) == 2 and (answers == answers[0]).all():  # it may never answer a rare class
            labels = np.resize(box.scored_classes, len(answers))
        table = read_table(frame.set_axis(table.names, axis=1).assign(**{name: labels}))
    unread = set(table.names) - {
        *names,
        *table.find_all([each for each in (settings.target, settings.weight) if each]),
    }
    dataset = training_set(table, replace(settings, ignore=(*settings.ignore, *sorted(unread))))[0]
    if dataset.rows is not None:
        inputs, answers = inputs.take(dataset.rows), answers[dataset.rows]
    codes = encoded_answers(answers, dataset.schema.target)
    has_two = len(dataset.schema.target.classes) == 2
    totals = np.bincount(dataset.target if target else codes, dataset.weights, 2) if has_two else None
    schema = replace(dataset.schema, target=with_positive(dataset.schema.target, settings, totals))
    answered = replace(dataset, schema=schema, target=codes)
    if has_scores := box.gives_score(schema.target):
        objective = "ranking" if settings.sets_cutoff else resolve_objective(settings, totals)
        settings = replace(settings, objective=objective)
    elif settings.objective == "ranking" or settings.sets_cutoff:
        raise RuleTreeError(
            "Ranking and a cut-off need the model's probabilities, and it has no `predict_proba` for these "
            "two classes. Leave out objective, cutoff and flag_rate."
        )

    def mixed(donors: NDArray[np.int64]) -> pd.DataFrame:
        """Columns that the rules cannot use go with the first that they can."""
        rows = [donors[schema.positions.get(name, 0)] for name in names]
        return pd.concat(
            [inputs.iloc[:, at].take(each).reset_index(drop=True) for at, each in enumerate(rows)], axis=1
        )

    def scores(rows: pd.DataFrame) -> Any:
        return box.outputs(rows, schema.target)[:, schema.target.positive] if has_scores else None

    def ask(donors: NDArray[np.int64]) -> NDArray[Any]:
        rows = mixed(donors)
        return scores(rows) if settings.objective == "ranking" else box.answers(rows, schema.target)

    task = Task(
        answered,
        dataset.target if target else None,
        settings,
        ask=ask,
        scores=scores(inputs),
        outputs=lambda donors: box.outputs(mixed(donors), schema.target),
    )
    if test is not None:
        other = read_test_table(test, reading)
        tested = _columns(_as_frame(test, other), other, names)
        unseen = Dataset(schema, encode(other, schema), box.answers(tested, schema.target))
        task = replace(task, unseen=unseen, unseen_scores=scores(tested))
    fitted = with_profile(compact(task), answered)
    return replace(fitted, metadata=replace(fitted.metadata, algorithm="surrogate"))


def _as_frame(data: Any, table: Table) -> pd.DataFrame:
    """The model gets a DataFrame as it came. A file's cells are text, so its numbers are converted."""
    if isinstance(data, pd.DataFrame) and data.shape == (len(table), len(table.names)):
        return data
    frame = table.frame()
    for name in table.names if table.named else ():
        if pd.api.types.is_string_dtype(frame[name].dtype):
            column, values = infer_column(table, name)
            if column.kind is Kind.NUMBER:
                frame[name] = values.astype(np.int64) if _are_whole(values) else values
            elif column.kind is Kind.TEXT:
                codes = np.nan_to_num(values, nan=-1).astype(int)
                frame[name] = pd.Categorical.from_codes(codes, column.categories).astype(object)
    return frame


def _are_whole(values: NDArray[np.float64]) -> bool:
    return bool(((np.abs(values) < 2**53) & (values == np.floor(values))).all())


def _input_names(model: Any, table: Table, *others: str | None) -> tuple[str, ...]:
    if table.named and (known := getattr(model, "feature_names_in_", None)) is not None:
        return tuple(table.find(name) for name in known)
    left_out = [table.find(name) for name in others if name is not None]
    return tuple(name for name in table.names if name not in left_out)


def _columns(frame: pd.DataFrame, table: Table, names: tuple[str, ...]) -> pd.DataFrame:
    return frame.iloc[:, [table.names.index(table.find(name)) for name in names]]
