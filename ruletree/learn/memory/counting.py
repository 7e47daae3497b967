"""Summing a node's rows by their codes in one column, into a count table."""

from typing import Any

from ruletree.compiling import count_bits, inlined_kernel, kernel, lowest_bit, unsigned
from ruletree.lanes import LANES, lane_numbers, load, mask_bits, splat, store
from ruletree.learn.memory.columns import class_of, row_of
from ruletree.learn.memory.workspace import COPIES, LEVELS_PER_WORD, MOST_COPIED, NodeRows, Scratch
from ruletree.learn.splitting.count_table import MISSING, CountTable
from ruletree.learn.splitting.criteria import GINI, MSE, weights_of

_ROWS_WORTH_COPIES = 128


@inlined_kernel
def count_column(
    criterion: int, node: NodeRows, codes: Any, levels: Any, scratch: Scratch, table: CountTable
) -> int:
    """Returns how many values are present. `levels` has each code's value, and last NaN for a missing one."""
    if len(node.items) > len(levels):
        add_up(criterion, node, codes, len(levels), table.sums)
        rows = _drop_absent(criterion, levels, table)
    else:
        rows = _count_present(criterion, node, codes, levels, scratch, table)
    last = table.values[unsigned(rows - 1)]
    for index in range(len(table.sums)):
        table.vectors[MISSING, index] = table.sums[index, unsigned(rows - 1)] * (last != last)
    return rows - int(last != last)


@kernel
def add_up(criterion: int, node: NodeRows, codes: Any, levels: int, sums: Any) -> None:
    """Fill in `sums[class, code]`.

    Adding to a sum waits for the addition before. So where sums are few, rows take turns among copies.
    """
    copies = COPIES if levels <= MOST_COPIED and len(node.items) >= _ROWS_WORTH_COPIES else 1
    stride = (levels + LANES - 1) & -LANES
    _clear(sums, copies * stride)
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
def _clear(sums: Any, cells: int) -> None:
    for start in range(0, cells, LANES):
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
def _drop_absent(criterion: int, levels: Any, table: CountTable) -> int:
    rows, first_moved = 0, len(levels)
    for start in range(0, len(levels), LANES):
        is_present = (weights_of(criterion, table.sums, start) > 0.0) & (lane_numbers() < len(levels) - start)
        bits = mask_bits(is_present)
        first_moved = min(first_moved, start + lowest_bit(~bits) if bits != 0xFF else first_moved)
        for code in range(start, min(start + LANES, len(levels))):
            table.order[unsigned(rows)], table.values[unsigned(rows)] = code, levels[unsigned(code)]
            rows, bits = rows + (bits & 1), bits >> 1
    for index in range(len(table.sums)):
        for row in range(first_moved, rows):
            table.sums[index, unsigned(row)] = table.sums[index, unsigned(table.order[unsigned(row)])]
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
    _clear(table.sums, rows)
    for at in range(len(node.items)):
        code = int(codes[row_of(node.items[at])])
        both = rows_before[unsigned(code // LEVELS_PER_WORD)]
        row = (both >> LEVELS_PER_WORD) + count_bits(both & (1 << code % LEVELS_PER_WORD) - 1)
        table.values[unsigned(row)] = levels[unsigned(code)]
        _add_row(criterion, len(node.weights) > 0, node, at, table.sums, row)
    return rows
