"""The misclassification error (Tan, Steinbach and Kumar, Introduction to Data Mining, section 4.3.4)."""

from typing import Any

from numpy.typing import NDArray

from ruletree.model.trace import Candidate
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria.criterion import MOST_WORKED_BRANCHES, Criterion
from ruletree.reports.derivation.exact import Counts, Value
from ruletree.reports.derivation.notation import Part, RowSet, series, tex
from ruletree.reports.derivation.split import ExactSplit

ERROR, ERROR_OF_SHARES = r"\mathrm{Error}(<D>)", r"1 - \max_{k} p_k"
SPLIT_ERROR = r"\mathrm{Error}(<D>, <a>)"


class Misclassification(Criterion):
    """The working of the error rate of a split whose branches each answer with their commonest class."""

    measure_key = "error_rate"

    @property
    def score_key(self) -> str:
        return "error_rate_fall" if self.has_missing else "error_rate"

    def define(self) -> None:
        writer, notation, whole = self.writer, self.writer.notation, RowSet()
        names = {"rows": notation.rows(whole), "attribute": tex(notation.attribute)}
        writer.write("define.error_rate", **names)
        writer.state(writer.symbol(ERROR, whole), ERROR_OF_SHARES)
        writer.write("define.split_error_rate", subset=notation.rows(whole.branch(notation.index)), **names)
        writer.state(writer.symbol(SPLIT_ERROR, whole, notation.attribute), writer.weighted_sum(whole, ERROR))

    def before_splitting(self) -> None:
        self._work_set(self.view.rows, exact.fractions(self.view.record.summary), ERROR_OF_SHARES)

    def _work_set(self, rows: RowSet, counts: Counts, formula: Part | None = None) -> None:
        shares = self.writer.shares(
            tuple(each for each in self.view.ordered(counts) if each or len(counts) == 2)
        )
        working = tex(r"1 - \max\left(", series(shares, ", "), r"\right)")
        self.writer.equation(self.writer.symbol(ERROR, rows), formula, [working], exact.error_rate(counts))

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        view, writer, rows = self.view, self.writer, self.view.known_rows(split)
        if split.missing_weight:
            self.state_rho(candidate, split)
        self.tabulate_classes(candidate, split, "error_rate", exact.error_rate)
        if split.missing_weight:
            self._work_set(rows, split.known)
        branches, subsets = self.shown_branches(split), view.subsets(candidate, split)
        for branch in branches if len(branches) <= MOST_WORKED_BRANCHES else ():
            self._work_set(subsets[branch], split.branches[branch])
        rates = [exact.error_rate(split.branches[branch]) for branch in branches]
        after = writer.symbol(SPLIT_ERROR, rows, view.attribute(candidate))
        mean, by_hand = self.mean_of(split, [*map(self.operand, rates)]), self.mean_by_hand(split, rates)
        writer.equation(
            after, writer.weighted_sum(rows, ERROR), [mean], split.error_rate, self.by_hand(by_hand)
        )
        if self.has_missing:
            writer.write_once("gaps.error_rate_fall")
            before = exact.error_rate(split.known)
            writer.equation(
                writer.symbol(r"\Delta" + SPLIT_ERROR, view.rows, view.attribute(candidate)),
                tex(r"\rho \times (", writer.symbol(ERROR, rows), " - ", after, ")"),
                [
                    tex(
                        self.rho(split),
                        r" \times (",
                        self.operand(before),
                        " - ",
                        self.operand(split.error_rate),
                        ")",
                    )
                ],
                split.error_rate_fall,
                self.by_hand(split.rho * (writer.as_shown(before) - writer.as_shown(split.error_rate))),
            )

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        exact.require_agreement("fall in the error rate", split.error_rate_fall, candidate.gain)

    def measure(self, split: ExactSplit) -> Value:
        return split.error_rate

    def measures(self, left: NDArray[Any], right: NDArray[Any], rho: float) -> NDArray[Any]:
        return 1 - (left.max(axis=1) + right.max(axis=1)) / (left[0] + right[0]).sum()

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        if self.has_missing:
            return {
                "rho": split.rho,
                "error_rate": split.error_rate,
                "error_rate_fall": split.error_rate_fall,
            }
        return {"error_rate": split.error_rate}
