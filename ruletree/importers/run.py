"""An import from start to finish: read another library's model, convert it, and try it on a table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.data.encode import encode, labelled
from ruletree.data.labels import class_positions, classes_of
from ruletree.data.names import match_names
from ruletree.data.parse import grammar
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.importers.agreement import require_agreement
from ruletree.importers.convert import convert
from ruletree.importers.detect import naming_damage, read_file
from ruletree.importers.foreign_tree import ForeignModel, plain_values
from ruletree.importers.inputs import Hints, InputColumns
from ruletree.importers.live import read_object
from ruletree.importers.options import ImportOptions
from ruletree.learn.profile import with_profile
from ruletree.model.cutoff import apply_cutoff_options, with_positive
from ruletree.model.fitted import Fitted
from ruletree.model.metadata import Metadata
from ruletree.notices import inform, warn
from ruletree.options import Options
from ruletree.schema import Label
from ruletree.text import counted, listing, unused_name

_NEAR_TIE = 1e-5


def import_model(
    estimator: Any,
    table: Table | None,
    target: str | None,
    classes: Sequence[Label] | None,
    categories: Mapping[str, Sequence[Any]] | None,
    options: Options,
    importing: ImportOptions,
    matrix: Any = None,
) -> Fitted:
    """`matrix` is the sparse matrix that the table was made from, if it was."""
    markers = tuple(dict.fromkeys(filter(None, map(grammar.category, options.missing))))
    hints = Hints(options=importing, markers=markers, matrix=matrix)
    fitted, sums_in_float32 = read_foreign_model(estimator, table, target, classes, categories, hints)
    if table is None:
        return apply_cutoff_options(fitted, options)
    fitted, rows = _tried_on(fitted, table, sums_in_float32)
    return with_profile(_with_cutoff_on(fitted, table, options), rows, table)


def read_foreign_model(
    estimator: Any,
    table: Table | None,
    target: str | None,
    classes: Sequence[Label] | None,
    categories: Mapping[str, Sequence[Any]] | None,
    hints: Hints | None = None,
) -> tuple[Fitted, bool]:
    """The model, with no figures, and whether its library adds in 32 bits."""
    listed = {str(name): list(levels) for name, levels in (categories or {}).items()}
    hints = replace(
        hints or Hints(), table=table, target=None if target is None else str(target), categories=listed
    )
    is_file = isinstance(estimator, str | os.PathLike)
    with naming_damage(str(estimator) if is_file else f"the {type(estimator).__name__}"):
        if is_file:
            library, foreign, inputs = read_file(estimator, hints, has_classes=classes is not None)
        else:
            library, foreign, inputs, answer = read_object(estimator, hints)
        for idle in hints.options.given().keys() & {"sparse", "rounds"} if library != "xgboost" else ():
            raise RuleTreeError(f"`{idle}` is for XGBoost's models, and this is {library}'s. Leave it out.")
        coded = [inputs.names[column] for column in inputs.levels]
        if stray := [name for name in listed if name not in coded]:
            raise RuleTreeError(
                f"`categories` lists {listing(stray)}, but the columns that the model takes for categories "
                f"are: {listing(coded, 12) or 'none'}."
            )
        target = _target_name(inputs)
        if classes is None and table is not None and target in table.names:
            classes = _labels_of_codes(foreign, table, target)
        if classes is not None:
            foreign = _with_classes(foreign, plain_values(classes))
        predictor = convert(foreign, inputs, target)
    if not is_file:
        require_agreement(predictor, foreign, inputs, answer, type(estimator).__name__)
    return Fitted(predictor, metadata=Metadata(library, imported=True)), foreign.sums_in_float32


def _with_cutoff_on(fitted: Fitted, table: Table, options: Options) -> Fitted:
    """The table tells which class is the rarer, and which cut-off meets `flag_rate`."""
    schema, target, rows = fitted.schema, fitted.schema.target, None
    if len(target.classes) == 2 and target.name in table.names:
        truth = class_positions(table.cells(target.name), target.classes)
        target = with_positive(target, options, np.array([np.sum(truth == 0), np.sum(truth == 1)]))
        fitted = fitted.with_schema(replace(schema, target=target))
    if options.flag_rate is not None:
        rows = Dataset(schema, encode(table, schema, fitted.predictor.used_columns), np.zeros(len(table)))
    return apply_cutoff_options(fitted, options, rows)


def _target_name(inputs: InputColumns) -> str:
    table, target = inputs.hints.table, inputs.hints.target
    if table is not None and target is not None:
        target = table.find(target)
    elif table is not None and table.named:
        read = match_names(inputs.names, table.names).values()
        others = [name for name in table.names if name not in read]
        if len(others) == 1 or table.names[-1] in others:
            target = others[-1]
            inform(f"Target: {target!r}, which the model does not read.")
    if target in inputs.names:
        raise RuleTreeError(
            f"The model reads the column {target!r}, so that is not its target. Name another."
        )
    return target or unused_name("target", inputs.names)


def _labels_of_codes(foreign: ForeignModel, table: Table, target: str) -> Sequence[Label] | None:
    """Where the model's classes are 0, 1, 2... and the table's are as many, but others."""
    cells, codes = table.cells(target), foreign.classes
    if not codes or codes != tuple(range(len(codes))) or cells.distinct != len(codes):
        return None
    known = table.take(np.flatnonzero(~cells.missing)).cells(target)
    if (matches := class_positions(known, codes) >= 0).all():
        return None
    labels = classes_of(known, spellings="keep")[0]
    shown = listing([str(label) for label in labels])
    if foreign.link is None and isinstance(codes[0], float):
        # So a forest numbers its sorted classes for each of its trees.
        inform(f"The tree's classes are numbered from 0, and are taken to be {shown}.")
        return labels
    if matches.any():
        raise RuleTreeError(
            f"The model's classes are numbered from 0, but {target!r} holds {shown}. "
            "List the labels, in the order of those numbers, in `classes`."
        )
    return None


def _with_classes(foreign: ForeignModel, labels: list[Any]) -> ForeignModel:
    """The labels stay in the library's order, which decides ties."""

    if not len(labels) == len(set(labels)) == len(foreign.classes) or len(set(map(type, labels))) != 1:
        raise RuleTreeError(
            f"The model has {len(foreign.classes) or 'no'} classes. `classes` must name each of them once, "
            f"with labels of one type, not {listing([str(label) for label in labels])}."
        )
    return replace(foreign, classes=tuple(labels))


