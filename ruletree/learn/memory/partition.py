"""Stable partitioning of a node's attribute lists among its children, as in SPRINT."""

from typing import Any

from ruletree.compiling import count_bits, inlined_kernel, kernel, unsigned
from ruletree.lanes import LANES, compressed, compresses_quickly, lane_numbers, load, store
from ruletree.learn.memory.columns import MISSING_RANK, Columns, column_codes, rank_of, row_of
from ruletree.learn.memory.counting import add_up
from ruletree.learn.memory.workspace import ByRow, ChildArrays, NodeRows
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.best_split import GO_ON, SPREAD, stop_reason
from ruletree.learn.splitting.criteria import MSE, weight_of
from ruletree.learn.tree_buffer import NO_TABLE

# A weight that underflowed to zero would make a value or a class present in one sum and absent in another.
_LEAST_WEIGHT = 1e-200


@kernel
def assign_branches(
    columns: Columns,
    items: Any,
    record: Any,
    cut: int,
    branches: int,
    table: Any,
    branch_of_row: Any,
    child_arrays: ChildArrays,
) -> None:
    """Note each row's branch under the test `record`, and count them. A row to be spread gets `branches`.

    `items` are the node's in the tested column's list. `table` has an entry to spare.
    If it has one, `cut` of them go left.
    """
    column, low, sizes = record["column"], record["low"], child_arrays.sizes
    for_missing = branches if record["missing_branch"] == SPREAD else record["missing_branch"]
    for branch in range(branches + 1):
        sizes[branch] = 0
    if columns.list_of[column]:
        known = len(items)
        while rank_of(items[unsigned(known - 1)]) == MISSING_RANK:
            known -= 1
            branch_of_row[row_of(items[unsigned(known)])] = for_missing
        for at in range(known):
            branch_of_row[row_of(items[at])] = at >= cut
        sizes[0], sizes[1] = cut, known - cut
        sizes[for_missing] += len(items) - known
        return

    codes, levels = column_codes(columns, column, len(items))
    is_threshold, missing = record["table_start"] == NO_TABLE, len(levels) - 1
    seconds = 0  # a count kept in memory would make each row wait for the one before
    for at in range(len(items)):
        row = row_of(items[at])
        code = int(codes[row])
        known_branch = int(levels[unsigned(code)] > low) if is_threshold else int(table[unsigned(code)])
        branch = branch_of_row[row] = known_branch + (for_missing - known_branch) * (code == missing)
        seconds += int(branch == 1)
        if branch > 1:
            sizes[unsigned(branch)] += 1
    sizes[0], sizes[1] = len(items) - seconds, seconds
    for branch in range(2, branches + 1):
        sizes[0] -= sizes[branch]


@kernel
def summarise_children(
    params: SplitParams,
    targets: Any,
    node: NodeRows,
    depth: int,
    branches: int,
    branch_of_row: Any,
    child_arrays: ChildArrays,
) -> tuple[int, int]:
    """Fill in the children's summaries, shares and sizes. Returns the room needed, and the rows spread."""
    criterion, width = params.criterion, len(node.summary)
    summaries, sizes, shares = child_arrays.summaries[:width], child_arrays.sizes, child_arrays.shares
    if criterion == MSE:
        _summarise_numbers(targets, node, branches + 1, branch_of_row, child_arrays)
    else:
        add_up(criterion, node, branch_of_row, branches + 1, summaries)
    known, room, spread = 0.0, 0, sizes[branches]
    for branch in range(branches):
        shares[branch] = weight_of(criterion, summaries[:, branch], width)
        known += shares[branch]
    for branch in range(branches):
        shares[branch] /= known
        if spread and sizes[branch]:
            add_share(criterion, summaries[:, branch], summaries[:, branches], shares[branch])
        is_open = stop_reason(params, summaries[:, branch], depth + 1) == GO_ON
        sizes[branch] = (sizes[branch] + spread) * is_open
        room += sizes[branch]
    return room, spread


