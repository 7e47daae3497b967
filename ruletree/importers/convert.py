"""Another library's trees as ours, on the user's own columns."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.summary import Content
from ruletree.errors import RuleTreeError
from ruletree.importers.columns import Categorical, number_column
from ruletree.importers.features import Feature, InputColumns, Scaling, Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel, ForeignTree, exact_bounds, unrounded
from ruletree.model.builder import Nodes, build_tree
from ruletree.model.ensemble import Ensemble
from ruletree.model.serialization.schema import read_schema, write_schema
from ruletree.model.serialization.trees import require_sound_votes
from ruletree.model.tree import LEAF, Tree
from ruletree.notices import warn
from ruletree.schema import Schema, Target
from ruletree.text import listing

# A value that stands for a missing value cuts a test into as many as four ranges; missing values may need a
# branch of their own.
_SLOTS = 5
_MOST_COPIED_NODES = 2_000_000
_MOST_ENTRIES = 200_000_000


@np.errstate(all="ignore")  # the search for bounds overflows on purpose
def convert(foreign: ForeignModel, inputs: InputColumns, target: str) -> Tree | Ensemble:
    what = "The model has {} trees"
    limits.require_at_most(limits.TREES, len(foreign.trees), what, "Train it with fewer.")
    converter = _Converter(foreign, inputs, target)
    trees = tuple(map(converter.tree, foreign.trees))
    if converter.unseen_differs:
        warn(
            f"In {listing(sorted(converter.unseen_differs))}, the model tells a missing value from a "
            "category that it never saw. ruletree takes both as missing, so its answer may differ on rows "
            "with new categories."
        )
    if foreign.link is None:
        return trees[0]
    base = np.zeros(converter.schema.target.outputs) + foreign.base
    ensemble = Ensemble(converter.schema, trees, base, foreign.link)
    require_sound_votes(ensemble)
    return ensemble


@dataclass
class _Branches:
    """Our branches for each of a library's nodes: where each leads, or -1, and its upper bound."""

    leads_to: NDArray[np.int64]
    upper: NDArray[np.float64]
    missing_slot: NDArray[np.int64]
    slot_of_category: dict[int, NDArray[np.int8]]


