"""A decision tree as arrays: multiway, in preorder, with no Python object per node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet, Condition, Interval, conjoin
from ruletree.model.predictor import ModelSize, RulePredictor
from ruletree.model.routing import Routes, find_leaves
from ruletree.model.sparse_rows import SparseRows, as_dense
from ruletree.schema import Schema
from ruletree.text import counted

LEAF = -1


@dataclass(frozen=True, eq=False)
class Tree(RulePredictor):
    """Made by `builder.build_tree`. A node's first child follows it; the next sibling is at `end`."""

    schema: Schema
    parent: NDArray[np.int32]  # -1 at the root
    end: NDArray[np.int32]  # one past the node's last descendant
    depth: NDArray[np.int32]
    column: NDArray[np.int32]  # the column that the node tests, or LEAF
    upper: NDArray[np.float64]  # under an ordered test, the highest value that leads here; else infinity
    missing_child: NDArray[np.int32]  # the child that takes missing values; -1 at a leaf
    table_start: NDArray[np.int64]  # where a categorical test's entries begin in `table`; else -1
    table: NDArray[np.int32]  # the child that takes each category
    stored_value: NDArray[np.float64] | SparseRows  # see `value`
    weight: NDArray[np.float64]  # the training weight that reached the node
    label: NDArray[np.int32]  # the class that the node predicts; 0 in a regression

    def __len__(self) -> int:
        return len(self.column)

    @property
    def trees(self) -> tuple[Tree, ...]:
        return (self,)

    @property
    def rule_order(self) -> Literal["disjoint"]:
        return "disjoint"

    @property
    def description(self) -> str:
        return f"tree of {counted(len(self.leaves), 'rule')}"

    @cached_property
    def leaves(self) -> NDArray[np.int64]:
        """The leaves in preorder. A leaf's position here is its rule's."""
        return np.flatnonzero(self.column == LEAF)

    @cached_property
    def used_columns(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(np.bincount(self.column + 1)[1:]).tolist())

    @cached_property
    def value(self) -> NDArray[np.float64]:
        """(nodes, outputs): class shares or a mean; in an ensemble, the vote. Large, with many classes."""
        return self.values_at(slice(None))

    def values_at(self, nodes: NDArray[Any] | slice) -> NDArray[np.float64]:
        return as_dense(self.stored_value[nodes])

    @cached_property
    def rule_values(self) -> NDArray[np.float64]:
        return self.values_at(self.leaves)

    @cached_property
    def rule_labels(self) -> NDArray[np.int32]:
        return self.label[self.leaves]

    @cached_property
    def routes(self) -> Routes:
        return Routes.of(self.column, self.end, self.upper, self.missing_child, self.table_start, self.table)

    def with_schema(self, schema: Schema) -> Self:
        return replace(self, schema=schema)

    def route(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[np.int32]:
        return find_leaves(self.routes, values, jobs)

    def children(self, node: int) -> Iterator[int]:
        child = node + 1
        while child < self.end[node]:
            yield child
            child = int(self.end[child])

    def branches(self, node: int) -> list[tuple[int, Condition]]:
        """Each child of `node`, with the condition that leads to it."""
        children = list(self.children(node))
        if not children:
            return []
        field, missing_child = self.schema.columns[self.column[node]], int(self.missing_child[node])
        if field.is_ordered:
            highs = self.upper[children].tolist()
            spans = zip(children, [-inf, *highs], highs, strict=False)
            return [(child, Interval(field, low, high, child == missing_child)) for child, low, high in spans]
        codes: dict[int, list[int]] = {child: [] for child in children}
        start = self.table_start[node]
        for code, child in enumerate(self.table[start : start + len(field.categories)].tolist()):
            codes[child].append(code)
        return [
            (child, CategorySet(field, frozenset(codes[child]), child == missing_child)) for child in children
        ]

    def path(self, node: int) -> tuple[Condition, ...]:
        """The tests from the root to `node`, one for each step."""
        steps = []
        while (parent := int(self.parent[node])) >= 0:
            steps.append(dict(self.branches(parent))[node])
            node = parent
        return tuple(reversed(steps))

    @cached_property
    def rule_conditions(self) -> tuple[tuple[Condition, ...], ...]:
        """Each leaf's conditions, at most one per column."""
        found = []
        pending: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
        while pending:
            node, conditions = pending.pop()
            if self.column[node] == LEAF:
                found.append(conditions)
            for child, test in reversed(self.branches(node)):
                pending.append((child, conjoin((*conditions, test))))
        return tuple(found)

    @cached_property
    def size(self) -> ModelSize:
        """Counted without making the rules: each column on a path is one condition."""
        leaves_before = np.append(0, np.cumsum(self.column == LEAF))
        count = 0
        for column in self.used_columns:
            tests = np.flatnonzero(self.column == column)
            outermost = tests[np.append(True, tests[1:] >= np.maximum.accumulate(self.end[tests])[:-1])]
            count += int((leaves_before[self.end[outermost]] - leaves_before[outermost]).sum())
        return ModelSize(len(self.leaves), count)
