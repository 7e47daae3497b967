"""Where two models disagree, among all possible inputs. No region at all proves that they are equivalent."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet, Condition
from ruletree.data.encode import encode
from ruletree.data.parse.categories import category_lookup
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.serialization.model_file import dumps
from ruletree.model.tree import Tree
from ruletree.notices import progress
from ruletree.rules.boxes.regions import RuleBoxes, TooManyRegionsError, uncovered
from ruletree.rules.boxes.space import Box, Space, set_bits
from ruletree.schema import OTHER_CATEGORY, Column, Label, Schema

MOST_PIECES = 50_000


@dataclass(frozen=True)
class Region:
    """Inputs to which the old model gives one answer and the new another. No two regions overlap."""

    conditions: tuple[Condition, ...]
    old: Label
    new: Label
    rows: int | None = None


@dataclass(frozen=True)
class Disagreement:
    schema: Schema  # of the columns that either model uses, with the categories of both
    regions: tuple[Region, ...]
    is_complete: bool  # otherwise there were too many to list
    rows: int | None = None  # of the table on which the regions were counted


def disagreement(old: Tree | RuleList, new: Tree | RuleList, tolerance: float = 0.0) -> Disagreement:
    """Two predicted numbers agree if they are no more than `tolerance` apart."""
    schema = _shared_schema(old, new)
    lists = [_restated(predictor, schema) for predictor in (old, new)]
    space = Space(conditions for each in lists for conditions in each.rule_conditions)
    before, after = (RuleBoxes.of(each, space) for each in lists)
    before.disjoint, after.disjoint = old.rule_order == "disjoint", new.rule_order == "disjoint"
    pieces: dict[tuple[Label, Label], list[Box]] = defaultdict(list)
    is_complete = True
    try:
        for count, (box, was, now) in enumerate(_differing(before, after, old.schema, new.schema, tolerance)):
            if count == MOST_PIECES:
                raise TooManyRegionsError
            pieces[was, now].append(box)
    except TooManyRegionsError:
        if not pieces:
            raise
        is_complete = False
    regions = [
        Region(space.conditions(box), was, now)
        for (was, now), boxes in pieces.items()
        for box in _merged(space, boxes)
    ]
    return Disagreement(
        schema, tuple(sorted(regions, key=lambda region: len(region.conditions))), is_complete
    )


def with_rows(found: Disagreement, values: NDArray[np.float64]) -> Disagreement:
    """The regions with their counts of `values`, which are encoded under `found.schema`, largest first."""
    conditions = (*(region.conditions for region in found.regions), ())
    unused = np.zeros((len(conditions), 1))
    counts = np.bincount(
        RuleList(found.schema, conditions, unused, unused[:, 0].astype(np.int32)).route(values),
        minlength=len(conditions),
    )
    order = np.argsort(-counts[:-1], kind="stable").tolist()
    regions = tuple(replace(found.regions[each], rows=int(counts[each])) for each in order)
    return replace(found, regions=regions, rows=values.shape[1])


def _shared_schema(old: Tree | RuleList, new: Tree | RuleList) -> Schema:
    if old.schema.target.is_regression != new.schema.target.is_regression:
        raise RuleTreeError("One model predicts classes and the other a number, so they cannot be compared.")
    columns: dict[str, Column] = {}
    for column in (each.schema.columns[position] for each in (old, new) for position in each.used_columns):
        first = columns.setdefault(column.name, column)
        if first.kind != column.kind:
            raise RuleTreeError(
                f"The old model reads {column.name!r} as {first.kind} and the new one as {column.kind}, so "
                "their conditions cannot be compared. Train both with the same categorical columns."
            )
        if first != column:
            # Missing values become a case of their own unless both models fill them with the same value.
            fills = {None if each.fill is None else each.show(each.fill) for each in (first, column)}
            categories = tuple(dict.fromkeys((*first.listed_categories, *column.listed_categories)))
            categories += (OTHER_CATEGORY,) * (first.has_other or column.has_other)
            columns[column.name] = replace(
                first,
                categories=categories,
                fill=first.fill if len(fills) == 1 else None,
                ignores_case=first.ignores_case and column.ignores_case,
            )
    return Schema(tuple(columns.values()), old.schema.target)


def _restated(predictor: Tree | RuleList, shared: Schema) -> RuleList:
    """The rules over the shared columns. A category that only the other model lists is unseen by this one."""
    restated: dict[Condition, Condition] = {}
    for condition in {each for conditions in predictor.rule_conditions for each in conditions}:
        field = shared.columns[shared.positions[condition.column]]
        restated[condition] = replace(condition, field=field)
        if isinstance(condition, CategorySet) and field.categories != condition.field.categories:
            lookup = category_lookup(condition.field)
            unseen = condition.includes_other if condition.field.has_other else condition.includes_missing
            own = enumerate(map(lookup.code, field.categories))
            codes = frozenset(at for at, code in own if (unseen if code is None else code in condition.codes))
            restated[condition] = CategorySet(field, codes, condition.includes_missing)
    rules = tuple(tuple(map(restated.__getitem__, conditions)) for conditions in predictor.rule_conditions)
    return RuleList(predictor.schema, rules, predictor.rule_values, predictor.rule_labels)


def _differing(
    before: RuleBoxes, after: RuleBoxes, old: Schema, new: Schema, tolerance: float
) -> Iterator[tuple[Box, Label, Label]]:
    was, now = (
        [schema.target.classes[int(each)] for each in rules.answers]
        if schema.target.classes
        else rules.answers
        for rules, schema in ((before, old), (after, new))
    )
    if (was, before.boxes) == (now, after.boxes):
        return
    is_swapped = after.disjoint and not before.disjoint  # a tree's leaves cut the search into small ones
    outer, inner = (after, before) if is_swapped else (before, after)
    with progress("Comparing", outer.present.bit_count()) as advance:
        for first in set_bits(outer.present):
            for second in set_bits(inner.reachable(outer.boxes[first])):
                one, other = (was[second], now[first]) if is_swapped else (was[first], now[second])
                if _differ(one, other, tolerance if old.target.is_regression else None):
                    both = outer.boxes[first] & inner.boxes[second]
                    covers = [*outer.earlier(first, both), *inner.earlier(second, both)]
                    yield from ((box, one, other) for box in uncovered(outer.space, both, covers))
            advance(1)


def _differ(one: Label, other: Label, tolerance: float | None) -> bool:
    if tolerance is not None:
        return abs(float(one or 0) - float(other or 0)) > tolerance
    return one != other and str(one) != str(other)


def _merged(space: Space, boxes: list[Box]) -> list[Box]:
    """The same inputs in fewer boxes: those that differ in one column alone are joined along it."""
    count = None
    while count != len(boxes) > 1:
        count = len(boxes)
        for axis in reversed(space.axes):
            along: dict[Box, int] = defaultdict(int)
            for box in boxes:
                along[box & ~axis.cells] |= box & axis.cells
            if len(along) < len(boxes):
                boxes = [rest | run for rest, cells in along.items() for run in axis.runs(cells)]
    return boxes


def model_disagreement(old: Fitted, new: Fitted, table: Table | None, tolerance: float) -> Disagreement:
    """Where two models disagree, with the rows of `table` in each region."""
    if not isinstance(tolerance, Real) or not isfinite(tolerance) or tolerance < 0:
        raise RuleTreeError(f"tolerance must be a number of at least 0, not {tolerance!r}.")
    if tolerance and not old.schema.target.is_regression:
        raise RuleTreeError("tolerance is for models that predict a number. These predict classes.")
    if dumps(Fitted(old.predictor)) == dumps(Fitted(new.predictor)):  # which settles ensembles too
        return Disagreement(replace(old.schema, columns=()), (), True)
    found = disagreement(old.ruled, new.ruled, float(tolerance))
    return found if table is None else with_rows(found, encode(table, found.schema))
