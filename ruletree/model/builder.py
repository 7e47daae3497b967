"""The one way to make a Tree. It checks that each node's children partition its column."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ruletree import limits
from ruletree.compiling import kernel, runner
from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.errors import RuleTreeError
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.tree import LEAF, Tree
from ruletree.schema import Schema


@dataclass(frozen=True)
class Nodes:
    """Nodes in any order that has parents before children and siblings in the order of their branches.

    The fields mean what `Tree`'s do. Whatever hangs below a LEAF is dropped, so pruning is one assignment.
    """

    parent: NDArray[Any]
    column: NDArray[Any]
    upper: NDArray[Any]
    missing_child: NDArray[Any]  # not read where the column has a fill value, which decides instead
    table_start: NDArray[Any]
    table: NDArray[Any]
    stored_value: NDArray[Any] | SparseRows
    weight: NDArray[Any]
    label: NDArray[Any]

    @staticmethod
    def of(tree: Tree, **changes: NDArray[Any]) -> "Nodes":
        return replace(Nodes(*(getattr(tree, each.name) for each in fields(Nodes))), **changes)


def build_tree(schema: Schema, nodes: Nodes) -> Tree:
    return build_tree_with_node_ids(schema, nodes)[0]


def build_tree_with_node_ids(schema: Schema, nodes: Nodes) -> tuple[Tree, NDArray[np.int64]]:
    """The tree, and the position in `nodes` that each of its nodes came from."""
    count = len(nodes.parent)
    limits.require_at_most(limits.NODES, count, "The tree has {} nodes", "Limit its depth.")
    per_node = (nodes.column, nodes.upper, nodes.missing_child, nodes.table_start, nodes.weight, nodes.label)
    _require(count > 0 and all(each.shape == (count,) for each in per_node), "its arrays differ in length")
    _require(nodes.stored_value.shape == (count, schema.target.outputs), "its values do not fit the target")
    later = nodes.parent[1:]
    _require(nodes.parent[0] == -1 and _within(later, np.arange(1, count)), "a node comes before its parent")
    _require(_within(nodes.column + 1, len(schema.columns) + 1), "it tests a column that does not exist")

    old_parent, old_column = nodes.parent.astype(np.int32), nodes.column.astype(np.int32)
    place, size, depth, cursor = (np.empty(count, np.int32) for _ in range(4))
    runner(_lay_out, 3 * count)(old_parent, old_column, place, size, depth, cursor)
    kept = np.flatnonzero(place >= 0)
    node_ids = np.empty(len(kept), np.int64)
    node_ids[place[kept]] = kept

    place_or_none = np.concatenate([[-1], place, [-1]], dtype=np.int32)

    def moved(old: NDArray[Any]) -> NDArray[np.int32]:
        return place_or_none.take(old + 1, mode="clip")

    column = old_column[node_ids]
    traits = schema.traits
    width = traits.categories[column]
    table_start = np.cumsum(width) - width
    owner = np.repeat(np.arange(len(node_ids)), width)
    entries = nodes.table_start[node_ids[owner]] + np.arange(len(owner)) - table_start[owner]
    _require(_within(entries, len(nodes.table)), "a test leaves out a category")
    values = nodes.stored_value[node_ids]
    values = values if isinstance(values, SparseRows) else values.astype(np.float64, copy=False)
    tree = Tree(
        schema,
        parent=moved(old_parent[node_ids]),
        end=np.arange(len(node_ids), dtype=np.int32) + size[node_ids],
        depth=depth[node_ids],
        column=column,
        upper=nodes.upper[node_ids].astype(np.float64, copy=False),
        missing_child=np.where(column == LEAF, np.int32(-1), moved(nodes.missing_child[node_ids])),
        table_start=np.where(width > 0, table_start, -1),
        table=moved(nodes.table[entries]),
        stored_value=values,
        weight=nodes.weight[node_ids].astype(np.float64, copy=False),
        label=nodes.label[node_ids].astype(np.int32, copy=False),
    )
    _check_partitions(tree, owner, traits.is_ordered)
    _send_missing_with_fills(tree, traits.fills)
    tests = np.flatnonzero(column != LEAF)
    missing_child = tree.missing_child[tests]
    _require(
        bool((missing_child > 0).all() and (tree.parent[missing_child] == tests).all()),
        "no branch takes missing values",
    )
    numbers = values.numbers if isinstance(values, SparseRows) else values
    _require(bool(np.isfinite(numbers).all() and np.isfinite(tree.weight).all()), "a value is not finite")
    _require(_within(tree.label, schema.target.outputs), "it predicts a class that does not exist")
    return tree, node_ids


@kernel
def _lay_out(parent: Any, column: Any, place: Any, size: Any, depth: Any, cursor: Any) -> None:
    """Each node's place in preorder, or -1 below a leaf."""
    for node in range(len(parent)):
        size[node] = 1
    for node in range(len(parent) - 1, 0, -1):
        if column[parent[node]] != LEAF:
            size[parent[node]] += size[node]
    place[0], depth[0], cursor[0] = 0, 0, 1
    for node in range(1, len(parent)):
        above = parent[node]
        place[node] = -1
        if place[above] >= 0 and column[above] != LEAF:
            place[node], depth[node], cursor[node] = cursor[above], depth[above] + 1, cursor[above] + 1
            cursor[above] += size[node]


