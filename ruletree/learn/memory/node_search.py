"""Split search at one node: each column's best split, from its attribute list or its count table."""

from math import inf
from typing import Any

from ruletree.compiling import inlined_kernel, kernel, unsigned
from ruletree.lanes import LANES
from ruletree.learn.memory.columns import Columns, row_of
from ruletree.learn.memory.counting import count_column
from ruletree.learn.memory.list_search import search_list
from ruletree.learn.memory.workspace import TOGETHER, ByRow, NodeRows, RowBuffer, ScanArrays, Scratch
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.best_split import ELIGIBLE, NO_COLUMN, TOO_SMALL
from ruletree.learn.splitting.chance import charge_for_chance
from ruletree.learn.splitting.count_table import CountTable, narrowed
from ruletree.learn.splitting.criteria import MSE, just_above, magnitude_of, most_gain_of, weight_of
from ruletree.learn.splitting.table_search import search_table


@inlined_kernel
def node_rows(row_buffer: RowBuffer, span: Any, classes: Any, summary: Any, scratch: Scratch) -> NodeRows:
    start, stop = span["start"], span["start"] + span["size"]
    weights = row_buffer.weights[start : stop if span["weighted"] else start]
    return NodeRows(
        row_buffer.lists[0][start:stop], weights, scratch.moments, classes, summary, scratch.index_of_class
    )


@inlined_kernel
def enter_node(criterion: int, targets: Any, node: NodeRows, by_row: ByRow, reweigh: bool) -> None:
    """Fill in the node's moments and class indices; and, unless they are its parent's, the weights by row."""
    for index in range(len(node.classes)):
        node.index_of_class[unsigned(node.classes[index])] = index
    for at in range(len(node.weights) if reweigh else 0):
        by_row.weights[row_of(node.items[at])] = node.weights[at]
    for at in range(len(node.items) if criterion == MSE else 0):
        row, weight = row_of(node.items[at]), node.weights[at] if len(node.weights) else 1.0
        node.moments[at] = by_row.moments[row] = (targets[row] - node.summary[1]) * weight


@kernel
def search_columns(
    params: SplitParams,
    layout: Any,
    columns: Columns,
    lists: Any,
    start: int,
    node: NodeRows,
    by_row: ByRow,
    scratch: Scratch,
    scan: ScanArrays,
    table: CountTable,
    searched: Any,
    complete: bool,
) -> int:
    """Fill in `scratch.best_splits` for the `searched` columns. Unless `complete`, sure losers get no split.

    The last counted column stays in `table`, with as many rows as are returned.
    """
    criterion, summary, commonest = params.criterion, node.summary, 0
    for index in range(0 if criterion == MSE else len(summary)):
        commonest = index if summary[index] > summary[unsigned(commonest)] else commonest
        scratch.class_factors[index] = columns.class_factors[unsigned(node.classes[index])]
    own_table = narrowed(table, 2 if criterion == MSE else len(summary))
    weights = by_row.weights[: len(by_row.weights) if len(node.weights) else 0]
    magnitude, weight = magnitude_of(criterion, summary), weight_of(criterion, summary, len(summary))
    highest_gain_wins = not (complete or params.by_ratio or params.by_test or params.penalise_thresholds)
    to_beat, most_gain, rows = -inf, most_gain_of(criterion, summary), 0
    for slot in range(TOGETHER):
        scratch.together[slot] = NO_COLUMN
    for place in range(len(searched)):
        column = searched[place]
        best_split = scratch.best_splits[unsigned(column)]
        if to_beat >= most_gain:
            best_split["verdict"] = TOO_SMALL
        elif columns.list_of[unsigned(column)]:
            items = lists[columns.list_of[column]][start : start + len(node.items) + LANES]
            search_list(
                params,
                columns,
                column,
                items,
                node,
                node.classes[commonest],
                weights,
                by_row.moments,
                scan,
                own_table,
                (to_beat, most_gain),
                magnitude,
                complete,
                best_split,
            )
        else:
            rows = count_column(criterion, columns, node, searched[place:], scratch, own_table)
            search_table(params, layout[column]["shape"], own_table, rows, magnitude, to_beat, best_split)
            if layout[column]["pays_for_chance"]:
                charge_for_chance(params, own_table, rows, scratch.class_factors, magnitude, best_split)
        if highest_gain_wins and best_split["verdict"] == ELIGIBLE:
            net_gain = (best_split["gain"] - best_split["penalty"]) * weight
            if net_gain > to_beat:
                to_beat = just_above(net_gain, magnitude)
    return rows
