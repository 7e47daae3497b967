"""The loss function: row and class weights, misclassification costs, and ties between classes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.data.labels import find_class
from ruletree.errors import RuleTreeError
from ruletree.learn.splitting.criteria import RELATIVE_TIE
from ruletree.options import Options
from ruletree.schema import Target

RARE_SHARE = 0.15
_CELLS_AT_A_TIME = 1 << 16  # so that many classes make no large temporary arrays


@dataclass(frozen=True, eq=False)
class Objective:
    """Reads node summaries: class weights, or (weight, mean, squared error) where there are no classes."""

    class_order: NDArray[np.int64]  # the order in which classes win ties
    costs: NDArray[np.float64] | None = None  # [actual, predicted]
    ranks: bool = False  # a leaf is judged by the log loss of its probabilities, not by its label

    @property
    def is_regression(self) -> bool:
        return not len(self.class_order)

    @property
    def cost_table(self) -> NDArray[np.float64]:
        return 1.0 - np.eye(len(self.class_order)) if self.costs is None else self.costs

    def weights(self, summaries: NDArray[np.float64]) -> NDArray[np.float64]:
        return summaries[:, 0] if self.is_regression else summaries @ np.ones(summaries.shape[1])

    def labels(self, summaries: NDArray[np.float64]) -> NDArray[np.int32]:
        """The class with the lowest expected cost."""
        if self.is_regression:
            return np.zeros(len(summaries), np.int32)
        labels = np.empty(len(summaries), np.int32)
        for start in range(0, len(labels), rows := _CELLS_AT_A_TIME // len(self.class_order)):
            part = summaries[start : start + rows]
            merit = (part if self.costs is None else -part @ self.costs).T[self.class_order]
            best = merit.max(axis=0)
            is_best = merit >= best - RELATIVE_TIE * np.abs(best)
            labels[start : start + rows] = self.class_order[is_best.argmax(axis=0)]
        return labels

    def losses(self, summaries: NDArray[np.float64], labels: NDArray[np.int32]) -> NDArray[np.float64]:
        """Each node's training loss as a leaf: the cost of its mistakes, its log loss or squared error."""
        if self.is_regression:
            return summaries[:, 2]
        if self.ranks:
            shares = summaries / np.maximum(self.weights(summaries), 1e-300)[:, None]
            return -(summaries * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)
        if self.costs is None:
            return np.maximum(self.weights(summaries) - summaries[np.arange(len(labels)), labels], 0.0)
        return np.einsum("nk,nk->n", summaries, self.costs.T[labels])


def resolve_objective(options: Options, totals: NDArray[Any] | None) -> str | None:
    """The option `objective`, or "ranking" where that is the default. `totals` are those of two classes."""
    weighs_classes = options.class_weight is not None or options.costs is not None
    if options.objective == "ranking" and weighs_classes:
        raise RuleTreeError(
            "The objective 'ranking' estimates plain probabilities, so class_weight and costs do not apply. "
            "Set cutoff or flag_rate to flag more rows."
        )
    if options.objective is not None or totals is None:
        return options.objective
    methods = options.prune, options.pruning_confidence, options.alpha, options.average_gain, options.textbook
    has_a_method = options.algorithm not in (None, "auto") or any(each is not None for each in methods)
    return None if weighs_classes or has_a_method or totals.min() >= RARE_SHARE * totals.sum() else "ranking"


def row_weights(dataset: Dataset, options: Options) -> NDArray[np.float64] | None:
    """The rows' weights times their classes' weights. None means that all are 1."""
    weights = dataset.weights
    if options.class_weight is not None:
        totals = np.bincount(dataset.target, weights, len(_classes(dataset.schema.target, "class_weight")))
        by_class = class_weights(dataset.schema.target, options.class_weight, totals)[dataset.target]
        weights = by_class if weights is None else weights * by_class
    if weights is None or (weights == 1).all():
        return None
    if not weights.any():
        raise RuleTreeError("Every row's weight is zero, so there is nothing to learn from.")
    # Weights count rows. Shares that add up to 1 would otherwise never reach a minimum leaf size.
    return weights / min(1.0, weights[weights > 0].mean())


def class_weights(target: Target, given: str | Mapping[Any, float], totals: Any) -> NDArray[np.float64]:
    """Each class's weight. `totals` is the weight of its rows, which "balanced" evens out."""
    if given == "balanced":
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)
    weights = np.ones(len(target.classes))
    for label, weight in _pairs(given, "class_weight", "bad=5,good=1"):
        weights[find_class(label, target.classes)] = weight
    return weights


def cost_matrix(target: Target, options: Options) -> NDArray[np.float64] | None:
    """[actual, predicted]. Keys are "actual:predicted" or pairs; a mistake not named costs 1."""
    if options.costs is None:
        return None
    costs = 1.0 - np.eye(len(_classes(target, "costs")))
    for mistake, cost in _pairs(options.costs, "costs", "bad:good=5"):
        pair = mistake.split(":" if ":" in mistake else "：") if isinstance(mistake, str) else mistake
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise RuleTreeError(
                f"In costs, {mistake!r} must name the actual and the predicted class: 'bad:good'."
            )
        actual, predicted = (find_class(label, target.classes) for label in pair)
        if actual == predicted and cost:
            raise RuleTreeError(f"In costs, {mistake!r} is a right answer, which costs nothing.")
        costs[actual, predicted] = cost
    return costs


def _classes(target: Target, option: str) -> tuple[Any, ...]:
    if target.is_regression:
        raise RuleTreeError(f"{option} is for classes, and the target {target.name!r} is a number.")
    return target.classes


def _pairs(given: str | Mapping[Any, Any], option: str, example: str) -> list[tuple[Any, float]]:
    try:
        entries = (
            [part.rsplit("=", 1) for part in re.split(r",|(?<=\d) *[，、]", given)]
            if isinstance(given, str)
            else given.items()
        )
        pairs = [(key, float(number)) for key, number in entries]
    except (AttributeError, TypeError, ValueError):
        raise RuleTreeError(f"Cannot read {option} {given!r}. Write it like {example!r}.") from None
    if not all(isfinite(number) and number >= 0 for _, number in pairs):
        raise RuleTreeError(f"The numbers in {option} must be zero or more.")
    return pairs
