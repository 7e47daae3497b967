"""The loss function: row and class weights, misclassification costs, and ties between classes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf, isfinite, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import inlined_kernel, kernel, runner, unsigned
from ruletree.data.dataset import Dataset, Floats
from ruletree.data.labels import find_class
from ruletree.errors import RuleTreeError
from ruletree.learn.splitting.criteria import RELATIVE_TIE
from ruletree.model.sparse_rows import SparseRows
from ruletree.options import Options
from ruletree.schema import Target

RARE_SHARE = 0.15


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

    def answers(self, summaries: SparseRows) -> tuple[Floats | SparseRows, Floats, NDArray[np.int32]]:
        """Each node's class shares or mean, its weight, and the class with the lowest expected cost."""
        weights, labels = np.empty(len(summaries)), np.zeros(len(summaries), np.int32)
        if self.is_regression:
            numbers = summaries.dense()
            return numbers[:, 1:2].copy(), numbers[:, 0].copy(), labels
        shares, ranks = np.zeros(len(summaries.numbers)), np.argsort(self.class_order)
        costs = np.empty((0, 0)) if self.costs is None else self.costs
        sums = summaries.starts, summaries.stops, summaries.columns, summaries.numbers
        runner(_answer, (4 + costs.size) * len(summaries))(
            *sums, ranks, costs, np.arange(len(costs)), np.empty(len(costs)), shares, weights, labels
        )
        return replace(summaries, numbers=shares), weights, self.class_order[labels].astype(np.int32)

    def losses(self, summaries: SparseRows, labels: NDArray[np.int32]) -> Floats:
        """Each node's training loss as a leaf: the cost of its mistakes, its log loss or squared error."""
        if self.is_regression:
            return summaries.dense()[:, 2]
        if self.ranks:
            return entropy_bits(summaries) * log(2)
        nodes, classes, weights = summaries.entries()
        costs = classes != labels[nodes] if self.costs is None else self.costs[classes, labels[nodes]]
        return summaries.by_row(nodes, weights * costs)


@kernel
def _answer(
    starts: Any,
    stops: Any,
    classes: Any,
    sums: Any,
    ranks: Any,
    costs: Any,
    every_class: Any,
    merits: Any,
    shares: Any,
    weights: Any,
    labels: Any,
) -> None:
    """A label is given as its rank: the first of those that tie."""
    for node in range(len(starts)):
        present, own, weight = classes[starts[node] : stops[node]], sums[starts[node] : stops[node]], 0.0
        for at in range(len(own)):
            weight += own[at]
        for at in range(len(own)):
            shares[starts[node] + at] = own[at] / weight
        for label in range(len(costs)):
            merits[label] = 0.0
            for at in range(len(own)):
                merits[label] -= own[at] * costs[present[at], label]
        weights[node] = weight
        labels[node] = (
            _first_best(every_class, merits, ranks) if len(costs) else _first_best(present, own, ranks)
        )


@inlined_kernel
def _first_best(classes: Any, merits: Any, ranks: Any) -> int:
    best, first = -inf, len(ranks) - 1
    for at in range(len(classes)):
        best = max(best, merits[at])
    for at in range(len(classes)):
        is_worse = merits[at] < best - RELATIVE_TIE * abs(best)
        first = min(first, ranks[unsigned(classes[at])] + is_worse * len(ranks))
    return first


def entropy_bits(class_weights: SparseRows) -> Floats:
    """Each node's weight times the entropy of its classes."""
    nodes, _, weights = class_weights.entries()
    totals = class_weights.by_row(nodes, weights)
    return class_weights.by_row(nodes, weights * np.log2(totals[nodes] / weights))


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
