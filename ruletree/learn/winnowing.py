"""C5.0's winnowing: a trial tree on half of the rows shows which columns to do without."""

from dataclasses import replace

import numpy as np

from ruletree.learn.grown import Grown, heaviest_children
from ruletree.learn.plan import Plan
from ruletree.learn.single_tree import learn_tree
from ruletree.learn.source import Source
from ruletree.learn.splitting.criteria import RELATIVE_TIE


def winnowed(plan: Plan, source: Source, seed: int, jobs: int | None) -> Plan:
    """The plan with only the columns that are worth testing."""
    if source.rows < 2:
        return plan
    half, other_half = source.hold_out(0.5, seed)
    # The trial trees are pruned by their own rows alone.
    prune = "error" if plan.recipe.prune in ("pre", "post") else plan.recipe.prune
    trial_recipe = replace(plan.recipe, prune=prune, prune_globally=False)

    def keeping(columns: set[int]) -> Plan:
        return replace(plan, priority=plan.priority[np.isin(plan.priority, list(columns))])

    def loss(grown: Grown) -> float:
        return float(other_half.node_losses(grown)[grown.tree.leaves, 1].sum())

    trial = learn_tree(replace(plan, recipe=trial_recipe), half, seed=seed, jobs=jobs)
    ever_split, before = set(trial.unpruned.tree.used_columns), loss(trial.grown)
    if not ever_split:  # too few rows to tell
        return plan
    harmful = {
        column
        for column in trial.grown.tree.used_columns
        if loss(_masked(trial.grown, column)) < before * (1 - RELATIVE_TIE)
    }
    if harmful and harmful < ever_split:
        without = keeping(ever_split - harmful)
        regrown = learn_tree(replace(without, recipe=trial_recipe), half, seed=seed, jobs=jobs).grown
        if loss(regrown) <= before * (1 + RELATIVE_TIE):
            return without
    return keeping(ever_split)


def _masked(grown: Grown, column: int) -> Grown:
    """As if the column were unknown: each of its tests gives way to its heaviest branch."""
    tree = grown.tree
    heaviest, stand_in = heaviest_children(tree.parent, tree.weight), np.arange(len(tree), dtype=np.int32)
    while (masked := tree.column[stand_in] == column).any():
        stand_in[masked] = heaviest[stand_in[masked]]
    return grown.with_stand_ins(stand_in, tree.column, grown.summaries)
