"""Depth-first growing of a whole subtree inside one kernel.

The node in hand is always the last in its row buffer, so its children can take more room than it did, as they
must when missing values are spread. The kernel returns when it lacks room, or to let Ctrl-C and progress
through, and goes on from the same place when it is called again.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ruletree.compiling import inlined_kernel, kernel, runner
from ruletree.learn.memory.columns import Columns
from ruletree.learn.memory.node_search import enter_node, search_columns
from ruletree.learn.memory.partition import (
    assign_branches,
    partition_list,
    summarise_children,
    weigh_children,
)
from ruletree.learn.memory.workspace import SPAN, RowBuffer, Workspace
from ruletree.learn.plan import Plan, SplitParams
from ruletree.learn.splitting.best_split import NO_COLUMN, SPREAD, choose
from ruletree.learn.splitting.column_draws import child_seed, draw_columns, put_columns_back
from ruletree.learn.splitting.criteria import weight_of
from ruletree.learn.splitting.table_search import THRESHOLD, fill_branches
from ruletree.learn.tree_buffer import NO_TABLE, NODE_RECORD, NodeArrays
from ruletree.limits import NODES, require_at_most
from ruletree.model.tree import LEAF
from ruletree.threads import stop_if_cancelled

_DONE, _PAUSED, _NEEDS_NODES, _NEEDS_ROOM = range(4)
_CELLS_BETWEEN_PAUSES = 20_000_000

_STATE = np.dtype(
    [
        ("pending", "i8"),  # spans on the stack
        ("nodes", "i8"),
        ("table_size", "i8"),
        ("limit", "i8"),  # where this subtree's part of the row buffer ends
        ("needed", "i8"),  # where it would have to end
        ("cells_left", "i8"),  # before a pause
        ("finished_weight", "f8"),
    ]
)


def grow_subtree(
    plan: Plan,
    columns: Columns,
    workspace: Workspace,
    row_buffer: RowBuffer,
    span: Any,
    summary: Any,
    steps: int,
    advance: Callable[[float], None],
) -> NodeArrays:
    """The subtree of an open node. It rearranges the node's span of `row_buffer`, and no other."""
    widest = len(workspace.child_arrays.sizes)
    capacity = int(span["size"]) // 3 + 2 * widest
    node_arrays = NodeArrays(
        np.empty(capacity, NODE_RECORD), np.empty((capacity, len(summary))), np.empty(8 * widest, np.int32)
    )
    node_arrays.records[0], node_arrays.summaries[0] = (0.0, 0.0, NO_TABLE, -1, LEAF, 0, SPREAD), summary
    stack, state = np.empty(capacity, SPAN), np.zeros(1, _STATE)[0]
    stack[0] = span
    stack[0]["node"] = 0
    state["pending"], state["nodes"], state["limit"] = 1, 1, span["start"] + span["size"]
    while True:
        state["cells_left"] = min(steps, _CELLS_BETWEEN_PAUSES)
        outcome = runner(_grow, steps)(
            plan.params, plan.layout, columns, workspace, row_buffer, stack, node_arrays, state
        )
        advance(float(state["finished_weight"]))
        state["finished_weight"] = 0.0
        stop_if_cancelled()
        if outcome == _DONE:
            nodes = state["nodes"]
            return NodeArrays(
                node_arrays.records[:nodes],
                node_arrays.summaries[:nodes],
                node_arrays.tables[: state["table_size"]],
            )
        if outcome == _PAUSED:  # a lopsided tree is more work than was foreseen, and may be worth compiling
            steps = min(2 * steps + 1, _CELLS_BETWEEN_PAUSES)
        elif outcome == _NEEDS_ROOM:
            row_buffer = _moved(row_buffer, stack[: state["pending"]], state)
        elif outcome == _NEEDS_NODES and state["table_size"] + widest > len(node_arrays.tables):
            node_arrays = node_arrays._replace(tables=_doubled(node_arrays.tables))
        elif outcome == _NEEDS_NODES:
            way_out = "Set max_depth or min_leaf."
            require_at_most(NODES, int(state["nodes"]), "The tree has {} nodes", way_out)
            node_arrays, stack = (
                NodeArrays(
                    _doubled(node_arrays.records), _doubled(node_arrays.summaries), node_arrays.tables
                ),
                _doubled(stack),
            )


