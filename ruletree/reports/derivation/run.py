"""From a table to its worked solution."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ruletree.data.dataset import Dataset
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.document import Document
from ruletree.errors import RuleTreeError
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.inputs import TrainingInputs, learning_inputs, train_from
from ruletree.learn.profile import with_profile
from ruletree.learn.recipe import HAND_SIZED_ROWS
from ruletree.learn.tables import OpenTable
from ruletree.learn.train import Training
from ruletree.model.fitted import Fitted
from ruletree.model.tree import Tree
from ruletree.options import ENSEMBLES, SCORECARD, Options
from ruletree.reports.derivation.ensembles import EnsembleSolution
from ruletree.reports.derivation.exact import per_bit
from ruletree.reports.derivation.handout import WorkedSolution, handout
from ruletree.reports.derivation.introduction import RowNames
from ruletree.reports.derivation.new_samples import read_samples
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.outcome import MOST_RULES
from ruletree.reports.derivation.solution import TreeSolution, trace_request
from ruletree.reports.derivation.unused_values import with_unused_categories_numbered
from ruletree.rules.simplify import refuse_misplaced_options, simplify
from ruletree.schema import Schema


def derive_solution(
    data: Any, learning: Options, reading: ReadOptions, database: DatabaseOptions, style: DerivationOptions
) -> tuple[WorkedSolution, Callable[[WorkedSolution], Document]]:
    """The solution, and what writes the handout that shows it."""
    refuse_misplaced_options(learning)
    learning = replace(learning, textbook=learning.textbook is not False)
    with open_table(data, learning, reading, database) as table:
        inputs = learning_inputs(table, learning)
        rows, options = inputs.rows, _with_algorithm(inputs.options, inputs.rows.schema, style)
        training = train_from(rows, options, inputs.validation_rows, trace_request(style, len(rows)))
        solution = solution_of(training, inputs, style, table)
    is_file = not table.in_engine and isinstance(data, str | os.PathLike) and data != "-"
    return solution, partial(handout, source=Path(data).name if is_file else "")


def _with_algorithm(options: Options, schema: Schema, style: DerivationOptions) -> Options:
    algorithm = options.algorithm or ("cart" if schema.target.is_regression else "id3")
    if algorithm == SCORECARD:
        raise RuleTreeError("A derivation works out how a tree is grown, and a scorecard has none. Use fit.")
    is_ensemble = algorithm in ENSEMBLES or (options.trees or 1) > 1
    for name in ("depth", "node", "nested_dict") if is_ensemble else ("learner_error",):
        if name in style.given():
            kind = "a single tree" if is_ensemble else "an ensemble"
            raise RuleTreeError(
                f"{name} applies only to {kind}, which {algorithm} does not make here. Leave it out."
            )
    if algorithm == "gbdt" and style.learner_error is not None:
        raise RuleTreeError("learner_error applies only to a vote, and gbdt adds up its trees. Leave it out.")
    if style.impurity and (
        schema.target.is_regression or (is_ensemble and algorithm not in ("bagging", "forest"))
    ):
        raise RuleTreeError("impurity is for the pictures of trees that predict classes. Leave it out.")
    return as_in_the_book(replace(options, algorithm=algorithm), style)


def as_in_the_book(options: Options, style: DerivationOptions) -> Options:
    """Li's C4.5 has no average-gain filter, and his α charges entropy. ε is in the units that are shown."""
    criterion = options.criterion or getattr(RECIPES.get(options.algorithm or ""), "criterion", None)
    if options.min_gain and criterion == "entropy":
        options = replace(options, min_gain=options.min_gain / per_bit(style.base))
    if style.notation != "li" or not options.textbook:
        return options
    if criterion == "gain-ratio" and options.average_gain is None:
        options = replace(options, average_gain=False)
    if criterion in ("entropy", "gain-ratio") and options.alpha is not None and options.prune is None:
        options = replace(options, prune="entropy")
    return options


def solution_of(
    training: Training, inputs: TrainingInputs, style: DerivationOptions, table: OpenTable
) -> WorkedSolution:
    trace, rows, heading = training.trace, inputs.rows, inputs.decisions.row_ids
    # A table small enough to work by hand is the exercise itself, and is printed whole.
    if trace is not None and len(rows) > HAND_SIZED_ROWS:
        trace = with_unused_categories_numbered(trace, training.fitted.predictor.used_columns)
    dataset, held = rows.dataset, inputs.validation_table or table
    ids = _row_ids(table, heading, trace.training if trace else dataset)
    left_out = [each.column for each in inputs.decisions.left_out if each.column != heading or not ids]
    naming = RowNames(
        len(rows), heading, ids, _row_ids(held, heading, trace.validation if trace else None), left_out
    )
    wanted = _simplification(training.fitted, inputs.options, style)
    simplified = simplify(training.fitted, rows, wanted) if wanted else None
    assert trace is not None
    kind = TreeSolution if training.fitted.predictor.has_rules else EnsembleSolution
    fitted = with_profile(training.fitted, rows)
    return kind(trace, fitted, style, simplified, naming, read_samples(style.classify, rows.schema))


def _row_ids(table: OpenTable, heading: str | None, rows: Dataset | None) -> list[str]:
    if table.in_engine or rows is None or len(rows) > HAND_SIZED_ROWS:
        return []
    positions = range(len(rows)) if rows.rows is None else rows.rows.tolist()
    if heading is None or heading not in table.names:
        return [str(position + 1) for position in positions]
    texts = table.sample(table.size, seed=0).texts(heading)
    return [texts[position].strip() for position in positions]


def _simplification(fitted: Fitted, options: Options, style: DerivationOptions) -> Options | None:
    """Unless told otherwise or to be brief, a small tree of classes is simplified exactly."""
    leaves = len(fitted.predictor.leaves) if isinstance(fitted.predictor, Tree) else 0
    is_small = 2 < leaves <= MOST_RULES and not fitted.schema.target.is_regression
    level = options.simplify or ("exact" if is_small and not style.brief else "none")
    return None if level == "none" else replace(options, simplify=level)
