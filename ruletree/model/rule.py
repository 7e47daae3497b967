"""A rule as people read it: conditions, an answer and figures."""

from dataclasses import dataclass
from itertools import islice
from math import isnan
from typing import Any

from ruletree.conditions import Conditions, conjunction_text
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats, wilson_interval
from ruletree.model.sparse_rows import as_sparse
from ruletree.model.tree import Tree
from ruletree.schema import Label, Schema


@dataclass(frozen=True, slots=True)
class Rule:
    """A figure is None where it is undefined, or where the model has seen no table.

    `covered` and `correct` count rows. With a column of weights, all the other figures are weighted.
    Where the answers are not the true classes, `lift` and `interval` are those of `event_rate`.
    """

    id: int
    conditions: Conditions
    prediction: Label
    distribution: tuple[float, ...]  # what `predict_proba` returns; empty in a regression
    covered: int | None = None
    support: float | None = None
    correct: int | None = None
    confidence: float | None = None
    lift: float | None = None
    interval: tuple[float, float] | None = None
    mean: float | None = None
    std: float | None = None
    name: str | None = None
    event_rate: float | None = None  # the share of the covered rows that are of the positive class
    weight: float | None = None  # of the covered rows, if there is a column of weights
    correct_weight: float | None = None
    probability: float | None = None  # what `distribution` gives the predicted class
    score: float | None = None  # what it gives the positive class

    @property
    def probability_is_distinct(self) -> bool:
        """Whether a reader could not take the probability from the printed confidence."""
        if self.probability is None or self.confidence is None:
            return self.probability not in (None, 1)  # a written rule's answer is certain
        return f"{self.probability:.1%}" != f"{self.confidence:.1%}"

    def __str__(self) -> str:
        name = "" if self.name is None else f"{self.name}: "
        if not self.conditions:
            return f"{name}{'always' if self.id == 1 else 'otherwise'} {self.prediction}"
        return f"{name}if {conjunction_text(self.conditions)} then {self.prediction}"

    def to_sympy(self) -> Any:
        """The conditions as a sympy Boolean. In an ordered list, earlier rules still come first."""
        from ruletree.model.symbolic import to_sympy

        return to_sympy(self.conditions)


def list_rules(predictor: Tree | RuleList, stats: RuleStats | None) -> tuple[Rule, ...]:
    """The rules in order, with ids from 1."""
    classes, positive = predictor.schema.target.classes, predictor.schema.target.positive
    labels, values = predictor.rule_labels.tolist(), _as_tuples(predictor)
    measures = [{}] * len(labels) if stats is None else _measures(stats, labels, predictor.schema)
    names = predictor.names if isinstance(predictor, RuleList) else ()
    return tuple(
        Rule(
            position + 1,
            conditions,
            classes[labels[position]] if classes else values[position][0],
            values[position] if classes else (),
            name=names[position] if names else None,
            probability=values[position][labels[position]] if classes else None,
            score=None if positive is None else values[position][positive],
            **measures[position],
        )
        for position, conditions in enumerate(predictor.rule_conditions)
    )


def _as_tuples(predictor: Tree | RuleList) -> list[tuple[float, ...]]:
    """Each rule's values. With many classes, it matters that all the zeros are one object."""
    stored = (
        predictor.stored_value[predictor.leaves] if isinstance(predictor, Tree) else predictor.rule_values
    )
    if stored.shape[1] <= 2:
        return [*map(tuple, predictor.rule_values.tolist())]
    packed, tuples = as_sparse(stored).packed(), []
    entries = zip(packed.columns.tolist(), packed.numbers.tolist(), strict=True)
    for length in (packed.stops - packed.starts).tolist():
        row = [0.0] * packed.width
        for column, number in islice(entries, length):
            row[column] = number
        tuples.append(tuple(row))
    return tuples


def _measures(stats: RuleStats, labels: list[int], schema: Schema) -> list[dict[str, Any]]:
    class_sums, figures = stats.sums.sum(axis=0).tolist(), stats.weighted or stats
    total, measures, positive = sum(class_sums), [], schema.measured_target.positive
    trials = stats.counts.sum(axis=1) if stats.weighted is None else stats.weighted.effective_rows
    totals = stats.counts.sum(axis=1).tolist(), stats.sums.sum(axis=1).tolist(), trials.tolist()
    count_of, sum_of = stats.counts.item, stats.sums.item
    for position, (covered, weight, rows, label) in enumerate(zip(*totals, labels, strict=True)):
        measure: dict[str, Any] = {"covered": covered, "support": weight / total if total else None}
        if stats.weighted is not None:
            measure["weight"] = weight
        if figures.means is not None and figures.deviations is not None:
            spread = {"mean": float(figures.means[position]), "std": float(figures.deviations[position])}
            measure |= {name: value for name, value in spread.items() if not isnan(value)}
        elif schema.observed is None:
            measure["correct"] = count_of(position, label)
            if stats.weighted is not None:
                measure["correct_weight"] = sum_of(position, label)
            if weight and rows:
                measure["confidence"] = confidence = sum_of(position, label) / weight
                measure["interval"] = wilson_interval(confidence * rows, rows)
                if class_sums[label]:
                    measure["lift"] = confidence / (class_sums[label] / total)
        elif weight and rows and positive is not None:
            rate = sum_of(position, positive) / weight
            measure["interval"] = wilson_interval(rate * rows, rows)
            if class_sums[positive]:
                measure["lift"] = rate / (class_sums[positive] / total)
        if weight and positive is not None:
            measure["event_rate"] = sum_of(position, positive) / weight
        measures.append(measure)
    return measures
