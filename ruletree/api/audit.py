"""`ruletree.audit`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from ruletree.api.keywords import AuditKeywords
from ruletree.api.model import Model
from ruletree.api.reviewed import Reviewed
from ruletree.api.signatures import AUDIT
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.document import Document, Inline
from ruletree.options import Options
from ruletree.render.i18n import Catalogue, overriding
from ruletree.reports.audit import deliverables
from ruletree.reports.audit.folder import audit_folder, report_files
from ruletree.reports.audit.record import audit_record
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.report import audit_document
from ruletree.reports.audit.sections.summary import digest
from ruletree.reports.audit.settings import AuditOptions
from ruletree.reports.audit.workflow import run_audit
from ruletree.reports.folder import ResultFolder
from ruletree.reports.report import wording_of


class Audit(Reviewed):
    """A model with the evidence about it. It displays as its report in Jupyter.

    Examples
    --------
    >>> result = ruletree.audit("examples/tennis.csv", algorithm="id3")
    >>> result.model.target == ruletree.fit("examples/tennis.csv").target
    True
    """

    def __init__(
        self, review: Review, shipped: Mapping[str, str], asked: AuditOptions, inputs: Sequence[object]
    ) -> None:
        super().__init__(asked.lang, asked.templates, inputs)
        self._review, self._shipped, self._asked = review, shipped, asked
        self.model = Model(review.evidence.subject.shipped)

    def _document(self) -> Document:
        return audit_document(self._review)

    def _record(self, wording: Catalogue) -> dict[str, Any]:
        return audit_record(self._review, wording)

    def _digest(self) -> list[Inline]:
        return digest(self._review)

    def _folder(self, path: Path) -> ResultFolder:
        return audit_folder(path)

    def files(self) -> dict[str, str | bytes]:
        report = self.report
        with overriding(self._templates):
            companions = deliverables.companions(self._review.evidence, self._asked)
            return {**report_files(report, "audit.json", self.to_dict()), **self._shipped, **companions}

    def __repr__(self) -> str:
        return (
            f"<Audit of {self.model.target}: {len(self.findings)} finding{'s' * (len(self.findings) != 1)}>"
        )


@AUDIT.documents
def audit(data: Any, target: str | None = None, **options: Unpack[AuditKeywords]) -> Audit:
    """Learn a model, or take `model=`, test it, and verify its exports.

    Parameters
    ----------
    data
        A DataFrame, records, an array, or the path of a file. With `db`, a table or a query there.
    target
        The column to predict. Default: the last one.

    Examples
    --------
    >>> result = ruletree.audit("examples/tennis.csv", algorithm="id3")
    >>> result.model.classes
    ['No', 'Yes']
    >>> {finding["severity"] for finding in result.findings} <= {"high", "medium", "low"}
    True
    """
    given = AUDIT.parse(options, target=target)
    asked, learning = given[AuditOptions], given[Options]
    wording_of(asked.lang, asked.templates)
    existing = asked.model.fitted if isinstance(asked.model, Model) else asked.model
    review, shipped = run_audit(data, existing, asked, learning, given[ReadOptions], given[DatabaseOptions])
    return Audit(review, shipped, asked, (data, asked.model, asked.test, asked.config, learning.validation))
