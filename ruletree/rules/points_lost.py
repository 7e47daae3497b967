"""Reason codes of a scorecard, by points lost: how far each characteristic puts a row from its best case."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf, nan

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition, Conditions, Interval, conjoin
from ruletree.model.scorecard import Scorecard


@dataclass(frozen=True)
class PointsLost:
    """Conditions that the row meets, and the points that they cost it."""

    conditions: Conditions
    points: int


@dataclass(frozen=True)
class Reasons:
    ranked: tuple[PointsLost, ...]  # the costliest first

    @property
    def reason(self) -> Conditions:
        return conjoin(each for lost in self.ranked for each in lost.conditions)


def distinct_reasons(card: Scorecard, values: NDArray[np.float64]) -> tuple[list[Reasons], NDArray[np.intp]]:
    """The different lists of reasons, and each row's place among them."""
    conditions = dict.fromkeys(each for line in card.lines for each in line.conditions)
    sides = {each: (each, *each.complement()) for each in conditions}
    positions = card.ensemble.schema.positions
    # Per condition: 0 where it holds, or else the number of the opposite that does.
    states = np.zeros((values.shape[1], len(sides) + 1), np.uint8)
    for at, (each, (_, *opposites)) in enumerate(sides.items()):
        for number, opposite in enumerate(opposites, 1):
            states[opposite.holds(values[positions[each.column]]), at] = number
    _, first, which = np.unique(states.view(f"V{len(sides) + 1}")[:, 0], True, True)
    rankers: dict[tuple[int, ...], _Ranker] = {}
    found = []
    for state, costs in zip(states[first].tolist(), map(tuple, _costs(card, values[:, first])), strict=True):
        if costs not in rankers:
            rankers[costs] = _Ranker(card, costs)
        met = [options[side] for options, side in zip(sides.values(), state, strict=False)]
        found.append(rankers[costs].reasons(dict(zip(sides, met, strict=True))))
    return found, which


def _costs(card: Scorecard, values: NDArray[np.float64]) -> list[list[int]]:
    """[row][line]: what the line adds towards the positive class or a higher number.

    Of several classes, it is towards the row's answer and away from its runner-up.
    """
    target = card.ensemble.schema.target
    points = np.zeros((target.outputs, len(card.lines)), np.int64)
    points[list(card.outputs)] = np.reshape([line.points for line in card.lines], (-1, len(card.outputs))).T
    if target.outputs > 2:
        order = np.argsort(-card.ensemble.scores(values), axis=1, kind="stable")
        return (points[order[:, 0]] - points[order[:, 1]]).tolist()
    adverse = card.outputs[-1] if target.positive is None else target.positive
    costs = points[0] if target.outputs == 1 else points[adverse] - points[1 - adverse]
    return [costs.tolist()] * values.shape[1]


class _Ranker:
    def __init__(self, card: Scorecard, costs: tuple[int, ...]) -> None:
        self._lines = [(line.conditions, cost) for line, cost in zip(card.lines, costs, strict=True) if cost]
        alone = defaultdict(list)
        for conditions, cost in self._lines:
            if len(conditions) == 1:
                alone[conditions[0].column].append((conditions[0], cost))
        self._unavoidable: dict[tuple[str, ...], int] = {
            (column,): _least_loss(lines) for column, lines in alone.items()
        }

    def reasons(self, met: dict[Condition, Condition]) -> Reasons:
        """`met` gives each of the card's conditions, or the opposite of it that the row meets instead."""
        causes: dict[tuple[str, ...], list[Condition]] = defaultdict(list)
        losses: dict[tuple[str, ...], int] = defaultdict(int)
        for conditions, cost in self._lines:
            failed = [met[each] for each in conditions if met[each] != each]
            if (cost < 0) == bool(failed):
                cause = failed[:1] or conditions
                columns = tuple(sorted(each.column for each in cause))
                causes[columns] += cause
                losses[columns] += abs(cost)
        found = [
            PointsLost(conjoin(causes[columns]), loss - self._unavoidable.get(columns, 0))
            for columns, loss in losses.items()
        ]
        return Reasons(
            tuple(sorted((each for each in found if each.points > 0), key=lambda each: -each.points))
        )


def _least_loss(lines: list[tuple[Condition, int]]) -> int:
    """What even the best value of one column loses to its lines, where no value can avoid them all."""
    bounds = [bound for each, _ in lines if isinstance(each, Interval) for bound in (each.low, each.high)]
    values = np.array([*bounds, inf, nan] if bounds else [*range(len(lines[0][0].field.categories)), nan])
    return int(np.min(sum(abs(cost) * (each.holds(values) == (cost > 0)) for each, cost in lines)))
