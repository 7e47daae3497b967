"""Exact threshold search: one pass over a sorted attribute list, updating the criterion incrementally.

Each scan returns the last item left of the best cut (or -1), that cut's gain times the weight, the weight
on its left, and the number of admissible cuts. A cut must exceed `to_beat`.

A row can raise the gain by only so much, so the scans of whole rows leap over cuts that cannot catch up.
"""

from math import log
from typing import Any

from ruletree.compiling import inlined_kernel, kernel, unsigned
from ruletree.learn.memory.columns import class_of, rank_of, row_of
from ruletree.learn.splitting.criteria import ENTROPY, just_above, n_log_n, scale_classes

_LN_2 = log(2)
_SHORTEST_LEAP = 10
_STRETCH = 64
_FIELD_BITS = 15
_FIELD_MASK = (1 << _FIELD_BITS) - 1


@inlined_kernel
def _differ(items: Any, index: int) -> bool:
    return rank_of(items[unsigned(index)]) != rank_of(items[unsigned(index + 1)])


@kernel
def count_cuts(items: Any, least: int) -> int:
    cuts = 0
    for index in range(least - 1, len(items) - least):
        cuts += int(_differ(items, index))
    return cuts


@inlined_kernel
def _leap(items: Any, left: Any) -> None:
    """Move `items` left without looking at their cuts."""
    if len(left) == 2:  # a plain sum is vectorised
        second = 0
        for index in range(len(items)):
            second += items[index] & 1
        left[0], left[1] = left[0] + len(items) - second, left[1] + second
    elif len(left) <= 4 and len(items) <= _FIELD_MASK:  # and so is one with a field of bits for each class
        fields = 0
        for index in range(len(items)):
            fields += 1 << _FIELD_BITS * (items[index] & 3)
        for label in range(len(left)):
            left[label] += fields >> _FIELD_BITS * label & _FIELD_MASK
    else:
        for index in range(len(items)):
            left[class_of(items[index])] += 1


@kernel
def scan_whole_gini(items: Any, known: Any, left: Any, least: int, to_beat: float, magnitude: float) -> Any:
    """For rows of weight 1. Sums of squared counts are exact, and are compared by cross-multiplying."""
    left_squares, right_squares = 0, 0
    for label in range(len(known)):
        left[label] = 0
        right_squares += int(known[label]) ** 2
    size, stop = float(len(items)), len(items) - least
    whole = right_squares / size
    best, best_gain, bar, start = -1, 0.0, whole + max(to_beat, -1.0), 0
    while start < stop:
        # One row raises the gain by less than 2.
        leap = int((bar - left_squares / max(start, 1) - right_squares / (size - start)) / 2)
        if leap >= _SHORTEST_LEAP + len(known):
            if start + leap >= stop:
                break
            _leap(items[start : start + leap], left)
            start, left_squares, right_squares = start + leap, 0, 0
            for label in range(len(known)):
                left_squares += left[label] ** 2
                right_squares += (known[label] - left[label]) ** 2
            continue
        on_left, stretch = float(start), items[start : min(start + _STRETCH, stop)]
        for step in range(len(stretch)):
            label = class_of(stretch[step])
            count = left[label]
            left[label] = count + 1
            left_squares += 2 * count + 1
            right_squares -= 2 * (known[label] - count) - 1
            on_left += 1.0
            on_right = size - on_left
            crossed = left_squares * on_right + right_squares * on_left
            if crossed > bar * on_left * on_right and _differ(items, start + step) and on_left >= least:
                best, best_gain = start + step, crossed / (on_left * on_right) - whole
                bar = whole + just_above(best_gain, magnitude)
        start += _STRETCH
    return best, best_gain, best + 1.0, 0


@kernel
def scan_whole_entropy(
    items: Any, known: Any, left: Any, logs: Any, unit: float, least: int, to_beat: float, magnitude: float
) -> Any:
    """For rows of weight 1, with n·log n looked up in fixed point."""
    for label in range(len(known)):
        left[label] = 0
    size, stop = len(items), len(items) - least
    classes_part = logs[size]
    # One row raises the gain by no more than the last step of n·log n.
    rows_per_gain = 1.0 / (logs[size] - logs[size - 1] + 8)
    best, best_gain, bar, start = -1, 0.0, int(max(to_beat, -1.0) / unit), 0
    while start < stop:
        leap = int((bar - classes_part + logs[start] + logs[size - start]) * rows_per_gain)
        if leap >= _SHORTEST_LEAP + len(known):
            if start + leap >= stop:
                break
            _leap(items[start : start + leap], left)
            start, classes_part = start + leap, logs[size]
            for label in range(len(known)):
                classes_part += logs[left[label]] + logs[known[label] - left[label]] - logs[known[label]]
            continue
        for index in range(start, min(start + _STRETCH, stop)):
            label = class_of(items[unsigned(index)])
            count = left[label]
            left[label] = count + 1
            rest = known[label] - count
            classes_part += logs[unsigned(count + 1)] - logs[unsigned(count)]
            classes_part += logs[unsigned(rest - 1)] - logs[unsigned(rest)]
            gain = classes_part - logs[unsigned(index + 1)] - logs[unsigned(size - index - 1)]
            if gain > bar and _differ(items, index) and index + 1 >= least:
                best, best_gain = index, gain * unit
                bar = int(just_above(best_gain, magnitude) / unit)
        start += _STRETCH
    return best, best_gain, best + 1.0, 0


