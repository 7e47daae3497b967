"""Another library's trees as ours, on the user's own columns."""

from collections import defaultdict
from dataclasses import dataclass, replace
from math import inf, isfinite, nan
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.summary import Content
from ruletree.errors import RuleTreeError
from ruletree.importers.bounds import exact_bounds, to_float32
from ruletree.importers.columns import Categorical, number_column
from ruletree.importers.domains import with_domain_tests
from ruletree.importers.features import Feature, Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel, ForeignTree
from ruletree.importers.inputs import InputColumns
from ruletree.model.builder import Nodes, build_tree
from ruletree.model.cutoff import labelled_by_cutoff
from ruletree.model.ensemble import Ensemble
from ruletree.model.serialization.schema import read_schema, write_schema
from ruletree.model.serialization.trees import require_sound_votes
from ruletree.model.tree import LEAF, Tree
from ruletree.notices import inform, warn
from ruletree.schema import Schema, Target, number_text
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
    for each in foreign.trees:
        each.require_tree(len(foreign.features), len(foreign.classes) or 1)
    foreign = replace(foreign, features=[_as_categories(feature, inputs) for feature in foreign.features])
    converter = _Converter(with_domain_tests(foreign), inputs, target)
    trees = converter.trees()
    if foreign.link is None:
        (tree,) = trees
        if foreign.calibrator is not None:
            shares = foreign.calibrator.probabilities(tree.value)
            tree = replace(tree, stored_value=shares, label=shares.argmax(axis=1).astype(np.int32))
        return cast(Tree, labelled_by_cutoff(tree))
    base = np.zeros(converter.schema.target.outputs) + foreign.base
    ensemble = Ensemble(converter.schema, trees, base, foreign.link, calibrator=foreign.calibrator)
    require_sound_votes(ensemble)
    return ensemble


@dataclass
class _Branches:
    """Our branches for each of a library's nodes: where each leads, or -1, and its upper bound."""

    leads_to: NDArray[np.int64]
    upper: NDArray[np.float64]
    missing_slot: NDArray[np.int64]
    slot_of_category: dict[int, NDArray[np.bool_]]


