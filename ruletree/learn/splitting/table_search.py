"""Split search on a count table: thresholds, multiway splits and category subsets, for every source."""

from math import inf
from typing import Any

from ruletree.compiling import inlined_kernel, kernel, lowest_bit, unsigned
from ruletree.learn.plan import SplitParams
from ruletree.learn.recipe import Shape
from ruletree.learn.splitting.best_split import ONE_VALUE, SPREAD, TOO_SMALL, least_side, record_split
from ruletree.learn.splitting.count_table import (
    KNOWN,
    LEFT,
    MISSING,
    SCALE,
    UNTRIED,
    CountTable,
    sort_rows,
    sum_groups,
)
from ruletree.learn.splitting.criteria import (
    MSE,
    WEIGHT_SLACK,
    just_above,
    n_log_n,
    purity,
    scale_classes,
    weight_of,
)
from ruletree.learn.splitting.cut_search import best_cut, two_purities
from ruletree.learn.splitting.merging.by_gain import merge_by_gain
from ruletree.learn.splitting.merging.by_test import merge_by_test

THRESHOLD, PER_VALUE, TWO_SUBSETS = int(Shape.THRESHOLD), int(Shape.PER_VALUE), int(Shape.TWO_SUBSETS)
MERGED, MERGED_NEIGHBOURS = int(Shape.MERGED), int(Shape.MERGED_NEIGHBOURS)
TWO_RUNS = int(Shape.TWO_RUNS)

_MOST_VALUES_FOR_EVERY_SUBSET = 12
_MOST_IN_A_FOREST = 6  # where the many trees make up for a subset that is only nearly the best
_MOST_CLASS_ORDERINGS = 8


@kernel
def search_table(
    params: SplitParams,
    shape: int,
    table: CountTable,
    rows: int,
    magnitude: float,
    to_beat: float,
    best_split: Any,
) -> None:
    """Fill in `best_split`, and `table.group` unless the split is a threshold, which must gain `to_beat`."""
    best_split["verdict"], best_split["cuts"], best_split["missing_group"] = ONE_VALUE, 0, SPREAD
    if params.by_test:
        merge_by_test(params, shape == MERGED_NEIGHBOURS, table, rows, magnitude, best_split)
        return
    if rows < 2:
        return
    criterion, width = params.criterion, table.sums.shape[1]
    known, missing, scale = table.vectors[KNOWN], table.vectors[MISSING], table.vectors[SCALE]
    _add_rows(table.sums, 0, rows, known)
    weight, missing_weight = weight_of(criterion, known, width), weight_of(criterion, missing, width)
    scale_classes(criterion, known, weight, scale)
    whole = purity(criterion, known, width, weight, scale)

    best_split["verdict"] = TOO_SMALL
    if shape in (MERGED, MERGED_NEIGHBOURS):
        merge_by_gain(params, shape == MERGED_NEIGHBOURS, table, rows, whole, magnitude, best_split)
        return
    if shape in (THRESHOLD, TWO_RUNS):
        groups = _group_by_threshold(params, table, rows, whole, to_beat, magnitude, best_split)
        for row in range(rows if shape == TWO_RUNS else 0):
            table.group[row] = int(table.values[row] > best_split["low"])
    elif shape == PER_VALUE:
        groups = _group_by_value(params, table, rows)
    else:
        groups = _group_in_two(params, table, rows, whole, magnitude)
    if groups < 2:
        return
    if shape != THRESHOLD:
        sum_groups(table, rows, groups)

    gain, branch_logs = -whole, 0.0
    for group in range(groups):
        group_weight = weight_of(criterion, table.group_sums[group], width)
        gain += purity(criterion, table.group_sums[group], width, group_weight, scale)
        if params.by_ratio:
            branch_logs += n_log_n(group_weight)
    best_split["groups"] = groups
    record_split(params, best_split, gain, branch_logs, weight, missing_weight)
    if missing_weight > 0.0 and not params.spread_missing:
        best_split["missing_group"] = best_group_for_missing(criterion, table, groups, missing_weight)


@kernel
def fill_branches(
    criterion: int, layout: Any, table: CountTable, rows: int, best_split: Any, branch_of_level: Any
) -> int:
    """After `search_table`, give every level a branch, absent ones too. Returns the number of branches."""
    levels, groups = layout["levels"], best_split["groups"]
    if layout["shape"] == PER_VALUE and layout["separate_empties"]:
        for level in range(levels):
            branch_of_level[level] = level
        if best_split["missing_group"] != SPREAD:
            best_split["missing_group"] = int(table.values[best_split["missing_group"]])
        return levels
    if layout["shape"] in (
        MERGED_NEIGHBOURS,
        TWO_RUNS,
    ):  # an absent level goes with the nearer of its neighbours
        row = 0
        for level in range(levels):
            row += int(row + 1 < rows and 2 * level > table.values[row] + table.values[row + 1])
            branch_of_level[level] = table.group[row]
        return groups
    for_absent, heaviest = groups, 0.0
    if layout["shape"] != PER_VALUE:
        for group in range(groups):
            weight = weight_of(criterion, table.group_sums[group], table.sums.shape[1])
            if weight > heaviest + WEIGHT_SLACK:
                for_absent, heaviest = group, weight
    for level in range(levels):
        branch_of_level[level] = for_absent
    for row in range(rows):
        branch_of_level[int(table.values[row])] = table.group[row]
    return groups + int(for_absent == groups and rows < levels)


