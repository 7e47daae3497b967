"""The page on which a derivation is written: its blocks so far, and how numbers and answers appear."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import lcm
from typing import TypeVar

from ruletree.document import (
    Blank,
    Block,
    Callout,
    Equation,
    Inline,
    Joined,
    Math,
    Message,
    Name,
    Paragraph,
    TableBlock,
    say,
)
from ruletree.render.charts.spec import Chart, chart_figure
from ruletree.render.documents.formulas import STRUT
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.exact import Counts, Value
from ruletree.reports.derivation.notation import (
    NOTATIONS,
    Notation,
    Part,
    RowSet,
    bracketed,
    fill,
    over,
    series,
    tex,
)
from ruletree.reports.derivation.options import DerivationOptions

_EXTRA_DIGITS = 3
_CHART_SCALE = 0.75
_MOST_TABLE_ROWS, _ROWS_OF_A_CUT_TABLE = 50, 15
_ROOM_TO_WORK = tex(STRUT, *[Blank()] * 6)

Item = TypeVar("Item")


def tell(key: str, /, **arguments: Inline) -> Message:
    return say(f"derive.{key}", **arguments)


def paragraph_of(sentences: Sequence[Inline]) -> Inline:
    """Sentences one after another, with whatever the language puts between them."""
    return Joined(sentences, tell("space"))


@dataclass
class Writer:
    """Collects a derivation's blocks.

    With `blanks` it is a worksheet. With `counts_only` it shows less, and no value of any single row.
    """

    style: DerivationOptions
    blanks: bool = False
    counts_only: bool = False
    as_fractions: bool = True  # a large table's weights read better as decimals
    blocks: list[Block] = field(default_factory=list)
    _said: set[str] = field(default_factory=set)

    @property
    def notation(self) -> Notation:
        return NOTATIONS[self.style.notation]

    @property
    def log(self) -> str:
        return r"\log_2" if self.style.base == "2" else r"\ln"

    def add(self, *blocks: Block) -> None:
        self.blocks += blocks

    def write(self, key: str, /, **arguments: Inline) -> None:
        self.add(Paragraph(tell(key, **arguments)))

    def sentences(self, sentences: Sequence[Inline]) -> None:
        self.add(Paragraph(paragraph_of(sentences)))

    def continue_paragraph(self, sentences: Sequence[Inline]) -> None:
        """As `sentences`, in the last block if that is a paragraph."""
        if self.blocks and isinstance(last := self.blocks[-1], Paragraph):
            sentences = [last.text, *sentences]
            self.blocks.pop()
        self.sentences(sentences)

    def leave_room(self, lines: int) -> None:
        """Empty space, to write or draw in by hand."""
        self.add(Paragraph(Blank(lines)))

    def is_first(self, topic: str) -> bool:
        first = topic not in self._said
        self._said.add(topic)
        return first

    def write_once(self, key: str, /, **arguments: Inline) -> None:
        if self.is_first(key):
            self.write(key, **arguments)

    def table(
        self,
        header: Sequence[Inline],
        align: str,
        items: Sequence[Item],
        row: Callable[[Item], Sequence[Inline]],
    ) -> None:
        """A row for each item. A long table is cut short, and says so."""
        shown = items if len(items) <= _MOST_TABLE_ROWS else items[:_ROWS_OF_A_CUT_TABLE]
        self.add(TableBlock(header, [row(item) for item in shown], align))
        if len(shown) < len(items):
            self.write("table_cut", shown=len(shown), total=len(items))

    def chart(self, name: str, chart: Chart, caption: Inline) -> None:
        self.add(replace(chart_figure(name, chart, caption), scale=_CHART_SCALE))

    def symbol(self, template: str, rows: RowSet, attribute: Part = "") -> Math:
        return fill(template, D=self.notation.rows(rows), a=attribute, log=self.log)

    def weighted_sum(self, rows: RowSet, template: str) -> Math:
        """The sum over the branches of `rows` of each one's share times `template`."""
        subset = rows.branch(self.notation.index)
        return tex(
            rf"\sum_{{{self.notation.index}}} ", self.size_ratio(rows), " ", self.symbol(template, subset)
        )

    def size_ratio(self, rows: RowSet) -> Math:
        return over(*(self.symbol("|<D>|", each) for each in (rows.branch(self.notation.index), rows)))

    def answer(self, content: Inline) -> Inline:
        return Blank() if self.blanks else content

    def number(self, value: Value, more: int = 0) -> str:
        return f"{exact.rounded(value, self.style.digits + more):f}"

    def amount(self, value: Value) -> str:
        """A number in the user's units, with more decimals only if it would otherwise show as zero."""
        is_lost = bool(value) and not exact.rounded(value, self.style.digits)
        return self.number(value, -1 - exact.decimal(value).adjusted() if is_lost else 0)

    def chance(self, value: Value) -> str:
        """LaTeX for a number that may be very small or very large, such as a p-value."""
        number = exact.decimal(value)
        if not number or -2 <= number.adjusted() < 6:
            return self.number(number, max(0, -1 - number.adjusted()) if number else 0)
        digits, power = f"{number:.{max(self.style.digits - 1, 1)}e}".split("e")
        return rf"{digits} \times 10^{{{int(power)}}}"

    def as_shown(self, value: Value) -> Fraction:
        return Fraction(exact.rounded(value, self.style.digits))

    def cell(self, value: Value) -> Inline:
        """A value as a table's cell, with a true minus sign."""
        return self.answer(self.number(value).replace("-", "−"))

    def percent(self, share: Value) -> str:
        return f"{exact.rounded(100 * share, max(self.style.digits - 2, 1)):f}%"

    def _is_simple(self, counts: Counts) -> bool:
        return exact.is_simple(counts) if self.as_fractions else all(each.denominator == 1 for each in counts)

    def weight(self, count: Fraction) -> str:
        return exact.fraction_latex(count) if self._is_simple((count,)) else self.number(count)

    def weight_text(self, count: Fraction) -> Inline:
        if count.denominator == 1:
            return count.numerator
        return str(count) if self._is_simple((count,)) else self.number(count)

    def shares(self, counts: Counts) -> list[Math]:
        """Each count over their sum, unreduced, so that the counts can still be seen."""
        if not self._is_simple(counts):
            return [over(self.weight(count), self.weight(sum(counts, Fraction()))) for count in counts]
        scale = lcm(*(count.denominator for count in counts))
        return [over(str(count * scale), str(sum(counts) * scale)) for count in counts]

    def entropy_terms(self, counts: Counts) -> Math:
        return tex(
            "-", bracketed(series([tex(share, f" {self.log} ", share) for share in self.shares(counts)]))
        )

    def gini_terms(self, counts: Counts) -> Math:
        return tex(
            "1 - ", series([tex(r"\left(", share, r"\right)^2") for share in self.shares(counts)], " - ")
        )

    def error_terms(self, counts: Counts) -> Math:
        return tex(r"1 - \max\left(", series(self.shares(counts), ", "), r"\right)")

    def closed_form(self, value: Value) -> str | None:
        """If one is asked for, and is short enough to be read."""
        form = exact.closed_form(value, self.style.base) if self.style.exact else None
        return form if form and len(form) < 600 and not re.search(r"\d{10}", form) else None

    def name(self, key: str) -> Name:
        return Name(tell(key))

    def state(self, left: Math, formula: Part) -> None:
        """A definition, which a worksheet also gives."""
        self.add(Equation(left, [tex(formula)]))

    def equation(
        self,
        left: Math,
        formula: Part | None,
        working: Sequence[Part],
        value: Value,
        by_hand: Iterable[Fraction] = (),
        shown: str | None = None,
    ) -> None:
        """left = formula = working = value. `by_hand` is what the rounded numbers in `working` come to."""
        steps = [] if formula is None else [tex(formula)]
        if steps and working and self.style.brief:  # a formula is stated once, and worked in one step
            shape = "".join(part for part in steps[0].parts if isinstance(part, str) and not part.isdigit())
            steps, working = (steps, working) if self.is_first(shape) else ([], working[:1])
        if self.blanks:
            self.add(Equation(left, [*steps, *[_ROOM_TO_WORK] * bool(working), tex(Blank())]))
            return
        steps += map(tex, working)
        shown = shown or self.number(value)
        last = "".join(map(str, steps[-1].parts)) if steps else ""
        if (form := self.closed_form(value)) and not form.isdigit() and form != last:
            steps.append(tex(form))
        other = next((each for each in by_hand if self.number(each) != shown), None)
        self.add(Equation(left, [*steps, tex(shown if other is None else rf"{shown}^{{\dagger}}")]))
        if other is not None and self.is_first("rounding"):
            precise = self.number(value, _EXTRA_DIGITS)
            note = tell("rounding", by_hand=self.number(other), precise=precise, shown=shown)
            self.add(Paragraph(tell("brief.rounding")) if self.style.brief else Callout(note))
