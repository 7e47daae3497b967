"""K-fold cross-validation of several learners, and selection by the one-standard-error rule."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruletree.compiling import foresee
from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError
from ruletree.learn.objective import cost_matrix, row_weights
from ruletree.learn.selection.folds import assign_folds, hold_out
from ruletree.model.fitted import Fitted
from ruletree.notices import progress
from ruletree.options import Options
from ruletree.threads import map_threads

_TEN_FOLDS_UP_TO = 5_000
_TIE = 1e-12
_STEPS_PER_CELL = 30  # in growing a tree


@dataclass(frozen=True)
class AlgorithmScore:
    """One algorithm's cross-validated score, model size and fitting time."""

    algorithm: str
    score: float  # see `CrossValidation.measure`
    standard_error: float
    rules: float  # this and `conditions` are means over the folds
    conditions: float
    seconds: float
    chosen: bool = False


@dataclass(frozen=True)
class CrossValidation:
    """The scores of several algorithms on the same folds."""

    algorithm_scores: tuple[AlgorithmScore, ...]
    measure: str  # "accuracy", "rmse", "log_loss" for ranking or, with costs, the mean "cost"
    folds: int
    rows: int  # fewer than the table's if it was sampled

    @property
    def best(self) -> AlgorithmScore:
        return (max if self.measure == "accuracy" else min)(
            self.algorithm_scores, key=lambda each: each.score
        )

    @property
    def chosen(self) -> AlgorithmScore:
        return next(each for each in self.algorithm_scores if each.chosen)


def compare(
    dataset: Dataset,
    options: Options,
    algorithms: Sequence[str],
    learn: Callable[[Dataset, str], Fitted],
    most_rows: int | None = None,
    folds: int | None = None,
) -> CrossValidation:
    """The chosen one has the fewest conditions among those within one standard error of the best.

    For ranking it is the best: most of that error is chance in the number of events, which all share.
    """
    if most_rows is not None and len(dataset) > most_rows:
        dataset = hold_out(dataset, most_rows / len(dataset), options.seed)[1]
    weights = row_weights(dataset, options)
    fold_of_row = assign_folds(
        dataset, folds or (10 if len(dataset) <= _TEN_FOLDS_UP_TO else 5), options.seed, weights
    )
    count = int(fold_of_row.max()) + 1
    if count < 2:
        raise RuleTreeError("Cross-validation needs at least two rows. Name one algorithm, and fit that.")
    costs, is_regression = cost_matrix(dataset.schema.target, options), dataset.schema.target.is_regression
    measure = "rmse" if is_regression else "accuracy" if costs is None else "cost"
    if ranks := options.objective == "ranking":
        measure = "log_loss"
    predicted = np.zeros((len(algorithms), len(dataset)), np.float64 if ranks else dataset.target.dtype)
    foresee(_STEPS_PER_CELL * dataset.values.size * count * len(algorithms))

    with progress("Comparing algorithms", count * len(algorithms)) as advance:

        def run_fold(fold: int) -> list[tuple[int, int, float]]:
            held = np.flatnonzero(fold_of_row == fold)
            training, test = (
                dataset.take(np.flatnonzero(fold_of_row != fold)).with_own_fills(),
                dataset.take(held),
            )
            sizes = []
            for index, algorithm in enumerate(algorithms):
                started = time.thread_time()
                fitted = learn(training, algorithm)
                seconds = time.thread_time() - started
                if ranks:  # the probability of the true class
                    predicted[index, held] = fitted.outputs(test.values)[np.arange(len(held)), test.target]
                else:
                    predicted[index, held] = fitted.predict(test.values)
                sizes.append((fitted.predictor.size.rules, fitted.predictor.size.conditions, seconds))
                advance(1)
            return sizes

        by_fold = np.array(map_threads(run_fold, range(count), options.jobs))
    # The first fold also pays for loading the kernels.
    sizes = np.column_stack([by_fold[..., :2].mean(axis=0), np.median(by_fold[..., 2], axis=0)]).tolist()

    if is_regression:
        losses = (predicted - dataset.target) ** 2
    elif ranks:  # no table of this size can show a lower probability
        losses = -np.log(np.maximum(predicted, 0.5 / len(dataset)))
    else:
        losses = (predicted != dataset.target) * 1.0 if costs is None else costs[dataset.target, predicted]
    weights = np.ones(len(dataset)) if weights is None else weights
    means = np.average(losses, axis=1, weights=weights)
    errors = np.sqrt((weights**2 * (losses - means[:, None]) ** 2).sum(axis=1)) / weights.sum()
    if is_regression:
        means, errors = np.sqrt(means), errors / (2 * np.sqrt(np.where(means > 0, means, 1)))
    good_enough = np.flatnonzero(means <= (means + errors * (not ranks))[means.argmin()] + _TIE).tolist()
    chosen = min(good_enough, key=lambda index: (sizes[index][1], means[index]))
    scores = 1 - means if measure == "accuracy" else means
    algorithm_scores = [
        AlgorithmScore(name, float(score), float(error), *size)
        for name, score, error, size in zip(algorithms, scores, errors, sizes, strict=True)
    ]
    algorithm_scores[chosen] = replace(algorithm_scores[chosen], chosen=True)
    return CrossValidation(tuple(algorithm_scores), measure, count, len(dataset))
