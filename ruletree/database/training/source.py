"""Rows in an engine as a Source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import comb
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from ruletree.data.binning import quantile_places
from ruletree.database.rows import SqlRows, Value
from ruletree.database.training import ranges
from ruletree.database.training.missing import missing_children
from ruletree.database.training.node_counts import count_at_nodes, summed_upwards
from ruletree.database.training.quantiles import floor_values, values_at_ranks
from ruletree.database.training.scale import Scale
from ruletree.database.training.search import SqlSearch
from ruletree.database.training.subtree_raising import ErrorBasedPruning
from ruletree.database.tree_paths import predicted_shares
from ruletree.errors import RuleTreeError
from ruletree.learn.grown import Grown
from ruletree.learn.plan import Plan
from ruletree.model.trace import PruningStep
from ruletree.notices import inform
from ruletree.schema import Schema


@dataclass(frozen=True, eq=False)
class SqlSource:
    """Every row of `weighted` has a positive weight. `budget` is the most rows that may be held in memory."""

    weighted: SqlRows
    scales: Mapping[int, Scale]
    budget: int
    jobs: int | None
    _values: dict[int, NDArray[np.float64]] = field(default_factory=dict, init=False)

    @cached_property
    def rows(self) -> int:
        return self.weighted.count()

    def classes_as_seen(self) -> NDArray[np.int64]:
        source = self.weighted.select([], with_position=True)
        labels, firsts = self.weighted.engine.numbers(
            f"SELECT y, MIN(p) AS p FROM ({source}) encoded GROUP BY y"
        )
        positions = np.full(len(self.weighted.schema.target.classes), np.inf)
        positions[labels.astype(np.intp)] = firsts
        return np.argsort(positions, kind="stable")

    def search(self, plan: Plan, seed: int) -> SqlSearch:
        return SqlSearch(self.weighted, self.scales, plan, seed, self.budget, self.jobs)

    def floor_values(self, points: Mapping[int, NDArray[np.float64]]) -> list[NDArray[np.float64]]:
        return [self._floor_values(*each) for each in points.items()]

    def _floor_values(self, column: int, points: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.scales[column].values > ranges.FEW_VALUES:
            return floor_values(self.weighted, column, points, self.budget > 0)
        if column not in self._values:
            sql = f"SELECT DISTINCT x{column} FROM ({self.weighted.select([column])}) encoded"
            self._values[column] = np.sort(self.weighted.engine.numbers(sql)[0])
        return self._values[column][np.searchsorted(self._values[column], points, side="right") - 1]

    def quantiles(self, columns: Sequence[int], shares: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        infinity = self.weighted.engine.number(np.inf)
        finite = [
            Value(f"CASE WHEN ABS({sql}) < {infinity} THEN {sql} END", join)
            for sql, join in self.weighted.columns
        ]
        rows = replace(self.weighted, columns=finite)
        return values_at_ranks(
            rows, self.rows, self.scales, columns, lambda count: quantile_places(shares, count)
        )

    def distinct_values(self, columns: Sequence[int], most: int) -> NDArray[np.int64]:
        counts = []
        for column in columns:  # one at a time: the engine must hold each column's values
            different = f"SELECT DISTINCT x{column} FROM ({self.weighted.select([column])}) encoded"
            counts.append(
                self.weighted.engine.numbers(f"SELECT COUNT(x{column}) AS v FROM ({different}) different")[
                    0, 0
                ]
            )
        return np.minimum(np.array(counts, np.int64), most)

    def with_class_weights(self, factors: NDArray[np.float64]) -> SqlSource:
        return replace(self, weighted=self.weighted.with_class_weights(factors))

    def class_factors(self) -> NDArray[np.float64]:
        factors = np.ones(self.weighted.schema.target.outputs) * self.weighted.class_factors
        return np.where(factors > 0, factors, 1.0)

    def with_missing_indicators(self, schema: Schema, columns: Sequence[int]) -> SqlSource:
        rows, kept = self.weighted, len(schema.columns) - len(columns)
        one, zero = rows.engine.number(1), rows.engine.number(0)
        indicators = [
            Value(f"CASE WHEN ({sql}) IS NULL THEN {one} ELSE {zero} END", join)
            for sql, join in (rows.columns[column] for column in columns)
        ]
        rows = replace(rows, schema=schema, columns=[*rows.columns[:kept], *indicators])
        return replace(self, weighted=rows, scales=self.scales if kept else {})

    def folds(self, count: int, seed: int) -> Sequence[tuple[SqlSource, SqlSource]]:
        pairs = [self._apart(fold / count, (fold + 1) / count, seed) for fold in range(count)]
        return [pair for pair in pairs if pair is not None] or self._refuse_too_few()

    def hold_out(self, share: float, seed: int) -> tuple[SqlSource, SqlSource]:
        return self._apart(0.0, share, seed) or self._refuse_too_few()

    def _apart(self, low: float, high: float, seed: int) -> tuple[SqlSource, SqlSource] | None:
        """None if either part is empty."""
        kept, held = (replace(self, weighted=rows) for rows in self.weighted.apart(low, high, seed))
        if not self.weighted.engine.has_drawn:
            self.weighted.engine.has_drawn = True
            inform("The engine holds rows out by hash, so the tree may differ from one learned in memory.")
        return (kept, held) if 0 < kept.rows < self.rows else None

    def _refuse_too_few(self) -> NoReturn:
        raise RuleTreeError(
            f"{self.weighted.relation.name} has too few rows to hold some out in the engine. "
            "Leave fetch_mb at its default, or set prune to 'none'."
        )

    def node_losses(self, grown: Grown) -> NDArray[np.float64]:
        tree = grown.tree
        sums = count_at_nodes(self.weighted, tree, predicted_shares(tree), self.budget)[:, 1:]
        if not grown.objective.is_regression:
            return grown.class_losses(summed_upwards(tree, grown.levels, sums))
        for level in reversed(grown.levels[1:]):
            # Powers of the distance from a node's mean give those from its parent's, by the binomial theorem.
            shift, own = (tree.value[level] - tree.value[tree.parent[level]])[:, 0], sums[level]
            for power in range(sums.shape[1]):
                moved = sum(comb(power, k) * own[:, k] * shift ** (power - k) for k in range(power + 1))
                np.add.at(sums[:, power], tree.parent[level], moved)
        return np.maximum(sums[:, ::2], 0.0)

    def prune_by_error(self, grown: Grown, confidence: float, steps: list[PruningStep] | None) -> Grown:
        return ErrorBasedPruning(self.weighted, confidence, steps, self.budget, self.jobs).prune(grown)

    def missing_children(self, grown: Grown) -> NDArray[np.int32]:
        return missing_children(self.weighted, grown, self.budget, self.jobs)