def _tried_on(fitted: Fitted, table: Table, sums_in_float32: bool) -> tuple[Fitted, Dataset]:
    """With the figures of its rules, if it has rules and the table has the true answers; and the rows."""
    schema, predictor = fitted.schema, fitted.predictor
    has_answers = schema.target.name in table.names
    if has_answers and predictor.has_rules:
        rows = labelled(table, schema, predictor.used_columns)
        return fitted.measured(rows), rows
    values = encode(table, schema, predictor.used_columns)
    if predictor.has_rules:
        warn(f"The rules have no figures: {table.source} has no column of true answers. Name it as `target`.")
    elif schema.target.classes:
        if (
            has_answers
            and not (class_positions(table.cells(schema.target.name), schema.target.classes) >= 0).any()
        ):
            warn(
                f"The model answers {listing([str(label) for label in schema.target.classes])}, which "
                f"{schema.target.name!r} never holds. List their labels, in that order, in `classes`."
            )
        if sums_in_float32:
            best = np.sort(predictor.scores(values), axis=1)[:, -2:]
            if close := np.count_nonzero(best[:, 1] - best[:, 0] < _NEAR_TIE):
                warn(
                    f"Two classes all but tie in {counted(int(close), 'row')}. "
                    "XGBoost adds in 32 bits, and may choose the other."
                )
    return fitted, Dataset(schema, values, np.zeros(len(table)))
