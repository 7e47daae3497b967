"""Findings on how well the model predicts. Each takes the scores that it judges.

`event` is the positive class of a two-class model, which is judged by its score and not by its labels.
"""

from math import hypot, isnan, sqrt
from statistics import NormalDist

from scipy.special import stdtrit

from ruletree.model.rule_stats import Z_95
from ruletree.reports.audit.evidence.calibration import Calibration
from ruletree.reports.audit.evidence.performance import Performance
from ruletree.reports.audit.settings import FindingThresholds
from ruletree.reports.audit.verdicts import HIGH, LOW, MEDIUM, SIGNIFICANCE, Finding, NotAssessed, Verdicts
from ruletree.reports.statistics.metrics import ClassScores, NumberScores, Scores

_ONE_SIDED = 0.025  # the level of a test that agrees with a 95% interval
Z_SIGNIFICANT = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)
_CLEAR_OF_CHANCE = 1.5
_NO_RANKING = 0.5


def no_gain(found: Performance, event: int | None, trades_accuracy: bool = False) -> Verdicts:
    """`trades_accuracy` says that class weights or costs give up plain accuracy on purpose."""
    model, baseline = found.model, found.baseline
    if isinstance(model, NumberScores):
        assert isinstance(baseline, NumberScores)
        if not found.squares_saved.interval[0] > 0:
            yield Finding(HIGH, "no_gain_number", model.rmse, baseline.rmse)
        return
    assert isinstance(baseline, ClassScores)
    if event is None:
        p_value = model.p_against(int(baseline.totals.rows.sum(axis=1).argmax()))
        if p_value >= _ONE_SIDED:
            traded = trades_accuracy and model.balanced_accuracy > baseline.balanced_accuracy
            severity, kind = (MEDIUM, "no_gain_weighted") if traded else (HIGH, "no_gain")
            yield Finding(severity, kind, model.fit, baseline.fit, facts={"p": p_value})
    elif (roc := model.roc) is None:
        yield NotAssessed("one_class")
    elif roc.auc_interval[0] <= _NO_RANKING or roc.p_value >= SIGNIFICANCE:
        low, high = roc.auc_interval
        severity, kind = (HIGH, "no_gain_score") if low <= _NO_RANKING else (MEDIUM, "weak_gain_score")
        yield Finding(
            severity, kind, roc.auc, _NO_RANKING, facts={"low": low, "high": high, "p": roc.p_value}
        )


def few_flagged(scores: ClassScores, event: int, limits: FindingThresholds) -> Verdicts:
    flagged, rate = scores.predicted(event), scores.actual(event)
    if flagged.interval[1] < limits.flagged_ratio * rate.value or (not flagged.hits and rate.hits):
        facts = {"rate": rate.value, "recall": scores.recall(event).value}
        yield Finding(MEDIUM, "few_flagged", flagged.value, limits.flagged_ratio * rate.value, facts=facts)


def overfit(training: Scores, held: Scores, event: int | None, limits: FindingThresholds) -> Verdicts:
    """A gap in AUC, accuracy or R² that is over the threshold, and whose 95% interval is above zero."""
    before, after, multiple = training.fit, held.fit, 2
    if isinstance(held, NumberScores):
        kind, margin = "overfit_number", 0.0
        if held.rmse:
            margin = (1 - held.r2) * (1 - (held.rmse_interval[0] / held.rmse) ** 2)
    elif event is None:
        kind, margin = "overfit", held.accuracy.interval[1] - after
    elif isinstance(training, ClassScores) and training.roc and held.roc:
        kind, before, after = "overfit_score", training.roc.auc, held.roc.auc
        margin = Z_95 * hypot(training.roc.auc_error, held.roc.auc_error)
        multiple = 3  # a sound booster's AUC is often 0.1 higher on its own rows
    else:
        yield NotAssessed("one_class")
        return
    if isnan(gap := before - after):
        yield NotAssessed("constant_target")
    elif gap > limits.overfit_gap and gap > margin:
        severity = HIGH if gap - margin > multiple * limits.overfit_gap else MEDIUM
        yield Finding(severity, kind, gap, limits.overfit_gap, facts={"training": before, "held": after})


def poor_calibration(
    found: Calibration, event: int | None, limits: FindingThresholds, by_design: bool = False
) -> Verdicts:
    """`by_design` says that the probabilities miss on the training rows too, as class weights make them."""
    limit, (low, high) = limits.calibration_ratio, found.ratio_interval
    is_significant = event is not None and found.p_value < SIGNIFICANCE
    # The interval, widened from 95% to the level of SIGNIFICANCE.
    is_shifted = low > 0 and (low / found.ratio) ** (Z_SIGNIFICANT / Z_95) > min(found.ratio, 1 / found.ratio)
    if event is not None and is_off(found.ratio, limits) and (is_shifted or is_significant):
        is_far = (low > limit**2 or high < limit**-2) and not by_design
        weight = found.weights.sum()
        facts = {"observed": found.observed.sum() / weight, "expected": found.expected.sum() / weight}
        threshold = limit if found.ratio > 1 else 1 / limit
        yield Finding(HIGH if is_far else MEDIUM, "calibration_ratio", found.ratio, threshold, facts=facts)
    elif found.mean_gap > limits.calibration_gap:
        severity = MEDIUM if found.mean_gap > _CLEAR_OF_CHANCE * found.chance_gap else LOW
        facts = {"chance": found.chance_gap}
        yield Finding(severity, "calibration", found.mean_gap, limits.calibration_gap, facts=facts)
    elif is_significant and found.relative_gap > limit - 1:
        yield Finding(MEDIUM, "calibration_bands", found.relative_gap, limit - 1)


def is_off(ratio: float, limits: FindingThresholds) -> bool:
    """Whether observed over expected is beyond the threshold, either way."""
    return ratio > limits.calibration_ratio or ratio * limits.calibration_ratio < 1


def bias(scores: NumberScores, limits: FindingThresholds) -> Verdicts:
    """The mean error of a regression, against the standard deviation of its target."""
    spread = scores.rmse / sqrt(1 - scores.r2) if scores.r2 < 1 else 0.0
    threshold, mean = limits.bias_share * spread, scores.bias
    by_chance = stdtrit(scores.rows - 1, 1 - SIGNIFICANCE / 2) * mean.error
    if isnan(by_chance):
        yield NotAssessed("too_few_rows")
    elif abs(mean.value) > max(threshold, by_chance, 1e-9 * scores.rmse):
        kind = "bias_high" if mean.value > 0 else "bias_low"
        yield Finding(MEDIUM, kind, abs(mean.value), threshold)
