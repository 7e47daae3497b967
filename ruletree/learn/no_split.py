"""Why a tree has no split, and what would help."""

from ruletree.learn.missing_indicators import informative_columns
from ruletree.learn.plan import Plan
from ruletree.learn.single_tree import Learned
from ruletree.learn.source import Source
from ruletree.learn.splitting.best_split import stop_reason
from ruletree.model.trace import Stop
from ruletree.text import listing


def explain_no_split(plan: Plan, source: Source, learned: Learned) -> str:
    return f"The tree has no split, so it gives every row the same answer. {_cause(plan, source, learned)}"


def _cause(plan: Plan, source: Source, learned: Learned) -> str:
    recipe, grown = plan.recipe, learned.unpruned
    stop = stop_reason(plan.params, grown.summaries[:1].dense()[0], 0)
    if stop == Stop.PURE:
        return "Every row has the same target. Add rows with other outcomes, or name another target."
    if stop == Stop.DEPTH:
        return "max_depth allows none. Raise it."
    if stop != Stop.NONE:
        return f"There are too few rows for two branches of {recipe.min_leaf:g}. Add rows, or lower min_leaf."
    informative = informative_columns(plan, source) if recipe.spread_missing and not recipe.guards else ()
    if names := listing([plan.schema.columns[column].name for column in informative]):
        return (
            f"The target depends on whether {names} is missing, which {recipe.name} does not ask. "
            "Name no algorithm, or turn guards on."
        )
    if len(grown.tree) == 1 and recipe.min_gain:
        return f"No column gains as much as min_gain, {recipe.min_gain:g}. Lower it."
    if len(grown.tree) == 1:
        return (
            "No column parts the rows well enough, in branches that are large enough. "
            "Add rows or other columns, or lower min_leaf."
        )
    best = f"the first was on {plan.schema.columns[grown.tree.column[0]].name!r}"
    if (
        not (plan.objective.is_regression or plan.objective.ranks)
        and len(set(grown.tree.rule_labels.tolist())) == 1
    ):
        cure = "objective to 'ranking'" if grown.summaries.width == 2 else "class_weight to 'balanced'"
        return (
            f"Pruning removed the splits ({best}), because the same class is the likeliest in every branch. "
            f"To find the rows at higher risk, set {cure}."
        )
    return (
        f"Pruning removed the splits ({best}), because they are unlikely to hold on new rows. "
        "Add rows, or set prune to 'none' to see them."
    )
