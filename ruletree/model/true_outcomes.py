"""A table's column of true outcomes, against which a model is measured whatever its own answers are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ruletree.data.cells.summary import Content
from ruletree.data.infer.column_roles import MOST_WHOLE_CLASSES
from ruletree.data.labels import class_positions, classes_of
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.model.cutoff import default_positive
from ruletree.model.fitted import Fitted
from ruletree.notices import inform
from ruletree.schema import Target
from ruletree.text import unused_name


def true_outcomes(table: Table, name: str, as_classes: bool = False) -> Target:
    """A column of true outcomes: classes, with the positive one of two, or a number."""
    cells = table.cells(name)
    if not cells.known:
        raise RuleTreeError(
            f"{table.source} has no value in the target {name!r}. Name another with --target."
        )
    is_few = cells.content is not Content.NUMBER or (cells.whole and cells.distinct <= MOST_WHOLE_CLASSES)
    if not (as_classes or is_few):
        return Target(name)
    known = table.take(np.flatnonzero(~cells.missing)).cells(name)
    classes, positions = classes_of(known, had_missing=cells.known < len(table))
    target = Target(name, classes)
    return (
        replace(target, positive=default_positive(target, np.bincount(positions)))
        if len(classes) == 2
        else target
    )


def truth_column(
    table: Table, target: str | None, stated: Sequence[str | None], read: Sequence[str]
) -> str | None:
    """`target`; or a column that the rules name; or the last, if it has two values and no rule reads it."""
    if target is not None:
        return table.find(target)
    for name in stated:
        if name and (found := match_names([name], table.names)):
            return found[name]
    last = table.names[-1]
    if last in match_names(read, table.names).values() or table.cells(last).distinct != 2:
        return None
    inform(f"Target: {last!r}, the last column. To choose another, give --target.")
    return last


def measured_against(fitted: Fitted, table: Table, name: str) -> Fitted:
    """The model with `name` as its column of true outcomes, whether or not it answers with their classes."""
    schema, target = fitted.schema, fitted.schema.target
    if schema.observed is not None and schema.observed.name == name:
        return fitted
    shares_classes = target.is_regression or _answers_are_among(target, table, name)
    if not fitted.predictor.has_rules or shares_classes:
        schema = replace(schema, target=replace(target, name=name), observed=None)
    else:
        own_name = unused_name("decision", [*schema.positions, name]) if target.name == name else target.name
        schema = replace(schema, target=replace(target, name=own_name), observed=true_outcomes(table, name))
    keeps = schema.observed is None and fitted.schema.observed is None
    return replace(fitted, rule_stats=fitted.rule_stats if keeps else None).with_schema(schema)


def _answers_are_among(target: Target, table: Table, name: str) -> bool:
    """A table may lack a class, or have one more, but not both: 0, 1, 2 are not the classes 0 and 1."""
    positions = class_positions(table.cells(name), target.classes)
    found = len(np.unique(positions[positions >= 0]))
    return found > 0 and None not in target.classes and (found == len(target.classes) or target.name == name)
