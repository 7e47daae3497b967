"""What `fit` says of how well a model fits its own rows."""

from math import sqrt

from ruletree.data.dataset import Dataset
from ruletree.model.fitted import Fitted
from ruletree.model.metrics import rmse
from ruletree.model.rule_stats import mean_square
from ruletree.text import counted


def training_accuracy(fitted: Fitted, dataset: Dataset | None, jobs: int | None) -> str | None:
    """From the rules' figures, or else from `dataset`. None if there are neither."""
    stats, is_regression = fitted.rule_stats, fitted.schema.target.is_regression
    if stats is not None:
        column = stats.weighted and stats.weighted.column
        total, right = stats.sums.sum(), stats.correct(fitted.ruled.rule_labels)
        error = sqrt(mean_square(stats, fitted.ruled.rule_values[:, 0])) if is_regression else 0.0
    elif dataset is not None:
        column, answers = dataset.weight_column, fitted.predict(dataset.values, jobs)
        weights = dataset.weights_or_ones
        total, right = weights.sum(), weights[answers == dataset.target].sum()
        error = rmse(answers, dataset.target, weights) if is_regression else 0.0
    else:
        return None
    if is_regression:
        return f"Training RMSE: {error:.4g}" + f", weighted by {column!r}" * bool(column) + "."
    share = right / total if right == total else min(right / total, 0.999)  # only all reads as 100%
    if column:
        return f"Training accuracy, weighted by {column!r}: {share:.1%} ({right:,.10g} of {total:,.10g})."
    return f"Training accuracy: {share:.1%} ({right:,.10g} of {counted(int(total), 'row')})."
