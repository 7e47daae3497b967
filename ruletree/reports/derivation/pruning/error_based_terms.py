"""The leaves behind each of C4.5's estimates, found by replaying its decisions on the training rows."""

from collections.abc import Iterator, Mapping
from math import isnan
from statistics import NormalDist

import numpy as np

from ruletree.learn.pruning.pessimistic_error import estimated_errors
from ruletree.model.trace import PruningStep, Trace

Rows = Mapping[int, float]  # each row's weight
Terms = list[tuple[float, float]]  # per leaf, its weight and its estimated errors


def estimate_terms(trace: Trace) -> Iterator[tuple[PruningStep, dict[str, Terms]]]:
    """Each step that compares estimates, with the terms of `as_subtree` and, if it has one, `as_branch`."""
    replay = _Replay(trace)
    for step in trace.pruning.steps:
        node = replay.standing_for(step.node)
        if step.action != "collapse":
            rows = replay.rows_below(0, replay.everyone).get(node, {})
            tops = {"as_subtree": node, "as_branch": int(step.quantities.get("branch", -1))}
            yield step, {name: replay.terms(top, rows) for name, top in tops.items() if top >= 0}
        if step.action == "raise":
            replay.raised[node] = int(step.quantities["branch"])
        elif step.action != "keep":
            replay.cut.add(node)


class _Replay:
    """The grown tree, with the cuts and raises made so far."""

    def __init__(self, trace: Trace) -> None:
        assert trace.training is not None
        self._tree, self._training = trace.grown, trace.training
        self._confidence, self._spreads = (
            trace.pruning.details["confidence"],
            trace.settings["spread_missing"],
        )
        weights = self._training.weights
        self.everyone: Rows = dict(
            enumerate([1.0] * len(self._training) if weights is None else weights.tolist())
        )
        self.cut: set[int] = set(self._tree.leaves.tolist())
        self.raised: dict[int, int] = {}

    def standing_for(self, node: int) -> int:
        while node in self.raised:
            node = self.raised[node]
        return node

    def rows_below(self, top: int, rows: Rows) -> dict[int, Rows]:
        """The rows of each node from `top` down, in preorder."""
        found, pending = {}, [(top, rows)]
        while pending:
            node, rows = pending.pop()
            found[node := self.standing_for(node)] = rows
            if node not in self.cut:
                pending += reversed(self._divided(node, rows))
        return found

    def _divided(self, node: int, rows: Rows) -> list[tuple[int, Rows]]:
        values, branches = self._training.values[self._tree.column[node]], self._tree.branches(node)
        spread = {row: weight for row, weight in rows.items() if self._spreads and isnan(values[row])}
        parts = [
            (child, {row: rows[row] for row in rows if row not in spread and test.holds(values[row])})
            for child, test in branches
        ]
        known = sum(sum(part.values()) for _, part in parts) or 1
        return [
            (child, part | {row: weight * sum(part.values()) / known for row, weight in spread.items()})
            for child, part in parts
        ]

    def terms(self, top: int, rows: Rows) -> Terms:
        z, classes = NormalDist().inv_cdf(1 - self._confidence), self._tree.schema.target.outputs
        leaves = (each for node, each in self.rows_below(top, rows).items() if node in self.cut and each)
        counts = (np.bincount(self._training.target[[*each]], [*each.values()], classes) for each in leaves)
        sums = ((each.sum(), each.sum() - each.max()) for each in counts if each.any())
        return [(weight, estimated_errors(weight, errors, self._confidence, z)) for weight, errors in sums]
