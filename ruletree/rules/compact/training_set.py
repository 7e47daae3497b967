"""What the search is given, and its translation into bins, sets of rows and whole numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.model.tree import Tree
from ruletree.rules.compact.arrays import CONDITION, Paths, Problem, pack
from ruletree.rules.compact.binning import Binning, Branches, bin_columns, column_records
from ruletree.schema import Schema

_LARGEST_LOSS = 2**30
_CHOICE_COST = 2.5


@dataclass(frozen=True, eq=False)
class Binned:
    binnings: Sequence[Binning]  # the most telling column first
    bins: NDArray[np.uint8]  # [column, row]
    paths: Paths


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Rows, real and synthetic, with what each answer would cost on each."""

    schema: Schema
    values: NDArray[np.float64]  # [column, row]; a missing value is already its column's fill value
    real_rows: int  # they come first
    weights: NDArray[np.float64]
    outputs: NDArray[np.float64]  # [row]: the wanted class shares, or number
    loss: NDArray[np.float64]  # [row, answer], weighted
    numbers: NDArray[np.float64] | None  # in a regression, what each answer stands for
    costs: NDArray[np.float64] | None  # in a classification: [actual, predicted]
    trees: Sequence[Tree]  # their paths are the first ideas for rules
    price: float  # the loss that one condition must save
    keeps_thresholds: bool = False  # cut only where `trees` do
    imitated: Sequence[Tree] = ()  # where the rows cannot tell, their thresholds are the right ones
    effort: int = 1  # multiplies the rounds of the search
    # For the ranking loss: a teacher's probability of the positive class, per row. `outputs` and `numbers`
    # are then such probabilities too.
    expected_scores: NDArray[np.float64] | None = None
    score_variance: float = 0  # of a rule's true log odds around the teacher's
    binned: Binned | None = None  # from a teacher that works on bins, in place of `trees`


@dataclass(frozen=True, eq=False)
class Encoded:
    problem: Problem
    paths: Paths
    binnings: Sequence[Binning]
    scale: float  # whole units to one unit of the training loss


def encode_training_set(
    training: TrainingSet, most_conditions: int, directions: Mapping[str, int]
) -> Encoded | None:
    """None if no rule could tell any rows apart."""
    binned = training.binned or _binned_by_trees(training)
    if binned is None or not most_conditions:
        return None
    binnings = binned.binnings
    chosen, loss = _merge_alike(binned.bins, training.loss)
    loss -= loss.min(axis=1, keepdims=True)
    if not loss.any():
        return None
    scale = _LARGEST_LOSS / loss.max()
    bins = binned.bins.take(chosen, axis=1)
    columns = column_records(binnings)
    if training.binned is not None:
        # Among few events, chance alone favours some range or some of many categories.
        columns["second_bound"] = CONDITION
        columns["extra_value"] += np.rint(_CHOICE_COST * (np.log2(columns["levels"]) - 1) ** 2).astype(
            np.int64
        )
    columns["direction"] = [directions.get(each.field.name, 0) for each in binnings]
    columns["is_ordered"] |= columns["direction"] != 0  # false comes before true
    up_to = np.concatenate(
        [
            pack(row <= np.arange(each.count, dtype=np.uint8)[:, None])
            for row, each in zip(bins, binnings, strict=True)
        ]
    )
    problem = Problem(
        np.ascontiguousarray(bins.T),
        np.ascontiguousarray(np.rint(loss * scale), np.int32),
        columns,
        np.concatenate([each.levels for each in binnings]),
        up_to,
        up_to[-1].copy(),
        most_conditions,
    )
    paths = binned.paths._replace(leaf=binned.paths.leaf.take(chosen, axis=1))
    return Encoded(problem, paths, binnings, scale)


def _binned_by_trees(training: TrainingSet) -> Binned | None:
    if not training.trees:
        return None
    branches, real = Branches.of(training.trees), slice(training.real_rows)
    ranks = training.loss[real].argmin(axis=1).astype(np.float64)
    binnings = bin_columns(
        training.schema, training.values[:, real], ranks, branches, training.keeps_thresholds
    )
    if not binnings:
        return None
    bins = np.array([each.locate(training.values[each.position]) for each in binnings], np.uint8)
    return Binned(binnings, bins, _paths(training, branches, binnings))


def _merge_alike(bins: NDArray[np.uint8], loss: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """One row for each combination of bins, with the summed loss. Sorted, so that rules cover runs."""
    keys = np.ascontiguousarray(bins.T).view(np.dtype((np.void, len(bins))))[:, 0]
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return order[starts], np.add.reduceat(loss[order], starts)


def _paths(training: TrainingSet, branches: Branches, binnings: Sequence[Binning]) -> Paths:
    masks, column = np.zeros(len(branches.parent), np.int64), np.full(len(branches.parent), -1, np.int32)
    for place, binning in enumerate(binnings):
        binning.masks(branches, masks)
        column[(branches.column == binning.position) & (masks != (1 << binning.count) - 1)] = place
    leaf = [
        root + tree.leaves[tree.route(training.values, 1)]
        for root, tree in zip(branches.roots, training.trees, strict=True)
    ]
    answer = np.full(len(column), -1)
    if training.numbers is not None:
        means = np.concatenate([tree.value[:, 0] for tree in training.trees])
        answer = np.searchsorted(training.numbers[1:] / 2 + training.numbers[:-1] / 2, means)
    return Paths(np.array(leaf, np.int32), branches.parent, column, masks, answer.astype(np.int32))
