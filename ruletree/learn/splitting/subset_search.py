"""CART's split of a count table's categories into two subsets."""

from math import inf

from ruletree.compiling import inlined_kernel, kernel, unsigned
from ruletree.lanes import LANES, lane_numbers, load, permuted, select, splat, store
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.count_table import KNOWN, UNTRIED, CountTable, sort_rows
from ruletree.learn.splitting.criteria import MSE, WEIGHT_SLACK, just_above, weights_of
from ruletree.learn.splitting.cut_search import best_cut

_MOST_VALUES_FOR_EVERY_SUBSET = 12
_MOST_IN_A_FOREST = 6  # where the many trees make up for a subset that is only nearly the best
_MOST_CLASS_ORDERINGS = 8
_LANE_BITS = LANES.bit_length() - 1


def most_subsets(rows: int) -> int:
    """The candidates that a table needs room for."""
    return 2 ** min(rows, _MOST_VALUES_FOR_EVERY_SUBSET) // 2


@kernel
def best_subset(
    params: SplitParams, table: CountTable, rows: int, whole: float, to_beat: float, magnitude: float
) -> float:
    """Fills in `table.group`, and returns the gain times the weight; -inf if none exceeds `to_beat`.

    For two classes or a number, a cut of the values sorted by their mean is best (Breiman et al.).
    """
    criterion, known, untried = params.criterion, table.vectors[KNOWN], table.vectors[UNTRIED]
    classes = 0
    for index in range(len(known)):
        untried[index] = float(index) if criterion == MSE else known[index]
        classes += int(untried[index] > 0.0)
    most_values = _MOST_IN_A_FOREST if params.tried_columns else _MOST_VALUES_FOR_EVERY_SUBSET
    tries_all = rows == 2 or (classes > 2 and rows <= most_values)

    best_gain = -inf
    for _ in range(1 if tries_all or classes <= 2 else min(classes, _MOST_CLASS_ORDERINGS)):
        candidates = _sum_subsets(table, rows) if tries_all else _sum_in_order(criterion, table, rows)
        best, gain, _cuts = best_cut(criterion, table, candidates, params.min_leaf, whole, to_beat, magnitude)
        if best < 0:
            continue
        best_gain, to_beat = gain, just_above(gain, magnitude)
        for row in range(rows):
            if tries_all:
                table.group[row] = (best ^ best >> 1) << 1 >> row & 1
            else:
                table.group[unsigned(table.order[row])] = int(row > best)
    for row in range(rows - 1 if best_gain > -inf else 0, -1, -1):  # the first value names the first branch
        table.group[row] ^= table.group[0]
    return best_gain


@inlined_kernel
def _sum_in_order(criterion: int, table: CountTable, rows: int) -> int:
    """The candidates are the cuts of the rows, ordered by their share of the heaviest class not yet tried."""
    untried, heaviest = table.vectors[UNTRIED], 0
    for index in range(len(untried)):
        if untried[index] > untried[unsigned(heaviest)] + WEIGHT_SLACK:
            heaviest = index
    untried[heaviest] = -1.0
    for start in range(0, rows, LANES):
        weights = weights_of(criterion, table.sums, start)
        store(table.keys, start, load(table.sums[heaviest], start) / select(weights > 0.0, weights, 1.0))
    sort_rows(table.keys, table.order, rows)
    for index in range(len(untried)):
        total = 0.0
        for place in range(rows - 1):
            total += table.sums[index, unsigned(table.order[place])]
            table.left[index, place] = total
    return rows - 1


@inlined_kernel
def _sum_subsets(table: CountTable, rows: int) -> int:
    """The candidates are all subsets of the rows after the first, in Gray-code order.

    That code doubles by reflection: the subsets with one more row are the earlier ones, backwards.
    """
    subsets = lane_numbers() ^ lane_numbers() >> 1
    for index in range(len(table.sums)):
        sums, left, first = table.sums[index], table.left[index], splat(0.0)
        for bit in range(_LANE_BITS):
            first = select((subsets & 1 << bit) > 0, first + sums[bit + 1], first)
        store(left, 0, first)
        for bit in range(_LANE_BITS, rows - 1):
            for start in range(0, 1 << bit, LANES):
                mirrored = permuted(load(left, (1 << bit) - LANES - start), LANES - 1 - lane_numbers())
                store(left, (1 << bit) + start, mirrored + sums[bit + 1])
    return 1 << rows - 1
