"""From a column's split record to the test that the tree keeps."""

from math import inf
from typing import Any

import numpy as np

from ruletree.compiling import runner
from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Shape
from ruletree.learn.source import FrontierNode, Search
from ruletree.learn.splitting.best_split import SPLIT_RECORD
from ruletree.learn.splitting.chance import charge_for_chance
from ruletree.learn.splitting.count_table import MISSING, CountTable
from ruletree.learn.splitting.criteria import magnitude_of
from ruletree.learn.splitting.subset_search import most_subsets
from ruletree.learn.splitting.table_search import fill_branches, search_table
from ruletree.learn.tree_buffer import Split
from ruletree.model.trace import Counts
from ruletree.schema import Column


def search_counts(plan: Plan, column: int, counts: Counts, summary: Any, best_split: Any) -> CountTable:
    """Fill in `best_split`, a SPLIT_RECORD, from a count table."""
    rows, width = len(counts.values), plan.width
    shape = int(plan.layout[column]["shape"])
    cuts = most_subsets(rows) if shape == Shape.TWO_SUBSETS and width > 2 else rows
    table = CountTable.with_room(rows, width, cuts)
    table.values[:rows], table.sums[:, :rows] = counts.values, counts.sums[:, :width].T
    table.vectors[MISSING] = counts.missing[:width]
    if Shape(shape).merges:
        cuts = 4 * min(rows, 64) ** 2
    magnitude = float(magnitude_of(plan.params.criterion, summary))
    runner(search_table, 4 * max(cuts, rows) * width)(
        plan.params, shape, table, rows, magnitude, -np.inf, best_split
    )
    if plan.layout[column]["pays_for_chance"]:
        runner(charge_for_chance, 2 * rows * width)(
            plan.params, table, rows, plan.class_factors, magnitude, best_split
        )
    return table


def split_from(
    plan: Plan, search: Search, frontier_node: FrontierNode, column: int, best_split: Any
) -> Split:
    layout = plan.layout[column]
    if layout["shape"] == Shape.THRESHOLD:
        return Split(
            column,
            2,
            float(best_split["low"]),
            float(best_split["high"]),
            None,
            int(best_split["missing_group"]),
        )
    # Split records hold no groups, for only the winner's are needed.
    counts, again = search.counts(frontier_node, column), np.zeros(1, SPLIT_RECORD)[0]
    table = search_counts(plan, column, counts, frontier_node.summary, again)
    branch_of_level = np.empty(layout["levels"], np.int32)
    branches = fill_branches(plan.params.criterion, layout, table, len(counts.values), again, branch_of_level)
    return Split(column, int(branches), table=branch_of_level, missing_branch=int(again["missing_group"]))


def table_conditions(plan: Plan, split: Split, field: Column) -> tuple[Condition, ...]:
    """The condition of each branch of a split by categories or by ranges, stated on `field`."""
    assert split.table is not None
    members: list[list[int]] = [[] for _ in range(split.branches)]
    for level, branch in enumerate(split.table.tolist()):
        members[branch].append(level)
    if (edges := plan.edges.get(split.column)) is None:
        return tuple(CategorySet(field, frozenset(levels)) for levels in members)
    bounds = [-inf, *edges.tolist(), inf]
    spans = ((bounds[levels[0]], bounds[levels[-1] + 1]) if levels else (inf, inf) for levels in members)
    return tuple(Interval(field, *span) for span in spans)
