"""Values at which a transform is undefined, such as log1p below -1. The library sees NaN there."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, nan
from typing import Any

import numpy as np

from ruletree.importers.features import Feature, Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel, ForeignTree

_MOST_ADDED_NODES = 2_000_000


def with_domain_tests(foreign: ForeignModel) -> ForeignModel:
    """Where such values go another way than the lowest defined ones, a test on the column sets them apart."""
    features = list(foreign.features)
    guard_of: dict[int, int] = {}
    for at, feature in enumerate(foreign.features):
        if feature.undefined_up_to > -inf and (
            foreign.takes_missing or feature.undefined == feature.undefined
        ):
            guard_of[at] = len(features)
            features.append(Feature(feature.column, (_is_above(feature.undefined_up_to),), missing=1.0))
    if not guard_of:
        return foreign
    undefined = np.array([each.undefined for each in foreign.features], float)
    lowest = np.array([each.of(np.array([-1e38]))[0] for each in foreign.features])
    trees, room = [], _MOST_ADDED_NODES
    for tree in foreign.trees:
        nodes = np.arange(len(tree.left))
        undefined_left, lowest_left = (
            foreign.goes_left(tree, nodes, each.take(tree.feature, mode="clip"))[0]
            for each in (undefined, lowest)
        )
        trees.append(_guarded(tree, guard_of, undefined_left, lowest_left, len(nodes) + room))
        room -= len(trees[-1].left) - len(nodes)
    return replace(foreign, features=features, trees=trees)


def _is_above(edge: float) -> Callable[[Any], Any]:
    return lambda values: (values > edge).astype(np.float64)


def _guarded(
    tree: ForeignTree, guard_of: dict[int, int], undefined_left: Any, lowest_left: Any, most: int
) -> ForeignTree:
    """Each new node copies an old one, and knows of some features whether they are defined."""
    sources: list[tuple[int, dict[int, bool]]] = [(0, {})]
    first_children, guards = [], []
    for place, (node, defined) in enumerate(sources):
        while tree.left[node] >= 0 and defined.get(tree.feature[node]) is False:
            node = (tree.left if undefined_left[node] else tree.right)[node]
        sources[place], feature = (node, defined), tree.feature[node]
        first_children.append(len(sources) if tree.left[node] >= 0 else -1)
        guards.append(-1)
        if tree.left[node] < 0:
            continue
        if feature not in guard_of or feature in defined:
            sources += [(tree.left[node], defined), (tree.right[node], defined)]
        elif undefined_left[node] == lowest_left[node]:
            known = [defined, defined | {feature: True}][:: 1 if undefined_left[node] else -1]
            sources += [(tree.left[node], known[0]), (tree.right[node], known[1])]
        else:
            guards[-1] = guard_of[feature]
            sources += [(node, defined | {feature: False}), (node, defined | {feature: True})]
        if len(sources) > most:
            raise Unrepresentable(
                "such deep trees behind a function that is undefined for some numbers",
                "Clip the columns first, as in np.log1p(np.clip(x, 0, None)).",
            )
    old, left, guard = np.array([node for node, _ in sources]), np.array(first_children), np.array(guards)
    is_guard = guard >= 0
    copied = list(enumerate(np.where(is_guard, -1, old).tolist()))
    return ForeignTree(
        left,
        left + 1,
        np.where(is_guard, guard, tree.feature[old]),
        np.where(is_guard, 0.5, tree.threshold[old]),
        tree.missing_left[old],
        tree.weight[old] * [all(defined.values()) for _, defined in sources],
        tree.value[old],
        tree.output,
        {new: tree.left_codes[node] for new, node in copied if node in tree.left_codes},
        {new: tree.right_codes[node] for new, node in copied if node in tree.right_codes},
        np.where(is_guard, nan, np.broadcast_to(tree.sentinel, len(tree.left))[old]),
    )