@inlined_kernel
def _summarise_numbers(
    targets: Any, node: NodeRows, groups: int, branch_of_row: Any, child_arrays: ChildArrays
) -> None:
    weights, means, squares, anchors = (
        child_arrays.summaries[0],
        child_arrays.summaries[1],
        child_arrays.summaries[2],
        child_arrays.anchors,
    )
    for group in range(groups):
        weights[group] = means[group] = squares[group] = 0.0
    for at in range(len(node.items)):
        row, weight = row_of(node.items[at]), node.weights[at] if len(node.weights) else 1.0
        group = branch_of_row[row]
        if weights[group] == 0.0:
            anchors[group] = targets[row]
        distance = targets[row] - anchors[group]
        weights[group] += weight
        means[group] += weight * distance
        squares[group] += weight * distance * distance
    for group in range(groups):
        if weights[group]:
            offset = means[group] / weights[group]
            means[group], squares[group] = (
                anchors[group] + offset,
                max(squares[group] - offset * means[group], 0.0),
            )


@inlined_kernel
def add_share(criterion: int, summary: Any, missing: Any, share: float) -> None:
    """Add to a child's summary its share of the rows with missing values."""
    if criterion != MSE:
        for index in range(len(summary)):
            summary[index] += max(share * missing[index], _LEAST_WEIGHT) if missing[index] else 0.0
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
        if sizes[0] and sizes[1] and sizes[2]:  # a constant spares the loop its tests
            _partition_in_two(items, into, branch_of_row, spill, True)
        elif sizes[0] and sizes[1]:
            _partition_in_two(items, into, branch_of_row, spill, False)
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
    _copy(items, spill, len(items))
    for item in spill[: len(items)]:
        own = branch_of_row[row_of(item)]
        if own == branches:
            for branch in range(branches):
                if sizes[branch]:
                    into[unsigned(cursors[branch])] = item
                    cursors[branch] += 1
        elif sizes[own]:
            into[unsigned(cursors[own])] = item
            cursors[own] += 1


@inlined_kernel
def _copy(items: Any, into: Any, count: int) -> None:
    for at in range(count if count < LANES else 0):
        into[at] = items[at]
    for start in range(0, count if count >= LANES else 0, LANES):
        store(into, min(start, count - LANES), load(items, min(start, count - LANES)))


@inlined_kernel
def _partition_in_two(items: Any, into: Any, branch_of_row: Any, spill: Any, spreads: bool) -> None:
    """Without a branch to mispredict: each item is written to both sides, and only its own cursor moves."""
    left = right = 0
    by_lanes = len(items) & -LANES if compresses_quickly() and not spreads else 0
    for start in range(0, by_lanes, LANES):
        bits = _four_branches(items, start, branch_of_row) + 16 * _four_branches(
            items, start + 4, branch_of_row
        )
        some, own_bit = load(items, start), 1 << lane_numbers() & bits
        store(into, left, compressed(some, own_bit == 0))
        store(spill, right, compressed(some, own_bit > 0))
        left, right = left + LANES - count_bits(bits), right + count_bits(bits)
    for index in range(by_lanes, len(items)):
        item = items[unsigned(index)]
        branch = int(branch_of_row[row_of(item)])
        into[unsigned(left)] = spill[unsigned(right)] = item
        right += int(branch != 0) if spreads else branch
        left = left + int(branch != 1) if spreads else index + 1 - right
    _copy(spill, into[left:], right)


@inlined_kernel
def _four_branches(items: Any, start: int, branch_of_row: Any) -> int:
    """A bit each."""
    first, second = row_of(items[unsigned(start)]), row_of(items[unsigned(start + 1)])
    third, fourth = row_of(items[unsigned(start + 2)]), row_of(items[unsigned(start + 3)])
    return (
        branch_of_row[first]
        + 2 * branch_of_row[second]
        + 4 * (branch_of_row[third] + 2 * branch_of_row[fourth])
    )


@kernel
def weigh_children(
    items: Any,
    weights: Any,
    branches: int,
    weighted: bool,
    spread: bool,
    by_row: ByRow,
    child_arrays: ChildArrays,
) -> None:
    """Write the weights beside the children's rows, once those are laid out in `items`."""
    start = 0
    for branch in range(branches):
        for index in range(start, start + child_arrays.sizes[branch]):
            row = row_of(items[unsigned(index)])
            share = child_arrays.shares[branch] if spread and by_row.branches[row] == branches else 1.0
            weights[unsigned(index)] = max(share * by_row.weights[row], _LEAST_WEIGHT) if weighted else share
        start += child_arrays.sizes[branch]
