"""Each textbook's symbols, and the small parts from which formulas are put together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ruletree.document import Blank, Math, Name

Part = str | Name | Blank | Math

_MOST_TERMS = 18
_TERMS_AT_EACH_END = 3
# The misclassification error has the same symbols in every notation.
ERROR, ERROR_OF_SHARES, SPLIT_ERROR = r"\mathrm{Error}(<D>)", r"1 - \max_{k} p_k", r"\mathrm{Error}(<D>, <a>)"


def tex(*parts: Part) -> Math:
    return Math(tuple(each for part in parts for each in (part.parts if isinstance(part, Math) else (part,))))


def fill(template: str, **parts: Part) -> Math:
    """`template` with each <placeholder> filled."""
    pieces = re.split(r"<(\w+)>", template)
    return tex(*(parts[piece] if position % 2 else piece for position, piece in enumerate(pieces)))


def series(terms: Sequence[Part], between: str = " + ") -> Math:
    """The terms in a row. Of very many, only the first and the last few are written."""
    if len(terms) > _MOST_TERMS:
        terms = [*terms[:_TERMS_AT_EACH_END], r"\cdots", *terms[-_TERMS_AT_EACH_END:]]
    return tex(*[part for term in terms for part in (between, term)][1:])


def bracketed(*parts: Part) -> Math:
    """In tall brackets, between which a line may still break."""
    return tex(r"\biggl(", *parts, r"\biggr)")


def signed(number: str) -> str:
    """A number as it may stand after a sign."""
    return f"({number})" if number.startswith("-") else number


def over(top: Part, bottom: Part) -> Math:
    return tex(r"\frac{", top, "}{", bottom, "}")


@dataclass(frozen=True)
class RowSet:
    """The name of a set of rows: the branches that lead to it, and whether missing values are left out."""

    branches: tuple[Part, ...] = ()
    known: bool = False

    def branch(self, label: Part) -> "RowSet":
        return replace(self, branches=(*self.branches, label))


@dataclass(frozen=True)
class Notation:
    """One textbook's symbols.

    In the templates, <D> is a set of rows, <a> an attribute and <log> the logarithm.
    """

    entropy: str
    entropy_sum: str
    gain: str
    split_info: str
    gain_ratio: str
    gini_index: str
    conditional_entropy: str | None = None  # None: the book has no symbol for it
    entropy_of_counts: str | None = None
    gini: str = r"\mathrm{Gini}(<D>)"
    gini_sum: str = r"1 - \sum_{k} p_k^2"
    set_letter: str = "D"
    subset_mark: str = "_"
    subsets_by_value: bool = False
    index: str = "i"
    attribute: str = "A"

    def rows(self, rows: RowSet) -> Math:
        letter = rf"\tilde{{{self.set_letter}}}" if rows.known else self.set_letter
        if not rows.branches:
            return tex(letter)
        return tex(letter, self.subset_mark, "{", series(rows.branches, ","), "}")


NOTATIONS = {
    # 周志华, 机器学习 (2016), chapter 4.
    "zhou": Notation(
        entropy=r"\mathrm{Ent}(<D>)",
        entropy_sum=r"-\sum_{k} p_k <log> p_k",
        gain=r"\mathrm{Gain}(<D>, <a>)",
        split_info=r"\mathrm{IV}(<a>)",
        gain_ratio=r"\mathrm{Gain\_ratio}(<D>, <a>)",
        gini_index=r"\mathrm{Gini\_index}(<D>, <a>)",
        subset_mark="^",
        index="v",
        attribute="a",
    ),
    # 李航, 统计学习方法, chapter 5.
    "li": Notation(
        entropy="H(<D>)",
        entropy_sum=r"-\sum_{k} \frac{|C_k|}{|<D>|} <log> \frac{|C_k|}{|<D>|}",
        conditional_entropy=r"H(<D> \mid <a>)",
        gain="g(<D>, <a>)",
        split_info="H_{<a>}(<D>)",
        gain_ratio="g_R(<D>, <a>)",
        gini_index=r"\mathrm{Gini}(<D>, <a>)",
    ),
    # Han, Kamber and Pei, Data Mining: Concepts and Techniques, third edition (2012), chapter 8.
    "han": Notation(
        entropy=r"\mathrm{Info}(<D>)",
        entropy_sum=r"-\sum_{i} p_i <log> p_i",
        conditional_entropy=r"\mathrm{Info}_{<a>}(<D>)",
        gain=r"\mathrm{Gain}(<a>)",
        split_info=r"\mathrm{SplitInfo}_{<a>}(<D>)",
        gain_ratio=r"\mathrm{GainRatio}(<a>)",
        gini_index=r"\mathrm{Gini}_{<a>}(<D>)",
        gini_sum=r"1 - \sum_{i} p_i^2",
        index="j",
    ),
    # Its first edition (2001).
    "han2001": Notation(
        entropy="I(<D>)",
        entropy_of_counts="I(<counts>)",
        entropy_sum=r"-\sum_{i} p_i <log> p_i",
        conditional_entropy="E(<a>)",
        gain=r"\mathrm{Gain}(<a>)",
        split_info=r"\mathrm{SplitInfo}(<a>)",
        gain_ratio=r"\mathrm{GainRatio}(<a>)",
        gini_index=r"\mathrm{Gini}_{<a>}(<D>)",
        gini_sum=r"1 - \sum_{i} p_i^2",
        set_letter="S",
        index="j",
    ),
    # Mitchell, Machine Learning (1997), chapter 3.
    "mitchell": Notation(
        entropy=r"\mathrm{Entropy}(<D>)",
        entropy_sum=r"-\sum_{i} p_i <log> p_i",
        gain=r"\mathrm{Gain}(<D>, <a>)",
        split_info=r"\mathrm{SplitInformation}(<D>, <a>)",
        gain_ratio=r"\mathrm{GainRatio}(<D>, <a>)",
        gini_index=r"\mathrm{GiniIndex}(<D>, <a>)",
        gini_sum=r"1 - \sum_{i} p_i^2",
        set_letter="S",
        subsets_by_value=True,
        index="v",
    ),
}
