"""C5.0's subsets: merge down to two groups, and keep the stage that scores best once it is paid for."""

from math import inf, log
from typing import Any

from ruletree.compiling import kernel
from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.best_split import TOO_SMALL, charge, record_split
from ruletree.learn.splitting.count_table import KNOWN, MISSING, SCALE, CountTable
from ruletree.learn.splitting.criteria import WEIGHT_SLACK, just_above, n_log_n, purity, weight_of
from ruletree.learn.splitting.merging.distributions import log_groupings
from ruletree.learn.splitting.merging.groups import (
    ALIKE,
    closest_pair,
    merge,
    note,
    number_groups,
    start_groups,
)

_LN_2 = log(2)


@kernel
def merge_by_gain(
    params: SplitParams,
    ordered: bool,
    table: CountTable,
    rows: int,
    whole: float,
    magnitude: float,
    best_split: Any,
) -> None:
    criterion, width = params.criterion, len(table.sums)
    groups = start_groups(criterion, table, rows, ordered)
    best, best_score, gain, logs = -1, -inf, 0.0, 0.0
    for left in range(groups, 1, -1):
        stage_gain, stage_logs, big_enough = -whole, 0.0, 0
        for index in range(left):
            sums = table.group_sums[table.order[index]]
            weight = weight_of(criterion, sums, width)
            stage_gain += purity(criterion, sums, width, weight, table.vectors[SCALE])
            stage_logs += n_log_n(weight)
            big_enough += int(weight >= params.min_leaf - WEIGHT_SLACK)
        if big_enough >= 2:
            _record(params, ordered, table, rows, left, stage_gain, stage_logs, best_split)
            if left < rows:
                table.merges[rows - left - 1]["score"] = best_split["score"]
            if just_above(best_split["score"], 1.0) >= best_score:  # fewer groups win ties
                best, best_score, gain, logs = left, best_split["score"], stage_gain, stage_logs
        if left > 2:
            first, second = closest_pair(criterion, table, left, ordered, magnitude)
            merge(criterion, table, left, first, second, ordered, magnitude)
            note(table, rows - left, first, second, ALIKE)
    best_split["verdict"] = TOO_SMALL
    if best > 0:
        best_split["groups"] = number_groups(table, rows, rows - best)
        _record(params, ordered, table, rows, best, gain, logs, best_split)


@kernel
def _record(
    params: SplitParams,
    ordered: bool,
    table: CountTable,
    rows: int,
    groups: int,
    gain: float,
    logs: float,
    best_split: Any,
) -> None:
    known = weight_of(params.criterion, table.vectors[KNOWN], len(table.sums))
    missing = weight_of(params.criterion, table.vectors[MISSING], len(table.sums))
    record_split(params, best_split, gain, logs, known, missing)
    charge(params, best_split, log_groupings(rows, groups, ordered, False) / _LN_2 / (known + missing))
