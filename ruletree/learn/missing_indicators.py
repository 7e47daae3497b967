"""Splits on whether a value is missing, by the missing-indicator method.

The grower and the pruners see one more column for each that has missing values. The finished tree's tests of
it are then restated on the column itself, so no model has such a column.
"""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ruletree.learn.plan import Plan, make_plan
from ruletree.learn.source import Source
from ruletree.learn.splitting.best_split import ELIGIBLE
from ruletree.model.builder import Nodes, build_tree
from ruletree.model.tree import Tree
from ruletree.schema import BOOLEANS, Column, Kind, Schema
from ruletree.text import unused_name

# From here on, searching every indicator at every node takes a noticeable time, and a test at the root has
# the power to see even a signal that is confined to a part of the rows.
_ROWS_TO_SCREEN = 5_000


def informative_columns(plan: Plan, source: Source) -> tuple[int, ...]:
    """Those whose indicators could split the root."""
    if not (columns := _incomplete(plan)):
        return ()
    alone, positions = replace(plan.schema, columns=_indicators(plan.schema, columns)), range(len(columns))
    trial = make_plan(alone, plan.recipe, plan.objective, source, np.array(positions), {}, positions)
    search = source.with_missing_indicators(alone, columns).search(trial, 0)
    (best_splits,) = search.best_splits([search.root()], complete=False)
    return tuple(compress(columns, best_splits["verdict"] == ELIGIBLE))


def _incomplete(plan: Plan) -> tuple[int, ...]:
    return tuple(column for column in plan.priority.tolist() if plan.schema.columns[column].has_missing)


def _indicators(schema: Schema, columns: tuple[int, ...]) -> tuple[Column, ...]:
    names = (unused_name(f"missing({schema.columns[at].name})", schema.positions) for at in columns)
    return tuple(Column(name, Kind.BOOLEAN, BOOLEANS, fill=0.0) for name in names)


@dataclass(frozen=True)
class MissingIndicators:
    """The `columns` of `schema` that get an indicator."""

    schema: Schema
    columns: tuple[int, ...]

    @staticmethod
    def worth_trying(plan: Plan, source: Source) -> "MissingIndicators":
        schema, recipe = plan.schema, plan.recipe
        if not recipe.guards or recipe.significance is not None:  # CHAID takes them as a category
            return MissingIndicators(schema, ())
        screened = source.rows >= _ROWS_TO_SCREEN
        return MissingIndicators(schema, informative_columns(plan, source) if screened else _incomplete(plan))

    def _extended(self) -> Schema:
        return replace(self.schema, columns=self.schema.columns + _indicators(self.schema, self.columns))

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
        column = tree.column.copy()
        missing_child = tree.missing_child.copy()
        table_start = tree.table_start.copy()
        column[tests] = np.array(self.columns)[tree.column[tests] - own]
        missing_child[tests] = tree.end[tests + 1]
        widths = categories[column[tests]]
        table_start[tests] = len(tree.table) + np.cumsum(widths) - widths
        table = np.append(tree.table, np.repeat(tests + 1, widths))
        nodes = Nodes.of(
            tree, column=column, missing_child=missing_child, table_start=table_start, table=table
        )
        restated = build_tree(self.schema, nodes)
        return _without_tests(restated, [at for at in tests.tolist() if not _gets_missing(restated, at)])


def _gets_missing(tree: Tree, test: int) -> bool:
    """Whether a row that lacks the tested column can get here.

    C4.5 shares such a row among all the branches in training, but in prediction it takes only one.
    """
    node = test
    while (parent := tree.parent[node]) >= 0:
        if tree.column[parent] == tree.column[test] and tree.missing_child[parent] != node:
            return False
        node = parent
    return True


def _without_tests(tree: Tree, tests: list[int]) -> Tree:
    """Each of `tests`, which are in preorder, gives way to its first child."""
    if not tests:
        return tree
    kept, successor = np.ones(len(tree), bool), np.arange(len(tree))
    parent, upper = tree.parent.copy(), tree.upper.copy()
    for test in reversed(tests):
        kept[test] = kept[tree.end[test + 1] : tree.end[test]] = False
        child = successor[test] = successor[test + 1]
        parent[child], upper[child] = parent[test], upper[test]
    place = np.append((np.cumsum(kept) - 1)[successor], -1)  # so that -1, for no node, stays
    nodes = Nodes(
        parent=place[parent[kept]],
        column=tree.column[kept],
        upper=upper[kept],
        missing_child=place[tree.missing_child[kept]],
        table_start=tree.table_start[kept],
        table=place[tree.table],
        stored_value=tree.stored_value[kept],
        weight=tree.weight[kept],
        label=tree.label[kept],
    )
    return build_tree(tree.schema, nodes)
