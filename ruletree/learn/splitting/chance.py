"""The gain that a split by categories owes to chance, which a guarded column must pay before it competes.

Pearson's chi-square of a count table has a known mean and variance when the target is shuffled, however few
rows each category has (Haldane 1940; Dawson 1954). So has the share of a number's variance that lies between
the categories. A column must lie well above that mean, and the mean's share of its gain is deducted.
"""

from math import sqrt
from typing import Any

from ruletree.compiling import inlined_kernel, kernel
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.best_split import ELIGIBLE, NOT_SIGNIFICANT, charge
from ruletree.learn.splitting.count_table import KNOWN, SPARE, CountTable
from ruletree.learn.splitting.criteria import MSE, just_above

# High, because the test is made again at every node.
_STANDARD_DEVIATIONS = 3.5
_EXCESS_KURTOSIS = 6.0  # an exponential distribution's; count tables hold no fourth powers


@kernel
def charge_for_chance(
    params: SplitParams, table: CountTable, rows: int, class_factors: Any, magnitude: float, best_split: Any
) -> None:
    """After `search_table`. Sums are divided by `class_factors`, for a class's weight adds no evidence."""
    if best_split["verdict"] != ELIGIBLE:
        return
    if params.criterion == MSE:
        statistic, (mean, variance) = _variance_test(table, rows, magnitude)
    else:
        statistic, (mean, variance) = _chi_square_test(table, rows, class_factors)
    # With a group per row the statistic is exactly its mean, which rounding must not put it above.
    is_significant = statistic > just_above(mean, 1.0) + _STANDARD_DEVIATIONS * sqrt(variance)
    charge(params, best_split, best_split["gain"] * (mean / statistic if is_significant else 1.0))
    if not is_significant:
        best_split["verdict"] = NOT_SIGNIFICANT


@inlined_kernel
def _chi_square_test(table: CountTable, rows: int, class_factors: Any) -> tuple[float, tuple[float, float]]:
    """The statistic, and its moments by chance. A fraction of a row makes that fraction of a group."""
    scale, total, classes, class_inverses = table.vectors[SPARE], 0.0, 0.0, 0.0
    for label in range(len(scale)):
        weight = table.vectors[KNOWN, label] / class_factors[label]
        scale[label] = 1.0 / (weight * class_factors[label] ** 2) if weight > 0.0 else 0.0
        total += weight
        classes += min(weight, 1.0)
        class_inverses += min(weight, 1.0) / max(weight, 1.0)
    groups, inverses, squares = 0.0, 0.0, 0.0
    for row in range(rows):
        weight, own = 0.0, 0.0
        for label in range(len(scale)):
            weight += table.sums[label, row] / class_factors[label]
            own += table.sums[label, row] * table.sums[label, row] * scale[label]
        squares += own / weight
        groups += min(weight, 1.0)
        inverses += min(weight, 1.0) / max(weight, 1.0)
    uneven = max(inverses - groups * groups / total, 0.0) * max(total * class_inverses - classes**2, 0.0)
    return total * (squares - 1.0), _moments(total, groups, max(classes - 1.0, 1.0), uneven)


@inlined_kernel
def _variance_test(table: CountTable, rows: int, squared_error: float) -> tuple[float, tuple[float, float]]:
    """Likewise for a number. It allows for a target with heavy tails as for a rare class."""
    total, groups, inverses = table.vectors[KNOWN, 0], 0.0, 0.0
    between = -(table.vectors[KNOWN, 1] ** 2) / total
    for row in range(rows):
        weight = table.sums[0, row]
        between += table.sums[1, row] ** 2 / weight
        groups += min(weight, 1.0)
        inverses += min(weight, 1.0) / max(weight, 1.0)
    uneven = max(inverses - groups * groups / total, 0.0) * _EXCESS_KURTOSIS
    return total * between / squared_error, _moments(total, groups, 1.0, uneven)


@inlined_kernel
def _moments(total: float, groups: float, degrees_per_group: float, uneven: float) -> tuple[float, float]:
    """The mean and the variance. `uneven` is the variance that small groups add where a class is rare."""
    degrees = max(groups - 1.0, 1.0) * degrees_per_group
    variance = 2.0 * degrees * max(1.0 - groups / total, 0.0) + uneven
    return degrees * total / max(total - 1.0, 1.0), variance
