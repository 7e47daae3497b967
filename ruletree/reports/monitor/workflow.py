"""Monitoring from start to finish: read the rows, compare them with the baseline, judge."""

import hashlib
from typing import Any

from ruletree import notices
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.errors import RuleTreeError
from ruletree.learn.tables import OpenTable
from ruletree.model.fitted import Fitted
from ruletree.model.serialization import model_file
from ruletree.options import Options
from ruletree.reports.audit.evidence.logic import monotonicity
from ruletree.reports.audit.evidence.performance import score
from ruletree.reports.audit.given_model import weight_column
from ruletree.reports.audit.provenance import today
from ruletree.reports.audit.settings import read_settings
from ruletree.reports.monitor.baseline import BASELINE, Baseline, saved_baseline, table_baseline
from ruletree.reports.monitor.comparison import NEW, compare, event_of
from ruletree.reports.monitor.evidence import MonitoredTable, MonitorEvidence, MonitorReview, Trend
from ruletree.reports.monitor.findings import judge
from ruletree.reports.monitor.options import MonitorOptions
from ruletree.reports.monitor.rows import MonitoredRows, read_rows, with_outcome_column
from ruletree.reports.monitor.segments import segmentation_by


def run_monitor(
    fitted: Fitted,
    data: Any,
    asked: MonitorOptions,
    options: Options,
    reading: ReadOptions,
    database: DatabaseOptions,
) -> MonitorReview:
    settings = read_settings(asked.config)
    if options.ordered and not options.monotone:
        raise RuleTreeError("In monitoring, ordered serves only monotone. Give that too, or leave it out.")
    with open_table(data, options, reading, database, fitted.used_names, asked.baseline) as opened:
        tables = {NEW: opened} | ({} if asked.baseline is None else {BASELINE: opened.other(asked.baseline)})
        tables = {role: each.loaded() if each.fits_in_memory else each for role, each in tables.items()}
        evidence = _gather(fitted, tables, asked, options)
    return MonitorReview(evidence, judge(evidence, settings.thresholds), settings, today())


def _gather(
    given: Fitted, tables: dict[str, OpenTable], asked: MonitorOptions, options: Options
) -> MonitorEvidence:
    fitted = with_outcome_column(given, tables[NEW], options)
    weight = weight_column(given, tables[NEW], options)
    weight = weight or (weight_column(given, tables[BASELINE], options) if BASELINE in tables else None)
    rows = {role: read_rows(role, table, fitted, weight, options.seed) for role, table in tables.items()}
    new, earlier = rows[NEW], rows.get(BASELINE)
    baseline = saved_baseline(fitted) if earlier is None else table_baseline(fitted, earlier)
    if baseline.answers is None:
        raise RuleTreeError(
            "The model's file holds nothing of its training rows to compare with. Give them as --baseline."
        )
    if baseline.profile is None:
        notices.warn("The model's file has no profile of its columns. To check them, give --baseline.")
    earlier_scores = None
    if baseline.outcomes is not None:
        known = None if earlier is None else earlier.with_outcome
        earlier_scores = score(baseline.scored, baseline.outcomes, known, event_of(fitted))
    return MonitorEvidence(
        fitted,
        hashlib.sha256(model_file.dumps(given).encode()).hexdigest(),
        [_source(role, table, rows[role]) for role, table in tables.items()],
        new.everyone.dataset.weight_column,
        baseline,
        earlier_scores,
        compare(fitted, baseline, new),
        None if asked.by is None else _trend(fitted, baseline, new, asked.by),
        monotonicity(fitted, new.everyone, options),
    )


def _source(role: str, table: OpenTable, rows: MonitoredRows) -> MonitoredTable:
    name, sha256 = table.fingerprint()
    return MonitoredTable(role, name, table.size, len(rows.everyone.dataset), sha256)


def _trend(fitted: Fitted, baseline: Baseline, rows: MonitoredRows, by: str) -> Trend:
    segmentation = segmentation_by(rows.everyone.cells, by)
    parts = (
        (each, rows.among(segmentation.codes == code)) for code, each in enumerate(segmentation.segments)
    )
    segments = [(each, compare(fitted, baseline, part)) for each, part in parts if part]
    return Trend(segmentation.column, segmentation.is_time, segments)
