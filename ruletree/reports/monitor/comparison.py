"""Some new rows set against the baseline: all of them, or those of one period or segment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ruletree.learn.profile import score_output
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.reports.audit.evidence.calibration import Calibration
from ruletree.reports.audit.evidence.drift import Shift, profile_shifts, saved_score_shift
from ruletree.reports.audit.evidence.novelty import NovelValues, novel_values
from ruletree.reports.audit.evidence.performance import Performance, against_baselines, constant_model
from ruletree.reports.audit.holdout import DataPart
from ruletree.reports.monitor.answers import AnswerShares
from ruletree.reports.monitor.baseline import Baseline
from ruletree.reports.monitor.rows import MonitoredRows
from ruletree.reports.statistics.differences import ShareChange

NEW = "new"


@dataclass(frozen=True, eq=False)
class OutcomeFigures:
    """How the model did on the rows whose outcome is known."""

    stats: RuleStats  # by rule or, for an ensemble, by row
    performance: Performance | None  # None for rules that have no figures to be held to
    calibration: Calibration | None


@dataclass(frozen=True, eq=False)
class BaselineComparison:
    answers: AnswerShares
    hit_changes: Sequence[ShareChange]  # by rule
    score_shift: Shift | None
    shifts: Sequence[Shift]
    novel_values: Sequence[NovelValues]
    outcomes: OutcomeFigures | None


def compare(fitted: Fitted, baseline: Baseline, rows: MonitoredRows) -> BaselineComparison:
    part, before = rows.everyone, baseline.answers
    answers, novel = AnswerShares.of_rows(fitted, part), novel_values(baseline.seen, part)
    hit_changes, score_shift = [], None
    if before is not None and before.hit_rates is not None and answers.hit_rates is not None:
        pairs = zip(before.hit_rates.tolist(), answers.hit_rates.tolist(), strict=True)
        hit_changes = [ShareChange(*pair, before.size, answers.size) for pair in pairs]
    if baseline.score is not None:
        score_shift = saved_score_shift(
            *baseline.score, part.prediction_counts(fitted), score_output(fitted) or 0
        )
    shifts = [] if baseline.profile is None else profile_shifts(baseline.profile, part.dataset, novel)
    outcomes = None if rows.with_outcome is None else _outcomes(fitted, baseline, rows.with_outcome)
    return BaselineComparison(answers, hit_changes, score_shift, shifts, novel, outcomes)


def event_of(fitted: Fitted) -> int | None:
    """The positive one of the outcome's two classes."""
    truth = fitted.schema.measured_target
    return None if len(truth.classes) != 2 else 1 if truth.positive is None else truth.positive


def _outcomes(fitted: Fitted, baseline: Baseline, part: DataPart) -> OutcomeFigures:
    if fitted.schema.observed is not None and baseline.outcomes is None:
        return OutcomeFigures(part.prediction_counts(fitted).stats, None, None)
    scored, event = baseline.scored, event_of(fitted)
    counted = part.prediction_counts(scored)
    constant = constant_model(scored.schema, (baseline.outcomes or counted).stats)
    calibration = None if event is None else Calibration.of(NEW, counted, event, by_band=True)
    return OutcomeFigures(
        counted.stats, against_baselines(scored, counted, part, event, constant), calibration
    )
