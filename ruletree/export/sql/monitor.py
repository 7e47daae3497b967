"""The parts of a query that recounts each rule's figures on a live table."""

from dataclasses import replace
from typing import Any

import numpy as np

from ruletree.data.parse.categories import likeness
from ruletree.errors import RuleTreeError
from ruletree.export.sql.query import Query
from ruletree.schema import BOOLEANS, Column, Kind, Target
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import Case, Type
from ruletree.sql.scopes import Named, indented


def monitor_parts(query: Query) -> dict[str, Any]:
    fitted, dialect, target = query.fitted, query.dialect, query.fitted.schema.measured_target
    figure = "std" if target.is_regression else "confidence"
    labels = fitted.ruled.rule_labels.tolist()
    if fitted.schema.observed is not None and not target.is_regression:
        if target.positive is None:
            raise RuleTreeError(
                f"The rules' answers are not classes of {target.name!r}, and none of its classes is the "
                "event, so there is no rate to recount. Import them with a target of two classes."
            )
        figure, labels = "event_rate", [target.positive] * len(labels)

    def literal(value: float | None) -> str:
        return dialect.cast("NULL", Type.DOUBLE) if value is None else dialect.double(value)

    rows = [
        [
            str(rule.id),
            dialect.label(rule.prediction),
            str(label),
            literal(rule.support),
            literal(getattr(rule, figure)),
        ]
        for rule, label in zip(fitted.rules, labels, strict=True)
    ]
    names = ["rule_id", "prediction", "class_code", "model_support", f"model_{figure}"]
    kept = [Named("actual", _actual(dialect, target, query.inputs.cell(target.name)))]
    if weighted := fitted.rule_stats and fitted.rule_stats.weighted:
        weight = dialect.read(Column(weighted.column), query.inputs.cell(weighted.column))
        kept.append(Named("row_weight", [weight]))
    return {
        "weighted": bool(weighted),
        "regression": target.is_regression,
        "figure": figure,
        "double": dialect.type_name(Type.DOUBLE),
        "centre": dialect.double(float(np.median(fitted.ruled.rule_values))),
        "rules": dialect.constants("rules", names, rows),
        "routed": indented(query.routing(kept, "rule_id"), 4),
    }


def _actual(dialect: Dialect, target: Target, cell: str) -> list[str]:
    """The true number, or the true class's position."""
    classes = target.classes
    if target.is_regression:
        return [dialect.read(target.as_number_column, cell)]
    if target.against_rest and target.positive is not None:
        column = Column(target.name, Kind.TEXT, (str(classes[target.positive]),), ignores_case=True)
        label, rest = dialect.read(column, cell), str(1 - target.positive)
        return Case(
            (f"{label} = {dialect.value(column, 0)}", str(target.positive)), (f"{label} <> ''", rest)
        ).lines
    if all(isinstance(label, bool) for label in classes):
        column, codes = Column(target.name, Kind.BOOLEAN, BOOLEANS), [int(each is True) for each in classes]
    else:
        kind = Kind.TEXT if any(isinstance(label, str | bool) for label in classes) else Kind.CODE
        column, codes = Column(target.name, kind, tuple(map(str, classes))), list(range(len(classes)))
        if kind is Kind.TEXT and len(set(map(likeness, column.categories))) == len(classes):
            stopped = [(f"{name}.", code) for code, name in enumerate(column.categories) if name[-1:] != "."]
            column = replace(column, ignores_case=True, aliases=tuple(stopped))
    positions = [(dialect.value(column, code), str(place)) for place, code in enumerate(codes)]
    return Case(*positions, of=dialect.read(column, cell)).lines