class _Converter:
    def __init__(self, foreign: ForeignModel, inputs: InputColumns, target: str) -> None:
        self._foreign, self._features = foreign, foreign.features
        self._categoricals = {
            at: Categorical.of(inputs.names[at], each) for at, each in inputs.levels.items()
        }
        readers = defaultdict(list)
        for feature in self._features:
            readers[feature.column].append(feature)
        self._is_coded = np.array([feature.codes is not None for feature in self._features])
        self._missing = np.array(
            [nan if each.codes is not None else each.missing for each in self._features], float
        )
        self._copied_nodes = self._entries = 0

        markers = _markers_for(foreign.missing_value)
        marked = {at for at, each in readers.items() if markers and all(map(_is_untouched, each))}
        is_marked = np.array([feature.column in marked for feature in self._features])
        self._trees = [
            replace(tree, sentinel=np.where(is_marked.take(tree.feature, mode="clip"), nan, tree.sentinel))
            for tree in foreign.trees
        ]
        self._sides: dict[Any, NDArray[np.bool_]] = {}
        self._tells_unseen: set[int] = set()
        self._spells_missing: set[str] = set()
        self._category_sides = list(map(self._sides_of_tests, self._trees))
        if self._spells_missing:
            warn(
                f"In {listing(sorted(self._spells_missing))}, training had missing values as '?', empty text "
                "or None, and never as NaN. ruletree gives all of these that one answer."
            )

        # Columns without names are found by position, so none of them can be left out.
        kept = sorted(readers) if inputs.named else range(len(inputs.names))
        columns = tuple(
            self._categoricals[at].with_reading(at in self._tells_unseen, inputs.hints.markers)
            if at in self._categoricals
            else number_column(inputs.names[at], readers[at], inputs.hints.markers + markers * (at in marked))
            for at in kept
        )
        schema = Schema(columns, Target(target, foreign.classes, foreign.positive, foreign.cutoff))
        # What could not be opened again must not be imported.
        self.schema = read_schema(write_schema(schema, range(len(columns))))
        self._column = np.searchsorted(kept, [feature.column for feature in self._features])
        self._width = self.schema.traits.categories
        self._bounds = self._find_bounds()
        if foreign.link is None:
            self._round_down_whole_columns(inputs)

    def trees(self) -> tuple[Tree, ...]:
        ends = np.cumsum([len(tree.left) for tree in self._trees])
        bounds = np.split(self._bounds, ends[:-1], axis=1)
        return tuple(map(self._tree, self._trees, bounds, self._category_sides))

    def _of_all_nodes(self, name: str) -> NDArray[Any]:
        return np.concatenate([getattr(tree, name) for tree in self._trees])

    def _find_bounds(self) -> NDArray[np.float64]:
        """For all the trees' nodes: the bound, and the edges of the range that counts as missing."""
        feature, threshold, sentinel = map(self._of_all_nodes, ("feature", "threshold", "sentinel"))
        tests = np.flatnonzero((self._of_all_nodes("left") >= 0) & ~self._is_coded.take(feature, mode="clip"))
        # One search serves all the features that nothing has changed.
        first_raw = next((at for at, each in enumerate(self._features) if each.is_raw), 0)
        groups = [first_raw if each.is_raw else at for at, each in enumerate(self._features)]
        group = np.take(groups, feature[tests])
        bounds = np.full((3, len(feature)), inf)
        for at in np.unique(group).tolist():
            nodes, transform = tests[group == at], self._features[at].of
            distinct, which = np.unique(threshold[nodes].astype(np.float64), return_inverse=True)
            bounds[:, nodes] = exact_bounds(distinct, transform, self._foreign.rounding)[which]
            if len(nodes := nodes[~np.isnan(sentinel[nodes])]):
                distinct, which = np.unique(sentinel[nodes], return_inverse=True)
                edges = np.array([np.nextafter(distinct, -inf), distinct])
                bounds[1:, nodes] = exact_bounds(edges, transform, self._foreign.as_sentinel)[:, which]
        return bounds

    def _round_down_whole_columns(self, inputs: InputColumns) -> None:
        """A tree's rules are read by people: `home <= 0`, and not `home <= 0.5000000298023224`."""
        (tree,) = self._trees
        for at in np.unique(tree.feature[tree.left >= 0]).tolist():
            feature, column = self._features[at], self.schema.columns[self._column[at]]
            if feature.codes is None and inputs.holds_whole_numbers(feature.column):
                inputs.whole.add(feature.column)
                exact = self._bounds[:, nodes := (tree.left >= 0) & (tree.feature == at)]
                fill = nan if column.fill is None else column.fill
                self._bounds[:, nodes] = np.where(
                    (np.floor(exact) < fill) & (fill <= exact), fill, np.floor(exact)
                )
        if inputs.whole:
            names = listing([inputs.names[column] for column in sorted(inputs.whole)])
            inform(f"The data has only whole numbers in {names}, so the thresholds there are whole too.")

    def _tree(
        self, tree: ForeignTree, bounds: NDArray[np.float64], sides: dict[int, NDArray[np.bool_]]
    ) -> Tree:
        outputs = self.schema.target.outputs
        count, tests = len(tree.left), np.flatnonzero(tree.left >= 0)
        self._count_entries(count * outputs + int(self._width[self._column[tree.feature[tests]]].sum()))
        branches = _Branches(
            np.full((count, _SLOTS), -1), np.full((count, _SLOTS), inf), np.zeros(count, int), {}
        )
        coded = self._is_coded[tree.feature[tests]]
        self._branch_by_range(tree, tests[~coded], bounds, branches)
        self._branch_by_category(tree, sides, branches)
        source, parent, upper, share = self._unfold(branches)

        used = branches.leads_to[source] >= 0
        children = used.sum(axis=1)
        first_child = np.cumsum(children) - children + 1
        column = np.where(children > 0, self._column.take(tree.feature[source], mode="clip"), LEAF)
        width = self._width[column]
        self._count_entries(max(0, len(source) - count) * (outputs + int(width.max())))
        tables = [first_child[at] + branches.slot_of_category[source[at]] for at in np.flatnonzero(width)]
        value = np.zeros((len(source), outputs))
        value[:, slice(None) if tree.output is None else tree.output] = tree.value[source]
        missing_branch = used.cumsum(axis=1)[np.arange(len(source)), branches.missing_slot[source]] - 1
        nodes = Nodes(
            parent=parent,
            column=column,
            upper=upper,
            missing_child=first_child + missing_branch,
            table_start=np.cumsum(width) - width,
            table=np.concatenate([np.empty(0, int), *tables]),
            stored_value=value,
            weight=np.maximum(tree.weight[source], 0) * share,
            label=value.argmax(axis=1),
        )
        return build_tree(self.schema, nodes)

    def _count_entries(self, entries: int) -> None:
        self._entries += entries
        what = "The model would need {} numbers or more"
        limits.require_at_most(_MOST_ENTRIES, self._entries, what, "Train it with fewer or smaller trees.")

    def _branch_by_range(
        self, tree: ForeignTree, tests: NDArray[np.int64], bounds: NDArray[np.float64], branches: _Branches
    ) -> None:
        if not len(tests):
            return
        if not (tree.left_codes.keys() | tree.right_codes.keys()).isdisjoint(tests.tolist()):
            raise Unrepresentable("a model that takes one column both for numbers and for categories")
        feature, (bound, below, within) = tree.feature[tests], bounds[:, tests, None]
        upper = np.sort(np.hstack([bound, below, within, np.full((len(tests), 2), inf)]), axis=1)
        left = (
            np.where((upper > below) & (upper <= within), tree.missing_left[tests, None], upper <= bound) != 0
        )
        missing_left = self._foreign.goes_left(tree, tests, self._missing[feature])[0]

        # An empty range joins its neighbour, and neighbours that lead the same way become one.
        for slot in range(1, _SLOTS):
            left[:, slot] = np.where(upper[:, slot] == upper[:, slot - 1], left[:, slot - 1], left[:, slot])
        kept = upper > -inf
        kept[:, :-2] &= left[:, :-2] != left[:, 1:-1]
        left[:, -1] = missing_left
        takes_missing = kept & (left == missing_left[:, None])
        kept[:, -1] = ~takes_missing[:, :-1].any(axis=1)
        children = np.where(left, tree.left[tests, None], tree.right[tests, None])
        branches.leads_to[tests] = np.where(kept, children, -1)
        branches.upper[tests], branches.missing_slot[tests] = upper, takes_missing.argmax(axis=1)

    def _branch_by_category(
        self, tree: ForeignTree, sides: dict[int, NDArray[np.bool_]], branches: _Branches
    ) -> None:
        for node, left in sides.items():
            width = self._width[self._column[tree.feature[node]]]
            branches.slot_of_category[node], branches.missing_slot[node] = ~left[:width], not left[-1]
            goes_left = np.append(left[:width], left[-1])
            branches.leads_to[node, :2] = goes_left.any(), not goes_left.all()
        tests = list(sides)
        children = np.column_stack([tree.left[tests], tree.right[tests]])
        branches.leads_to[tests, :2] = np.where(branches.leads_to[tests, :2], children, -1)

    def _sides_of_tests(self, tree: ForeignTree) -> dict[int, NDArray[np.bool_]]:
        tests = np.flatnonzero((tree.left >= 0) & self._is_coded.take(tree.feature, mode="clip"))
        alike = (tree.feature, tree.threshold, tree.missing_left, np.nan_to_num(tree.sentinel, nan=inf))
        found = {}
        for node, *key in zip(tests.tolist(), *(each[tests].tolist() for each in alike), strict=True):
            test = (*key, tuple(tree.left_codes.get(node, [-1])), tuple(tree.right_codes.get(node, [-1])))
            if test not in self._sides:
                self._sides[test] = self._sides_of_test(tree, node)
                self._count_entries(len(self._sides[test]))
            found[node] = self._sides[test]
        return found

    def _sides_of_test(self, tree: ForeignTree, node: int) -> NDArray[np.bool_]:
        """Whether each category goes left, then an unseen one, and then a missing value."""
        feature = self._features[tree.feature[node]]
        categorical, outcomes = self._categoricals[feature.column], feature.outcomes
        left, is_missing = self._foreign.goes_left(tree, node, outcomes)
        if node in tree.left_codes:
            left = np.where(is_missing, left, np.isin(np.trunc(outcomes), tree.left_codes[node]))
        elif node in tree.right_codes:
            left = np.where(is_missing, left, ~np.isin(np.trunc(outcomes), tree.right_codes[node]))
        sides = categorical.sides(left)
        if left[-1] != sides[-1]:
            self._tells_unseen.add(feature.column)
        if left[-2] != sides[-1]:
            self._spells_missing.add(categorical.column.name)
        return np.insert(sides, -1, left[-1])

    def _unfold(self, branches: _Branches) -> tuple[NDArray[Any], ...]:
        """Level by level: the library's node behind each of ours, its parent, its upper bound and its share.

        A subtree is copied if two ranges lead to it, and a test that sends everything one way is passed over.
        Copies share the weight, which keeps the Shapley values.
        """
        leads_to = branches.leads_to
        count = len(leads_to)
        same_as = np.where((leads_to >= 0).sum(axis=1) == 1, leads_to.max(axis=1), np.arange(count))
        for _ in range(count.bit_length()):
            same_as = same_as[same_as]
        copies = (leads_to[:, :, None] == leads_to[:, None, :]).sum(axis=2)
        levels = [(same_as[:1], np.array([-1]), np.array([inf]), np.ones(1))]
        made = 0
        while len(level := levels[-1][0]):
            at, slot = np.nonzero(leads_to[level] >= 0)
            ways = level[at], slot
            levels.append(
                (same_as[leads_to[ways]], made + at, branches.upper[ways], levels[-1][3][at] / copies[ways])
            )
            made += len(level)
            if self._copied_nodes + made + len(at) - count > _MOST_COPIED_NODES:
                raise RuleTreeError(
                    "Cannot import this model: it takes zero, or another number, as missing "
                    "(zero_as_missing, missing=0 or sparse input), and its trees are too deep to spell "
                    "that out. Train it on dense input, with NaN for missing values."
                )
        self._copied_nodes += max(0, made - count)
        return tuple(map(np.concatenate, zip(*levels, strict=True)))


def _markers_for(value: float) -> tuple[str, ...]:
    """As it is written, and as a column of 32-bit numbers holds it."""
    return tuple(map(number_text, (value, float(to_float32(value))))) if isfinite(value) else ()


def _is_untouched(feature: Feature) -> bool:
    return feature.is_raw and feature.missing != feature.missing


def _as_categories(feature: Feature, inputs: InputColumns) -> Feature:
    """A column is either numbers or categories, for all of the features that read it."""
    if feature.codes is not None:
        return feature
    if feature.column not in inputs.levels and inputs.holds(Feature(feature.column), Content.BOOLEAN):
        inputs.levels[feature.column] = [False, True]
    if (levels := inputs.levels.get(feature.column)) is None:
        return feature
    if feature.is_indicator:
        known = feature.of(np.zeros(1))[0]
        codes = [known if level == level else feature.missing for level in levels]
        return Feature(feature.column, codes=np.array([*codes, feature.missing, known], float))
    if list(map(repr, levels)) == ["False", "True"]:
        return Feature(
            feature.column, codes=np.array([*feature.of(np.arange(2.0)), feature.missing, feature.missing])
        )
    raise Unrepresentable(
        f"a model that takes {inputs.names[feature.column]!r} both for numbers and for categories"
    )
