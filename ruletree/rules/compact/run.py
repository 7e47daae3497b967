"""A compact simplification from start to end: hold out rows, search, set the cut-off, sum up."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.learn.saved_options import saved_options
from ruletree.learn.scorecard.fit import learn_scorecard
from ruletree.learn.selection.folds import held_out_rows
from ruletree.model.cutoff import apply_cutoff_options, labelled_by_cutoff, with_best_f1, without_cutoff
from ruletree.model.fitted import Fitted
from ruletree.model.metadata import Metadata
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.notices import inform
from ruletree.options import SCORECARD
from ruletree.rules.compact.ranking import as_evidence
from ruletree.rules.compact.summary import compact_summary
from ruletree.rules.compact.task import Task
from ruletree.schema import Target

_UNSEEN_SHARE = 0.2
_MOST_UNSEEN = 5_000
_LEAST_ROWS_TO_SHARE = 25
_MEMORISED = 0.97


def compact(task: Task) -> Fitted:
    """The rules, measured. `metadata.simplified` says what changed."""
    options, target, rows = task.options, task.answered.schema.target, np.arange(len(task.answered))
    is_tested_elsewhere = task.unseen is not None
    if task.ask is not None and not is_tested_elsewhere and len(rows) >= _LEAST_ROWS_TO_SHARE:
        share = min(_UNSEEN_SHARE, _MOST_UNSEEN / len(rows))
        held = held_out_rows(task.answered, share, options.seed, task.answered.weights)
        unseen_scores = None if task.scores is None else task.scores[held]
        task = replace(task, unseen=task.answered.take(rows[held]), unseen_scores=unseen_scores)
        rows = rows[~held]
    if options.algorithm == SCORECARD:
        return _as_scorecard(task, rows)
    if task.ranks:
        truth = as_evidence(task.counted, options) if task.ask is None else None
    else:
        truth = (task.goal if target.is_regression else task.counted).take(rows)
    rules = task.solve(task.training(rows), 1.0 if options.brevity is None else options.brevity, truth)
    metadata = replace(task.source.metadata if task.source else Metadata(), objective=options.objective)
    result = Fitted(labelled_by_cutoff(rules), metadata=metadata).measured(task.counted, options.jobs)
    if task.ranks:
        result = _with_cutoff(result, task)
        if result.schema.target.cutoff != target.cutoff and (task.ask is not None or target.cutoff is None):
            task = _answered_at(task, result.schema.target)
            result = result if task.truth is not None else result.measured(task.counted, options.jobs)
    summary = compact_summary(result, task)
    if not is_tested_elsewhere and summary.get("accuracy_before", 0) > _MEMORISED > summary.get(
        "fidelity", 1
    ):
        inform(
            "The source model seems to know these rows by heart, so fidelity on new rows is likely to be "
            "higher than stated. To measure that, give a table that the model never saw as test."
        )
    if result.schema.target.cutoff != target.cutoff and task.ask is not None:
        summary["compared_at_cutoff"] = True
    return replace(result, metadata=replace(result.metadata, simplified=summary))


def _as_scorecard(task: Task, rows: NDArray[np.int64]) -> Fitted:
    """A scorecard in place of rules, learned from these rows. It keeps the source's cut-off."""
    options, outputs = task.options, task.outputs
    if task.ask is None or outputs is None:
        card = learn_scorecard(task.counted, options)
    else:
        card = learn_scorecard(task.answered.take(rows), options, lambda donors: outputs(rows[donors]))
    source = task.source.metadata if task.source else Metadata()
    metadata = replace(
        source, options={**source.options, **saved_options(options)}, objective=options.objective
    )
    result = apply_cutoff_options(Fitted(card, metadata=metadata), options, task.answered)
    if result.schema.target.cutoff != task.answered.schema.target.cutoff:
        task = _answered_at(task, result.schema.target)
    summary = compact_summary(result, task)
    return replace(result.measured(task.counted), metadata=replace(result.metadata, simplified=summary))


def _with_cutoff(rules: Fitted, task: Task) -> Fitted:
    """A cut-off that was given stays, as do the answers of a model that is imitated. Otherwise F1 chooses."""
    if task.options.sets_cutoff:
        return apply_cutoff_options(rules, task.options)
    is_refitted = task.ask is None and rules.metadata.cutoff_basis == "f1"
    is_settled = rules.schema.target.cutoff is not None or task.imitated_cutoff is not None
    if not is_refitted and is_settled:
        return rules
    plain = replace(rules.ruled, schema=without_cutoff(rules.schema))
    assert isinstance(plain, RuleList)
    plain = replace(plain, rule_labels=plain.rule_values.argmax(axis=1).astype(np.int32))
    stats = rules.rule_stats
    if task.truth is None and stats is not None:  # the events that the scores lead one to expect
        expected = plain.rule_values * stats.sums.sum(axis=1, keepdims=True)
        stats = RuleStats(expected)
    return replace(
        with_best_f1(Fitted(plain, stats, replace(rules.metadata, cutoff_basis=None))),
        rule_stats=rules.rule_stats,
    )


def _answered_at(task: Task, target: Target) -> Task:
    """With the answers that the source's scores give at the rules' cut-off, so that the two compare."""
    if target.cutoff is None or target.positive is None or task.scores is None:
        return task
    cutoff, positive = target.cutoff, target.positive

    def relabelled(rows: Dataset, scores: Any) -> Dataset:
        return replace(rows, target=np.where(scores >= cutoff, positive, 1 - positive).astype(np.int32))

    unseen = None if task.unseen is None else relabelled(task.unseen, task.unseen_scores)
    return replace(task, answered=relabelled(task.answered, task.scores), unseen=unseen)
