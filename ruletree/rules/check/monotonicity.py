"""Breaks of monotonicity: two inputs, neighbours in one column, between which the score moves against it.

The earlier of the two deciding rules holds for just one of them. So only the ends of each rule are searched.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.data.labels import find_class
from ruletree.data.names import match_names
from ruletree.data.parse import grammar
from ruletree.data.parse.categories import category_lookup
from ruletree.errors import RuleTreeError
from ruletree.learn.monotone import monotone_directions
from ruletree.model.cutoff import known_class_totals, with_positive
from ruletree.model.fitted import Fitted
from ruletree.options import Options
from ruletree.rules.boxes.examples import Row, example_row
from ruletree.rules.boxes.first_match import FirstMatchSearch
from ruletree.rules.boxes.regions import RuleBoxes
from ruletree.rules.boxes.space import Box, ColumnCells, Space
from ruletree.rules.check.findings import CheckCode, RuleFault
from ruletree.schema import Column, Kind, Label, Schema, Target, number_text
from ruletree.text import listing


@dataclass(frozen=True, eq=False)
class RuleScores:
    """What must be monotone: a number, the probability of `positive`, or a place in `ranked`."""

    values: NDArray[np.float64]  # by rule
    positive: int | None = None
    ranked: tuple[Label, ...] = ()  # the answers, lowest first


class Step(NamedTuple):
    """A place in a column's order."""

    cell: int
    value: Any = None  # None: any in the cell


def rule_scores(fitted: Fitted, options: Options) -> RuleScores:
    ruled, target = fitted.ruled, fitted.schema.target
    if target.is_regression:
        return RuleScores(ruled.rule_values[:, 0])
    if options.positive is not None:
        positive: int | None = find_class(options.positive, target.classes)
    elif (order := _order_of_answers(fitted, options)) is not None:
        ranks = np.argsort(order).astype(np.float64)
        return RuleScores(ranks[ruled.rule_labels], ranked=tuple(target.classes[each] for each in order))
    elif (positive := with_positive(target, Options(), known_class_totals(fitted)).positive) is None:
        raise _no_order(target)
    return RuleScores(ruled.rule_values[:, positive], positive)


def _order_of_answers(fitted: Fitted, options: Options) -> list[int] | None:
    """As the option `ordered` has them or, for outcomes of their own, by their event rates."""
    target, stats, observed = fitted.schema.target, fitted.rule_stats, fitted.schema.observed
    if (levels := _levels(target.name, options)) is not None:
        order = list(dict.fromkeys(find_class(level, target.classes) for level in levels))
        if len(order) < len(target.classes):
            raise _no_order(target)
        return order
    if stats is None or observed is None or observed.positive is None:
        return None
    labels, classes = fitted.ruled.rule_labels, len(target.classes)
    events = np.bincount(labels, stats.sums[:, observed.positive], classes)
    rows = np.bincount(labels, stats.sums.sum(axis=1), classes)
    return np.argsort(events / rows, kind="stable").tolist() if rows.all() else None


def _no_order(target: Target) -> RuleTreeError:
    return RuleTreeError(
        f"monotone needs an order of all the answers, {listing(list(map(str, target.classes)))}. List them, "
        f"lowest first, with the option ordered, as '{target.name}=A,B,C', or name one as positive."
    )


def _levels(name: str, options: Options) -> Sequence[str] | None:
    ordered = options.ordered or {}
    return next((ordered[given] for given in match_names(ordered, [name])), None)


def checked_directions(schema: Schema, options: Options) -> dict[str, int]:
    """As `monotone_directions`. Codes are in the order of their numbers, unless `ordered` gives another."""
    columns = tuple(
        replace(each, is_ordinal=True) if each.kind is Kind.CODE or _levels(each.name, options) else each
        for each in schema.columns
    )
    return monotone_directions(Schema(columns, Target(schema.target.name)), options)


