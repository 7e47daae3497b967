"""What an audit examines: the holdout split of its rows, and the model, learned here or given."""

from dataclasses import replace

from ruletree import notices
from ruletree.data.infer.column_roles import target_name
from ruletree.errors import RuleTreeError
from ruletree.learn.profile import with_profile
from ruletree.learn.tables import OpenTable
from ruletree.model.fitted import Fitted
from ruletree.options import Options
from ruletree.reports.audit.evidence.base import Subject
from ruletree.reports.audit.observed import is_written
from ruletree.reports.audit.prepare.existing import existing_subject
from ruletree.reports.audit.prepare.learned import learned_subject
from ruletree.reports.audit.prepare.written import judged_by_outcomes
from ruletree.reports.audit.settings import AuditOptions

_ROWS_TO_COUNT_CLASSES = 20_000


def prepare_subject(
    table: OpenTable, existing: Fitted | None, options: Options, audit: AuditOptions
) -> Subject:
    """Its parts can count rows only while `table` is open."""
    test, options = None if audit.test is None else table.other(audit.test), replace(options, db=None)
    # Only an engine can find a split by hash again.
    was_split_by_hash = existing is not None and existing.metadata.holdout_by_hash is not None
    if (
        table.in_engine
        and not was_split_by_hash
        and all(each.fits_in_memory for each in (table, test) if each)
    ):
        notices.inform(f"The {table.size:,} rows are within the fetch budget, so they are audited in memory.")
        table, test = table.loaded(), test and test.loaded()
    if audit.time_column is not None and (test is not None or audit.holdout == 0):
        other = "--test" if test else "--holdout 0"
        raise RuleTreeError(f"--time-column makes the table's latest rows the test. Leave out {other}.")
    positive = options.positive
    if positive is not None and not _has_two_classes(table, existing, options):
        options = replace(options, positive=None)  # the figures set it against the rest, but the model cannot
    if existing is None:
        subject = learned_subject(table, test, options, audit)
    else:
        subject = existing_subject(existing, table, test, options, audit)
    subject = replace(subject, options=replace(subject.options, positive=positive))
    return judged_by_outcomes(_with_profile(subject))


def _with_profile(subject: Subject) -> Subject:
    """So that what is deployed can be monitored. A ready-made model of ours keeps its fingerprint."""
    fitted = subject.fitted
    is_wanted = not subject.existing or subject.stale or (fitted.metadata.imported and not fitted.profile)
    part = subject.held if subject.scores_are_of_test else subject.training
    if part is None or not is_wanted:
        return subject
    profiled = with_profile(fitted, part.dataset, part.cells if subject.existing else None)
    rules, source = (profiled if each is fitted else each for each in (subject.rules, subject.source_model))
    return replace(subject, fitted=profiled, rules=rules, source_model=source)


def _has_two_classes(table: OpenTable, existing: Fitted | None, options: Options) -> bool:
    if existing is not None:
        return len(existing.schema.measured_target.classes) == 2 or is_written(existing)
    cells = table.sample(_ROWS_TO_COUNT_CLASSES, options.seed)
    return cells.cells(target_name(cells.names, options, cells.source)).distinct <= 2
