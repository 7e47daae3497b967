"""Breadth-first growth in an engine: a level's nodes are counted together, small ones in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import log2
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.database.routing import in_queries, takes_any
from ruletree.database.rows import SqlRows
from ruletree.database.training.children import children_of, measure_again, root_of
from ruletree.database.training.fetch import NODES_PER_BATCH, fetch_nodes
from ruletree.database.training.ranges import MOST_LINES, RangeCounter, range_step
from ruletree.database.training.refine import counts_of, narrow
from ruletree.database.training.scale import Scale
from ruletree.learn.memory.source import MemorySource
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Shape
from ruletree.learn.source import FrontierNode
from ruletree.learn.splitting.best_split import SPLIT_RECORD
from ruletree.learn.tree_buffer import NodeArrays, Split
from ruletree.model.trace import Counts
from ruletree.threads import map_threads

_VALUES_IN_A_TRACE = 50_000  # per column and level; past this, a recorded table has ranges too
_BATCHES_NEAR_THE_END = 4
_MOST_NODES_COPIED = 200  # each is a term of one OR
_ROWS_LIKE_THEIR_COUNTS = 2_000  # the count tables of so few rows are no smaller than they are


class SqlSearch:
    """A node's `FrontierNode.rows` is its NodeFilter."""

    def __init__(
        self, rows: SqlRows, scales: Mapping[int, Scale], plan: Plan, seed: int, budget: int, jobs: int | None
    ) -> None:
        self._rows, self._scales, self._plan = rows, scales, plan
        self._seed, self._budget, self._jobs = seed, budget, jobs
        self._columns = sorted(plan.priority.tolist())
        self._scanned = 0  # the rows that a pass reads

    def root(self) -> FrontierNode:
        root = root_of(self._rows)
        self._scanned = root.rows.size
        return root

    def can_wait(self, frontier_node: FrontierNode) -> bool:
        return False  # its rows may be dropped from the table that is scanned

    def finish(
        self, frontier: Sequence[FrontierNode], advance: Callable[[float], None]
    ) -> list[NodeArrays | None]:
        left = sum(frontier_node.rows.size for frontier_node in frontier)
        # Near the end, scanning the table again for a few nodes costs more than finishing them on one thread.
        most = self._budget // (1 if left <= _BATCHES_NEAR_THE_END * self._budget else NODES_PER_BATCH)
        small = [
            index
            for index, frontier_node in enumerate(frontier)
            if left <= self._budget
            or (frontier_node.rows.size <= most and self._is_worth_fetching(frontier_node))
        ]
        paths = [frontier[index].rows.path for index in small]
        sizes = [frontier[index].rows.size for index in small]
        subtrees: dict[int, NodeArrays | None] = {}

        def finish_one(work: tuple[int, Dataset]) -> None:
            index, dataset = small[work[0]], work[1]
            params = self._plan.params._replace(max_depth=self._plan.params.max_depth - frontier[index].depth)
            search = MemorySource(dataset, dataset.weights, 1).search(
                replace(self._plan, params=params), self._seed
            )
            (subtrees[index],) = search.finish([search.root()], advance)

        for batch in fetch_nodes(self._rows, paths, sizes, self._columns, self._budget):
            map_threads(finish_one, sorted(batch.items(), key=lambda work: -len(work[1])), self._jobs)
        return [subtrees.get(index) for index in range(len(frontier))]

    def _is_worth_fetching(self, frontier_node: FrontierNode) -> bool:
        params, size = self._plan.params, frontier_node.rows.size
        levels = min(params.max_depth - frontier_node.depth, 2 * log2(size / max(params.min_leaf, 1)))
        return levels > self._rows.engine.levels_like_a_fetch or (
            size <= _ROWS_LIKE_THEIR_COUNTS and levels > 2
        )

    def best_splits(self, frontier: Sequence[FrontierNode], complete: bool) -> list[NDArray[Any]]:
        if not frontier or not self._columns:
            return [np.zeros(len(self._plan.layout), SPLIT_RECORD) for _ in frontier]
        self._drop_finished_rows(frontier)
        plan, found = self._plan, []
        keys = {column: self._level(column) for column in self._columns if plan.layout[column]["levels"]}
        streams = self._rows.engine.streams
        cells = np.mean([self._cells(frontier_node.rows.size, streams) for frontier_node in frontier])
        paths = [frontier_node.rows.path for frontier_node in frontier]
        for run in in_queries(self._rows.engine, paths, max(1, int(MOST_LINES / cells))):
            summaries = [frontier_node.summary for frontier_node in frontier[run]]
            filters = [frontier_node.rows for frontier_node in frontier[run]]
            means = [summary[1] if plan.objective.is_regression else 0.0 for summary in summaries]
            counter = RangeCounter(
                self._rows, self._scales, paths[run], [each.size for each in filters], means, streams
            )
            tables = counter.first_pass(self._columns, keys, _VALUES_IN_A_TRACE if complete else None)
            here = narrow(plan, counter, tables, summaries, complete)
            for node_filter, by_column, best_splits in zip(filters, tables, here, strict=True):
                for column, table in by_column.items():
                    is_long = plan.layout[column]["shape"] == Shape.THRESHOLD and not complete
                    node_filter.tables[column] = (
                        table.cut_at(best_splits[column]["low"]) if is_long else table
                    )
            found += here
        return found

    def _drop_finished_rows(self, frontier: Sequence[FrontierNode]) -> None:
        """Once a third of the rows or less is left, copy those, so that a pass costs what its nodes hold."""
        left = sum(frontier_node.rows.size for frontier_node in frontier)
        if (
            3 * left <= self._scanned
            and len(frontier) <= _MOST_NODES_COPIED
            and any(map(self._is_worth_fetching, frontier))
        ):
            paths = [frontier_node.rows.path for frontier_node in frontier]
            self._rows, self._scanned = self._rows.kept(takes_any(self._rows.engine, paths)), left

    def _cells(self, size: int, streams: bool) -> float:
        """About how many lines the first pass returns for a node."""
        levels = self._plan.layout["levels"][self._columns]
        lines = np.where(levels > 0, levels, 2 / range_step(size, streams)) * max(
            1, len(self._plan.schema.target.classes)
        )
        return float(np.minimum(lines, size).sum())

    def _level(self, column: int) -> str:
        """A category is its own level, and a binned number has the position of its range."""
        edges, number = self._plan.edges.get(column), self._rows.engine.number
        if edges is None:
            return f"x{column}"
        # Neighbours are paired until one is left, which makes a binary search. Each has its upper edge.
        parts = [(str(level), edge) for level, edge in enumerate([*edges.tolist(), np.inf])]
        while len(parts) > 1:
            parts = [
                (f"CASE WHEN x{column} <= {number(edge)} THEN {left} ELSE {right} END", upper)
                for (left, edge), (right, upper) in zip(parts[::2], parts[1::2], strict=False)
            ] + parts[len(parts) // 2 * 2 :]
        return f"CASE WHEN x{column} IS NOT NULL THEN {parts[0][0]} END"

    def counts(self, frontier_node: FrontierNode, column: int) -> Counts:
        return counts_of(frontier_node.rows.tables[column])

    def divide(self, frontier: Sequence[FrontierNode], splits: Sequence[Split]) -> list[list[FrontierNode]]:
        families = [
            children_of(self._plan, frontier_node, split)
            for frontier_node, split in zip(frontier, splits, strict=True)
        ]
        if self._plan.objective.is_regression:
            measure_again(self._rows, frontier, families)
        return families
