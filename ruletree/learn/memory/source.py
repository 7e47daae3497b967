"""A Dataset as a Source."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.binning import quantile_places
from ruletree.data.dataset import Dataset
from ruletree.learn.grown import Grown
from ruletree.learn.memory.columns import CELLS_WORTH_THREADS, Columns, empty_lists, prepare_columns, row_of
from ruletree.learn.memory.missing import best_missing_children
from ruletree.learn.memory.search import MemorySearch
from ruletree.learn.memory.subtree_raising import pruned_nodes
from ruletree.learn.memory.workspace import RowBuffer
from ruletree.learn.plan import Plan
from ruletree.learn.selection.folds import assign_folds, held_out_rows
from ruletree.learn.splitting.criteria import CHI2
from ruletree.model.trace import PruningStep
from ruletree.schema import Schema
from ruletree.threads import map_threads

_CLASSES_AT_A_TIME = 16  # so that many classes make no large arrays


class _Prepared:
    """Sorted columns that many trees share, made when the first one asks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._plan: Plan | None = None

    def get(self, dataset: Dataset, plan: Plan, jobs: int | None) -> tuple[Columns, NDArray[np.int64]]:
        with self._lock:
            if plan is not self._plan:
                self._plan, self._made = plan, prepare_columns(dataset, plan, jobs)
            return self._made


