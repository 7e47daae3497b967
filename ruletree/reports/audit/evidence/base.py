"""What is audited, and what was found out about it. Nothing here is a judgement or a row of data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from ruletree.data.infer.column_roles import Reason
from ruletree.learn.selection.cross_validation import CrossValidation
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.model.trace import Trace
from ruletree.options import Options
from ruletree.reports.audit.evidence.calibration import Calibration, GainsBand
from ruletree.reports.audit.evidence.drift import Shift
from ruletree.reports.audit.evidence.exports import ExportCheck
from ruletree.reports.audit.evidence.groups import FavourableOutcome, GroupComparison
from ruletree.reports.audit.evidence.information import InformationValues
from ruletree.reports.audit.evidence.leakage import RepeatedRows, UnivariateScores
from ruletree.reports.audit.evidence.logic import LogicFaults
from ruletree.reports.audit.evidence.novelty import NovelValues
from ruletree.reports.audit.evidence.performance import Importance, Performance
from ruletree.reports.audit.evidence.profile import ColumnSummary
from ruletree.reports.audit.evidence.reasons import SampleDecision, SampleScore
from ruletree.reports.audit.evidence.scorecard import LineEvidence
from ruletree.reports.audit.evidence.stability import RootStability
from ruletree.reports.audit.holdout import DataPart, HoldoutKind
from ruletree.reports.statistics.metrics import class_shares
from ruletree.reports.statistics.shares import Share


@dataclass(frozen=True)
class TableInfo:
    """A table that was read. `role` is "data" or "test"; `name` is None for one that came from memory."""

    role: str
    name: str | None
    rows: int
    unusable_rows: int
    sha256: str | None


@dataclass(frozen=True)
class TimeSplit:
    """The test is the rows whose `column` is later than `last_training`."""

    column: str
    last_training: str
    was_seen: bool = False  # an existing model's counts show that it was made from the later rows too


@dataclass(frozen=True)
class StaleFigures:
    """The rules whose saved counts are not those of the rows given."""

    rules: tuple[int, ...]
    same_totals: bool  # the rows have the saved totals, so the rules were probably edited
    recounted: bool  # the model is deployed with the new counts


@dataclass(frozen=True, eq=False)
class Subject:
    """At least one of `training` and `held` is there."""

    fitted: Fitted  # what is judged
    rules: Fitted  # the same; compact rules that imitate an ensemble; one rule that counts a scorecard's rows
    source_model: Fitted  # the tree or ensemble that `rules` were made from, or else the same again
    options: Options
    existing: bool  # the model was given, not learned here
    split: HoldoutKind
    training: DataPart | None
    held: DataPart | None
    sources: Sequence[TableInfo]
    left_out: Mapping[str, str] = field(default_factory=dict)  # each column's reason
    identifiers: Sequence[str] = ()  # columns that look like one, left out or not
    comparison: CrossValidation | None = None
    trace: Trace | None = None
    time_split: TimeSplit | None = None
    stale: StaleFigures | None = None
    # Rules whose answers are not the outcome's classes. The other models are then `by_outcomes` of them.
    decisions: Fitted | None = None
    scores_are_of_test: bool = False  # written rules, whose figures were counted on the held-out rows

    @property
    def deployed(self) -> Fitted:
        return self.decisions or self.fitted

    @property
    def shown(self) -> Fitted:
        """The rules, with the answers that they give."""
        return self.decisions or self.rules

    @property
    def parts(self) -> list[DataPart]:
        return [part for part in (self.training, self.held) if part is not None]

    @property
    def has_surrogate(self) -> bool:
        """Whether the rules only stand in for what is deployed."""
        return self.rules is not self.fitted and self.fitted.card is None

    @property
    def is_compact_list(self) -> bool:
        """Whether what is deployed is a list of compact rules, with no tree behind it to show."""
        is_compact = self.fitted.card is None and self.fitted.metadata.simplified.get("level") == "compact"
        return self.fitted is self.source_model and is_compact

    @property
    def rows_are_told_apart(self) -> bool:
        """Whether an identifier shows each held-out row to be another case than any training row."""
        return self.split is HoldoutKind.RANDOM and Reason.IDENTIFIER in self.left_out.values()

    @property
    def lacking_part(self) -> str:
        """Why a check that compares the two parts cannot run."""
        return "no_training" if self.held else "no_held_out"

    @property
    def held_out_positions(self) -> NDArray[Any] | None:
        """In the table, if that was split in memory."""
        is_split = self.split in (HoldoutKind.RANDOM, HoldoutKind.LATEST)
        return self.held.dataset.rows if is_split and self.held and not self.held.in_engine else None


@dataclass(frozen=True)
class Fidelity:
    """How closely inexact rules follow the model that they came from: agreement, or R² in a regression."""

    part: str
    rows: int
    value: float
    unseen: bool  # the rules were not made from these rows
    score_r2: float | None = None  # of two classes: the share of the scores' variance that the rules explain
    cutoff: float | None = None  # the rules' own, at which they were compared with a model that has none


@dataclass(frozen=True)
class SimplificationCost:
    """The AUC of the tree or ensemble, and that of the rules made from it."""

    part: str
    auc_before: float
    auc_after: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """The two mappings are by part. An existing model's own counts may stand in for its training rows."""

    subject: Subject
    positive: int | None
    outcome: FavourableOutcome | None
    named: frozenset[str]  # which of "positive" and "favourable" the user chose
    rule_stats: Mapping[str, RuleStats]
    performance: Mapping[str, Performance]
    calibration: Calibration | None
    importance: Importance
    profiles: Sequence[ColumnSummary]
    shifts: Sequence[Shift]
    roots: RootStability | None
    univariate: UnivariateScores | None
    repeats: RepeatedRows | None
    group_comparisons: Sequence[GroupComparison]
    cases: Sequence[SampleDecision]
    fidelity: Fidelity | None
    exports: Sequence[ExportCheck]
    gains: Sequence[GainsBand]
    information: InformationValues | None
    score_shift: Shift | None
    novel_values: Sequence[NovelValues]
    simplification_cost: SimplificationCost | None
    logic: LogicFaults
    contributions: Sequence[SampleScore]  # of an ensemble
    lines: LineEvidence | None = None  # of a scorecard

    @property
    def event(self) -> int | None:
        """The positive class of a two-class model, which is judged as a score."""
        return self.positive if len(self.subject.fitted.schema.target.classes) == 2 else None

    @property
    def development(self) -> DataPart:
        """The training rows, if they are at hand."""
        return self.subject.parts[0]

    @property
    def judged(self) -> DataPart:
        """The held-out rows, if there are any."""
        return self.subject.parts[-1]

    @property
    def is_regression(self) -> bool:
        return self.subject.fitted.schema.target.is_regression

    @property
    def drawn(self) -> Fitted:
        """The tree, as long as it gives the answers of the rules; otherwise the rules themselves."""
        subject = self.subject
        return subject.decisions or (subject.source_model if self.fidelity is None else subject.rules)

    @cached_property
    def used(self) -> list[str]:
        return self.subject.fitted.used_names

    def rules_using(self, column: str) -> tuple[int, ...]:
        rules = enumerate((self.subject.fitted.card or self.subject.rules.ruled).rule_conditions, 1)
        return tuple(rule for rule, conditions in rules if any(each.column == column for each in conditions))

    @property
    def counted_classes(self) -> list[int]:
        """Per rule, the class whose share judges it: the event, or else its answer."""
        answers = self.subject.rules.ruled.rule_labels.tolist()
        return answers if self.event is None else [self.event] * len(answers)

    def precisions(self, part: str) -> list[Share]:
        return class_shares(self.rule_stats[part], self.subject.rules.ruled.rule_labels.tolist())
