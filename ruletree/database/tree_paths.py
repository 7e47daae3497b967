"""A finished tree's branches as the paths that `routing` writes in SQL."""

from collections.abc import Sequence

import numpy as np

from ruletree.conditions import CategorySet, Condition, Interval, no_value
from ruletree.data.dataset import Floats
from ruletree.database.routing import Path, PathStep, encoded
from ruletree.model.tree import Tree


def spread_shares(tree: Tree) -> Floats:
    """Per node, its share of a missing value at its parent, as training spreads it."""
    above = tree.weight[tree.parent]
    has_missing = np.isnan(tree.schema.traits.fills[tree.column[tree.parent]])
    return np.where(has_missing, tree.weight / np.where(above > 0, above, 1), predicted_shares(tree))


def predicted_shares(tree: Tree) -> Floats:
    """The same, as prediction sends it."""
    return (tree.missing_child[tree.parent] == np.arange(len(tree))).astype(np.float64)


class BranchPaths:
    """A tree's branches as PathSteps."""

    def __init__(self, tree: Tree, shares: Floats) -> None:
        self._tree, self._shares = tree, shares
        self._steps: dict[int, PathStep] = {}

    def step(self, node: int) -> PathStep:
        if node not in self._steps:
            parent = int(self._tree.parent[node])
            branches, column = self._tree.branches(parent), int(self._tree.column[parent])
            is_exclusive = sum(self._shares[child] > 0 for child, _ in branches) <= 1
            for child, test in branches:
                self._steps[child] = PathStep(
                    column, (as_encoded(column, test),), float(self._shares[child]), is_exclusive
                )
        return self._steps[node]

    def path(self, node: int, top: int = 0) -> Path:
        steps = []
        while node != top:
            steps.append(self.step(node))
            node = int(self._tree.parent[node])
        return tuple(reversed(steps))

    def aside(self, node: int, conditions: Sequence[Condition], missing_share: float) -> PathStep:
        """A step from a test that is none of its branches."""
        nothing = no_value(self.step(node + 1).conditions[0].field)
        return PathStep(int(self._tree.column[node]), tuple(conditions) or (nothing,), missing_share, False)


def as_encoded(column: int, test: Condition) -> Condition:
    if isinstance(test, Interval):
        return Interval(encoded(column, 0), test.low, test.high, test.includes_missing)
    return CategorySet(encoded(column, len(test.field.categories)), test.codes, test.includes_missing)
