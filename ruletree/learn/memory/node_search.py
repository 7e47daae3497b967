"""Split search at one node: each column's best split, from its attribute list or its count table."""

from math import ceil, inf
from typing import Any

from ruletree.compiling import inlined_kernel, kernel, lowest_bit, unsigned
from ruletree.learn.memory.code_sort import sort_by_code
from ruletree.learn.memory.columns import MISSING_RANK, Columns, class_of, rank_of, row_of
from ruletree.learn.memory.sorted_scan import (
    count_cuts,
    scan_errors,
    scan_numbers,
    scan_weighted_classes,
    scan_whole_entropy,
    scan_whole_gini,
)
from ruletree.learn.memory.workspace import LEVELS_PER_WORD, ByRow, RowBuffer, Scratch
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.best_split import (
    ELIGIBLE,
    ONE_VALUE,
    SPREAD,
    TOO_SMALL,
    least_side,
    record_split,
)
from ruletree.learn.splitting.chance import charge_for_chance
from ruletree.learn.splitting.count_table import KNOWN, MISSING, SCALE, CountTable
from ruletree.learn.splitting.criteria import (
    ENTROPY,
    ERROR,
    MSE,
    WEIGHT_SLACK,
    just_above,
    magnitude_of,
    n_log_n,
    scale_classes,
    weight_of,
)
from ruletree.learn.splitting.table_search import best_group_for_missing, search_table


@kernel
def enter_node(
    criterion: int, targets: Any, row_buffer: RowBuffer, span: Any, summary: Any, by_row: ByRow, reweigh: bool
) -> None:
    """Set the by-row moments to this node's; and, unless they are its parent's, the weights."""
    start, stop, weighted = span["start"], span["start"] + span["size"], span["weighted"]
    rows, weights = row_buffer.lists[0][start:stop], row_buffer.weights[start:stop]
    if weighted and reweigh:
        for index in range(len(rows)):
            by_row.weights[row_of(rows[index])] = weights[index]
    if criterion == MSE:
        for index in range(len(rows)):
            row = row_of(rows[index])
            by_row.moments[row] = (targets[row] - summary[1]) * (by_row.weights[row] if weighted else 1.0)


@kernel
def search_columns(
    params: SplitParams,
    layout: Any,
    columns: Columns,
    lists: Any,
    span: Any,
    summary: Any,
    by_row: ByRow,
    scratch: Scratch,
    table: CountTable,
    searched: Any,
    complete: bool,
) -> int:
    """Fill in `scratch.best_splits` for the `searched` columns. Unless `complete`, sure losers get no split.

    The last counted column stays in `table`, with as many rows as are returned.
    """
    start, stop, criterion = span["start"], span["start"] + span["size"], params.criterion
    weights = by_row.weights[: len(by_row.weights) if span["weighted"] else 0]
    magnitude, weight = magnitude_of(criterion, summary), weight_of(criterion, summary, len(summary))
    highest_gain_wins = not (complete or params.by_ratio or params.penalise_thresholds)
    to_beat, rows = -inf, 0
    for column in searched:
        best_split = scratch.best_splits[column]
        if columns.list_of[column] or stop - start <= columns.most_to_sort[column]:
            items = lists[columns.list_of[column]][start:stop]
            if not columns.list_of[column]:
                levels = columns.level_start[column + 1] - columns.level_start[column]
                sort_by_code(items, columns.codes[columns.codes_of[column]], levels, scratch)
                items = scratch.lists[1][: stop - start]
            _search_list(
                params,
                columns,
                column,
                items,
                summary,
                weights,
                by_row.moments,
                scratch.whole_counts,
                table.vectors,
                to_beat,
                best_split,
            )
            has_missing = rank_of(items[len(items) - 1]) == MISSING_RANK
            if has_missing and not params.spread_missing and best_split["verdict"] == ELIGIBLE:
                _place_missing(criterion, columns, column, items, weights, by_row.moments, table, best_split)
        else:
            rows = count_column(
                criterion, columns, column, lists[0][start:stop], weights, by_row.moments, scratch, table
            )
            search_table(params, layout[column]["shape"], table, rows, magnitude, to_beat, best_split)
            if layout[column]["pays_for_chance"]:
                charge_for_chance(params, table, rows, columns.class_factors, magnitude, best_split)
        if highest_gain_wins and best_split["verdict"] == ELIGIBLE:
            net_gain = (best_split["gain"] - best_split["penalty"]) * weight
            if net_gain > to_beat:
                to_beat = just_above(net_gain, magnitude)
    return rows


@inlined_kernel
def _add_item(criterion: int, item: Any, weights: Any, moments: Any, sums: Any) -> None:
    weight = weights[row_of(item)] if len(weights) else 1.0
    if criterion == MSE:
        sums[0] += weight
        sums[1] += moments[row_of(item)]
    else:
        sums[class_of(item)] += weight


