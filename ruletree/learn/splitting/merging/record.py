"""A searched table's merges and tests, as a Trace holds them."""

from math import isfinite
from typing import Any

import numpy as np

from ruletree.learn.plan import SplitParams
from ruletree.learn.splitting.count_table import KNOWN, MISSING, CountTable
from ruletree.learn.splitting.criteria import MSE, weight_of
from ruletree.learn.splitting.merging.by_test import pair_test, table_test
from ruletree.learn.splitting.merging.distributions import log_groupings
from ruletree.learn.splitting.merging.groups import ALIKE, DIFFERENT, MISSING_JOINS, POOLED, SMALL, distance
from ruletree.model.trace import Merge, Significance

_REASONS = {
    ALIKE: "alike",
    DIFFERENT: "alike",
    SMALL: "small",
    MISSING_JOINS: "gaps",
}


def merging_record(
    params: SplitParams, ordered: bool, table: CountTable, rows: int, magnitude: float
) -> dict[str, Any]:
    """The fields of a Candidate that tell of merging. It replays the table's log."""
    criterion, width = params.criterion, len(table.sums)
    has_missing = params.by_test and weight_of(criterion, table.vectors[MISSING], width) > 0
    values, final = rows + has_missing, table.group.copy()
    weight = weight_of(criterion, table.vectors[KNOWN] + table.vectors[MISSING], width)
    members = {row: [row] for row in range(values)}
    table.group_sums[:] = table.sums.T

    def significance(statistic: float, first: float, second: float, log_p: float) -> Significance:
        degrees = (float(first), float(second)) if criterion == MSE else (float(first),)
        return Significance(float(statistic), degrees, float(log_p))

    merges = []
    for first, second, reason, score in table.merges[: np.argmin(table.merges["reason"])].tolist():
        applied = reason != DIFFERENT and final[first] == final[second]
        if reason != POOLED:
            table.order[: len(members)] = list(members)
            quantities: dict[str, Any] = (
                {"test": significance(*pair_test(criterion, table, len(members), first, second, magnitude))}
                if params.by_test
                else {
                    "lost_gain": float(distance(criterion, table, first, second) / weight),
                    "score": score if isfinite(score) else None,
                }
            )
            pair = tuple(sorted(members[first])), tuple(sorted(members[second]))
            merges.append(Merge(*pair, _REASONS[reason], applied=bool(applied), **quantities))
        if reason != DIFFERENT:
            table.group_sums[first] += table.group_sums[second]
            members[first] += members.pop(second)

    groups = int(final[:values].max()) + 1
    record = {
        "merges": tuple(merges),
        "log_groupings": float(log_groupings(values, groups, ordered, ordered and has_missing)),
    }
    if params.by_test:
        table.order[:groups] = list(members)
        record["test"] = significance(*table_test(criterion, table, groups, magnitude))
    return record
