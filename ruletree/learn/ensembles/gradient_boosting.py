"""Gradient boosting (Friedman 2001): each regression tree fits the residuals of those before it.

A number is learned by squared error. Two classes are learned by log loss, as the log odds of the second, and
each leaf then takes one Newton step.
"""

from dataclasses import replace
from math import log
from typing import Any

import numpy as np

from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.grown import Grown
from ruletree.learn.memory.source import MemorySource
from ruletree.learn.objective import Objective
from ruletree.learn.plan import Plan, make_plan
from ruletree.learn.single_tree import learn_tree
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.trace import Stage, TraceRequest
from ruletree.model.tree import Tree
from ruletree.notices import progress
from ruletree.schema import Schema

_LEAST_SHARE = 1e-12
_ROUNDING = 1e-14


def boost_gradients(
    plan: Plan,
    dataset: Dataset,
    source: MemorySource,
    seed: int,
    jobs: int | None,
    request: TraceRequest | None,
) -> tuple[Ensemble, tuple[Stage, ...]]:
    """It stops early if nothing is left to fit."""
    schema, recipe, weights, target = plan.schema, plan.recipe, source.weights, dataset.target
    is_regression, present = schema.target.is_regression, weights > 0
    numeric = schema.with_numeric_target()
    plan = make_plan(numeric, recipe, Objective(np.empty(0, np.int64)), source, plan.priority, plan.edges)
    start = float(np.average(target, weights=weights))
    if not is_regression:
        start = log(max(start, _LEAST_SHARE) / max(1 - start, _LEAST_SHARE))
    elif recipe.starts_from_zero:
        start = 0.0
    scores, noise = np.full(len(dataset), start), _ROUNDING * np.abs(target).max()
    trees: list[Tree] = []
    stages = []
    with progress("Boosting", recipe.trees) as advance:
        for number in range(recipe.trees):
            expected = scores if is_regression else (1 + np.tanh(scores / 2)) / 2
            residuals = target - expected
            if trees and np.abs(residuals).max(where=present, initial=0.0) <= noise:
                break
            rows = source.with_targets(numeric, residuals)
            recorded = request if request is not None and number < request.rounds else None
            learned = learn_tree(plan, rows, None, seed, jobs, recorded)
            tree = learned.grown.tree
            leaves, steps = tree.leaves[tree.route(dataset.values, jobs)], tree.value[:, 0]
            steps = np.where(np.abs(steps) > noise, steps, 0.0)
            if not is_regression:
                curvatures: Any = np.bincount(leaves, weights * expected * (1 - expected), len(tree))
                steps = _newton_steps(learned.grown, curvatures, recipe.ridge)
            scores = scores + (recipe.learning_rate * steps)[leaves]
            trees.append(_as_member(tree, schema, recipe.learning_rate * steps))
            if learned.trace is not None:
                stages.append(
                    Stage(replace(learned.trace, training=rows.as_dataset()), steps, scores[present])
                )
            advance(1)
    base, link = ([start], Link.IDENTITY) if is_regression else ([0.0, start], Link.SOFTMAX)
    return Ensemble(schema, tuple(trees), np.array(base), link), tuple(stages)


def _newton_steps(grown: Grown, at_leaves: Floats, ridge: float) -> Floats:
    """Per node, its rows' residuals over their curvature, p(1 - p). `at_leaves` sums that for each leaf."""
    tree = grown.tree
    curvatures = grown.over_leaves(at_leaves)
    curvatures[tree.leaves] = at_leaves[tree.leaves]  # a running sum loses a leaf that is nearly certain
    return tree.weight * tree.value[:, 0] / np.maximum(curvatures + ridge, _LEAST_SHARE)


def _as_member(tree: Tree, schema: Schema, values: Floats) -> Tree:
    if schema.target.is_regression:
        return replace(tree, schema=schema, stored_value=values[:, None])
    value = np.column_stack([np.zeros(len(values)), values])
    return replace(tree, schema=schema, stored_value=value, label=(values > 0).astype(np.int32))
