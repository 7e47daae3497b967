"""The criteria that average an impurity over the branches: the Gini index and the misclassification error."""

from fractions import Fraction
from typing import Any, ClassVar

from numpy.typing import NDArray

from ruletree.document import Math
from ruletree.model.trace import Candidate
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria.criterion import Criterion
from ruletree.reports.derivation.exact import Counts, Value
from ruletree.reports.derivation.notation import ERROR, ERROR_OF_SHARES, SPLIT_ERROR, Part, RowSet, tex
from ruletree.reports.derivation.split import ExactSplit


class _MeanImpurity(Criterion):
    """With missing values, columns are measured on different rows, and so are compared by the fall."""

    # The wording's names for a set's impurity, for the definition of a split's, and for the fall.
    impurity_key: ClassVar[str]
    definition_key: ClassVar[str]
    fall_key: ClassVar[str]
    fall_symbol: ClassVar[str]

    @property
    def symbols(self) -> tuple[str, str, str]:
        """A set's impurity, its formula, and a split's."""
        raise NotImplementedError

    def impurity(self, counts: Counts) -> Fraction:
        raise NotImplementedError

    def terms(self, counts: Counts) -> Math:
        """The formula, with the counts put in."""
        raise NotImplementedError

    @property
    def score_key(self) -> str:
        return self.fall_key if self.has_missing else self.measure_key

    def measure(self, split: ExactSplit) -> Fraction:
        return exact.weighted_mean(map(self.impurity, split.branches), split.sizes)

    def _fall(self, split: ExactSplit) -> Fraction:
        return split.rho * (self.impurity(split.known) - self.measure(split))

    def define(self) -> None:
        writer, whole, (of_set, formula, of_split) = self.writer, RowSet(), self.symbols
        self.introduce(self.impurity_key)
        writer.state(writer.symbol(of_set, whole), formula)
        self.introduce(self.definition_key)
        left = writer.symbol(of_split, whole, writer.notation.attribute)
        writer.state(left, writer.weighted_sum(whole, of_set))

    def before_splitting(self) -> None:
        self._work_set(self.view.rows, exact.fractions(self.view.record.summary), self.symbols[1])

    def _work_set(self, rows: RowSet, counts: Counts, formula: Part | None = None) -> None:
        shown = tuple(count for count in self.view.ordered(counts) if count or len(counts) == 2)
        left = self.writer.symbol(self.symbols[0], rows)
        self.writer.equation(left, formula, [self.terms(shown)], self.impurity(counts))

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        view, writer, (of_set, _, of_split) = self.view, self.writer, self.symbols
        self.work_branches(candidate, split, self.impurity_key, self.impurity, self._work_set)
        values = [self.impurity(counts) for counts in split.branches if any(counts)]
        after = writer.symbol(of_split, view.known_rows(split), view.attribute(candidate))
        formula = writer.weighted_sum(view.known_rows(split), of_set)
        mean, by_hand = self.mean_of(split, [*map(self.operand, values)]), self.mean_by_hand(split, values)
        writer.equation(after, formula, [mean], self.measure(split), self.by_hand(by_hand))
        if self.has_missing:
            self._work_fall(candidate, split, after)

    def _work_fall(self, candidate: Candidate, split: ExactSplit, after_symbol: Math) -> None:
        view, writer, before, after = self.view, self.writer, self.impurity(split.known), self.measure(split)
        writer.write_once(f"gaps.{self.fall_key}")
        formula = tex(writer.symbol(self.symbols[0], view.known_rows(split)), " - ", after_symbol)
        working = tex(self.operand(before), " - ", self.operand(after))
        if split.missing_weight:
            formula = tex(r"\rho \times (", formula, ")")
            working = tex(self.rho(split), r" \times \left(", working, r"\right)")
        left = writer.symbol(self.fall_symbol, view.rows, view.attribute(candidate))
        by_hand = self.by_hand(split.rho * (writer.as_shown(before) - writer.as_shown(after)))
        writer.equation(left, formula, [working], self._fall(split), by_hand)

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        exact.require_agreement(self.fall_key, self._fall(split), candidate.gain)

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        if self.has_missing:
            return {"rho": split.rho, self.measure_key: self.measure(split), self.fall_key: self._fall(split)}
        return {self.measure_key: self.measure(split)}


class Gini(_MeanImpurity):
    """The working of the Gini index, as in CART."""

    impurity_key, measure_key, definition_key, fall_key = "gini", "gini_index", "gini_index", "gini_fall"
    fall_symbol = r"\Delta\mathrm{Gini}(<D>, <a>)"

    @property
    def symbols(self) -> tuple[str, str, str]:
        notation = self.writer.notation
        return notation.gini, notation.gini_sum, notation.gini_index

    def impurity(self, counts: Counts) -> Fraction:
        return exact.gini(counts)

    def terms(self, counts: Counts) -> Math:
        return self.writer.gini_terms(counts)

    def measures(self, left: NDArray[Any], right: NDArray[Any], rho: float) -> NDArray[Any]:
        purity = sum((side**2).sum(axis=1) / side.sum(axis=1) for side in (left, right))
        return 1 - purity / (left[0] + right[0]).sum()


class Misclassification(_MeanImpurity):
    """The working of the error rate (Tan, Steinbach and Kumar, Introduction to Data Mining, 4.3.4)."""

    impurity_key = measure_key = "error_rate"
    definition_key, fall_key, fall_symbol = "split_error_rate", "error_rate_fall", r"\Delta" + SPLIT_ERROR

    @property
    def symbols(self) -> tuple[str, str, str]:
        return ERROR, ERROR_OF_SHARES, SPLIT_ERROR

    def impurity(self, counts: Counts) -> Fraction:
        return exact.error_rate(counts)

    def terms(self, counts: Counts) -> Math:
        return self.writer.error_terms(counts)

    def measures(self, left: NDArray[Any], right: NDArray[Any], rho: float) -> NDArray[Any]:
        return 1 - (left.max(axis=1) + right.max(axis=1)) / (left[0] + right[0]).sum()
