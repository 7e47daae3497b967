"""`ruletree.monitor`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from ruletree.api.keywords import MonitorKeywords
from ruletree.api.model import Model, load
from ruletree.api.reviewed import Reviewed
from ruletree.api.signatures import MONITOR
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.document import Document, Inline
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath
from ruletree.options import Options
from ruletree.render.i18n import Catalogue
from ruletree.reports.audit.folder import report_files
from ruletree.reports.folder import ResultFolder
from ruletree.reports.monitor.evidence import MonitorReview
from ruletree.reports.monitor.options import MonitorOptions
from ruletree.reports.monitor.record import monitor_folder, monitor_record
from ruletree.reports.monitor.sections.report import digest, monitor_document
from ruletree.reports.monitor.workflow import run_monitor
from ruletree.reports.report import wording_of
from ruletree.text import counted


class Monitoring(Reviewed):
    """New rows set against a model's baseline. It displays as its report in Jupyter.

    Examples
    --------
    >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
    >>> ruletree.monitor(model, "examples/tennis.csv").fails("low")
    False
    """

    def __init__(self, review: MonitorReview, asked: MonitorOptions, inputs: Sequence[object]) -> None:
        super().__init__(asked.lang, asked.templates, inputs)
        self._review = review

    def _document(self) -> Document:
        return monitor_document(self._review)

    def _record(self, wording: Catalogue) -> dict[str, Any]:
        return monitor_record(self._review, wording)

    def _digest(self) -> list[Inline]:
        return digest(self._review)

    def _folder(self, path: Path) -> ResultFolder:
        return monitor_folder(path)

    def files(self) -> dict[str, str | bytes]:
        return report_files(self.report, "monitor.json", self.to_dict())

    def __repr__(self) -> str:
        target = self._review.evidence.fitted.schema.target.name
        return f"<Monitoring of {target}: {counted(len(self.findings), 'finding')}>"


@MONITOR.documents
def monitor(
    model: Model | FilePath,
    data: Any,
    baseline: Any = None,
    by: str | None = None,
    **options: Unpack[MonitorKeywords],
) -> Monitoring:
    """Compare new rows with those that a model was made from. No outcome need be known.

    Parameters
    ----------
    model
        A model, or the path of a saved one.
    data
        The new rows: a DataFrame, records or the path of a file. With `db`, a table or a query there.
    baseline
        A table to compare with. Default: the figures saved in the model.
    by
        A column of dates, periods or segments, for a trend.

    Examples
    --------
    >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
    >>> ruletree.monitor(model, "examples/tennis.csv").findings
    []
    """
    given = MONITOR.parse(options, baseline=baseline, by=by)
    asked = given[MonitorOptions]
    wording_of(asked.lang, asked.templates)
    if not isinstance(model, Model | str | os.PathLike):
        raise RuleTreeError(
            f"Cannot monitor a {type(model).__name__}. Convert it with `ruletree.from_model`."
        )
    fitted = (model if isinstance(model, Model) else load(model)).fitted
    review = run_monitor(fitted, data, asked, given[Options], given[ReadOptions], given[DatabaseOptions])
    return Monitoring(review, asked, (model, data, asked.baseline, asked.config))
