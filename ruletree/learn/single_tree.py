"""One tree from a source: plan, grow, prune, and settle where missing values go."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.errors import RuleTreeError, suggestion
from ruletree.learn.grower import grow
from ruletree.learn.grown import Grown, without_empty_branches
from ruletree.learn.objective import Objective, cost_matrix
from ruletree.learn.plan import Plan, make_plan
from ruletree.learn.pruning.context import Context, Pruner
from ruletree.learn.pruning.cost_complexity import prune_by_cost_complexity
from ruletree.learn.pruning.error import prune_by_error
from ruletree.learn.pruning.leaf_charge import prune_by_entropy, prune_by_pessimistic_error
from ruletree.learn.pruning.mdl import prune_by_mdl
from ruletree.learn.pruning.public_bounds import PublicBounds
from ruletree.learn.pruning.validation import post_prune, pre_prune, split_helps
from ruletree.learn.recipe import Recipe
from ruletree.learn.recorder import Recorder
from ruletree.learn.source import Source
from ruletree.learn.splitting.bins import edges_for
from ruletree.model.trace import Pruning, Trace, TraceRequest
from ruletree.options import Options
from ruletree.schema import Schema

PRUNERS: dict[str, Pruner] = {
    "none": lambda grown, context: (grown, Pruning("none")),
    "pre": pre_prune,
    "post": post_prune,
    "error": prune_by_error,
    "cost-complexity": prune_by_cost_complexity,
    "mdl": prune_by_mdl,
    "pessimistic": prune_by_pessimistic_error,
    "entropy": prune_by_entropy,
}

# These count rows, and would cut a split that only lowers the cost. So costs weigh the rows, as in C5.0.
_BLIND_TO_COSTS = ("error", "mdl", "pessimistic", "entropy")
_LEAST_RELATIVE_COST = 1e-6


@dataclass(frozen=True, eq=False)
class Learned:
    """A learned tree before and after pruning, with the record of both steps."""

    grown: Grown
    unpruned: Grown
    pruning: Pruning
    trace: Trace | None


def plan_for(schema: Schema, source: Source, recipe: Recipe, options: Options) -> Plan:
    classes = np.arange(len(schema.target.classes))
    class_order = source.classes_as_seen() if recipe.first_seen_class_wins and len(classes) else classes
    for name in options.priority:
        if name not in schema.positions:
            raise RuleTreeError(
                f"priority names {name!r}, which is not learned from. {suggestion(name, schema.positions)}"
            )
    first = [schema.positions[name] for name in options.priority]
    priority = np.array(list(dict.fromkeys([*first, *range(len(schema.columns))])), np.int64)
    ranks = options.objective == "ranking" and recipe.voting is None  # votes make an ensemble's score
    objective = Objective(class_order, cost_matrix(schema.target, options), ranks)
    edges = edges_for(schema, source, recipe, options.bins)
    return make_plan(schema, recipe, objective, source, priority, edges)


def learn_tree(
    plan: Plan,
    training: Source,
    validation: Source | None = None,
    seed: int = 0,
    jobs: int | None = None,
    request: TraceRequest | None = None,
) -> Learned:
    asked, factors = plan.objective, None
    if asked.costs is not None and plan.recipe.prune in _BLIND_TO_COSTS:
        plan, factors = with_costs_as_weights(plan)
        training = training.with_class_weights(factors)
        plan = replace(plan, class_factors=plan.class_factors * factors)
    recipe, recorder = plan.recipe, Recorder(request)
    bounds = PublicBounds(plan, training) if recipe.mdl_while_growing and recipe.prune == "mdl" else None
    context = Context(plan, training, validation, seed, jobs, recording=request is not None)
    judge = partial(split_helps, context=context) if recipe.prune == "pre" else None
    grown = grow(training, plan, seed, recorder, bounds, judge)
    final, pruning = PRUNERS[recipe.prune](replace(grown, node_ids=np.arange(len(grown.tree))), context)
    if bounds:
        savings = {"grown": len(grown.tree), "unsplit": bounds.unsplit}
        pruning = replace(pruning, details={**pruning.details, **savings})
    if not recipe.keep_empty_branches:
        final = without_empty_branches(final)
    if asked.ranks:
        final = final.with_shrunk_shares()
    if recipe.spread_missing and any(column.has_missing for column in final.tree.used_fields):
        final = final.with_missing_children(training.missing_children(final))
    if factors is not None:  # the shares of the classes are those of the rows again
        all_nodes = np.ones(len(final.tree), np.bool_)
        plain = replace(final.summaries, numbers=final.summaries.numbers / factors[final.summaries.columns])
        final = replace(final, objective=asked).rearranged(all_nodes, plain)
    if request is None:
        return Learned(final, grown, pruning, None)
    settings: dict[str, Any] = {**asdict(recipe), "costs_reweight": factors is not None}
    trace = Trace(
        recipe.name,
        recipe.criterion,
        settings,
        tuple(plan.priority.tolist()),
        tuple(plan.objective.class_order.tolist()),
        plan.edges,
        recorder.nodes(grown),
        grown.tree,
        pruning,
        final.tree,
        final.node_ids,
    )
    return Learned(final, grown, pruning, trace)


def with_costs_as_weights(plan: Plan) -> tuple[Plan, NDArray[np.float64]]:
    """Each class's weight, by the mean cost of missing it, and the plan under which answers stay the same."""
    costs = plan.objective.cost_table
    missing = costs.sum(axis=1) / max(len(costs) - 1, 1)
    missing = np.maximum(missing, _LEAST_RELATIVE_COST * missing.max()) if missing.any() else missing + 1
    objective = replace(plan.objective, costs=costs / missing[:, None])
    recipe = replace(plan.recipe, prune_globally=False)  # its allowance is in errors
    return replace(plan, objective=objective, recipe=recipe), missing / np.exp(np.log(missing).mean())
