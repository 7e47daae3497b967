"""The nodes of the grown tree as a reader meets them: numbered by path, and with their rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np

from ruletree.conditions import Condition
from ruletree.learn.recipe import HAND_SIZED_ROWS
from ruletree.model.trace import Candidate, Counts, NodeTrace, Trace, Verdict
from ruletree.model.tree import Tree
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.split import ExactSplit

Members = Mapping[int, Fraction]  # each row's position in the training set, and its weight


@dataclass(frozen=True, eq=False)
class NumberedNode:
    """A node of the grown tree, numbered by its path, such as 1.2.

    `record` is None beyond what the Trace holds, and `members` for a table too large to list.
    """

    trace: Trace
    records: Mapping[int, NodeTrace]
    node: int
    parent: NumberedNode | None
    path: tuple[int, ...]  # the branches from the root, counted from 1
    conditions: tuple[Condition, ...]
    members: Members | None

    @staticmethod
    def root(trace: Trace, with_members: bool = True) -> NumberedNode:
        rows, members = trace.training, None
        if with_members and rows is not None and len(rows) <= HAND_SIZED_ROWS:
            weights = [1.0] * len(rows) if rows.weights is None else rows.weights.tolist()
            members = {row: exact.fraction(weight) for row, weight in enumerate(weights) if weight}
        return NumberedNode(trace, {each.node: each for each in trace.nodes}, 0, None, (), (), members)

    @property
    def record(self) -> NodeTrace | None:
        return self.records.get(self.node)

    @property
    def number(self) -> str:
        return ".".join(map(str, self.path))

    @property
    def is_tested(self) -> bool:
        """Whether significance tests decide, as in CHAID. For those, missing is one more value."""
        return self.trace.settings["significance"] is not None

    @property
    def was_searched(self) -> bool:
        """Whether there is any working to show: some column at least takes two values here."""
        return any(len(each.counts.values) > 1 for each in self.candidates)

    @cached_property
    def winner(self) -> Candidate | None:
        return next((each for each in self.candidates if each.verdict is Verdict.CHOSEN), None)

    @cached_property
    def ancestors(self) -> list[NumberedNode]:
        """From the root down to the parent."""
        found, numbered = [], self.parent
        while numbered is not None:
            found.append(numbered)
            numbered = numbered.parent
        return found[::-1]

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Without the columns that a test further up has used up."""
        tested = {each.column for each in self.conditions}
        columns = self.trace.grown.schema.columns
        recorded = self.record.candidates if self.record else ()
        everyone = (_with_missing_as_a_value(each) if self.is_tested else each for each in recorded)
        return [
            each
            for each in everyone
            if len(each.counts.values) > 1 or columns[each.column].name not in tested
        ]

    def split(self, candidate: Candidate, base: str) -> ExactSplit:
        is_regression = self.trace.grown.schema.target.is_regression
        return ExactSplit.of(candidate.branch_sums, candidate.counts.missing, base, is_regression)

    def values(self, column: int) -> dict[int, float]:
        rows = self.trace.training
        return {} if rows is None else {row: float(rows.values[column, row]) for row in self.members or ()}

    def known_members(self, candidate: Candidate) -> list[Members]:
        """Per branch, the rows that meet its condition."""
        members, values = self.members or {}, self.values(candidate.column)
        return [
            {row: members[row] for row, value in values.items() if test.holds(value)}
            for test in candidate.conditions
        ]

    def missing_members(self, candidate: Candidate) -> Members:
        members, values = self.members or {}, {} if self.is_tested else self.values(candidate.column)
        return {row: members[row] for row, value in values.items() if isnan(value)}

    @cached_property
    def children(self) -> list[NumberedNode]:
        branches, winner = self.trace.grown.branches(self.node), self.winner
        # Missing values that are spread belong to no single branch.
        is_spread = self.trace.settings["spread_missing"]
        tests = [replace(test, includes_missing=False) if is_spread else test for _, test in branches]
        members: Sequence[Members | None] = [None] * len(branches)
        if winner is not None and len(winner.conditions) == len(branches):
            tests = list(_marked(winner))
            members = members if self.members is None else self._divided(winner)
        return [
            NumberedNode(
                self.trace, self.records, node, self, (*self.path, number), (*self.conditions, test), rows
            )
            for number, ((node, _), test, rows) in enumerate(zip(branches, tests, members, strict=True), 1)
        ]

    def _divided(self, winner: Candidate) -> list[Members]:
        known, missing = self.known_members(winner), self.missing_members(winner)
        sizes = [sum(each.values(), Fraction()) for each in known]
        if winner.missing_branch is not None:
            sizes = [Fraction(branch == winner.missing_branch) for branch in range(len(known))]
        return [
            {**rows, **{row: weight * size / sum(sizes) for row, weight in missing.items() if size}}
            for rows, size in zip(known, sizes, strict=True)
        ]

    def descendant(self, node: int) -> NumberedNode:
        """The grown tree's `node`, which is at or below this one."""
        numbered, end = self, self.trace.grown.end
        while numbered.node != node:
            numbered = next(child for child in numbered.children if child.node <= node < end[child.node])
        return numbered

    def is_split_in(self, tree: Tree) -> bool:
        """Whether `tree`, a pruned form of the grown one, still makes this node's split here."""
        node = 0
        for numbered in [*self.ancestors, self]:
            if numbered.parent is not None:
                test: Any = replace(numbered.conditions[-1], includes_missing=False)
                node = next((child for child, other in tree.branches(node) if test.implies(other)), -1)
            if node < 0 or tree.column[node] != self.trace.grown.column[numbered.node]:
                return False
        return True


def _marked(candidate: Candidate) -> tuple[Condition, ...]:
    """The conditions, with "or missing" on a branch that takes every row whose value is missing."""
    taker = candidate.missing_branch if candidate.counts.missing.any() else None
    return tuple(
        replace(test, includes_missing=True) if branch == taker else test
        for branch, test in enumerate(candidate.conditions)
    )


def _with_missing_as_a_value(candidate: Candidate) -> Candidate:
    counts = candidate.counts
    if not counts.missing.any():
        return candidate
    return replace(
        candidate,
        counts=Counts(
            np.append(counts.values, np.nan), np.vstack([counts.sums, counts.missing]), 0 * counts.missing
        ),
        conditions=_marked(candidate),
        branch_of_value=(*candidate.branch_of_value, candidate.missing_branch or 0),
    )


def searched_below(start: NumberedNode, levels: int | None, most: int) -> list[NumberedNode]:
    """Up to `most` nodes with working to show, level by level and the heaviest first, in reading order."""
    found: list[NumberedNode] = []
    level = [start]
    while level and (levels is None or len(level[0].path) - len(start.path) < levels):
        searched = sorted((each for each in level if each.was_searched), key=lambda each: -_weight(each))
        level = searched[: most - len(found)]
        found += level
        level = [child for each in level for child in each.children]
    return sorted(found, key=lambda each: each.path)


def _weight(numbered: NumberedNode) -> float:
    return float(numbered.trace.grown.weight[numbered.node])