class _Converter:
    def __init__(self, foreign: ForeignModel, inputs: InputColumns, target: str) -> None:
        self._foreign = foreign
        self._as_stand_in = foreign.rounding if foreign.rounds_stand_in else unrounded
        self._features = [_as_categories(feature, inputs) for feature in foreign.features]
        self._categoricals = {
            at: Categorical.of(inputs.names[at], each) for at, each in inputs.levels.items()
        }
        readers = defaultdict(list)
        for feature in self._features:
            readers[feature.column].append(feature)
        # Columns without names are found by position, so none of them can be left out.
        kept = sorted(readers) if inputs.named else range(len(inputs.names))
        columns = tuple(
            self._categoricals[at].column
            if at in self._categoricals
            else number_column(inputs.names[at], readers[at])
            for at in kept
        )
        schema = Schema(columns, Target(target, foreign.classes))
        # What could not be opened again must not be imported.
        self.schema = read_schema(write_schema(schema, range(len(columns))))
        self.unseen_differs: set[str] = set()
        self._column = np.searchsorted(kept, [feature.column for feature in self._features])
        self._width = np.array([len(column.categories) for column in columns] + [0])
        self._is_coded = np.array([feature.codes is not None for feature in self._features])
        self._scalings = np.array([feature.scaling for feature in self._features], float).T
        self._missing = np.array([feature.missing for feature in self._features], float)
        self._category_tests: dict[Any, NDArray[np.int8]] = {}
        self._copied_nodes = self._entries = 0

    def tree(self, splits: ForeignTree) -> Tree:
        outputs = self.schema.target.outputs
        splits.require_tree(len(self._features), outputs)
        count, tests = len(splits.left), np.flatnonzero(splits.left >= 0)
        self._spend(count * outputs + int(self._width[self._column[splits.feature[tests]]].sum()))
        branches = _Branches(
            np.full((count, _SLOTS), -1), np.full((count, _SLOTS), inf), np.zeros(count, int), {}
        )
        coded = self._is_coded[splits.feature[tests]]
        self._branch_by_range(splits, tests[~coded], branches)
        self._branch_by_category(splits, tests[coded], branches)
        source, parent, upper = self._unfold(branches)

        used = branches.leads_to[source] >= 0
        children = used.sum(axis=1)
        first_child = np.cumsum(children) - children + 1
        column = np.where(children > 0, self._column.take(splits.feature[source], mode="clip"), LEAF)
        width = self._width[column]
        self._spend(max(0, len(source) - count) * (outputs + int(width.max())))
        tables = [first_child[at] + branches.slot_of_category[source[at]] for at in np.flatnonzero(width)]
        value = np.zeros((len(source), outputs))
        value[:, slice(None) if splits.output is None else splits.output] = splits.value[source]
        nodes = Nodes(
            parent=parent,
            column=column,
            upper=upper,
            missing_child=first_child
            + used.cumsum(axis=1)[np.arange(len(source)), branches.missing_slot[source]]
            - 1,
            table_start=np.cumsum(width) - width,
            table=np.concatenate([np.empty(0, int), *tables]),
            value=value,
            weight=np.maximum(splits.weight[source], 0),
            label=value.argmax(axis=1),
        )
        return build_tree(self.schema, nodes)

    def _spend(self, entries: int) -> None:
        self._entries += entries
        what = "The model would need {} numbers or more"
        limits.require_at_most(_MOST_ENTRIES, self._entries, what, "Train it with fewer or smaller trees.")

    def _goes_left(self, splits: ForeignTree, nodes: Any, values: Any) -> Any:
        """The library's test of `values` at `nodes`."""
        seen = self._foreign.rounding(values)
        is_missing = np.isnan(seen) | (
            self._as_stand_in(values) == np.broadcast_to(splits.stand_in, len(splits.left))[nodes]
        )
        return np.where(is_missing, splits.missing_left[nodes], seen <= splits.threshold[nodes]).astype(
            bool
        ), is_missing

    def _branch_by_range(self, splits: ForeignTree, tests: NDArray[np.int64], branches: _Branches) -> None:
        if not len(tests):
            return
        if not (splits.left_codes.keys() | splits.right_codes.keys()).isdisjoint(tests.tolist()):
            raise Unrepresentable("a model that takes one column both for numbers and for categories")
        feature = splits.feature[tests]
        scaling, rounding = Scaling(*self._scalings[:, feature]), self._foreign.rounding
        bound = exact_bounds(splits.threshold[tests].astype(np.float64), scaling, rounding)[:, None]
        stand_in = np.broadcast_to(splits.stand_in, len(splits.left))[tests]
        below = within = bound
        if not np.isnan(stand_in).all():
            edges = exact_bounds(
                np.array([np.nextafter(stand_in, -inf), stand_in]), scaling, self._as_stand_in
            )
            below, within = edges[:, :, None]
        upper = np.sort(np.hstack([bound, below, within, np.full((len(tests), 2), inf)]), axis=1)
        left = (
            np.where((upper > below) & (upper <= within), splits.missing_left[tests, None], upper <= bound)
            != 0
        )
        missing_left = self._goes_left(splits, tests, self._missing[feature])[0]

        # An empty range joins its neighbour, and neighbours that lead the same way become one.
        for slot in range(1, _SLOTS):
            left[:, slot] = np.where(upper[:, slot] == upper[:, slot - 1], left[:, slot - 1], left[:, slot])
        kept = upper > -inf
        kept[:, :-2] &= left[:, :-2] != left[:, 1:-1]
        left[:, -1] = missing_left
        takes_missing = kept & (left == missing_left[:, None])
        kept[:, -1] = ~takes_missing[:, :-1].any(axis=1)
        children = np.where(left, splits.left[tests, None], splits.right[tests, None])
        branches.leads_to[tests] = np.where(kept, children, -1)
        branches.upper[tests], branches.missing_slot[tests] = upper, takes_missing.argmax(axis=1)

    def _branch_by_category(self, splits: ForeignTree, tests: NDArray[np.int64], branches: _Branches) -> None:
        stand_in = np.broadcast_to(splits.stand_in, len(splits.left))
        alike = (splits.feature, splits.threshold, splits.missing_left, np.nan_to_num(stand_in, nan=inf))
        for node, *key in zip(tests.tolist(), *(each[tests].tolist() for each in alike), strict=True):
            test = (*key, tuple(splits.left_codes.get(node, [-1])), tuple(splits.right_codes.get(node, [-1])))
            if (slots := self._category_tests.get(test)) is None:
                slots = self._category_tests[test] = self._category_slots(splits, node)
            branches.slot_of_category[node], branches.missing_slot[node] = slots[:-3], slots[-3]
            branches.leads_to[node, :2] = slots[-2:]
        children = np.column_stack([splits.left[tests], splits.right[tests]])
        branches.leads_to[tests, :2] = np.where(branches.leads_to[tests, :2], children, -1)

    def _category_slots(self, splits: ForeignTree, node: int) -> NDArray[np.int8]:
        """The slot of each category and of a missing value (0 is left), then whether each of the two slots is
        used."""
        feature = self._features[splits.feature[node]]
        categorical, outcomes = self._categoricals[feature.column], feature.outcomes
        left, is_missing = self._goes_left(splits, node, outcomes)
        if node in splits.left_codes:
            left = np.where(is_missing, left, np.isin(np.trunc(outcomes), splits.left_codes[node]))
        elif node in splits.right_codes:
            left = np.where(is_missing, left, ~np.isin(np.trunc(outcomes), splits.right_codes[node]))
        sides = categorical.sides(left)
        if (left[-2:] != sides[-1]).any():
            self.unseen_differs.add(categorical.column.name)
        return np.array([*~sides, sides.any(), not sides.all()], np.int8)

    def _unfold(self, branches: _Branches) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Level by level: the library's node behind each of ours, its parent, and its upper bound.

        A subtree is copied if two ranges lead to it, and a test that sends everything one way is passed over.
        """
        leads_to = branches.leads_to
        count = len(leads_to)
        same_as = np.where((leads_to >= 0).sum(axis=1) == 1, leads_to.max(axis=1), np.arange(count))
        for _ in range(count.bit_length()):
            same_as = same_as[same_as]
        levels = [(same_as[:1], np.array([-1]), np.array([inf]))]
        made = 0
        while len(level := levels[-1][0]):
            at, slot = np.nonzero(leads_to[level] >= 0)
            levels.append((same_as[leads_to[level[at], slot]], made + at, branches.upper[level[at], slot]))
            made += len(level)
            if self._copied_nodes + made + len(at) - count > _MOST_COPIED_NODES:
                raise RuleTreeError(
                    "Cannot import this model: it takes zero, or another number, as missing "
                    "(zero_as_missing, missing=0 or sparse input), and its trees are too deep to spell "
                    "that out. Train it on dense input, with NaN for missing values."
                )
        self._copied_nodes += max(0, made - count)
        source, parent, upper = map(np.concatenate, zip(*levels, strict=True))
        return source, parent, upper


def _as_categories(feature: Feature, inputs: InputColumns) -> Feature:
    """A column is either numbers or categories, for all of the features that read it."""
    if feature.codes is not None:
        return feature
    if feature.column not in inputs.levels and inputs.holds(Feature(feature.column), Content.BOOLEAN):
        inputs.levels[feature.column] = [False, True]
    if (levels := inputs.levels.get(feature.column)) is None:
        return feature
    if feature.scaling.factor == 0:  # it only tells missing values from the rest
        known = feature.scaling.offset
        codes = [known if level == level else feature.missing for level in levels]
        return Feature(feature.column, codes=np.array([*codes, feature.missing, known], float))
    if list(map(repr, levels)) == ["False", "True"]:
        return Feature(
            feature.column,
            codes=np.array([*feature.scaling.of(np.arange(2)), feature.missing, feature.missing]),
        )
    raise Unrepresentable(
        f"a model that takes {inputs.names[feature.column]!r} both for numbers and for categories"
    )
