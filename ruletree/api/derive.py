"""`ruletree.derive`."""

from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

from ruletree.api.keywords import DeriveKeywords
from ruletree.api.model import Model
from ruletree.api.signatures import DERIVE
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.document import Document
from ruletree.options import Options
from ruletree.reports.derivation.handout import WorkedSolution
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.run import derive_solution
from ruletree.reports.report import JsonReport, wording_of


class Derivation(JsonReport):
    """A worked solution. Beside a Report's formats it has JSON, and it keeps the `model` that it explains."""

    def __init__(self, solution: WorkedSolution, write: Callable[[WorkedSolution], Document]) -> None:
        super().__init__(partial(write, solution), solution.style.lang, solution.style.templates)
        self._solution = solution

    @property
    def model(self) -> Model:
        """The model that is worked out."""
        return Model(self._solution.fitted)

    def to_dict(self) -> dict[str, Any]:
        """The figures, unrounded. `docs/teaching.md` lists the keys."""
        fitted = self._solution.fitted
        about = {"algorithm": fitted.metadata.algorithm, "target": fitted.schema.target.name}
        return {**about, "base": self._solution.style.base, **self._solution.record()}


@DERIVE.documents
def derive(data: Any, target: str | None = None, **options: Unpack[DeriveKeywords]) -> Derivation:
    """Work out the learning of a tree as a textbook does. By default: ID3, in its textbook form.

    Parameters
    ----------
    data
        A DataFrame, records, an array, or the path of a file. With `db`, a table or a query there.
    target
        The column to predict. Default: the last one.

    Examples
    --------
    >>> solution = ruletree.derive("examples/tennis.csv", notation="mitchell")
    >>> "0.940" in solution.to_markdown()  # the entropy of 9 and 5
    True
    """
    given = DERIVE.parse(options, target=target)
    style = given[DerivationOptions]
    wording_of(style.lang, style.templates)
    return Derivation(
        *derive_solution(data, given[Options], given[ReadOptions], given[DatabaseOptions], style)
    )
