"""What compact simplification changed: size, accuracy, fidelity to the source, and any classes lost."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.model.fitted import Fitted
from ruletree.model.metrics import accuracy_or_rmse, auc, rmse
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import wilson_interval
from ruletree.model.tree import Tree
from ruletree.notices import warn
from ruletree.rules.compact.task import Task
from ruletree.rules.summary import rule_auc, scores, sizes


def compact_summary(result: Fitted, task: Task) -> dict[str, Any]:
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
            summary["score_fidelity"] = _r_squared(rmse(own, task.unseen_scores), task.unseen_scores)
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
            "fidelity": _r_squared(alike, unseen.target),
        }
    interval = list(wilson_interval(alike * len(unseen), len(unseen)))
    return {"unseen_rows": len(unseen), "fidelity": alike, "fidelity_interval": interval}


def _r_squared(difference: float, wanted: NDArray[Any]) -> float:
    """From the root mean squared difference."""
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
