"""Interval bounds on each column's gain, to tell whether a node's best split is already certain.

Under the gain ratio every column bears on the choice, through the average gain. But a weak column's exact
gain seldom decides, nor does the exact number of cuts in a penalty, and both are dear to count.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ruletree.learn.plan import Plan
from ruletree.learn.splitting.best_split import BELOW_AVERAGE, ELIGIBLE, NO_GAIN, choose, score_split
from ruletree.learn.splitting.criteria import just_above, magnitude_of


class CutBounds(NamedTuple):
    """What is known of a column's best cut, while it may lie in a closed range."""

    most_gain: float
    least_split_info: float
    most_split_info: float


class WinnerBounds:
    """`best_splits` hold the least gains and cuts. Some columns may have up to `more_cuts`."""

    def __init__(
        self,
        plan: Plan,
        best_splits: Any,
        summary: Any,
        inexact: Mapping[int, CutBounds],
        more_cuts: Mapping[int, int],
    ) -> None:
        self._inexact = inexact
        self._plan, self._summary, self._columns = plan, summary, np.arange(len(best_splits))
        weight = float(plan.objective.weights(summary[None])[0])
        self._best, self._worst = best_splits.copy(), best_splits.copy()
        for column, (gain, least_info, most_info) in inexact.items():
            self._best[column]["gain"] = max(gain, best_splits[column]["gain"])
            self._best[column]["split_info"], self._worst[column]["split_info"] = least_info, most_info
        for column in {*inexact, *more_cuts}:
            self._worst[column]["cuts"] += more_cuts.get(column, 0)
            for each in (self._best, self._worst):
                score_split(plan.params, each[column], weight)
        self.fruitless, unpaid = (self._choose(each)[2] == NO_GAIN for each in (self._best, self._worst))
        # A column that gains nothing stays out of the average, so one that barely gains lowers it most.
        self._may_count = unpaid & ~self.fruitless
        self._lowest = self._worst.copy()
        faint = 2 * just_above(0.0, magnitude_of(plan.params.criterion, summary) / weight)
        for column in np.flatnonzero(self._may_count).tolist():
            self._lowest[column]["gain"] = self._lowest[column]["penalty"] + faint
            score_split(plan.params, self._lowest[column], weight)

    def contenders(self) -> list[int]:
        """The columns that could reach the average, less those that one above it seems sure to outscore."""
        average = self._choose(np.where(self._may_count, self._worst, self._best))[1]
        worst = self._worst[self._worst["verdict"] == ELIGIBLE]
        is_above = worst["gain"] - worst["penalty"] >= average - self._plan.params.average_slack
        to_beat = worst["score"][is_above].max(initial=-np.inf)
        return [each for each in self._running if self._best[each]["score"] >= to_beat]

    @cached_property
    def _running(self) -> list[int]:
        """The columns that could reach the average."""
        return [
            each
            for each in np.flatnonzero(self._best["verdict"] == ELIGIBLE).tolist()
            if self._choose(self._favouring(each))[2][each] not in (NO_GAIN, BELOW_AVERAGE)
        ]

    def may_count(self, column: int) -> bool:
        """Whether it is open if the column pays its penalty, and so has a part in the average."""
        return bool(self._may_count[column])

    def is_settled(self) -> bool:
        """Whether one column, whose best cut is known, wins whatever the others hide."""
        winner = self._choose(self._worst)[0]
        if winner in self._inexact or self._may_count[self._running].any():
            return False
        if self._plan.params.average_faded and self._may_count.any():  # C5.0's bar moves both ways with these
            return False
        # The winner's worst cases: the others lift the average all they can, or one rival is at its best.
        highest = np.where(self._may_count | (self._columns == winner), self._worst, self._best)
        cases = [highest, self._lowest, *(self._favouring(each) for each in self._running if each != winner)]
        return all(self._choose(case)[0] == winner for case in cases)

    def _favouring(self, column: int) -> Any:
        return np.where(self._columns == column, self._best, self._lowest)

    def _choose(self, best_splits: Any) -> tuple[int, float, Any]:
        """The winner, the average gain and the verdicts."""
        plan, judged = self._plan, best_splits.copy()
        return *choose(plan.params, plan.layout, plan.priority, judged, self._summary), judged["verdict"]
