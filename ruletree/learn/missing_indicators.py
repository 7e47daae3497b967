"""Splits on whether a value is missing, by the missing-indicator method.

The grower and the pruners see one more column for each that has missing values. The finished tree's tests of
it are then restated on the column itself, so no model has such a column.
"""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ruletree.learn.plan import Plan, make_plan
from ruletree.learn.source import Source
from ruletree.learn.splitting.best_split import ELIGIBLE
from ruletree.model.builder import Nodes, build_tree
from ruletree.model.tree import Tree
from ruletree.schema import BOOLEANS, Column, Kind, Schema

# From here on, searching every indicator at every node takes a noticeable time, and a test at the root has
# the power to see even a signal that is confined to a part of the rows.
_ROWS_TO_SCREEN = 5_000


@dataclass(frozen=True)
class MissingIndicators:
    """The `columns` of `schema` that get an indicator."""

    schema: Schema
    columns: tuple[int, ...]

    @staticmethod
    def worth_trying(plan: Plan, source: Source) -> "MissingIndicators":
        schema, recipe = plan.schema, plan.recipe
        if not (recipe.guards and recipe.spread_missing):
            return MissingIndicators(schema, ())
        every = MissingIndicators(
            schema, tuple(at for at in plan.priority.tolist() if schema.columns[at].has_missing)
        )
        if not every.columns or source.rows < _ROWS_TO_SCREEN:
            return every
        alone, positions = replace(schema, columns=every._fields()), range(len(every.columns))
        trial = make_plan(alone, recipe, plan.objective, source, np.array(positions), {}, positions)
        search = source.with_missing_indicators(alone, every.columns).search(trial, 0)
        (best_splits,) = search.best_splits([search.root()], complete=False)
        telling = np.array(every.columns)[best_splits["verdict"] == ELIGIBLE]
        return MissingIndicators(schema, tuple(telling.tolist()))

    def _fields(self) -> tuple[Column, ...]:
        def free_name(column: int) -> str:
            names = (f"{self.schema.columns[column].name} is missing" + "?" * marks for marks in count())
            return next(name for name in names if name not in self.schema.positions)

        return tuple(Column(free_name(column), Kind.BOOLEAN, BOOLEANS, fill=0.0) for column in self.columns)

    def _extended(self) -> Schema:
        return replace(self.schema, columns=self.schema.columns + self._fields())

    def added_to(self, source: Source) -> Source:
        return source.with_missing_indicators(self._extended(), self.columns) if self.columns else source

    def plan_with(self, plan: Plan, source: Source) -> Plan:
        """The indicators lose ties to every other column."""
        if not self.columns:
            return plan
        added = range(len(plan.layout), len(plan.layout) + len(self.columns))
        priority = np.append(plan.priority, added)
        return make_plan(self._extended(), plan.recipe, plan.objective, source, priority, plan.edges, added)

    def removed_from(self, tree: Tree) -> Tree:
        """A test of an indicator has two children: for the known values, and then for the missing ones."""
        if not self.columns:
            return tree
        own, categories = len(self.schema.columns), self.schema.traits.categories
        tests = np.flatnonzero(tree.column >= own)
        column, missing_child, table_start = tree.column.copy(), tree.missing_child.copy(), tree.table_start.copy()
        column[tests] = np.array(self.columns)[tree.column[tests] - own]
        missing_child[tests] = tree.end[tests + 1]
        widths = categories[column[tests]]
        table_start[tests] = len(tree.table) + np.cumsum(widths) - widths
        table = np.append(tree.table, np.repeat(tests + 1, widths))
        nodes = Nodes.of(tree, column=column, missing_child=missing_child, table_start=table_start, table=table)
        return build_tree(self.schema, nodes)
