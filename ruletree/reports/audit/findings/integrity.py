"""Findings on whether the figures can be believed: exports, leakage, and the independence of the test."""

from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.exports import FAILED
from ruletree.reports.audit.holdout import HELD_OUT, HoldoutKind
from ruletree.reports.audit.settings import FindingThresholds
from ruletree.reports.audit.verdicts import HIGH, LOW, MEDIUM, Finding, NotAssessed, Verdicts
from ruletree.reports.statistics.metrics import ClassScores

_NEARLY_ALL = 0.95


def export_differs(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    for export in evidence.exports:
        if export.not_run == FAILED:
            yield Finding(HIGH, "export_fails", facts={"file": export.file})
        elif export.not_run:
            yield NotAssessed("export_not_run")
        elif export.mismatches:
            facts = {"file": export.file, "rows": export.rows}
            kind = "export_stops" if export.unread == export.mismatches else "export_differs"
            yield Finding(HIGH, kind, export.mismatches, 0, facts=facts)


def stale_figures(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    subject = evidence.subject
    if (stale := subject.stale) is not None:
        kind = "stale" if stale.same_totals else "stale_other_rows"
        kind = kind if stale.recounted else "stale_unsure"
        yield Finding(MEDIUM if stale.same_totals else LOW, kind, len(stale.rules), 0, rules=stale.rules)
    elif subject.fitted.rule_stats is None and subject.fitted.line_stats is None:
        yield NotAssessed("no_saved_counts")
    elif subject.training is None:
        yield NotAssessed("no_training")


def leakage(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    for column in evidence.subject.identifiers:
        if column in evidence.used:
            yield Finding(HIGH, "identifier_used", column=column)
    if evidence.univariate is None:
        yield NotAssessed("too_few_rows")
        return
    for column, power in evidence.univariate.by_column.items():
        if power > limits.leakage_auc:
            severity, kind = (HIGH, "leakage") if column in evidence.used else (MEDIUM, "leakage_unused")
            yield Finding(
                severity, kind, power, limits.leakage_auc, column, {"regression": evidence.is_regression}
            )


def no_independent_test(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    split = evidence.subject.split
    if evidence.subject.time_split and evidence.subject.time_split.was_seen:
        yield Finding(HIGH, "test_seen")
    elif split is HoldoutKind.UNCONFIRMED:
        yield Finding(MEDIUM, "test_unconfirmed")
    elif HELD_OUT not in evidence.performance:
        yield Finding(HIGH, "no_test", 0, 1, facts={"split": split})


def repeated_rows(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if (repeats := evidence.repeats) is None:
        yield NotAssessed(evidence.subject.lacking_part)
    elif repeats.repeated.value - repeats.by_chance > limits.repeated_share:
        share, scores = repeats.repeated.value, evidence.performance[HELD_OUT].model
        if isinstance(scores, ClassScores):
            flatters = scores.fit - repeats.others_score > limits.overfit_gap
        else:
            flatters = repeats.others_score > scores.rmse * (1 + limits.overfit_gap)
        copied = share >= _NEARLY_ALL and repeats.by_chance < 0.5
        severity = HIGH if copied else MEDIUM if flatters else LOW
        if severity != LOW or not evidence.subject.rows_are_told_apart:
            yield Finding(severity, "repeated", share, limits.repeated_share, facts={"repeats": repeats})
