"""From what the user gave to a finished model: read, choose, learn, set the cut-off, simplify."""

import logging
from dataclasses import replace
from typing import Any

from ruletree.data.dataset import Dataset
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.learn.inputs import learning_inputs, train_from
from ruletree.learn.profile import with_profile
from ruletree.learn.resolve_options import with_algorithm
from ruletree.learn.selection.folds import hold_out
from ruletree.learn.tables import LabelledRows
from ruletree.learn.train import (
    COMPACT,
    ROWS_TO_CHOOSE_ON,
    Training,
    choose_algorithm,
    train,
    train_unmeasured,
)
from ruletree.model.cutoff import with_settled_cutoff
from ruletree.model.fitted import Fitted
from ruletree.model.trace import TraceRequest
from ruletree.notices import inform, logger
from ruletree.options import SCORECARD, Options
from ruletree.rules.scorecard import fit_scorecard
from ruletree.rules.simplify import refuse_misplaced_options, simplify
from ruletree.rules.training_accuracy import training_accuracy

_FEWEST_CASES_FOR_COMPACT = 100


def fit_model(data: Any, learning: Options, reading: ReadOptions, database: DatabaseOptions) -> Fitted:
    refuse_misplaced_options(learning)
    with open_table(data, learning, reading, database) as table:
        inputs = learning_inputs(table, learning)
        table.release()
        training, level = learn_model(inputs.rows, inputs.options, inputs.validation_rows)
        for remark in training.remarks:
            inform(remark)
        fitted = simplify(training.fitted, inputs.rows, replace(inputs.options, simplify=level))
        fitted = with_profile(fitted, inputs.rows)
        if logger.isEnabledFor(logging.INFO):  # an ensemble must predict its rows for this
            dataset = None if fitted.rule_stats else inputs.rows.dataset
            if accuracy := training_accuracy(fitted, dataset, learning.jobs):
                inform(accuracy)
    if fitted.metadata.cutoff_basis == "f1":
        target = fitted.schema.target
        inform(
            f"Ranking by the probability of {target.classes[target.positive or 0]!r}. "
            f"The cut-off {target.cutoff} has the best F1; set cutoff or flag_rate for another."
        )
    return fitted


def learn_model(
    rows: LabelledRows,
    options: Options,
    validation: LabelledRows | None = None,
    trace: TraceRequest | None = None,
) -> tuple[Training, str | None]:
    """The tree or ensemble, with its cut-off, and the level at which to simplify it.

    Unless the options ask for a tree, compact rules are the default for ranking, and a candidate of `auto`.
    """
    if options.algorithm == SCORECARD:
        return Training(fit_scorecard(rows, options, validation is not None)), None
    comparison, level = None, options.simplify
    is_open = level is None and validation is None and _may_be_compact(rows, options)
    if is_open and options.algorithm == "auto":
        sample = rows.sample(ROWS_TO_CHOOSE_ON, options.seed, "The algorithm 'auto' needs")
        comparison = choose_algorithm(
            sample, options, rivals={COMPACT: lambda some: _compact_rules(some, options)}
        )
        chosen = comparison.chosen.algorithm

        level = COMPACT if chosen == COMPACT else None
        options = replace(options, algorithm=None) if level else with_algorithm(options, chosen)
    elif is_open and options.algorithm is None and options.objective == "ranking":
        level = COMPACT
    if level == options.simplify or trace is not None or len(rows) <= ROWS_TO_CHOOSE_ON:
        training = train_from(rows, options, validation, trace)
    else:  # the tree is only the start of compact rules, so a sample will do
        sample = rows.sample(ROWS_TO_CHOOSE_ON, options.seed, "Compact rules need")
        share = ROWS_TO_CHOOSE_ON / len(sample)
        training = train(hold_out(sample, share, options.seed)[1] if share < 1 else sample, options)
    if level != options.simplify:
        training = replace(training, remarks=())  # they are about a tree that nobody sees
    if level == COMPACT:  # which has scores of its own to set a cut-off by
        options = replace(options, cutoff=None, flag_rate=None)
    dataset = None if training.fitted.predictor.has_rules else rows.dataset
    training = replace(training, fitted=with_settled_cutoff(training.fitted, options, dataset))
    return training.chosen_by(comparison, len(rows)), level


def _may_be_compact(rows: LabelledRows, options: Options) -> bool:
    # Compact rules keep to any bins. A depth is a tree's, unless compact rules are asked for.
    wants_tree = set(options.given_for_trees) - {"bins"} or options.max_depth is not None
    if wants_tree or not rows.schema.columns:
        return False
    if (dataset := rows.dataset) is None:
        return rows.most_in_memory >= ROWS_TO_CHOOSE_ON // 4
    counts_cases = dataset.weights is not None and options.objective == "ranking"
    return counts_cases or len(dataset) >= _FEWEST_CASES_FOR_COMPACT


def _compact_rules(rows: Dataset, options: Options) -> Fitted:
    options = replace(options, algorithm=None, simplify=COMPACT, cutoff=None, flag_rate=None)
    return simplify(train_unmeasured(rows, options).fitted, rows, options)
