"""`ruletree.audit`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

from ruletree.api.keywords import AuditKeywords
from ruletree.api.model import Model
from ruletree.api.signatures import AUDIT
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.errors import require_choice
from ruletree.files import FilePath
from ruletree.options import Options
from ruletree.render.i18n import overriding
from ruletree.reports.audit import deliverables
from ruletree.reports.audit.folder import audit_folder, report_files, write_folder
from ruletree.reports.audit.record import audit_record
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.report import audit_document
from ruletree.reports.audit.sections.summary import digest
from ruletree.reports.audit.settings import SEVERITIES, AuditOptions
from ruletree.reports.audit.workflow import run_audit
from ruletree.reports.report import Report, is_word_file, wording_of


class Audit:
    """A model with the evidence about it. It displays as its report in Jupyter."""

    def __init__(
        self, review: Review, shipped: Mapping[str, str], asked: AuditOptions, inputs: Sequence[object]
    ) -> None:
        self._review, self._shipped, self._asked, self._inputs = review, shipped, asked, inputs
        self._wording = wording_of(asked.lang, asked.templates)
        self._templates = None if asked.templates is None else Path(asked.templates).resolve()
        self.model = Model(review.evidence.subject.fitted)

    @cached_property
    def report(self) -> Report:
        """The report, in any format."""
        return Report(audit_document(self._review), self._asked.lang, self._asked.templates)

    def to_dict(self) -> dict[str, Any]:
        """What audit.json holds."""
        with overriding(self._templates):
            return audit_record(self._review, self._wording)

    @cached_property
    def findings(self) -> list[dict[str, Any]]:
        """Worst first, each with its `code`, `severity`, `column` and `message`."""
        return self.to_dict()["findings"]

    def fails(self, severity: str = "high") -> bool:
        """Whether any finding is at least this severe."""
        require_choice("severity", severity, SEVERITIES)
        return any(each["severity"] in SEVERITIES[: SEVERITIES.index(severity) + 1] for each in self.findings)

    def files(self) -> dict[str, str | bytes]:
        """What `save` writes, by its path within the folder; all but the PDF and the Word file."""
        report = self.report
        with overriding(self._templates):
            companions = deliverables.companions(self._review.evidence, self._asked)
            return {**report_files(report, self.to_dict()), **self._shipped, **companions}

    def save(self, folder: FilePath, *, pdf: bool = False, docx: bool = False) -> None:
        """Write all the files or none, in place of an earlier audit's, and never over any other file.

        `pdf` and `docx` add report.pdf and report.docx. If only the PDF fails, the rest are kept.
        A name that ends in .docx gets the Word report alone.
        """
        if is_word_file(folder):
            self.report.save(folder, inputs=self._inputs)
            return
        files = self.files() | ({"report.docx": self.report.to_docx()} if docx else {})
        write_folder(audit_folder(Path(folder)), files, self.report if pdf else None, self._inputs)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()

    def __str__(self) -> str:
        return "\n".join(map(self._wording.plain, digest(self._review)))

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
