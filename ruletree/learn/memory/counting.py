"""Summing a node's rows by their codes in one column, into a count table."""

from typing import Any

from ruletree.compiling import count_bits, inlined_kernel, kernel, unsigned
from ruletree.lanes import LANES, lane_numbers, load, mask_bits, splat, store
from ruletree.learn.memory.columns import Columns, class_of, column_codes, row_of
from ruletree.learn.memory.workspace import (
    COPIES,
    LEVELS_PER_WORD,
    MOST_CODES_TOGETHER,
    MOST_COPIED,
    TOGETHER,
    NodeRows,
    Scratch,
)
from ruletree.learn.splitting.count_table import MISSING, CountTable
from ruletree.learn.splitting.criteria import GINI, MSE, weights_of

_ROWS_WORTH_COPIES, _ROWS_WORTH_A_SHARED_PASS = 128, 32


@inlined_kernel
def count_column(
    criterion: int, columns: Columns, node: NodeRows, waiting: Any, scratch: Scratch, table: CountTable
) -> int:
    """Count the first of the `waiting` columns. Returns how many values are present."""
    codes, levels = column_codes(columns, waiting[0], len(node.items))
    if len(node.items) <= len(levels):
        rows = _count_present(criterion, node, codes, levels, scratch, table)
    else:
        sums, start = scratch.sums_together[: len(table.sums)], -1
        if len(node.items) >= _ROWS_WORTH_A_SHARED_PASS:
            start = _count_together(criterion, columns, node, waiting, scratch.together, sums)
        if start < 0:
            sums, start = table.sums, 0
            add_up(criterion, node, codes, len(levels), sums)
        rows = _keep_present(criterion, sums, start, levels, table)
    last = table.values[unsigned(rows - 1)]  # NaN for a missing value
    for index in range(len(table.sums)):
        table.vectors[MISSING, index] = table.sums[index, unsigned(rows - 1)] * (last != last)
    return rows - int(last != last)


@kernel
def _count_together(
    criterion: int, columns: Columns, node: NodeRows, waiting: Any, together: Any, sums: Any
) -> int:
    """Where the first waiting column's sums start, or -1 if it is better counted alone.

    One pass over the rows counts the next few columns too, and their sums then wait for their turn.
    """
    for slot in range(TOGETHER):
        if together[slot] == waiting[0]:
            return slot * MOST_CODES_TOGETHER
    count, size = 0, len(node.items)
    for column in waiting:
        codes = columns.level_start[unsigned(column + 1)] - columns.level_start[unsigned(column)]
        if 0 < codes <= min(MOST_CODES_TOGETHER, size - 1):
            _clear(sums, count * MOST_CODES_TOGETHER, codes)
            together[unsigned(count)], count = column, count + 1
        if count in (0, TOGETHER):
            break
    if count < 2:
        return -1
    for slot in range(count, TOGETHER):  # its sums are never read
        together[slot] = together[0]
    first, second = column_codes(columns, together[0], size)[0], column_codes(columns, together[1], size)[0]
    third, fourth = column_codes(columns, together[2], size)[0], column_codes(columns, together[3], size)[0]
    for at in range(size):
        item, weight = node.items[at], node.weights[at] if len(node.weights) else 1.0
        own_codes = first[row_of(item)], second[row_of(item)], third[row_of(item)], fourth[row_of(item)]
        _add_to_each(sums[unsigned(node.index_of_class[class_of(item)])], own_codes, weight)
        if criterion == MSE:
            _add_to_each(sums[1], own_codes, node.moments[at])
    return 0


@inlined_kernel
def _add_to_each(sums: Any, codes: Any, added: float) -> None:
    for slot in range(TOGETHER):
        sums[unsigned(slot * MOST_CODES_TOGETHER + int(codes[slot]))] += added


