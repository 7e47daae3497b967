"""A node's children, worked out from the count table that its split was found in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ruletree.conditions import Condition, Interval
from ruletree.database.routing import Path, PathStep, encoded, in_queries, routed
from ruletree.database.rows import SqlRows
from ruletree.database.training.range_table import Ranges
from ruletree.learn.plan import Plan
from ruletree.learn.source import FrontierNode
from ruletree.learn.splitting.best_split import SPREAD
from ruletree.learn.splitting.splits import table_conditions
from ruletree.learn.tree_buffer import Split

_LOWEST = -float(np.finfo(np.float64).max)
# A squared error below this share of the squares about the parent's mean has lost too many digits.
_LEAST_TRUSTED = 1e-4


@dataclass(frozen=True, eq=False)
class NodeFilter:
    """How to find a node's rows, and how many they are, a spread row counting as one."""

    path: Path
    size: int
    tables: dict[int, Ranges] = field(default_factory=dict)


def root_of(rows: SqlRows) -> FrontierNode:
    if classes := len(rows.schema.target.classes):
        weight = "SUM(w)" if rows.weight else "COUNT(*)"
        sql = f"SELECT y, COUNT(*) AS r, {weight} AS s FROM ({rows.select([])}) encoded GROUP BY y"
        labels, sizes, weights = rows.engine.numbers(sql)
        return FrontierNode(
            np.bincount(labels.astype(np.intp), weights, classes).astype(np.float64),
            0,
            NodeFilter((), int(sizes.sum())),
        )
    mean = "SUM(w * y) / SUM(w)" if rows.weight else "AVG(y)"
    size, centre = rows.engine.numbers(f"SELECT COUNT(*) AS r, {mean} AS m FROM ({rows.select([])}) encoded")[
        :, 0
    ]
    root = FrontierNode(np.array([0.0, centre, 0.0]), 0, NodeFilter((), int(size)))
    _measure(rows, [root])
    return root


def children_of(plan: Plan, frontier_node: FrontierNode, split: Split) -> list[FrontierNode]:
    table = frontier_node.rows.tables[split.column]
    branch = (
        (table.values > split.low) * 1 if split.table is None else split.table[table.values.astype(np.intp)]
    )
    sizes = np.bincount(branch, table.rows, split.branches)
    sums = np.zeros((split.branches, len(table.missing)))
    np.add.at(sums, branch, table.sums)
    weights = plan.objective.weights(sums)
    shares = (
        weights / weights.sum()
        if split.missing_branch == SPREAD
        else np.arange(split.branches) == split.missing_branch
    )
    shares = shares * float(table.missing_rows > 0)
    sizes, sums = sizes + (shares > 0) * table.missing_rows, sums + shares[:, None] * table.missing
    if plan.objective.is_regression:
        offsets = sums[:, 1] / np.where(sizes > 0, sums[:, 0], 1)
        errors = np.maximum(sums[:, 2] - offsets * sums[:, 1], 0.0)
        sums = np.stack([sums[:, 0], (frontier_node.summary[1] + offsets) * (sizes > 0), errors], axis=1)
    is_exclusive = bool(np.count_nonzero(shares) <= 1)
    return [
        FrontierNode(
            summary,
            frontier_node.depth + 1,
            NodeFilter(
                (*frontier_node.rows.path, PathStep(split.column, (test,), share, is_exclusive)), int(size)
            ),
        )
        for summary, test, share, size in zip(
            sums, _conditions(plan, split), shares.tolist(), sizes, strict=True
        )
    ]


def _conditions(plan: Plan, split: Split) -> Sequence[Condition]:
    edges, column = plan.edges.get(split.column), encoded(split.column, 0)
    if split.table is None:
        cut = max(split.low, _LOWEST) if edges is None else float(edges[int(split.low)])
        return [Interval(column, high=cut), Interval(column, low=cut)]
    return table_conditions(plan, split, encoded(split.column, len(split.table)) if edges is None else column)


def measure_again(
    rows: SqlRows, parents: Sequence[FrontierNode], families: Sequence[Sequence[FrontierNode]]
) -> None:
    """Sum a regression's nearly constant nodes again, about their own means, to tell which are constant."""
    doubtful = []
    for parent, children in zip(parents, families, strict=True):
        for child in children:
            weight, mean, error = child.summary
            if (
                weight > 0
                and error
                <= _LEAST_TRUSTED * weight * (mean - parent.summary[1]) ** 2 + 1e-20 * weight * mean**2
            ):
                doubtful.append(child)
    _measure(rows, doubtful)


def _measure(rows: SqlRows, nodes: Sequence[FrontierNode]) -> None:
    """Correct the summaries in place."""
    paths = [node.rows.path for node in nodes]
    for run in in_queries(rows.engine, paths):
        source, is_weighted = routed(rows, paths[run], [])
        weight, means = "w" if is_weighted else "1", [node.summary[1] for node in nodes[run]]
        centred = f"SELECT *, y - {rows.engine.lookup(means, 'n')} AS d FROM ({source}) reached"
        found: Any = rows.engine.numbers(
            f"SELECT n, SUM({weight}) AS s0, SUM({weight} * d) AS s1, SUM({weight} * d * d) AS s2, "
            f"MIN(y) AS lowest, MAX(y) AS highest\n"
            f"FROM ({centred}) centred GROUP BY n"
        )
        for node, total, moment, squares, lowest, highest in found.T.tolist():
            summary, offset = nodes[run][int(node)].summary, moment / total
            spread = (summary[1] + offset, max(squares - offset * moment, 0.0))
            summary[:] = (total, *((lowest, 0.0) if lowest == highest else spread))
