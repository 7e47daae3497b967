"""A predictor with its figures and its history: what the public Model wraps and what is saved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError
from ruletree.model.ensemble import Ensemble
from ruletree.model.rule import Rule, list_rules
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.model.tree import Tree
from ruletree.schema import Schema

Predictor = Tree | RuleList | Ensemble


@dataclass(frozen=True, eq=False)
class Fitted:
    """Every method takes encoded `values[column, row]`; only the used columns are read."""

    predictor: Predictor
    figures: RuleStats | None = None
    # How it was made, as plain JSON: "algorithm", "options", and whatever a learner or simplifier reports.
    # It is saved and printed, so it holds no rows, paths or passwords.
    origin: Mapping[str, Any] = field(default_factory=dict)

    @property
    def schema(self) -> Schema:
        return self.predictor.schema

    @property
    def ruled(self) -> Tree | RuleList:
        """The predictor, if one rule decides each row."""
        if isinstance(self.predictor, Ensemble):
            raise RuleTreeError(
                f"This model is an ensemble of {len(self.predictor.trees)} trees, so no single rule decides "
                "a row. Simplify it at the level 'compact' to get rules that imitate it."
            )
        return self.predictor

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return list_rules(self.ruled, self.figures)

    def predict(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[Any]:
        """Per row, the class's position or the number."""
        if self.schema.target.is_regression:
            return self.outputs(values, jobs)[:, 0]
        if isinstance(self.predictor, Ensemble):
            return self.predictor.scores(values, jobs).argmax(axis=1)
        return self.predictor.rule_labels.take(self.predictor.route(values, jobs))

    def outputs(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[np.float64]:
        """(rows, outputs): class probabilities, or the number."""
        if isinstance(self.predictor, Ensemble):
            return self.predictor.linked(self.predictor.scores(values, jobs))
        return self.predictor.rule_values.take(self.predictor.route(values, jobs), axis=0)

    def measured(self, dataset: Dataset, jobs: int | None = None) -> Fitted:
        """The same model, with its rules' figures counted on `dataset`."""
        if isinstance(self.predictor, Ensemble):
            return self
        rules, classes = len(self.predictor.rule_labels), len(self.schema.target.classes)
        figures = RuleStats.count(self.predictor.route(dataset.values, jobs), dataset.target, rules, classes)
        return replace(self, figures=figures)
