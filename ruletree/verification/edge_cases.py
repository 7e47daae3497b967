"""Boundary-value test rows: on and beside each threshold, and with missing values and unseen categories."""

from collections.abc import Iterator, Sequence
from math import floor, inf, nan, nextafter

import numpy as np

from ruletree.conditions import CategorySet, Condition, Interval, conjoin
from ruletree.data.dataset import Floats
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.schema import Column, Kind

_MIXED_ROWS = 200
_TRIES_PER_RULE = 200
_ROWS_PER_RULE = 2
# Past these, a seeded sample of the tests is tried. One trip takes a row through one tree.
_MOST_ROWS = 50_000
_MOST_CELLS = 2_000_000
_MOST_TRIPS = 300_000


def boundary_rows(fitted: Fitted) -> Floats:
    """`values[column, row]`, the same on every call."""
    predictor, rng = fitted.predictor, np.random.default_rng(0)
    mixed = _mixed_rows(fitted, rng)
    trees = predictor.trees
    most = min(_MOST_ROWS, _MOST_CELLS // max(1, len(mixed)), max(1_000, _MOST_TRIPS // max(1, len(trees))))
    if isinstance(predictor, RuleList):
        rows = list(_around_rules(predictor, mixed, rng))
    else:
        share = most / max(1, 3 * sum(map(len, trees)))
        rows = [row for tree in trees for row in _around_tests(tree, mixed, share, rng)]
    if len(rows) > most:
        rows = [rows[index] for index in np.sort(rng.choice(len(rows), most, replace=False))]
    return np.ascontiguousarray(np.vstack([*rows, mixed.T]).T)


def _mixed_rows(fitted: Fitted, rng: np.random.Generator) -> Floats:
    """Random combinations of awkward values. In the first row every value is missing."""
    values, cuts = np.full((len(fitted.schema.columns), _MIXED_ROWS), nan), fitted.predictor.thresholds()
    for at in fitted.predictor.used_columns:
        column = fitted.schema.columns[at]
        choices: Sequence[float] = range(len(column.categories))
        if column.is_ordered:
            choices = [value for cut in sorted(cuts[column.name]) or [0.0] for value in _beside(column, cut)]
        values[at] = np.where(rng.random(_MIXED_ROWS) < 0.15, nan, rng.choice(choices or [nan], _MIXED_ROWS))
        if column.kind is Kind.NUMBER:
            values[at, rng.integers(_MIXED_ROWS, size=3)] = inf, -inf, 0.0
    values[:, 0] = nan
    return values


def _around_tests(tree: Tree, mixed: Floats, share: float, rng: np.random.Generator) -> Iterator[Floats]:
    """For each test, or for `share` of them, rows that reach it."""
    tests = np.flatnonzero(tree.column >= 0)
    chosen = np.zeros(len(tree), np.bool_)
    chosen[tests[rng.random(len(tests)) < share]] = True
    chosen_before = np.concatenate([[0], np.cumsum(chosen)])
    pending: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
    while pending:
        node, path = pending.pop()
        if chosen_before[tree.end[node]] == chosen_before[node]:
            continue
        children = tree.branches(node)
        pending += [(child, conjoin((*path, test))) for child, test in children]
        if chosen[node]:
            row = mixed[:, rng.integers(_MIXED_ROWS)].copy()
            for condition in path:
                if not condition.holds(row[at := tree.schema.positions[condition.column]]):
                    row[at] = _inside(condition)
            edges = dict.fromkeys(value for _, test in children for value in _edges(test))
            yield from _varied(row, int(tree.column[node]), list(edges))


def _around_rules(rules: RuleList, mixed: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """For each condition, rows that meet the rest of its rule and, if such are found, no earlier rule."""
    count, positions = len(rules.rule_conditions), rules.schema.positions
    tries = int(np.clip(_MOST_CELLS // (count * max(1, len(mixed))), 1, _TRIES_PER_RULE))
    rows = mixed[:, rng.integers(_MIXED_ROWS, size=count * tries)]
    for index, conditions in enumerate(rules.rule_conditions):
        for condition in conditions:
            cells = rows[positions[condition.column], index * tries : (index + 1) * tries]
            cells[~condition.holds(cells)] = _inside(condition)
    missed = rules.route(rows).reshape(count, tries) != np.arange(count)[:, None]
    for index, conditions in enumerate(rules.rule_conditions):
        for attempt in np.argsort(missed[index], kind="stable")[:_ROWS_PER_RULE]:
            for condition in conditions:
                codes = range(len(condition.field.categories))
                others = [*codes[:50], *codes[-1:]]  # the last may be "any other value"
                edges = list(dict.fromkeys([*_edges(condition), *others]))
                yield from _varied(rows[:, index * tries + attempt], positions[condition.column], edges)


def _varied(row: Floats, at: int, values: Sequence[float]) -> Floats:
    rows = np.tile(row, (len(values) + 1, 1))
    rows[:, at] = *values, nan
    return rows


def _edges(condition: Condition) -> list[float]:
    if isinstance(condition, CategorySet):
        return sorted(condition.codes)
    cuts = [cut for cut in (condition.low, condition.high) if abs(cut) < inf]
    return [value for cut in cuts for value in _beside(condition.field, cut)] or [0.0]


def _beside(column: Column, cut: float) -> tuple[float, float, float]:
    """The two highest values that are at most `cut`, and the lowest that is above it."""
    if column.kind is Kind.NUMBER:
        return nextafter(cut, -inf), cut, nextafter(cut, inf)
    return floor(cut) - 1, floor(cut), floor(cut) + 1


def _inside(condition: Condition) -> float:
    """A value for which the condition holds, if there is one."""
    if condition.holds_for_no_value:
        return nan
    if isinstance(condition, CategorySet):
        return min(condition.codes)
    assert isinstance(condition, Interval)
    if condition.high < inf:
        return _beside(condition.field, condition.high)[1]
    return _beside(condition.field, condition.low)[2] if condition.low > -inf else 0.0
