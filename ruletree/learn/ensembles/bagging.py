"""Bagging (Breiman 1996): trees grown on bootstrap samples, with their class shares or means averaged."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.learn.memory.source import MemorySource
from ruletree.learn.objective import row_weights
from ruletree.learn.plan import Plan
from ruletree.learn.resolve_options import recipe_for
from ruletree.learn.single_tree import learn_tree, plan_for
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.ensemble_kernels import binary_nodes
from ruletree.model.metrics import error_rate_or_rmse
from ruletree.model.trace import Bootstrap, TraceRequest
from ruletree.model.tree import Tree
from ruletree.notices import progress
from ruletree.options import Options
from ruletree.threads import map_threads


@dataclass(frozen=True, eq=False)
class Bagged:
    """A bagged ensemble with its out-of-bag predictions."""

    ensemble: Ensemble
    out_of_bag: NDArray[np.float64]  # (rows, outputs), by the trees that did not draw the row; else NaN
    bootstraps: tuple[Bootstrap, ...] = ()  # those that were recorded

    def out_of_bag_error(self, target: NDArray[Any], weights: NDArray[np.float64]) -> float | None:
        """The share of wrong answers, or the RMSE."""
        judged = ~np.isnan(self.out_of_bag[:, 0]) & (weights > 0)
        if not judged.any():
            return None
        is_regression = self.ensemble.schema.target.is_regression
        predicted = self.out_of_bag[:, 0] if is_regression else self.out_of_bag.argmax(axis=1)
        return error_rate_or_rmse(predicted[judged], target[judged], is_regression, weights[judged])


def grow_forest(dataset: Dataset, options: Options) -> Bagged:
    """A random forest under these options, whichever algorithm they name."""
    options = replace(options, algorithm="forest")
    source = MemorySource(dataset, row_weights(dataset, options), options.jobs)
    plan = plan_for(dataset.schema, source, recipe_for(dataset.schema, options, len(dataset)), options)
    return bag(plan, dataset, source, options.seed, options.jobs)


def bag(
    plan: Plan,
    dataset: Dataset,
    source: MemorySource,
    seed: int,
    jobs: int | None,
    request: TraceRequest | None = None,
) -> Bagged:
    count, weights, is_regression = plan.recipe.trees, source.weights, plan.objective.is_regression
    present, left_out = np.flatnonzero(weights), np.empty((count, len(dataset)), np.bool_)
    bootstraps: dict[int, Bootstrap] = {}

    with progress("Growing the trees", count) as advance:

        def grow_one(number: int) -> Tree:
            random = np.random.default_rng([seed, number])
            drawn = random.integers(len(present), size=len(present))
            draws = np.bincount(drawn if len(present) == len(dataset) else present[drawn], None, len(dataset))
            np.equal(draws, 0, out=left_out[number])
            sample = source.reweighted(draws * weights)
            recorded = request if request is not None and number < request.rounds else None
            learned = learn_tree(plan, sample, None, int(random.integers(2**31)), jobs, recorded)
            if learned.trace is not None:
                bootstraps[number] = Bootstrap(replace(learned.trace, training=sample.as_dataset()), drawn)
            advance(1)
            tree = learned.grown.tree
            if is_regression:
                tree = replace(tree, stored_value=tree.value / count)
            elif plan.recipe.majority_vote:
                tree = replace(tree, stored_value=np.eye(plan.schema.target.outputs)[tree.label])
            binary_nodes(tree, count)  # for the votes below, while other threads are busy in their kernels
            return tree

        trees = tuple(map_threads(grow_one, range(count), jobs))

    link = Link.IDENTITY if is_regression else Link.SHARE
    ensemble = Ensemble(plan.schema, trees, np.zeros(plan.schema.target.outputs), link)
    votes = left_out.sum(axis=0, dtype=np.uint16) / (count if is_regression else 1)
    out_of_bag = ensemble.scores(dataset.values, jobs, left_out)
    out_of_bag /= np.where(votes > 0, votes, np.nan)[:, None]
    return Bagged(ensemble, out_of_bag, tuple(bootstraps[number] for number in sorted(bootstraps)))
