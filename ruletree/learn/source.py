"""What the grower and the pruners ask of a table, wherever its rows are."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ruletree.learn.grown import Grown
from ruletree.learn.plan import Plan
from ruletree.learn.tree_buffer import NodeArrays, Split
from ruletree.model.trace import Counts, PruningStep
from ruletree.schema import Schema


@dataclass(frozen=True, eq=False)
class FrontierNode:
    """The rows that reach a node."""

    summary: NDArray[np.float64]  # class weights, or (weight, mean, squared error)
    depth: int
    rows: Any  # the source's own way to find them; None where `stop_reason` closes the node
    seed: int = 0  # of a forest's draw of columns


class Search(Protocol):
    """Split search for one tree. Each method serves a whole frontier, so that an engine needs one pass."""

    def root(self) -> FrontierNode: ...

    def can_wait(self, frontier_node: FrontierNode) -> bool:
        """Whether `finish` will take this node, and had better take it last, with all others like it."""

    def finish(
        self, frontier: Sequence[FrontierNode], advance: Callable[[float], None]
    ) -> list[NodeArrays | None]:
        """Whole subtrees for the nodes that it can grow by itself. It reports their weight to `advance`."""

    def best_splits(self, frontier: Sequence[FrontierNode], complete: bool) -> list[NDArray[Any]]:
        """Per node, a `SPLIT_RECORD` per column. Unless `complete`, sure losers may be left TOO_SMALL."""

    def counts(self, frontier_node: FrontierNode, column: int) -> Counts:
        """A node's count table. It is asked after `best_splits`, and before `divide`."""

    def divide(self, frontier: Sequence[FrontierNode], splits: Sequence[Split]) -> list[list[FrontierNode]]:
        """Each node's children."""


class Source(Protocol):
    """Weighted, labelled rows."""

    @property
    def rows(self) -> int: ...

    def classes_as_seen(self) -> NDArray[np.int64]:
        """Every class, in order of first appearance."""

    def search(self, plan: Plan, seed: int) -> Search: ...

    def floor_values(self, points: Mapping[int, NDArray[np.float64]]) -> list[NDArray[np.float64]]:
        """For each column and each of its points, the column's largest value that is not above it."""

    def quantiles(self, columns: Sequence[int], shares: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """Per column, its sorted finite values at `quantile_places`. Weights do not count."""

    def distinct_values(self, columns: Sequence[int], most: int) -> NDArray[np.int64]:
        """How many values each column has, up to `most`. A missing value is not one."""

    def with_class_weights(self, factors: NDArray[np.float64]) -> Source:
        """The same rows, each with its weight times its class's factor."""

    def class_factors(self) -> NDArray[np.float64]:
        """What class weights have multiplied each class's rows by; 1 for a class that has none."""

    def with_missing_indicators(self, schema: Schema, columns: Sequence[int]) -> Source:
        """The same rows under `schema`, whose last columns are 1 where `columns` have a missing value.

        Any columns before those are this source's own.
        """

    def folds(self, count: int, seed: int) -> Sequence[tuple[Source, Source]]:
        """(training, test) pairs for cross-validation."""

    def hold_out(self, share: float, seed: int) -> tuple[Source, Source]:
        """The rows kept, and the `share` held out."""

    def node_losses(self, grown: Grown) -> NDArray[np.float64]:
        """Per node, as a leaf for the rows that prediction sends through it: Σ w, Σ w·loss and Σ w·loss²."""

    def prune_by_error(self, grown: Grown, confidence: float, steps: list[PruningStep] | None) -> Grown:
        """C4.5's pruning, which raises subtrees and so moves rows. `pessimistic_error.decide` decides."""

    def missing_children(self, grown: Grown) -> NDArray[np.int32]:
        """Per node, the child whose subtree has the lowest loss on the node's rows with missing values.

        Those rows arrive spread by weight, and go on as prediction sends them, so deeper nodes are settled
        first. Ties go to the heaviest child, then the first.
        """
