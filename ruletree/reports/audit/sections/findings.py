"""Findings in plain words: what was measured, against which threshold, and what to do next."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from ruletree.document import Block, Bullets, Callout, Code, Inline, Joined, Paragraph, TableBlock
from ruletree.options import SCORECARD
from ruletree.reports.audit.evidence.novelty import NovelValues
from ruletree.reports.audit.sections.phrases import (
    amount,
    bin_name,
    decimal,
    headers,
    listed,
    p_value,
    part_name,
    percent,
    sentences,
    span_of,
    tell,
)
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
    **dict.fromkeys(("export_differs", "no_test", "thin", "thin_lines"), _count),
    **dict.fromkeys(("no_gain", "no_gain_weighted", "repeated", "unstable_root", "few_flagged"), percent),
    **dict.fromkeys(
        ("out_of_range", "out_of_range_many", "unseen", "unseen_many", "calibration_bands"), percent
    ),
    **dict.fromkeys(("disparity", "disparity_uncertain", "calibration_ratio"), _two_places),
    **dict.fromkeys(("no_gain_number", "bias_high", "bias_low"), amount),
    "overfit": _points,
}
# What the command of each kind does, unless it learns a model without the finding's column.
_COMMANDS = {
    **dict.fromkeys(("overfit", "overfit_score", "overfit_number", "thin"), "larger_leaves"),
    "few_flagged": "flag_rate",
}


def root_name(column: str | None) -> Inline:
    return tell("stability.no_split") if column is None else column


def message(finding: Finding) -> Inline:
    return tell(f"finding.{finding.kind}", **_arguments(finding))


def next_step(finding: Finding) -> Inline:
    advice = tell(f"next.{finding.kind}", **_arguments(finding))
    if finding.command is None:
        return advice
    purpose = _COMMANDS.get(finding.kind, "without")
    if purpose == "larger_leaves" and f"--algorithm {SCORECARD}" in finding.command:
        purpose = "shorter_card"
    return sentences(advice, tell(f"command.{purpose}", command=Code(finding.command)))


def callout(code: str, finding: Finding) -> Callout:
    text = tell(
        "finding.whole",
        severity=tell(f"severity.{finding.severity}"),
        title=tell(f"check.{code}"),
        message=message(finding),
        next=next_step(finding),
    )
    return Callout(text, finding.severity)


def _arguments(finding: Finding) -> dict[str, Inline]:
    unit = _UNITS.get(finding.kind, decimal)
    arguments: dict[str, Inline] = {
        "value": "" if finding.value is None else unit(finding.value),
        "threshold": "" if finding.threshold is None else unit(finding.threshold),
        "column": finding.column or "",
        "rules": listed(finding.rules, 8),
        "count": len(finding.rules or finding.columns),
        "about": tell("finding.about", column=finding.column, count=len(finding.rules))
        if finding.column
        else "",
    }
    if finding.columns:
        pairs = zip(finding.columns, finding.facts["values_by_column"], strict=True)
        named = (tell("finding.column_value", column=column, value=unit(value)) for column, value in pairs)
        return arguments | {"columns": listed(named, 6), "used": finding.facts["used"]}
    return arguments | _details(finding.kind, dict(finding.facts))


def _details(kind: str, facts: dict[str, Any]) -> dict[str, Inline]:
    match kind:
        case "leakage" | "leakage_unused":
            return {"measure": tell("leakage.r2" if facts["regression"] else "leakage.auc")}
        case "no_test":
            return {"why": tell(f"split.{facts['split']}")}
        case "no_gain" | "no_gain_weighted" | "no_gain_score" | "weak_gain_score":
            return {name: (p_value if name == "p" else decimal)(value) for name, value in facts.items()}
        case "overfit" | "few_flagged" | "calibration_ratio":
            return {name: percent(value) for name, value in facts.items()}
        case "overfit_number" | "overfit_score" | "calibration":
            return {name: decimal(value) for name, value in facts.items()}
        case "disparity" | "disparity_uncertain":
            group, reference, others = facts["group"], facts["reference"], facts["others"]
            return {
                "group": bin_name(group),
                "rate": percent(group.favoured.value),
                "rows": group.rows,
                "reference": bin_name(reference),
                "reference_rate": percent(reference.favoured.value),
                "outcome": facts["outcome"],
                "others": tell("finding.other_groups", count=others) if others else "",
            }
        case "out_of_range" | "unseen":
            return _novelty(facts["values"]) | {"unused": "" if facts["used"] else tell("finding.unused")}
        case "repeated":
            return {"rows": facts["repeats"].repeated.hits, "chance": percent(facts["repeats"].by_chance)}
        case "rule_fails" | "rule_fails_number" | "rule_fails_score":
            return {"tested": facts["tested"], "chance": tell(f"finding.{facts['chance']}_chance")}
        case "unstable_root":
            wins = facts["roots"].wins
            rivals = [root_name(column) for column in wins if column != facts["roots"].root]
            return {"refits": sum(wins.values()), "rivals": listed(rivals, 3)}
        case "thin":
            untested = tell("finding.untested", count=facts["untested"]) if facts["untested"] else ""
            return {"part": part_name(facts["part"]), "share": percent(facts["share"]), "untested": untested}
    return facts


def _novelty(values: NovelValues) -> dict[str, Inline]:
    key = "finding.furthest" if values.column.is_ordered else "finding.commonest"
    details: Inline = tell(key, examples=Joined(values.examples)) if values.examples else ""
    span = tell("finding.range_seen", span=span_of(values.column, values.span)) if values.span else ""
    return {"rows": values.share.hits, "examples": details, "span": span}


def checklist(
    checks: Sequence[CheckResult], thresholds: FindingThresholds, variant: str | None = None
) -> Iterator[Block]:
    """Every check, so that one which could not run is never taken for a pass.

    `variant` is "number" for a regression, and "score" for two classes.
    """
    limits: dict[str, Inline] = {
        name: value if isinstance(value, int) else f"{value:g}" for name, value in vars(thresholds).items()
    }
    for name in ("overfit_gap", "root_share", "repeated_share", "novel_share", "flagged_ratio"):
        limits[f"{name}_percent"] = f"{100 * getattr(thresholds, name):g}"
    rows, skipped = [], []
    for check in checks:
        title = tell(f"check.{check.code}")
        if check.not_assessed and not check.findings:
            skipped.append(
                tell("summary.skipped_line", check=title, reason=tell(f"reason.{check.not_assessed}"))
            )
        else:
            triggers = f"trigger_{variant}" if check.code in _OWN_TRIGGERS.get(variant, ()) else "trigger"
            rows.append([title, tell(f"{triggers}.{check.code}", **limits), _result(check)])
    yield TableBlock(headers("check", "trigger", "result"), rows, "lwl", tell("summary.checklist"))
    if skipped:
        yield Paragraph(tell("summary.skipped_lead"))
        yield Bullets(skipped)


_BY_THE_TARGET = ("no-better-than-baseline", "overfit", "rule-does-not-hold", "poor-calibration")
_OWN_TRIGGERS: dict[str | None, Collection[str]] = {
    "number": ("leakage", *_BY_THE_TARGET),
    "score": _BY_THE_TARGET,
}


def _result(check: CheckResult) -> Inline:
    if not check.findings:
        return tell("summary.not_raised")
    worst = min((finding.severity for finding in check.findings), key=SEVERITIES.index)
    return tell("summary.raised", severity=tell(f"severity.{worst}"), count=len(check.findings))