@kernel
def add_up(criterion: int, node: NodeRows, codes: Any, levels: int, sums: Any) -> None:
    """Fill in `sums[class, code]`.

    Adding to a sum waits for the addition before. So where sums are few, rows take turns among copies.
    """
    copies = COPIES if levels <= MOST_COPIED and len(node.items) >= _ROWS_WORTH_COPIES else 1
    stride = (levels + LANES - 1) & -LANES
    _clear(sums, 0, copies * stride)
    if criterion == MSE:  # constants spare the loop its tests
        _add_rows(MSE, len(node.weights) > 0, node, codes, copies, stride, sums)
    elif len(node.weights):
        _add_rows(GINI, True, node, codes, copies, stride, sums)
    else:
        _add_rows(GINI, False, node, codes, copies, stride, sums)
    for index in range(len(sums) if copies > 1 else 0):
        for start in range(0, stride, LANES):
            total = load(sums[index], start)
            for copy in range(1, COPIES):
                total = total + load(sums[index], start + copy * stride)
            store(sums[index], start, total)


@inlined_kernel
def _clear(sums: Any, first: int, cells: int) -> None:
    for start in range(first, first + cells, LANES):
        for index in range(len(sums)):
            store(sums[index], start, splat(0.0))


@inlined_kernel
def _add_rows(
    criterion: int, weighted: bool, node: NodeRows, codes: Any, copies: int, stride: int, sums: Any
) -> None:
    for at in range(len(node.items)):
        cell = int(codes[row_of(node.items[at])]) + (at & copies - 1) * stride
        _add_row(criterion, weighted, node, at, sums, cell)


@inlined_kernel
def _add_row(criterion: int, weighted: bool, node: NodeRows, at: int, sums: Any, cell: int) -> None:
    weight = node.weights[at] if weighted else 1.0
    if criterion == MSE:
        sums[0, unsigned(cell)] += weight
        sums[1, unsigned(cell)] += node.moments[at]
    else:
        sums[unsigned(node.index_of_class[class_of(node.items[at])]), unsigned(cell)] += weight


@kernel
def _keep_present(criterion: int, sums: Any, first: int, levels: Any, table: CountTable) -> int:
    """Move the sums of the codes that have rows, which start at `first`, to `table`."""
    rows = 0
    for start in range(0, len(levels), LANES):
        is_present = (weights_of(criterion, sums, first + start) > 0.0) & (
            lane_numbers() < len(levels) - start
        )
        bits = mask_bits(is_present)
        for code in range(start, min(start + LANES, len(levels))):
            table.order[unsigned(rows)], table.values[unsigned(rows)] = first + code, levels[unsigned(code)]
            rows, bits = rows + (bits & 1), bits >> 1
    for index in range(len(table.sums)):
        for row in range(rows):
            table.sums[index, row] = sums[index, unsigned(table.order[row])]
    return rows


@kernel
def _count_present(
    criterion: int, node: NodeRows, codes: Any, levels: Any, scratch: Scratch, table: CountTable
) -> int:
    """For a small node, with no step for each level: a code's row is the number of smaller codes present."""
    touched, rows_before, words = (
        scratch.touched,
        scratch.rows_before,
        (len(levels) - 1) // LEVELS_PER_WORD + 1,
    )
    for at in range(len(node.items)):
        code = int(codes[row_of(node.items[at])])
        touched[unsigned(code // LEVELS_PER_WORD)] |= 1 << code % LEVELS_PER_WORD
    rows = 0
    for word in range(words):
        rows_before[word] = rows << LEVELS_PER_WORD | touched[word]
        rows += count_bits(touched[word])
        touched[word] = 0
    _clear(table.sums, 0, rows)
    for at in range(len(node.items)):
        code = int(codes[row_of(node.items[at])])
        both = rows_before[unsigned(code // LEVELS_PER_WORD)]
        row = (both >> LEVELS_PER_WORD) + count_bits(both & (1 << code % LEVELS_PER_WORD) - 1)
        table.values[unsigned(row)] = levels[unsigned(code)]
        _add_row(criterion, len(node.weights) > 0, node, at, table.sums, row)
    return rows