def _check_partitions(tree: Tree, table_owner: NDArray[np.int64], is_ordered: NDArray[np.bool_]) -> None:
    tests = np.flatnonzero(tree.column != LEAF)
    _require(
        bool((np.bincount(tree.parent[1:], minlength=len(tree))[tests] >= 2).all()), "a test has one branch"
    )
    _require(
        bool((tree.table > 0).all() and (tree.parent[tree.table] == table_owner).all()),
        "a category leads to no branch",
    )
    above = tree.parent[1:]
    ranged = is_ordered[tree.column[above]]
    tree.upper[0] = inf
    tree.upper[1:][~ranged] = inf
    upper, is_last = tree.upper[1:], tree.end[1:] == tree.end[above]
    following = tree.upper.take(tree.end[1:], mode="clip")
    # Two unbounded branches in a row leave the second for missing values alone.
    rising = np.where(is_last, upper == inf, (upper > -inf) & ((upper < following) | (following == inf)))
    _require(bool(rising.all()), "a test's ranges do not cover its column")


def _send_missing_with_fills(tree: Tree, fills: NDArray[np.float64]) -> None:
    if np.isnan(fills).all():
        return
    tests = np.flatnonzero(~np.isnan(fills[tree.column]))
    fill, start = fills[tree.column[tests]], tree.table_start[tests]
    child = tests + 1
    by_category = start >= 0
    child[by_category] = tree.table[start[by_category] + fill[by_category].astype(np.int64)]
    while (beyond := fill > tree.upper[child]).any():
        child[beyond] = tree.end[child[beyond]]
    tree.missing_child[tests] = child


def _within(values: NDArray[Any], stop: ArrayLike) -> bool:
    return bool(((values >= 0) & (values < stop)).all())


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise RuleTreeError(f"The tree is not valid: {fault}.")


class TreeBuilder:
    """Builds a Tree node by node, from conditions. Add parents first, and ranges in rising order."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._nodes: list[dict[str, Any]] = []
        self._table: list[int] = []

    def add(
        self,
        parent: int | None,
        condition: Condition | None,
        value: Sequence[float],
        weight: float = 1.0,
        label: int | None = None,
    ) -> int:
        """Add the node that `condition` leads to from `parent`; the root has neither. Returns its id."""
        node = len(self._nodes)
        self._nodes.append(
            {
                "parent": -1 if parent is None else parent,
                "column": LEAF,
                "upper": condition.high if isinstance(condition, Interval) else inf,
                "missing_child": -1,
                "table_start": -1,
                "stored_value": value,
                "weight": weight,
                "label": int(np.argmax(value)) if label is None else label,
            }
        )
        if parent is not None and condition is not None:
            self._attach(self._nodes[parent], condition, node)
        return node

    def _attach(self, test: dict[str, Any], condition: Condition, child: int) -> None:
        test["column"] = self._schema.positions[condition.column]
        if condition.includes_missing:
            test["missing_child"] = child
        if isinstance(condition, CategorySet):
            if test["table_start"] < 0:
                test["table_start"] = len(self._table)
                self._table += [-1] * len(condition.field.categories)
            for code in condition.codes:
                self._table[test["table_start"] + code] = child

    def build(self) -> Tree:
        arrays = {name: np.array([node[name] for node in self._nodes]) for name in self._nodes[0]}
        return build_tree(self._schema, Nodes(table=np.array(self._table, np.int32), **arrays))