class MemorySource:
    """The `Source` for rows in memory.

    `weights` replace the dataset's own. A row of weight 0 is not there.
    """

    def __init__(
        self, dataset: Dataset, weights: NDArray[np.float64] | None, jobs: int | None = None
    ) -> None:
        self._dataset, self._weights, self._jobs = dataset, weights, jobs
        self._for_reweighted = _Prepared()
        self._shared: _Prepared | None = None

    def reweighted(self, weights: NDArray[np.float64]) -> MemorySource:
        """The same table under other weights: a fold, a bootstrap, a round of boosting. It sorts once."""
        source = MemorySource(self._dataset, weights, self._jobs)
        source._shared = source._for_reweighted = self._for_reweighted
        return source

    def with_targets(self, schema: Schema, targets: NDArray[np.float64]) -> MemorySource:
        """The same rows as a regression of `targets`: the residuals, in gradient boosting. It sorts once."""
        source = MemorySource(
            replace(self._dataset, schema=schema, target=targets), self._weights, self._jobs
        )
        source._shared = source._for_reweighted = self._for_reweighted
        return source

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.ones(len(self._dataset)) if self._weights is None else self._weights

    @cached_property
    def rows(self) -> int:
        return len(self._dataset) if self._weights is None else int(np.count_nonzero(self._weights > 0))

    def as_dataset(self) -> Dataset:
        """The rows that are there, with their weights."""
        whole = Dataset(
            self._dataset.schema,
            self._dataset.values,
            self._dataset.target,
            self._weights,
            self._dataset.rows,
        )
        if self.rows == len(whole):
            return whole
        return whole.take(np.flatnonzero(self.weights))

    def classes_as_seen(self) -> NDArray[np.int64]:
        every_class = np.arange(len(self._dataset.schema.target.classes))
        return np.argsort(np.unique(np.append(self._dataset.target, every_class), return_index=True)[1])

    def search(self, plan: Plan, seed: int) -> MemorySearch:
        columns, lists = (self._shared or _Prepared()).get(self._dataset, plan, self._jobs)
        if self._shared and plan.objective.is_regression:
            columns = columns._replace(targets=np.array(self._dataset.target, np.float64))
        if self.rows < len(self._dataset):
            there, whole, lists = self.weights > 0, lists, empty_lists(len(lists), self.rows)
            rows = np.flatnonzero(there)
            lists[0, : self.rows], weights = whole[0].take(rows), self.weights.take(rows)
            for items, kept in zip(whole[1:, : len(there)], lists[1:, : self.rows], strict=True):
                items.compress(there.take(row_of(items)), out=kept)
        else:
            lists, weights = lists.copy() if self._shared else lists, self.weights.copy()
        # The scans for whole counts know only entropy and Gini.
        weighted = plan.params.criterion == CHI2 or (self._weights is not None and bool((weights != 1).any()))
        return MemorySearch(plan, columns, RowBuffer(lists, weights), weighted, seed, self._jobs)

    def _present(self, column: int) -> NDArray[np.float64]:
        values = self._dataset.values[column]
        return values if self._weights is None else values[self._weights > 0]

    def floor_values(self, points: Mapping[int, NDArray[np.float64]]) -> list[NDArray[np.float64]]:
        def floors(column: int) -> NDArray[np.float64]:
            values = np.sort(self._present(column))
            return values[np.searchsorted(values, points[column], side="right") - 1]

        return map_threads(floors, points, self._jobs if len(points) * self.rows > CELLS_WORTH_THREADS else 1)

    def quantiles(self, columns: Sequence[int], shares: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        finite = (np.sort(values[np.isfinite(values)]) for values in map(self._present, columns))
        return [values[quantile_places(shares, len(values))] for values in finite]

    def distinct_values(self, columns: Sequence[int], most: int) -> NDArray[np.int64]:
        known = (values[~np.isnan(values)] for values in map(self._present, columns))
        return np.array([min(len(np.unique(values)), most) for values in known], np.int64)

    def with_class_weights(self, factors: NDArray[np.float64]) -> MemorySource:
        return self.reweighted(self.weights * factors[self._dataset.target])

    def class_factors(self) -> NDArray[np.float64]:
        dataset, classes = self._dataset, self._dataset.schema.target.outputs
        own = (self.weights > 0) * (1.0 if dataset.weights is None else dataset.weights)
        own /= min(1.0, own[own > 0].mean())  # as `row_weights` does
        weighted, plain = (np.bincount(dataset.target, each, classes) for each in (self.weights, own))
        return np.divide(weighted, plain, out=np.ones(classes), where=plain > 0)

    def with_missing_indicators(self, schema: Schema, columns: Sequence[int]) -> MemorySource:
        values, kept = np.empty((len(schema.columns), len(self._dataset))), len(schema.columns) - len(columns)
        values[:kept] = self._dataset.values[:kept]
        for indicator, column in zip(values[kept:], columns, strict=True):
            indicator[:] = np.isnan(self._dataset.values[column])
        return MemorySource(replace(self._dataset, schema=schema, values=values), self._weights, self._jobs)

    def folds(self, count: int, seed: int) -> Sequence[tuple[MemorySource, MemorySource]]:
        fold_of_row = assign_folds(self._dataset, count, seed, self._weights)
        return [self._apart(fold_of_row == fold) for fold in range(fold_of_row.max() + 1)]

    def hold_out(self, share: float, seed: int) -> tuple[MemorySource, MemorySource]:
        return self._apart(held_out_rows(self._dataset, share, seed, self._weights))

    def _apart(self, held: NDArray[np.bool_]) -> tuple[MemorySource, MemorySource]:
        return self.reweighted(self.weights * ~held), self.reweighted(self.weights * held)

    def node_losses(self, grown: Grown) -> NDArray[np.float64]:
        tree, objective, rows = grown.tree, grown.objective, self.as_dataset()
        nodes: Any = tree.leaves[tree.route(rows.values, self._jobs)]
        targets, weights = rows.target, rows.weights_or_ones
        losses = np.zeros((len(tree), 3))
        if not objective.is_regression:
            width = min(len(objective.class_order), _CLASSES_AT_A_TIME)
            for first in range(0, len(objective.class_order), width):
                width, own = (
                    min(width, len(objective.class_order) - first),
                    (targets >= first) & (targets < first + width),
                )
                at_leaves: Any = np.bincount(
                    nodes[own] * width + targets[own] - first, weights[own], len(tree) * width
                )
                losses += grown.class_losses(grown.over_leaves(at_leaves.reshape(-1, width)), first)
            return losses
        while len(nodes):
            squares = (targets - tree.value[nodes, 0]) ** 2
            for power, part in enumerate((weights, weights * squares, weights * squares * squares)):
                np.add.at(losses[:, power], nodes, part)
            below_root = np.flatnonzero(nodes)
            nodes, targets, weights = tree.parent[nodes[below_root]], targets[below_root], weights[below_root]
        return losses

    def prune_by_error(self, grown: Grown, confidence: float, steps: list[PruningStep] | None) -> Grown:
        return grown.with_stand_ins(
            *pruned_nodes(grown, self._dataset, self.weights, confidence, steps, self._jobs)
        )

    def missing_children(self, grown: Grown) -> NDArray[np.int32]:
        return best_missing_children(grown, self._dataset, self.weights, self._jobs)
