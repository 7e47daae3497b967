"""Stopping rules and attribute selection: whether a node is split, and on which column."""

from math import inf, log2
from typing import Any

import numpy as np

from ruletree.compiling import inlined_kernel, kernel
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.criteria import MSE, WEIGHT_SLACK, just_above, magnitude_of, n_log_n, weight_of
from ruletree.model.trace import Stop, Verdict

# Kernels read plain numbers.
ELIGIBLE, CHOSEN, TIED = int(Verdict.ELIGIBLE), int(Verdict.CHOSEN), int(Verdict.TIED)
ONE_VALUE, TOO_SMALL = int(Verdict.ONE_VALUE), int(Verdict.TOO_SMALL)
NO_GAIN, BELOW_AVERAGE = int(Verdict.NO_GAIN), int(Verdict.BELOW_AVERAGE)
NOT_SIGNIFICANT, BELOW_MIN_GAIN = int(Verdict.NOT_SIGNIFICANT), int(Verdict.BELOW_MIN_GAIN)
GO_ON, _EMPTY, _PURE = int(Stop.NONE), int(Stop.EMPTY), int(Stop.PURE)
_TOO_LIGHT, _TOO_DEEP = int(Stop.TOO_SMALL), int(Stop.DEPTH)

SPREAD = -1
NO_COLUMN = -1
_MOST_NEEDED_PER_SIDE = 25.0
_COLUMN_NAME_SHARE = 0.9

# A column's best split at a node. Its fields mean what `trace.Candidate`'s do.
SPLIT_RECORD = np.dtype(
    [
        ("gain", "f8"),
        ("penalty", "f8"),
        ("split_info", "f8"),
        ("score", "f8"),
        ("least_side", "f8"),
        ("low", "f8"),  # the values on each side of a threshold
        ("high", "f8"),
        ("span", "f8"),  # from the least known value to the largest
        ("position", "i8"),  # of the cut in an attribute list
        ("cuts", "i8"),
        ("groups", "i4"),  # the branches that have rows
        ("missing_group", "i4"),  # or SPREAD
        ("verdict", "i8"),
    ]
)


@inlined_kernel
def stop_reason(params: SplitParams, summary: Any, depth: int) -> int:
    weight = weight_of(params.criterion, summary, len(summary))
    if weight <= 0.0:
        return _EMPTY
    if _is_pure(params.criterion, summary):
        return _PURE
    if weight < params.min_split - WEIGHT_SLACK:
        return _TOO_LIGHT
    return _TOO_DEEP if depth >= params.max_depth else GO_ON


@inlined_kernel
def _is_pure(criterion: int, summary: Any) -> bool:
    if criterion == MSE:
        return summary[2] <= 0.0
    classes = 0
    for label in range(len(summary)):
        classes += int(summary[label] > 0.0)
    return classes == 1


@inlined_kernel
def least_side(params: SplitParams, known_weight: float) -> float:
    """The weight that each side of a threshold needs."""
    return max(params.min_leaf, min(_MOST_NEEDED_PER_SIDE, params.side_share * known_weight))


@inlined_kernel
def record_split(
    params: SplitParams, best_split: Any, total_gain: float, branch_logs: float, known: float, missing: float
) -> None:
    """Fill in a split record from its gain and its branches' Σ w·log w, both still times the weight."""
    weight = known + missing
    best_split["verdict"] = ELIGIBLE
    best_split["gain"] = max(total_gain, 0.0) / weight
    if params.by_ratio:
        if params.missing_in_split_info:
            best_split["split_info"] = (n_log_n(weight) - branch_logs - n_log_n(missing)) / weight
        else:
            best_split["split_info"] = (n_log_n(known) - branch_logs) / known
    score_split(params, best_split, weight)


@inlined_kernel
def score_split(params: SplitParams, best_split: Any, weight: float) -> None:
    """Set the penalty for a threshold's choice among `cuts`, and the score."""
    penalty = 0.0
    if params.penalise_thresholds and best_split["cuts"] > 0:
        choices = float(best_split["cuts"])
        if params.penalise_by_spacing and 0.0 < best_split["span"] < inf:
            choices = min(choices, best_split["span"] / (best_split["high"] - best_split["low"]))
        penalty = log2(choices) / weight
    charge(params, best_split, penalty)


@inlined_kernel
def charge(params: SplitParams, best_split: Any, penalty: float) -> None:
    best_split["penalty"], best_split["score"] = penalty, best_split["gain"] - penalty
    if params.by_ratio:
        best_split["score"] = (
            best_split["score"] / best_split["split_info"] if best_split["split_info"] > 0.0 else 0.0
        )


@kernel
def choose(
    params: SplitParams, layout: Any, columns: Any, best_splits: Any, summary: Any
) -> tuple[int, float]:
    """The winner among `columns`, earlier ones winning ties, and the average gain. Sets each verdict."""
    weight = weight_of(params.criterion, summary, len(summary))
    magnitude = 1.0 if params.by_test else magnitude_of(params.criterion, summary) / weight
    nothing = just_above(0.0, magnitude)
    total, counted = 0.0, 0
    for column in columns:
        best_split = best_splits[column]
        if best_split["verdict"] == ELIGIBLE:
            net_gain = best_split["gain"] - best_split["penalty"]
            fruitless = params.needs_gain and net_gain <= nothing
            if fruitless:
                best_split["verdict"] = NO_GAIN
            # In C4.5 a category that gains nothing still lowers the average; a threshold does not.
            if layout[column]["in_average"] and not (fruitless and best_split["cuts"] > 0):
                total += net_gain
                counted += 1
    average = total / counted if counted else inf
    if params.average_faded > 0.0 and counted:
        average += params.average_faded * (_COLUMN_NAME_SHARE * log2(counted) / weight - average)

    winner, to_beat = NO_COLUMN, -inf
    for column in columns:
        best_split = best_splits[column]
        if best_split["verdict"] == ELIGIBLE:
            net_gain = just_above(best_split["gain"] - best_split["penalty"], magnitude)
            if params.by_ratio and net_gain < average - params.average_slack:
                best_split["verdict"] = BELOW_AVERAGE
            elif best_split["score"] > to_beat:
                winner, to_beat = column, just_above(best_split["score"], magnitude)
    if winner != NO_COLUMN and just_above(best_splits[winner]["score"], magnitude) < params.min_gain:
        winner = NO_COLUMN
        for column in columns:
            if best_splits[column]["verdict"] == ELIGIBLE:
                best_splits[column]["verdict"] = BELOW_MIN_GAIN
    if winner != NO_COLUMN:
        best = best_splits[winner]["score"]
        for column in columns:
            best_split = best_splits[column]
            if best_split["verdict"] == ELIGIBLE and just_above(best_split["score"], magnitude) >= best:
                best_split["verdict"] = CHOSEN if column == winner else TIED
    return winner, average