@kernel
def scan_weighted_classes(
    criterion: int,
    items: Any,
    weights: Any,
    vectors: Any,
    weight: float,
    least: float,
    to_beat: float,
    magnitude: float,
) -> Any:
    """`vectors[0]` holds the class weights. Chi-square bounds entropy's gain, which saves logarithms."""
    known, left, scale, logs, logs_at = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    scale_classes(criterion, known, weight, scale)
    left_squares, right_squares, all_logs = 0.0, 0.0, 0.0
    for label in range(len(known)):
        left[label] = logs_at[label] = 0.0
        right_squares += known[label] * known[label] * scale[label]
        if criterion == ENTROPY:
            logs[label] = n_log_n(known[label])
            all_logs += logs[label]
    whole, to_squares = right_squares / weight, _LN_2 if criterion == ENTROPY else 1.0
    entropy = n_log_n(weight) - all_logs if criterion == ENTROPY else 0.0

    best, best_gain, best_left, cuts, on_left, logged = -1, 0.0, 0.0, 0, 0.0, 0
    for index in range(len(items) - 1):
        label, moved = class_of(items[index]), weights[row_of(items[index])]
        before = left[label]
        left[label] = before + moved
        left_squares += moved * scale[label] * (2.0 * before + moved)
        right_squares -= moved * scale[label] * (2.0 * (known[label] - before) - moved)
        on_left += moved
        on_right = weight - on_left
        admissible = _differ(items, index) & (on_left > least) & (on_right > least)
        cuts += int(admissible)
        crossed = left_squares * on_right + right_squares * on_left
        if not admissible & (crossed > (whole + to_beat * to_squares) * on_left * on_right):
            continue
        if criterion == ENTROPY:
            # Bring the logarithms up to date: by class, or by the items since, whichever are fewer.
            by_class = len(known) <= index - logged
            for step in range(len(known) if by_class else index + 1 - logged):
                label = step if by_class else class_of(items[unsigned(logged + step)])
                if logs_at[label] != left[label]:
                    fresh = n_log_n(left[label]) + n_log_n(known[label] - left[label])
                    all_logs += fresh - logs[label]
                    logs[label], logs_at[label] = fresh, left[label]
            logged = index + 1
            gain = entropy + all_logs - n_log_n(on_left) - n_log_n(on_right)
        else:
            gain = crossed / (on_left * on_right) - whole
        if gain > to_beat:
            best, best_gain, best_left, to_beat = index, gain, on_left, just_above(gain, magnitude)
    return best, best_gain, best_left, cuts


@kernel
def scan_errors(
    items: Any, weights: Any, vectors: Any, weight: float, least: float, to_beat: float, magnitude: float
) -> Any:
    """For the misclassification error. `vectors[0]` holds the class weights; no `weights` means all are 1."""
    known, left, whole = vectors[0], vectors[1], 0.0
    for label in range(len(known)):
        left[label], whole = 0.0, max(whole, known[label])
    best, best_gain, best_left, on_left, most_left = -1, 0.0, 0.0, 0.0, 0.0
    for index in range(len(items) - 1):
        label, moved = class_of(items[index]), weights[row_of(items[index])] if len(weights) else 1.0
        left[label] += moved
        on_left, most_left = on_left + moved, max(most_left, left[label])
        if _differ(items, index) and min(on_left, weight - on_left) > least:
            most_right = 0.0
            for other in range(len(known)):
                most_right = max(most_right, known[other] - left[other])
            gain = most_left + most_right - whole
            if gain > to_beat:
                best, best_gain, best_left, to_beat = index, gain, on_left, just_above(gain, magnitude)
    return best, best_gain, best_left, 0


@kernel
def scan_numbers(
    items: Any,
    weights: Any,
    moments: Any,
    weight: float,
    moment: float,
    least: float,
    to_beat: float,
    magnitude: float,
) -> Any:
    """For a regression. `moments` are weight times centred target; no `weights` means that all are 1."""
    mean = moment / weight
    best, best_gain, best_left, on_left, left_moment = -1, 0.0, 0.0, 0.0, 0.0
    bar = to_beat / weight
    for index in range(len(items) - 1):
        row = row_of(items[index])
        on_left += weights[row] if len(weights) else 1.0
        left_moment += moments[row]
        excess, on_right = left_moment - mean * on_left, weight - on_left
        if (
            excess * excess > bar * on_left * on_right
            and _differ(items, index)
            and min(on_left, on_right) > least
        ):
            best, best_gain, best_left = index, excess * excess * weight / (on_left * on_right), on_left
            bar = just_above(best_gain, magnitude) / weight
    return best, best_gain, best_left, 0
