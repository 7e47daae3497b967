"""A global surrogate: compact rules learned from the answers of any model."""

from collections.abc import Callable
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
from ruletree.data.labels import class_positions, finite_numbers
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.objective import resolve_objective
from ruletree.learn.profile import with_profile
from ruletree.model.cutoff import with_positive
from ruletree.model.fitted import Fitted
from ruletree.options import Options
from ruletree.rules.compact.task import Task, compact
from ruletree.rules.prepare import read_test_table
from ruletree.rules.scorecard import refuse_imitation_options
from ruletree.schema import Kind, Target
from ruletree.text import listing, unused_name


def surrogate_rules(model: Any, data: Any, test: Any, settings: Options, reading: ReadOptions) -> Fitted:
    """`model` is asked about the rows of `data`, and about mixtures of them. It never sees the target."""
    refuse_imitation_options(settings)
    refuse_file_options(reading, data, test)
    table, target = read_table(data, reading), settings.target
    if not len(table):
        raise RuleTreeError(f"{table.source} is empty: it has no rows to ask the model about.")
    frame = _as_frame(data, table)
    names = _input_names(model, table, settings.target, settings.weight)
    as_array, scored_classes = not table.named, _scored_classes(model)
    inputs, predict = _columns(frame, table, names), _predictor(model, as_array)
    answers = predict(inputs)

    if settings.task is None and hasattr(model, "classes_"):
        settings = replace(settings, task="classification")
    elif settings.task is None and hasattr(model, "n_features_in_"):
        settings = replace(settings, task="regression")
    if target is None:
        name = unused_name("prediction", table.names)
        settings = replace(settings, target=name)
        labels = answers
        if scored_classes is not None and (answers == answers[0]).all():  # it may never answer a rare class
            labels = np.resize(scored_classes, len(answers))
        table = read_table(frame.set_axis(table.names, axis=1).assign(**{name: labels}))
    unread = set(table.names) - {
        *names,
        *table.find_all([each for each in (settings.target, settings.weight) if each]),
    }
    dataset = training_set(table, replace(settings, ignore=(*settings.ignore, *sorted(unread))))[0]
    if dataset.rows is not None:
        inputs, answers = inputs.take(dataset.rows), answers[dataset.rows]
    codes = _encoded(answers, dataset.schema.target)
    has_two = len(dataset.schema.target.classes) == 2
    totals = np.bincount(dataset.target if target else codes, dataset.weights, 2) if has_two else None
    schema = replace(dataset.schema, target=with_positive(dataset.schema.target, settings, totals))
    answered = replace(dataset, schema=schema, target=codes)
    score = _scorer(model, scored_classes, schema.target, as_array)
    if score is not None:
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

    def ask(donors: NDArray[np.int64]) -> NDArray[Any]:
        if score is not None and settings.objective == "ranking":
            return score(mixed(donors))
        return _encoded(predict(mixed(donors)), schema.target, strict=False)

    def outputs(donors: NDArray[np.int64]) -> NDArray[np.float64]:
        return _outputs(model, mixed(donors), schema.target, as_array)

    task = Task(
        answered,
        dataset.target if target else None,
        settings,
        ask=ask,
        scores=score(inputs) if score else None,
        outputs=outputs,
    )
    if test is not None:
        other = read_test_table(test, reading)
        tested = _columns(_as_frame(test, other), other, names)
        unseen = Dataset(
            schema, encode(other, schema), _encoded(predict(tested), schema.target, strict=False)
        )
        task = replace(task, unseen=unseen, unseen_scores=score(tested) if score else None)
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
                frame[name] = pd.Categorical.from_codes(
                    np.nan_to_num(values, nan=-1).astype(int), column.categories
                ).astype(object)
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


def _predictor(model: Any, as_array: bool) -> Callable[[pd.DataFrame], NDArray[Any]]:
    call = getattr(model, "predict", model)
    if not callable(call):
        raise RuleTreeError(f"A {type(model).__name__} has no `predict`. Give a fitted model, or a function.")

    def predict(inputs: pd.DataFrame) -> NDArray[Any]:
        try:
            answers = np.asarray(call(inputs.to_numpy() if as_array else inputs))
        except Exception as error:
            raise RuleTreeError(
                f"The model could not predict from the columns {listing(list(map(str, inputs.columns)))}: "
                f"{error}\nGive the table as the model takes it, and name any true answers as `target`."
            ) from error
        if answers.shape not in ((len(inputs),), (len(inputs), 1)):
            raise RuleTreeError(
                f"For {len(inputs):,} rows the model gave answers of shape {answers.shape}. "
                "It must give one class, or one number, per row."
            )
        return answers.ravel()

    return predict


def _scored_classes(model: Any) -> NDArray[Any] | None:
    """The labels of the two columns of `predict_proba`, if the model has that."""
    classes = getattr(model, "classes_", getattr(model, "classes", ()))
    return np.asarray(classes) if hasattr(model, "predict_proba") and len(classes) == 2 else None


def _scorer(
    model: Any, classes: NDArray[Any] | None, target: Target, as_array: bool
) -> Callable[[pd.DataFrame], NDArray[Any]] | None:
    """What gives the model's probability of the positive class."""
    if classes is None or target.positive not in (codes := _encoded(classes, target, strict=False).tolist()):
        return None
    column = codes.index(target.positive)
    return _predictor(lambda rows: np.asarray(model.predict_proba(rows), np.float64)[:, column], as_array)


def _outputs(model: Any, rows: pd.DataFrame, target: Target, as_array: bool) -> NDArray[np.float64]:
    """(rows, outputs): the model's number, its probabilities, or else all for the class that it answers."""
    classes = np.asarray(getattr(model, "classes_", getattr(model, "classes", ())))
    if not target.is_regression and hasattr(model, "predict_proba") and len(classes):
        shares = np.asarray(model.predict_proba(rows.to_numpy() if as_array else rows), np.float64)
        return shares @ (_encoded(classes, target, strict=False)[:, None] == np.arange(target.outputs))
    answers = _encoded(_predictor(model, as_array)(rows), target, strict=False)[:, None]
    return answers if target.is_regression else 1.0 * (answers == np.arange(target.outputs))


def _encoded(answers: NDArray[Any], target: Target, strict: bool = True) -> NDArray[Any]:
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
