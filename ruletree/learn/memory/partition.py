"""Stable partitioning of a node's attribute lists among its children, as in SPRINT."""

from typing import Any

from ruletree.compiling import inlined_kernel, kernel, unsigned
from ruletree.learn.memory.columns import Columns, class_of, row_of
from ruletree.learn.memory.workspace import ByRow, ChildArrays, RowBuffer
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.best_split import GO_ON, SPREAD, stop_reason
from ruletree.learn.splitting.criteria import MSE, weight_of
from ruletree.learn.tree_buffer import NO_TABLE


@kernel
def assign_branches(
    columns: Columns, items: Any, record: Any, branches: int, table: Any, branch_of_row: Any
) -> None:
    """Note each row's branch under the test `record`. A row to be spread gets the number `branches`."""
    column, low = record["column"], record["low"]
    for_missing = branches if record["missing_branch"] == SPREAD else record["missing_branch"]
    if columns.list_of[column]:
        values = columns.values[column]
        for index in range(len(items)):
            row = row_of(items[index])
            branch_of_row[row] = int(values[row] > low) if values[row] == values[row] else for_missing
        return
    codes = columns.codes[columns.codes_of[column]]
    levels = columns.levels[columns.level_start[column] : columns.level_start[column + 1]]
    for index in range(len(items)):
        row = row_of(items[index])
        code = codes[row]
        if code == len(levels):
            branch_of_row[row] = for_missing
        else:
            branch_of_row[row] = int(levels[code] > low) if record["table_start"] == NO_TABLE else table[code]


@kernel
def summarise_children(
    params: SplitParams,
    targets: Any,
    row_buffer: RowBuffer,
    span: Any,
    branches: int,
    by_row: ByRow,
    child_arrays: ChildArrays,
) -> tuple[int, int]:
    """Fill in the children's summaries, shares and sizes. Returns the room needed, and the rows spread."""
    start, stop, criterion = span["start"], span["start"] + span["size"], params.criterion
    items, weights, weighted = row_buffer.lists[0][start:stop], by_row.weights, span["weighted"]
    summaries, sizes, width = child_arrays.summaries, child_arrays.sizes, child_arrays.summaries.shape[1]
    for branch in range(branches + 1):
        sizes[branch] = 0
        for index in range(width):
            summaries[branch, index] = 0.0
    in_registers = weighted and branches == 2 and width == 2
    if in_registers:
        _sum_two_by_two(items, by_row, summaries, sizes)
    left_to_sum = 0 if in_registers else len(items)
    for index in range(left_to_sum):
        branch = by_row.branches[row_of(items[index])]
        weight = weights[row_of(items[index])] if weighted else 1.0
        if criterion == MSE:
            target = targets[row_of(items[index])]
            if sizes[branch] == 0:
                child_arrays.anchors[branch] = target
            distance = target - child_arrays.anchors[branch]
            summaries[branch, 0] += weight
            summaries[branch, 1] += weight * distance
            summaries[branch, 2] += weight * distance * distance
        else:
            summaries[branch, class_of(items[index])] += weight
        sizes[branch] += 1

    known, spread = 0.0, sizes[branches]
    for branch in range(branches + 1):
        if criterion == MSE and sizes[branch]:
            offset = summaries[branch, 1] / summaries[branch, 0]
            summaries[branch, 2] = max(summaries[branch, 2] - offset * summaries[branch, 1], 0.0)
            summaries[branch, 1] = child_arrays.anchors[branch] + offset
        if branch < branches:
            known += weight_of(criterion, summaries[branch], width)
    room = 0
    for branch in range(branches):
        child_arrays.shares[branch] = weight_of(criterion, summaries[branch], width) / known
        if spread and sizes[branch]:
            add_share(criterion, summaries[branch], summaries[branches], child_arrays.shares[branch])
        is_open = stop_reason(params, summaries[branch], span["depth"] + 1) == GO_ON
        sizes[branch] = sizes[branch] + spread if is_open else 0
        room += sizes[branch]
    return room, spread