class MonotonicityBreaks:
    def __init__(
        self,
        rules: RuleBoxes,
        search: FirstMatchSearch,
        scores: NDArray[np.float64],
        directions: Mapping[str, int],
        options: Options,
    ) -> None:
        self._rules, self._search = rules, search
        self._columns = [
            (axis, directions[axis.field.name], category_steps(axis, options))
            for axis in rules.space.axes
            if axis.field.name in directions
        ]
        distinct, self._ranks = np.unique(scores, return_inverse=True)
        at_rank = [0] * len(distinct)
        for rule, rank in enumerate(self._ranks.tolist()):
            at_rank[rank] |= 1 << rule
        self._below = [0, *accumulate(at_rank, or_)]  # by rank, the rules with a lower one

    def of_rule(self, rule: int) -> Iterator[RuleFault]:
        """At most one for each column. Past a limit, `TooManyRegionsError`."""
        box, rank = self._rules.boxes[rule], self._ranks[rule]
        later = self._rules.present & -2 << rule
        lower, higher = later & self._below[rank], later & ~self._below[rank + 1]
        for axis, direction, steps in self._columns if self._rules.present >> rule & 1 else ():
            for below, above in _range_ends(axis, box) if steps is None else pairwise(steps):
                goes_up = bool(box & below.cell)
                if goes_up == bool(box & above.cell):
                    continue
                inside, outside = (below, above) if goes_up else (above, below)
                wanted = lower if goes_up == (direction > 0) else higher
                if (fault := self._across(rule, axis, inside, outside, wanted)) is not None:
                    yield replace(fault, neighbour_is_higher=goes_up)
                    break

    def _across(
        self, rule: int, axis: ColumnCells, inside: Step, outside: Step, wanted: int
    ) -> RuleFault | None:
        """An input that `rule` decides, and that one of `wanted` decides once it is moved `outside`."""
        rules, search = self._rules, self._search

        def at(step: Step, box: Box) -> Box:
            return box & ~axis.cells | step.cell

        if search.find(at(outside, rules.boxes[rule]), -1, wanted) is None:
            return None
        for part, _ in search.parts(at(inside, rules.boxes[rule]), -1, 1 << rule):
            if (found := search.find(at(outside, part), -1, wanted)) is not None:
                example, neighbour = (
                    example_at(rules.space, axis, step, found[0]) for step in (inside, outside)
                )
                return RuleFault(
                    CheckCode.NOT_MONOTONE,
                    rule,
                    (found[1],),
                    example,
                    column=axis.field.name,
                    neighbour=neighbour,
                )
        return None


def example_at(space: Space, axis: ColumnCells, step: Step, box: Box) -> Row:
    """An input of `box`, moved to `step` in one column."""
    row = example_row(space, box & ~axis.cells | step.cell, whole=False)
    return row if step.value is None else row | {axis.field.name: step.value}


def _range_ends(axis: ColumnCells, box: Box) -> list[tuple[Step, Step]]:
    """The neighbouring cells at each end of a range, the lower first."""
    if not (own := box & axis.values):
        return []
    pairs = [(cell >> 1, cell) for cell in (own & -own, 1 << own.bit_length())]
    return [(Step(low), Step(high)) for low, high in pairs if low & axis.values and high & axis.values]


def category_steps(axis: ColumnCells, options: Options) -> list[Step] | None:
    """None for numbers and dates."""
    field, levels = axis.field, _levels(axis.field.name, options)
    if field.is_ordered:
        return None
    codes = range(len(field.listed_categories))
    if field.kind is Kind.BOOLEAN or (levels is None and field.is_ordinal):
        return [Step(1 << axis.offset + code) for code in codes]
    values: Sequence[Any] = levels or ()
    if field.kind is Kind.CODE and levels is not None:
        values = [number for number in map(grammar.number, levels) if number is not None]
    elif field.kind is Kind.CODE:
        listed = set(map(float, field.listed_categories))
        nearby = {each + step for each in listed for step in (-1, 1)} if field.has_other else set()
        values = sorted(listed | nearby)
    found = [(_code(field, value), value) for value in values]
    if unlisted := sorted(set(codes) - {code for code, _ in found}):
        raise RuleTreeError(
            f"The rules know {listing([field.categories[code] for code in unlisted])} in {field.name!r}, "
            "which ordered does not list. List every value, lowest first."
        )
    return [Step(1 << axis.offset + code, value) for code, value in found if code is not None]


def _code(field: Column, value: Any) -> int | None:
    """None for a value that counts as missing."""
    code = category_lookup(field).code(value if isinstance(value, str) else number_text(value))
    return len(field.categories) - 1 if code is None and field.has_other else code
