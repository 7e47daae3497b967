"""`ruletree.impurity`."""

from typing import Any, Unpack

from ruletree.api.keywords import ImpurityKeywords
from ruletree.api.signatures import IMPURITY
from ruletree.reports.derivation.bare_counts import counts_document, counts_record, read_counts
from ruletree.reports.derivation.exact import Counts
from ruletree.reports.derivation.options import DerivationOptions, FormulaOptions
from ruletree.reports.derivation.writer import Writer
from ruletree.reports.report import JsonReport


class Impurity(JsonReport):
    """The working for bare class counts. Beside a Report's formats it has JSON."""

    def __init__(self, groups: tuple[Counts, ...], style: FormulaOptions) -> None:
        writer = Writer(DerivationOptions(**style.given()))
        super().__init__(counts_document(writer, groups), style.lang, style.templates)
        self._groups, self._base = groups, style.base

    def to_dict(self) -> dict[str, Any]:
        """`entropy`, `gini` and `error`, unrounded; for a split, also `branches` and `split`."""
        return counts_record(self._groups, self._base)


@IMPURITY.documents
def impurity(*counts: Any, **options: Unpack[ImpurityKeywords]) -> Impurity:
    """Work out the entropy, Gini value and error rate of class counts, and a split's gain.

    Parameters
    ----------
    counts
        A number for each class or, for a split, a list of those for each branch.

    Examples
    --------
    >>> round(ruletree.impurity(6, 4).to_dict()["entropy"], 3)
    0.971
    >>> round(ruletree.impurity([6, 2], [3, 3]).to_dict()["split"]["gain"], 3)
    0.048
    """
    return Impurity(read_counts(counts), IMPURITY.parse(options)[FormulaOptions])
