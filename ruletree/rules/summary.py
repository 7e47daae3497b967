"""What a simplification changed, as plain figures for a model's metadata."""

from functools import partial
from math import sqrt
from typing import Any

from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.model.fitted import Predictor
from ruletree.model.metrics import accuracy_or_rmse, auc
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats, mean_square
from ruletree.model.tree import Tree


def sizes(source: Predictor | None, result: Predictor) -> dict[str, int]:
    found = {"rules": result.size.rules, "conditions": result.size.conditions}
    if source is not None:
        found |= {"rules_before": source.size.rules, "conditions_before": source.size.conditions}
    return found


def scores(
    before: NDArray[Any], after: NDArray[Any], truth: NDArray[Any] | None, rows: Dataset
) -> dict[str, Any]:
    """How far two models' answers on `rows` agree and, with the `truth`, how good each is."""
    is_regression = rows.schema.target.is_regression
    score, agreement = ("rmse", "rms_difference") if is_regression else ("accuracy", "agreement")
    closeness = partial(accuracy_or_rmse, is_regression=is_regression, weights=rows.weights)
    found = {"rows": len(after), agreement: closeness(after, before)}
    if truth is not None:
        found |= {f"{score}_before": closeness(before, truth), score: closeness(after, truth)}
    return found


def rule_auc(name: str, rules: Tree | RuleList, stats: RuleStats) -> dict[str, float]:
    """Of two classes. Empty unless the rows have both."""
    area = auc(rules.rule_values[:, 1], stats.sums[:, 1], stats.sums[:, 0])
    return {} if area is None else {name: area}


def unchanged_scores(rules: RuleList, stats: RuleStats) -> dict[str, Any]:
    """As `scores`, from the statistics of rules that change no prediction."""
    if stats.means is None or stats.deviations is None:
        accuracy = float(stats.correct(rules.rule_labels) / stats.sums.sum())
        return {"rows": stats.rows, "agreement": 1.0, "accuracy_before": accuracy, "accuracy": accuracy}
    rmse = sqrt(mean_square(stats, rules.rule_values[:, 0]))
    return {"rows": stats.rows, "rms_difference": 0.0, "rmse_before": rmse, "rmse": rmse}
