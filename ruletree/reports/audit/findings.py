"""Judging the evidence: one function for each automatic check. `sections.findings` words the results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from math import isnan
from typing import Any

import numpy as np
from scipy.special import bdtrc

from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.exports import FAILED
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING, HoldoutKind
from ruletree.reports.audit.metrics import ClassScores, NumberScores, Share, mean_intervals, ratio_interval
from ruletree.reports.audit.settings import SEVERITIES, FindingThresholds
from ruletree.reports.audit.verdicts import CheckResult, Finding, NotAssessed

HIGH, MEDIUM, LOW = SEVERITIES
# On a few hundred rows, chance alone takes PSI and Cramér's V past their thresholds.
SIGNIFICANCE = 0.001
_MANY_ROWS_IN_THIN_RULES = 0.2
_CLEAR_OF_CHANCE = 1.5
_NEARLY_ALL = 0.95


Verdicts = Iterator[Finding | NotAssessed]


def judge(evidence: Evidence, thresholds: FindingThresholds) -> list[CheckResult]:
    checks = []
    for code, check in CHECKS.items():
        verdicts = list(check(evidence, thresholds))
        reasons = [each.reason for each in verdicts if isinstance(each, NotAssessed)]
        findings = tuple(each for each in verdicts if isinstance(each, Finding))
        checks.append(CheckResult(code, findings, reasons[0] if reasons else None))
    return checks


def _export_differs(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    for export in evidence.exports:
        if export.not_run == FAILED:
            yield Finding(HIGH, "export_fails", facts={"file": export.file})
        elif export.not_run:
            yield NotAssessed("export_not_run")
        elif export.mismatches:
            facts = {"file": export.file, "rows": export.rows}
            yield Finding(HIGH, "export_differs", export.mismatches, 0, facts=facts)


def _leakage(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    for column in evidence.subject.identifiers:
        if column in evidence.used:
            yield Finding(HIGH, "identifier_used", column=column)
    if evidence.powers is None:
        yield NotAssessed("too_few_rows")
        return
    for column, power in evidence.powers.by_column.items():
        if power > limits.leakage_auc:
            severity, kind = (HIGH, "leakage") if column in evidence.used else (MEDIUM, "leakage_unused")
            yield Finding(severity, kind, power, limits.leakage_auc, column)


def _no_independent_test(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    split = evidence.subject.split
    if split is HoldoutKind.UNCONFIRMED:
        yield Finding(MEDIUM, "test_unconfirmed")
    elif HELD_OUT not in evidence.performance:
        yield Finding(HIGH, "no_test", 0, 1, facts={"split": split})


def _no_gain(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if HELD_OUT not in evidence.performance:
        yield NotAssessed("no_held_out")
        return
    model, baseline = evidence.performance[HELD_OUT].model, evidence.performance[HELD_OUT].baseline
    if isinstance(model, ClassScores) and isinstance(baseline, ClassScores):
        low, weighted = model.accuracy.interval[0], evidence.subject.learned_with("class_weight", "costs")
        if low <= baseline.fit:
            # Weights and costs give up plain accuracy on purpose.
            traded = weighted and model.balanced_accuracy > baseline.balanced_accuracy
            severity, kind = (MEDIUM, "no_gain_weighted") if traded else (HIGH, "no_gain")
            yield Finding(severity, kind, low, baseline.fit, facts={"accuracy": model.fit})
    else:
        assert isinstance(model, NumberScores) and isinstance(baseline, NumberScores)
        if not (high := model.rmse_interval[1]) < baseline.rmse:
            yield Finding(HIGH, "no_gain_number", high, baseline.rmse, facts={"rmse": model.rmse})


def _protected_used(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if not evidence.groupings:
        yield NotAssessed("no_protected")
    for column in (grouping.column for grouping in evidence.groupings):
        if column in evidence.used:
            yield Finding(HIGH, "protected_used", column=column, rules=evidence.rules_using(column))


def _group_disparity(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if not evidence.groupings:
        yield NotAssessed("no_protected")
    for grouping in evidence.groupings:
        reference = grouping.reference(limits.small_group_rows)
        if reference is None or reference.favoured is None:
            yield NotAssessed("no_favourable")
            continue
        if len(grouping.groups) < 2 or not reference.favoured.hits:
            yield NotAssessed("no_contrast")
            continue
        behind = []
        for group in grouping.groups:
            assert group.favoured is not None
            if (ratio := group.favoured.value / reference.favoured.value) < limits.disparity_ratio:
                at_most = ratio_interval(group.favoured, reference.favoured)[1]
                uncertain = group.rows < limits.small_group_rows or at_most >= 1
                severity = LOW if uncertain else HIGH if at_most < limits.disparity_ratio else MEDIUM
                behind.append((SEVERITIES.index(severity), ratio, group))
        if behind:
            index, ratio, group = min(behind, key=lambda each: each[:2])
            facts = {"group": group, "reference": reference, "others": len(behind) - 1}
            kind = "disparity_uncertain" if SEVERITIES[index] == LOW else "disparity"
            yield Finding(SEVERITIES[index], kind, ratio, limits.disparity_ratio, grouping.column, facts)


def _proxy(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if not evidence.groupings:
        yield NotAssessed("no_protected")
    for grouping in evidence.groupings:
        for column, link in grouping.proxies.items():
            if link.cramers_v > limits.proxy_v and link.p_value < SIGNIFICANCE:
                severity, kind = (MEDIUM, "proxy") if column in evidence.used else (LOW, "proxy_unused")
                yield Finding(
                    severity, kind, link.cramers_v, limits.proxy_v, column, {"protected": grouping.column}
                )


def _drift(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if not evidence.shifts:
        yield NotAssessed("no_held_out" if TRAINING in evidence.performance else "no_training")
    elif evidence.subject.split is HoldoutKind.RANDOM:
        yield NotAssessed("random_split")
        return
    elif evidence.subject.training is None:
        yield NotAssessed("no_training")
    for shift in sorted(evidence.shifts, key=lambda shift: -shift.psi):
        if shift.psi > min(limits.drift_watch, limits.drift_high) and shift.p_value < SIGNIFICANCE:
            high = shift.psi > limits.drift_high
            threshold = limits.drift_high if high else limits.drift_watch
            if shift.column is None or shift.column in evidence.used:
                kind = "drift_rules" if shift.column is None else "drift"
                yield Finding(HIGH if high else MEDIUM, kind, shift.psi, threshold, shift.column)
            else:
                yield Finding(LOW, "drift_unused", shift.psi, threshold, shift.column)


def _repeated_rows(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if (repeats := evidence.repeats) is None:
        yield NotAssessed("no_training" if evidence.subject.held else "no_held_out")
    elif repeats.repeated.value - repeats.by_chance > limits.repeated_share:
        share, scores = repeats.repeated.value, evidence.performance[HELD_OUT].model
        if isinstance(scores, ClassScores):
            flatters = scores.fit - repeats.others_score > limits.overfit_gap
        else:
            flatters = repeats.others_score > scores.rmse * (1 + limits.overfit_gap)
        copied = share >= _NEARLY_ALL and repeats.by_chance < 0.5
        severity = HIGH if copied else MEDIUM if flatters else LOW
        if severity != LOW or not evidence.subject.rows_are_told_apart:
            yield Finding(severity, "repeated", share, limits.repeated_share, facts={"repeats": repeats})


def _overfit(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if len(evidence.performance) < 2:
        yield NotAssessed("no_training" if evidence.subject.held else "no_held_out")
        return
    training, held = evidence.performance[TRAINING].model, evidence.performance[HELD_OUT].model
    gap = training.fit - held.fit
    if isnan(gap):
        yield NotAssessed("constant_target")
    elif gap > limits.overfit_gap:
        if isinstance(held, ClassScores):
            kind, best_case = "overfit", held.accuracy.interval[1]
        else:
            kind, best_case = "overfit_number", 1 - (1 - held.r2) * (held.rmse_interval[0] / held.rmse) ** 2
        severity = HIGH if training.fit - best_case > 2 * limits.overfit_gap else MEDIUM
        yield Finding(
            severity, kind, gap, limits.overfit_gap, facts={"training": training.fit, "held": held.fit}
        )


def failing_rules(evidence: Evidence) -> tuple[int, ...]:
    """The ids of the rules whose held-out interval misses what training promised."""
    if len(evidence.rule_stats) < 2:
        return ()
    training, held = evidence.rule_stats[TRAINING], evidence.rule_stats[HELD_OUT]
    if training.means is not None:
        lows, highs = mean_intervals(held)
        slack = 1e-9 * np.abs(training.means)
        return _ids((highs < training.means - slack) | (lows > training.means + slack))
    promised, seen = evidence.precisions(TRAINING), evidence.precisions(HELD_OUT)
    return _ids(
        [
            after.hits < after.rows and after.interval[1] < before.value
            for before, after in zip(promised, seen, strict=True)
        ]
    )


def _rule_does_not_hold(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if len(evidence.rule_stats) < 2:
        yield NotAssessed("no_training" if evidence.subject.held else "no_held_out")
    elif rules := failing_rules(evidence):
        tested = int(evidence.rule_stats[HELD_OUT].counts.any(axis=1).sum())
        rate = 0.05 if evidence.is_regression else 0.025  # at which a sound rule misses by chance
        kind = "rule_fails_number" if evidence.is_regression else "rule_fails"
        severity, chance = (
            (MEDIUM, "beyond") if bdtrc(len(rules) - 1, tested, rate) < 0.1 else (LOW, "within")
        )
        facts = {"tested": tested, "chance": chance}
        yield Finding(severity, kind, len(rules), 0, _shared_column(evidence, rules), facts, rules)


def _poor_calibration(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    calibration = evidence.calibration
    if calibration is None or calibration.part != HELD_OUT:
        yield NotAssessed("regression" if evidence.is_regression else "no_held_out")
    elif calibration.mean_gap > limits.calibration_gap:
        severity = MEDIUM if calibration.mean_gap > _CLEAR_OF_CHANCE * calibration.chance_gap else LOW
        facts = {"chance": calibration.chance_gap}
        yield Finding(severity, "calibration", calibration.mean_gap, limits.calibration_gap, facts=facts)


def _unstable_root(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if (roots := evidence.roots) is None:
        yield NotAssessed("no_root")
    elif roots.kept < limits.root_share:
        yield Finding(MEDIUM, "unstable_root", roots.kept, limits.root_share, roots.root, {"roots": roots})


def _thin_rule(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    part = evidence.judged.name
    if part != HELD_OUT:
        yield NotAssessed("no_held_out")
    covered = evidence.rule_stats[part].counts.sum(axis=1)
    if rules := _ids(thin := covered < limits.thin_rule_rows):
        share = Share(int(covered[thin].sum()), int(covered.sum()))
        severity = MEDIUM if share.value > _MANY_ROWS_IN_THIN_RULES else LOW
        facts = {"part": part, "share": share.value, "untested": int((covered == 0).sum())}
        column = _shared_column(evidence, rules)
        yield Finding(severity, "thin", int(covered.min()), limits.thin_rule_rows, column, facts, rules)


def _ids(chosen: Any) -> tuple[int, ...]:
    return tuple((np.flatnonzero(chosen) + 1).tolist())


def _shared_column(evidence: Evidence, rules: tuple[int, ...]) -> str | None:
    """Of the columns that all of these rules test, the one that the fewest others do."""
    tested = [[each.column for each in rule] for rule in evidence.subject.rules.ruled.rule_conditions]
    overall = Counter(column for columns in tested for column in columns)
    among = Counter(column for rule in rules for column in tested[rule - 1])
    return min(
        (column for column in among if among[column] == len(rules)), key=overall.__getitem__, default=None
    )


# Within one severity, findings are listed in this order.
CHECKS: dict[str, Callable[[Evidence, FindingThresholds], Verdicts]] = {
    "export-differs": _export_differs,
    "leakage": _leakage,
    "no-independent-test": _no_independent_test,
    "no-better-than-baseline": _no_gain,
    "protected-used": _protected_used,
    "group-disparity": _group_disparity,
    "proxy": _proxy,
    "drift": _drift,
    "repeated-rows": _repeated_rows,
    "overfit": _overfit,
    "rule-does-not-hold": _rule_does_not_hold,
    "poor-calibration": _poor_calibration,
    "unstable-root": _unstable_root,
    "thin-rule": _thin_rule,
}
