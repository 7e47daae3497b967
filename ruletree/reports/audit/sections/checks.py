"""The checks as a whole: their tally, their findings worst first, and the list of those that ran."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ruletree.document import Block, Bullets, Callout, Inline, Joined, Paragraph, TableBlock
from ruletree.reports.audit.sections.findings import message, next_step
from ruletree.reports.audit.sections.phrases import headers, part_name, sentences, tell
from ruletree.reports.audit.settings import SEVERITIES, FindingThresholds
from ruletree.reports.audit.verdicts import CheckResult, Finding, worst_first
from ruletree.schema import Target

_BY_THE_TARGET = (
    "no-better-than-baseline",
    "overfit",
    "performance-drop",
    "rule-does-not-hold",
    "poor-calibration",
)
_OWN_TRIGGERS = {"number": ("leakage", *_BY_THE_TARGET), "score": _BY_THE_TARGET}


def callouts(checks: Sequence[CheckResult]) -> Iterator[Block]:
    """How many findings there are, and each one, worst first."""
    found, skipped = worst_first(checks), len(_skipped(checks))
    unchecked = tell("summary.unchecked", count=skipped, checks=len(checks)) if skipped else None
    verdict = sentences(_tally(checks), unchecked)
    yield Paragraph(verdict) if found else Callout(verdict)
    yield from (_callout(code, finding) for code, finding in found)


def lines(checks: Sequence[CheckResult]) -> Iterator[Inline]:
    """As `callouts`, for a terminal."""
    yield _tally(checks)
    for code, finding in worst_first(checks):
        severity = tell(f"severity.{finding.severity}")
        yield tell("finding.line", severity=severity, title=tell(f"check.{code}"), message=message(finding))
    if skipped := _skipped(checks):
        yield tell("summary.skipped", checks=Joined([tell(f"check.{code}") for code in skipped]))


def _tally(checks: Sequence[CheckResult]) -> Inline:
    counts = Counter(finding.severity for _, finding in worst_first(checks))
    each = [
        tell("summary.so_many", count=count, severity=tell(f"level.{level}"))
        for level, count in counts.items()
    ]
    return (
        tell("summary.found", count=counts.total(), tally=Joined(each))
        if counts
        else tell("summary.none_found")
    )


def _skipped(checks: Sequence[CheckResult]) -> list[str]:
    return [check.code for check in checks if check.not_assessed and not check.findings]


def _callout(code: str, finding: Finding) -> Callout:
    text = tell(
        "finding.whole",
        severity=tell(f"severity.{finding.severity}"),
        title=tell(f"check.{code}"),
        message=message(finding),
        next=next_step(finding),
    )
    return Callout(text, finding.severity)


def checklist(
    checks: Sequence[CheckResult], thresholds: FindingThresholds, truth: Target, parts: tuple[str, str]
) -> Iterator[Block]:
    """Every check, so that one which could not run is never taken for a pass."""
    variant = "number" if truth.is_regression else "score" if len(truth.classes) == 2 else ""
    limits: dict[str, Inline] = {
        name: value if isinstance(value, int) else f"{value:g}" for name, value in vars(thresholds).items()
    }
    for name in ("overfit_gap", "root_share", "repeated_share", "novel_share", "flagged_ratio"):
        limits[f"{name}_percent"] = f"{100 * getattr(thresholds, name):g}"
    limits |= {"earlier": part_name(parts[0]), "later": part_name(parts[1])}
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


def _result(check: CheckResult) -> Inline:
    if not check.findings:
        return tell("summary.not_raised")
    worst = min((finding.severity for finding in check.findings), key=SEVERITIES.index)
    return tell("summary.raised", severity=tell(f"severity.{worst}"), count=len(check.findings))
