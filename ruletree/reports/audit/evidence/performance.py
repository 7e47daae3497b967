"""Scores against baselines, and permutation importance."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ruletree.data.dataset import Dataset, Floats
from ruletree.model.fitted import Fitted
from ruletree.model.metrics import auc, error_rate_or_rmse
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats, overall_mean
from ruletree.options import Options
from ruletree.reports.audit.holdout import DataPart, sample
from ruletree.reports.statistics.metrics import ClassScores, Mean, NumberScores, PredictionCounts, Scores
from ruletree.schema import Schema

SHUFFLES = 3
_SHUFFLED_ROWS = 10_000


@dataclass(frozen=True)
class Performance:
    """On one part's rows. There is no `one_split` where the part is known only by the model's own counts."""

    model: Scores
    baseline: Scores
    one_split: Scores | None
    squares_saved: Mean = Mean()  # in a regression: the baseline's squared error less the model's, by row
    split_column: str | None = None  # that `one_split` tests, if it found any


def constant_model(schema: Schema, stats: RuleStats) -> Fitted:
    """The baseline: always the commonest class, or the mean, of the rows counted."""
    sizes = stats.sums.sum(axis=0)
    value = np.array([overall_mean(stats)]) if schema.target.is_regression else sizes / sizes.sum()
    return Fitted(RuleList(schema, ((),), value[None, :], np.array([value.argmax()], np.int32)))


def against_baselines(
    fitted: Fitted,
    counted: PredictionCounts,
    part: DataPart | None,
    positive: int | None,
    baseline: Fitted,
    one_split: Fitted | None = None,
) -> Performance:
    every_line, constant = np.zeros(len(counted.labels), np.intp), baseline.ruled
    always = PredictionCounts(
        constant.rule_values[every_line], constant.rule_labels[every_line], counted.stats
    )
    split, saved = None, Mean()
    if part and one_split:
        same_rows = part if fitted.predictor.has_rules else replace(part, all_rows=None)
        split = score(one_split, same_rows.prediction_counts(one_split), part, positive)
    if part and fitted.schema.target.is_regression:
        saved = Mean.of(_errors(baseline, part) ** 2 - _errors(fitted, part) ** 2, part.dataset.weights)
    own, base = score(fitted, counted, part, positive), score(baseline, always, part, positive)
    return Performance(own, base, split, saved, next(iter(one_split.used_names), None) if one_split else None)


def score(fitted: Fitted, counted: PredictionCounts, part: DataPart | None, positive: int | None) -> Scores:
    if not fitted.schema.target.is_regression:
        return ClassScores.of(counted, positive)
    if part is None:
        return NumberScores.of(counted, None)
    return NumberScores.of(counted, _errors(fitted, part), part.dataset.weights)


def _errors(fitted: Fitted, part: DataPart) -> Floats:
    return part.dataset.target - part.predictions(fitted)


def auc_of(scores: Floats, rows: Dataset, positive: int) -> float | None:
    """None unless the rows hold both the positive class and another."""
    is_event, weights = rows.target == positive, rows.weights_or_ones
    return auc(scores, is_event * weights, ~is_event * weights)


@dataclass(frozen=True)
class Importance:
    """What is lost when a column's values are shuffled among the rows: AUC or accuracy, or RMSE gained."""

    part: str
    rows: int
    measure: str  # "auc", "accuracy" or "rmse"
    losses: dict[str, float]  # largest first


def importance(fitted: Fitted, part: DataPart, positive: int | None, seed: int) -> Importance:
    """By AUC if `positive` is given: a shuffle seldom changes the label of a rare class."""
    rows, regression = sample(part.dataset, _SHUFFLED_ROWS, seed), fitted.schema.target.is_regression
    values, generator = rows.values.copy(), np.random.default_rng(seed)
    if positive is not None and auc_of(np.zeros(len(rows)), rows, positive) is None:
        positive = None

    def loss() -> float:
        if positive is not None:
            return -(auc_of(fitted.outputs(values)[:, positive], rows, positive) or 0.0)
        return error_rate_or_rmse(fitted.predict(values), rows.target, regression, rows.weights)

    intact, losses = loss(), {}
    for position in fitted.predictor.used_columns:
        added = 0.0
        for _ in range(SHUFFLES):
            generator.shuffle(values[position])
            added += loss() - intact
        values[position] = rows.values[position]
        losses[fitted.schema.columns[position].name] = added / SHUFFLES
    measure = "rmse" if regression else "accuracy" if positive is None else "auc"
    return Importance(part.name, len(rows), measure, dict(sorted(losses.items(), key=lambda pair: -pair[1])))


def reweighs_classes(fitted: Fitted) -> bool:
    """Whether it was learned to favour some classes, and so not for plain accuracy or probabilities."""
    given = fitted.metadata.options
    return any(given.get(name) for name, each in Options.definitions().items() if each.reweighs_classes)
