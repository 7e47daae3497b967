"""Another library's trees before conversion, and the exact 64-bit bounds of their rounded tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.importers.features import Feature, Scaling
from ruletree.model.ensemble import Link
from ruletree.model.serialization.schema import require_count
from ruletree.model.serialization.validation import require
from ruletree.schema import Label

Rounding = Callable[[NDArray[np.float64]], NDArray[np.float64]]

_SIGN = np.int64(-(2**63))
_INFINITY = np.float64(np.inf).view(np.int64)


def unrounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values


def to_float32(values: Any) -> NDArray[np.float64]:
    return np.asarray(values).astype(np.float32).astype(np.float64)


@dataclass(frozen=True, eq=False)
class ForeignTree:
    """A binary tree with its root at 0. A value goes left if, once rounded, it is at most the threshold."""

    left: NDArray[Any]  # negative at a leaf
    right: NDArray[Any]
    feature: NDArray[Any]
    threshold: NDArray[Any]
    missing_left: NDArray[Any]
    weight: NDArray[Any]
    value: NDArray[Any]  # (nodes, outputs), or (nodes,) for `output` alone
    output: int | None = None
    left_codes: Mapping[int, Sequence[int]] = field(default_factory=dict)  # tests of categories, by node
    right_codes: Mapping[int, Sequence[int]] = field(default_factory=dict)
    stand_in: Any = nan  # a value that counts as a missing value: one for all nodes, or one for each

    def require_tree(self, features: int, outputs: int) -> None:
        """Files are not trusted. With at most one way into each node, no path can loop."""
        count, tests = len(self.left), self.left >= 0
        arrays = (self.left, self.right, self.feature, self.threshold, self.missing_left, self.weight)
        fit = count and all(each.shape == (count,) for each in arrays) and len(self.value) == count
        require(fit, "a tree's arrays differ in length")
        children = np.concatenate([self.left[tests], self.right[tests]])
        inside = ((children > 0) & (children < count)).all()
        require(inside and np.bincount(children).max(initial=0) <= 1, "a tree's nodes do not form a tree")
        known = (self.feature[tests] >= 0) & (self.feature[tests] < features)
        require(known.all(), "a tree tests a column that does not exist")
        require(self.output is None or 0 <= self.output < outputs, "a tree votes for no class")


@dataclass(frozen=True, eq=False)
class ForeignModel:
    """A whole model. Without a link, it is one tree whose values are class shares or means."""

    features: Sequence[Feature]
    trees: Sequence[ForeignTree]
    classes: tuple[Label, ...]
    rounding: Rounding
    link: Link | None = None
    base: Any = 0.0
    sums_in_float32: bool = False
    rounds_stand_in: bool = True  # whether a value is rounded before it is compared with `stand_in`


def exact_bounds(
    thresholds: NDArray[np.float64], scaling: Scaling, rounding: Rounding
) -> NDArray[np.float64]:
    """For each threshold, the highest float64 that is at most it once it has been scaled and rounded.

    Floats are in the order of their bits, so 64 halvings find it, whatever the library does to its input.
    """
    passes, fails = np.full(thresholds.shape, -_INFINITY), np.full(thresholds.shape, _INFINITY)
    rescale = unrounded if all(map(np.all, map(np.equal, scaling, Scaling()))) else scaling.of
    for _ in range(64):
        middle = (passes >> 1) + (fails >> 1) + (passes & fails & 1)
        goes_left = rounding(rescale(_float_at(middle))) <= thresholds
        passes, fails = np.where(goes_left, middle, passes), np.where(goes_left, fails, middle)
    return np.where(fails == _INFINITY, np.inf, _float_at(passes))


def _float_at(rank: NDArray[np.int64]) -> NDArray[np.float64]:
    return (np.abs(rank) | (rank & _SIGN)).view(np.float64)


def bit_positions(words: Any) -> list[int]:
    """The members of a set that is stored as 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little")).tolist()


def class_codes(count: int) -> tuple[Label, ...]:
    """The classes of a model that knows them only by number."""
    require_count(count, limits.CLASSES, "classes")
    return tuple(range(count))
