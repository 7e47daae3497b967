"""A matrix that leaves out its zeros: of many classes, most nodes have only a few."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats

COLUMN = np.int16  # wide enough for `limits.CLASSES`


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Compressed sparse rows, but each has its own start and stop, so that taking rows copies no entries."""

    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    columns: NDArray[Any]  # rising within a row
    numbers: Floats
    width: int

    @staticmethod
    def of(dense: Floats) -> SparseRows:
        cells = np.flatnonzero(dense)
        return SparseRows.of_cells(cells, dense.take(cells), *dense.shape)

    @staticmethod
    def of_cells(cells: NDArray[np.int64], numbers: Floats, rows: int, width: int) -> SparseRows:
        """`cells` are rising positions in the flattened matrix."""
        ends = np.searchsorted(cells, np.arange(rows + 1) * width)
        return SparseRows(ends[:-1], ends[1:], (cells % width).astype(COLUMN), numbers, width)

    @staticmethod
    def stacked(parts: Sequence[SparseRows]) -> SparseRows:
        shifts = np.cumsum([0, *(len(part.numbers) for part in parts[:-1])])
        return SparseRows(
            np.concatenate([part.starts + shift for part, shift in zip(parts, shifts, strict=True)]),
            np.concatenate([part.stops + shift for part, shift in zip(parts, shifts, strict=True)]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.numbers for part in parts]),
            parts[0].width,
        )

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    def __getitem__(self, rows: NDArray[Any] | slice) -> SparseRows:
        return replace(self, starts=self.starts[rows], stops=self.stops[rows])

    def packed(self) -> SparseRows:
        """With its own copy of its rows' entries, in their order."""
        lengths = self.stops - self.starts
        stops = np.cumsum(lengths)
        at = np.arange(lengths.sum()) + np.repeat(self.stops - stops, lengths)
        return SparseRows(stops - lengths, stops, self.columns[at], self.numbers[at], self.width)

    def entries(self) -> tuple[NDArray[np.int64], NDArray[Any], Floats]:
        """The row, the column and the number of each."""
        packed = self.packed()
        return np.repeat(np.arange(len(self)), self.stops - self.starts), packed.columns, packed.numbers

    def by_row(self, rows: NDArray[np.int64], numbers: Floats) -> Floats:
        """Sums `numbers`, which stand beside the `rows` of `entries`."""
        return np.bincount(rows, numbers, len(self)).astype(np.float64, copy=False)

    def totals(self) -> Floats:
        rows, _, numbers = self.entries()
        return self.by_row(rows, numbers)

    def maxima(self) -> Floats:
        """Of numbers that are not negative."""
        most, (rows, _, numbers) = np.zeros(len(self)), self.entries()
        np.maximum.at(most, rows, numbers)
        return most

    def dense(self) -> Floats:
        matrix, (rows, columns, numbers) = np.zeros(self.shape, self.numbers.dtype), self.entries()
        matrix[rows, columns] = numbers
        return matrix


def as_dense(matrix: NDArray[Any] | SparseRows) -> NDArray[Any]:
    return matrix.dense() if isinstance(matrix, SparseRows) else matrix


def as_sparse(matrix: Floats | SparseRows) -> SparseRows:
    return matrix if isinstance(matrix, SparseRows) else SparseRows.of(matrix)
