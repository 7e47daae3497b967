"""The trade-off between accuracy and size, by cross-validation over the price of a condition."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ruletree.errors import RuleTreeError
from ruletree.learn.selection.folds import assign_folds
from ruletree.model.fitted import Fitted
from ruletree.model.metrics import accuracy_or_rmse
from ruletree.notices import progress
from ruletree.rules.compact.task import Task
from ruletree.rules.compact.training_set import TrainingSet
from ruletree.threads import map_threads

BREVITIES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
_FOLDS = 5
_ENOUGH_HELD_OUT = 5_000


@dataclass(frozen=True)
class FrontierPoint:
    """Means over folds. `score` is the figure that `measure_of` names, with its standard `error`."""

    brevity: float
    rules: float
    conditions: float
    score: float
    error: float


def measure_of(task: Task) -> str:
    if task.goal.schema.target.is_regression:  # as are the probabilities that a ranking imitates
        return "rmse" if task.ask is None else "rms_difference"
    return "log_loss" if task.ranks else "accuracy" if task.ask is None else "fidelity"


def frontier(task: Task) -> list[FrontierPoint]:
    """By cross-validation. When the rules imitate a model, its answers are the right ones."""
    goal, options = task.goal, task.options
    if len(goal) < 2 * _FOLDS:
        raise RuleTreeError(
            f"A frontier is cross-validated, so it needs {2 * _FOLDS} rows or more, not {len(goal)}."
        )
    if task.ask is None:  # the source has seen the true answers of every fold
        task = replace(task, source=None)
    folds = assign_folds(goal, _FOLDS, options.seed)
    count = min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // len(goal)))
    brevities = sorted({*BREVITIES, 1.0 if options.brevity is None else options.brevity})
    answers, sizes = np.zeros((len(brevities), len(goal))), np.zeros((len(brevities), 2))
    with progress("Tracing the frontier", count * len(brevities)) as advance:

        def solved(training: TrainingSet, brevity: float) -> Fitted:
            rules = task.solve(training, brevity)
            advance(1)
            return Fitted(rules)

        for fold in range(count):
            training, held = task.training(np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold)
            for place, found in enumerate(map_threads(partial(solved, training), brevities, options.jobs)):
                values, positive = goal.values.take(held, axis=1), found.schema.target.positive
                answers[place, held] = (
                    found.outputs(values)[:, positive] if task.ranks else found.predict(values)
                )
                sizes[place] += found.predictor.size.rules, found.predictor.size.conditions
    is_regression, tested = goal.schema.target.is_regression, folds < count
    wanted, weights = goal.target[tested], goal.weights_or_ones[tested]
    points = []
    for brevity, given, size in zip(brevities, answers[:, tested], (sizes / count).tolist(), strict=True):
        if measure_of(task) == "log_loss":
            per_row = -np.log(np.where(wanted == goal.schema.target.positive, given, 1 - given))
            score = float(np.average(per_row, weights=weights))
        else:
            score = accuracy_or_rmse(given, wanted, is_regression, weights)
            per_row = (given - wanted) ** 2 / (2 * score or 1) if is_regression else given == wanted
        # The standard error of a weighted mean.
        error = np.linalg.norm(weights * (per_row - np.average(per_row, weights=weights))) / weights.sum()
        points.append(FrontierPoint(brevity, size[0], size[1], score, float(error)))
    return points
