"""The ranking loss of the compact search: a rule answers with a probability, and pays a proper score.

The search is the one for numbers. Its answers are a few dozen levels of the positive class's probability.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.memory.source import MemorySource
from ruletree.learn.objective import row_weights
from ruletree.learn.resampling import balanced_sample, mixed_rows, unit_weights
from ruletree.learn.splitting.bins import edges_for
from ruletree.model.score_transforms import log_odds, logistic
from ruletree.model.tree import Tree
from ruletree.options import Options
from ruletree.rules.compact.distill import Ask, training_set_from_model
from ruletree.rules.compact.teacher import teach
from ruletree.rules.compact.training_set import TrainingSet
from ruletree.schema import Schema

_MOST_ROWS = 30_000
_MOST_CELLS = 50_000_000

# Learning from the truth
_LEVELS = 20
_BOOSTERS = 8
_SYNTHETIC_ROWS = 8_000
_SYNTHETIC_SHARE = 0.65  # of all the weight
_TEACHER_SHARE = (
    0.75  # the share of a real row's answer that is the teacher's, less the share that it explains
)
_LEAST_KEPT = 0.3  # the chance that the search sees a row of very low risk
_PRICE = 0.03  # in nats
_PRICE_SHARE = 0.002  # of the loss that the teacher saves
_VARIANCE = 0.05  # of a rule's log odds around the teacher's; more where events follow sharp rules
_OUT_OF_FOCUS = 0.1
_FEWEST_IN_FOCUS = 15

# Imitating
_IMITATION_LEVELS = 40
_CUTOFF_WEIGHT = 10.0  # as much as all other cut-offs within 5 of it in log odds
_IMITATION_PRICE_SHARE = 0.002  # of the loss that perfect imitation would save


@dataclass(frozen=True)
class Emphasis:
    """The part of a ranking that matters most. By default, all of it does, as in log loss."""

    power: float = 0  # of the beta family of losses (Buja, Stuetzle and Shen 2005); 1 is the Brier score
    hit_rate: float = 1  # the riskiest rows, up to this share of all
    precision: float = 0  # and as long as they have this event rate


def ranking_sample(dataset: Dataset, random: np.random.Generator) -> tuple[Dataset, NDArray[np.int64]]:
    """As many rows as the search takes, and their positions."""
    return balanced_sample(dataset, min(_MOST_ROWS, _MOST_CELLS // max(len(dataset.values), 1)), random)


def given_edges(dataset: Dataset, options: Options) -> dict[int, Floats]:
    """Where the option `bins` cuts each column."""
    if not options.bins:
        return {}
    source = MemorySource(dataset, row_weights(dataset, options), options.jobs)
    return edges_for(dataset.schema, source, RECIPES["cart"], options.bins)


def ranking_set_from_data(dataset: Dataset, options: Options) -> TrainingSet:
    """`ranking_set`, for rows as they were read."""
    random = np.random.default_rng(options.seed)
    sample = ranking_sample(as_evidence(dataset, options), random)[0]
    return ranking_set(sample, given_edges(dataset, options), Emphasis(), random, options.jobs)


def ranking_set(
    sample: Dataset,
    edges: dict[int, Floats],
    emphasis: Emphasis,
    random: np.random.Generator,
    jobs: int | None,
    effort: float = 1,
    price_share: float = _PRICE_SHARE,
) -> TrainingSet:
    """The true classes, softened by a teacher, and that teacher's scores on synthetic rows.

    With less `effort`, there are fewer of those and the teacher is smaller.
    """
    schema, real = sample.schema, len(sample)
    truth = (sample.target == schema.target.positive) * 1.0
    evidence = unit_weights(sample) * rarer_class_scale(replace(sample, weights=unit_weights(sample)))
    rate, totals = float(np.average(truth, weights=evidence)), np.bincount(sample.target, evidence, 2)
    count = round(effort * min(max(_SYNTHETIC_ROWS, real // 2), 20 * real))
    donors, synthetic_weights = mixed_rows(sample, 1 / np.sqrt(totals[sample.target]), count, random)
    boosters = ceil(effort * _BOOSTERS)
    teacher = teach(sample, evidence, donors, edges, boosters, random, jobs) if 0 < rate < 1 else None
    expected = np.full(real + count, rate) if teacher is None else teacher.expected

    # The more the teacher explains, the less of what it leaves is noise.
    residuals = truth - expected[:real]
    explained = 1 - np.average(residuals**2, weights=evidence) / (rate * (1 - rate) or 1)
    outputs = expected + np.append(
        (1 - np.clip(_TEACHER_SHARE - explained, 0.1, 1)) * residuals, np.zeros(count)
    )
    synthetic_weights *= evidence.mean()
    weights = np.append((1 - _SYNTHETIC_SHARE) * evidence, _SYNTHETIC_SHARE * synthetic_weights)

    # Most rows are of low risk and much alike, so a few can stand for them.
    chance = np.clip(expected / (rate or 1), _LEAST_KEPT, 1)
    chance[:real] = np.maximum(chance[:real], truth)
    rows = np.flatnonzero(random.random(len(chance)) < chance)
    real_rows, weights = int(np.searchsorted(rows, real)), (weights / chance)[rows]

    odds = log_odds(expected)
    levels = logistic(np.linspace(min(np.quantile(odds, 0.05), -1), max(odds.max(), 0), _LEVELS))
    cutoff_weights = _threshold_weights(levels, emphasis, expected[:real], truth, evidence)
    binned = None if teacher is None else teacher.binned(rows, weights, levels)
    values = np.zeros((len(sample.values), len(rows)))
    for position in (each.position for each in binned.binnings) if binned else ():
        values[position] = sample.values[position, np.append(np.arange(real), donors[position])[rows]]
    return TrainingSet(
        schema,
        values,
        real_rows,
        weights,
        outputs[rows, None],
        _losses(outputs[rows], weights, levels, cutoff_weights),
        levels,
        None,
        (),
        _PRICE + price_share * _reducible_loss(_losses(expected[rows], weights, levels, cutoff_weights)),
        keeps_thresholds=bool(edges),
        expected_scores=expected[rows],
        score_variance=_VARIANCE + max(explained, 0) / 2,
        binned=binned,
    )


def ranking_set_from_model(
    scored: Dataset,
    schema: Schema,
    ask: Ask,
    source_trees: Sequence[Tree],
    cutoff: float | None,
    options: Options,
) -> TrainingSet:
    """A model's own scores, which `scored` and `ask` give as numbers. `schema` has its two classes.

    With a `cutoff`, it matters most on which side of that a row falls.
    """
    trees = [
        replace(
            tree,
            schema=tree.schema.with_numeric_target(),
            stored_value=tree.value[:, schema.target.positive, None],
        )
        for tree in source_trees
    ]
    training = training_set_from_model(scored, ask, trees, replace(options, class_weight=None, costs=None))
    scores, half = training.outputs[:, 0], _IMITATION_LEVELS // 2
    # Half of the levels are even in log odds, and half lie where the rows do.
    odds = np.clip(log_odds(scores), -12, 12)
    even = np.linspace(odds.min() - 1, odds.max() + 1, half)
    levels = logistic(np.unique([even, np.quantile(odds, (np.arange(half) + 0.5) / half)]))
    cutoff_weights = np.diff(log_odds(levels))
    if cutoff is not None and 0 < cutoff < 1:
        step = min(cutoff, 1 - cutoff) / 20
        levels = np.union1d(levels[np.abs(levels - cutoff) > step], [cutoff - step, cutoff + step])
        cutoff_weights = np.diff(log_odds(levels))
        cutoff_weights[np.searchsorted(levels, cutoff) - 1] += _CUTOFF_WEIGHT
    loss = _losses(scores, training.weights, levels, cutoff_weights)
    price = _IMITATION_PRICE_SHARE * _reducible_loss(loss)
    return replace(training, schema=schema, loss=loss, numbers=levels, price=price, expected_scores=scores)


def _losses(outputs: Floats, weights: Floats, levels: Floats, cutoff_weights: Floats) -> Floats:
    """[row, level]. A proper score is a weighted sum of the mistakes' costs at each cut-off (Schervish 1989).

    The cut-offs lie between the levels, and `cutoff_weights` are their weights.
    """
    cutoffs, events = (levels[1:] + levels[:-1]) / 2, weights * outputs
    missed = np.append(np.cumsum((cutoff_weights * (1 - cutoffs))[::-1])[::-1], 0)
    return np.outer(events, missed) + np.outer(
        weights - events, np.append(0, np.cumsum(cutoff_weights * cutoffs))
    )


def _reducible_loss(loss: Floats) -> float:
    """What the best answer for each row saves over the best one for all."""
    return float(loss.sum(axis=0).min() - loss.min(axis=1).sum())


def _threshold_weights(
    levels: Floats, emphasis: Emphasis, scores: Floats, truth: Floats, weights: Floats
) -> Floats:
    """The weight of each cut-off between two levels. `scores` tell where the emphasised rows end."""
    cutoffs = (levels[1:] + levels[:-1]) / 2
    cutoff_weights = np.diff(log_odds(levels)) * (10 * cutoffs * (1 - cutoffs)) ** emphasis.power
    if emphasis.hit_rate == 1 and not emphasis.precision:
        return cutoff_weights
    order = np.argsort(-scores, kind="stable")
    flagged, caught = np.cumsum(weights[order]), np.cumsum((weights * truth)[order])
    qualifies = (flagged <= emphasis.hit_rate * flagged[-1]) & (caught >= emphasis.precision * flagged)
    last = order[np.flatnonzero(qualifies).max(initial=min(_FEWEST_IN_FOCUS, len(order) - 1))]
    return np.where(levels[1:] < scores[last], _OUT_OF_FOCUS, 1) * cutoff_weights


def as_evidence(dataset: Dataset, options: Options) -> Dataset:
    """The rows with the classes' weights too. A table of counts gets a row for each case, up to a limit.

    Otherwise a cell of a thousand cases would be one row's evidence, and held out only as a whole.
    """
    if dataset.weights is not None and _is_table_of_counts(dataset, dataset.weights):
        totals = dataset.class_totals[dataset.target]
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
    totals = dataset.class_totals
    rarer = np.where(totals > 0, totals, np.inf).argmin()
    return float(np.count_nonzero(dataset.weights[dataset.target == rarer]) / totals[rarer])
