"""What monitoring found out. Nothing here is a judgement or a row of data."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from ruletree.model.fitted import Fitted
from ruletree.reports.audit.evidence.logic import LogicFaults
from ruletree.reports.audit.settings import Settings
from ruletree.reports.audit.verdicts import CheckResult
from ruletree.reports.monitor.baseline import Baseline
from ruletree.reports.monitor.comparison import NEW, BaselineComparison
from ruletree.reports.monitor.segments import Segment
from ruletree.reports.statistics.metrics import Scores


@dataclass(frozen=True)
class MonitoredTable:
    role: str  # NEW or BASELINE
    name: str | None
    rows: int
    sampled_rows: int  # on which the columns are checked
    sha256: str | None


@dataclass(frozen=True, eq=False)
class Trend:
    column: str
    is_time: bool
    segments: Sequence[tuple[Segment, BaselineComparison]]


@dataclass(frozen=True, eq=False)
class MonitorEvidence:
    fitted: Fitted
    fingerprint: str
    sources: Sequence[MonitoredTable]
    weight: str | None  # of the new rows
    baseline: Baseline
    earlier_scores: Scores | None
    overall: BaselineComparison
    trend: Trend | None
    logic: LogicFaults

    @cached_property
    def used(self) -> list[str]:
        return self.fitted.used_names

    @property
    def parts(self) -> tuple[str, str]:
        return self.baseline.name, NEW


@dataclass(frozen=True)
class MonitorReview:
    evidence: MonitorEvidence
    checks: list[CheckResult]
    settings: Settings
    day: date
