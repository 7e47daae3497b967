"""Rules' figures, counted by the engine."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Interval
from ruletree.database import routing
from ruletree.database.engines.base import Engine
from ruletree.database.routing import Path, PathStep, encoded, end_reached, in_queries
from ruletree.database.rows import SqlRows
from ruletree.database.training.node_counts import BranchPaths, as_encoded, predicted_shares
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.model.tree import Tree

Ruled = Tree | RuleList


def measured(fitted: Fitted, rows: SqlRows, budget: int, source: Ruled | None = None) -> Fitted:
    """As `Fitted.measured`. Rules made from a `source` also take its mean class shares on their rows."""
    ruled, classes = fitted.ruled, len(fitted.schema.target.classes)
    rules, predictors = len(ruled.rule_labels), [ruled, source] if source is not None and classes else [ruled]
    counts, moments = np.zeros((rules, classes or 1), np.int64), np.zeros((2, rules))
    shares = np.zeros((rules, classes))
    for rule, old_rule, label, count, weight, *powers in _counted(rows, predictors, budget):
        rule = rule.astype(np.intp)
        np.add.at(counts, (rule, label.astype(np.intp)), count.astype(np.int64))
        for total, power in zip(moments, powers, strict=False):
            np.add.at(total, rule, power)
        if len(predictors) > 1:
            np.add.at(shares, rule, predictors[1].rule_values[old_rule.astype(np.intp)] * weight[:, None])
    if isinstance(ruled, RuleList) and (totals := shares.sum(axis=1, keepdims=True)).any():
        values = np.where(totals > 0, shares / np.where(totals > 0, totals, 1), ruled.rule_values)
        fitted = replace(fitted, predictor=replace(ruled, rule_values=values))
    if classes:
        return replace(fitted, rule_stats=RuleStats(counts))
    with np.errstate(invalid="ignore", divide="ignore"):
        size = counts[:, 0]
        offsets = moments[0] / size
        squares = np.where(size > 1, np.maximum(moments[1] - offsets * moments[0], 0.0) / (size - 1), np.nan)
    return replace(fitted, rule_stats=RuleStats(counts, ruled.rule_values[:, 0] + offsets, np.sqrt(squares)))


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
        ways = BranchPaths(ruled, predicted_shares(ruled))
        paths = [ways.path(leaf) for leaf in ruled.leaves.tolist()]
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
