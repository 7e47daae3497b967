"""A compact simplification from start to end: learning from true answers, or imitating a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.learn.saved_options import saved_options
from ruletree.learn.scorecard.fit import AskOutputs, learn_scorecard
from ruletree.learn.selection.folds import held_out_rows
from ruletree.model.cutoff import (
    apply_cutoff_options,
    known_class_totals,
    labelled_by_cutoff,
    with_best_f1,
    with_positive,
    without_cutoff,
)
from ruletree.model.fitted import Fitted
from ruletree.model.metadata import Metadata
from ruletree.model.metrics import accuracy_or_rmse, auc, rmse
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats, wilson_interval
from ruletree.model.tree import Tree
from ruletree.notices import inform, warn
from ruletree.options import SCORECARD, Options
from ruletree.rules.compact.distill import Ask, training_set_from_data, training_set_from_model
from ruletree.rules.compact.ranking import (
    as_evidence,
    ranking_set_from_data,
    ranking_set_from_model,
)
from ruletree.rules.compact.solve import Caps, solve
from ruletree.rules.compact.training_set import TrainingSet
from ruletree.rules.source_model import is_imitated, simplification_objective
from ruletree.rules.summary import rule_auc, scores, sizes
from ruletree.schema import Target

_MOST_RULES = 100
_IMITATING_RULES = 15
_RANKING_RULES = 20
_CONDITIONS_PER_RULE = 8
_CONDITIONS_PER_RANKING_RULE = 4
_LEAST_FLAGGED = 0.5
_UNSEEN_SHARE = 0.2
_MOST_UNSEEN = 5_000
_LEAST_ROWS_TO_SHARE = 25
_BY_HEART = 0.97


@dataclass(frozen=True, eq=False)
class Task:
    answered: Dataset  # the rows, with the source model's answers as their target
    truth: NDArray[Any] | None  # their true answers, if known
    options: Options  # with the objective resolved
    source: Fitted | None = None  # None for another library's model
    ask: Ask | None = None  # with it the rules imitate the source; without, they learn the truth
    unseen: Dataset | None = None  # other rows with the source's answers, on which to measure fidelity
    # Of two classes, the source's probability of the positive one. For ranking, `ask` gives that too.
    scores: NDArray[np.float64] | None = None
    unseen_scores: NDArray[np.float64] | None = None
    outputs: AskOutputs | None = None  # as `ask`, for all the source's probabilities or its number

    @property
    def ranks(self) -> bool:
        return self.options.objective == "ranking"

    @property
    def counted(self) -> Dataset:
        """The rows, with the answers against which figures are counted."""
        return self.answered if self.truth is None else replace(self.answered, target=self.truth)

    @property
    def goal(self) -> Dataset:
        """The rows, with the answers that the rules should give."""
        if self.ask is None:
            return self.counted
        if self.ranks and self.scores is not None:
            return replace(
                self.answered, schema=self.answered.schema.with_numeric_target(), target=self.scores
            )
        return self.answered

    @property
    def imitated_cutoff(self) -> float | None:
        """The one at which an imitation should give its source's answers.

        A source without one flags from 0.5. That is no guide if it flags few of the events that it expects.
        """
        given = self.answered.schema.target.cutoff if self.options.cutoff is None else self.options.cutoff
        if self.ask is None or self.scores is None or self.options.flag_rate is not None:
            return None
        if given is not None:
            return given
        surplus = (self.scores >= 0.5) - _LEAST_FLAGGED * self.scores
        return 0.5 if np.average(surplus, weights=self.answered.weights) >= 0 else None

    @property
    def ruled_source(self) -> Tree | RuleList | None:
        return self.source.predictor if self.source and self.source.predictor.has_rules else None

    def training(self, rows: NDArray[np.int64]) -> TrainingSet:
        trees = list(self.ruled_source.trees) if self.ruled_source else []
        goal = self.goal if len(rows) == len(self.answered) else self.goal.take(rows)
        if (ask := self.ask) is None:
            if self.ranks:
                return ranking_set_from_data(goal, self.options)
            return training_set_from_data(goal, trees, self.options)
        if self.ranks:
            schema = self.answered.schema
            return ranking_set_from_model(
                goal, schema, lambda donors: ask(rows[donors]), trees, self.imitated_cutoff, self.options
            )
        return training_set_from_model(goal, lambda donors: ask(rows[donors]), trees, self.options)

    def solve(self, training: TrainingSet, brevity: float, truth: Dataset | None = None) -> RuleList:
        """Unless asked for more, the list is no longer than its source, if that had the same objective."""
        options, classes = self.options, len(self.answered.schema.target.classes)
        usual = max(_MOST_RULES, 2 * classes) if self.ask is None else max(_IMITATING_RULES, classes + 10)
        ranks_afresh = self.ranks and self.ask is None
        usual = _RANKING_RULES if ranks_afresh else usual
        caps = Caps(options.max_rules or usual, inf, _CONDITIONS_PER_RULE, falling=ranks_afresh)
        if ranks_afresh:
            caps = replace(caps, conditions_per_rule=_CONDITIONS_PER_RANKING_RULE)
        if brevity < 1:
            caps = replace(caps, rules=options.max_rules or int(usual / max(brevity, 0.1)))
        elif self.source is not None and not ranks_afresh:
            rules = min(caps.rules, self.source.predictor.size.rules)
            caps = replace(caps, rules=rules, conditions=self.source.predictor.size.conditions)
        if options.max_conditions is not None:
            caps = replace(caps, conditions=min(caps.conditions, options.max_conditions))
        if options.max_depth is not None:
            caps = replace(caps, conditions_per_rule=min(options.max_depth, len(training.values)))
        return solve(training, truth, brevity, caps, options.seed, self.ruled_source)


def task_for(
    source: Fitted,
    dataset: Dataset,
    options: Options,
    has_truth: bool = True,
    unseen: NDArray[np.float64] | None = None,
) -> Task:
    """Without the truth, any model is imitated. A cut-off needs scores, so with one the rules rank."""
    totals = (
        np.bincount(dataset.target, dataset.weights, 2)
        if has_truth and dataset.schema.target.classes
        else None
    )
    target = with_positive(
        source.schema.target, options, known_class_totals(source) if totals is None else totals
    )
    source = source.with_schema(replace(source.schema, target=target))
    if options.cutoff is not None:
        source = apply_cutoff_options(source, options)

    def answered(values: NDArray[np.float64]) -> Dataset:
        return Dataset(
            source.schema, values, source.predict(values, options.jobs).astype(dataset.target.dtype)
        )

    def scores_on(values: NDArray[np.float64] | None) -> Any:
        if values is None or len(target.classes) != 2:
            return None
        return source.outputs(values, options.jobs)[:, target.positive]

    rows = replace(answered(dataset.values), weights=dataset.weights, weight_column=dataset.weight_column)
    objective = simplification_objective(source, options, dataset if has_truth else rows)
    if source.schema.target.cutoff is not None or options.sets_cutoff:
        objective = "ranking"

    def ask(donors: NDArray[np.int64]) -> NDArray[Any]:
        values = np.take_along_axis(dataset.values, donors, axis=1)
        return scores_on(values) if objective == "ranking" else source.predict(values, options.jobs)

    return Task(
        rows,
        dataset.target if has_truth else None,
        replace(options, objective=objective),
        source,
        ask if is_imitated(source) or not has_truth else None,
        None if unseen is None else answered(unseen),
        scores_on(dataset.values),
        scores_on(unseen),
        outputs=lambda donors: source.outputs(
            np.take_along_axis(dataset.values, donors, axis=1), options.jobs
        ),
    )


def compact(task: Task) -> Fitted:
    """The rules, measured. `metadata.simplified` says what changed."""
    options, target, rows = task.options, task.answered.schema.target, np.arange(len(task.answered))
    is_tested_elsewhere = task.unseen is not None
    if task.ask is not None and not is_tested_elsewhere and len(rows) >= _LEAST_ROWS_TO_SHARE:
        share = min(_UNSEEN_SHARE, _MOST_UNSEEN / len(rows))
        held = held_out_rows(task.answered, share, options.seed, task.answered.weights)
        unseen_scores = None if task.scores is None else task.scores[held]
        rows, task = (
            rows[~held],
            replace(task, unseen=task.answered.take(rows[held]), unseen_scores=unseen_scores),
        )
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
    summary = _summary(result, task)
    if not is_tested_elsewhere and summary.get("accuracy_before", 0) > _BY_HEART > summary.get("fidelity", 1):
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
    summary = _summary(result, task)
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


def _summary(result: Fitted, task: Task) -> dict[str, Any]:
    answered, positive = task.answered, result.schema.target.positive
    summary: dict[str, Any] = {"level": "compact", "imitates": task.ask is not None}
    summary |= sizes(task.source.predictor if task.source else None, result.predictor)
    summary |= scores(
        answered.target, result.predict(answered.values, task.options.jobs), task.truth, answered
    )
    if task.truth is not None and task.scores is not None and result.rule_stats is not None:
        weights = answered.weights_or_ones
        events = weights * (task.truth == positive)
        if (before := auc(task.scores, events, weights - events)) is not None:
            summary |= {"auc_before": before, **rule_auc("auc", result.ruled, result.rule_stats)}
    if task.unseen is not None:
        summary |= _fidelity(result, task.unseen)
        if (task.ranks or result.card) and task.unseen_scores is not None:
            own = result.outputs(task.unseen.values)[:, positive]
            summary["score_fidelity"] = _explained(rmse(own, task.unseen_scores), task.unseen_scores)
    if not task.ranks and result.card is None and (lost := _lost_classes(result.ruled, task.goal)):
        summary["classes_never_predicted"] = lost
    return summary


def _fidelity(result: Fitted, unseen: Dataset) -> dict[str, Any]:
    is_regression = result.schema.target.is_regression
    alike = accuracy_or_rmse(result.predict(unseen.values), unseen.target, is_regression)
    if is_regression:
        return {
            "unseen_rows": len(unseen),
            "unseen_rms_difference": alike,
            "fidelity": _explained(alike, unseen.target),
        }
    interval = list(wilson_interval(alike * len(unseen), len(unseen)))
    return {"unseen_rows": len(unseen), "fidelity": alike, "fidelity_interval": interval}


def _explained(difference: float, wanted: NDArray[Any]) -> float:
    """R², from the root mean squared difference."""
    spread = float(np.var(wanted))
    return 1 - difference**2 / spread if spread else float(not difference)


def _lost_classes(rules: Tree | RuleList, goal: Dataset) -> Sequence[Any]:
    classes = goal.schema.target.classes
    counts = np.bincount(goal.target, minlength=len(classes)) if classes else np.zeros(1)
    lost = np.setdiff1d(np.flatnonzero(counts), rules.rule_labels).tolist()
    if lost:
        named = ", ".join(f"{classes[each]!r} ({counts[each]:,} of {len(goal):,} rows)" for each in lost[:5])
        warn(
            f"No compact rule predicts {named}{' and others' * (len(lost) > 5)}. To keep a class, give it "
            "more weight (class_weight 'balanced'), lower brevity, or allow more rules."
        )
    return [classes[each] for each in lost]
