"""A recipe laid over one table's columns, in the form that kernels read."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf, log
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.learn.objective import Objective
from ruletree.learn.recipe import Recipe, Shape
from ruletree.learn.splitting.criteria import CRITERIA
from ruletree.schema import Schema

if TYPE_CHECKING:
    from ruletree.learn.source import Source

_NO_DEPTH_LIMIT = 2**31 - 1
# Absent categories get a branch each, which subtree raising may fill, up to here. Beyond, they share one.
_MOST_SEPARATE_BRANCHES = 64
# C5.0's average gain starts to fade at this many rows per class, and is gone at twice as many.
_FADING_ROWS = 500
# Under the guards, a column with more categories is charged for the gain that chance would give it.
_FEW_CATEGORIES = 10


class SplitParams(NamedTuple):
    """The recipe's stopping rules and split-scoring parameters, as plain numbers for kernels."""

    criterion: int
    by_ratio: bool
    max_depth: int
    min_leaf: float
    min_split: float
    side_share: float  # of the known weight
    needs_gain: bool
    min_gain: float
    penalise_thresholds: bool
    penalise_by_spacing: bool
    by_test: bool
    log_significance: float
    average_slack: float
    average_faded: float  # from 0 to 1
    missing_in_split_info: bool
    spread_missing: bool
    tried_columns: int  # 0: all


# `levels` counts a column's categories or ranges, and is 0 for plain numbers.
LAYOUT = np.dtype(
    [
        ("shape", "i4"),
        ("levels", "i4"),
        ("in_average", "?"),
        ("separate_empties", "?"),
        ("pays_for_chance", "?"),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is fixed before growing: the recipe, the loss, bin edges and each column's split shape."""

    schema: Schema
    recipe: Recipe
    objective: Objective
    edges: Mapping[int, NDArray[np.float64]]  # a binned column is learned as the position of its range
    priority: NDArray[np.int64]  # the columns that may be tested, in the order in which they win ties
    params: SplitParams
    layout: NDArray[np.void]  # per column
    class_factors: NDArray[np.float64]  # under the guards, what class weights multiply the rows' weights by

    @cached_property
    def flat_edges(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Where each column's edges start, or -1, and all the edges end to end."""
        starts = np.full(len(self.layout), -1)
        starts[list(self.edges)] = np.cumsum([0, *map(len, self.edges.values())])[:-1]
        return starts, np.concatenate([np.empty(0), *self.edges.values()])

    @property
    def width(self) -> int:
        """The length of the sums that split search reads."""
        return len(self.schema.target.classes) or 2

    @property
    def summary_width(self) -> int:
        """The length of a node's summary: its class weights, or (weight, mean, squared error)."""
        return len(self.schema.target.classes) or 3


def make_plan(
    schema: Schema,
    recipe: Recipe,
    objective: Objective,
    source: "Source",
    priority: NDArray[np.int64],
    edges: Mapping[int, NDArray[np.float64]],
    indicators: Container[int] = (),
) -> Plan:
    """`indicators` are the columns that say whether another's value is missing."""
    layout, rows = np.zeros(len(schema.columns), LAYOUT), source.rows
    for position, column in enumerate(schema.columns):
        levels = len(column.categories)
        if position in indicators:
            layout[position] = (Shape.PER_VALUE, levels, True, True, True)
        elif position in edges:
            layout[position] = (recipe.ranges, len(edges[position]) + 1, True, True, False)
        elif column.is_ordered:
            layout[position] = (Shape.THRESHOLD, 0, True, False, False)
        elif column.is_ordinal:
            in_two = recipe.ranges is Shape.THRESHOLD or (recipe.guards and not recipe.ranges.merges)
            layout[position] = (Shape.TWO_RUNS if in_two else recipe.ranges, levels, True, True, False)
        else:
            # Merging has a penalty of its own for the choice that many categories give.
            is_spread = column.has_missing and recipe.guards_spreading
            pays = recipe.guards and (levels > _FEW_CATEGORIES or is_spread) and not recipe.categories.merges
            in_average = pays or recipe.many_values is None or levels < recipe.many_values * rows
            separate = recipe.keep_empty_branches or levels <= _MOST_SEPARATE_BRANCHES
            layout[position] = (recipe.categories, levels, in_average, separate, pays)
    if not layout["in_average"].any():
        layout["in_average"] = True
    params = SplitParams(
        criterion=CRITERIA[recipe.criterion],
        by_ratio=recipe.criterion == "gain-ratio",
        max_depth=_NO_DEPTH_LIMIT if recipe.max_depth is None else recipe.max_depth,
        min_leaf=float(recipe.min_leaf),
        min_split=float(max(recipe.min_split, 2 * recipe.min_leaf)),
        side_share=recipe.side_share / (len(schema.target.classes) or 2),
        needs_gain=recipe.needs_gain,
        min_gain=recipe.min_gain or -inf,
        penalise_thresholds=recipe.penalise_thresholds,
        penalise_by_spacing=recipe.penalise_by_spacing,
        by_test=recipe.significance is not None,
        log_significance=log(recipe.significance) if recipe.significance else -inf,
        average_slack=recipe.average_slack if recipe.average_gain else inf,
        average_faded=min(max(rows / schema.target.outputs / _FADING_ROWS - 1.0, 0.0), 1.0)
        * recipe.average_fades,
        missing_in_split_info=recipe.missing_in_split_info,
        spread_missing=recipe.spread_missing,
        tried_columns=recipe.tried_columns or 0,
    )
    is_charged = layout["pays_for_chance"].any() and not objective.is_regression
    factors = source.class_factors() if is_charged else np.ones(schema.target.outputs)
    return Plan(schema, recipe, objective, edges, priority, params, layout, factors)
