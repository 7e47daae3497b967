"""The one figure by which a rule's outcomes are followed."""

import numpy as np

from ruletree.data.dataset import Floats
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats, weighed
from ruletree.reports.audit.observed import by_outcomes
from ruletree.reports.monitor.comparison import event_of


def outcome_by_rule(fitted: Fitted, stats: RuleStats) -> tuple[str, Floats]:
    """Its name, "mean", "event_rate" or "precision", and its values. NaN for a rule with no rows."""
    weighted, event = weighed(stats), event_of(fitted)
    if weighted.means is not None:
        return "mean", weighted.means
    watched = by_outcomes(fitted, fitted.rule_stats or stats).ruled.rule_labels if event is None else event
    with np.errstate(invalid="ignore"):
        shares = weighted.sums[np.arange(len(weighted.sums)), watched] / weighted.sums.sum(axis=1)
    return "precision" if event is None else "event_rate", shares