@kernel
def count_column(
    criterion: int,
    columns: Columns,
    column: int,
    items: Any,
    weights: Any,
    moments: Any,
    scratch: Scratch,
    table: CountTable,
) -> int:
    """Sum a counted column into `table`. Returns how many of its values are present."""
    codes, cells, touched = columns.codes[columns.codes_of[column]], scratch.cells, scratch.touched
    levels = columns.levels[columns.level_start[column] : columns.level_start[column + 1]]
    words, width = len(levels) // LEVELS_PER_WORD + 1, cells.shape[1]
    if len(items) > len(levels):
        for index in range(len(items)):
            _add_item(criterion, items[index], weights, moments, cells[codes[row_of(items[index])]])
        for word in range(words):
            touched[word] = (1 << min(LEVELS_PER_WORD, len(levels) + 1 - word * LEVELS_PER_WORD)) - 1
    else:  # noting the codes met spares a small node the look at every level
        for index in range(len(items)):
            code = int(codes[row_of(items[index])])
            _add_item(criterion, items[index], weights, moments, cells[unsigned(code)])
            touched[unsigned(code // LEVELS_PER_WORD)] |= 1 << code % LEVELS_PER_WORD

    for index in range(width):
        table.vectors[MISSING, index], cells[len(levels), index] = cells[len(levels), index], 0.0
    touched[words - 1] &= ~(1 << len(levels) % LEVELS_PER_WORD)
    if width == 2:  # a width known to the compiler leaves no inner loops
        return _gather_cells(criterion, cells, 2, touched[:words], levels, table)
    return _gather_cells(criterion, cells, width, touched[:words], levels, table)


@inlined_kernel
def _gather_cells(
    criterion: int, cells: Any, width: int, touched: Any, levels: Any, table: CountTable
) -> int:
    rows = 0
    for word in range(len(touched)):
        bits, touched[word] = touched[word], 0
        while bits:
            code = unsigned(word * LEVELS_PER_WORD + lowest_bit(bits))
            bits &= bits - 1
            has_rows = weight_of(criterion, cells[code], width) > 0.0
            table.values[unsigned(rows)] = levels[code]
            for index in range(width):
                table.sums[unsigned(rows), index], cells[code, index] = cells[code, index], 0.0
            rows += int(has_rows)
    return rows


@inlined_kernel
def _value_of(columns: Columns, column: int, item: Any) -> float:
    if columns.list_of[column]:
        return columns.values[column, row_of(item)]
    return columns.levels[columns.level_start[column] + rank_of(item)]


@inlined_kernel
def _place_missing(
    criterion: int,
    columns: Columns,
    column: int,
    items: Any,
    weights: Any,
    moments: Any,
    table: CountTable,
    best_split: Any,
) -> None:
    """Send the missing values at the end of a list to the side of its cut that suits them."""
    left, right, missing, known = (
        table.group_sums[0],
        table.group_sums[1],
        table.vectors[MISSING],
        table.vectors[KNOWN],
    )
    for index in range(len(known)):
        left[index] = right[index] = missing[index] = 0.0
    for index in range(len(items)):
        if rank_of(items[index]) == MISSING_RANK:
            _add_item(criterion, items[index], weights, moments, missing)
        else:
            side = int(_value_of(columns, column, items[index]) > best_split["low"])
            _add_item(criterion, items[index], weights, moments, table.group_sums[side])
    for index in range(len(known)):
        known[index] = left[index] + right[index]
    scale_classes(criterion, known, weight_of(criterion, known, len(known)), table.vectors[SCALE])
    best_split["missing_group"] = best_group_for_missing(
        criterion, table, 2, weight_of(criterion, missing, len(known))
    )


@inlined_kernel
def _search_list(
    params: SplitParams,
    columns: Columns,
    column: int,
    items: Any,
    summary: Any,
    weights: Any,
    moments: Any,
    whole_counts: Any,
    vectors: Any,
    to_beat: float,
    best_split: Any,
) -> None:
    criterion, known = params.criterion, vectors[0]
    for index in range(len(known)):
        known[index] = 0.0
    size = len(items)
    while size and rank_of(items[size - 1]) == MISSING_RANK:
        size -= 1
        _add_item(criterion, items[size], weights, moments, known)
    items, missing_weight = items[:size], weight_of(criterion, known, len(known))
    best_split["verdict"], best_split["missing_group"], best_split["groups"] = ONE_VALUE, SPREAD, 2
    if not size or rank_of(items[0]) == rank_of(items[size - 1]):
        return
    for index in range(len(known)):
        known[index] = (
            max(summary[index] - known[index], 0.0) if criterion != MSE or index == 0 else -known[index]
        )
    weight, magnitude = weight_of(criterion, known, len(known)), magnitude_of(criterion, summary)
    best_split["verdict"], best_split["least_side"] = TOO_SMALL, least_side(params, weight, len(known))
    least = max(best_split["least_side"] - WEIGHT_SLACK, 0.0)
    if weight <= 2 * least:
        return

    if criterion == MSE:
        last, gain, left, cuts = scan_numbers(
            items, weights, moments, weight, known[1], least, to_beat, magnitude
        )
    elif criterion == ERROR:
        last, gain, left, cuts = scan_errors(items, weights, vectors, weight, least, to_beat, magnitude)
    elif len(weights):
        last, gain, left, cuts = scan_weighted_classes(
            criterion, items, weights, vectors, weight, least, to_beat, magnitude
        )
    else:
        totals, counts, rows = whole_counts[0], whole_counts[1], max(1, ceil(least))
        for index in range(len(known)):
            totals[index] = int(known[index])
        if criterion == ENTROPY:
            logs, unit = columns.whole_logs, columns.log_unit
            last, gain, left, cuts = scan_whole_entropy(
                items, totals, counts, logs, unit, rows, to_beat, magnitude
            )
        else:
            last, gain, left, cuts = scan_whole_gini(items, totals, counts, rows, to_beat, magnitude)
        if params.penalise_thresholds:
            cuts = count_cuts(items, rows)
    if last >= 0:
        best_split["low"] = _value_of(columns, column, items[last])
        best_split["high"] = _value_of(columns, column, items[last + 1])
        best_split["cuts"] = max(cuts, 1)
        if params.penalise_by_spacing:
            highest = _value_of(columns, column, items[size - 1])
            best_split["span"] = highest - _value_of(columns, column, items[0])
        branch_logs = n_log_n(left) + n_log_n(weight - left) if params.by_ratio else 0.0
        record_split(params, best_split, gain, branch_logs, weight, missing_weight)
