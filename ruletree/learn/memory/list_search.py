"""A listed column's best threshold at one node."""

from math import log2
from typing import Any

from ruletree.compiling import inlined_kernel, kernel, unsigned
from ruletree.learn.memory.class_scan import scan_classes
from ruletree.learn.memory.columns import MISSING_RANK, Columns, class_of, rank_of, row_of
from ruletree.learn.memory.entropy_scan import scan_whole_entropy
from ruletree.learn.memory.sorted_scan import (
    count_cuts,
    outermost_cuts,
    scan_errors,
    scan_numbers,
    scan_whole_gini,
)
from ruletree.learn.memory.workspace import NodeRows, ScanArrays
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.best_split import ONE_VALUE, SPREAD, TOO_SMALL, least_side, record_split
from ruletree.learn.splitting.count_table import KNOWN, MISSING, SCALE, CountTable
from ruletree.learn.splitting.criteria import (
    ENTROPY,
    ERROR,
    GINI,
    MSE,
    WEIGHT_SLACK,
    n_log_n,
    scale_classes,
    weight_of,
)
from ruletree.learn.splitting.table_search import best_group_for_missing

_NEARLY_PURE, _FEW_ROWS = 0.65, 16


@inlined_kernel
def search_list(
    params: SplitParams,
    columns: Columns,
    column: int,
    items: Any,
    node: NodeRows,
    common: int,
    weights: Any,
    moments: Any,
    scan: ScanArrays,
    table: CountTable,
    gain_limits: tuple[float, float],
    magnitude: float,
    complete: bool,
    best_split: Any,
) -> None:
    """`items` has eight to spare, and `weights` and `moments` are by row.

    The gain must exceed the first of the limits, and cannot exceed the second.
    """
    criterion, (to_beat, most_gain) = params.criterion, gain_limits
    best_split["verdict"], best_split["missing_group"], best_split["groups"] = ONE_VALUE, SPREAD, 2
    size, weight, missing_weight = _sum_known(criterion, items, node, weights, moments, scan.known)
    known_items = items[:size]
    if not size or rank_of(items[0]) == rank_of(items[unsigned(size - 1)]):
        return
    best_split["verdict"], best_split["least_side"] = TOO_SMALL, least_side(params, weight)
    first, last = outermost_cuts(known_items, weights, max(best_split["least_side"] - WEIGHT_SLACK, 0.0))
    if first > last:
        return
    best_split["cuts"] = (
        max(count_cuts(items, first, last), 1) if params.penalise_thresholds or complete else 1
    )
    if params.penalise_thresholds and params.needs_gain and not (complete or params.penalise_by_spacing):
        to_beat = max(to_beat, log2(best_split["cuts"]))  # a gain below its penalty counts for nothing
    if to_beat >= most_gain:
        return

    if criterion == MSE:
        found = scan_numbers(
            known_items, weights, moments, weight, scan.known[1], first, last, to_beat, magnitude
        )
    elif criterion == ERROR:
        found = scan_errors(known_items, weights, node.classes, scan, first, last, to_beat, magnitude)
    elif criterion == GINI and not len(weights) and size <= 2 * _FEW_ROWS:
        found = scan_whole_gini(known_items, node.classes, scan, first, last, to_beat, magnitude)
    elif criterion == ENTROPY and not len(weights) and scan.known[common] < _NEARLY_PURE * size + _FEW_ROWS:
        found = scan_whole_entropy(
            items, size, node.classes, scan, columns.logs, first, last, to_beat, magnitude
        )
    else:
        found = scan_classes(
            criterion,
            known_items,
            weights,
            node.classes,
            common,
            scan,
            weight,
            first,
            last,
            to_beat,
            magnitude,
        )
    cut, gain, on_left = found
    if not cut:
        return
    best_split["position"] = cut
    if params.penalise_by_spacing:
        values = columns.values[column]
        fill_in_values(values, items, best_split)
        best_split["span"] = values[row_of(items[size - 1])] - values[row_of(items[0])]
    branch_logs = n_log_n(on_left) + n_log_n(weight - on_left) if params.by_ratio else 0.0
    record_split(params, best_split, gain, branch_logs, weight, missing_weight)
    if size < len(node.items) and not params.spread_missing:
        best_split["missing_group"] = _side_for_missing(
            criterion, items, cut, size, node, weights, moments, table
        )


@inlined_kernel
def fill_in_values(values: Any, items: Any, best_split: Any) -> None:
    """Those on each side of the cut. Reading them misses the cache, so it is left to whoever needs them."""
    cut = best_split["position"]
    best_split["low"], best_split["high"] = values[row_of(items[cut - 1])], values[row_of(items[cut])]


@inlined_kernel
def _sum_known(
    criterion: int, items: Any, node: NodeRows, weights: Any, moments: Any, known: Any
) -> tuple[int, float, float]:
    """Fill in `known`. Returns the number of items with a value, their weight, and that of the rest."""
    if criterion == MSE:
        known[0], known[1] = node.summary[0], 0.0
    for index in range(0 if criterion == MSE else len(node.classes)):
        known[unsigned(node.classes[index])] = node.summary[index]
    size, missing_weight = len(node.items), 0.0
    while size and rank_of(items[unsigned(size - 1)]) == MISSING_RANK:
        size -= 1
        item = items[unsigned(size)]
        weight = weights[row_of(item)] if len(weights) else 1.0
        known[class_of(item)], missing_weight = (
            max(known[class_of(item)] - weight, 0.0),
            missing_weight + weight,
        )
        if criterion == MSE:
            known[1] -= moments[row_of(item)]
    return size, weight_of(criterion, node.summary, len(node.summary)) - missing_weight, missing_weight


@kernel
def _side_for_missing(
    criterion: int,
    items: Any,
    cut: int,
    size: int,
    node: NodeRows,
    weights: Any,
    moments: Any,
    table: CountTable,
) -> int:
    """The side of the cut that suits the missing values, which follow the first `size` items."""
    sums, known, missing = table.group_sums, table.vectors[KNOWN], table.vectors[MISSING]
    for index in range(len(known)):
        sums[0, index] = sums[1, index] = sums[2, index] = 0.0
    for at in range(len(node.items)):
        group, row = int(at >= cut) + int(at >= size), row_of(items[at])
        sums[group, node.index_of_class[class_of(items[at])]] += weights[row] if len(weights) else 1.0
        if criterion == MSE:
            sums[group, 1] += moments[row]
    for index in range(len(known)):
        known[index], missing[index] = sums[0, index] + sums[1, index], sums[2, index]
    scale_classes(criterion, known, weight_of(criterion, known, len(known)), table.vectors[SCALE])
    return best_group_for_missing(criterion, table, 2, weight_of(criterion, missing, len(known)))
