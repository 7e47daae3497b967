"""An audit from start to finish: prepare, export, gather the evidence, judge."""

from contextlib import ExitStack
from typing import Any

from ruletree import notices
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.options import Options
from ruletree.reports.audit import deliverables, run
from ruletree.reports.audit.advice import with_commands
from ruletree.reports.audit.evidence.exports import check_exports
from ruletree.reports.audit.findings import judge
from ruletree.reports.audit.given_model import imported_model, own_model
from ruletree.reports.audit.prepare.subject import prepare_subject
from ruletree.reports.audit.provenance import Invocation, provenance
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.settings import AuditOptions, read_settings
from ruletree.sql.dialect import get_dialect


def run_audit(
    data: Any,
    existing: Any,
    asked: AuditOptions,
    learning: Options,
    reading: ReadOptions,
    database: DatabaseOptions,
) -> tuple[Review, dict[str, str]]:
    """The review of `existing`, or of a model learned here, and the verified exports by file name."""
    settings = read_settings(asked.config)
    get_dialect(asked.dialect).table(asked.table)
    with ExitStack() as stack:
        own = own_model(existing)
        names = () if own is None else own.used_names
        table = stack.enter_context(open_table(data, learning, reading, database, names, asked.test))
        fitted = own if own or existing is None else imported_model(existing, table, learning)
        subject = prepare_subject(table, fitted, learning, asked)
        advance = stack.enter_context(notices.progress("Auditing", run.STEPS + 2))
        deployed = deliverables.exports(subject, asked)
        tried = list(dict.fromkeys(part.cells for part in subject.parts))
        exports = check_exports(subject.deployed, deployed, tried, asked.dialect)
        advance(2)
        evidence = run.gather(subject, asked, exports, advance)
    invocation = Invocation(subject.sources[0].name, learning, asked, (reading, database))
    checks = with_commands(judge(evidence, settings.thresholds), evidence, invocation)
    return Review(evidence, checks, settings, provenance(invocation, deployed)), deployed
