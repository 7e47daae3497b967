"""What the results of an audit and of monitoring have in common."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from ruletree.document import Document, Inline
from ruletree.errors import require_choice
from ruletree.files import FilePath
from ruletree.render.i18n import Catalogue, overriding
from ruletree.reports.audit.folder import report_files, write_folder
from ruletree.reports.audit.settings import SEVERITIES, AuditOptions
from ruletree.reports.folder import ResultFolder
from ruletree.reports.monitor.options import MonitorOptions
from ruletree.reports.report import Report, is_word_file, wording_of


class ReviewWriters(NamedTuple):
    """What makes a review's report, its JSON, its summary and its folder."""

    document: Callable[[Any], Document]
    record: Callable[[Any, Catalogue], dict[str, Any]]
    record_name: str
    digest: Callable[[Any], list[Inline]]
    folder: Callable[[Path], ResultFolder]


class ReviewResult:
    """Findings with their report. It displays as the report in Jupyter."""

    def __init__(
        self,
        review: Any,
        writers: ReviewWriters,
        asked: AuditOptions | MonitorOptions,
        inputs: Sequence[object],
    ) -> None:
        self._review, self._writers, self._lang = review, writers, asked.lang
        self._wording = wording_of(asked.lang, asked.templates)
        self._templates = None if asked.templates is None else Path(asked.templates).resolve()
        self._inputs = [each for each in inputs if isinstance(each, str | os.PathLike)]

    def files(self) -> dict[str, str | bytes]:
        """What `save` writes, by its path within the folder; all but the PDF and the Word file."""
        return report_files(self.report, self._writers.record_name, self.to_dict())

    @cached_property
    def report(self) -> Report:
        """The report, in any format."""
        return Report(partial(self._writers.document, self._review), self._lang, self._templates)

    def to_dict(self) -> dict[str, Any]:
        """What audit.json or monitor.json holds.

        Examples
        --------
        >>> result = ruletree.audit("examples/tennis.csv", algorithm="id3")
        >>> result.to_dict()["findings"] == result.findings
        True
        """
        with overriding(self._templates):
            return self._writers.record(self._review, self._wording)

    @cached_property
    def findings(self) -> list[dict[str, Any]]:
        """Worst first, each with its `code`, `severity`, `column` and `message`."""
        return self.to_dict()["findings"]

    def fails(self, severity: str = "high") -> bool:
        """Whether any finding is at least this severe.

        Parameters
        ----------
        severity
            "high", "medium" or "low".

        Examples
        --------
        >>> result = ruletree.audit("examples/tennis.csv", algorithm="id3")
        >>> result.fails("low") == bool(result.findings)
        True
        """
        require_choice("severity", severity, SEVERITIES)
        return any(each["severity"] in SEVERITIES[: SEVERITIES.index(severity) + 1] for each in self.findings)

    def save(self, folder: FilePath, *, pdf: bool = False, docx: bool = False) -> None:
        """Write all the files or none, in place of an earlier run's, and never over any other file.

        Parameters
        ----------
        folder
            Where to write. A name that ends in .docx gets the Word report alone.
        pdf, docx
            Add report.pdf and report.docx. If only the PDF fails, the rest are kept.

        Examples
        --------
        >>> result = ruletree.audit("examples/tennis.csv", algorithm="id3")
        >>> result.save("audit")
        """
        if is_word_file(folder):
            self.report.save(folder, inputs=self._inputs)
            return
        files = self.files() | ({"report.docx": self.report.to_docx()} if docx else {})
        write_folder(self._writers.folder(Path(folder)), files, self.report if pdf else None, self._inputs)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()

    def __str__(self) -> str:
        return "\n".join(map(self._wording.plain, self._writers.digest(self._review)))
