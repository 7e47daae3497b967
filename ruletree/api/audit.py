"""`ruletree.audit`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from ruletree.api.keywords import AuditKeywords
from ruletree.api.model import Model
from ruletree.api.reviewed import ReviewResult, ReviewWriters
from ruletree.api.signatures import AUDIT
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.options import Options
from ruletree.render.i18n import overriding
from ruletree.reports.audit import deliverables
from ruletree.reports.audit.folder import audit_folder, report_files
from ruletree.reports.audit.record import audit_record
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.report import audit_document
from ruletree.reports.audit.sections.summary import digest
from ruletree.reports.audit.settings import AuditOptions
from ruletree.reports.audit.workflow import run_audit
from ruletree.reports.report import wording_of
from ruletree.text import counted


class Audit(ReviewResult):
    """A model with the evidence about it. It displays as its report in Jupyter.

    Examples
    --------
    >>> result = ruletree.audit("examples/tennis.csv", algorithm="id3")
    >>> result.model.target == ruletree.fit("examples/tennis.csv").target
    True
    """

    def __init__(
        self, review: Review, deployed: Mapping[str, str], asked: AuditOptions, inputs: Sequence[object]
    ) -> None:
        writers = ReviewWriters(audit_document, audit_record, "audit.json", digest, audit_folder)
        super().__init__(review, writers, asked, inputs)
        self._deployed = deployed
        self.model = Model(review.evidence.subject.deployed)

    def files(self) -> dict[str, str | bytes]:
        report = self.report  # first, so that a spare core can draw its charts meanwhile
        with overriding(self._templates):
            companions = deliverables.companions(self._review.evidence, self._lang)
        return {
            **report_files(report, self._writers.record_name, self.to_dict()),
            **self._deployed,
            **companions,
        }

    def __repr__(self) -> str:
        return f"<Audit of {self.model.target}: {counted(len(self.findings), 'finding')}>"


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
    review, deployed = run_audit(data, existing, asked, learning, given[ReadOptions], given[DatabaseOptions])
    return Audit(review, deployed, asked, (data, asked.model, asked.test, asked.config, learning.validation))
