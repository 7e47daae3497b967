"""Written rules whose answers, such as decline, refer and approve, are not the classes of the outcome."""

from dataclasses import replace

import numpy as np

from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats, overall_mean, weighed


def is_written(fitted: Fitted) -> bool:
    return fitted.metadata.algorithm in ("written", "sql")


def by_outcomes(fitted: Fitted, stats: RuleStats) -> Fitted:
    """The same rules as a model of the outcome: each returns the class shares, or the mean, of its rows.

    Of two classes, a rule flags where its event rate is above that of all rows. Any other model is returned.
    """
    if (truth := fitted.schema.observed) is None:
        return fitted
    rules, weighted = fitted.ruled, weighed(stats)
    if weighted.means is not None:
        values = np.nan_to_num(weighted.means, nan=overall_mean(stats))[:, None]
        labels = np.zeros(len(values))
    else:
        overall = weighted.sums.sum(axis=0) / weighted.sums.sum()
        totals = weighted.sums.sum(axis=1, keepdims=True)
        values = np.divide(weighted.sums, totals, out=np.tile(overall, (len(totals), 1)), where=totals > 0)
        labels = (values - overall if len(overall) == 2 else values).argmax(axis=1)
    schema = replace(fitted.schema, target=truth, observed=None)
    names = rules.names if isinstance(rules, RuleList) else ()
    return replace(
        fitted,
        predictor=RuleList(
            schema, tuple(rules.rule_conditions), values, labels.astype(np.int32), names=names
        ),
    )
