"""Findings in plain words: what was measured, against which threshold, and what to do next."""

from collections.abc import Callable
from typing import Any

from ruletree.document import Callout, Inline, TableBlock
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.groups import Group
from ruletree.reports.audit.sections.phrases import amount, decimal, headers, listed, part_name, percent, tell
from ruletree.reports.audit.settings import SEVERITIES, FindingThresholds
from ruletree.reports.audit.verdicts import CheckResult, Finding


def _count(value: float) -> Inline:
    return int(value)


def _points(value: float) -> Inline:
    return percent(value, sign="")


def _two_places(value: float) -> Inline:
    return decimal(value, 2)


# How each kind prints its value and its threshold; any other kind prints three decimals.
_UNITS: dict[str, Callable[[float], Inline]] = {
    **dict.fromkeys(("export_differs", "no_test", "rule_fails", "rule_fails_number", "thin"), _count),
    **dict.fromkeys(("no_gain", "no_gain_weighted", "repeated", "unstable_root"), percent),
    **dict.fromkeys(("disparity", "disparity_uncertain"), _two_places),
    "overfit": _points,
    "no_gain_number": amount,
}


def group_name(group: Group) -> Inline:
    return tell(f"groups.{group.name}") if group.pooled else group.name


def root_name(column: str | None) -> Inline:
    return tell("stability.no_split") if column is None else column


def message(finding: Finding, evidence: Evidence) -> Inline:
    return tell(f"finding.{finding.kind}", **_arguments(finding, evidence))


def next_step(finding: Finding, evidence: Evidence) -> Inline:
    return tell(f"next.{finding.kind}", **_arguments(finding, evidence))


def callout(code: str, finding: Finding, evidence: Evidence) -> Callout:
    text = tell(
        "finding.whole",
        severity=tell(f"severity.{finding.severity}"),
        title=tell(f"check.{code}"),
        message=message(finding, evidence),
        next=next_step(finding, evidence),
    )
    return Callout(text, finding.severity)


def _arguments(finding: Finding, evidence: Evidence) -> dict[str, Inline]:
    unit = _UNITS.get(finding.kind, decimal)
    arguments: dict[str, Inline] = {
        "value": "" if finding.value is None else unit(finding.value),
        "threshold": "" if finding.threshold is None else unit(finding.threshold),
        "column": finding.column or "",
        "rules": listed(finding.rules, 8),
        "count": len(finding.rules),
        "about": tell("finding.about", column=finding.column, count=len(finding.rules))
        if finding.column
        else "",
    }
    return arguments | _details(finding.kind, dict(finding.facts), evidence)


def _details(kind: str, facts: dict[str, Any], evidence: Evidence) -> dict[str, Inline]:
    match kind:
        case "leakage" | "leakage_unused":
            return {"measure": tell("leakage.r2" if evidence.is_regression else "leakage.auc")}
        case "no_test":
            return {"why": tell(f"split.{facts['split']}")}
        case "no_gain" | "no_gain_weighted" | "overfit":
            return {name: percent(value) for name, value in facts.items()}
        case "no_gain_number":
            return {"rmse": amount(facts["rmse"])}
        case "overfit_number" | "calibration":
            return {name: decimal(value) for name, value in facts.items()}
        case "disparity" | "disparity_uncertain":
            group, reference, others = facts["group"], facts["reference"], facts["others"]
            return {
                "group": group_name(group),
                "rate": percent(group.favoured.value),
                "rows": group.rows,
                "reference": group_name(reference),
                "reference_rate": percent(reference.favoured.value),
                "outcome": outcome_name(evidence),
                "others": tell("finding.other_groups", count=others) if others else "",
            }
        case "repeated":
            return {"rows": facts["repeats"].repeated.hits, "chance": percent(facts["repeats"].by_chance)}
        case "rule_fails" | "rule_fails_number":
            return {"tested": facts["tested"], "chance": tell(f"finding.{facts['chance']}_chance")}
        case "unstable_root":
            wins = facts["roots"].wins
            rivals = [root_name(column) for column in wins if column != facts["roots"].root]
            return {"refits": sum(wins.values()), "rivals": listed(rivals, 3)}
        case "thin":
            untested = tell("finding.untested", count=facts["untested"]) if facts["untested"] else ""
            return {"part": part_name(facts["part"]), "share": percent(facts["share"]), "untested": untested}
    return facts


def outcome_name(evidence: Evidence) -> Inline:
    outcome, target = evidence.outcome, evidence.subject.fitted.schema.target
    assert outcome is not None
    if outcome.label is not None:
        return f"{target.name} = {target.classes[outcome.label]}"
    return f"{target.name} {'>' if outcome.above else '<='} {amount(outcome.cut)}"


def checklist(checks: list[CheckResult], thresholds: FindingThresholds, evidence: Evidence) -> TableBlock:
    """Every check, so that one which could not run is never taken for a pass."""
    limits: dict[str, Inline] = {
        name: value if isinstance(value, int) else f"{value:g}" for name, value in vars(thresholds).items()
    }
    for name in ("overfit_gap", "root_share", "repeated_share"):
        limits[f"{name}_percent"] = f"{100 * getattr(thresholds, name):g}"
    rows = []
    for check in checks:
        own_wording = evidence.is_regression and check.code in _DIFFER_IN_REGRESSION
        trigger = tell(f"trigger{'_number' * own_wording}.{check.code}", **limits)
        rows.append([tell(f"check.{check.code}"), trigger, _result(check)])
    return TableBlock(headers("check", "trigger", "result"), rows, "lww", tell("summary.checklist"))


_DIFFER_IN_REGRESSION = ("leakage", "no-better-than-baseline", "overfit", "rule-does-not-hold")


def _result(check: CheckResult) -> Inline:
    if check.findings:
        worst = min((finding.severity for finding in check.findings), key=SEVERITIES.index)
        return tell("summary.raised", severity=tell(f"severity.{worst}"), count=len(check.findings))
    if check.not_assessed:
        return tell("summary.not_assessed", reason=tell(f"reason.{check.not_assessed}"))
    return tell("summary.not_raised")
