"""The runs of `class_scan`: finding them in a list, and the purity at each end, eight runs at a time."""

from math import inf
from typing import Any

import numpy as np

from ruletree.compiling import count_bits, inlined_kernel, kernel, unsigned
from ruletree.lanes import (
    LANES,
    as_floats,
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
from ruletree.learn.memory.columns import class_of, row_of
from ruletree.learn.memory.workspace import ScanArrays
from ruletree.learn.splitting.criteria import (
    ENTROPY,
    GINI,
    n_log_n_by_lane,
)

# The rows of `ScanArrays.runs`. A side's purity is made of a term for each class.
(
    FIRST_PURITY,  # of both sides together, at the run's first cut
    LAST_PURITY,
    LEFT_TERMS,  # those of the other classes, summed
    RIGHT_TERMS,
    ON_LEFT,  # the weight left of the run's last cut
    COMMON_LEFT,  # the commonest class's part of that
    MOVED,  # the weight of the item that ends the run
    OWN_LEFT,  # its class's weight before it
    OWN_KNOWN,  # and in all
) = range(9)

_LEAST_SIDE = 1e-9  # of the weight; a lighter side's sums of squares are lost in rounding
# For each byte, the places of its set bits.
_SET_BITS = np.argsort(~np.arange(256)[:, None] >> np.arange(LANES) & 1, axis=1, kind="stable").ravel()


@kernel
def find_runs(
    items: Any, weights: Any, common: int, cut: int, last: int, on_left: float, scan: ScanArrays
) -> int:
    """Those from `cut` on that fit. A run's cuts are above `ends[run]`, up to `ends[run + 1]`."""
    ends, lefts = scan.ends, scan.runs[ON_LEFT]
    ends[0], count, room = cut - 1, 0, len(ends) - 3 * LANES
    while not len(weights) and cut + LANES <= last and count < room:
        others = mask_bits(class_of(load(items, cut)) == common) ^ 0xFF
        store(ends, count + 1, load(_SET_BITS, LANES * others) + cut)
        count, cut = count + count_bits(others), cut + LANES
    while cut < last and count < room:
        item = items[unsigned(cut)]
        ends[unsigned(count + 1)], lefts[unsigned(count)] = cut, on_left
        on_left += weights[row_of(item)] if len(weights) else 0.0
        count, cut = count + int(class_of(item) != common), cut + 1
    ends[unsigned(count + 1)], lefts[unsigned(count)] = last, on_left
    return count + int(cut == last)


@kernel
def move_others(items: Any, weights: Any, count: int, scan: ScanArrays) -> None:
    """Move the item that ends each run to the left, noting its class's weights."""
    known, left, ends, runs = scan.known, scan.left, scan.ends, scan.runs
    for run in range(count):
        item = items[unsigned(ends[run + 1])]
        label, moved = class_of(item), weights[row_of(item)] if len(weights) else 1.0
        runs[OWN_LEFT, run], runs[OWN_KNOWN, run] = left[label], known[label]
        left[label] += moved
        if len(weights):
            runs[MOVED, run] = moved


@kernel
def judge_runs(
    criterion: int,
    weighted: bool,
    count: int,
    terms: Any,
    common: Any,
    on_left: float,
    weight: float,
    scan: ScanArrays,
) -> None:
    """Fill in the purities, eight runs at a time. The other arguments hold at the first run's first cut."""
    if criterion == GINI:  # a constant spares the loop its tests
        _judge_by(GINI, weighted, count, terms, common, on_left, weight, scan)
    else:
        _judge_by(criterion, weighted, count, terms, common, on_left, weight, scan)


@inlined_kernel
def _judge_by(
    criterion: int,
    weighted: bool,
    count: int,
    terms: Any,
    common: Any,
    first_left: float,
    weight: float,
    scan: ScanArrays,
) -> None:
    runs, in_all, others = scan.runs, splat(common[1]), splat(first_left - common[0])
    left_terms, right_terms = splat(terms[0]), splat(terms[1])
    for start in range(0, count, LANES):
        if weighted:
            moved, on_left = load(runs[MOVED], start), load(runs[ON_LEFT], start)
            earlier = running_sum(moved) - moved
        else:
            moved, on_left = splat(1.0), as_floats(load(scan.ends, start + 1))
            earlier = as_floats(lane_numbers())
        part, others = on_left - others - earlier, others + lane(earlier + moved, LANES - 1)
        store(runs[COMMON_LEFT], start, part)

        before, own = load(runs[OWN_LEFT], start), load(runs[OWN_KNOWN], start)
        left_step = terms_of(criterion, before + moved, own, weight) - terms_of(
            criterion, before, own, weight
        )
        rest = own - before
        right_step = terms_of(criterion, rest - moved, own, weight) - terms_of(criterion, rest, own, weight)
        left_after, right_after = left_terms + running_sum(left_step), right_terms + running_sum(right_step)
        store(runs[LEFT_TERMS], start, left_after - left_step)
        store(runs[RIGHT_TERMS], start, right_after - right_step)
        left_terms, right_terms = splat(lane(left_after, LANES - 1)), splat(lane(right_after, LANES - 1))

        left_after = left_after + terms_of(criterion, part, in_all, weight)
        right_after = right_after + terms_of(criterion, in_all - part, in_all, weight)
        ending = _purities(criterion, left_after - left_step, right_after - right_step, on_left, weight)
        store(runs[LAST_PURITY], start, ending)
        following = _purities(criterion, left_after, right_after, on_left + moved, weight)
        store(runs[FIRST_PURITY], start + 1, following)


@inlined_kernel
def terms_of(criterion: int, parts: Any, known: Any, weight: float) -> Any:
    """For these `parts` of the `known` weights of classes."""
    if criterion == ENTROPY:
        return n_log_n_by_lane(parts)
    return parts * parts if criterion == GINI else parts * parts * weight / select(known > 0.0, known, 1.0)


@inlined_kernel
def _purities(criterion: int, left_terms: Any, right_terms: Any, on_left: Any, weight: float) -> Any:
    """Of both sides together."""
    on_right = weight - on_left
    if criterion == ENTROPY:
        return left_terms + right_terms - n_log_n_by_lane(on_left) - n_log_n_by_lane(on_right)
    sides = select(
        (on_left > _LEAST_SIDE * weight) & (on_right > _LEAST_SIDE * weight), on_left * on_right, inf
    )
    return (left_terms * on_right + right_terms * on_left) / sides


@inlined_kernel
def highest_purity(runs: Any, count: int) -> float:
    store(runs[FIRST_PURITY], count, splat(-inf))
    store(runs[LAST_PURITY], count, splat(-inf))
    highest = splat(-inf)
    for start in range(0, count, LANES):
        highest = maximum(highest, maximum(load(runs[FIRST_PURITY], start), load(runs[LAST_PURITY], start)))
    return largest(highest)
