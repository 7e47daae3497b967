"""A candidate split's entropy, gain, Gini index and other measures, in exact arithmetic."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from numpy.typing import NDArray
from sympy import Expr, Rational

from ruletree.reports.derivation import exact
from ruletree.reports.derivation.exact import Counts, Value


@dataclass(frozen=True)
class ExactSplit:
    """A split's contingency table, in fractions.

    Per branch, the known rows' class weights or, in a regression, their (weight, Σ w·d, Σ w·d²).
    """

    branches: tuple[Counts, ...]
    missing: Counts
    base: str
    is_regression: bool = False

    @staticmethod
    def of(
        branches: Iterable[NDArray[Any]], missing: NDArray[Any], base: str, is_regression: bool
    ) -> ExactSplit:
        def read(sums: NDArray[Any]) -> Counts:
            if is_regression:
                return (exact.fraction(sums[0]), *map(Fraction, sums[1:].tolist()))
            return exact.fractions(sums.tolist())

        return ExactSplit(tuple(map(read, branches)), read(missing), base, is_regression)

    def weight(self, sums: Counts) -> Fraction:
        return sums[0] if self.is_regression else sum(sums, Fraction())

    @cached_property
    def sizes(self) -> Counts:
        return tuple(map(self.weight, self.branches))

    @property
    def filled(self) -> list[int]:
        """The branches that have rows."""
        return [branch for branch, size in enumerate(self.sizes) if size]

    @cached_property
    def known(self) -> Counts:
        return tuple(sum(column, Fraction()) for column in zip(*self.branches, strict=True))

    @property
    def missing_weight(self) -> Fraction:
        return self.weight(self.missing)

    @property
    def node_weight(self) -> Fraction:
        return self.weight(self.known) + self.missing_weight

    @property
    def rho(self) -> Fraction:
        return self.weight(self.known) / self.node_weight

    @cached_property
    def conditional_entropy(self) -> Expr:
        return exact.entropy(self.branches, self.base)

    @cached_property
    def known_gain(self) -> Expr:
        return exact.entropy((self.known,), self.base) - self.conditional_entropy

    @cached_property
    def gain(self) -> Expr:
        return Rational(self.rho) * self.known_gain

    def split_info(self, with_missing: bool) -> Expr:
        return exact.entropy((self.sizes + (self.missing_weight,) * with_missing,), self.base)

    @cached_property
    def gini_index(self) -> Fraction:
        return exact.weighted_mean(map(exact.gini, self.branches), self.sizes)

    @cached_property
    def error_rate(self) -> Fraction:
        return exact.weighted_mean(map(exact.error_rate, self.branches), self.sizes)

    def measures(self) -> dict[str, Value]:
        """Of a split of classes, by their names in JSON."""
        info = self.split_info(with_missing=False)
        return {
            "conditional_entropy": self.conditional_entropy,
            "gain": self.gain,
            "split_info": info,
            "gain_ratio": self.gain / info,
            "gini_index": self.gini_index,
            "error": self.error_rate,
        }

    @cached_property
    def cells(self) -> list[tuple[Fraction, Fraction]]:
        """Each count, with what it would be if branch and class were independent."""
        weight = sum(self.sizes)
        return [
            (count, size * total / weight)
            for size, counts in zip(self.sizes, self.branches, strict=True)
            for count, total in zip(counts, self.known, strict=True)
            if size and total
        ]

    @cached_property
    def chi_square(self) -> Fraction:
        return sum(((seen - expected) ** 2 / expected for seen, expected in self.cells), Fraction())

    @cached_property
    def squared_error(self) -> float:
        return sum(map(squared_error, self.branches))

    @property
    def squared_error_fall(self) -> float:
        between = sum(total**2 / weight for weight, total, _ in self.branches if weight)
        return float(between - self.known[1] ** 2 / self.known[0])


def squared_error(sums: Counts) -> float:
    """About the rows' own mean. What is left of a cancellation between floats counts as nothing."""
    weight, total, squares = sums
    error = squares - total**2 / weight if weight else 0
    return float(error) if error > squares * Fraction(1, 10**13) else 0.0
