"""A points scorecard: an Ensemble with a `scale`, read as lines that each add whole points."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from math import log
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition, Conditions, Interval, meeting
from ruletree.data.dataset import Dataset, Floats
from ruletree.model.builder import TreeBuilder
from ruletree.model.rule_list import RuleList, unanswered_list
from ruletree.model.rule_stats import RuleStats
from ruletree.model.score_transforms import PointScale
from ruletree.model.tree import Tree
from ruletree.schema import Column, Schema

if TYPE_CHECKING:
    from ruletree.model.ensemble import Ensemble


POINTS_TO_DOUBLE = 20  # the odds, by the custom of credit scoring
_MOST_LOG_ODDS = 700


class CardLine(NamedTuple):
    """A line of a scorecard: a row that meets all its conditions gets its points."""

    conditions: Conditions
    points: tuple[int, ...]  # for each of the card's totals


@dataclass(frozen=True, eq=False)
class Scorecard:
    """A regression has one total, as have two classes, of which one gets no points. More have one each."""

    ensemble: Ensemble
    scale: PointScale

    @cached_property
    def outputs(self) -> tuple[int, ...]:
        """The output that each total is for."""
        target, ensemble = self.ensemble.schema.target, self.ensemble
        has_points = np.vstack([ensemble.base, *(tree.rule_values for tree in ensemble.trees)]).any(axis=0)
        if target.outputs != 2:
            return tuple(range(target.outputs))
        return (int(has_points.argmax()) if has_points.any() or target.positive is None else target.positive,)

    @cached_property
    def base(self) -> tuple[int, ...]:
        """The points that every row starts with."""
        return tuple(int(self.ensemble.base[output]) for output in self.outputs)

    @cached_property
    def lines(self) -> tuple[CardLine, ...]:
        leaves = [(tree, int(tree.rule_values.any(axis=1).argmax())) for tree in self.ensemble.trees]
        return tuple(
            CardLine(
                tree.rule_conditions[leaf], tuple(int(tree.rule_values[leaf, at]) for at in self.outputs)
            )
            for tree, leaf in leaves
        )

    @property
    def rule_conditions(self) -> tuple[Conditions, ...]:
        return tuple(line.conditions for line in self.lines)

    @property
    def columns(self) -> list[Column]:
        """Those that the lines test."""
        return self.ensemble.used_fields

    @property
    def total_names(self) -> list[str]:
        """A column's name for each total."""
        classes = self.ensemble.schema.target.classes
        return ["points"] if len(self.outputs) == 1 else [f"points_{classes[at]}" for at in self.outputs]

    @property
    def has_odds(self) -> bool:
        """Whether one total gives the odds of one class against the other."""
        return len(self.outputs) < self.ensemble.schema.target.outputs

    @property
    def points_to_double(self) -> float:
        return log(2) / self.scale.factor

    @property
    def even_points(self) -> float:
        """Where a card that `has_odds` gives both classes the same probability."""
        own = self.outputs[0]
        return (self.scale.offsets[1 - own] - self.scale.offsets[own]) / self.scale.factor + 0.0

    @property
    def has_modest_odds(self) -> bool:
        """Whether no row's odds can overflow."""
        farthest = max(abs(self.span[end] - self.even_points) for end in (0, -1))
        return farthest * self.scale.factor < _MOST_LOG_ODDS

    @cached_property
    def span(self) -> range:
        """No row's first total lies outside this."""
        points = [line.points[0] for line in self.lines]
        low, high = (self.base[0] + sum(part(each, 0) for each in points) for part in (min, max))
        return range(low, high + 1)

    @cached_property
    def least_flagged(self) -> int:
        """In a card that `has_odds`, the lowest total at which the answer is the scored class.

        Found from the model's own arithmetic, so that comparing whole numbers gives its answer.
        """

        def is_flagged(score: int) -> bool:
            return bool(self.ensemble.labels_of(self.raw_scores([score]))[0] == self.outputs[0])

        reach = max(10_000, -self.span.start, self.span.stop)
        return bisect_left(range(-reach, reach), True, key=is_flagged) - reach

    def raw_scores(self, scores: Sequence[int]) -> Floats:
        """What the link takes, for each of these values of a card's one total."""
        points = np.zeros((len(scores), len(self.scale.offsets)))
        points[:, self.outputs[0]] = scores
        return self.scale.applied(points)

    def met(self, values: Floats) -> NDArray[np.bool_]:
        """[line, row]."""
        found = [meeting(line.conditions, values, self.ensemble.schema) for line in self.lines]
        return np.array(found, np.bool_).reshape(len(found), values.shape[1])

    def points(self, values: Floats) -> Floats:
        """(rows, outputs): each row's points."""
        totals = np.repeat(self.ensemble.base[:, None], values.shape[1], axis=1)
        for conditions, points in self.lines:
            met = meeting(conditions, values, self.ensemble.schema)
            for output, each in zip(self.outputs, points, strict=True):
                totals[output] += met * float(each)
        return totals.T

    def totals(self, values: Floats) -> NDArray[np.int64]:
        """(rows, totals): what a person adds up."""
        return self.points(values)[:, self.outputs].astype(np.int64)

    def figures(self, stats: RuleStats | None) -> list[dict[str, Any]]:
        """Per line: its rows, their share, and their event rate or mean. An undefined figure is None."""
        if stats is None:
            return [{} for _ in self.lines]
        target, sums = self.ensemble.schema.target, stats.sums.sum(axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            found = {"covered": stats.counts.sum(axis=1), "support": sums / sums[-1]}
            if target.is_regression:
                found["mean"] = (stats.weighted or stats).means
            elif target.positive is not None:
                rates = stats.sums[:, target.positive] / sums
                found |= {"event_rate": rates, "lift": rates / rates[-1]}
        return [
            {name: each[at].item() if np.isfinite(each[at]) else None for name, each in found.items()}
            for at in range(len(self.lines))
        ]

    def measured(self, dataset: Dataset) -> RuleStats:
        """An entry for each line, and a last for all the rows."""

        def count(conditions: Conditions) -> RuleStats:
            is_outside = ~meeting(conditions, dataset.values, dataset.schema)
            return RuleStats.of(dataset, is_outside.astype(np.int32), 2)

        return self._line_stats(count)

    def measured_by(self, count: Callable[[RuleList], RuleStats]) -> RuleStats:
        """As `measured`, where only lists of rules can be counted, as in a database."""
        schema = self.ensemble.schema
        return self._line_stats(lambda line: count(unanswered_list(schema, [line, ()] if line else [()])))

    def _line_stats(self, count: Callable[[Conditions], RuleStats]) -> RuleStats:
        return _first_entries([*(count(line.conditions) for line in self.lines), count(())])


def _first_entries(parts: Sequence[Any]) -> Any:
    """Of RuleStats, or of their WeightedStats."""
    joined = {}
    for name in (each.name for each in fields(parts[0])):
        found = [getattr(part, name) for part in parts]
        if isinstance(found[0], np.ndarray):
            joined[name] = np.array([each[0] for each in found])
        elif name == "weighted" and found[0] is not None:
            joined[name] = _first_entries(found)
    return replace(parts[0], **joined)


def line_tree(
    schema: Schema, conditions: Sequence[Condition], points: Floats, values: Floats, weights: Floats
) -> Tree:
    """A chain of tests whose last leaf alone has `points`. The rows give the nodes their weights."""
    builder, nothing = TreeBuilder(schema), [0.0] * len(points)
    node = builder.add(None, None, nothing, round(float(weights.sum()), 6))
    for depth, condition in enumerate(conditions, 1):
        parent, branches = node, [condition, *condition.complement()]
        for branch in sorted(branches, key=lambda each: each.low if isinstance(each, Interval) else 0):
            weight = weights @ meeting((*conditions[: depth - 1], branch), values, schema)
            is_last = branch is condition and depth == len(conditions)
            child = builder.add(
                parent, branch, points.tolist() if is_last else nothing, round(float(weight), 6)
            )
            node = child if branch is condition else node
    return builder.build()
