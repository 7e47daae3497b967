"""A table as the learners see it: encoded, with its Schema."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.schema import Column, Schema

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows. `values[column, row]` is C-contiguous float64, encoded as `schema.Kind` says."""

    schema: Schema
    values: Floats
    target: NDArray[Any]  # int32 positions in the classes, or float64 numbers
    weights: Floats | None = None
    rows: NDArray[np.int64] | None = None  # each row's position in its table, unless they are 0, 1, 2...
    weight_column: str | None = None  # set while `weights` are that column's, and so count in figures

    def __len__(self) -> int:
        return len(self.target)

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def class_totals(self) -> NDArray[Any]:
        """Each class's rows, counted by their weights."""
        return np.bincount(self.target, self.weights, self.schema.target.outputs)

    def take(self, chosen: NDArray[np.int64]) -> Dataset:
        """The rows at `chosen`, under the same Schema."""
        return Dataset(
            self.schema,
            self.values.take(chosen, axis=1),
            self.target[chosen],
            None if self.weights is None else self.weights[chosen],
            chosen if self.rows is None else self.rows[chosen],
            self.weight_column,
        )

    def with_own_fills(self) -> Dataset:
        """The same rows, with each column's fill value taken from them alone."""
        columns = tuple(
            replace(column, fill=fill_value(column, values))
            for column, values in zip(self.schema.columns, self.values, strict=True)
        )
        return replace(self, schema=replace(self.schema, columns=columns))


def fill_value(column: Column, values: Floats) -> float | None:
    """A complete column's lower median or first mode. None if any value is missing."""
    if not len(values) or np.isnan(values.max()):
        return None
    if not column.is_ordered:
        return float(np.bincount(values.astype(np.intp)).argmax())
    middle = (len(values) - 1) // 2
    largest = np.finfo(np.float64).max
    return float(np.clip(np.partition(values, middle)[middle], -largest, largest))
