"""Rows for a search to work on: a class-balanced sample of real ones, and synthetic mixtures of them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats

_SWAP = 0.45  # the chance that a synthetic row takes a value from its second real row


def unit_weights(dataset: Dataset) -> Floats:
    """With a mean of 1: a weight says how much a row matters, and is no more evidence than the one row."""
    return np.ones(len(dataset)) if dataset.weights is None else dataset.weights / dataset.weights.mean()


def balanced_sample(
    dataset: Dataset, most: int, random: np.random.Generator
) -> tuple[Dataset, NDArray[np.int64]]:
    """The rows that weigh anything, with missing values filled, and their positions.

    Of more than `most`, common classes lose some rows, and those that stay weigh more.
    """
    weights = unit_weights(dataset)
    chance = (weights > 0).astype(np.float64)
    if chance.sum() > most:
        strata = np.zeros(len(dataset), np.intp) if dataset.schema.target.is_regression else dataset.target
        sizes = np.bincount(strata, chance)
        room = np.sort(sizes)
        quota = np.max((most - np.cumsum(room) + room) / np.arange(len(room), 0, -1))
        chance *= np.minimum(quota / np.maximum(sizes, 1), 1)[strata]
    kept = np.flatnonzero(random.random(len(dataset)) < chance)
    sample = dataset.take(kept)
    for column, values in zip(dataset.schema.columns, sample.values, strict=True):
        if column.fill is not None:
            values[np.isnan(values)] = column.fill
    weights = weights[kept] / chance[kept]
    return replace(sample, weights=None if np.ptp(weights) == 0 else weights), kept


def mixed_rows(
    dataset: Dataset, oversampling: Floats, count: int, random: np.random.Generator
) -> tuple[NDArray[np.int64], Floats]:
    """Synthetic rows, each a mix of two real ones with like answers, and weights with the real rows' sum.

    A synthetic row is given as [column, row]: the real row that each value is taken from. Real rows are drawn
    in proportion to `oversampling`, which the weights undo.
    """
    order = np.argsort(dataset.target, kind="stable")
    running = np.cumsum((unit_weights(dataset) * oversampling)[order])
    places = np.searchsorted(running, (np.arange(count) + random.random()) * running[-1] / count)
    first = order[np.minimum(places, len(order) - 1)]
    groups = np.arange(count) * 5 // count if dataset.schema.target.is_regression else dataset.target[first]
    second = first[np.lexsort((random.random(count), groups))]
    swapped = random.random((len(dataset.values), count), np.float32) < _SWAP
    weights = 1 / oversampling[first]
    return np.where(swapped, second, first), weights * len(dataset) / weights.sum()
