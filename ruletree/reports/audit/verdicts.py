"""What a check concludes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ruletree.reports.audit.settings import SEVERITIES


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


@dataclass(frozen=True)
class NotAssessed:
    reason: str


@dataclass(frozen=True)
class CheckResult:
    code: str
    findings: tuple[Finding, ...]
    not_assessed: str | None  # why the check, or a part of it, could not run


def worst_first(checks: list[CheckResult]) -> list[tuple[str, Finding]]:
    found = [(check.code, finding) for check in checks for finding in check.findings]
    return sorted(found, key=lambda pair: SEVERITIES.index(pair[1].severity))
