"""What a simplification changed, as plain figures for a model's metadata."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.model.fitted import Predictor
from ruletree.model.metrics import accuracy_or_rmse
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats


def sizes(source: Predictor | None, result: Predictor) -> dict[str, int]:
    found = {"rules": result.size.rules, "conditions": result.size.conditions}
    if source is not None:
        found |= {"rules_before": source.size.rules, "conditions_before": source.size.conditions}
    return found


def scores(
    before: NDArray[Any], after: NDArray[Any], truth: NDArray[Any] | None, is_regression: bool
) -> dict[str, Any]:
    """How far two models' answers agree and, with the `truth`, how good each is."""
    score, agreement = ("rmse", "rms_difference") if is_regression else ("accuracy", "agreement")
    found = {"rows": len(after), agreement: accuracy_or_rmse(after, before, is_regression)}
    if truth is not None:
        found[f"{score}_before"] = accuracy_or_rmse(before, truth, is_regression)
        found[score] = accuracy_or_rmse(after, truth, is_regression)
    return found


def unchanged_scores(rules: RuleList, stats: RuleStats) -> dict[str, Any]:
    """As `scores`, from the statistics of rules that change no prediction."""
    if stats.means is None or stats.deviations is None:
        accuracy = float(
            np.take_along_axis(stats.counts, rules.rule_labels[:, None], axis=1).sum() / stats.rows
        )
        return {"rows": stats.rows, "agreement": 1.0, "accuracy_before": accuracy, "accuracy": accuracy}
    rmse = stats.rmse(rules.rule_values[:, 0])
    return {"rows": stats.rows, "rms_difference": 0.0, "rmse_before": rmse, "rmse": rmse}
