"""Stratified k-fold and hold-out splits, by class or by decile of a numeric target."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset

_MIX = np.uint64(0x9E3779B97F4A7C15)
# Rows that agree in this many finely measured columns are copies of one row, and no coincidence.
_FINE_COLUMNS, _FEWEST_ORIGINALS, _SAMPLE = 3, 8, 1_000


def row_hashes(columns: Sequence[NDArray[Any]], seed: int = 0) -> NDArray[np.uint64]:
    """Multiplicative hashing of each row's numbers."""
    keys = np.full(len(columns[0]), seed, np.uint64)
    for column in columns:
        keys ^= (column + 0.0).view(np.uint64)
        keys *= _MIX
        keys ^= keys >> np.uint64(32)
    return keys


def _deal(dataset: Dataset, seed: int, weights: NDArray[np.float64] | None) -> NDArray[np.int64]:
    """Each row's turn, or -1 where `weights` is zero. It follows from the row's content, not its place.

    Copies share a turn, as one row of that weight would: apart, each would give away the other's answer.
    """
    keys = row_hashes([*dataset.values, dataset.target], seed)
    rows = np.arange(len(dataset)) if weights is None else np.flatnonzero(weights)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    starts = np.append(True, keys[rows[1:]] != keys[rows[:-1]])
    if not starts.all() and not _repeats_are_copies(dataset, rows[starts][:_SAMPLE]):
        rows, starts[:] = np.random.default_rng(seed).permutation(rows), True
    strata = dataset.target[rows[starts]]
    if dataset.schema.target.is_regression:
        strata = np.searchsorted(np.quantile(strata, np.arange(1, 10) / 10), strata)
    turn_of_original = np.empty(len(strata), np.int64)
    turn_of_original[np.argsort(strata.astype(np.int16), kind="stable")] = np.arange(len(strata))
    turns = np.full(len(dataset), -1)
    turns[rows] = turn_of_original[np.cumsum(starts) - 1]
    return turns


def _repeats_are_copies(dataset: Dataset, distinct: NDArray[np.int64]) -> bool:
    fine = sum(2 * len(np.unique(column[distinct])) > len(distinct) for column in dataset.values)
    return len(distinct) >= _FEWEST_ORIGINALS and fine >= _FINE_COLUMNS


def assign_folds(
    dataset: Dataset, count: int, seed: int, weights: NDArray[np.float64] | None = None
) -> NDArray[np.int64]:
    """Each row's fold; -1 where `weights` is zero."""
    turns = _deal(dataset, seed, weights)
    return np.where(turns < 0, -1, turns % count)


def held_out_rows(
    dataset: Dataset, share: float, seed: int, weights: NDArray[np.float64] | None = None
) -> NDArray[np.bool_]:
    """At least one row is held out and one kept, if there are two."""
    turns = _deal(dataset, seed, weights)
    total = int(turns.max()) + 1
    count = min(max(round(share * total), 1), total - 1)
    held = np.zeros(total + 1, np.bool_)  # the last entry serves -1
    held[((np.arange(count) + 0.5) * total / max(count, 1)).astype(np.intp)] = True
    return held[turns]


def hold_out(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """The rows kept, and the `share` held out."""
    held = held_out_rows(dataset, share, seed)
    return dataset.take(np.flatnonzero(~held)), dataset.take(np.flatnonzero(held))
