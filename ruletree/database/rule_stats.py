"""Rule statistics by GROUP BY: each rule's rows, by class, counted in the engine."""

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
from ruletree.database.tree_paths import BranchPaths, as_encoded, predicted_shares
from ruletree.learn.tables import RuleOverlap
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats, WeightedStats, sample_deviations
from ruletree.model.tree import Tree

Ruled = Tree | RuleList

# w is a row's weight. In a regression, d is its distance from its rule's answer, which keeps squares small.
_TOTALS: tuple[str, ...] = ("1", "w", "w * w", "d", "d * d", "w * d", "w * d * d")


def count_rules(
    rows: SqlRows, budget: int, ruled: Ruled, old: Ruled | None = None
) -> tuple[RuleStats, RuleOverlap]:
    """As `RuleStats.of`, and the cross-tabulation with the `old` rules, which is empty without them."""
    rules, classes = len(ruled.rule_labels), len(ruled.schema.measured_target.classes)
    totals = np.zeros((len(_TOTALS), rules, classes or 1))
    pairs, weights = np.empty(0, np.int64), np.empty(0)
    predictors = [ruled] if old is None else [ruled, old]
    for rule, old_rule, label, *sums in _counted(rows, predictors, budget):
        rule = rule.astype(np.int64)
        cells = rule * (classes or 1) + label.astype(np.intp)
        for total, part in zip(totals, sums, strict=False):
            np.add.at(total.reshape(-1), cells, part)
        if old is not None:
            more = old_rule.astype(np.int64) * rules + rule
            pairs, inverse = np.unique(np.append(pairs, more), return_inverse=True)
            weights = np.bincount(inverse, np.append(weights, sums[1])).astype(np.float64)
    counts, by_class, squares, *moments = totals

    def spread(size: Any, squared: Any, first: Any, second: Any) -> list[Any]:
        if classes:
            return [None, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            offsets = first / size
        deviations = sample_deviations(second - offsets * first, size, squared)
        return [ruled.rule_values[:, 0] + offsets[:, 0], deviations[:, 0]]

    stats = RuleStats(counts.astype(np.int64), *spread(counts, counts, *moments[:2]))
    if rows.weight is not None and rows.weight_column is not None:
        weighted = spread(by_class, squares, *moments[2:])
        stats = replace(
            stats, weighted=WeightedStats(rows.weight_column, by_class, squares.sum(axis=1), *weighted)
        )
    return stats, RuleOverlap(pairs % rules, pairs // rules, weights)


def _counted(rows: SqlRows, predictors: Sequence[Ruled], budget: int) -> Iterator[Sequence[NDArray[Any]]]:
    """Groups of rows: the first and last predictors' rules, the class, and the sums of `_TOTALS`."""
    used = sorted({column for each in predictors for column in each.used_columns})
    engine, means = rows.engine, predictors[0].rule_values[:, 0]
    is_regression = rows.schema.measured_target.is_regression
    if budget == 0 or all(len(each.rule_labels) <= routing.MOST_ENDS for each in predictors):
        first, last, *_ = *(rule_position(engine, each) for each in predictors), "0"
        ruled = f"SELECT *, {first} AS n, {last} AS m FROM ({rows.select(used)}) encoded{engine.barrier}"
        target, terms = "y AS c", _TOTALS[:3]
        if is_regression:
            target, terms = f"0 AS c, y - {engine.lookup(means.tolist(), 'n')} AS d", _TOTALS
        labelled = f"SELECT *, {target}{'' if rows.weight else ', 1 AS w'} FROM ({ruled}) ruled"
        totals = ", ".join(f"SUM({term}) AS s{place}" for place, term in enumerate(terms))
        yield list(engine.numbers(f"SELECT n, m, c, {totals}\nFROM ({labelled}) labelled GROUP BY n, m, c"))
        return
    with closing(engine.stream(rows.select(used))) as parts:
        for part in parts:
            values, ones = np.zeros((len(rows.columns), part.shape[1])), np.ones(part.shape[1])
            values[used], target = part[: len(used)], part[len(used)]
            found = [each.route(values, 1) for each in predictors]
            w, d = part[-1] if rows.weight else ones, target - means[found[0]]
            sums = [ones, w, w * w, *([d, d * d, w * d, w * d * d] if is_regression else [])]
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
