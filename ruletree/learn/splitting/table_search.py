"""Split search on a count table: thresholds, multiway splits and category subsets, for every source."""

from math import inf
from typing import Any

from ruletree.compiling import count_bits, inlined_kernel, kernel, unsigned
from ruletree.lanes import LANES, lane_numbers, mask_bits, select, splat, total
from ruletree.learn.plan import SplitParams
from ruletree.learn.recipe import Shape
from ruletree.learn.splitting.best_split import ONE_VALUE, SPREAD, TOO_SMALL, least_side, record_split
from ruletree.learn.splitting.count_table import KNOWN, MISSING, SCALE, SPARE, CountTable, sum_groups
from ruletree.learn.splitting.criteria import (
    WEIGHT_SLACK,
    n_log_n,
    n_log_n_by_lane,
    purities,
    purity,
    scale_classes,
    weight_of,
)
from ruletree.learn.splitting.cut_search import best_cut, sum_from_left
from ruletree.learn.splitting.merging.by_gain import merge_by_gain
from ruletree.learn.splitting.merging.by_test import merge_by_test
from ruletree.learn.splitting.subset_search import best_subset

THRESHOLD, PER_VALUE, TWO_SUBSETS = int(Shape.THRESHOLD), int(Shape.PER_VALUE), int(Shape.TWO_SUBSETS)
MERGED, MERGED_NEIGHBOURS = int(Shape.MERGED), int(Shape.MERGED_NEIGHBOURS)
TWO_RUNS = int(Shape.TWO_RUNS)


@inlined_kernel
def search_table(
    params: SplitParams,
    shape: int,
    table: CountTable,
    rows: int,
    magnitude: float,
    to_beat: float,
    best_split: Any,
) -> None:
    """Fill in `best_split` and, but for a threshold, `table.group`. A split in two must gain `to_beat`."""
    best_split["verdict"], best_split["cuts"], best_split["missing_group"] = ONE_VALUE, 0, SPREAD
    if params.by_test:
        merge_by_test(params, shape == MERGED_NEIGHBOURS, table, rows, magnitude, best_split)
        return
    if rows < 2:
        return
    criterion, width = params.criterion, len(table.sums)
    known, missing, scale = table.vectors[KNOWN], table.vectors[MISSING], table.vectors[SCALE]
    sum_from_left(table, rows)
    weight, missing_weight = weight_of(criterion, known, width), weight_of(criterion, missing, width)
    scale_classes(criterion, known, weight, scale)
    whole = purity(criterion, known, width, weight, scale)

    best_split["verdict"] = TOO_SMALL
    if shape in (MERGED, MERGED_NEIGHBOURS):
        merge_by_gain(params, shape == MERGED_NEIGHBOURS, table, rows, whole, magnitude, best_split)
        return
    groups, branch_logs, places_missing = 2, 0.0, missing_weight > 0.0 and not params.spread_missing
    if shape == PER_VALUE:
        groups, (gain, branch_logs) = rows, _branch_per_value(params, table, rows, whole)
    elif shape == TWO_SUBSETS:
        gain = best_subset(params, table, rows, whole, to_beat, magnitude)
    else:
        best_split["least_side"] = least_side(params, weight)
        gain = _best_threshold(params, table, rows, whole, to_beat, magnitude, best_split)
        for row in range(rows if shape == TWO_RUNS and gain > -inf else 0):
            table.group[row] = int(table.values[row] > best_split["low"])
    if gain == -inf:
        return

    if shape != THRESHOLD and (places_missing or (params.by_ratio and shape != PER_VALUE)):
        sum_groups(table, rows, groups)
    if params.by_ratio and shape != PER_VALUE:
        on_left = weight_of(criterion, table.group_sums[0], width)
        branch_logs = n_log_n(on_left) + n_log_n(weight - on_left)
    best_split["groups"] = groups
    record_split(params, best_split, gain, branch_logs, weight, missing_weight)
    if places_missing:
        best_split["missing_group"] = best_group_for_missing(criterion, table, groups, missing_weight)


@inlined_kernel
def _best_threshold(
    params: SplitParams,
    table: CountTable,
    rows: int,
    whole: float,
    to_beat: float,
    magnitude: float,
    best_split: Any,
) -> float:
    """Its gain times the weight, or -inf. Fills in `table.group_sums`."""
    last, gain, cuts = best_cut(
        params.criterion, table, rows - 1, best_split["least_side"], whole, to_beat, magnitude
    )
    if last < 0:
        return -inf
    best_split["low"], best_split["high"] = table.values[unsigned(last)], table.values[unsigned(last + 1)]
    best_split["cuts"] = cuts
    if params.penalise_by_spacing:
        best_split["span"] = table.values[rows - 1] - table.values[0]
    for index in range(len(table.sums)):
        table.group_sums[0, index] = table.left[index, unsigned(last)]
        table.group_sums[1, index] = table.vectors[KNOWN, index] - table.left[index, unsigned(last)]
    return gain


@kernel
def _branch_per_value(params: SplitParams, table: CountTable, rows: int, whole: float) -> tuple[float, float]:
    """The gain, or -inf unless two branches are large enough, and Σ w·log w; both times the weight."""
    known, scale = table.vectors[KNOWN], table.vectors[SCALE]
    purity_sums, logs, large_enough = splat(0.0), splat(0.0), 0
    for start in range(0, rows, LANES):
        weights, own = purities(params.criterion, table.sums, start, known, scale, False)
        is_row = lane_numbers() < rows - start
        purity_sums = select(is_row, purity_sums + own, purity_sums)
        logs = select(is_row, logs + n_log_n_by_lane(weights), logs)
        large_enough += count_bits(mask_bits(is_row & (weights >= params.min_leaf - WEIGHT_SLACK)))
    for row in range(rows):
        table.group[row] = row
    gain = total(purity_sums) - whole if large_enough >= 2 else -inf
    return gain, total(logs)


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
    if layout["shape"] in (MERGED_NEIGHBOURS, TWO_RUNS):
        row = 0
        for level in range(levels):  # an absent one goes with the nearer of its neighbours
            row += int(row + 1 < rows and 2 * level > table.values[row] + table.values[row + 1])
            branch_of_level[level] = table.group[row]
        return groups
    for_absent, heaviest = groups, 0.0
    if layout["shape"] != PER_VALUE:
        if layout["shape"] == TWO_SUBSETS:
            sum_groups(table, rows, groups)
        for group in range(groups):
            weight = weight_of(criterion, table.group_sums[group], len(table.sums))
            if weight > heaviest + WEIGHT_SLACK:
                for_absent, heaviest = group, weight
    for level in range(levels):
        branch_of_level[level] = for_absent
    for row in range(rows):
        branch_of_level[int(table.values[row])] = table.group[row]
    return groups + int(for_absent == groups and rows < levels)


@inlined_kernel
def best_group_for_missing(criterion: int, table: CountTable, groups: int, missing_weight: float) -> int:
    """The group whose purity gains most by the rows with missing values."""
    joined, scale, width = table.vectors[SPARE], table.vectors[SCALE], len(table.sums)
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
