"""What the first rules of a list can promise: one-sided confidence bounds on out-of-sample figures."""

from dataclasses import dataclass
from math import ceil, floor, log10
from statistics import NormalDist

import numpy as np

from ruletree.data.dataset import Dataset, Floats
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import wilson_interval
from ruletree.rules.mining.options import MineOptions
from ruletree.text import counted

_Z = NormalDist().inv_cdf(0.95)


@dataclass(frozen=True)
class OperatingPoint:
    """What can be promised of the rows that the first `rules` flag."""

    rules: int
    least_precision: float
    least_lift: float
    most_hit_rate: float

    def keeps(self, promise: MineOptions) -> bool:
        return (
            self.least_precision >= (promise.min_precision or 0)
            and self.least_lift >= (promise.min_lift or 0)
            and (promise.max_hit_rate is None or self.most_hit_rate <= promise.max_hit_rate)
        )


def operating_points(fitted: Fitted, out_of_sample: Floats, dataset: Dataset) -> list[OperatingPoint]:
    """One for each place in a falling list where the score drops. None is better than in training."""
    positive, stats = fitted.schema.target.positive, fitted.rule_stats
    assert positive is not None and stats is not None
    scores, order = fitted.ruled.rule_values[:, positive], [positive, 1 - positive]
    trained, tested = (np.cumsum(each[:, order], axis=0) for each in (stats.sums, out_of_sample))
    rate, row_weight = trained[-1, 0] / trained[-1].sum(), _weight_of_a_row(dataset)[order]
    rows = float((tested[-1] / row_weight).sum())
    points = []
    for last in np.flatnonzero(scores[:-1] > scores[1:]).tolist():
        if not tested[last].sum() > 0 or not trained[last].sum() > 0:
            continue
        # The evidence lies in the numbers of rows. Each class's weight then scales the odds.
        events, others = tested[last] / row_weight
        share = wilson_interval(events, events + others, _Z)[0]
        precision = share * row_weight[0] / (share * row_weight[0] + (1 - share) * row_weight[1])
        precision = float(min(precision, trained[last, 0] / trained[last].sum()))
        hit_rate = max(each[last].sum() / each[-1].sum() for each in (trained, tested))
        most = wilson_interval(hit_rate * rows, rows, _Z)[1]
        points.append(OperatingPoint(last + 1, precision, precision / rate, most))
    return points


def _weight_of_a_row(dataset: Dataset) -> Floats:
    """By class: its weight over its effective number of rows (Kish)."""
    if dataset.weights is None:
        return np.ones(2)
    return np.bincount(dataset.target, dataset.weights**2, 2) / dataset.class_totals


def refuse_impossible(promise: MineOptions, rate: float) -> None:
    """`rate` is the event rate of all rows."""
    if (promise.min_lift or 0) * rate > 1:
        raise RuleTreeError(
            f"min_lift {promise.min_lift:g} contradicts the event rate of {rate:.1%}: even rules that are "
            f"always right have a lift of {1 / rate:.3g}. Lower it."
        )


def refusal_of(promise: MineOptions, points: list[OperatingPoint]) -> RuleTreeError:
    """The refusal, with the nearest promise that can be kept."""
    asked = " and ".join(f"{name} {value:g}" for name, value in promise.promise.items())
    refusal = f"No rule can promise {asked} on new data, judged by cross-validation with 95% confidence."
    if not points:
        return RuleTreeError(f"{refusal} Add rows or columns.")
    narrow = [each for each in points if each.most_hit_rate <= (promise.max_hit_rate or 1)]
    best = max(narrow, key=lambda each: each.least_precision) if narrow else points[0]
    precision, lift = (_two_digits(each, up=False) for each in (best.least_precision, best.least_lift))
    return RuleTreeError(
        f"{refusal} The most that could be reached, with {counted(best.rules, 'rule')}, is min_precision "
        f"{precision} (min_lift {lift}) at max_hit_rate {_two_digits(best.most_hit_rate, up=True)}. "
        "Ask for that, or add rows."
    )


def _two_digits(value: float, up: bool) -> str:
    """Rounded to the side on which the promise still holds."""
    unit = 10.0 ** (floor(log10(value)) - 1) if value > 1e-9 else 1.0
    return f"{(ceil if up else floor)(value / unit) * unit:g}"
