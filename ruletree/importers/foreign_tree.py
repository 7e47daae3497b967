"""Another library's trees before conversion."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.importers.bounds import Rounding
from ruletree.importers.features import Feature
from ruletree.model.ensemble import Link
from ruletree.model.score_transforms import Calibrator
from ruletree.model.serialization.schema import require_count
from ruletree.model.serialization.validation import require
from ruletree.schema import Label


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
    sentinel: Any = nan  # a value that counts as a missing value: one for all nodes, or one for each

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
    rounds_sentinel: bool = True  # whether a value is rounded before it is compared with `sentinel`
    missing_value: float = nan  # the `sentinel` of every test, if they share one
    takes_missing: bool = True  # whether the library answers where a feature is NaN
    score_factor: float = 1.0  # our scores over those of the library's `decision_function`
    calibrator: Calibrator | None = None
    positive: int | None = None
    cutoff: float | None = None

    def as_sentinel(self, values: Any) -> Any:
        return self.rounding(values) if self.rounds_sentinel else values

    def goes_left(self, tree: ForeignTree, nodes: Any, values: Any) -> tuple[Any, Any]:
        """The library's test of `values` at `nodes`, and whether it takes each for a missing value."""
        seen, sentinel = self.rounding(values), np.broadcast_to(tree.sentinel, len(tree.left))[nodes]
        is_missing = np.isnan(seen) | (self.as_sentinel(values) == sentinel)
        left = np.where(is_missing, tree.missing_left[nodes], seen <= tree.threshold[nodes])
        return left.astype(bool), is_missing


def tested_codes(trees: Sequence[ForeignTree]) -> defaultdict[int, set[int]]:
    """By feature, the codes that its tests of categories name."""
    tested: defaultdict[int, set[int]] = defaultdict(set)
    for tree in trees:
        for node, codes in (*tree.left_codes.items(), *tree.right_codes.items()):
            tested[int(tree.feature[node])].update(codes)
    return tested


def plain_values(values: Iterable[Any]) -> list[Any]:
    """NumPy's scalars as Python's."""
    return [each.item() if isinstance(each, np.generic) else each for each in values]


def bit_positions(words: Any) -> list[int]:
    """The members of a set that is stored as 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little")).tolist()


def class_codes(count: int) -> tuple[Label, ...]:
    """The classes of a model that knows them only by number."""
    require_count(count, limits.CLASSES, "classes")
    return tuple(range(count))
