"""Entropy, information gain and the gain ratio."""

from fractions import Fraction
from functools import cached_property
from math import isclose
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sympy import Expr, Float, Rational

from ruletree.document import Math
from ruletree.model.trace import Candidate
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria.criterion import Criterion
from ruletree.reports.derivation.exact import Counts, Value
from ruletree.reports.derivation.notation import Part, RowSet, bracketed, fill, over, series, tex
from ruletree.reports.derivation.split import ExactSplit

_MOST_CLASSES_WITH_ZEROS = 4


class Gain(Criterion):
    """The working of information gain, as in ID3."""

    measure_key = "gain"

    @property
    def score_key(self) -> str:
        return "net_gain" if self.has_penalties else "gain"

    @cached_property
    def has_penalties(self) -> bool:
        return any(each.penalty for each in self.view.numbered.candidates)

    @property
    def per_bit(self) -> float:
        return exact.per_bit(self.writer.style.base)

    def define(self) -> None:
        writer, notation, whole = self.writer, self.writer.notation, RowSet()
        self.introduce("entropy")
        general = fill(notation.entropy_of_counts or "", counts=r"s_1, \ldots, s_m")
        left = general if notation.entropy_of_counts else writer.symbol(notation.entropy, whole)
        writer.state(left, writer.symbol(notation.entropy_sum, whole))
        self.introduce("gain")
        if notation.conditional_entropy:
            writer.state(self._conditional(whole, notation.attribute), self._conditional_sum(whole))
        gain = writer.symbol(notation.gain, whole, notation.attribute)
        writer.state(gain, tex(left, " - ", self._conditional(whole, notation.attribute)))

    def before_splitting(self) -> None:
        rows = self.view.rows
        formula = self.writer.symbol(self.writer.notation.entropy_sum, rows)
        self._work_entropy(rows, exact.fractions(self.view.record.summary), formula)

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        view, writer = self.view, self.writer
        self.work_branches(candidate, split, "entropy", self._entropy, self._work_entropy)
        subsets = view.subsets(candidate, split)
        self._work_gain(candidate, split, [subsets[branch] for branch in split.filled])
        if split.missing_weight:
            known = self._gain(view.known_rows(split), candidate)
            working = tex(self.rho(split), r" \times ", self.operand(split.known_gain, known))
            by_hand = self.by_hand(split.rho * writer.as_shown(split.known_gain))
            writer.equation(
                self._gain(view.rows, candidate), tex(r"\rho \times ", known), [working], split.gain, by_hand
            )
        if candidate.penalty and not candidate.pays_for_chance:
            self._work_penalty(candidate, split)

    def _entropy(self, counts: Counts) -> Expr:
        return exact.entropy((counts,), self.writer.style.base)

    def _entropy_symbol(self, rows: RowSet, counts: Counts) -> Math:
        notation = self.writer.notation
        if notation.entropy_of_counts and len(counts) <= _MOST_CLASSES_WITH_ZEROS and not self.writer.blanks:
            listed = series([self.writer.weight(count) for count in self.view.ordered(counts)], ", ")
            return fill(notation.entropy_of_counts, counts=listed)
        return self.writer.symbol(notation.entropy, rows)

    def _work_entropy(self, rows: RowSet, counts: Counts, formula: Math | None = None) -> None:
        shown = self.view.ordered(counts)
        if len(shown) > _MOST_CLASSES_WITH_ZEROS:
            shown = tuple(count for count in shown if count)
        working = self.writer.entropy_terms(shown)
        self.writer.equation(self._entropy_symbol(rows, counts), formula, [working], self._entropy(counts))
        if not all(counts):
            self.writer.write_once("zero_log", convention=tex(f"0 {self.writer.log} 0 = 0"))

    def _gain(self, rows: RowSet, candidate: Candidate) -> Math:
        template = self.writer.notation.gain
        if rows.known and "<D>" not in template:
            template = template.replace("(", "_{<D>}(", 1)
        return self.writer.symbol(template, rows, self.view.attribute(candidate))

    def _conditional_sum(self, rows: RowSet) -> Math:
        notation = self.writer.notation
        per_subset = notation.entropy
        if notation.entropy_of_counts:
            per_subset = notation.entropy_of_counts.replace("<counts>", r"s_{1j}, \ldots, s_{mj}")
        return self.writer.weighted_sum(rows, per_subset)

    def _conditional(self, rows: RowSet, attribute: Part) -> Math:
        template = self.writer.notation.conditional_entropy
        return self.writer.symbol(template, rows, attribute) if template else self._conditional_sum(rows)

    def _work_gain(self, candidate: Candidate, split: ExactSplit, subsets: list[RowSet]) -> None:
        writer, rows, is_exact = self.writer, self.view.known_rows(split), self.writer.style.exact
        branches = [counts for counts in split.branches if any(counts)]
        entropies, whole = list(map(self._entropy, branches)), self._entropy(split.known)
        symbols = map(self._entropy_symbol, subsets, branches)
        mean = self.mean_of(split, list(map(self.operand, entropies, symbols)))
        mean_by_hand = self.mean_by_hand(split, entropies)

        whole_symbol = self._entropy_symbol(rows, split.known)
        conditional = self._conditional(rows, self.view.attribute(candidate))
        working = [] if is_exact else [tex(self.show(whole), " - ", self.show(split.conditional_entropy))]
        by_hand = [writer.as_shown(whole) - writer.as_shown(split.conditional_entropy)]
        if writer.notation.conditional_entropy:
            formula = self._conditional_sum(rows)
            writer.equation(
                conditional, formula, [mean], split.conditional_entropy, self.by_hand(mean_by_hand)
            )
        else:
            working.insert(0, tex(self.operand(whole, whole_symbol), " - ", bracketed(mean)))
            by_hand.append(writer.as_shown(whole) - mean_by_hand)
        formula = tex(whole_symbol, " - ", conditional)
        writer.equation(
            self._gain(rows, candidate), formula, working, split.known_gain, self.by_hand(*by_hand)
        )

    def _net_gain_symbol(self, candidate: Candidate) -> Math:
        gain = self._gain(self.view.rows, candidate)
        if not candidate.penalty:
            return gain
        name, _, rest = str(gain.parts[0]).partition("(")
        return tex(name, r"^{\ast}(", rest, *gain.parts[1:])

    def _choices(self, candidate: Candidate, split: ExactSplit) -> int | None:
        """The penalty pays for naming one of these. None if that is no modest whole number."""
        bits = candidate.penalty * float(split.node_weight)
        return round(2**bits) if bits < 30 and isclose(2**bits, round(2**bits), rel_tol=1e-11) else None

    def penalty(self, candidate: Candidate, split: ExactSplit) -> Expr:
        choices = self._choices(candidate, split)
        if choices is None:
            return Float(candidate.penalty * self.per_bit)
        return exact.log(choices, split.base) / Rational(split.node_weight)

    def _work_penalty(self, candidate: Candidate, split: ExactSplit) -> None:
        writer, gain = self.writer, self._gain(self.view.rows, candidate)
        choices = (
            self._choices(candidate, split)
            or f"({writer.chance(Float(2) ** (candidate.penalty * float(split.node_weight)))})"
        )
        writer.write_once("penalty.threshold" if candidate.threshold is not None else "penalty.grouping")
        if candidate.threshold is not None and self.view.trace.settings["penalise_by_spacing"]:
            writer.write_once("penalty.spacing")
        charge = over(f"{writer.log} N", writer.symbol("|<D>|", self.view.rows))
        working = tex(
            self.operand(split.gain, gain),
            " - ",
            over(f"{writer.log} {choices}", writer.weight(split.node_weight)),
        )
        penalty = self.penalty(candidate, split)
        by_hand = self.by_hand(writer.as_shown(split.gain) - Fraction(exact.decimal(penalty)))
        writer.equation(
            self._net_gain_symbol(candidate),
            tex(gain, " - ", charge),
            [working],
            split.gain - penalty,
            by_hand,
        )

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        exact.require_agreement("gain", split.gain, candidate.gain * self.per_bit)
        exact.require_agreement("penalty", self.penalty(candidate, split), candidate.penalty * self.per_bit)

    def measure(self, split: ExactSplit) -> Value:
        return split.gain

    def measures(self, left: NDArray[Any], right: NDArray[Any], rho: float) -> NDArray[Any]:
        def total_entropy(counts: NDArray[Any]) -> NDArray[Any]:
            shares = counts / counts.sum(axis=1, keepdims=True)
            return -(counts * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)

        known = left[:1] + right[:1]
        fall = total_entropy(known) - total_entropy(left) - total_entropy(right)
        return rho * self.per_bit * fall / known.sum()

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        quantities: dict[str, Value] = {"conditional_entropy": split.conditional_entropy}
        if self.has_missing:
            quantities = {"rho": split.rho, "known_gain": split.known_gain}
        quantities["gain"] = split.gain
        if self.has_penalties:
            quantities["net_gain"] = split.gain - self.penalty(candidate, split)
        return quantities


