"""`ruletree.monitor`."""

from collections.abc import Sequence
from typing import Any, Unpack

from ruletree.api.keywords import MonitorKeywords
from ruletree.api.model import Model, fitted_of
from ruletree.api.reviewed import ReviewResult, ReviewWriters
from ruletree.api.signatures import MONITOR
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.files import FilePath
from ruletree.options import Options
from ruletree.reports.monitor.evidence import MonitorReview
from ruletree.reports.monitor.options import MonitorOptions
from ruletree.reports.monitor.record import monitor_folder, monitor_record
from ruletree.reports.monitor.sections.report import digest, monitor_document
from ruletree.reports.monitor.workflow import run_monitor
from ruletree.reports.report import wording_of
from ruletree.text import counted


class Monitoring(ReviewResult):
    """New rows set against a model's baseline. It displays as its report in Jupyter.

    Examples
    --------
    >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
    >>> ruletree.monitor(model, "examples/tennis.csv").fails("low")
    False
    """

    def __init__(self, review: MonitorReview, asked: MonitorOptions, inputs: Sequence[object]) -> None:
        writers = ReviewWriters(monitor_document, monitor_record, "monitor.json", digest, monitor_folder)
        super().__init__(review, writers, asked, inputs)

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
    fitted = fitted_of(model)
    review = run_monitor(fitted, data, asked, given[Options], given[ReadOptions], given[DatabaseOptions])
    return Monitoring(review, asked, (model, data, asked.baseline, asked.config))
