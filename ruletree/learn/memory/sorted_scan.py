"""Exact threshold search: one pass over a sorted attribute list, updating the criterion incrementally.

A *cut* is the number of items on its left. Each scan judges those from `first` to `last` that lie between
different values. It returns the best (or 0), its gain times the weight, which must exceed `to_beat`, and the
weight on its left. `weights` are by row, and empty if all are 1. `class_scan` and `entropy_scan` have others.
"""

from typing import Any

from ruletree.compiling import count_bits, inlined_kernel, kernel, unsigned
from ruletree.lanes import LANES, load, mask_bits
from ruletree.learn.memory.columns import class_of, differ, rank_of, row_of
from ruletree.learn.memory.workspace import ScanArrays
from ruletree.learn.splitting.criteria import just_above


@inlined_kernel
def outermost_cuts(items: Any, weights: Any, least: float) -> tuple[int, int]:
    """The first and the last cut that leave more than the weight `least` on each side."""
    if not len(weights):
        return int(least) + 1, len(items) - int(least) - 1
    first, last, on_left, on_right = 0, len(items), 0.0, 0.0
    while on_left <= least and first < len(items):
        on_left, first = on_left + weights[row_of(items[unsigned(first)])], first + 1
    while on_right <= least and last > 0:
        on_right, last = on_right + weights[row_of(items[unsigned(last - 1)])], last - 1
    return first, last


@inlined_kernel
def count_cuts(items: Any, first: int, last: int) -> int:
    cuts, rest = 0, last + 1 - (last + 1 - first) % LANES
    for cut in range(first, rest, LANES):
        cuts += count_bits(mask_bits(rank_of(load(items, cut - 1)) < rank_of(load(items, cut))))
    for cut in range(rest, last + 1):
        cuts += int(differ(items, cut))
    return cuts


@inlined_kernel
def start_whole_counts(classes: Any, scan: ScanArrays) -> tuple[Any, Any]:
    """Each class's rows left of the cut, which are none yet, and its known rows, as integers."""
    left, known = scan.whole_counts[0], scan.whole_counts[1]
    for label in classes:
        left[unsigned(label)], known[unsigned(label)] = 0, int(scan.known[unsigned(label)])
    return left, known


@kernel
def scan_whole_gini(
    items: Any, classes: Any, scan: ScanArrays, first: int, last: int, to_beat: float, magnitude: float
) -> tuple[int, float, float]:
    """For a few whole rows, where the simplest loop is the quickest. It compares by cross-multiplying."""
    left, known = start_whole_counts(classes, scan)
    size, left_squares, right_squares = len(items), 0, 0
    for label in classes:
        right_squares += known[unsigned(label)] ** 2
    whole = right_squares / size
    best, best_gain, bar = 0, 0.0, whole + to_beat
    for cut in range(1, last + 1):
        label = class_of(items[unsigned(cut - 1)])
        left[label] += 1
        left_squares += 2 * left[label] - 1
        right_squares -= 2 * (known[label] - left[label]) + 1
        crossed, sides = left_squares * (size - cut) + right_squares * cut, cut * (size - cut)
        if crossed > bar * sides and cut >= first and differ(items, cut):
            best, best_gain = cut, crossed / sides - whole
            bar = whole + just_above(best_gain, magnitude)
    return best, best_gain, float(best)


@kernel
def scan_errors(
    items: Any,
    weights: Any,
    classes: Any,
    scan: ScanArrays,
    first: int,
    last: int,
    to_beat: float,
    magnitude: float,
) -> tuple[int, float, float]:
    """For the misclassification error."""
    known, left, whole = scan.known, scan.left, 0.0
    for label in classes:
        left[label], whole = 0.0, max(whole, known[label])
    best, best_gain, best_left, on_left, most_left = 0, 0.0, 0.0, 0.0, 0.0
    for cut in range(1, last + 1):
        moved = weights[row_of(items[cut - 1])] if len(weights) else 1.0
        left[class_of(items[cut - 1])] += moved
        on_left, most_left = on_left + moved, max(most_left, left[class_of(items[cut - 1])])
        if cut >= first and differ(items, cut):
            most_right = 0.0
            for label in classes:
                most_right = max(most_right, known[label] - left[label])
            gain = most_left + most_right - whole
            if gain > to_beat:
                best, best_gain, best_left, to_beat = cut, gain, on_left, just_above(gain, magnitude)
    return best, best_gain, best_left


@kernel
def scan_numbers(
    items: Any,
    weights: Any,
    moments: Any,
    weight: float,
    moment: float,
    first: int,
    last: int,
    to_beat: float,
    magnitude: float,
) -> tuple[int, float, float]:
    """For a regression. `moments` are weight times centred target."""
    mean, bar = moment / weight, to_beat / weight
    best, best_gain, best_left, on_left, left_moment = 0, 0.0, 0.0, 0.0, 0.0
    for index in range(last):
        row = row_of(items[index])
        on_left += weights[row] if len(weights) else 1.0
        left_moment += moments[row]
        excess, sides = left_moment - mean * on_left, on_left * (weight - on_left)
        if sides > 0.0 and excess * excess > bar * sides and index + 1 >= first and differ(items, index + 1):
            best, best_gain, best_left = index + 1, excess * excess * weight / sides, on_left
            bar = just_above(best_gain, magnitude) / weight
    return best, best_gain, best_left
