"""Exact threshold search for entropy, Gini and chi-square, over a sorted attribute list.

The items of the node's commonest class lie in *runs*, which may be empty, between those of the others. The
gain is convex along a run, so only its ends need be judged (Fayyad and Irani 1992), and a node that is nearly
pure costs little more than finding its other items. Among whole rows, the scan also leaps over the cuts that
cannot catch up with the best so far.
"""

from math import log2, sqrt
from typing import Any

from ruletree.compiling import inlined_kernel, kernel, lowest_bit, unsigned
from ruletree.lanes import (
    LANES,
    lane_numbers,
    load,
    mask_bits,
    maximum,
    select,
    splat,
    total,
)
from ruletree.learn.memory.class_runs import (
    COMMON_LEFT,
    FIRST_PURITY,
    LAST_PURITY,
    LEFT_TERMS,
    MOVED,
    ON_LEFT,
    OWN_KNOWN,
    OWN_LEFT,
    RIGHT_TERMS,
    find_runs,
    highest_purity,
    judge_runs,
    move_others,
    terms_of,
)
from ruletree.learn.memory.columns import class_of, differ, rank_of, row_of
from ruletree.learn.memory.workspace import ScanArrays
from ruletree.learn.splitting.criteria import (
    CHI2,
    ENTROPY,
    just_above,
    just_below,
    n_log_n,
)

_OTHERS_WORTH_A_LEAP = 32  # which costs about as much as judging so many
_FEWEST_PACKED_ROWS = 24
_MOST_PACKED_CLASSES = 12


@kernel
def scan_classes(
    criterion: int,
    items: Any,
    weights: Any,
    classes: Any,
    common: int,
    scan: ScanArrays,
    weight: float,
    first: int,
    last: int,
    to_beat: float,
    magnitude: float,
) -> tuple[int, float, float]:
    """See `sorted_scan`. `common` is the commonest of `classes`."""
    known, left, ends, runs = scan.known, scan.left, scan.ends, scan.runs
    for label in classes:
        left[unsigned(label)] = 0.0
    on_left, cut = _move_left(items[:first], weights, left), first
    best, best_gain, best_left, whole = 0, 0.0, 0.0, 0.0
    others = weight - known[common]
    may_leap = not len(weights) and others > 4 * _OTHERS_WORTH_A_LEAP
    while cut <= last:
        terms, all_terms = _other_terms(criterion, classes, common, scan, weight)
        own = left[unsigned(common)], known[unsigned(common)]
        if cut == first:
            whole = _purity(criterion, all_terms + _term(criterion, own[1], own[1], weight), weight)
        here = _both_purities(criterion, terms, own, on_left, weight)
        leap = _safe_leap(criterion, whole, here - whole, to_beat, on_left, weight) if may_leap else 0
        if cut + leap > last:
            break
        if leap * others >= (_OTHERS_WORTH_A_LEAP + len(classes)) * weight:
            on_left, cut = on_left + _move_left(items[cut : cut + leap], weights, left), cut + leap
            continue

        count = find_runs(items, weights, common, cut, last, on_left, scan)
        move_others(items, weights, count, scan)
        runs[FIRST_PURITY, 0] = here
        judge_runs(criterion, len(weights) > 0, count, terms, own, on_left, weight, scan)
        final, cut = unsigned(count - 1), ends[unsigned(count)] + 1
        on_left = runs[ON_LEFT, final] + runs[MOVED, final] if len(weights) else float(cut)
        left[unsigned(common)] = runs[COMMON_LEFT, final]

        # Try the highest purities first. Only equal values can keep them from being cuts.
        highest = highest_purity(runs, count) - whole
        for attempt in range(2 if highest > to_beat else 0):
            bar = to_beat if attempt else max(just_below(highest, magnitude), to_beat)
            found, gain, found_left = _best_cut_above(
                criterion, items, weights, count, own[1], weight, whole, bar, magnitude, scan
            )
            if found:
                best, best_gain, best_left, to_beat = found, gain, found_left, just_above(gain, magnitude)
                break
    return best, best_gain, best_left


@inlined_kernel
def _term(criterion: int, part: float, known: float, weight: float) -> float:
    """For `part` of the `known` weight of a class."""
    if criterion == ENTROPY:
        return n_log_n(part)
    return part * part * (weight / known if criterion == CHI2 and known > 0.0 else 1.0)


@inlined_kernel
def _purity(criterion: int, terms: float, weight: float) -> float:
    if criterion == ENTROPY:
        return terms - n_log_n(weight)
    return terms / weight if weight > 0.0 else 0.0


