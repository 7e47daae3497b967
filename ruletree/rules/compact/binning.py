"""Columns as at most 62 bins each, placed where the teacher's trees cut most often."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet, Condition, with_missing_filled
from ruletree.data.binning import Bins, capped, edges_between, range_of_bins
from ruletree.data.dataset import Floats
from ruletree.model.tree import Tree
from ruletree.rules.compact.arrays import COLUMN, EXTRA_VALUE, MOST_BINS, SECOND_BOUND
from ruletree.schema import Column, Schema

_MOST_COLUMNS = 64
_SHARED_BINS = 12  # for the rarer categories of a column that has too many


@dataclass(frozen=True, eq=False)
class Branches:
    """The nodes of several trees in one set of arrays, each with the test that leads to it."""

    roots: NDArray[np.int64]
    parent: NDArray[np.int32]
    column: NDArray[np.int32]  # -1 at a root
    low: Floats
    high: Floats
    takes_missing: NDArray[np.bool_]
    weight: Floats  # of the test, as a share of its tree's root
    entry_node: NDArray[np.int64]  # with `entry_code`: the node that each category of each test leads to
    entry_code: NDArray[np.int64]

    @staticmethod
    def of(trees: Sequence[Tree]) -> "Branches":
        sizes = [len(tree) for tree in trees]
        roots = np.cumsum(sizes) - sizes
        shift = np.repeat(roots, sizes)

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(tree, name) for tree in trees])

        parent, high, nodes = joined("parent") + shift, joined("upper"), np.arange(sum(sizes))
        parent[roots] = -1
        column = joined("column")[parent]
        column[roots] = -1
        end, low = joined("end") + shift, np.full(len(nodes), -inf)
        elder = (end < end[parent]) & (parent >= 0)
        low[end[elder]] = high[elder]
        weight = joined("weight")
        entry_node = joined("table") + np.repeat(roots, [len(tree.table) for tree in trees])
        within = np.concatenate([np.arange(len(tree.table)) for tree in trees])
        return Branches(
            roots,
            parent.astype(np.int32),
            column,
            low,
            high,
            (joined("missing_child") + shift)[parent] == nodes,
            weight[parent] / np.maximum(weight[shift], 1e-300),
            entry_node,
            within - joined("table_start")[parent[entry_node]],
        )


@dataclass(frozen=True, eq=False)
class Binning:
    """One column's bins. Missing values, if they are told apart from a fill value, have the last."""

    position: int
    field: Column
    count: int
    edges: Floats  # of a range: the highest value in each bin but the last
    bin_of_code: NDArray[np.int64]

    @property
    def missing(self) -> int:
        return self.field.has_missing << (self.count - 1)

    @property
    def levels(self) -> NDArray[np.int64]:
        return np.maximum(np.bincount(self.bin_of_code, minlength=self.count), 1)

    def locate(self, values: Floats) -> NDArray[np.int64]:
        of_category = None if self.field.is_ordered else np.append(self.bin_of_code, self.count - 1)
        return Bins(self.count, self.edges, of_category).codes(values)

    def masks(self, branches: Branches, masks: NDArray[np.int64]) -> None:
        """Write the bins that lead to each node under a test of this column."""
        nodes = np.flatnonzero(branches.column == self.position)
        if self.field.is_ordered:
            first, stop = (
                np.searchsorted(self.edges, bound[nodes], "right") for bound in (branches.low, branches.high)
            )
            stop[branches.high[nodes] == inf] += 1
            masks[nodes] = np.where(branches.low[nodes] == inf, 0, (1 << stop) - (1 << first))
        else:
            here = branches.column[branches.entry_node] == self.position
            np.bitwise_or.at(
                masks, branches.entry_node[here], 1 << self.bin_of_code[branches.entry_code[here]]
            )
        masks[nodes] |= branches.takes_missing[nodes] * self.missing

    def condition(self, mask: int) -> Condition:
        missing, bins = bool(mask & self.missing), mask & ~self.missing
        if self.field.is_ordered:
            return range_of_bins(self.field, self.edges, bins, missing)
        codes = frozenset(np.flatnonzero(bins >> self.bin_of_code & 1).tolist())
        return with_missing_filled(CategorySet(self.field, codes, missing))


