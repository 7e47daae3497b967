"""Gradient boosting (Friedman 2001) over the search's own bins: the teacher of rules that rank.

Each tree sees a random part of the rows, the columns and the thresholds, which smooths it where events are
few. A tree is a heap: the root is node 1, and the children of node n are 2n and 2n + 1.
"""

from math import exp
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import inlined_kernel, kernel, runner, unsigned

TREES = 50
DEPTH = 4
NODES = 2 << DEPTH

_LEARNING_RATE = 0.15
_RIDGE = 1.0
_MOST_STEP = 8.0
_LEAST_CURVE = 0.3  # the second derivative that a branch needs
_COLUMN_SHARE = 0.5
_THRESHOLDS = 7  # about as many are tried, besides the first and the last
_CHANCE_GAIN = 1.5  # of each further category
_DRAW, _LEAST_CHANCE = 3.0, 0.02
RANDOM_RANGE = 2**31 - 1


class Booster(NamedTuple):
    odds: NDArray[np.float64]  # [row]
    column: NDArray[np.int32]  # [tree, node]: the one that it tests
    mask: NDArray[np.int64]  # [tree, node]: the bins that go to its second child; 0 if it does not split
    leaf: NDArray[np.uint8]  # [tree, row]
    gains: NDArray[np.float64]  # [column]


class _Room(NamedTuple):
    drawn: NDArray[np.int64]  # the rows that this tree learns from
    slopes: NDArray[np.float64]  # [drawn row, 2]: the loss's first and second derivative
    sums: NDArray[np.float64]  # [node, bin, 2]: their histograms in one column
    totals: NDArray[np.float64]  # [node, 2]
    best: NDArray[np.float64]  # [node]
    order: NDArray[np.int64]  # [bin]


def boost(
    bins: NDArray[np.uint8], columns: NDArray[np.void], truth: NDArray[Any], weights: NDArray[Any], seed: int
) -> Booster:
    """`bins` is [column, row]. Its first rows have `truth`, 0 or 1, and `weights`. All are scored.

    `seed` is from 1 to below RANDOM_RANGE.
    """
    rate, count = float(np.clip(np.average(truth, weights=weights), 1e-9, 1 - 1e-9)), len(truth)
    booster = Booster(
        np.full(bins.shape[1], rate / (1 - rate)),
        np.zeros((TREES, NODES), np.int32),
        np.zeros((TREES, NODES), np.int64),
        np.ones((TREES, bins.shape[1]), np.uint8),
        np.zeros(len(bins)),
    )
    room = _Room(
        np.zeros(count, np.int64),
        np.zeros((count, 2)),
        np.zeros((NODES, 64, 2)),
        np.zeros((NODES, 2)),
        np.zeros(NODES),
        np.zeros(64, np.int64),
    )
    runner(_boost, TREES * DEPTH * bins.size)(bins, columns, truth, weights, booster, room, seed)
    return booster


@inlined_kernel
def _next(seed: int) -> int:
    return seed * 48271 % RANDOM_RANGE


