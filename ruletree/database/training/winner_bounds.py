"""Interval bounds on each column's gain, to tell whether a node's best split is already certain.

Under the gain ratio every column bears on the choice, through the average gain. But a weak column's exact
gain seldom decides, nor does the exact number of cuts in a penalty, and both are dear to count.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ruletree.learn.plan import Plan
from ruletree.learn.splitting.best_split import BELOW_AVERAGE, ELIGIBLE, NO_GAIN, choose, score_split
from ruletree.learn.splitting.criteria import just_above, magnitude_of


class WinnerBounds:
    """`gains` and `more_cuts` are the most that some columns may have. `best_splits` hold the least."""

    def __init__(
        self,
        plan: Plan,
        best_splits: Any,
        summary: Any,
        gains: Mapping[int, float],
        more_cuts: Mapping[int, int],
    ) -> None:
        self._plan, self._summary, self._columns = plan, summary, np.arange(len(best_splits))
        weight = float(plan.objective.weights(summary[None])[0])
        self._best, self._worst = best_splits.copy(), best_splits.copy()
        for column in {*gains, *more_cuts}:
            self._best[column]["gain"] = max(gains.get(column, 0.0), best_splits[column]["gain"])
            self._worst[column]["cuts"] += more_cuts.get(column, 0)
            for each in (self._best, self._worst):
                score_split(plan.params, each[column], weight)
        self.fruitless, unpaid = (self._outcome(each)[1] == NO_GAIN for each in (self._best, self._worst))
        # A column that gains nothing stays out of the average, so one that barely gains lowers it most.
        self._may_count = unpaid & ~self.fruitless
        self._lowest = self._worst.copy()
        faint = 2 * just_above(0.0, magnitude_of(plan.params.criterion, summary) / weight)
        for column in np.flatnonzero(self._may_count).tolist():
            self._lowest[column]["gain"] = self._lowest[column]["penalty"] + faint
            score_split(plan.params, self._lowest[column], weight)

    def may_win(self, column: int) -> bool:
        """Whether the column could reach the average."""
        return self._outcome(self._favouring(column))[1][column] not in (NO_GAIN, BELOW_AVERAGE)

    def is_settled(self, inexact: Any) -> bool:
        """The `inexact` columns' best cuts are not known, so none of them may be in the running."""
        running = [
            each for each in np.flatnonzero(self._best["verdict"] == ELIGIBLE).tolist() if self.may_win(each)
        ]
        if any(each in inexact or self._may_count[each] for each in running):
            return False
        if self._plan.params.average_faded and self._may_count.any():  # C5.0's bar moves both ways with these
            return False
        # The winner's worst cases: the others lift the average all they can, or one rival is at its best.
        winner = self._outcome(self._worst)[0]
        highest = np.where(self._may_count | (self._columns == winner), self._worst, self._best)
        cases = [highest, self._lowest, *(self._favouring(each) for each in running if each != winner)]
        return all(self._outcome(case)[0] == winner for case in cases)

    def _favouring(self, column: int) -> Any:
        return np.where(self._columns == column, self._best, self._lowest)

    def _outcome(self, best_splits: Any) -> tuple[int, Any]:
        plan, judged = self._plan, best_splits.copy()
        return choose(plan.params, plan.layout, plan.priority, judged, self._summary)[0], judged["verdict"]