def bin_columns(
    schema: Schema, values: Floats, ranks: Floats, branches: Branches, only_their_cuts: bool
) -> list[Binning]:
    """The columns that `branches` test most, best first. `ranks` order the rows by their answers."""
    use = np.bincount(branches.column + 1, branches.weight + 1e-9, len(schema.columns) + 1)[1:]
    found = []
    for position in np.argsort(-use, kind="stable")[: min(_MOST_COLUMNS, np.count_nonzero(use))].tolist():
        cuts = (branches.column == position) & (branches.high < inf)
        tree_cuts = (branches.high[cuts], branches.weight[cuts])
        found.append(bin_column(schema, position, values[position], ranks, *tree_cuts, only_their_cuts))
    return [each for each in found if each.count > 1]


def bin_column(
    schema: Schema,
    position: int,
    values: Floats,
    ranks: Floats,
    cuts: Floats,
    weights: Floats,
    only_cuts: bool,
) -> Binning:
    """Half of a number's edges follow its values, and half the `cuts`, which have `weights`."""
    field, known = schema.columns[position], ~np.isnan(values)
    edges, groups, categories = np.empty(0), np.empty(0, np.int64), len(field.categories)
    if field.is_ordered:
        edges = _edges(values[known], cuts, weights, only_cuts)
    elif field.is_ordinal:  # neighbours share a bin if there are too many
        groups = np.arange(categories) * min(categories, MOST_BINS - 1) // categories
    else:
        groups = _groups(values[known].astype(np.intp), ranks[known], categories)
    count = (len(edges) + 1 if field.is_ordered else int(groups.max(initial=-1)) + 1) + field.has_missing
    return Binning(position, field, count, edges, groups)


def column_records(binnings: Sequence[Binning]) -> NDArray[np.void]:
    """What the kernels know of each column."""
    columns = np.zeros(len(binnings), COLUMN)
    columns["bins"] = [each.count for each in binnings]
    columns["start"] = np.cumsum(columns["bins"]) - columns["bins"]
    columns["whole"] = (1 << columns["bins"]) - 1
    columns["missing"] = [each.missing for each in binnings]
    columns["levels"] = [each.levels.sum() for each in binnings]
    columns["is_ordered"] = [each.field.is_ordered or each.field.is_ordinal for each in binnings]
    columns["second_bound"], columns["extra_value"] = SECOND_BOUND, EXTRA_VALUE
    return columns


def _edges(values: Floats, cuts: Floats, cut_weights: Floats, only_cuts: bool) -> Floats:
    most = MOST_BINS - 2
    if only_cuts:
        candidates, inverse = np.unique(cuts, return_inverse=True)
        mass: NDArray[Any] = np.bincount(inverse, cut_weights + 1e-9)
    else:
        distinct, counts = np.unique(values, return_counts=True)
        candidates = edges_between(distinct)
        if len(candidates) <= most:
            return candidates
        cut_mass = np.bincount(np.searchsorted(distinct, cuts, "right"), cut_weights, len(distinct) + 1)[1:-1]
        mass = counts[:-1] / len(values) + cut_mass / max(cut_mass.sum(), 1e-300)
    if len(candidates) <= most:
        return candidates
    running = np.cumsum(capped(mass, most))
    return candidates[np.unique(np.searchsorted(running, (np.arange(most) + 0.5) * running[-1] / most))]


def _groups(codes: NDArray[np.intp], ranks: Floats, categories: int) -> NDArray[np.int64]:
    if categories < MOST_BINS:
        return np.arange(categories)
    counts = np.bincount(codes, minlength=categories)
    by_count, alone = np.argsort(-counts, kind="stable"), MOST_BINS - 1 - _SHARED_BINS
    typical = (np.bincount(codes, ranks, categories) + ranks.sum() / max(len(ranks), 1)) / (counts + 1)
    rare = by_count[alone:][np.argsort(typical[by_count[alone:]], kind="stable")]
    groups = np.empty(categories, np.int64)
    groups[by_count[:alone]] = np.arange(alone)
    groups[rare] = alone + np.arange(len(rare)) * _SHARED_BINS // len(rare)
    return groups
