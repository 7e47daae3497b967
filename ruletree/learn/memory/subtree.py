"""Depth-first growing of a whole subtree inside one kernel.

The node in hand is always the last in its row buffer, so its children can take more room than it did, as they
must when missing values are spread. The kernel returns when it lacks room, or to let Ctrl-C and progress
through, and goes on from the same place when it is called again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ruletree.compiling import inlined_kernel, kernel, runner, unsigned
from ruletree.learn.memory.columns import Columns, row_of
from ruletree.learn.memory.node_search import enter_node, node_rows, search_columns
from ruletree.learn.memory.partition import (
    assign_branches,
    partition_list,
    summarise_children,
    weigh_children,
)
from ruletree.learn.memory.workspace import SPAN, ChildArrays, NodeRows, RowBuffer, Workspace, present_classes
from ruletree.learn.plan import Plan, SplitParams
from ruletree.learn.splitting.best_split import NO_COLUMN, SPREAD, choose
from ruletree.learn.splitting.column_draws import child_seed, draw_columns, put_columns_back
from ruletree.learn.splitting.count_table import narrowed
from ruletree.learn.splitting.criteria import MSE, weight_of
from ruletree.learn.splitting.table_search import THRESHOLD, fill_branches
from ruletree.learn.tree_buffer import NO_TABLE, NODE_RECORD, NodeArrays
from ruletree.limits import NODES, require_at_most
from ruletree.model.sparse_rows import COLUMN, SparseRows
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


class _Growing(NamedTuple):
    """The arrays that fill as the subtree grows."""

    stack: Any  # the open nodes' spans
    records: Any
    sum_starts: Any  # where each node's summary starts in the next two
    sum_classes: Any
    sums: Any
    tables: Any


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
    widest, classes = len(workspace.child_arrays.sizes), present_classes(plan, summary)
    nodes = min(int(span["size"]), 2 ** min(plan.params.max_depth, 30)) + 2 * widest
    entries = 3 * nodes + widest * len(classes)
    growing = _Growing(
        np.empty(4 * widest, SPAN),
        np.empty(nodes, NODE_RECORD),
        np.empty(nodes, np.int64),
        np.empty(entries, COLUMN),
        np.empty(entries),
        np.empty(nodes, np.int32),
    )
    growing.stack[0], growing.records[0] = span, (0.0, 0.0, NO_TABLE, -1, LEAF, 0, SPREAD)
    growing.stack[0]["node"], growing.sum_starts[:2] = 0, (0, len(classes))
    growing.sum_classes[: len(classes)], growing.sums[: len(classes)] = classes, summary[classes]
    state = np.zeros(1, _STATE)[0]
    state["pending"], state["nodes"], state["limit"] = 1, 1, span["start"] + span["size"]
    while True:
        state["cells_left"] = min(steps, _CELLS_BETWEEN_PAUSES)
        outcome = runner(_grow, steps)(
            plan.params, plan.layout, columns, workspace, row_buffer, growing, state
        )
        advance(float(state["finished_weight"]))
        state["finished_weight"] = 0.0
        stop_if_cancelled()
        if outcome == _DONE:
            _read_values(growing.records[: state["nodes"]], columns)
            starts = growing.sum_starts[: state["nodes"] + 1]
            sums = growing.sum_classes[: starts[-1]], growing.sums[: starts[-1]]
            summaries = SparseRows(starts[:-1], starts[1:], *sums, len(summary))
            return NodeArrays(
                growing.records[: state["nodes"]], summaries, growing.tables[: state["table_size"]]
            )
        if outcome == _PAUSED:  # a lopsided tree is more work than was foreseen, and may be worth compiling
            steps = min(8 * steps + 1, _CELLS_BETWEEN_PAUSES)
        elif outcome == _NEEDS_ROOM:
            row_buffer = _moved(row_buffer, growing.stack[: state["pending"]], state)
        else:
            require_at_most(NODES, int(state["nodes"]), "The tree has {} nodes", "Set max_depth or min_leaf.")
            growing = _Growing(*map(_with_room, growing, _room_needed(growing, state, widest, len(classes))))


def _read_values(records: Any, columns: Columns) -> None:
    """Put values in the place of their rows, on each side of a list's cut. Read singly, each would stall."""
    cuts = np.flatnonzero(np.append(columns.list_of, 0)[records["column"]])
    for side in (records["low"], records["high"]):
        side[cuts] = columns.values[records["column"][cuts], side[cuts].astype(np.intp)]


@inlined_kernel
def _room_needed(
    growing: _Growing, state: Any, branches: int, classes: int
) -> tuple[int, int, int, int, int, int]:
    """In each of the arrays, for one more split."""
    nodes, entries = state["nodes"] + branches + 1, growing.sum_starts[state["nodes"]] + branches * classes
    return state["pending"] + branches, nodes, nodes, entries, entries, state["table_size"] + branches


