"""Pearson's chi-square."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.document import Math
from ruletree.model.trace import Candidate
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria.criterion import Criterion
from ruletree.reports.derivation.exact import Value
from ruletree.reports.derivation.notation import RowSet, over, series, tex
from ruletree.reports.derivation.split import ExactSplit

_SYMBOL = r"\chi^2(<D>, <a>)"
_SUM = r"\sum_{i,k} \frac{(O_{ik} - E_{ik})^2}{E_{ik}}"


class ChiSquare(Criterion):
    """The working of Pearson's chi-square statistic for a split."""

    measure_key = "chi_square"

    def define(self) -> None:
        self.writer.write("define.chi_square")
        self.writer.state(tex("E_{ik}"), r"\frac{n_i \times n_k}{n}")
        self.writer.state(self.writer.symbol(_SYMBOL, RowSet(), self.writer.notation.attribute), _SUM)

    def before_splitting(self) -> None:
        """Chi-square measures a split; a node alone has none."""

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        writer, view = self.writer, self.view
        if split.missing_weight:
            writer.write("gaps.left_out", weight=writer.weight_text(split.missing_weight))
        view.tabulate(candidate, split, view.class_header, view.class_cells)
        ordered = ExactSplit(tuple(map(view.ordered, split.branches)), split.missing, split.base)
        terms: list[Math] = [
            over(f"({writer.weight(seen)} - {self.show(expected)})^2", self.show(expected))
            for seen, expected in ordered.cells
        ]
        shown = [(seen, writer.as_shown(expected)) for seen, expected in ordered.cells]
        by_hand = [sum((seen - each) ** 2 / each for seen, each in shown)] if all(e for _, e in shown) else []
        left = writer.symbol(_SYMBOL, view.known_rows(split), view.attribute(candidate))
        writer.equation(left, _SUM, [series(terms)], split.chi_square, by_hand)  # type: ignore[arg-type]

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        exact.require_agreement("chi-square", split.chi_square / split.node_weight, candidate.gain)

    def measure(self, split: ExactSplit) -> Value:
        return split.chi_square

    def measures(self, left: NDArray[Any], right: NDArray[Any], rho: float) -> NDArray[Any]:
        totals = left[0] + right[0]
        per_share = totals.sum() / np.where(totals > 0, totals, np.inf)
        return sum(side**2 @ per_share / side.sum(axis=1) for side in (left, right)) - totals.sum()

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        return {"chi_square": split.chi_square}
