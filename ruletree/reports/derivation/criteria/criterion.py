"""What the working of any criterion provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from numpy.typing import NDArray

from ruletree.document import Inline, Math
from ruletree.model.trace import Candidate
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.exact import Counts, Value, fraction_latex
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import Part, RowSet, over, series, tex
from ruletree.reports.derivation.split import ExactSplit
from ruletree.reports.derivation.writer import Writer, tell

# With more branches than this, their values go in the table, and have no equation each.
MOST_WORKED_BRANCHES = 6


@dataclass(frozen=True)
class Criterion:
    """The working of a split criterion at one node."""

    view: NodeView
    measure_key: ClassVar[str]  # the wording's name for what a column's own splits are compared by

    @property
    def writer(self) -> Writer:
        return self.view.writer

    @property
    def score_key(self) -> str:
        """Likewise, for what columns are compared by."""
        return self.measure_key

    @cached_property
    def has_missing(self) -> bool:
        return any(each.conditions and each.counts.missing.any() for each in self.view.numbered.candidates)

    def define(self) -> None:
        """State the formulas in general."""
        raise NotImplementedError

    def before_splitting(self) -> None:
        """Work out the node's own impurity."""
        raise NotImplementedError

    def work(self, candidate: Candidate, split: ExactSplit) -> None:
        """Work out a candidate's score."""
        raise NotImplementedError

    def check(self, candidate: Candidate, split: ExactSplit) -> None:
        """Require that the exact quantities are those that the learner recorded."""
        raise NotImplementedError

    def measure(self, split: ExactSplit) -> Value:
        """What picks a column's threshold or grouping."""
        raise NotImplementedError

    def measures(self, left: NDArray[Any], right: NDArray[Any], rho: float) -> NDArray[Any]:
        """`measure` in floats for many two-way splits at once, to plot."""
        raise NotImplementedError

    def quantities(self, candidate: Candidate, split: ExactSplit) -> dict[str, Value]:
        """A row of the comparison, by the wording's key for each heading. `score_key` is among them."""
        raise NotImplementedError

    def show(self, value: Value) -> str:
        return self.writer.number(value)

    def cell(self, value: Value) -> Inline:
        return self.writer.answer(self.show(value).replace("-", "−"))

    def figure(self, key: str, value: Value) -> Inline:
        """One of `quantities`, as it is shown."""
        return self.cell(value)

    def introduce(self, key: str) -> None:
        """The words before a definition."""
        notation = self.writer.notation
        rows, subset = (notation.rows(each) for each in (RowSet(), RowSet().branch(notation.index)))
        self.writer.write(f"define.{key}", rows=rows, subset=subset, attribute=tex(notation.attribute))

    def work_branches(
        self,
        candidate: Candidate,
        split: ExactSplit,
        key: str,
        impurity: Callable[[Counts], Value],
        work_set: Callable[[RowSet, Counts], None],
    ) -> None:
        """The count table, and each branch's `impurity`: by `work_set`, or in the table under `key`."""
        view, branches = self.view, split.filled
        are_many = len(branches) > MOST_WORKED_BRANCHES

        def cells(counts: Counts) -> list[Inline]:
            return [*view.class_cells(counts), *([self.cell(impurity(counts))] if are_many else [])]

        if split.missing_weight:
            self.state_rho(candidate, split)
        view.tabulate(candidate, split, [*view.class_header, *[tell(f"quantity.{key}")] * are_many], cells)
        if split.missing_weight:
            work_set(view.known_rows(split), split.known)
        subsets = view.subsets(candidate, split)
        for branch in () if are_many else branches:
            work_set(subsets[branch], split.branches[branch])

    def state_rho(self, candidate: Candidate, split: ExactSplit) -> None:
        view, writer = self.view, self.writer
        missing = view.members_text(view.numbered.missing_members(candidate)) if view.lists_rows else ""
        writer.write(
            "gaps.listed" if view.lists_rows else "gaps.counted",
            column=view.column(candidate).name,
            rows=missing,
            weight=writer.weight_text(split.missing_weight),
            known=writer.notation.rows(view.known_rows(split)),
        )
        writer.write_once("gaps.method")
        sizes = over(*(writer.symbol("|<D>|", each) for each in (view.known_rows(split), view.rows)))
        writer.equation(tex(r"\rho"), sizes, [self.rho(split)], split.rho)

    def rho(self, split: ExactSplit) -> Math:
        return self.writer.shares((sum(split.sizes, Fraction()), split.missing_weight))[0]

    def mean_of(self, split: ExactSplit, terms: Sequence[Part]) -> Math:
        """The sum of each shown branch's share times its term."""
        shares = self.writer.shares(tuple(size for size in split.sizes if size))
        return series([tex(share, r" \times ", term) for share, term in zip(shares, terms, strict=True)])

    def mean_by_hand(self, split: ExactSplit, values: Sequence[Value]) -> Fraction:
        return exact.weighted_mean(map(self.writer.as_shown, values), tuple(filter(None, split.sizes)))

    def by_hand(self, *results: Fraction) -> tuple[Fraction, ...]:
        """What rounded operands come to, if the working has any."""
        return () if self.writer.style.exact else results

    def operand(self, value: Value, symbol: Math | None = None) -> Part:
        """An earlier result, to be used in a later formula: rounded, unless closed forms are asked for."""
        if not self.writer.style.exact:
            return self.show(value)
        return (
            fraction_latex(value)
            if isinstance(value, Fraction) and self.writer.closed_form(value)
            else symbol or self.show(value)
        )
