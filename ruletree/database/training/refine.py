"""Branch and bound over ranges: each column's best split, from as few exact values as prove it best."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.database.training.gain_bounds import gain_bounds
from ruletree.database.training.range_table import Ranges
from ruletree.database.training.ranges import RangeCounter, Tables
from ruletree.database.training.winner_bounds import CutBounds, WinnerBounds
from ruletree.learn.plan import Plan
from ruletree.learn.splitting.best_split import ELIGIBLE, SPLIT_RECORD, least_side, record_split, score_split
from ruletree.learn.splitting.criteria import WEIGHT_SLACK, just_above, magnitude_of, n_log_n
from ruletree.learn.splitting.splits import search_counts
from ruletree.model.trace import Counts

_TIES_OF_MARGIN = 4
_LEAST_SPLIT_INFO = 1e-100  # with none at all, a ratio would count as 0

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
    while spans := {
        (at, column): span for at, node in enumerate(nodes) for column, span in node.cuts_to_count().items()
    }:
        values = counter.values_within(tables, spans)
        for (at, column), span in spans.items():
            nodes[at].add_cuts(column, values[at, column] - (span.stop - span.start))
    return [node.best_splits for node in nodes]


@dataclass
class _Node:
    plan: Plan
    tables: dict[int, Ranges]
    summary: Any
    complete: bool
    # Per column that is not yet exact: the ranges that may hold its best cut, and the bounds on that.
    unopened: dict[int, tuple[Marked, CutBounds]] = field(default_factory=dict)
    counted: set[int] = field(default_factory=set)  # the columns whose hidden cuts have been added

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
        contenders = winner_bounds.contenders()
        running = {
            column: marked
            for column, marked in wanted.items()
            if verdicts[column] != ELIGIBLE or column in contenders
        }
        return running or ({} if winner_bounds.is_settled() else wanted)

    def cuts_to_count(self) -> dict[int, slice]:
        """A closed range hides cuts from the penalty. These are the runs in which they could decide."""
        if not (hidden := self._hidden_cuts()):
            return {}
        winner_bounds, spans = self._winner_bounds(), {}
        for column in hidden if self.complete or not winner_bounds.is_settled() else ():
            lines = np.flatnonzero(self.tables[column].is_range & self._sides(column)[1])
            if len(lines) and (self.complete or not winner_bounds.fruitless[column]):
                spans[column] = slice(lines[0], lines[-1] + 1)
        # One column more or less moves the average most, so those come first.
        first = {column: span for column, span in spans.items() if winner_bounds.may_count(column)}
        return spans if self.complete else first or spans

    def add_cuts(self, column: int, cuts: int) -> None:
        self.best_splits[column]["cuts"] += cuts
        score_split(self.plan.params, self.best_splits[column], self.weight)
        self.counted.add(column)

    def _winner_bounds(self) -> WinnerBounds:
        inexact = {
            column: bounds
            for column, (_, bounds) in self.unopened.items()
            if self.best_splits[column]["verdict"] == ELIGIBLE
        }
        return WinnerBounds(self.plan, self.best_splits, self.summary, inexact, self._hidden_cuts())

    def _hidden_cuts(self) -> dict[int, int]:
        """The most that each column may have."""
        return {
            column: int((table.rows[table.is_range & self._sides(column)[0]] - 1).sum())
            for column, table in self.tables.items()
            if self.plan.params.penalise_thresholds
            and column not in self.counted
            and table.is_range.any()
            and self.best_splits[column]["verdict"] == ELIGIBLE
        }

    def _sides(self, column: int) -> tuple[Marked, Marked]:
        """Per line, whether some cut in or beside it leaves enough on both sides, and whether all do."""
        weights = self.plan.objective.weights(self.tables[column].sums)
        through = np.cumsum(weights)
        before, known = through - weights, through[-1]
        least = max(least_side(self.plan.params, known) - WEIGHT_SLACK, 0.0)
        return (through > least) & (known - before > least), (before > least) & (known - through > least)

    def _worth_opening(self, column: int) -> tuple[Marked, CutBounds]:
        """The ranges in or beside which a cut could match the best so far, and the bounds on that cut."""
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
        split_info = self._split_info_within(column, marked & table.is_range & some)
        if params.penalise_thresholds:  # the penalty reads the least and greatest values, and counts the cuts
            marked |= some & ~every
            marked[[0, -1]] = True
        return marked & table.is_range, CutBounds((bounds.max() + margin) / self.weight, *split_info)

    def _split_info_within(self, column: int, marked: Marked) -> tuple[float, float]:
        """The least and the most, of the best cut so far and any in the marked lines. It is concave."""
        table, record = self.tables[column], self.best_splits[column].copy()
        found, lines = [record["split_info"]], np.flatnonzero(marked)
        if self.plan.params.by_ratio and len(lines):
            weights = self.plan.objective.weights(np.vstack([table.sums, table.missing]))
            known, low, high = (weights[:stop].sum() for stop in (-1, lines[0], lines[-1] + 1))
            for left in (low, high, np.clip(known / 2, low, high)):
                logs = n_log_n(left) + n_log_n(known - left)
                record_split(self.plan.params, record, 0.0, logs, known, weights[-1])
                found.append(record["split_info"])
        return max(min(found), _LEAST_SPLIT_INFO), max(found)