@kernel
def _group_by_threshold(
    params: SplitParams,
    table: CountTable,
    rows: int,
    whole: float,
    to_beat: float,
    magnitude: float,
    best_split: Any,
) -> int:
    known, width = table.vectors[KNOWN], table.sums.shape[1]
    best_split["least_side"] = least_side(params, weight_of(params.criterion, known, width), width)
    for row in range(rows):
        table.order[row] = row
    last, _, cuts = best_cut(
        params.criterion, table, rows, best_split["least_side"], whole, to_beat, magnitude
    )
    if last < 0:
        return 0
    best_split["low"], best_split["high"], best_split["cuts"] = (
        table.values[last],
        table.values[last + 1],
        cuts,
    )
    if params.penalise_by_spacing:
        best_split["span"] = table.values[rows - 1] - table.values[0]
    _add_rows(table.sums, 0, last + 1, table.group_sums[0])
    _add_rows(table.sums, last + 1, rows, table.group_sums[1])
    return 2


@inlined_kernel
def _add_rows(sums: Any, start: int, stop: int, totals: Any) -> None:
    """Two columns at a time, so that each addition need not wait for the one before."""
    for index in range(0, len(totals), 2):
        beside, one, other = min(index + 1, len(totals) - 1), 0.0, 0.0
        for row in range(start, stop):
            one += sums[unsigned(row), unsigned(index)]
            other += sums[unsigned(row), unsigned(beside)]
        totals[index], totals[beside] = one, other


@kernel
def _group_by_value(params: SplitParams, table: CountTable, rows: int) -> int:
    big_enough = 0
    for row in range(rows):
        table.group[row] = row
        weight = weight_of(params.criterion, table.sums[row], table.sums.shape[1])
        big_enough += int(weight >= params.min_leaf - WEIGHT_SLACK)
    return rows if big_enough >= 2 else 0


@kernel
def _group_in_two(params: SplitParams, table: CountTable, rows: int, whole: float, magnitude: float) -> int:
    """For two classes or a number, a cut of the values sorted by their mean is best (Breiman et al.)."""
    known, untried = table.vectors[KNOWN], table.vectors[UNTRIED]
    classes = 0
    for index in range(len(known)):
        untried[index] = float(index) if params.criterion == MSE else known[index]
        classes += int(untried[index] > 0.0)
    if classes > 2 and rows <= (_MOST_IN_A_FOREST if params.tried_columns else _MOST_VALUES_FOR_EVERY_SUBSET):
        return _try_every_subset(params, table, rows, whole, magnitude)

    to_beat = -inf
    for _ in range(min(classes, _MOST_CLASS_ORDERINGS) if classes > 2 else 1):
        heaviest = 0
        for index in range(len(known)):
            if untried[index] > untried[heaviest] + WEIGHT_SLACK:
                heaviest = index
        untried[heaviest] = -1.0
        for row in range(rows):
            table.keys[row] = table.sums[row, heaviest] / weight_of(
                params.criterion, table.sums[row], len(known)
            )
        sort_rows(table.keys, table.order, rows)
        last, to_beat, _cuts = best_cut(
            params.criterion, table, rows, params.min_leaf, whole, to_beat, magnitude
        )
        if last >= 0:
            for index in range(rows):
                table.group[table.order[index]] = int(index > last)
    if to_beat == -inf:
        return 0
    for row in range(rows - 1, -1, -1):  # the first value names the first branch
        table.group[row] ^= table.group[0]
    return 2


@kernel
def _try_every_subset(
    params: SplitParams, table: CountTable, rows: int, whole: float, magnitude: float
) -> int:
    """In Gray-code order, so that each subset differs from the one before by one value."""
    known, moved, width = table.vectors[KNOWN], table.vectors[LEFT], table.sums.shape[1]
    weight = weight_of(params.criterion, known, width)
    for index in range(width):
        moved[index] = 0.0
    best, to_beat, least = 0, -inf, max(params.min_leaf - WEIGHT_SLACK, 0.0)
    for step in range(1, 1 << (rows - 1)):
        subset, changed = step ^ (step >> 1), lowest_bit(step)
        sign = 1.0 if subset >> changed & 1 else -1.0
        for index in range(width):
            moved[index] += sign * table.sums[changed + 1, index]
        moved_weight = weight_of(params.criterion, moved, width)
        if min(moved_weight, weight - moved_weight) > least:
            gain = two_purities(params.criterion, table.vectors, width, moved_weight, weight) - whole
            if gain > to_beat:
                best, to_beat = subset, just_above(gain, magnitude)
    for row in range(rows):
        table.group[row] = best << 1 >> row & 1
    return 2 if best else 0


@kernel
def best_group_for_missing(criterion: int, table: CountTable, groups: int, missing_weight: float) -> int:
    """The group whose purity gains most by the rows with missing values."""
    joined, scale, width = table.vectors[LEFT], table.vectors[SCALE], table.sums.shape[1]
    best, best_change = 0, -inf
    for group in range(groups):
        sums = table.group_sums[group]
        weight = weight_of(criterion, sums, width)
        for index in range(width):
            joined[index] = sums[index] + table.vectors[MISSING, index]
        change = purity(criterion, joined, width, weight + missing_weight, scale)
        change -= purity(criterion, sums, width, weight, scale)
        if change > best_change:
            best, best_change = group, change
    return best
