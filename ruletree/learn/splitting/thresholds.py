"""Where to put a cut between two neighbouring values. It is chosen once, and never rounded afterwards."""

from collections.abc import Callable, Mapping
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Threshold
from ruletree.schema import Kind

FloorValues = Callable[[Mapping[int, Floats]], list[Floats]]

_LARGEST = np.finfo(np.float64).max
_EXACT_POWERS = 22  # of ten, in float64


def place_thresholds(
    plan: Plan, columns: NDArray[np.int32], low: Floats, high: Floats, floor: FloorValues
) -> Floats:
    """For each cut, a finite t with low <= t < high. `floor` is `Source.floor_values`."""
    cuts, starts, edges = np.empty(len(columns)), *plan.flat_edges
    binned = starts[columns] >= 0
    cuts[binned] = edges[starts[columns[binned]] + (low[binned] + high[binned] - 1).astype(np.intp) // 2]
    if not binned.all():
        cuts[~binned] = _among_values(plan, columns[~binned], low[~binned], high[~binned], floor)
    return cuts


def _among_values(
    plan: Plan, columns: NDArray[np.int32], low: Floats, high: Floats, floor: FloorValues
) -> Floats:
    # Next to an infinity, cut just beside the finite neighbour.
    with np.errstate(over="ignore", invalid="ignore"):
        finite_high = np.where(np.isinf(high), np.where(np.isinf(low), 1.0, np.nextafter(low, np.inf)), high)
        below = np.maximum(finite_high - np.maximum(1.0, np.abs(finite_high)), -_LARGEST)
        low, high = np.where(np.isinf(low), below, low), finite_high
        style = plan.recipe.threshold
        cuts = _PLACES[style](low, high)
    if style is not Threshold.DATA_VALUE:
        is_whole = np.array([each.kind is not Kind.NUMBER for each in plan.schema.columns])[columns]
        return np.where(is_whole, np.floor(cuts), cuts)
    tested = {column: columns == column for column in np.flatnonzero(np.bincount(columns)).tolist()}
    floors = floor({column: cuts[here] for column, here in tested.items()})
    for here, values in zip(tested.values(), floors, strict=True):
        cuts[here] = np.maximum(values, low[here])
    return cuts


def midpoints(low: Floats, high: Floats) -> Floats:
    """Of the decimals as written: 0.36 and 0.403 give 0.3815, which binary arithmetic can miss."""
    pairs = zip(low.tolist(), high.tolist(), strict=True)
    return _between(np.array([float((Decimal(repr(a)) + Decimal(repr(b))) / 2) for a, b in pairs]), low, high)


def _just_above_midpoints(low: Floats, high: Floats) -> Floats:
    """So that a value which is the midpoint, as written, is not lost to rounding."""
    return _between(low / 2 + high / 2 + 2 * np.spacing(np.maximum(-low, high)), low, high)


def near_midpoints(low: Floats, high: Floats) -> Floats:
    """The shortest decimal in the middle half of each interval."""
    middle, radius = low / 2 + high / 2, high / 4 - low / 4
    # Rounding to this many decimals moves a number by no more than `radius`.
    enough = np.ceil(-np.log10(np.clip(2 * radius, 1e-320, _LARGEST))).astype(np.int64)
    cuts = middle.copy()
    for decimals in (enough, enough - 1):
        power = 10.0 ** np.minimum(np.abs(decimals), _EXACT_POWERS)
        rounded = np.where(decimals >= 0, np.rint(middle * power) / power, np.rint(middle / power) * power)
        for index in np.flatnonzero(np.abs(decimals) > _EXACT_POWERS):
            rounded[index] = float(
                f"{Decimal(middle[index]).scaleb(int(decimals[index])):.0f}e{-decimals[index]}"
            )
        cuts = np.where(np.abs(rounded - middle) <= radius, rounded, cuts)
    return _between(cuts + 0.0, low, high)


def _between(cuts: Floats, low: Floats, high: Floats) -> Floats:
    # Between adjacent floats the midpoint can round up to `high`, which would send both rows left.
    return np.where((low <= cuts) & (cuts < high), cuts, low)


_PLACES = {
    Threshold.MIDPOINT: midpoints,
    Threshold.NEAR_MIDPOINT: near_midpoints,
    Threshold.DATA_VALUE: _just_above_midpoints,
}
