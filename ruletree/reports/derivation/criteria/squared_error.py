"""Squared error, for a regression."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.document import Math
from ruletree.model.trace import Candidate
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria.criterion import MOST_WORKED_BRANCHES, Criterion
from ruletree.reports.derivation.exact import Counts, Value
from ruletree.reports.derivation.node_paths import Members
from ruletree.reports.derivation.notation import RowSet, over, series, signed, tex
from ruletree.reports.derivation.split import ExactSplit, squared_error
from ruletree.reports.derivation.writer import tell
from ruletree.schema import number_text

_MEAN, _ERROR, _SPLIT_ERROR = "c(<D>)", r"\mathrm{SSE}(<D>)", r"\mathrm{SSE}(<D>, <a>)"
_MEAN_SUM = r"\frac{1}{|<D>|} \sum_{y \in <D>} y"
_ERROR_SUM = r"\sum_{y \in <D>} (y - c(<D>))^2"


class SquaredError(Criterion):
    """The working of the least-squares criterion of a regression tree."""

    measure_key = "split_error"

    @property
    def score_key(self) -> str:
        return "error_fall" if self.has_missing else "split_error"

    def show(self, value: Value) -> str:
        return self.writer.amount(value)

    def define(self) -> None:
        writer, notation, whole = self.writer, self.writer.notation, RowSet()
        self.introduce("squared_error")
        writer.state(writer.symbol(_MEAN, whole), writer.symbol(_MEAN_SUM, whole))
        writer.state(writer.symbol(_ERROR, whole), writer.symbol(_ERROR_SUM, whole))
        self.introduce("split_error")
        writer.state(writer.symbol(_SPLIT_ERROR, whole, notation.attribute), self._sum_over_branches(whole))

    def _sum_over_branches(self, rows: RowSet) -> Math:
        index = self.writer.notation.index
        return tex(rf"\sum_{{{index}}} ", self.writer.symbol(_ERROR, rows.branch(index)))

    def mean(self, sums: Counts) -> float:
        """What is left of a cancellation counts as nothing: residuals often average exactly 0."""
        weight, centre, error = self.view.record.summary.tolist()
        mean = centre + float(sums[1] / sums[0])
        return mean if mean**2 > 1e-22 * error / weight else 0.0

    def before_splitting(self) -> None:
        _, mean, error = self.view.record.summary.tolist()
        self._work_set(self.view.rows, self.view.numbered.members, mean, error, general=True)

    def _work_set(
        self, rows: RowSet, members: Members | None, mean: float, error: float, general: bool
    ) -> None:
        writer, training = self.writer, self.view.trace.training
        mean_steps: list[Math] = []
        error_steps: list[Math] = []
        if members and training is not None:
            weighted = [
                (self._times(weight), number_text(training.target[row])) for row, weight in members.items()
            ]
            total = series([tex(times, _operand(value)) for times, value in weighted])
            mean_steps = [
                tex(over("1", writer.weight(sum(members.values(), Fraction()))), r" \times (", total, ")")
            ]
            centre = _operand(self.show(mean))
            error_steps = [series([f"{times}({_operand(value)} - {centre})^2" for times, value in weighted])]
        for symbol, formula, steps, value in (
            (_MEAN, _MEAN_SUM, mean_steps, mean),
            (_ERROR, _ERROR_SUM, error_steps, error),
        ):
            general_form = writer.symbol(formula, rows) if general else None
            writer.equation(writer.symbol(symbol, rows), general_form, steps, value, shown=self.show(value))

    def _times(self, weight: Fraction) -> str:
        return "" if weight == 1 else rf"{self.writer.weight(weight)} \times "

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        view, writer, rows = self.view, self.writer, self.view.known_rows(split)
        if split.missing_weight:
            self.state_rho(candidate, split)
        branches, subsets = split.filled, view.subsets(candidate, split)
        header = [tell("quantity.mean"), tell("quantity.error")]
        view.tabulate(
            candidate,
            split,
            header,
            lambda sums: [self.cell(self.mean(sums)), self.cell(squared_error(sums))],
        )
        if view.lists_rows and len(branches) <= MOST_WORKED_BRANCHES:
            members = view.numbered.known_members(candidate)
            for branch in branches:
                sums = split.branches[branch]
                self._work_set(
                    subsets[branch], members[branch], self.mean(sums), squared_error(sums), general=False
                )

        after = writer.symbol(_SPLIT_ERROR, rows, view.attribute(candidate))
        parts = [self.show(squared_error(split.branches[branch])) for branch in branches]
        by_hand = sum(map(Fraction, parts), Fraction())
        self._result(after, self._sum_over_branches(rows), series(parts), split.squared_error, by_hand)
        if self.has_missing:
            writer.write_once("gaps.error_fall")
            first, second = self.show(squared_error(split.known)), self.show(split.squared_error)
            fall = writer.symbol(r"\Delta" + _SPLIT_ERROR, view.rows, view.attribute(candidate))
            formula = tex(writer.symbol(_ERROR, rows), " - ", after)
            by_hand = Fraction(first) - Fraction(second)
            self._result(fall, formula, tex(f"{first} - {second}"), split.squared_error_fall, by_hand)

    def _result(self, left: Math, formula: Math, working: Math, value: float, by_hand: Fraction) -> None:
        self.writer.equation(left, formula, [working], value, [by_hand], self.show(value))

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        recorded, scale = candidate.gain * float(split.node_weight), float(self.view.record.summary[2])
        exact.require_agreement("fall in squared error", split.squared_error_fall, recorded, scale)

    def measure(self, split: ExactSplit) -> Value:
        return split.squared_error

    def measures(self, left: NDArray[Any], right: NDArray[Any], rho: float) -> NDArray[Any]:
        return np.add(*(side[:, 2] - side[:, 1] ** 2 / side[:, 0] for side in (left, right)))

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        return {"split_error": split.squared_error, "error_fall": split.squared_error_fall}


def _operand(number: str) -> str:
    """A number as it may stand after a sign."""
    digits, _, power = number.partition("e")
    return signed(rf"{digits} \times 10^{{{int(power)}}}" if power else number)
