"""Two-way split search: the best of the candidates in `CountTable.left`, judged eight at a time."""

from math import inf
from typing import Any

from ruletree.compiling import count_bits, inlined_kernel, kernel, lowest_bit, unsigned
from ruletree.lanes import (
    LANES,
    lane,
    lane_numbers,
    largest,
    load,
    mask_bits,
    maximum,
    running_sum,
    select,
    splat,
    store,
)
from ruletree.learn.splitting.count_table import KNOWN, SCALE, CountTable
from ruletree.learn.splitting.criteria import WEIGHT_SLACK, just_below, purities


@inlined_kernel
def sum_from_left(table: CountTable, rows: int) -> None:
    """Make the cut after each row a candidate, and fill in the KNOWN totals."""
    for index in range(len(table.sums)):
        sums, left, before = table.sums[index], table.left[index], splat(0.0)
        for start in range(0, rows, LANES):
            within = running_sum(load(sums, start))
            store(left, start, before + within)
            before = before + lane(within, LANES - 1)
        table.vectors[KNOWN, index] = left[unsigned(rows - 1)]


@kernel
def best_cut(
    criterion: int,
    table: CountTable,
    candidates: int,
    least: float,
    whole: float,
    to_beat: float,
    magnitude: float,
) -> tuple[int, float, int]:
    """The first of the best candidates (or -1), its gain times the weight, and how many were admissible.

    Each side needs the weight `least`, and the gain must exceed `to_beat`. `whole` is the node's purity.
    """
    known, scale, least = table.vectors[KNOWN], table.vectors[SCALE], max(least - WEIGHT_SLACK, 0.0)
    highest, admissible = splat(-inf), 0
    for start in range(0, candidates, LANES):
        on_left, left_purity = purities(criterion, table.left, start, known, scale, False)
        on_right, right_purity = purities(criterion, table.left, start, known, scale, True)
        is_admissible = (on_left > least) & (on_right > least) & (lane_numbers() < candidates - start)
        gains = select(is_admissible, left_purity + right_purity - whole, -inf)
        store(table.gains, start, gains)
        highest = maximum(highest, gains)
        admissible += count_bits(mask_bits(is_admissible))
    if not mask_bits(highest > to_beat):
        return -1, 0.0, admissible
    best = first_reaching(table.gains, just_below(largest(highest), magnitude))
    return best, table.gains[unsigned(best)], admissible


@inlined_kernel
def first_reaching(gains: Any, least: float) -> int:
    start = 0
    while not mask_bits(load(gains, start) >= least):
        start += LANES
    return start + lowest_bit(mask_bits(load(gains, start) >= least))
