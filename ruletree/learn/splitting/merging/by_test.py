"""CHAID's splits: merge while the closest pair does not differ significantly, then adjust the p-value.

Missing values are one more category. Among ranges they float: once the others are merged, they join the
closest group or stay apart. For a numeric target a pair's F test uses the variance within all the groups.
"""

from math import inf
from typing import Any

import numpy as np

from ruletree.compiling import kernel
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.best_split import ELIGIBLE, NOT_SIGNIFICANT, ONE_VALUE, SPREAD, TOO_SMALL
from ruletree.learn.splitting.count_table import KNOWN, MISSING, SCALE, CountTable
from ruletree.learn.splitting.criteria import MSE, WEIGHT_SLACK, just_above, purity, scale_classes, weight_of
from ruletree.learn.splitting.merging.distributions import log_chi_square_tail, log_f_tail, log_groupings
from ruletree.learn.splitting.merging.groups import (
    ALIKE,
    DIFFERENT,
    MISSING_JOINS,
    SMALL,
    closest_pair,
    closest_to,
    distance,
    merge,
    note,
    number_groups,
    pair_chi_square,
    start_groups,
)

# Groups that explain everything leave a variance of rounding errors, or none.
_LEAST_VARIANCE_SHARE = 1e-12


@kernel
def merge_by_test(
    params: SplitParams, ordered: bool, table: CountTable, rows: int, magnitude: float, best_split: Any
) -> None:
    criterion, width, totals = params.criterion, len(table.sums), table.vectors[KNOWN]
    has_missing = weight_of(criterion, table.vectors[MISSING], width) > 0.0
    values, floating = rows + int(has_missing), has_missing and ordered
    best_split["verdict"] = ONE_VALUE
    if values < 2:
        return
    for index in range(width):
        table.sums[index, rows], totals[index] = table.vectors[MISSING, index], 0.0
        for row in range(values):
            totals[index] += table.sums[index, row]
    weight = weight_of(criterion, totals, width)
    scale_classes(criterion, totals, weight, table.vectors[SCALE])

    groups = start_groups(criterion, table, values, ordered)
    logged, afloat = values - groups, int(floating)  # a floating group is the last in the list
    while groups - afloat > 2:
        first, second = closest_pair(criterion, table, groups - afloat, ordered, magnitude)
        differ = pair_test(criterion, table, groups, first, second, magnitude)[3] <= params.log_significance
        logged = note(table, logged, first, second, DIFFERENT if differ else ALIKE)
        if differ:
            break
        groups = merge(criterion, table, groups, first, second, ordered, magnitude)

    while groups - afloat > 1:
        smallest, least = -1, params.min_leaf - WEIGHT_SLACK
        for index in range(groups - afloat):
            size = weight_of(criterion, table.group_sums[table.order[index]], width)
            if size < least:
                smallest, least = index, size - WEIGHT_SLACK
        if smallest < 0:
            break
        start, stop, one = 0, groups - afloat, np.int64(table.order[smallest])
        if ordered:
            start, stop = max(smallest - 1, 0), min(smallest + 2, stop)
        other = closest_to(criterion, table, one, start, stop, magnitude)[0]
        logged = note(table, logged, min(one, other), max(one, other), SMALL)
        groups = merge(criterion, table, groups, min(one, other), max(one, other), ordered, magnitude)

    if floating:
        may_stay = True
        for index in range(groups):
            size = weight_of(criterion, table.group_sums[table.order[index]], width)
            may_stay = may_stay and size >= params.min_leaf - WEIGHT_SLACK
        apart = table_test(criterion, table, groups, magnitude)[3] if may_stay else inf
        host = closest_to(criterion, table, rows, 0, groups - 1, magnitude)[0]
        groups = merge(criterion, table, groups, host, rows, ordered, magnitude)
        if table_test(criterion, table, groups, magnitude)[3] <= just_above(apart, 1.0) and (
            groups > 1 or not may_stay
        ):
            logged = note(table, logged, host, rows, MISSING_JOINS)

    groups = number_groups(table, values, logged)
    best_split["verdict"] = TOO_SMALL
    if groups < 2:
        return
    for group in range(groups):
        table.order[group] = group
    log_p = table_test(criterion, table, groups, magnitude)[3] + log_groupings(
        values, groups, ordered, floating
    )
    best_split["verdict"] = ELIGIBLE if min(log_p, 0.0) <= params.log_significance else NOT_SIGNIFICANT
    best_split["groups"], best_split["missing_group"] = groups, table.group[rows] if has_missing else SPREAD
    best_split["gain"], best_split["penalty"], best_split["score"] = (
        _explained(criterion, table, groups) / weight,
        0.0,
        -log_p,
    )


@kernel
def _explained(criterion: int, table: CountTable, groups: int) -> float:
    """The groups' chi-square statistic, or the squared error between them."""
    width, totals, scale = len(table.sums), table.vectors[KNOWN], table.vectors[SCALE]
    total = -purity(criterion, totals, width, weight_of(criterion, totals, width), scale)
    for index in range(groups):
        sums = table.group_sums[table.order[index]]
        total += purity(criterion, sums, width, weight_of(criterion, sums, width), scale)
    return max(total, 0.0)


@kernel
def table_test(
    criterion: int, table: CountTable, groups: int, magnitude: float
) -> tuple[float, float, float, float]:
    """Of all the groups: the statistic, its degrees of freedom (a second number only for F), and ln p."""
    explained = _explained(criterion, table, groups)
    if criterion == MSE:
        return _f_test(explained, groups - 1.0, magnitude, explained, table.vectors[KNOWN, 0] - groups)
    classes = 0
    for label in range(len(table.sums)):
        classes += int(table.vectors[KNOWN, label] > 0.0)
    degrees = (groups - 1.0) * (classes - 1)
    return explained, degrees, 0.0, log_chi_square_tail(explained, degrees)


@kernel
def pair_test(
    criterion: int, table: CountTable, groups: int, first: Any, second: Any, magnitude: float
) -> tuple[float, float, float, float]:
    """Likewise of two groups."""
    if criterion == MSE:
        between, explained = distance(criterion, table, first, second), _explained(criterion, table, groups)
        return _f_test(between, 1.0, magnitude, explained, table.vectors[KNOWN, 0] - groups)
    statistic, degrees = pair_chi_square(table.group_sums[first], table.group_sums[second])
    return statistic, degrees, 0.0, log_chi_square_tail(statistic, degrees)


@kernel
def _f_test(
    between: float, degrees: float, total: float, explained: float, within_degrees: float
) -> tuple[float, float, float, float]:
    if min(degrees, within_degrees) <= 0.0 or between <= _LEAST_VARIANCE_SHARE * total:
        return 0.0, degrees, max(within_degrees, 0.0), 0.0
    statistic = between / degrees * within_degrees / max(total - explained, _LEAST_VARIANCE_SHARE * total)
    return statistic, degrees, within_degrees, log_f_tail(statistic, degrees, within_degrees)
