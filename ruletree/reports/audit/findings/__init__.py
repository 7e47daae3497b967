"""Judging the evidence: the audit's checks, in order. `sections.findings` words the results.

`performance` and `population` judge figures from any source. The functions here choose the audit's for them.
"""

from collections.abc import Callable

from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.novelty import knows_its_categories, seen_by_model
from ruletree.reports.audit.evidence.performance import reweighs_classes
from ruletree.reports.audit.findings import fairness, integrity, performance, population, rules
from ruletree.reports.audit.findings.logic import logic_checks
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING, HoldoutKind
from ruletree.reports.audit.settings import FindingThresholds
from ruletree.reports.audit.verdicts import SIGNIFICANCE, CheckResult, NotAssessed, Verdicts
from ruletree.reports.statistics.metrics import ClassScores, NumberScores


def judge(evidence: Evidence, thresholds: FindingThresholds) -> list[CheckResult]:
    checks = [CheckResult.of(code, check(evidence, thresholds)) for code, check in CHECKS.items()]
    return checks + logic_checks(evidence.logic)


def _no_gain(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if HELD_OUT not in evidence.performance:
        yield NotAssessed("no_held_out")
        return
    trades_accuracy = reweighs_classes(evidence.subject.fitted)
    yield from performance.no_gain(evidence.performance[HELD_OUT], evidence.event, trades_accuracy)


def _few_flagged(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    """A cut-off that was chosen is the owner's business."""
    scores = evidence.performance[evidence.judged.name].model
    if evidence.event is None or not isinstance(scores, ClassScores) or evidence.subject.decisions:
        yield NotAssessed("not_two_classes")
    elif evidence.subject.fitted.schema.target.cutoff is None and evidence.used:
        yield from performance.few_flagged(scores, evidence.event, limits)


def _overfit(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if len(evidence.performance) < 2:
        yield NotAssessed(evidence.subject.lacking_part)
        return
    training, held = (evidence.performance[part].model for part in (TRAINING, HELD_OUT))
    yield from performance.overfit(training, held, evidence.event, limits)


def _poor_calibration(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if HELD_OUT not in evidence.performance:
        yield NotAssessed("no_held_out")
    elif evidence.subject.scores_are_of_test and (evidence.subject.decisions or not evidence.is_regression):
        yield NotAssessed("own_rates")
    elif isinstance(scores := evidence.performance[HELD_OUT].model, NumberScores):
        yield from performance.bias(scores, limits)
    elif evidence.calibration is not None:
        by_design, earliest = False, next(iter(evidence.performance.values())).model
        if evidence.event is not None and isinstance(earliest, ClassScores) and earliest.mean_score:
            by_design = performance.is_off(
                earliest.actual(evidence.event).value / earliest.mean_score, limits
            )
        yield from performance.poor_calibration(evidence.calibration, evidence.event, limits, by_design)


def _drift(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if evidence.subject.split is HoldoutKind.RANDOM:
        yield NotAssessed("random_split")
        return
    if len(evidence.subject.parts) < 2:
        yield NotAssessed(evidence.subject.lacking_part)
    shifts = [
        each for each in evidence.shifts if each.column is not None or not evidence.subject.has_surrogate
    ]
    yield from population.drift(shifts, evidence.used, limits)


def _score_drift(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if evidence.subject.split is HoldoutKind.RANDOM:
        yield NotAssessed("random_split")
    elif len(evidence.performance) < 2:
        yield NotAssessed(evidence.subject.lacking_part)
    elif evidence.score_shift is None:
        yield NotAssessed("no_score")
    else:
        moved = any(each.p_value < SIGNIFICANCE for each in evidence.shifts if each.column in evidence.used)
        overfits = bool(CheckResult.of("overfit", _overfit(evidence, limits)).findings)
        in_sample = overfits and not moved and evidence.subject.has_surrogate
        yield from population.score_drift(evidence.score_shift, limits, in_sample)


def _out_of_range(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    subject = evidence.subject
    if subject.held is None or subject.scores_are_of_test or not (subject.training or subject.fitted.profile):
        yield NotAssessed(evidence.subject.lacking_part)
    yield from population.out_of_range(evidence.novel_values, evidence.used, limits)


def _unseen_category(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    fitted = evidence.subject.fitted
    if evidence.subject.held is None:
        yield NotAssessed("no_held_out")
    elif evidence.subject.training is None and (
        evidence.subject.scores_are_of_test or not knows_its_categories(fitted, seen_by_model(fitted))
    ):
        yield NotAssessed("no_training")
    yield from population.unseen_category(evidence.novel_values, evidence.used, limits)


# Within one severity, findings are listed in this order.
CHECKS: dict[str, Callable[[Evidence, FindingThresholds], Verdicts]] = {
    "export-differs": integrity.export_differs,
    "leakage": integrity.leakage,
    "no-independent-test": integrity.no_independent_test,
    "no-better-than-baseline": _no_gain,
    "protected-used": fairness.protected_used,
    "group-disparity": fairness.group_disparity,
    "proxy": fairness.proxy,
    "out-of-range": _out_of_range,
    "unseen-category": _unseen_category,
    "drift": _drift,
    "score-drift": _score_drift,
    "repeated-rows": integrity.repeated_rows,
    "stale-figures": integrity.stale_figures,
    "overfit": _overfit,
    "rule-does-not-hold": rules.rule_does_not_hold,
    "poor-calibration": _poor_calibration,
    "few-flagged": _few_flagged,
    "unstable-root": rules.unstable_root,
    "thin-rule": rules.thin_rule,
}
