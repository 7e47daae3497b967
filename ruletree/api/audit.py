"""`ruletree.audit`."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

from ruletree import notices
from ruletree.api.keywords import AuditKeywords
from ruletree.api.model import Model
from ruletree.api.report import Report, wording_of
from ruletree.api.signatures import AUDIT
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import FilePath, write_files
from ruletree.model.fitted import Fitted
from ruletree.model.serialization import model_file
from ruletree.options import Options
from ruletree.render.i18n import overriding
from ruletree.reports.audit import deliverables
from ruletree.reports.audit.record import audit_record
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.report import audit_document
from ruletree.reports.audit.sections.summary import digest
from ruletree.reports.audit.settings import SEVERITIES, AuditOptions
from ruletree.reports.audit.workflow import run_audit

_FIGURES = "figures"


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
        """What `save` writes, by its path within the folder; all but the PDF."""
        report, files = self.report, dict[str, str | bytes]()
        with notices.progress("Writing the report", 3) as advance, overriding(self._templates):
            for kind in ("svg", "pdf"):
                files |= {f"{_FIGURES}/{name}": picture for name, picture in report.pictures(kind).items()}
                advance(1)
            files["report.md"], files["report.tex"] = report.to_markdown(_FIGURES), report.to_latex(_FIGURES)
            files["report.html"] = report.to_html()
            advance(1)
            files["audit.json"] = json.dumps(self.to_dict(), ensure_ascii=False, indent=2) + "\n"
            files |= {**self._shipped, **deliverables.companions(self._review.evidence, self._asked)}
        return files

    def save(self, folder: FilePath, *, pdf: bool = False) -> None:
        """Write all the files or none, and never over an input. If only the PDF fails, the rest are kept."""
        folder = Path(folder)
        if folder.is_file():
            raise RuleTreeError(f"{folder} is a file, and an audit writes a folder. Choose another name.")
        files, failure = self.files(), None
        if pdf:
            try:
                files["report.pdf"] = self.report.to_pdf()
            except RuleTreeError as error:
                failure = RuleTreeError(f"{error} The other files are in {folder}.")
        write_files({folder / name: content for name, content in files.items()}, self._inputs)
        if stale := [
            name for name in deliverables.OPTIONAL if name not in files and (folder / name).exists()
        ]:
            notices.warn(f"{folder} also holds {', '.join(stale)}, which this audit did not write.")
        if failure:
            raise failure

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
    existing = None if asked.model is None else _fitted(asked.model)
    review, shipped = run_audit(data, existing, asked, learning, given[ReadOptions], given[DatabaseOptions])
    return Audit(review, shipped, asked, (data, asked.model, asked.test, asked.config, learning.validation))


def _fitted(model: Any) -> Fitted:
    if isinstance(model, Model):
        return model.fitted
    if isinstance(model, str | os.PathLike):
        return model_file.load(model)
    from ruletree.api.from_model import from_model

    return from_model(model).fitted