@inlined_kernel
def _sum_two_by_two(items: Any, by_row: ByRow, summaries: Any, sizes: Any) -> None:
    """Two branches and two classes. A sum kept in memory would make each row wait for the one before."""
    left_first = left_second = right_first = right_second = 0.0
    on_left = on_right = 0
    for index in range(len(items)):
        row, label = row_of(items[index]), class_of(items[index])
        branch, weight = int(by_row.branches[row]), by_row.weights[row]
        if branch == 2:
            summaries[2, label] += weight
            continue
        second = weight * label
        first, goes_right = weight - second, float(branch)
        left_first += first - first * goes_right
        left_second += second - second * goes_right
        right_first += first * goes_right
        right_second += second * goes_right
        on_left += 1 - branch
        on_right += branch
    summaries[0, 0], summaries[0, 1], summaries[1, 0], summaries[1, 1] = (
        left_first,
        left_second,
        right_first,
        right_second,
    )
    sizes[0], sizes[1], sizes[2] = on_left, on_right, len(items) - on_left - on_right


@inlined_kernel
def add_share(criterion: int, summary: Any, missing: Any, share: float) -> None:
    """Add to a child's summary its share of the rows with missing values."""
    if criterion != MSE:
        for index in range(len(summary)):
            summary[index] += share * missing[index]
        return
    added, distance = share * missing[0], missing[1] - summary[1]
    total = summary[0] + added
    summary[2] += share * missing[2] + distance * distance * summary[0] * added / total
    summary[1] += distance * added / total
    summary[0] = total


@kernel
def partition_list(
    items: Any, into: Any, branches: int, branch_of_row: Any, child_arrays: ChildArrays
) -> None:
    """Lay the open children's items out in order at the start of `into`, which may be where `items` are."""
    sizes, spill = child_arrays.sizes, child_arrays.spill
    if branches == 2:
        if sizes[0] and sizes[1]:
            _partition_in_two(items, into, branch_of_row, spill)
        else:
            closed, kept = int(sizes[0] > 0), 0
            for index in range(len(items)):
                item = items[index]
                into[unsigned(kept)] = item
                kept += int(branch_of_row[row_of(item)] != closed)
        return

    cursors, room = child_arrays.cursors, 0
    for branch in range(branches):
        cursors[branch] = room
        room += sizes[branch]
    for index in range(len(items)):
        spill[index] = items[index]
    for index in range(len(items)):
        item = spill[index]
        own = int(branch_of_row[row_of(item)])
        for branch in range(0 if own == branches else own, min(own + 1, branches)):
            if sizes[unsigned(branch)]:
                into[unsigned(cursors[unsigned(branch)])] = item
                cursors[unsigned(branch)] += 1


@inlined_kernel
def _partition_in_two(items: Any, into: Any, branch_of_row: Any, spill: Any) -> None:
    """Without a branch to mispredict: each item is written to both sides, and only its own cursor moves."""
    left = right = 0
    for index in range(len(items)):
        item = items[index]
        branch = branch_of_row[row_of(item)]
        into[unsigned(left)] = spill[unsigned(right)] = item
        left += int(branch != 1)
        right += int(branch != 0)
    rest = into[left:]
    for index in range(right):
        rest[index] = spill[index]


@kernel
def weigh_children(
    items: Any, weights: Any, branches: int, weighted: bool, by_row: ByRow, child_arrays: ChildArrays
) -> None:
    """Write the weights beside the children's rows, once those are laid out in `items`."""
    start = 0
    for branch in range(branches):
        for index in range(start, start + child_arrays.sizes[branch]):
            row = row_of(items[unsigned(index)])
            share = child_arrays.shares[branch] if by_row.branches[row] == branches else 1.0
            # A weight that underflowed to zero would make a value present in one scan and absent in another.
            weights[unsigned(index)] = max(share * by_row.weights[row], 1e-200) if weighted else share
        start += child_arrays.sizes[branch]
