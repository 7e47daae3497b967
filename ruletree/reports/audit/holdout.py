"""The holdout split: the training rows and the held-out rows that an audit looks at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.data.table import Table
from ruletree.learn.memory.table import split_by_position
from ruletree.learn.tables import LabelledRows
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.reports.statistics.metrics import PredictionCounts
from ruletree.schema import Column

TRAINING, HELD_OUT = "training", "held_out"
HELD_OUT_SHARE = 0.25
FEWEST_ROWS_TO_SPLIT = 120  # a quarter is then 30 rows


class HoldoutKind(StrEnum):
    """Where the held-out rows come from, or why there are none."""

    RANDOM = "random"  # drawn from the table before learning
    TEST_TABLE = "test_table"
    UNCONFIRMED = "unconfirmed"  # the whole table, which an existing model may or may not have seen
    TOO_SMALL = "too_small"
    LATEST = "latest"  # the latest rows, by a column of times
    DECLINED = "declined"  # the user asked for none
    SEEN = "seen"  # an existing model's own rule statistics were counted on this table


class Protected(NamedTuple):
    """A protected column, whether or not the model has it, with a value for each of a DataPart's rows."""

    column: Column
    values: NDArray[np.float64]


class RowAnswers(NamedTuple):
    """Each row's line, and what each line says. A line is a rule or, for an ensemble, the row itself."""

    lines: NDArray[np.int32]
    outputs: NDArray[np.float64]
    labels: NDArray[Any]


@dataclass(frozen=True, eq=False)
class DataPart:
    """Where the rows stay in a database, `dataset` is a sample and `all_rows` counts them exactly."""

    name: str
    dataset: Dataset
    cells: Table  # which `dataset` was read from
    protected: Sequence[Protected] = ()
    all_rows: LabelledRows | None = None
    absent: frozenset[str] = frozenset()  # unused columns that this part's table lacks
    _answers: dict[Fitted, RowAnswers] = field(default_factory=dict, init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """Without what only the checks read. The table may be an open file, and `all_rows` a connection."""
        return vars(self) | {"in_engine": self.in_engine, "cells": None, "all_rows": None, "_answers": {}}

    @cached_property
    def in_engine(self) -> bool:
        return self.all_rows is not None

    def answers(self, fitted: Fitted) -> RowAnswers:
        """Kept, because many checks need them."""
        if fitted not in self._answers:
            predictor, values = fitted.predictor, self.dataset.values
            if not predictor.has_rules:
                scores = predictor.scores(values)
                lines = np.arange(len(scores), dtype=np.int32)
                self._answers[fitted] = RowAnswers(
                    lines, predictor.linked(scores), predictor.labels_of(scores)
                )
            else:
                self._answers[fitted] = RowAnswers(
                    predictor.route(values), predictor.rule_values, predictor.rule_labels
                )
        return self._answers[fitted]

    def predictions(self, fitted: Fitted) -> NDArray[Any]:
        lines, outputs, labels = self.answers(fitted)
        return outputs[lines, 0] if fitted.schema.target.is_regression else labels[lines]

    def measured(self, fitted: Fitted) -> Fitted:
        return fitted.measured(self.dataset) if self.all_rows is None else self.all_rows.measured(fitted)

    def prediction_counts(self, fitted: Fitted) -> PredictionCounts:
        lines, outputs, labels = self.answers(fitted)
        if self.all_rows is not None and (stats := self.all_rows.measured(fitted).rule_stats) is not None:
            return PredictionCounts(outputs, labels, stats)
        return PredictionCounts(outputs, labels, RuleStats.of(self.dataset, lines, len(labels)))


def sample(dataset: Dataset, most: int, seed: int) -> Dataset:
    if len(dataset) <= most:
        return dataset
    return dataset.take(np.sort(np.random.default_rng(seed).choice(len(dataset), most, replace=False)))


def surrogate_split(dataset: Dataset, seed: int) -> tuple[Dataset, Dataset | None]:
    """Where one table must serve both to make an ensemble's rules and to measure their fidelity."""
    if len(dataset) < FEWEST_ROWS_TO_SPLIT:
        return dataset, None
    return split_by_position(dataset, HELD_OUT_SHARE, seed)


def without_columns(dataset: Dataset, names: frozenset[str]) -> Dataset:
    if not names:
        return dataset
    kept = [position for name, position in dataset.schema.positions.items() if name not in names]
    schema = replace(dataset.schema, columns=tuple(dataset.schema.columns[position] for position in kept))
    return replace(dataset, schema=schema, values=dataset.values[kept])
