"""Each textbook's letters for an ensemble."""

from dataclasses import dataclass

from ruletree.document import Math
from ruletree.reports.derivation.notation import tex
from ruletree.reports.derivation.writer import Writer


@dataclass(frozen=True)
class EnsembleSymbols:
    """The defaults are Zhou's (机器学习, chapter 8)."""

    index: str = "t"  # of a round
    learner: str = "h"
    error: str = r"\varepsilon"
    vote: str = "H"
    regression_tree: str = "h"  # of gradient boosting, as is the next
    model: str = "H"

    def at(self, letter: str, number: int | None = None, back: int = 0) -> str:
        """The letter of that round, or of a round in general; or of the one `back` rounds before."""
        return f"{letter}_{{{self.index + f'-{back}' * bool(back) if number is None else number - back}}}"

    def of_x(self, letter: str, number: int | None = None, back: int = 0) -> Math:
        return tex(f"{self.at(letter, number, back)}(x)")


_LI = EnsembleSymbols("m", "G", "e", "G", "T", "f")  # 统计学习方法, chapter 8
_HAN = EnsembleSymbols("j", "M", r"\mathrm{error}", r"M^{\ast}", "T", "f")


def symbols_of(writer: Writer) -> EnsembleSymbols:
    return {"li": _LI, "han": _HAN, "han2001": _HAN}.get(writer.style.notation, EnsembleSymbols())
