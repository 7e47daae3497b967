"""A tree while it grows: nodes in the order of their making, with cuts not yet placed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.learn.splitting.best_split import SPREAD
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.tree import LEAF

NO_TABLE = -1

# A node's children are consecutive. A test has either a table of branches or a cut between `low` and `high`.
NODE_RECORD = np.dtype(
    [
        ("low", "f8"),
        ("high", "f8"),
        ("table_start", "i8"),
        ("parent", "i4"),
        ("column", "i4"),
        ("first_child", "i4"),
        ("missing_branch", "i4"),
    ]
)


class NodeArrays(NamedTuple):
    """A tree or subtree as flat arrays, with a NODE_RECORD and a summary per node."""

    records: NDArray[Any]
    summaries: SparseRows
    tables: NDArray[np.int32]  # the branch of each category or range


@dataclass(frozen=True, eq=False)
class Split:
    """A test. Rows go by `table[level]` or, without a table, right where their value exceeds `low`."""

    column: int
    branches: int = 2
    low: float = 0.0
    high: float = 0.0
    table: NDArray[np.int32] | None = None
    missing_branch: int = SPREAD


class TreeBuffer:
    """The top of a tree, built one split at a time, with finished subtrees grafted on its leaves."""

    def __init__(self, summary: NDArray[np.float64]) -> None:
        self._records = [self._leaf(-1)]
        self._summaries = [summary]
        self._tables = [np.empty(0, np.int32)]
        self._table_size = 0
        self._grafts: list[tuple[int, NodeArrays]] = []

    @staticmethod
    def _leaf(parent: int) -> tuple[Any, ...]:
        return (0.0, 0.0, NO_TABLE, parent, LEAF, 0, SPREAD)

    def split(self, node: int, split: Split, summaries: Sequence[NDArray[np.float64]]) -> range:
        """Give `node` its test. Returns its children."""
        first, parent = len(self._records), self._records[node][3]
        start = NO_TABLE if split.table is None else self._add_table(split.table)
        self._records[node] = (
            split.low,
            split.high,
            start,
            parent,
            split.column,
            first,
            split.missing_branch,
        )
        self._records += [self._leaf(node)] * split.branches
        self._summaries += summaries
        return range(first, len(self._records))

    def graft(self, node: int, subtree: NodeArrays) -> None:
        """Put the root of `subtree` in the place of `node`."""
        self._grafts.append((node, subtree))

    def _add_table(self, table: NDArray[np.int32]) -> int:
        self._tables.append(table)
        self._table_size += len(table)
        return self._table_size - len(table)

    def finish(self) -> NodeArrays:
        if len(self._records) == 1 and self._grafts:
            return self._grafts[0][1]
        top = np.array(self._records, NODE_RECORD)
        records, summaries, count = [top], [SparseRows.of(np.array(self._summaries))], len(top)
        for node, (below, below_summaries, tables) in self._grafts:
            shift = count - 1
            below["table_start"][below["table_start"] != NO_TABLE] += self._add_table(tables)
            below["first_child"] += shift
            below["parent"] = np.where(below["parent"] == 0, node, below["parent"] + shift)
            below["parent"][0] = top["parent"][node]
            top[node] = below[0]
            records.append(below[1:])
            summaries.append(below_summaries[1:])
            count += len(below) - 1
        # Joined as raw bytes: numpy would copy records field by field.
        joined = np.concatenate([part.view(np.uint8) for part in records]).view(NODE_RECORD)
        return NodeArrays(joined, SparseRows.stacked(summaries), np.concatenate(self._tables))
