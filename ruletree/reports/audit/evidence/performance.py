"""Scores against baselines, calibration, and permutation importance."""

from __future__ import annotations

from dataclasses import dataclass
from math import pi

import numpy as np
from numpy.typing import NDArray

from ruletree.model.fitted import Fitted
from ruletree.model.metrics import error_rate_or_rmse
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.reports.audit.holdout import DataPart, sample
from ruletree.reports.audit.metrics import (
    ClassScores,
    Floats,
    NumberScores,
    PredictionCounts,
    Scores,
    overall_mean,
)
from ruletree.schema import Schema

PROBABILITY_BANDS = 10
SHUFFLES = 3
_SHUFFLED_ROWS = 10_000


@dataclass(frozen=True)
class Performance:
    """On one part's rows. There is no `one_split` where the part is known only by the model's own counts."""

    model: Scores
    baseline: Scores
    one_split: Scores | None


def constant_model(schema: Schema, stats: RuleStats) -> Fitted:
    """The baseline: always the commonest class, or the mean, of the rows counted."""
    regression = schema.target.is_regression
    value = np.array([overall_mean(stats)]) if regression else stats.counts.sum(axis=0) / stats.rows
    return Fitted(RuleList(schema, ((),), value[None, :], np.array([value.argmax()], np.int32)))


def constant_predictions(baseline: Fitted, stats: RuleStats) -> PredictionCounts:
    """The same counts, with the baseline's one answer on every line."""
    every_line = np.zeros(len(stats.counts), np.intp)
    return PredictionCounts(
        baseline.ruled.rule_values[every_line], baseline.ruled.rule_labels[every_line], stats
    )


def score(fitted: Fitted, counted: PredictionCounts, part: DataPart | None, positive: int | None) -> Scores:
    if not fitted.schema.target.is_regression:
        return ClassScores.of(counted, positive)
    return NumberScores.of(counted, None if part is None else part.dataset.target - part.predictions(fitted))


@dataclass(frozen=True, eq=False)
class Calibration:
    """Per rule or band that has rows: the chance stated for the positive class, or else the predicted one."""

    part: str
    by_band: bool
    lines: NDArray[np.intp]  # the positions of the rules or bands
    stated: Floats
    hits: NDArray[np.int64]
    rows: NDArray[np.int64]

    @staticmethod
    def of(part: str, counted: PredictionCounts, positive: int | None, by_band: bool) -> Calibration:
        counts = counted.stats.counts
        lines = np.arange(len(counts))
        watched = counted.labels if positive is None else positive
        stated, hits, rows = counted.outputs[lines, watched], counts[lines, watched], counts.sum(axis=1)
        if by_band:
            band = np.minimum(stated * PROBABILITY_BANDS, PROBABILITY_BANDS - 1).astype(np.intp)
            stated = np.bincount(band, stated * rows) / np.maximum(np.bincount(band, rows), 1)
            hits, rows = (np.bincount(band, each).astype(np.int64) for each in (hits, rows))
        reached = np.flatnonzero(rows)
        return Calibration(part, by_band, reached, stated[reached], hits[reached], rows[reached])

    @property
    def mean_gap(self) -> float:
        return float(np.abs(self.stated * self.rows - self.hits).sum() / self.rows.sum())

    @property
    def chance_gap(self) -> float:
        """About the mean gap that sampling alone leaves when every stated chance is right."""
        spread = np.clip(self.stated * (1 - self.stated), 0, None)
        return float(np.sqrt(2 / pi * spread * self.rows).sum() / self.rows.sum())


@dataclass(frozen=True)
class Importance:
    """What is lost when a column's values are shuffled among the rows: accuracy, or RMSE gained."""

    part: str
    rows: int
    losses: dict[str, float]  # largest first


def importance(fitted: Fitted, part: DataPart, seed: int) -> Importance:
    rows = sample(part.dataset, _SHUFFLED_ROWS, seed)
    values, generator = rows.values.copy(), np.random.default_rng(seed)

    def loss() -> float:
        return error_rate_or_rmse(fitted.predict(values), rows.target, fitted.schema.target.is_regression)

    intact, losses = loss(), {}
    for position in fitted.predictor.used_columns:
        added = 0.0
        for _ in range(SHUFFLES):
            generator.shuffle(values[position])
            added += loss() - intact
        values[position] = rows.values[position]
        losses[fitted.schema.columns[position].name] = added / SHUFFLES
    return Importance(part.name, len(rows), dict(sorted(losses.items(), key=lambda pair: -pair[1])))