@inlined_kernel
def _other_terms(
    criterion: int, classes: Any, common: int, scan: ScanArrays, weight: float
) -> tuple[Any, float]:
    """The sums of the other classes' terms on the left and on the right, and for all the rows."""
    parts, totals, count = scan.runs[OWN_LEFT], scan.runs[OWN_KNOWN], 0
    for label in classes:
        parts[unsigned(count)], totals[unsigned(count)] = (
            scan.left[unsigned(label)],
            scan.known[unsigned(label)],
        )
        count += int(label != common)
    on_left = on_right = in_all = splat(0.0)
    for start in range(0, count, LANES):
        is_class = lane_numbers() < count - start
        part, known = select(is_class, load(parts, start), 0.0), select(is_class, load(totals, start), 0.0)
        on_left = on_left + terms_of(criterion, part, known, weight)
        on_right = on_right + terms_of(criterion, known - part, known, weight)
        in_all = in_all + terms_of(criterion, known, known, weight)
    return (total(on_left), total(on_right)), total(in_all)


@inlined_kernel
def _both_purities(criterion: int, terms: Any, common: Any, on_left: float, weight: float) -> float:
    """From the other classes' `terms` on each side, and the `common` one's weight on the left and in all."""
    part, known = common
    left_purity = _purity(criterion, terms[0] + _term(criterion, part, known, weight), on_left)
    right_terms = terms[1] + _term(criterion, known - part, known, weight)
    return left_purity + _purity(criterion, right_terms, weight - on_left)


@inlined_kernel
def _safe_leap(criterion: int, whole: float, gain: float, to_beat: float, on_left: float, rows: float) -> int:
    """So many whole rows cannot take the `gain` above `to_beat`."""
    if to_beat <= gain:
        return 0
    if criterion == ENTROPY:  # a row adds no more than the last step of n·log n
        return int((to_beat - gain) / (log2(rows) + 1.5))
    # Gini's gain is rows·e²/(left·right), where e is the distance of the left counts from their expected
    # values. A row adds at most `step` to e, which leaves a quadratic to solve.
    on_right, step, bar = rows - on_left, sqrt(1.0 + whole / rows), to_beat / rows
    distance = sqrt(max(gain, 0.0) * on_left * on_right / rows)
    a, b = step * step + bar, distance * step - bar * (on_right - on_left) / 2
    return int((sqrt(b * b + a * max(bar * on_left * on_right - distance * distance, 0.0)) - b) / a)


@inlined_kernel
def _move_left(items: Any, weights: Any, left: Any) -> float:
    """Returns their weight."""
    done, moved_in_all = 0, 0.0
    if not len(weights) and len(left) <= _MOST_PACKED_CLASSES and len(items) >= _FEWEST_PACKED_ROWS:
        bits = 62 // len(left)  # for each class's count, in one word
        while done + LANES <= len(items):
            words, chunk = splat(0), min(len(items) - done, (1 << bits) - 1) & -LANES
            for start in range(done, done + chunk, LANES):
                words = words + (1 << class_of(load(items, start)) * bits)
            word, done = total(words), done + chunk
            for label in range(len(left)):
                left[label] += word >> label * bits & (1 << bits) - 1
    for item in items[done:]:
        moved = weights[row_of(item)] if len(weights) else 1.0
        left[class_of(item)] += moved
        moved_in_all += moved
    return done + moved_in_all


@kernel
def _best_cut_above(
    criterion: int,
    items: Any,
    weights: Any,
    count: int,
    common_known: float,
    weight: float,
    whole: float,
    to_beat: float,
    magnitude: float,
    scan: ScanArrays,
) -> tuple[int, float, float]:
    """Where a run's end lies between equal values, the nearest cut inside the run stands in for it."""
    ends, runs = scan.ends, scan.runs
    best, best_gain, best_left = 0, 0.0, 0.0
    for start in range(0, count, LANES):
        firsts, lasts = load(runs[FIRST_PURITY], start), load(runs[LAST_PURITY], start)
        promising = mask_bits(maximum(firsts, lasts) - whole > to_beat)
        while promising:
            run, promising = unsigned(start + lowest_bit(promising)), promising & promising - 1
            low, high = ends[run] + 1, ends[run + unsigned(1)]
            if rank_of(items[unsigned(low - 1)]) == rank_of(items[unsigned(high)]):
                continue
            for end in range(2):
                gain = runs[FIRST_PURITY + end, run] - whole
                if gain <= to_beat:
                    continue
                cut = outermost = high if end else low
                while not differ(items, cut):
                    cut += 1 - 2 * end
                at_last = runs[ON_LEFT, run] if len(weights) else float(high)
                on_left = at_last if len(weights) else float(cut)
                for item in items[cut : high if len(weights) else cut]:
                    on_left -= weights[row_of(item)]
                if cut != outermost:
                    terms = runs[LEFT_TERMS, run], runs[RIGHT_TERMS, run]
                    own = runs[COMMON_LEFT, run] - (at_last - on_left), common_known
                    gain = _both_purities(criterion, terms, own, on_left, weight) - whole
                if gain > to_beat:
                    best, best_gain, best_left, to_beat = cut, gain, on_left, just_above(gain, magnitude)
    return best, best_gain, best_left
