"""Ridge regression, logistic or linear, by Newton's method on groups of rows that meet the same lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.model.score_transforms import logistic

_MOST_STEPS = 30
_LONGEST_STEP = 3.0  # in log-odds; a full step overshoots where a line's rows are nearly all of one class


@dataclass(frozen=True, eq=False)
class Groups:
    """Each output has a regression of its own on the same design, whose first column is all ones."""

    design: Floats  # [group, coefficient]
    weights: Floats  # [group]
    sums: Floats  # [output, group]: of weight times target

    @staticmethod
    def of(design: Floats, group: NDArray[np.intp], weights: Floats, sums: Floats) -> "Groups":
        """From each row's group, weight, and weight times target."""

        def totals(each: Floats) -> Any:
            return np.bincount(group, each, len(design))

        return Groups(design, totals(weights), np.array(list(map(totals, sums))))

    def with_lines(self, places: Sequence[int]) -> "Groups":
        """With the intercept and only these of the other coefficients."""
        return Groups(self.design[:, [0, *(place + 1 for place in places)]], self.weights, self.sums)


@dataclass(frozen=True, eq=False)
class RegressionFit:
    coefficients: Floats  # [output, coefficient]
    loss: float  # the penalised negative log-likelihood, up to a constant


@dataclass(frozen=True)
class Ridge:
    is_logistic: bool  # otherwise the errors are normal, with a variance of 1
    strength: float

    def response(self, scores: Floats) -> tuple[Floats, Floats]:
        """The expected target, and its derivative."""
        if not self.is_logistic:
            return scores, np.ones_like(scores)
        means = logistic(scores)
        return means, means * (1 - means)

    def cumulant(self, scores: Floats) -> Floats:
        """A row's negative log-likelihood is this, less its target times its score."""
        if not self.is_logistic:
            return scores**2 / 2
        return np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))

    def penalties(self, count: int) -> Floats:
        penalties = np.full(count, self.strength)
        penalties[0] = 1e-6
        return penalties

    def hessians(self, groups: Groups, slopes: Floats) -> Floats:
        scaled = groups.design * np.sqrt(slopes * groups.weights)[..., None]
        return np.array([each.T @ each for each in scaled]) + np.diag(self.penalties(scaled.shape[2]))

    def intercepts(self, groups: Groups) -> Floats:
        """A start for `solve`: the best intercepts, and no other coefficient."""
        means = groups.sums.sum(axis=1) / groups.weights.sum()
        start = np.zeros((len(means), groups.design.shape[1]))
        start[:, 0] = np.log((means + 1e-9) / (1 - means + 1e-9)) if self.is_logistic else means
        return start

    def closest(self, groups: Groups, scores: Floats) -> Floats:
        """The coefficients of one Newton step from `scores`, which another design gave."""
        means, slopes = self.response(scores)
        working = groups.sums + groups.weights * (slopes * scores - means)
        solved: Any = np.linalg.solve(self.hessians(groups, slopes), (working @ groups.design)[..., None])
        return solved[..., 0]

    def solve(
        self, groups: Groups, start: Floats, offsets: Floats | float = 0.0, tolerance: float = 0.3
    ) -> RegressionFit:
        """Steps until one gains less than `tolerance`. `offsets` are added to the groups' scores."""
        design, penalties = groups.design, self.penalties(groups.design.shape[1])

        def evaluate(coefficients: Floats) -> tuple[Floats, float]:
            scores = coefficients @ design.T + offsets
            losses = self.cumulant(scores) @ groups.weights + coefficients**2 @ penalties / 2
            return scores, float(losses.sum() - np.vdot(groups.sums, scores))

        coefficients, (scores, loss) = start, evaluate(start)
        for _ in range(_MOST_STEPS):
            means, slopes = self.response(scores)
            gradients = (groups.sums - groups.weights * means) @ design - penalties * coefficients
            steps = np.linalg.solve(self.hessians(groups, slopes), gradients[..., None])[..., 0]
            expected_gain = np.vdot(steps, gradients) / 2
            if self.is_logistic:
                steps /= np.maximum(np.abs(steps).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
            for _ in range(_MOST_STEPS):
                scores, stepped = evaluate(coefficients + steps)
                if stepped <= loss + tolerance:
                    break
                steps /= 2
            coefficients, loss = coefficients + steps, stepped
            if not self.is_logistic or expected_gain < tolerance:
                break
        return RegressionFit(coefficients, loss)


def group_rows(indicators: Sequence[NDArray[np.bool_]], rows: int) -> tuple[NDArray[np.intp], Floats]:
    """Each row's group, and the groups' design: a column of ones, then the indicators."""
    group, count = np.zeros(rows, np.intp), 1
    for start in range(0, len(indicators), 8):
        byte = np.zeros(rows, np.uint8)
        for indicator in (batch := indicators[start : start + 8]):
            byte += byte + indicator.view(np.uint8)
        group = (group << len(batch)) + byte
        numbers = np.cumsum(np.bincount(group) > 0) - 1
        group, count = numbers[group], int(numbers[-1]) + 1
    example = np.empty(count, np.intp)
    example[group] = np.arange(rows)
    return group, np.array([np.ones(count), *(indicator[example] for indicator in indicators)]).T
