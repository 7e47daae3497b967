"""A predictor with its rules' statistics and its metadata: what the public Model wraps and what is saved."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError
from ruletree.model.ensemble import Ensemble
from ruletree.model.metadata import Metadata
from ruletree.model.profile import TrainingProfile
from ruletree.model.rule import Rule, list_rules
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.model.scorecard import Scorecard
from ruletree.model.tree import Tree
from ruletree.schema import Schema

Predictor = Tree | RuleList | Ensemble


@dataclass(frozen=True, eq=False)
class Fitted:
    """Every method takes encoded `values[column, row]`; only the used columns are read."""

    predictor: Predictor
    rule_stats: RuleStats | None = None
    metadata: Metadata = field(default_factory=Metadata)
    profile: TrainingProfile | None = None
    line_stats: RuleStats | None = None  # of a scorecard: an entry for each line, and a last for all the rows

    @property
    def schema(self) -> Schema:
        return self.predictor.schema

    @property
    def used_names(self) -> list[str]:
        """The columns that prediction needs."""
        return [column.name for column in self.predictor.used_fields]

    def with_schema(self, schema: Schema) -> Fitted:
        profile = self.profile
        if profile is not None and (schema.target.positive == 0) != (self.schema.target.positive == 0):
            profile = replace(profile, score=None)  # which was that of the other class
        return replace(self, predictor=self.predictor.with_schema(schema), profile=profile)

    def columns_without_values(self, among: Iterable[int]) -> list[int]:
        """The unused columns with no categories and no fill value, as a model's file leaves them."""
        columns, unused = self.schema.columns, set(among) - set(self.predictor.used_columns)
        return [at for at in sorted(unused) if columns[at] == columns[at].without_values()]

    @property
    def card(self) -> Scorecard | None:
        return None if self.predictor.has_rules else self.predictor.card

    @property
    def ruled(self) -> Tree | RuleList:
        """The predictor, if one rule decides each row."""
        if not self.predictor.has_rules:
            kind = "a scorecard" if self.card else f"an ensemble of {len(self.predictor.trees)} trees"
            raise RuleTreeError(
                f"This model is {kind}, so no single rule decides "
                "a row. Simplify it at the level 'compact' to get rules that imitate it."
            )
        return self.predictor

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return list_rules(self.ruled, self.rule_stats)

    def predict(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[Any]:
        """Per row, the class's position or the number."""
        if self.schema.target.is_regression:
            return self.outputs(values, jobs)[:, 0]
        return self.predictor.labels(values, jobs)

    def outputs(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[np.float64]:
        """(rows, outputs): class probabilities, or the number."""
        return self.predictor.outputs(values, jobs)

    def measured(self, dataset: Dataset, jobs: int | None = None) -> Fitted:
        """The same model, with its rules' figures counted on `dataset`."""
        if self.card is not None:
            return replace(self, line_stats=self.card.measured(replace(dataset, schema=self.schema)))
        if not self.predictor.has_rules:
            return self
        deciders, rules = self.predictor.route(dataset.values, jobs), len(self.predictor.rule_labels)
        return replace(self, rule_stats=RuleStats.of(replace(dataset, schema=self.schema), deciders, rules))
