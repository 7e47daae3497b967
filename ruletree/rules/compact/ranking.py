"""The ranking loss of the compact search: a rule answers with a probability, and pays its log loss.

The search is the one for numbers. Its answers are a few dozen levels of the positive class's probability.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.learn.ensembles.bagging import Bagged, grow_forest
from ruletree.learn.objective import row_weights
from ruletree.learn.resampling import balanced_sample, mixed_rows, unit_weights
from ruletree.learn.shrinkage import log_odds, logistic
from ruletree.model.tree import Tree
from ruletree.options import Options
from ruletree.rules.compact.distill import Ask, training_set_from_model
from ruletree.rules.compact.training_set import TrainingSet
from ruletree.schema import Schema, Target

Floats = NDArray[np.float64]

_LEVELS = 40
_MOST_ROWS = 30_000
_MOST_CELLS = 100_000_000
_PATH_TREES = 10

_TEACHER_TREES = 64
_TEACHER_LEAF = 0.3  # times the root of the rows
_SLOPE_PENALTY = 4.0  # draws the teacher's calibration towards leaving it as it is
_SYNTHETIC_ROWS = 6_000
_SYNTHETIC_SHARE = 0.4  # of all the weight
_DOUBT = 0.5  # the share of a real row's answer that is the teacher's, out of bag
_PRICE = 0.5  # in nats
_PRICE_SHARE = 0.001  # of the loss with no rule
_IMITATION_PRICE_SHARE = 0.002  # of the loss that perfect imitation would save


def ranking_set_from_data(dataset: Dataset, source_trees: Sequence[Tree], options: Options) -> TrainingSet:
    """The true classes, softened by a calibrated forest, and that forest's scores on synthetic rows."""
    random, schema = np.random.default_rng(options.seed), dataset.schema
    most = min(_MOST_ROWS, _MOST_CELLS // max(len(dataset.values), 1))
    sample = balanced_sample(as_evidence(dataset, options), most, random)[0]
    truth, weights = (sample.target == schema.target.positive) * 1.0, unit_weights(sample)
    totals = np.bincount(sample.target, weights, 2)
    rate = float(np.average(truth, weights=weights))
    teacher = _teacher(sample, options)

    def smoothed(shares: Floats) -> Floats:
        """A forest's share of 0 means only that the rate is low."""
        own = np.nan_to_num(shares[:, schema.target.positive], nan=rate)
        return log_odds(0.9 * own + 0.1 * rate) - log_odds(np.array(rate))

    evidence = weights * rarer_class_scale(replace(sample, weights=weights))
    slope, intercept = _platt_scaling(smoothed(teacher.out_of_bag), truth, evidence)

    def calibrated(shares: Floats) -> Floats:
        return logistic(slope * smoothed(shares) + intercept)

    count = min(max(_SYNTHETIC_ROWS, len(sample) // 2), 20 * len(sample))
    donors, synthetic_weights = mixed_rows(sample, 1 / np.sqrt(totals[sample.target]), count, random)
    synthetic = np.take_along_axis(sample.values, donors, axis=1)
    expected = np.append(
        calibrated(teacher.out_of_bag), calibrated(teacher.ensemble.outputs(synthetic, options.jobs))
    )
    outputs = expected.copy()
    outputs[: len(sample)] += (1 - _DOUBT) * (truth - expected[: len(sample)])
    all_weights = np.append(
        (1 - _SYNTHETIC_SHARE) * evidence, _SYNTHETIC_SHARE * synthetic_weights * evidence.mean()
    )
    trees = [
        *(_scoring(tree, tree.value[:, schema.target.positive]) for tree in source_trees),
        *(_scoring(tree, calibrated(tree.value)) for tree in teacher.ensemble.trees[:_PATH_TREES]),
    ]
    levels, loss = _log_losses(outputs, expected, all_weights)
    return TrainingSet(
        schema,
        np.concatenate([sample.values, synthetic], axis=1),
        len(sample),
        all_weights,
        outputs[:, None],
        loss,
        levels,
        None,
        trees,
        _PRICE + _PRICE_SHARE * float(loss.sum(axis=0).min()),
        keeps_thresholds=bool(options.bins),
        expected_scores=expected,
    )


def ranking_set_from_model(
    scored: Dataset, schema: Schema, ask: Ask, source_trees: Sequence[Tree], options: Options
) -> TrainingSet:
    """A model's own scores, which `scored` and `ask` give as numbers. `schema` has its two classes."""
    trees = [_scoring(tree, tree.value[:, schema.target.positive]) for tree in source_trees]
    training = training_set_from_model(scored, ask, trees, replace(options, class_weight=None, costs=None))
    scores, weights = training.outputs[:, 0], training.weights
    levels, loss = _log_losses(scores, scores, weights)
    at_stake = float(loss.sum(axis=0).min() - loss.min(axis=1).sum())
    return replace(
        training,
        schema=schema,
        loss=loss,
        numbers=levels,
        price=_IMITATION_PRICE_SHARE * at_stake,
        expected_scores=scores,
    )


def with_numeric_target(schema: Schema) -> Schema:
    return replace(schema, target=Target(schema.target.name))


def as_evidence(dataset: Dataset, options: Options) -> Dataset:
    """The rows with the classes' weights too. A table of counts gets a row for each case, up to a limit.

    Otherwise a cell of a thousand cases would be one row's evidence, and held out only as a whole.
    """
    if dataset.weights is not None and _is_table_of_counts(dataset, dataset.weights):
        totals = np.bincount(dataset.target, dataset.weights)[dataset.target]
        copies = np.ceil(dataset.weights * _MOST_ROWS / np.maximum(2 * totals, _MOST_ROWS)).astype(np.int64)
        shared = replace(dataset, weights=dataset.weights / np.maximum(copies, 1))
        dataset = shared.take(np.repeat(np.arange(len(dataset)), copies))
    return replace(dataset, weights=row_weights(dataset, options))


def _is_table_of_counts(dataset: Dataset, weights: Floats) -> bool:
    """Whole weights, no row twice, and many rows that differ only in their class."""
    if len(dataset) > _MOST_ROWS or (weights % 1).any() or not len(dataset.values):
        return False
    cells = np.unique(np.nan_to_num(dataset.values, nan=np.inf), axis=1, return_inverse=True)[1].ravel()
    return len(np.unique(2 * cells + dataset.target)) == len(dataset) and cells.max() < 0.8 * len(dataset)


def rarer_class_scale(dataset: Dataset) -> float:
    """What gives the lighter class's rows a mean weight of 1. The evidence lies in their number."""
    if dataset.weights is None:
        return 1.0
    totals = np.bincount(dataset.target, dataset.weights)
    rarer = np.where(totals > 0, totals, np.inf).argmin()
    return float(np.count_nonzero(dataset.weights[dataset.target == rarer]) / totals[rarer])


def _teacher(sample: Dataset, options: Options) -> Bagged:
    """A random forest with leaves that are large enough to estimate a low rate."""
    columns = len(sample.values)
    settings = Options(
        trees=_TEACHER_TREES if len(sample) < _MOST_ROWS // 2 else _TEACHER_TREES // 2,
        criterion="entropy",
        min_leaf=_TEACHER_LEAF * sqrt(len(sample)),
        columns_per_node=int(max(1, sqrt(columns), min(columns / 3, 2 * sqrt(columns)))),
        bins=options.bins,
        seed=options.seed,
        jobs=options.jobs,
    )
    return grow_forest(replace(sample, weights=unit_weights(sample)), settings)


def _platt_scaling(scores: Floats, truth: Floats, weights: Floats) -> tuple[float, float]:
    """A logistic regression's slope, not below 0, and its intercept; by Newton's method with short steps."""
    design, penalty = np.column_stack([scores, np.ones(len(scores))]), np.array([_SLOPE_PENALTY, 1e-6])
    start = np.array([1.0, log_odds(np.array(np.average(truth, weights=weights)))])
    found = start.copy()
    for _ in range(25):
        fitted = logistic(design @ found)
        gradient = design.T @ (weights * (truth - fitted)) - penalty * (found - start)
        step = np.linalg.solve(
            (design.T * weights * fitted * (1 - fitted)) @ design + np.diag(penalty), gradient
        )
        found += step / max(1.0, np.abs(step).max())
    return (float(found[0]), float(found[1])) if found[0] > 0 else (0.0, float(start[1]))


def _scoring(tree: Tree, scores: Floats) -> Tree:
    return replace(tree, schema=with_numeric_target(tree.schema), value=scores[:, None])


def _log_losses(outputs: Floats, expected: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The levels, and each row's loss at each. Half are even in log odds, and half lie where the rows do."""
    odds, half = np.clip(log_odds(expected), -12, 12), _LEVELS // 2
    even = np.linspace(odds.min() - 1, odds.max() + 1, half)
    levels = logistic(np.unique([even, np.quantile(odds, (np.arange(half) + 0.5) / half)]))
    events = weights * outputs
    return levels, -np.outer(events, np.log(levels)) - np.outer(weights - events, np.log1p(-levels))
