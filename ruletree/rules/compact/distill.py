"""Knowledge distillation: synthetic rows, answered by a teacher, fill the space between the real ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.ensembles.bagging import Bagged, grow_forest
from ruletree.learn.objective import class_weights, cost_matrix
from ruletree.learn.resampling import balanced_sample, mixed_rows, unit_weights
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted
from ruletree.model.tree import Tree
from ruletree.options import Options
from ruletree.rules.compact.training_set import TrainingSet

# A model's answers on synthetic rows, given as [column, row]: the real row that each value is taken from.
# A class that the Schema lacks is -1.
Ask = Callable[[NDArray[np.int64]], NDArray[Any]]

_MOST_ROWS = 40_000
_MOST_LOSSES = 20_000_000  # rows times answers
_NUMBERS = 32  # the answers among which a regression's search chooses
_TEACHER_TREES = 32
_PATH_TREES = 10

# Learning from the truth
_SYNTHETIC_ROWS = 4_000
_SYNTHETIC_SHARE = 0.35  # of all the weight
_TEACHER_SHARE = 0.3  # the share of a real row's answer that is the forest's, out of bag
_PRICE = 1.35
_NUMBER_PRICE = 1.5

# Imitating, where a synthetic row is as well answered as a real one
_IMITATION_ROWS = 16_000
_IMITATION_SHARE = 0.85
_NOISE = 0.2  # the chance that a value comes from a third row, of any class
_IMITATION_PRICE = 0.12
_NUMBER_IMITATION_PRICE = 0.25
_IMITATION_EFFORT = 3  # for classes: a model's answers have no noise for a longer search to fit


def training_set_from_data(dataset: Dataset, source_trees: Sequence[Tree], options: Options) -> TrainingSet:
    """The true answers, and a forest's on synthetic rows."""
    random, costs = np.random.default_rng(options.seed), mistake_costs(dataset, options)
    sample = _sample(dataset, random)[0]
    bagged = _forest(sample, _TEACHER_TREES, options)
    donors, synthetic_weights = _donors(sample, costs, _SYNTHETIC_ROWS, random)
    synthetic = np.take_along_axis(sample.values, donors, axis=1)
    truth = _outputs(sample.target, costs)
    out_of_bag = np.where(np.isnan(bagged.out_of_bag), truth, bagged.out_of_bag)
    teacher_outputs = Fitted(bagged.ensemble).outputs(synthetic, options.jobs)
    outputs = np.concatenate([truth + _TEACHER_SHARE * (out_of_bag - truth), teacher_outputs])
    weights = np.append((1 - _SYNTHETIC_SHARE) * unit_weights(sample), _SYNTHETIC_SHARE * synthetic_weights)
    price = _price(sample, out_of_bag, costs, len(sample) / len(dataset))
    training = _training_set(sample, synthetic, weights, outputs, costs, price)
    return _with_paths(training, source_trees, bagged.ensemble, options)


def _price(sample: Dataset, out_of_bag: Floats, costs: Floats | None, one_row: float) -> float:
    """What a condition must save, to stand out from what it could by chance.

    Chance grows with the root of the forest's mistakes. With many classes, a rule sees only a part of those.
    """
    weights = unit_weights(sample)
    if costs is None:
        noise = np.average((out_of_bag[:, 0] - sample.target) ** 2, weights=weights)
        return _NUMBER_PRICE * sqrt(len(sample) / 50 + 0.1) * float(noise + 0.05 * _variance(sample))
    mistakes = weights * costs[sample.target, (out_of_bag @ costs).argmin(axis=1)]
    classes = max(2, len(sample) ** 2 / np.sum(np.bincount(sample.target, weights) ** 2))
    return _PRICE * sqrt(np.sum(mistakes**2) / 50 + 0.1 * one_row**2) * (2 / classes) ** 0.4


