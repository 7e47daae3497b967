"""What a check concludes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ruletree.reports.audit.settings import SEVERITIES

HIGH, MEDIUM, LOW = SEVERITIES
# On a few hundred rows, chance alone takes PSI and its like past their thresholds.
SIGNIFICANCE = 0.001


@dataclass(frozen=True)
class Finding:
    """`kind` picks the wording, and `facts` fill it."""

    severity: str
    kind: str
    value: float | None = None
    threshold: float | None = None
    column: str | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    rules: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()  # where one finding is about several; `column` is the worst
    command: str | None = None  # that acts on the advice
    advice: str | None = None  # picks the wording of the next step, where `kind` does not
    parts: tuple[str, str] = ("training", "held_out")  # what the earlier and the later rows are called
    segment: str | None = None  # the period, if it is about one alone


@dataclass(frozen=True)
class NotAssessed:
    reason: str


Verdicts = Iterator[Finding | NotAssessed]


@dataclass(frozen=True)
class CheckResult:
    code: str
    findings: tuple[Finding, ...]
    not_assessed: str | None  # why the check, or a part of it, could not run

    @staticmethod
    def of(code: str, verdicts: Verdicts) -> "CheckResult":
        given = list(verdicts)
        reasons = (each.reason for each in given if isinstance(each, NotAssessed))
        return CheckResult(
            code, tuple(each for each in given if isinstance(each, Finding)), next(reasons, None)
        )


def worst_first(checks: Sequence[CheckResult]) -> list[tuple[str, Finding]]:
    found = [(check.code, finding) for check in checks for finding in check.findings]
    return sorted(found, key=lambda pair: SEVERITIES.index(pair[1].severity))
