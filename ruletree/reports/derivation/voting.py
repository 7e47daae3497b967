"""Why a vote helps: the error of a majority of independent learners, beside Hoeffding's bound."""

from decimal import Decimal
from math import comb
from typing import Any

from ruletree.document import Heading, Inline
from ruletree.render.charts.spec import Axis, Line, Plot
from ruletree.reports.derivation.notation import tex
from ruletree.reports.derivation.writer import Writer, tell

_SIZES = (1, 3, 5, 11, 21, 51, 101)
_PLOTTED = range(1, 52, 2)
_FOR_ILLUSTRATION = 0.3
_SUM = r"\sum_{{k=0}}^{{{half}}} \binom{{{size}}}{{k}} {right}^k {times}{wrong}^{{{size} - k}}"


def vote_error(size: int, error: Decimal) -> Decimal:
    """The chance that at most half of the learners are right."""
    return sum(
        (comb(size, k) * (1 - error) ** k * error ** (size - k) for k in range(size // 2 + 1)), Decimal()
    )


def vote_bound(size: int, error: Decimal) -> Decimal:
    return (-size * (1 - 2 * error) ** 2 / 2).exp()


class Vote:
    """The error of a majority vote, and Hoeffding's bound on it.

    The learners' error is the one asked for, else the `measured` one if the bound holds for it.
    """

    def __init__(self, writer: Writer, trees: int, measured: float) -> None:
        self._writer, self._trees = writer, trees
        self._error, self._origin = Decimal(writer.number(measured)), "measured"
        if writer.style.learner_error is not None:
            self._error, self._origin = Decimal(repr(writer.style.learner_error)), "given"
        elif not 0 < self._error < Decimal("0.5"):
            self._error, self._origin = Decimal(repr(_FOR_ILLUSTRATION)), "assumed"

    def record(self) -> dict[str, Any]:
        quantities = (vote_error(self._trees, self._error), vote_bound(self._trees, self._error))
        return {
            "trees": self._trees,
            "learner_error": float(self._error),
            "error": float(quantities[0]),
            "bound": float(quantities[1]),
        }

    def write(self) -> None:
        writer, size, error = self._writer, self._trees, self._error
        writer.add(Heading(tell("vote.heading")))
        writer.write("vote.lead")
        general = _SUM.format(
            half=r"\lfloor T/2 \rfloor", size="T", right=r"(1 - \varepsilon)", wrong=r"\varepsilon", times=""
        )
        bound = r"\exp\biggl(-\frac{{1}}{{2}} {size}(1 - 2 {error})^2\biggr)"
        writer.state(tex("P_T"), general + r" \le " + bound.format(size="T", error=r"\varepsilon"))
        writer.write(f"vote.{self._origin}", trees=size, error=str(error))
        filled = _SUM.format(
            half=size // 2, size=size, right=rf"\times {1 - error}", wrong=error, times=r"\times "
        )
        writer.equation(tex(f"P_{{{size}}}"), None, [filled], 0, shown=writer.chance(vote_error(size, error)))
        filled = bound.format(size=rf"\times {size} \times ", error=rf"\times {error}")
        writer.equation(
            tex(writer.name("vote.bound")), None, [filled], 0, shown=writer.chance(vote_bound(size, error))
        )

        def row(size: int) -> list[Inline]:
            return [
                size,
                *(writer.answer(tex(writer.chance(each(size, error)))) for each in (vote_error, vote_bound)),
            ]

        labels = [tell("vote.error"), tell("vote.bound")]
        writer.table([tex("T"), *labels], "rrr", sorted({*_SIZES, size}), row)
        if not writer.blanks:
            curves = [
                Line(_PLOTTED, [float(chance(each, error)) for each in _PLOTTED], label, marked=True)
                for chance, label in zip((vote_error, vote_bound), labels, strict=True)
            ]
            writer.chart("vote", Plot(curves, Axis("T", whole=True)), tell("vote.caption", error=str(error)))
        writer.write("vote.caveat")
