"""What new rows are compared with: a table, or what the model's file tells of its training rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from ruletree.learn.profile import profile_of, score_output, score_shares
from ruletree.model.fitted import Fitted
from ruletree.model.profile import BinShares, TrainingProfile
from ruletree.reports.audit.evidence.novelty import ValuesSeen, seen_by_model, seen_in_rows
from ruletree.reports.audit.holdout import TRAINING
from ruletree.reports.audit.observed import by_outcomes
from ruletree.reports.audit.saved_counts import CountsMatch, Recount, recount, saved_rows
from ruletree.reports.monitor.answers import AnswerShares
from ruletree.reports.monitor.rows import MonitoredRows
from ruletree.reports.statistics.metrics import PredictionCounts

BASELINE = "baseline"
# With fewer of the rarer class to a condition, training figures flatter a model.
_EVENTS_PER_CONDITION = 20


@dataclass(frozen=True, eq=False)
class Baseline:
    name: str  # TRAINING or BASELINE
    profile: TrainingProfile | None
    seen: Mapping[int, ValuesSeen]
    answers: AnswerShares | None
    score: tuple[BinShares, float] | None  # with the effective size of its rows
    scored: Fitted  # the model, or `by_outcomes` of these rows
    outcomes: PredictionCounts | None
    is_training: bool  # as far as can be told
    recount: Recount | None = None  # the saved counts, against those of a table with outcomes

    def flatters(self, fitted: Fitted) -> bool:
        """Whether performance on any other rows can be expected to fall well short of these rows'."""
        if not self.is_training or self.outcomes is None:
            return False
        if not fitted.predictor.has_rules and fitted.card is None:
            return True
        conditions = len(fitted.card.lines) if fitted.card else fitted.predictor.size.conditions
        return bool(self.outcomes.stats.counts.sum(axis=0).min() < _EVENTS_PER_CONDITION * conditions)


def saved_baseline(fitted: Fitted) -> Baseline:
    answers, scored, outcomes = AnswerShares.saved(fitted), fitted, None
    if fitted.rule_stats is not None and fitted.rule_stats.sums.any():
        scored = by_outcomes(fitted, fitted.rule_stats)
        outcomes = PredictionCounts(scored.ruled.rule_values, scored.ruled.rule_labels, fitted.rule_stats)
    score = _score(fitted, fitted.profile, answers)
    return Baseline(TRAINING, fitted.profile, seen_by_model(fitted), answers, score, scored, outcomes, True)


def table_baseline(fitted: Fitted, rows: MonitoredRows) -> Baseline:
    profile, answers = profile_of(fitted, rows.everyone.dataset), AnswerShares.of_rows(fitted, rows.everyone)
    scored, outcomes, counts, is_training = fitted, None, None, _may_be_training(fitted, profile)
    if (known := rows.with_outcome) is not None:
        scored = by_outcomes(fitted, known.prediction_counts(fitted).stats)
        outcomes = known.prediction_counts(scored)
        if saved_rows(fitted) is not None:
            counts = recount(fitted, known)
            is_training = counts.match is not CountsMatch.NONE
    seen, score = seen_in_rows(rows.everyone, fitted.predictor.used_columns), _score(fitted, profile, answers)
    return Baseline(BASELINE, profile, seen, answers, score, scored, outcomes, is_training, counts)


def _may_be_training(fitted: Fitted, profile: TrainingProfile | None) -> bool:
    """Other rows seldom reach both the least and the greatest of every number."""
    if fitted.profile is None or profile is None:
        return True
    saved = fitted.profile.columns
    return all(_covers(profile.columns[name].span, saved[name].span) for name in saved)


def _covers(span: tuple[float, float] | None, other: tuple[float, float] | None) -> bool:
    return other is None or (span is not None and span[0] <= other[0] and span[1] >= other[1])


def _score(
    fitted: Fitted, profile: TrainingProfile | None, answers: AnswerShares | None
) -> tuple[BinShares, float] | None:
    if (output := score_output(fitted)) is None:
        return None
    if fitted.predictor.has_rules and answers is not None and answers.hit_rates is not None:
        return score_shares(fitted.ruled.rule_values[:, output], answers.hit_rates), answers.size
    return (profile.score, profile.rows) if profile and profile.score else None