def _doubled(array: Any) -> Any:
    bigger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    bigger[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return bigger


def _moved(row_buffer: RowBuffer, pending: Any, state: Any) -> RowBuffer:
    """A larger row buffer of this subtree's own, with the pending nodes' rows."""
    start, stop = pending[0]["start"], pending[-1]["start"] + pending[-1]["size"]
    state["limit"] = (state["needed"] - start) * 3 // 2
    roomier = RowBuffer.with_room(len(row_buffer.lists), state["limit"])
    roomier.lists[:, : stop - start] = row_buffer.lists[:, start:stop]
    roomier.weights[: stop - start] = row_buffer.weights[start:stop]
    pending["start"] -= start
    return roomier


@kernel
def _grow(
    params: SplitParams,
    layout: Any,
    columns: Columns,
    workspace: Workspace,
    row_buffer: RowBuffer,
    stack: Any,
    node_arrays: NodeArrays,
    state: Any,
) -> int:
    by_row, scratch, table, child_arrays = workspace
    criterion, widest = params.criterion, len(child_arrays.sizes)
    while state["pending"]:
        if state["cells_left"] < 0:
            return _PAUSED
        if state["nodes"] + widest > len(node_arrays.records) or state["table_size"] + widest > len(
            node_arrays.tables
        ):
            return _NEEDS_NODES
        span = stack[state["pending"] - 1]
        start, stop, summary = (
            span["start"],
            span["start"] + span["size"],
            node_arrays.summaries[span["node"]],
        )
        state["cells_left"] -= (span["size"] + 20) * len(scratch.columns)
        enter_node(
            criterion,
            columns.targets,
            row_buffer,
            span,
            summary,
            by_row,
            params.spread_missing or span["node"] == 0,
        )

        # A forest tries a few columns, and more only if none of those can split.
        column, tried = NO_COLUMN, 0
        while column == NO_COLUMN and tried < len(scratch.columns):
            first, tried = (
                tried,
                min(tried + (params.tried_columns or len(scratch.columns)), len(scratch.columns)),
            )
            if params.tried_columns:
                draw_columns(scratch.columns, scratch.swaps, first, tried, span["seed"])
            drawn = scratch.columns[first:tried]
            search_columns(
                params,
                layout,
                columns,
                row_buffer.lists,
                span,
                summary,
                by_row,
                scratch,
                table,
                drawn,
                params.by_ratio,
            )
            column, _ = choose(params, layout, drawn, scratch.best_splits, summary)
        if params.tried_columns:
            put_columns_back(scratch.columns, scratch.swaps, tried)
        if column == NO_COLUMN:
            state["pending"] -= 1
            state["finished_weight"] += weight_of(criterion, summary, len(summary))
            continue

        record, best_split, items = (
            node_arrays.records[span["node"]],
            scratch.best_splits[column],
            row_buffer.lists[0][start:stop],
        )
        branches, branch_of_level = 2, node_arrays.tables[state["table_size"] :]
        if layout[column]["shape"] != THRESHOLD:
            # Split records hold no groups. Searching again with the same kernel saves compiling a copy.
            winner = scratch.swaps[:1]
            winner[0] = column
            rows = search_columns(
                params,
                layout,
                columns,
                row_buffer.lists,
                span,
                summary,
                by_row,
                scratch,
                table,
                winner,
                params.by_ratio,
            )
            branches = fill_branches(criterion, layout[column], table, rows, best_split, branch_of_level)
            record["table_start"] = state["table_size"]
        record["column"], record["missing_branch"] = column, best_split["missing_group"]
        record["low"], record["high"] = best_split["low"], best_split["high"]
        assign_branches(columns, items, record, branches, branch_of_level, by_row.branches)
        room, spread = summarise_children(
            params, columns.targets, row_buffer, span, branches, by_row, child_arrays
        )
        if start + room > state["limit"]:
            record["column"], record["table_start"], state["needed"] = LEAF, NO_TABLE, start + room
            return _NEEDS_ROOM

        if record["table_start"] != NO_TABLE:
            state["table_size"] += layout[column]["levels"]
        for each in range(len(row_buffer.lists) if room else 0):
            partition_list(
                row_buffer.lists[each][start:stop],
                row_buffer.lists[each][start:],
                branches,
                by_row.branches,
                child_arrays,
            )
        # Where missing values are not spread, a row keeps the weight that it had at the top of the subtree.
        if params.spread_missing and (spread or span["weighted"]):
            weigh_children(
                row_buffer.lists[0][start:],
                row_buffer.weights[start:],
                branches,
                span["weighted"],
                by_row,
                child_arrays,
            )
        _add_children(
            criterion,
            branches,
            spread > 0,
            child_arrays.summaries,
            child_arrays.sizes,
            stack,
            node_arrays,
            state,
        )
    return _DONE


@inlined_kernel
def _add_children(
    criterion: int,
    branches: int,
    spread: bool,
    summaries: Any,
    sizes: Any,
    stack: Any,
    node_arrays: NodeArrays,
    state: Any,
) -> None:
    """Record the children, and put the open ones on the stack in their parent's place."""
    state["pending"] -= 1
    span = stack[state["pending"]]
    parent, start, depth, seed = span["node"], span["start"], span["depth"] + 1, span["seed"]
    weighted = spread or span["weighted"]
    node_arrays.records[parent]["first_child"] = state["nodes"]
    for branch in range(branches):
        node = state["nodes"]
        state["nodes"] += 1
        record = node_arrays.records[node]
        record["parent"], record["column"], record["table_start"] = parent, LEAF, NO_TABLE
        record["first_child"], record["missing_branch"] = 0, SPREAD
        for index in range(summaries.shape[1]):
            node_arrays.summaries[node, index] = summaries[branch, index]
        if sizes[branch] == 0:
            state["finished_weight"] += weight_of(criterion, summaries[branch], summaries.shape[1])
            continue
        span = stack[state["pending"]]
        state["pending"] += 1
        span["node"], span["start"], span["size"], span["depth"] = node, start, sizes[branch], depth
        span["seed"], span["weighted"] = child_seed(seed, branch), weighted
        start += sizes[branch]
