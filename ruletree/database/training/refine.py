"""Branch and bound over ranges: each column's best split, from as few exact values as prove it best."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.database.training.gain_bounds import gain_bounds
from ruletree.database.training.ranges import RangeCounter, Ranges, Tables
from ruletree.database.training.winner_bounds import WinnerBounds
from ruletree.learn.plan import Plan
from ruletree.learn.splitting.best_split import ELIGIBLE, SPLIT_RECORD, least_side, score_split
from ruletree.learn.splitting.criteria import WEIGHT_SLACK, just_above, magnitude_of
from ruletree.learn.splitting.splits import search_counts
from ruletree.model.trace import Counts

_TIES_OF_MARGIN = 4

Marked = NDArray[np.bool_]


def counts_of(table: Ranges) -> Counts:
    return Counts(table.values, table.sums, table.missing)


def narrow(
    plan: Plan, counter: RangeCounter, tables: Tables, summaries: list[Any], complete: bool
) -> list[Any]:
    """Per node, its findings. `tables` come from the first pass, and are refined in place."""
    nodes = [_Node(plan, *each, complete) for each in zip(tables, summaries, strict=True)]
    wanted = [node.ranges_to_open(node.tables) for node in nodes]
    while any(wanted):
        counter.open(
            tables,
            {(at, column): marked for at, here in enumerate(wanted) for column, marked in here.items()},
        )
        wanted = [here and node.ranges_to_open(here) for node, here in zip(nodes, wanted, strict=True)]
    spans = {
        (at, column): span for at, node in enumerate(nodes) for column, span in node.cuts_to_count().items()
    }
    if spans:
        values = counter.values_within(tables, spans)
        for (at, column), span in spans.items():
            best_split = nodes[at].best_splits[column]
            best_split["cuts"] += values[at, column] - (span.stop - span.start)
            score_split(plan.params, best_split, nodes[at].weight)
    return [node.best_splits for node in nodes]


@dataclass
class _Node:
    plan: Plan
    tables: dict[int, Ranges]
    summary: Any
    complete: bool
    # Per column that is not yet exact: the ranges that may hold its best cut, and the most that it may gain.
    unopened: dict[int, tuple[Marked, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.best_splits = np.zeros(len(self.plan.layout), SPLIT_RECORD)
        self.weight = float(self.plan.objective.weights(self.summary[None])[0])

    def ranges_to_open(self, changed: Iterable[int]) -> dict[int, Marked]:
        """Search the `changed` columns' tables again, and say what the next pass should bring."""
        params = self.plan.params
        for column in changed:
            search_counts(
                self.plan, column, counts_of(self.tables[column]), self.summary, self.best_splits[column]
            )
        for column in changed:
            self.unopened.pop(column, None)
            if self.tables[column].is_range.any() and (found := self._worth_opening(column))[0].any():
                self.unopened[column] = found
        wanted = {column: marked for column, (marked, _) in self.unopened.items()}
        # A penalty by spacing reads the values beside the best cut, so it needs them in any case.
        if not wanted or self.complete or not params.by_ratio or params.penalise_by_spacing:
            return wanted
        winner_bounds, verdicts = self._winner_bounds(), self.best_splits["verdict"]
        running = {
            column: marked
            for column, marked in wanted.items()
            if verdicts[column] != ELIGIBLE or winner_bounds.may_win(column)
        }
        return running or ({} if winner_bounds.is_settled(wanted) else wanted)

    def cuts_to_count(self) -> dict[int, slice]:
        """A closed range hides cuts from the penalty. These are the runs in which they could decide."""
        if not self._hidden_cuts():
            return {}
        winner_bounds, spans = self._winner_bounds(), {}
        for column in (
            self._hidden_cuts() if self.complete or not winner_bounds.is_settled(self.unopened) else ()
        ):
            lines = np.flatnonzero(self.tables[column].is_range & self._sides(column)[1])
            if len(lines) and (self.complete or not winner_bounds.fruitless[column]):
                spans[column] = slice(lines[0], lines[-1] + 1)
        return spans

    def _winner_bounds(self) -> WinnerBounds:
        gains = {
            column: most
            for column, (_, most) in self.unopened.items()
            if self.best_splits[column]["verdict"] == ELIGIBLE
        }
        return WinnerBounds(self.plan, self.best_splits, self.summary, gains, self._hidden_cuts())

    def _hidden_cuts(self) -> dict[int, int]:
        """The most that each column may have."""
        return {
            column: int((table.rows[table.is_range & self._sides(column)[0]] - 1).sum())
            for column, table in self.tables.items()
            if self.plan.params.penalise_thresholds
            and table.is_range.any()
            and self.best_splits[column]["verdict"] == ELIGIBLE
        }

    def _sides(self, column: int) -> tuple[Marked, Marked]:
        """Per line, whether some cut in or beside it leaves enough on both sides, and whether all do."""
        weights = self.plan.objective.weights(self.tables[column].sums)
        through = np.cumsum(weights)
        before, known = through - weights, through[-1]
        least = max(least_side(self.plan.params, known, self.plan.width) - WEIGHT_SLACK, 0.0)
        return (through > least) & (known - before > least), (before > least) & (known - through > least)

    def _worth_opening(self, column: int) -> tuple[Marked, float]:
        """The ranges in or beside which a cut could match the best so far, and the most it could gain."""
        params, table, own = self.plan.params, self.tables[column], self.best_splits[column : column + 1]
        rivals = own if self.complete or params.by_ratio or params.penalise_thresholds else self.best_splits
        gains = rivals["gain"] if rivals is own else rivals["gain"] - rivals["penalty"]
        best = gains[rivals["verdict"] == ELIGIBLE].max(initial=0.0)
        if (
            params.penalise_thresholds
            and params.needs_gain
            and not self.complete
            and own["verdict"] == ELIGIBLE
        ):
            lightest = own.copy()[0]
            lightest["low"], lightest["high"], lightest["span"] = 0.0, 1.0, 1.0
            score_split(params, lightest, self.weight)
            best = max(best, lightest["penalty"])  # a cut that cannot pay this is fruitless, wherever it is
        best *= self.weight
        margin = _TIES_OF_MARGIN * (just_above(best, magnitude_of(params.criterion, self.summary)) - best)
        some, every = self._sides(column)
        bounds = gain_bounds(params.criterion, table.sums, table.is_range & some)
        marked = bounds >= best - margin
        if params.penalise_thresholds:  # the penalty reads the least and greatest values, and counts the cuts
            marked |= some & ~every
            marked[[0, -1]] = True
        return marked & table.is_range, (bounds.max() + margin) / self.weight
