"""MDL code lengths, in bits, of a tree and its rows' classes, as in PUBLIC (Rastogi and Shim 1998)."""

from math import lgamma, log, log2, pi
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.learn.objective import entropy_bits
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Shape
from ruletree.learn.source import Source
from ruletree.model.sparse_rows import SparseRows
from ruletree.model.tree import LEAF


class MdlCode:
    """Code lengths of leaves and tests. Every node takes one bit to say whether it is a leaf."""

    def __init__(self, plan: Plan, source: Source) -> None:
        self._shapes, self._column_bits = plan.layout["shape"], log2(max(len(plan.priority), 1))
        self._values = plan.layout["levels"].astype(np.int64)
        self._source = source

    @staticmethod
    def leaf_parts(class_weights: SparseRows) -> tuple[Floats, Floats]:
        """The bits for the rows' classes, and for the shares of the classes."""
        weights, classes = class_weights.totals(), class_weights.width
        rows = entropy_bits(class_weights)
        constant = (classes / 2 * log(pi) - lgamma(classes / 2)) / log(2)
        # An asymptotic formula: with few rows and many classes it would turn negative.
        return rows, np.maximum((classes - 1) / 2 * np.log2(np.maximum(weights, 1e-300) / 2) + constant, 0.0)

    def as_leaves(self, class_weights: SparseRows) -> Floats:
        rows, shares = self.leaf_parts(class_weights)
        return 1 + rows + shares

    def tests(self, columns: NDArray[Any], weights: Floats) -> Floats:
        """Infinite at a leaf. A test chooses among its column's values, or its node's rows if fewer."""
        tested = np.flatnonzero(columns != LEAF)
        unknown = np.intersect1d(np.flatnonzero(self._values == 0), columns[tested])
        if len(unknown):
            self._values[unknown] = self._source.distinct_values(unknown.tolist(), self._source.rows)
        shapes = self._shapes[columns[tested]]
        values = np.maximum(np.minimum(self._values[columns[tested]], weights[tested]), 2.0)
        subsets = values + np.log2(1 - 2 ** (1 - values))  # log2(2^v - 2)
        choice = np.where(np.isin(shapes, (Shape.THRESHOLD, Shape.TWO_RUNS)), np.log2(values - 1), subsets)
        bits = np.full(len(columns), np.inf)
        bits[tested] = 1 + self._column_bits + np.where(shapes == Shape.PER_VALUE, 0.0, choice)
        return bits

    def least_if_split(self, class_weights: Floats) -> Floats:
        """No subtree of binary tests costs less: s tests leave the rows outside s + 1 classes a bit each."""
        rising = np.sort(class_weights, axis=1)
        outside = np.column_stack([np.zeros(len(rising)), rising.cumsum(axis=1)])[:, -3::-1]
        tests = np.arange(1, outside.shape[1] + 1)
        return (2 * tests + 1 + tests * self._column_bits + outside).min(axis=1, initial=np.inf)
