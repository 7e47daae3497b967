"""CHAID's tests: chi-square or F, and the p-value with Bonferroni's correction."""

from math import comb, log

import sympy

from ruletree.document import Inline, Math
from ruletree.model.trace import Candidate, Significance
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria.chi_square import ChiSquare
from ruletree.reports.derivation.criteria.criterion import Criterion
from ruletree.reports.derivation.criteria.squared_error import SquaredError
from ruletree.reports.derivation.exact import Value
from ruletree.reports.derivation.notation import over, tex
from ruletree.reports.derivation.split import ExactSplit

_MOST_VALUES_COUNTED_EXACTLY = 64


class SignificanceTest(Criterion):
    """The working of a significance test and its Bonferroni-adjusted p-value, as in CHAID."""

    measure_key = "adjusted_p"

    @property
    def _statistic(self) -> ChiSquare | SquaredError:
        return SquaredError(self.view) if self.view.is_regression else ChiSquare(self.view)

    def define(self) -> None:
        self._statistic.define()
        if self.view.is_regression:
            self.writer.write("define.f_test")
            self.writer.state(tex("F"), _f_ratio(r"\Delta\mathrm{SSE}", "r - 1", r"\mathrm{SSE}", "n - r"))
        self.writer.write("define.merging", alpha=str(self.view.trace.settings["significance"]))

    def before_splitting(self) -> None:
        self._statistic.before_splitting()

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        writer, test = self.writer, _test(candidate)
        self._statistic.work(candidate, split)
        if self.view.is_regression:
            between, within = (f"{each:g}" for each in test.degrees)
            errors = (writer.amount(each) for each in (split.squared_error_fall, split.squared_error))
            if split.squared_error and test.degrees[1]:
                writer.equation(
                    tex("F"), None, [_f_ratio(next(errors), between, next(errors), within)], test.statistic
                )
        degrees = ", ".join(f"{each:g}" for each in test.degrees)
        writer.write(
            "significance.p",
            degrees=writer.answer(degrees),
            p=writer.answer(tex("p = ", writer.chance(p_value(test)))),
        )
        self._work_correction(candidate, split)

    def _work_correction(self, candidate: Candidate, split: ExactSplit) -> None:
        writer, c, r = self.writer, len(candidate.counts.values), len(split.filled)
        if not self.view.column(candidate).is_ordered:
            kind, formula = "nominal", f"S({c}, {r})"
            count = (
                sympy.functions.combinatorial.numbers.stirling(c, r)
                if c <= _MOST_VALUES_COUNTED_EXACTLY
                else None
            )
        elif any(each.includes_missing for each in candidate.conditions):
            kind, formula = "floating", rf"\binom{{{c - 2}}}{{{r - 2}}} + {r} \binom{{{c - 2}}}{{{r - 1}}}"
            count = comb(c - 2, r - 2) + r * comb(c - 2, r - 1)
        else:
            kind, formula, count = "ordinal", rf"\binom{{{c - 1}}}{{{r - 1}}}", comb(c - 1, r - 1)
        if count is not None:
            exact.require_agreement("Bonferroni's multiplier", log(int(count)), candidate.log_groupings)
        multiplier = (
            str(count) if count and count < 10**9 else writer.chance(sympy.exp(candidate.log_groupings))
        )
        writer.write_once(f"significance.{kind}")
        writer.equation(tex("B"), None, [formula], 0, shown=multiplier)
        adjusted, p = _adjusted(candidate), writer.chance(p_value(_test(candidate)))
        left = tex(writer.name("quantity.adjusted_p"))
        working = rf"\min(1, {multiplier} \times {p})"
        writer.equation(left, r"\min(1, B \times p)", [working], 0, shown=writer.chance(adjusted))

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        self._statistic.check(candidate, split)
        exact.require_agreement("p", _test(candidate).log_p + candidate.log_groupings, -candidate.score)

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        test = _test(candidate)
        statistic = {"f": test.statistic} if self.view.is_regression else {"chi_square": split.chi_square}
        groups = len(split.filled)
        return {"groups": groups, **statistic, "p": p_value(test), "adjusted_p": _adjusted(candidate)}

    def figure(self, key: str, value: Value) -> Inline:
        if key in ("p", "adjusted_p"):
            return self.writer.answer(tex(self.writer.chance(value)))
        return self.writer.answer(int(value)) if key == "groups" else self.cell(value)


def p_value(test: Significance) -> Value:
    """In sympy's floats, which do not underflow."""
    return sympy.exp(sympy.Float(test.log_p))


def _adjusted(candidate: Candidate) -> Value:
    return sympy.exp(sympy.Float(min(-candidate.score, 0.0)))


def _test(candidate: Candidate) -> Significance:
    assert candidate.test is not None
    return candidate.test


def _f_ratio(fall: str, between: str, left: str, within: str) -> Math:
    return over(f"{fall} / ({between})", f"{left} / ({within})")
