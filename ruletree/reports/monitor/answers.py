"""What a model answered on some rows. None of this needs an outcome."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.learn.profile import score_output
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats, weighed
from ruletree.reports.audit.evidence.drift import line_sizes
from ruletree.reports.audit.holdout import DataPart


@dataclass(frozen=True, eq=False)
class AnswerShares:
    rows: int
    size: float  # the effective sample size
    hit_rates: Floats | None = None  # of each rule, or of each line of a scorecard
    classes: Floats | None = None  # the share that got each answer
    mean_score: float = nan

    @staticmethod
    def of_rows(fitted: Fitted, part: DataPart) -> AnswerShares:
        counted = part.prediction_counts(fitted)
        sizes = line_sizes(counted.stats)
        shares = _of_lines(fitted, counted.outputs, counted.labels, sizes / sizes.sum())
        if fitted.card is not None:
            line_stats = part.measured(fitted).line_stats
            assert line_stats is not None
            return _of_card(line_stats, *shares)
        hit_rates = sizes / sizes.sum() if fitted.predictor.has_rules else None
        return AnswerShares(counted.stats.rows, float(sizes.sum()), hit_rates, *shares)

    @staticmethod
    def saved(fitted: Fitted) -> AnswerShares | None:
        """As much as the model's file tells of its training rows."""
        stats, profile = fitted.rule_stats, fitted.profile
        if fitted.line_stats is not None:
            return _of_card(fitted.line_stats, None, nan)
        if stats is not None and stats.sums.any():
            rows, sizes = stats.rows, line_sizes(stats)
        elif profile is not None and profile.hits is not None:
            rows, sizes = profile.rows, np.array(profile.hits) * profile.rows
        else:
            return None if profile is None else AnswerShares(profile.rows, profile.rows)
        rules, hit_rates = fitted.ruled, sizes / sizes.sum()
        shares = _of_lines(fitted, rules.rule_values, rules.rule_labels, hit_rates)
        return AnswerShares(rows, float(sizes.sum()), hit_rates, *shares)


def _of_lines(fitted: Fitted, outputs: Floats, labels: NDArray[Any], shares: Floats) -> tuple[Any, float]:
    classes, output = len(fitted.schema.target.classes), score_output(fitted)
    mean_score = nan if output is None else float(shares @ outputs[:, output])
    return np.bincount(labels, shares, classes) if classes else None, mean_score


def _of_card(stats: RuleStats, classes: Floats | None, mean_score: float) -> AnswerShares:
    """The last entry of `stats` is of all the rows."""
    weighted = weighed(stats)
    sums, size = weighted.sums.sum(axis=1), float(weighted.effective_rows[-1])
    return AnswerShares(int(stats.counts[-1].sum()), size, sums[:-1] / sums[-1], classes, mean_score)
