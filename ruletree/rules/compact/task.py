"""A compact simplification from start to end: learning from true answers, or imitating a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.learn.selection.folds import held_out_rows
from ruletree.model.cutoff import apply_cutoff_options, labelled_by_cutoff
from ruletree.model.fitted import Fitted
from ruletree.model.metrics import accuracy_or_rmse
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import wilson_interval
from ruletree.model.tree import Tree
from ruletree.notices import inform, warn
from ruletree.options import Options
from ruletree.rules.compact.distill import Ask, training_set_from_data, training_set_from_model
from ruletree.rules.compact.solve import Caps, solve
from ruletree.rules.compact.training_set import TrainingSet
from ruletree.rules.summary import scores, sizes

_MOST_RULES = 100
_IMITATING_RULES = 15
_CONDITIONS_PER_RULE = 8
_UNSEEN_SHARE = 0.2
_MOST_UNSEEN = 5_000
_LEAST_ROWS_TO_SHARE = 25
_BY_HEART = 0.97


@dataclass(frozen=True, eq=False)
class Task:
    answered: Dataset  # the rows, with the source model's answers as their target
    truth: NDArray[Any] | None  # their true answers, if known
    options: Options
    source: Fitted | None = None  # None for another library's model
    ask: Ask | None = None  # with it the rules imitate the source; without, they learn the truth
    unseen: Dataset | None = None  # other rows with the source's answers, on which to measure fidelity

    @property
    def counted(self) -> Dataset:
        """The rows, with the answers against which figures are counted."""
        return self.answered if self.truth is None else replace(self.answered, target=self.truth)

    @property
    def goal(self) -> Dataset:
        """The rows, with the answers that the rules should give."""
        return self.counted if self.ask is None else self.answered

    @property
    def ruled_source(self) -> Tree | RuleList | None:
        return self.source.predictor if self.source and self.source.predictor.has_rules else None

    def training(self, rows: NDArray[np.int64]) -> TrainingSet:
        trees = list(self.ruled_source.trees) if self.ruled_source else []
        if (ask := self.ask) is None:
            return training_set_from_data(self.goal.take(rows), trees, self.options)
        return training_set_from_model(
            self.goal.take(rows), lambda donors: ask(rows[donors]), trees, self.options
        )

    def solve(self, training: TrainingSet, brevity: float, truth: Dataset | None = None) -> RuleList:
        """Unless asked for more, the list is no longer than its source."""
        options, classes = self.options, len(self.answered.schema.target.classes)
        usual = max(_MOST_RULES, 2 * classes) if self.ask is None else max(_IMITATING_RULES, classes + 10)
        caps = Caps(options.max_rules or usual, inf, _CONDITIONS_PER_RULE)
        if brevity < 1:
            caps = replace(caps, rules=options.max_rules or int(usual / max(brevity, 0.1)))
        elif self.source is not None:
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
    """Our own trees learn afresh from the truth. Ensembles and other libraries' models are imitated."""

    def answered(values: NDArray[np.float64]) -> Dataset:
        return Dataset(
            source.schema, values, source.predict(values, options.jobs).astype(dataset.target.dtype)
        )

    def ask(donors: NDArray[np.int64]) -> NDArray[Any]:
        return source.predict(np.take_along_axis(dataset.values, donors, axis=1), options.jobs)

    imitates = is_imitated(source) or not has_truth
    return Task(
        replace(answered(dataset.values), weights=dataset.weights, weight_column=dataset.weight_column),
        dataset.target if has_truth else None,
        options,
        source,
        ask if imitates else None,
        None if unseen is None else answered(unseen),
    )


def is_imitated(source: Fitted) -> bool:
    metadata = source.metadata
    return not source.predictor.has_rules or metadata.imported or bool(metadata.simplified.get("imitates"))


def compact(task: Task) -> Fitted:
    """The rules, measured. `metadata.simplified` says what changed."""
    answered, options, unseen = task.answered, task.options, task.unseen
    target, rows = answered.schema.target, np.arange(len(answered))
    if task.ask is not None and unseen is None and len(rows) >= _LEAST_ROWS_TO_SHARE:
        held = held_out_rows(
            answered, min(_UNSEEN_SHARE, _MOST_UNSEEN / len(rows)), options.seed, answered.weights
        )
        rows, unseen = rows[~held], answered.take(rows[held])
    brevity = 1.0 if options.brevity is None else options.brevity
    truth = task.goal if target.is_regression else task.counted
    rules = labelled_by_cutoff(task.solve(task.training(rows), brevity, truth.take(rows)))
    result = apply_cutoff_options(Fitted(rules).measured(task.counted, options.jobs), options)

    summary: dict[str, Any] = {"level": "compact", "imitates": task.ask is not None}
    summary |= sizes(task.source.predictor if task.source else None, result.predictor)
    summary |= scores(
        answered.target, result.predict(answered.values, options.jobs), task.truth, target.is_regression
    )
    if unseen is not None:
        summary |= _fidelity(result, unseen)
        if task.unseen is None and summary.get("accuracy_before", 0) > _BY_HEART > summary["fidelity"]:
            inform(
                "The source model seems to know these rows by heart, so fidelity on new rows is likely to be "
                "higher than stated. To measure that, give a table that the model never saw as test."
            )
    if lost := _lost_classes(result.ruled, task.goal):
        summary["classes_never_predicted"] = lost
    return replace(result, metadata=replace((task.source or result).metadata, simplified=summary))


def _fidelity(result: Fitted, unseen: Dataset) -> dict[str, Any]:
    is_regression = result.schema.target.is_regression
    alike = accuracy_or_rmse(result.predict(unseen.values), unseen.target, is_regression)
    if is_regression:
        spread = float(np.var(unseen.target))
        explained = 1 - alike**2 / spread if spread else float(not alike)
        return {"unseen_rows": len(unseen), "unseen_rms_difference": alike, "fidelity": explained}
    interval = list(wilson_interval(alike * len(unseen), len(unseen)))
    return {"unseen_rows": len(unseen), "fidelity": alike, "fidelity_interval": interval}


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
