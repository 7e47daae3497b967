"""The Gini value and the Gini index, for two branches or many."""

from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from ruletree.document import Math
from ruletree.model.trace import Candidate
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria.criterion import MOST_WORKED_BRANCHES, Criterion
from ruletree.reports.derivation.exact import Counts, Value
from ruletree.reports.derivation.notation import RowSet, tex
from ruletree.reports.derivation.split import ExactSplit


class Gini(Criterion):
    """The working of the Gini index, as in CART."""

    measure_key = "gini_index"

    @property
    def score_key(self) -> str:
        """Whether to compare the fall in Gini: with missing values, indexes are taken on different rows."""
        return "gini_fall" if self.has_missing else "gini_index"

    def define(self) -> None:
        writer, notation, whole = self.writer, self.writer.notation, RowSet()
        names = {"rows": notation.rows(whole), "attribute": tex(notation.attribute)}
        writer.write("define.gini", **names)
        writer.state(writer.symbol(notation.gini, whole), notation.gini_sum)
        writer.write("define.gini_index", subset=notation.rows(whole.branch(notation.index)), **names)
        index = writer.symbol(notation.gini_index, whole, notation.attribute)
        writer.state(index, writer.weighted_sum(whole, notation.gini))

    def before_splitting(self) -> None:
        counts = exact.fractions(self.view.record.summary)
        self._work_gini(self.view.rows, counts, tex(self.writer.notation.gini_sum))

    def _work_gini(self, rows: RowSet, counts: Counts, formula: Math | None = None) -> None:
        writer = self.writer
        shown = tuple(count for count in self.view.ordered(counts) if count or len(counts) == 2)
        working = writer.gini_terms(shown)
        writer.equation(writer.symbol(writer.notation.gini, rows), formula, [working], exact.gini(counts))

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        view, writer, notation = self.view, self.writer, self.writer.notation
        rows, attribute = view.known_rows(split), view.attribute(candidate)
        if split.missing_weight:
            self.state_rho(candidate, split)
        self.tabulate_classes(candidate, split, "gini", exact.gini)
        if split.missing_weight:
            self._work_gini(rows, split.known)
        branches, subsets = self.shown_branches(split), view.subsets(candidate, split)
        for branch in branches if len(branches) <= MOST_WORKED_BRANCHES else ():
            self._work_gini(subsets[branch], split.branches[branch])

        values = [exact.gini(split.branches[branch]) for branch in branches]
        index = writer.symbol(notation.gini_index, rows, attribute)
        mean = self.mean_of(split, [self.operand(value) for value in values])
        by_hand = self.by_hand(self.mean_by_hand(split, values))
        writer.equation(index, writer.weighted_sum(rows, notation.gini), [mean], split.gini_index, by_hand)
        if self.has_missing:
            self._work_fall(
                split, index, writer.symbol(r"\Delta\mathrm{Gini}(<D>, <a>)", view.rows, attribute)
            )

    def _work_fall(self, split: ExactSplit, index: Math, fall: Math) -> None:
        writer, before = self.writer, exact.gini(split.known)
        writer.write_once("gaps.gini_fall")
        formula = tex(writer.symbol(writer.notation.gini, self.view.known_rows(split)), " - ", index)
        working = tex(self.operand(before), " - ", self.operand(split.gini_index))
        if split.missing_weight:
            formula = tex(r"\rho \times (", formula, ")")
            working = tex(self.rho(split), r" \times \left(", working, r"\right)")
        by_hand: Fraction = split.rho * (writer.as_shown(before) - writer.as_shown(split.gini_index))
        writer.equation(fall, formula, [working], split.gini_fall, self.by_hand(by_hand))

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        exact.require_agreement("fall in Gini", split.gini_fall, candidate.gain)

    def measure(self, split: ExactSplit) -> Value:
        return split.gini_index

    def measures(self, left: NDArray[Any], right: NDArray[Any], rho: float) -> NDArray[Any]:
        purity = sum((side**2).sum(axis=1) / side.sum(axis=1) for side in (left, right))
        return 1 - purity / (left[0] + right[0]).sum()

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        if self.has_missing:
            return {"rho": split.rho, "gini_index": split.gini_index, "gini_fall": split.gini_fall}
        return {"gini_index": split.gini_index}
