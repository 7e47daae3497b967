"""A rule as people read it: conditions, an answer and figures."""

from dataclasses import dataclass
from math import isnan
from typing import Any

from ruletree.conditions import Condition, conjunction_text
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats, wilson_interval
from ruletree.model.tree import Tree
from ruletree.schema import Label, Schema


@dataclass(frozen=True, slots=True)
class Rule:
    """A figure is None where it is undefined, or where the model has seen no table."""

    id: int
    conditions: tuple[Condition, ...]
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

    def __str__(self) -> str:
        if not self.conditions:
            return f"{'always' if self.id == 1 else 'otherwise'} {self.prediction}"
        return f"if {conjunction_text(self.conditions)} then {self.prediction}"

    def to_sympy(self) -> Any:
        """The conditions as a sympy Boolean. In an ordered list, earlier rules still come first."""
        from ruletree.model.symbolic import to_sympy

        return to_sympy(self.conditions)


def list_rules(predictor: Tree | RuleList, stats: RuleStats | None) -> tuple[Rule, ...]:
    """The rules in order, with ids from 1."""
    classes = predictor.schema.target.classes
    labels, values = predictor.rule_labels.tolist(), predictor.rule_values.tolist()
    measures = [{}] * len(labels) if stats is None else _measures(stats, labels, predictor.schema)
    names = predictor.names if isinstance(predictor, RuleList) else ()
    return tuple(
        Rule(
            position + 1,
            conditions,
            classes[labels[position]] if classes else values[position][0],
            tuple(values[position]) if classes else (),
            name=names[position] if names else None,
            **measures[position],
        )
        for position, conditions in enumerate(predictor.rule_conditions)
    )


def _measures(stats: RuleStats, labels: list[int], schema: Schema) -> list[dict[str, Any]]:
    rows, class_rows = stats.rows, stats.counts.sum(axis=0).tolist()
    measures, positive = [], schema.measured_target.positive
    for position, (counts, label) in enumerate(zip(stats.counts.tolist(), labels, strict=True)):
        covered = sum(counts)
        measure: dict[str, Any] = {"covered": covered, "support": covered / rows if rows else None}
        if stats.means is not None and stats.deviations is not None:
            spread = {"mean": float(stats.means[position]), "std": float(stats.deviations[position])}
            measure |= {name: value for name, value in spread.items() if not isnan(value)}
        elif schema.observed is None:
            measure["correct"] = correct = counts[label]
            if covered:
                measure["confidence"] = correct / covered
                measure["interval"] = wilson_interval(correct, covered)
                if class_rows[label]:
                    measure["lift"] = correct / covered / (class_rows[label] / rows)
        if covered and positive is not None:
            measure["event_rate"] = counts[positive] / covered
        measures.append(measure)
    return measures
