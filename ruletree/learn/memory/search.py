"""Split search in memory. Near the root, threads share a node's columns; below, each grows subtrees."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import runner
from ruletree.learn.memory.columns import Columns, class_of, row_of
from ruletree.learn.memory.list_search import fill_in_values
from ruletree.learn.memory.node_search import enter_node, node_rows, search_columns
from ruletree.learn.memory.partition import (
    assign_branches,
    partition_list,
    summarise_children,
    weigh_children,
)
from ruletree.learn.memory.subtree import grow_subtree
from ruletree.learn.memory.workspace import SPAN, NodeRows, RowBuffer, make_workspace, present_classes
from ruletree.learn.plan import Plan
from ruletree.learn.source import FrontierNode
from ruletree.learn.splitting.best_split import ELIGIBLE, SPLIT_RECORD, TOO_SMALL
from ruletree.learn.splitting.column_draws import child_seed
from ruletree.learn.splitting.criteria import MSE
from ruletree.learn.tree_buffer import NO_TABLE, NODE_RECORD, NodeArrays, Split
from ruletree.model.ensemble_kernels import TEXTBOOK_ROWS
from ruletree.model.trace import Counts
from ruletree.threads import map_threads, thread_count

_SUBTREES_PER_THREAD = 2
_CELLS_WORTH_SHARING = 8_000_000  # over all levels; a node that threads share costs most of a millisecond


class MemorySearch:
    """The `Search` for rows in memory. `FrontierNode.rows` is a row buffer and the node's span in it."""

    def __init__(
        self, plan: Plan, columns: Columns, row_buffer: RowBuffer, weighted: bool, seed: int, jobs: int | None
    ) -> None:
        self._plan, self._columns = plan, columns
        rows = len(row_buffer.weights)
        self._root = row_buffer, _span(0, rows, 0, weighted, seed)
        self._levels = min(plan.params.max_depth, rows.bit_length())
        is_large = rows * len(plan.priority) * self._levels > _CELLS_WORTH_SHARING
        # Only the subtree kernel saves the search of the columns that are not drawn.
        self._threads = thread_count(jobs) if is_large and not plan.params.tried_columns else 1
        self._largest_subtree = rows if self._threads == 1 else rows // (_SUBTREES_PER_THREAD * self._threads)
        self._workspaces = [make_workspace(plan, columns) for _ in range(self._threads)]

    def root(self) -> FrontierNode:
        row_buffer, span = self._root
        items, weights = _rows_in(row_buffer, span)
        if self._plan.params.criterion != MSE:
            summary = np.bincount(class_of(items), weights, self._plan.width).astype(np.float64)
        else:
            targets = self._columns.targets[row_of(items)]
            distances, weights = targets - targets[0], np.ones(len(items)) if weights is None else weights
            offset = np.average(distances, weights=weights)
            summary = np.array(
                [weights.sum(), targets[0] + offset, (weights * (distances - offset) ** 2).sum()]
            )
        return FrontierNode(summary, 0, self._root, int(span["seed"]))

    def can_wait(self, frontier_node: FrontierNode) -> bool:
        """A level seldom has enough small nodes to keep every thread busy."""
        return bool(frontier_node.rows[1]["size"] <= self._largest_subtree)

    def finish(
        self, frontier: Sequence[FrontierNode], advance: Callable[[float], None]
    ) -> list[NodeArrays | None]:
        sizes = [int(frontier_node.rows[1]["size"]) for frontier_node in frontier]
        small = sorted(
            (index for index, frontier_node in enumerate(frontier) if self.can_wait(frontier_node)),
            key=lambda index: -sizes[index],
        )
        workspaces, lock = list(self._workspaces), threading.Lock()

        def finish_one(index: int) -> NodeArrays:
            with lock:
                workspace = workspaces.pop()
            frontier_node, steps = frontier[index], 3 * self._levels * sizes[index] * len(self._plan.priority)
            steps *= self._plan.recipe.trees if self._columns.values.shape[1] > TEXTBOOK_ROWS else 1
            row_buffer, span = frontier_node.rows
            try:
                return grow_subtree(
                    self._plan,
                    self._columns,
                    workspace,
                    row_buffer,
                    span,
                    frontier_node.summary,
                    steps,
                    advance,
                )
            finally:
                workspaces.append(workspace)

        subtrees = dict(zip(small, map_threads(finish_one, small, self._threads), strict=True))
        return [subtrees.get(index) for index in range(len(frontier))]

    def best_splits(self, frontier: Sequence[FrontierNode], complete: bool) -> list[NDArray[Any]]:
        return [self._search(frontier_node, complete) for frontier_node in frontier]

    def _search(self, frontier_node: FrontierNode, complete: bool) -> NDArray[Any]:
        plan, (row_buffer, span), node = self._plan, frontier_node.rows, self._enter(frontier_node)
        by_row, best_splits = self._workspaces[0].by_row, np.zeros(len(plan.layout), SPLIT_RECORD)
        best_splits["verdict"] = TOO_SMALL
        search = runner(search_columns, 4 * span["size"] * len(plan.priority))
        shared = plan.params, plan.layout, self._columns, row_buffer.lists, int(span["start"]), node, by_row

        def search_share(thread: int) -> None:
            _, scratch, scan, table, _ = self._workspaces[thread]
            searched = plan.priority[thread :: self._threads].copy()
            search(*shared, scratch._replace(best_splits=best_splits), scan, table, searched, complete)

        map_threads(search_share, range(self._threads), self._threads)
        for column in np.flatnonzero(self._columns.list_of * (best_splits["verdict"] == ELIGIBLE)).tolist():
            items = row_buffer.lists[self._columns.list_of[column], span["start"] :]
            fill_in_values(self._columns.values[column], items, best_splits[column])
        return best_splits

    def counts(self, frontier_node: FrontierNode, column: int) -> Counts:
        columns = self._columns
        items, weights = _rows_in(*frontier_node.rows)
        rows, weights = row_of(items), np.ones(len(items)) if weights is None else weights
        if columns.list_of[column]:
            values = columns.values[column][rows]
            levels = np.unique(values[~np.isnan(values)])
            codes = np.searchsorted(levels, values)
        else:
            levels = columns.levels[columns.level_start[column] : columns.level_start[column + 1] - 1]
            codes = columns.codes[columns.codes_of[column]][rows].astype(np.int64)
        cells, width = len(levels) + 1, self._plan.width
        sums: Any
        if self._plan.params.criterion == MSE:
            distances = columns.targets[rows] - frontier_node.summary[1]
            sums = np.stack(
                [np.bincount(codes, weights * distances**power, cells) for power in range(3)], axis=1
            )
        else:
            sums = np.bincount(codes * width + class_of(items), weights, cells * width).reshape(cells, width)
        present = np.flatnonzero(self._plan.objective.weights(sums[:-1]) > 0)
        return Counts(levels[present], sums[present], sums[-1])

    def divide(self, frontier: Sequence[FrontierNode], splits: Sequence[Split]) -> list[list[FrontierNode]]:
        return [
            self._divide(frontier_node, split) for frontier_node, split in zip(frontier, splits, strict=True)
        ]

    def _divide(self, frontier_node: FrontierNode, split: Split) -> list[FrontierNode]:
        (row_buffer, span), node, branches = frontier_node.rows, self._enter(frontier_node), split.branches
        by_row, child_arrays = self._workspaces[0].by_row, self._workspaces[0].child_arrays
        start, size, weighted = int(span["start"]), int(span["size"]), bool(span["weighted"])
        table, table_start = (
            (np.empty(0, np.int32), NO_TABLE)
            if split.table is None
            else (np.append(split.table, np.int32(0)), 0)
        )
        record = np.array(
            [(split.low, split.high, table_start, 0, split.column, 0, split.missing_branch)], NODE_RECORD
        )[0]
        items = row_buffer.lists[self._columns.list_of[split.column], start : start + size]
        values = self._columns.values[split.column]
        cut = bisect_left(items, True, key=lambda item: not values[row_of(item)] <= split.low)
        runner(assign_branches, size)(
            self._columns, items, record, cut, branches, table, by_row.branches, child_arrays
        )
        room, spread = runner(summarise_children, size)(
            self._plan.params,
            self._columns.targets,
            node,
            frontier_node.depth,
            branches,
            by_row.branches,
            child_arrays,
        )
        target, first = (
            (row_buffer, start) if room <= size else (RowBuffer.with_room(len(row_buffer.lists), room + 1), 0)
        )
        partition = runner(partition_list, size * len(row_buffer.lists))

        def partition_share(thread: int) -> None:
            own = self._workspaces[thread].child_arrays._replace(sizes=child_arrays.sizes)
            for each in range(thread, len(row_buffer.lists) if room else 0, self._threads):
                partition(
                    row_buffer.lists[each, start : start + size],
                    target.lists[each, first:],
                    branches,
                    by_row.branches,
                    own,
                )

        map_threads(partition_share, range(self._threads), self._threads)
        if spread or weighted:
            runner(weigh_children, room)(
                target.lists[0, first:],
                target.weights[first:],
                branches,
                weighted,
                spread > 0,
                by_row,
                child_arrays,
            )

        children, depth = [], frontier_node.depth + 1
        summaries = np.zeros((branches, len(frontier_node.summary)))
        summaries[:, node.classes] = child_arrays.summaries[: len(node.classes), :branches].T
        for branch, summary in enumerate(summaries):
            rows, seed = int(child_arrays.sizes[branch]), child_seed(frontier_node.seed, branch)
            child_span = _span(first, rows, depth, weighted or spread > 0, seed)
            children.append(FrontierNode(summary, depth, (target, child_span) if rows else None, seed))
            first += rows
        return children

    def _enter(self, frontier_node: FrontierNode) -> NodeRows:
        (by_row, scratch, *_), criterion = self._workspaces[0], self._plan.params.criterion
        classes = present_classes(self._plan, frontier_node.summary)
        node = node_rows(
            frontier_node.rows[0], frontier_node.rows[1], classes, frontier_node.summary[classes], scratch
        )
        steps = len(node.items) if criterion == MSE else len(node.weights)
        runner(enter_node, steps)(criterion, self._columns.targets, node, by_row, True)
        return node


def _rows_in(row_buffer: RowBuffer, span: Any) -> tuple[NDArray[np.int64], NDArray[np.float64] | None]:
    inside = slice(span["start"], span["start"] + span["size"])
    return row_buffer.lists[0, inside], row_buffer.weights[inside] if span["weighted"] else None


def _span(start: int, size: int, depth: int, weighted: bool, seed: int) -> Any:
    return np.array([(start, size, seed % 2**31, 0, depth, weighted)], SPAN)[0]