@kernel
def _boost(
    bins: Any, columns: Any, truth: Any, weights: Any, booster: Booster, room: _Room, seed: int
) -> None:
    odds, totals, best = booster.odds, room.totals, room.best
    share = _COLUMN_SHARE if len(columns) > 2 else 1.0
    for tree in range(len(booster.leaf)):
        column, mask, leaf, count = booster.column[tree], booster.mask[tree], booster.leaf[tree], 0
        for row in range(len(truth)):
            # A row that is already well predicted is seldom drawn, and then weighs more.
            score, seed = odds[row] / (1 + odds[row]), _next(seed)
            chance = _DRAW * weights[row] * abs(truth[row] - score) + _LEAST_CHANCE
            if weights[row] > 0 and seed < chance * RANDOM_RANGE:
                room.drawn[count], weight = row, weights[row] / (chance if chance < 1 else 1.0)
                room.slopes[count, 0] = weight * (truth[row] - score)
                room.slopes[count, 1] = weight * score * (1 - score)
                count += 1
        for level in range(DEPTH + 1):
            for node in range(1 << level, 2 << level):
                totals[node, 0], totals[node, 1], best[node] = 0.0, 0.0, 0.0
            for each in range(count):
                totals[leaf[unsigned(room.drawn[each])], 0] += room.slopes[each, 0]
                totals[leaf[unsigned(room.drawn[each])], 1] += room.slopes[each, 1]
            if level == DEPTH:
                break
            for place in range(len(columns)):
                seed = _next(seed)
                if seed < share * RANDOM_RANGE:
                    _try_column(
                        bins[place], columns[place], place, level, count, seed, leaf, column, mask, room
                    )
            for node in range(1 << level, 2 << level):
                booster.gains[column[node]] += best[node] * (mask[node] != 0)
            for row in range(len(leaf)):
                node = unsigned(leaf[row])
                leaf[row] = 2 * node + (int(mask[node]) >> int(bins[unsigned(column[node]), row]) & 1)
        for node in range(1 << DEPTH, NODES):
            step = totals[node, 0] / (totals[node, 1] + _RIDGE)
            best[node] = exp(
                _LEARNING_RATE * (step if abs(step) < _MOST_STEP else _MOST_STEP * step / abs(step))
            )
        for row in range(len(leaf)):
            odds[row] *= best[leaf[row]]


@kernel
def _try_column(
    bins: Any,
    field: Any,
    place: int,
    level: int,
    count: int,
    seed: int,
    leaf: Any,
    column: Any,
    mask: Any,
    room: _Room,
) -> None:
    """Split each node of a level on this column, if that gains more than its best split so far."""
    sums, order, size, missing = room.sums, room.order, field["bins"], field["missing"]
    for node in range(1 << level, 2 << level):
        for each in range(size):
            sums[node, each, 0], sums[node, each, 1] = 0.0, 0.0
    for each in range(count):
        row = unsigned(room.drawn[each])
        sums[leaf[row], bins[row], 0] += room.slopes[each, 0]
        sums[leaf[row], bins[row], 1] += room.slopes[each, 1]
    stride = 1 + size // _THRESHOLDS if field["is_ordered"] else 1
    for node in range(1 << level, 2 << level):
        own, slope, curve = sums[node], room.totals[node, 0], room.totals[node, 1]
        if curve < 2 * _LEAST_CURVE:
            continue
        unsplit, seed = slope * slope / (curve + _RIDGE), _next(seed)
        if field["is_ordered"]:  # missing values come first or last
            turn = size - 1 if missing and seed & 64 else 0
            for each in range(size):
                order[each] = each + turn if each + turn < size else each + turn - size
        else:
            present = _order_categories(own, size, order)
            unsplit += _CHANCE_GAIN * (present - 2) * (present > 2)
        below, curve_below, taken, wait = 0.0, 0.0, 0, seed % stride
        for each in range(size - 1):
            at = unsigned(order[each])
            below, curve_below, taken = (
                below + own[at, 0],
                curve_below + own[at, 1],
                taken | 1 << int(order[each]),
            )
            wait = wait - 1 if wait else stride - 1
            if (
                (wait and 0 < each < size - 2)
                or curve_below < _LEAST_CURVE
                or curve - curve_below < _LEAST_CURVE
            ):
                continue
            above = slope - below
            gain = (
                below * below / (curve_below + _RIDGE)
                + above * above / (curve - curve_below + _RIDGE)
                - unsplit
            )
            if gain > room.best[node]:
                room.best[node], column[node], mask[node] = gain, place, taken


@kernel
def _order_categories(sums: Any, size: int, order: Any) -> int:
    """By their Newton steps. Returns how many have rows."""
    present = 0
    for each in range(size):
        place, slope, curve = each, sums[each, 0], sums[each, 1] + _RIDGE
        while place and sums[order[place - 1], 0] * curve < slope * (sums[order[place - 1], 1] + _RIDGE):
            order[place] = order[place - 1]
            place -= 1
        order[place] = each
        present += sums[each, 1] > 0
    return present