def training_set_from_model(
    answered: Dataset, ask: Ask, source_trees: Sequence[Tree], options: Options
) -> TrainingSet:
    """A model's own answers, on the rows of `answered` and on synthetic ones."""
    random, costs = np.random.default_rng(options.seed), mistake_costs(answered, options)
    dataset, origins = _sample(answered, random)
    donors, synthetic_weights = _donors(dataset, costs, _IMITATION_ROWS, random)
    # New rows lie nearer the borders between classes than mixtures within one class do.
    is_noise = random.random(donors.shape, np.float32) < _NOISE
    donors = np.where(is_noise, random.choice(donors[0], donors.shape[1]), donors)
    theirs = ask(origins[donors])
    usable = np.flatnonzero(np.ones(len(theirs)) if costs is None else theirs >= 0)
    synthetic = np.take_along_axis(dataset.values, donors[:, usable], axis=1)
    answers = np.concatenate([dataset.target, theirs[usable]]).astype(dataset.target.dtype)
    weights = np.append(
        (1 - _IMITATION_SHARE) * unit_weights(dataset), _IMITATION_SHARE * synthetic_weights[usable]
    )
    price = _NUMBER_IMITATION_PRICE * _variance(dataset) if costs is None else _IMITATION_PRICE
    price *= sqrt(len(dataset) / 500)
    training = _training_set(dataset, synthetic, weights, _outputs(answers, costs), costs, price)
    some = np.arange(0, len(answers), 4 if len(answers) > _IMITATION_ROWS else 2)
    forest = _forest(Dataset(dataset.schema, training.values, answers).take(some), _PATH_TREES, options)
    training = replace(training, imitated=source_trees, effort=1 if costs is None else _IMITATION_EFFORT)
    return _with_paths(training, source_trees, forest.ensemble, options)


def _with_paths(
    training: TrainingSet, source_trees: Sequence[Tree], forest: Ensemble, options: Options
) -> TrainingSet:
    trees = forest.trees[:_PATH_TREES]
    if training.costs is None:  # in a forest, a tree's values are its share of the mean
        trees = tuple(replace(tree, stored_value=tree.value * len(forest.trees)) for tree in trees)
    return replace(training, trees=(*source_trees, *trees), keeps_thresholds=bool(options.bins))


def _forest(dataset: Dataset, trees: int, options: Options) -> Bagged:
    """It estimates plain probabilities: class weights and costs apply afterwards."""
    columns = len(dataset.values)
    settings = Options(
        trees=trees,
        criterion=None if dataset.schema.target.is_regression else "entropy",
        columns_per_node=int(max(1, sqrt(columns), min(columns / 3, 2 * sqrt(columns)))),
        bins=options.bins,
        seed=options.seed,
        jobs=options.jobs,
    )
    return grow_forest(dataset, settings)


def mistake_costs(dataset: Dataset, options: Options) -> Floats | None:
    """[actual, predicted], with class weights folded in, scaled so that a typical mistake costs 1."""
    target = dataset.schema.target
    costs = cost_matrix(target, options)
    if target.is_regression:
        return None
    costs = 1.0 - np.eye(target.outputs) if costs is None else costs
    totals = dataset.class_totals.astype(np.float64)
    if options.class_weight is not None:
        costs = costs * class_weights(target, options.class_weight, totals)[:, None]
    return costs / (np.average(costs.max(axis=1), weights=totals) or 1.0)


def _sample(dataset: Dataset, random: np.random.Generator) -> tuple[Dataset, NDArray[np.int64]]:
    most = min(
        _MOST_ROWS,
        _MOST_LOSSES // (len(dataset.schema.target.classes) or _NUMBERS),
        5 * _MOST_LOSSES // max(len(dataset.values), 1),
    )
    return balanced_sample(dataset, most, random)


def _donors(
    dataset: Dataset, costs: Floats | None, usual: int, random: np.random.Generator
) -> tuple[NDArray[np.int64], Floats]:
    count = min(max(usual, len(dataset) // 2), usual * len(dataset) // 200)  # fewer, from a small table
    oversampling = np.ones(len(dataset)) if costs is None else costs.max(axis=1)[dataset.target] + 1e-3
    return mixed_rows(dataset, oversampling, count, random)


def _training_set(
    dataset: Dataset, synthetic: Floats, weights: Floats, outputs: Floats, costs: Floats | None, price: float
) -> TrainingSet:
    numbers = None
    if costs is None:
        spread_out = np.linspace(outputs.min(), outputs.max(), _NUMBERS // 2)
        numbers = np.unique(
            [spread_out, np.quantile(outputs, (np.arange(len(spread_out)) + 0.5) / len(spread_out))]
        )
        loss = (outputs - numbers) ** 2
    else:
        loss = outputs @ costs
    loss *= weights[:, None]
    values = np.concatenate([dataset.values, synthetic], axis=1)
    return TrainingSet(
        dataset.schema, values, len(dataset), weights, outputs, loss, numbers, costs, (), price
    )


def _outputs(answers: NDArray[Any], costs: Floats | None) -> Floats:
    return answers[:, None] if costs is None else np.eye(len(costs))[answers]


def _variance(dataset: Dataset) -> float:
    mean = np.average(dataset.target, weights=dataset.weights)
    return float(np.average((dataset.target - mean) ** 2, weights=dataset.weights))
