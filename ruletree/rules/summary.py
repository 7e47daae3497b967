"""What a simplification changed, as plain figures for a model's metadata."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.model.fitted import Predictor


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
