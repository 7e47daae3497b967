"""Judging new rows by the audit's checks. A finding above low says that something has changed."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, sqrt
from typing import NamedTuple, cast

from ruletree.reports.audit.evidence.novelty import knows_its_categories
from ruletree.reports.audit.evidence.performance import Performance, reweighs_classes
from ruletree.reports.audit.findings import performance, population
from ruletree.reports.audit.findings.logic import logic_checks
from ruletree.reports.audit.saved_counts import CountsMatch, saved_rows
from ruletree.reports.audit.settings import SEVERITIES, FindingThresholds
from ruletree.reports.audit.verdicts import (
    LOW,
    MEDIUM,
    SIGNIFICANCE,
    CheckResult,
    Finding,
    NotAssessed,
    Verdicts,
)
from ruletree.reports.monitor.comparison import BaselineComparison, event_of
from ruletree.reports.monitor.evidence import MonitorEvidence
from ruletree.reports.statistics.metrics import ClassScores, NumberScores

_TESTS_AT_FULL_LEVEL = 5  # past so many columns and periods, p-values get Bonferroni's correction
_USEFUL_AUC = 0.6
_FEWEST_OUTCOMES = 200


class _CheckInput(NamedTuple):
    evidence: MonitorEvidence
    found: BaselineComparison
    limits: FindingThresholds
    periods: int = 1  # that are judged, each like this one

    @property
    def performance(self) -> Performance:
        """Only for the checks that `_with_outcomes` guards."""
        assert self.found.outcomes and self.found.outcomes.performance
        return self.found.outcomes.performance


def judge(evidence: MonitorEvidence, limits: FindingThresholds) -> list[CheckResult]:
    checks = [CheckResult.of(code, _verdicts(check, evidence, limits)) for code, check in _CHECKS.items()]
    return checks + logic_checks(evidence.logic)


def _verdicts(
    check: Callable[[_CheckInput], Verdicts], evidence: MonitorEvidence, limits: FindingThresholds
) -> Verdicts:
    """What the whole table hides, or makes milder, is raised for the latest period that shows it."""
    raised: dict[str | None, int] = {}  # the worst so far, by column

    def is_news(finding: Finding) -> bool:
        rank, columns = SEVERITIES.index(finding.severity), finding.columns or [finding.column]
        worse = [each for each in columns if rank < raised.get(each, SEVERITIES.index(LOW))]
        raised.update(dict.fromkeys(worse, rank))
        return bool(worse)

    for verdict in check(_CheckInput(evidence, evidence.overall, limits)):
        if isinstance(verdict, Finding):
            is_news(verdict := replace(verdict, parts=evidence.parts))
        yield verdict
    trend = evidence.trend
    periods = [each for each in trend.segments if not each[0].pooled] if trend and trend.is_time else []
    for segment, found in reversed(periods):
        for verdict in check(_CheckInput(evidence, found, limits, len(periods))):
            if isinstance(verdict, Finding) and is_news(verdict):
                yield replace(verdict, parts=evidence.parts, segment=segment.name)


def _tests(case: _CheckInput) -> float:
    return case.periods * max(1.0, len(case.evidence.used) / _TESTS_AT_FULL_LEVEL)


def _is_judged(case: _CheckInput, column: str | None) -> bool:
    """Each period holds only its own values of the column that divides them."""
    trend = case.evidence.trend
    return case.found is case.evidence.overall or trend is None or column != trend.column


def _novelty(check: Callable[..., Verdicts]) -> Callable[[_CheckInput], Verdicts]:
    def judged(case: _CheckInput) -> Verdicts:
        baseline, is_unseen = case.evidence.baseline, check is population.unseen_category
        if baseline.profile is None or (
            is_unseen and not knows_its_categories(case.evidence.fitted, baseline.seen)
        ):
            yield NotAssessed("no_profile")
        found = [replace(each, p_value=each.p_value * _tests(case)) for each in case.found.novel_values]
        found = [each for each in found if _is_judged(case, each.column.name)]
        yield from check(found, case.evidence.used, case.limits)

    return judged


def _drift(case: _CheckInput) -> Verdicts:
    if case.evidence.baseline.profile is None:
        yield NotAssessed("no_profile")
    shifts = [each for each in case.found.shifts if _is_judged(case, each.column)]
    yield from population.drift(shifts, case.evidence.used, case.limits, _tests(case))
    changes = case.found.hit_changes
    if changed := changed_rules(case.found, case.limits, case.periods):
        shares = sorted(((id, changes[id - 1]) for id in changed), key=lambda pair: -pair[1].psi_term)
        facts = {"noun": "rule" if case.evidence.fitted.card is None else "card_line", "shares": shares}
        yield Finding(MEDIUM, "hit_rate", len(changed), case.limits.share_ratio, facts=facts, rules=changed)


def changed_rules(found: BaselineComparison, limits: FindingThresholds, periods: int = 1) -> tuple[int, ...]:
    """The ids of those whose hit rate has changed."""
    tests = periods * len(found.hit_changes)
    return tuple(
        id for id, each in enumerate(found.hit_changes, 1) if population.has_changed(each, limits, tests)
    )


def _score_drift(case: _CheckInput) -> Verdicts:
    fitted, baseline = case.evidence.fitted, case.evidence.baseline
    if (shift := case.found.score_shift) is None:
        has_score = fitted.schema.observed is None and len(fitted.schema.target.classes) in (0, 2)
        yield NotAssessed("no_saved_score" if has_score else "no_score")
        return
    # A forest's scores on its own rows lie nearer 0 and 1 than those on any others.
    moved = any(each.p_value * _tests(case) < SIGNIFICANCE for each in case.found.shifts)
    in_sample = baseline.is_training and not (moved or fitted.predictor.has_rules or fitted.card)
    shift = replace(shift, p_value=shift.p_value * case.periods)
    yield from population.score_drift(shift, case.limits, in_sample)


def _stale_figures(case: _CheckInput) -> Verdicts:
    recount = case.evidence.baseline.recount
    if recount is None or recount.match is CountsMatch.NONE:
        yield NotAssessed("no_saved_counts" if saved_rows(case.evidence.fitted) is None else "no_training")
    elif recount.match is CountsMatch.EDITED:
        count = len(recount.differing)
        yield Finding(MEDIUM, "stale", count, 0, rules=recount.differing, advice="stale_monitored")


def _with_outcomes(check: Callable[[_CheckInput], Verdicts]) -> Callable[[_CheckInput], Verdicts]:
    """One period has too few outcomes, and the latest ones are immature, so only the whole is judged."""

    def judged(case: _CheckInput) -> Verdicts:
        if (outcomes := case.found.outcomes) is None:
            yield NotAssessed("no_outcomes")
        elif outcomes.performance is None:
            yield NotAssessed("no_earlier_outcomes")
        elif case.found is case.evidence.overall:
            yield from check(case)

    return judged


def _no_gain(case: _CheckInput) -> Verdicts:
    """The model has had its test, so too little evidence is no finding here."""
    found, fitted = case.performance, case.evidence.fitted
    scores, event = found.model, event_of(fitted)
    is_unclear = scores.rows < _FEWEST_OUTCOMES
    if isinstance(scores, ClassScores) and scores.roc:
        is_unclear |= scores.roc.auc_interval[1] > _USEFUL_AUC
    for verdict in performance.no_gain(found, event, _shifts_probabilities(case)):
        yield NotAssessed("few_outcomes") if isinstance(verdict, Finding) and is_unclear else verdict


def _shifts_probabilities(case: _CheckInput) -> bool:
    return case.evidence.fitted.metadata.algorithm == "adaboost" or reweighs_classes(case.evidence.fitted)


def _drop(case: _CheckInput) -> Verdicts:
    evidence = case.evidence
    if evidence.earlier_scores is None:
        yield NotAssessed("no_earlier_outcomes")
        return
    scores = evidence.earlier_scores, case.performance.model
    for verdict in performance.overfit(*scores, event_of(evidence.fitted), case.limits):
        if isinstance(verdict, Finding):
            severity = LOW if evidence.baseline.flatters(evidence.fitted) else verdict.severity
            verdict = replace(verdict, severity=severity, advice="drop")
        yield verdict


def _calibration(case: _CheckInput) -> Verdicts:
    """Only the level of the outcome tells of a change. Any other gap was in the model from the start."""
    outcomes, event = case.found.outcomes, event_of(case.evidence.fitted)
    if isinstance(scores := case.performance.model, NumberScores):
        yield from performance.bias(scores, case.limits)
    elif outcomes is None or outcomes.calibration is None:
        yield NotAssessed("no_score")
    else:
        for verdict in performance.poor_calibration(outcomes.calibration, event, case.limits):
            if isinstance(verdict, Finding) and not (
                verdict.kind == "calibration_ratio" and _level_moved(case)
            ):
                verdict = replace(verdict, severity=LOW)
            yield verdict


def _level_moved(case: _CheckInput) -> bool:
    """Whether observed over expected has left the baseline's, which class weights may have set apart from 1.

    The test rests on the model's own errors, so that it holds for scores that are far too sure.
    """
    earlier, event = case.evidence.earlier_scores, event_of(case.evidence.fitted)
    assert event is not None
    scores, before, earlier_size = cast(ClassScores, case.performance.model), 1.0, inf
    if isinstance(earlier, ClassScores) and earlier.mean_score and earlier.actual(event).hits:
        before, earlier_size = earlier.actual(event).value / earlier.mean_score, earlier.actual(event).size
    elif _shifts_probabilities(case):
        return False
    rate, expected = scores.actual(event), before * scores.mean_score
    # Where no event turns up, the errors are small, and the binomial variance is the better guide.
    variance = max(0 if _shifts_probabilities(case) else scores.brier, expected * (1 - expected))
    is_clear = abs(rate.value - expected) > performance.Z_SIGNIFICANT * sqrt(
        variance / rate.size + variance / earlier_size
    )
    return is_clear and performance.is_off(rate.value / expected, case.limits)


# Within one severity, findings are listed in this order.
_CHECKS: dict[str, Callable[[_CheckInput], Verdicts]] = {
    "out-of-range": _novelty(population.out_of_range),
    "unseen-category": _novelty(population.unseen_category),
    "drift": _drift,
    "score-drift": _score_drift,
    "stale-figures": _stale_figures,
    "no-better-than-baseline": _with_outcomes(_no_gain),
    "performance-drop": _with_outcomes(_drop),
    "poor-calibration": _with_outcomes(_calibration),
}
