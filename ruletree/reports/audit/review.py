"""A finished audit, before it is worded."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.settings import Settings
from ruletree.reports.audit.verdicts import CheckResult


@dataclass(frozen=True)
class Provenance:
    day: date
    command: str
    fingerprints: Mapping[str, str]  # SHA-256, by the name of the file written
    versions: Mapping[str, str]
    dialect: str


@dataclass(frozen=True)
class Review:
    evidence: Evidence
    checks: list[CheckResult]
    settings: Settings
    provenance: Provenance
