"""Findings on rows that differ from the training rows. None of these needs an outcome."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from ruletree.reports.audit.evidence.drift import Shift
from ruletree.reports.audit.evidence.novelty import NovelValues
from ruletree.reports.audit.settings import SEVERITIES, FindingThresholds
from ruletree.reports.audit.verdicts import HIGH, LOW, MEDIUM, SIGNIFICANCE, Finding, Verdicts
from ruletree.reports.statistics.differences import ShareChange

_MANY_COLUMNS = 3
_HIGH_MULTIPLE = 5  # of the threshold for novel values


def drift_severity(shift: Shift, limits: FindingThresholds) -> str | None:
    if shift.psi <= min(limits.drift_watch, limits.drift_high) or shift.p_value >= SIGNIFICANCE:
        return None
    return HIGH if shift.psi > limits.drift_high else MEDIUM


def _drift_finding(shift: Shift, kind: str, limits: FindingThresholds) -> Iterator[Finding]:
    if severity := drift_severity(shift, limits):
        threshold = limits.drift_high if severity == HIGH else limits.drift_watch
        yield Finding(severity, kind, shift.psi, threshold, shift.column, {"moved": shift.moved})


def has_changed(share: ShareChange, limits: FindingThresholds, tests: float = 1) -> bool:
    """By the factor of the threshold, either way, and beyond chance among so many tests."""
    low, high = sorted((share.before, share.after))
    return high > low * limits.share_ratio and share.p_value * tests < SIGNIFICANCE


def missing_rose(shift: Shift, limits: FindingThresholds, tests: float = 1) -> ShareChange | None:
    share = shift.missing
    return (
        share
        if share and share.after - share.before > limits.novel_share and has_changed(share, limits, tests)
        else None
    )


def drift(
    shifts: Sequence[Shift], used: Collection[str], limits: FindingThresholds, tests: float = 1
) -> Verdicts:
    """A shift across the rules is a finding only where no column accounts for it.

    `tests` multiplies each p-value, as Bonferroni's correction.
    """
    shifts = [replace(shift, p_value=shift.p_value * tests) for shift in shifts]
    found = [
        finding if shift.column in used else replace(finding, severity=LOW, kind="drift_unused")
        for shift in sorted(shifts, key=lambda shift: -shift.psi)
        if shift.column is not None
        for finding in _drift_finding(shift, "drift", limits)
    ]
    yield from _merged(found, "drift_many", used)
    emptier = [
        Finding(MEDIUM, "missing", share.after, None, shift.column, {"before": share.before})
        for shift in shifts
        if not drift_severity(shift, limits) and (share := missing_rose(shift, limits, tests))
    ]
    yield from _merged(emptier, "missing_many", used)
    if all(finding.severity == LOW for finding in found):
        for shift in shifts:
            if shift.column is None:
                yield from _drift_finding(shift, "drift_rules", limits)


def score_drift(shift: Shift, limits: FindingThresholds, in_sample: bool = False) -> Verdicts:
    """`in_sample` says that overfitting, and not the inputs, sets the training scores apart."""
    for finding in _drift_finding(shift, "score_drift", limits):
        yield replace(finding, severity=LOW, kind="score_drift_in_sample") if in_sample else finding


def is_novel(values: NovelValues, limits: FindingThresholds) -> bool:
    return values.share.value > limits.novel_share and values.p_value < SIGNIFICANCE


def out_of_range(found: Iterable[NovelValues], used: Collection[str], limits: FindingThresholds) -> Verdicts:
    return _novelty([each for each in found if each.column.is_ordered], "out_of_range", used, limits)


def unseen_category(
    found: Iterable[NovelValues], used: Collection[str], limits: FindingThresholds
) -> Verdicts:
    return _novelty([each for each in found if not each.column.is_ordered], "unseen", used, limits)


def _novelty(
    found: list[NovelValues], kind: str, used: Collection[str], limits: FindingThresholds
) -> Verdicts:
    findings = []
    for values in sorted(found, key=lambda each: -each.share.value):
        if is_novel(values, limits):
            column, share = values.column.name, values.share.value
            is_large = share > _HIGH_MULTIPLE * limits.novel_share
            severity = LOW if column not in used else HIGH if is_large else MEDIUM
            facts = {"values": values, "used": column in used}
            findings.append(Finding(severity, kind, share, limits.novel_share, column, facts))
    yield from _merged(findings, f"{kind}_many", used)


def _merged(findings: list[Finding], kind: str, used: Collection[str]) -> list[Finding]:
    """Many columns have one cause, and so are one finding: that of the worst, with the others named."""
    if len(findings) < _MANY_COLUMNS:
        return findings
    findings = sorted(findings, key=lambda each: SEVERITIES.index(each.severity))
    columns = tuple(each.column or "" for each in findings)
    facts = {
        "values_by_column": [each.value for each in findings],
        "used": sum(each in used for each in columns),
    }
    return [replace(findings[0], kind=kind, facts=facts, columns=columns)]
