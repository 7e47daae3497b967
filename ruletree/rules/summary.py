"""What a simplification changed, as plain figures for a model's metadata."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.model.fitted import Predictor
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats


def likeness(predicted: NDArray[Any], wanted: NDArray[Any], is_regression: bool) -> float:
    """The share of answers that are the same, or for numbers the root mean squared difference."""
    return float(
        np.sqrt(np.mean((predicted - wanted) ** 2)) if is_regression else np.mean(predicted == wanted)
    )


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
    found = {"rows": len(after), agreement: likeness(after, before, is_regression)}
    if truth is not None:
        found[f"{score}_before"] = likeness(before, truth, is_regression)
        found[score] = likeness(after, truth, is_regression)
    return found


def unchanged_scores(rules: RuleList, stats: RuleStats) -> dict[str, Any]:
    """As `scores`, from the statistics of rules that change no prediction."""
    if stats.means is None or stats.deviations is None:
        accuracy = float(
            np.take_along_axis(stats.counts, rules.rule_labels[:, None], axis=1).sum() / stats.rows
        )
        return {"rows": stats.rows, "agreement": 1.0, "accuracy_before": accuracy, "accuracy": accuracy}
    rows = stats.counts[:, 0]
    squares = [rows * (stats.means - rules.rule_values[:, 0]) ** 2, (rows - 1) * stats.deviations**2]
    rmse = float(np.sqrt(np.nansum(squares) / stats.rows))
    return {"rows": stats.rows, "rms_difference": 0.0, "rmse_before": rmse, "rmse": rmse}