def _with_room(array: Any, needed: int) -> Any:
    if needed <= len(array):
        return array
    bigger = np.empty(3 * needed, array.dtype)
    bigger[: len(array)].view(np.uint8)[:] = array.view(np.uint8)  # numpy would copy records field by field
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
    growing: _Growing,
    state: Any,
) -> int:
    by_row, scratch, _, _, child_arrays = workspace
    criterion, lists = params.criterion, row_buffer.lists
    while state["pending"]:
        if state["cells_left"] < 0:
            return _PAUSED
        span = growing.stack[state["pending"] - 1]
        first, last = growing.sum_starts[span["node"]], growing.sum_starts[span["node"] + 1]
        stack, nodes, _, entries, _, tables = _room_needed(
            growing, state, len(child_arrays.sizes), last - first
        )
        if (
            stack > len(growing.stack)
            or nodes > len(growing.records)
            or entries > len(growing.sums)
            or tables > len(growing.tables)
        ):
            return _NEEDS_NODES
        start, stop = span["start"], span["start"] + span["size"]
        state["cells_left"] -= (span["size"] + 20) * len(scratch.columns)
        node = node_rows(row_buffer, span, growing.sum_classes[first:last], growing.sums[first:last], scratch)
        # Where missing values are not spread, a row keeps the weight that it had at the top of the subtree.
        enter_node(criterion, columns.targets, node, by_row, params.spread_missing or span["node"] == 0)
        branch_of_level = growing.tables[state["table_size"] :]
        column, branches = _best_split(params, layout, columns, workspace, lists, span, node, branch_of_level)
        if column == NO_COLUMN:
            state["pending"] -= 1
            state["finished_weight"] += weight_of(criterion, node.summary, len(node.summary))
            continue

        record, best_split = growing.records[span["node"]], scratch.best_splits[column]
        items = lists[columns.list_of[column]][start:stop]
        record["column"], record["missing_branch"] = column, best_split["missing_group"]
        record["low"], record["high"], cut = best_split["low"], best_split["high"], best_split["position"]
        if columns.list_of[column]:
            record["low"], record["high"] = row_of(items[cut - 1]), row_of(items[cut])  # for `_read_values`
        record["table_start"] = NO_TABLE if layout[column]["shape"] == THRESHOLD else state["table_size"]
        assign_branches(
            columns,
            items,
            record,
            cut,
            branches,
            branch_of_level,
            by_row.branches,
            child_arrays,
        )
        room, spread = summarise_children(
            params, columns.targets, node, span["depth"], branches, by_row.branches, child_arrays
        )
        if start + room > state["limit"]:
            record["column"], record["table_start"], state["needed"] = LEAF, NO_TABLE, start + room
            return _NEEDS_ROOM

        if record["table_start"] != NO_TABLE:
            state["table_size"] += layout[column]["levels"]
        for each in range(len(lists) if room else 0):
            partition_list(
                lists[each][start:stop], lists[each][start:], branches, by_row.branches, child_arrays
            )
        if spread or span["weighted"]:
            weights = row_buffer.weights[start:]
            weigh_children(
                lists[0][start:], weights, branches, span["weighted"], spread > 0, by_row, child_arrays
            )
        _add_children(criterion, node.classes, branches, spread > 0, child_arrays, growing, state)
    return _DONE


@inlined_kernel
def _best_split(
    params: SplitParams,
    layout: Any,
    columns: Columns,
    workspace: Workspace,
    lists: Any,
    span: Any,
    node: NodeRows,
    branch_of_level: Any,
) -> tuple[int, int]:
    """The column, or NO_COLUMN, and its branches. A forest tries a few, and more only if none can split."""
    by_row, scratch, scan, table, _ = workspace
    column, tried, rows, all_columns = NO_COLUMN, 0, 0, scratch.columns
    while column == NO_COLUMN and tried < len(all_columns):
        first, tried = tried, min(tried + (params.tried_columns or len(all_columns)), len(all_columns))
        if params.tried_columns:
            draw_columns(all_columns, scratch.swaps, first, tried, span["seed"])
        drawn = all_columns[first:tried]
        search_columns(
            params, layout, columns, lists, span["start"], node, by_row, scratch, scan, table, drawn, False
        )
        column, _ = choose(params, layout, drawn, scratch.best_splits, node.summary)
    if params.tried_columns:
        put_columns_back(all_columns, scratch.swaps, tried)
    if column == NO_COLUMN or layout[column]["shape"] == THRESHOLD:
        return column, 2
    # Split records hold no groups. Searching again with the same kernel saves compiling a copy.
    winner = scratch.swaps[:1]
    winner[0] = column
    rows = search_columns(
        params, layout, columns, lists, span["start"], node, by_row, scratch, scan, table, winner, False
    )
    own_table, best_split = (
        narrowed(table, 2 if params.criterion == MSE else len(node.classes)),
        scratch.best_splits[column],
    )
    return column, fill_branches(
        params.criterion, layout[column], own_table, rows, best_split, branch_of_level
    )


@inlined_kernel
def _add_children(
    criterion: int,
    classes: Any,
    branches: int,
    spread: bool,
    child_arrays: ChildArrays,
    growing: _Growing,
    state: Any,
) -> None:
    """Record the children, and put the open ones on the stack in their parent's place."""
    state["pending"] -= 1
    span = growing.stack[state["pending"]]
    parent, start, depth, seed = span["node"], span["start"], span["depth"] + 1, span["seed"]
    weighted, entry = spread or span["weighted"], growing.sum_starts[state["nodes"]]
    growing.records[parent]["first_child"] = state["nodes"]
    for branch in range(branches):
        node, size, summary = state["nodes"], child_arrays.sizes[branch], child_arrays.summaries[:, branch]
        state["nodes"] += 1
        record = growing.records[unsigned(node)]
        record["parent"], record["column"], record["table_start"] = parent, LEAF, NO_TABLE
        record["first_child"], record["missing_branch"] = 0, SPREAD
        for index in range(len(classes)):
            growing.sum_classes[unsigned(entry)], growing.sums[unsigned(entry)] = (
                classes[index],
                summary[index],
            )
            entry += int((summary[index] > 0.0) | (criterion == MSE))
        growing.sum_starts[unsigned(node + 1)] = entry
        span = growing.stack[unsigned(state["pending"])]
        span["node"], span["start"], span["size"], span["depth"] = node, start, size, depth
        span["seed"], span["weighted"] = child_seed(seed, branch), weighted
        state["pending"] += int(size > 0)
        state["finished_weight"] += weight_of(criterion, summary, len(classes)) * (size == 0)
        start += size
