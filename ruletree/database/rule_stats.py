"""Rule statistics by GROUP BY: each rule's rows, by class, counted in the engine."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Interval
from ruletree.database import routing
from ruletree.database.engines.base import Engine
from ruletree.database.routing import Path, PathStep, encoded, end_reached, in_queries
from ruletree.database.rows import SqlRows
from ruletree.database.training.node_counts import BranchPaths, as_encoded, predicted_shares
from ruletree.learn.tables import RuleOverlap
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.model.tree import Tree

Ruled = Tree | RuleList


def count_rules(
    rows: SqlRows, budget: int, ruled: Ruled, old: Ruled | None = None
) -> tuple[RuleStats, RuleOverlap]:
    """As `RuleStats.count`, and the cross-tabulation with the `old` rules, which is empty without them."""
    rules, classes = len(ruled.rule_labels), len(ruled.schema.target.classes)
    counts, moments = np.zeros((rules, classes or 1), np.int64), np.zeros((2, rules))
    pairs, weights = np.empty(0, np.int64), np.empty(0)
    predictors = [ruled] if old is None else [ruled, old]
    for rule, old_rule, label, count, weight, *powers in _counted(rows, predictors, budget):
        rule = rule.astype(np.int64)
        np.add.at(counts, (rule, label.astype(np.intp)), count.astype(np.int64))
        for total, power in zip(moments, powers, strict=False):
            np.add.at(total, rule, power)
        if old is not None:
            more = old_rule.astype(np.int64) * rules + rule
            pairs, inverse = np.unique(np.append(pairs, more), return_inverse=True)
            weights = np.bincount(inverse, np.append(weights, weight)).astype(np.float64)
    overlap = RuleOverlap(pairs % rules, pairs // rules, weights)
    if classes:
        return RuleStats(counts), overlap
    with np.errstate(invalid="ignore", divide="ignore"):
        size = counts[:, 0]
        offsets = moments[0] / size
        squares = np.where(size > 1, np.maximum(moments[1] - offsets * moments[0], 0.0) / (size - 1), np.nan)
    return RuleStats(counts, ruled.rule_values[:, 0] + offsets, np.sqrt(squares)), overlap


def sum_weights(rows: SqlRows, budget: int, ruled: Ruled) -> NDArray[np.float64]:
    """Per rule and class."""
    sums = np.zeros((len(ruled.rule_labels), ruled.schema.target.outputs))
    for rule, _, label, _, weight, *_ in _counted(rows, [ruled], budget):
        np.add.at(sums, (rule.astype(np.intp), label.astype(np.intp)), weight)
    return sums


def _counted(rows: SqlRows, predictors: Sequence[Ruled], budget: int) -> Iterator[Sequence[NDArray[Any]]]:
    """Groups of rows: the first and last predictors' rules, the class, the count, Σ w, Σ d and Σ d²."""
    used = sorted({column for each in predictors for column in each.used_columns})
    engine, means = rows.engine, predictors[0].rule_values[:, 0]
    is_regression = rows.schema.target.is_regression
    if budget == 0 or all(len(each.rule_labels) <= routing.MOST_ENDS for each in predictors):
        first, last, *_ = *(rule_position(engine, each) for each in predictors), "0"
        ruled = f"SELECT *, {first} AS n, {last} AS m FROM ({rows.select(used)}) encoded{engine.barrier}"
        totals, target = f"COUNT(*) AS r, SUM({'w' if rows.weight else 1}) AS s0", "y AS c"
        if is_regression:
            totals += ", SUM(d) AS s1, SUM(d * d) AS s2"
            target = f"0 AS c, y - {engine.lookup(means.tolist(), 'n')} AS d"
        labelled = f"SELECT *, {target} FROM ({ruled}) ruled"
        yield list(engine.numbers(f"SELECT n, m, c, {totals}\nFROM ({labelled}) labelled GROUP BY n, m, c"))
        return
    with closing(engine.stream(rows.select(used))) as parts:
        for part in parts:
            values, ones = np.zeros((len(rows.columns), part.shape[1])), np.ones(part.shape[1])
            values[used], target = part[: len(used)], part[len(used)]
            found = [each.route(values, 1) for each in predictors]
            distances = target - means[found[0]]
            sums = [ones, part[-1] if rows.weight else ones, *[distances, distances**2] * is_regression]
            yield [found[0], found[-1], target * (not is_regression), *sums]


def rule_position(engine: Engine, ruled: Ruled) -> str:
    """The position of each row's rule, as one expression over `SqlRows.select`."""
    if len(ruled.rule_labels) == 1:
        return "0"
    if isinstance(ruled, Tree):
        branch_paths = BranchPaths(ruled, predicted_shares(ruled))
        paths = [branch_paths.path(leaf) for leaf in ruled.leaves.tolist()]
        if next(in_queries(engine, paths)).stop == len(paths):
            return end_reached(engine, paths)
    # Steps that no two rules share become the branches of one CASE, of which the first that holds is taken.
    positions = ruled.schema.positions
    always: Path = (PathStep(0, (Interval(encoded(0, 0)),), 1.0, True),)
    paths = [
        tuple(
            PathStep(
                positions[each.column],
                (as_encoded(positions[each.column], each),),
                1.0 * each.includes_missing,
                True,
            )
            for each in conditions
        )
        or always
        for conditions in ruled.rule_conditions
    ]
    return end_reached(engine, paths)