class GainRatio(Gain):
    """The working of split information and the gain ratio, as in C4.5."""

    @property
    def score_key(self) -> str:
        return "gain_ratio"

    @property
    def counts_missing(self) -> bool:
        return bool(self.view.trace.settings["missing_in_split_info"])

    def define(self) -> None:
        super().define()
        writer, notation, whole = self.writer, self.writer.notation, RowSet()
        gain, info, ratio = (
            writer.symbol(template, whole, notation.attribute)
            for template in (notation.gain, notation.split_info, notation.gain_ratio)
        )
        writer.write("define.gain_ratio")
        writer.state(info, self._split_info_sum(whole))
        writer.state(ratio, over(gain, info))

    def _split_info_sum(self, rows: RowSet) -> Math:
        share = self.writer.size_ratio(rows)
        return tex(rf"-\sum_{{{self.writer.notation.index}}} ", share, f" {self.writer.log} ", share)

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        super().work(candidate, split)
        view, writer, notation = self.view, self.writer, self.writer.notation
        with_missing = self.counts_missing and split.missing_weight > 0
        if with_missing:
            writer.write_once("gaps.in_split_info")
        rows = view.rows if with_missing else view.known_rows(split)
        info_symbol = writer.symbol(notation.split_info, rows, view.attribute(candidate))
        sizes = tuple(size for size in split.sizes + (split.missing_weight,) * with_missing if size)
        info = split.split_info(self.counts_missing)
        writer.equation(info_symbol, self._split_info_sum(rows), [self.writer.entropy_terms(sizes)], info)

        gain = split.gain - self.penalty(candidate, split)
        working: list[Part] = [over(self.show(gain), self.show(info))]
        by_hand = self.by_hand(writer.as_shown(gain) / writer.as_shown(info)) if writer.as_shown(info) else ()
        if (top := writer.closed_form(gain)) and (bottom := writer.closed_form(info)):
            is_short = len(top) + len(bottom) < 220
            working = [over(top, bottom) if is_short else tex(bracketed(top), r" \div ", bracketed(bottom))]
        ratio = writer.symbol(notation.gain_ratio, view.rows, view.attribute(candidate))
        writer.equation(
            ratio, over(self._net_gain_symbol(candidate), info_symbol), working, gain / info, by_hand
        )

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        super().check(candidate, split)
        recorded = (candidate.split_info or 0) * self.per_bit
        exact.require_agreement("split information", split.split_info(self.counts_missing), recorded)

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        quantities, info = super().quantities(candidate, split), split.split_info(self.counts_missing)
        gain = quantities.get("net_gain", split.gain)
        return {**quantities, "split_info": info, "gain_ratio": gain / info}
