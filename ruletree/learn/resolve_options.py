"""From the options to the recipe in force. An option that would have no effect is refused."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, isfinite, isqrt, log2
from typing import Any

from ruletree import limits
from ruletree.errors import RuleTreeError
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.recipe import Recipe, Shape, Voting, as_taught
from ruletree.options import Options
from ruletree.schema import Schema

_DIRECT_OPTIONS = ("criterion", "prune", "max_depth", "min_leaf", "trees", "winnow", "significance")
_IN_BITS = ("entropy", "gain-ratio")
_PRUNED_ON_HELD_OUT_ROWS = ("pre", "post", "cost-complexity")

# Options that only some algorithms take, and what the others lack.
OWN_OPTIONS = {
    "trees": "grows one tree",
    "columns_per_node": "tries every column at every node",
    "subsets": "has its own way to split categories",
    "winnow": "does not winnow columns",
    "significance": "makes no significance tests",
}


def recipe_for(schema: Schema, options: Options, rows: int, has_validation: bool = False) -> Recipe:
    """The algorithm's recipe for this task, under `textbook` and then the explicit options."""
    default = "cart" if schema.target.is_regression else "c45"
    recipe = RECIPES[default if options.algorithm in (None, "auto") else str(options.algorithm)]
    _refuse_foreign_options(recipe, options)
    recipe = _for_task(recipe, schema)
    if options.textbook:
        recipe = as_taught(recipe, rows)
    given = options.given()
    recipe = replace(recipe, **{name: given[name] for name in _DIRECT_OPTIONS if name in given})
    if options.pruning_confidence is not None:
        recipe = replace(recipe, confidence=options.pruning_confidence)
    if options.subsets is not None:
        shapes = (Shape.MERGED, Shape.MERGED_NEIGHBOURS) if options.subsets else (Shape.PER_VALUE,) * 2
        recipe = replace(recipe, categories=shapes[0], ranges=shapes[1])
    if "columns_per_node" in recipe.own_options:
        recipe = replace(recipe, tried_columns=_columns_per_node(options.columns_per_node, schema))
    if recipe.criterion not in _IN_BITS:
        recipe = replace(recipe, penalise_thresholds=False)
    if recipe.voting is Voting.CONFIDENCE_BOOSTING and recipe.trees == 1:
        recipe = replace(recipe, voting=None)
    limits.require_at_most(limits.TREES, recipe.trees, "The option trees asks for {}", "Ask for fewer.")
    _refuse_criterion(recipe, schema)
    _refuse_pruning(recipe, options, schema, has_validation or options.validation is not None)
    return recipe


def _takers(takes: Callable[[Recipe], object]) -> str:
    *others, last = (repr(name) for name, recipe in RECIPES.items() if takes(recipe))
    return f"{', '.join(others)} or {last}" if others else last


def _refuse_foreign_options(recipe: Recipe, options: Options) -> None:
    for name in OWN_OPTIONS:
        given = getattr(options, name)
        if given is None or name in recipe.own_options or (name == "winnow" and not given):
            continue
        takers = _takers(lambda each: name in each.own_options)  # noqa: B023
        raise RuleTreeError(
            f"{recipe.name} {OWN_OPTIONS[name]}, so the option {name} does not apply. "
            f"Leave it out, or use the algorithm {takers}."
        )
    if options.costs is not None and recipe.voting in (Voting.BAGGING, Voting.ADABOOST):
        raise RuleTreeError(
            f"{recipe.name} predicts the class with the most votes, so the option costs does not apply. "
            "Use class_weight, or the algorithm 'c50' with trees."
        )


def _for_task(recipe: Recipe, schema: Schema) -> Recipe:
    if not schema.target.is_regression:
        if recipe.voting is Voting.ADABOOST and recipe.max_depth is not None:
            # A tree is only better than chance at every class if it has leaves to spare for each.
            return replace(recipe, max_depth=recipe.max_depth + ceil(log2(len(schema.target.classes))))
        return recipe
    if recipe.regression_criterion is None:
        raise RuleTreeError(
            f"{recipe.name} predicts classes, and the target is a number. Use the algorithm "
            f"{_takers(lambda each: each.regression_criterion)}, or set the task to 'classification'."
        )
    return replace(recipe, criterion=recipe.regression_criterion)


def _refuse_criterion(recipe: Recipe, schema: Schema) -> None:
    criterion, is_regression = recipe.criterion, schema.target.is_regression
    if (criterion == "mse") != is_regression:
        wanted, actual = ("classes", "a number") if is_regression else ("a number", "a class")
        raise RuleTreeError(f"The criterion {criterion!r} is for {wanted}, and the target is {actual}.")
    if recipe.significance is not None:
        if criterion not in ("chi2", "mse"):
            raise RuleTreeError(
                f"{recipe.name} compares p-values, and the criterion {criterion!r} has none. "
                "Leave it out, or use another algorithm."
            )
    elif recipe.categories is Shape.MERGED and criterion not in _IN_BITS:
        raise RuleTreeError(
            f"{recipe.name} weighs subsets of categories in bits, which the criterion {criterion!r} is not. "
            "Use 'entropy' or 'gain-ratio', or turn subsets off."
        )


def _refuse_pruning(recipe: Recipe, options: Options, schema: Schema, has_validation: bool) -> None:
    name, prune = recipe.name, recipe.prune
    if schema.target.is_regression and prune in ("error", "mdl"):
        raise RuleTreeError(
            f"prune {prune!r} counts classes, and the target is a number. "
            "Use 'cost-complexity', 'pre' or 'post'."
        )
    if recipe.voting is not None and (has_validation or prune in ("pre", "post")):
        raise RuleTreeError(
            f"{name} weighs the rows anew for each of its trees, and prunes none of them on validation rows. "
            "Leave out validation, and prune 'pre' or 'post'."
        )
    if has_validation and prune not in _PRUNED_ON_HELD_OUT_ROWS:
        raise RuleTreeError(
            f"{name} with prune {prune!r} would not use validation rows. "
            "Set prune to 'pre', 'post' or 'cost-complexity'."
        )
    if options.pruning_confidence is not None and prune != "error":
        raise RuleTreeError(
            f"{name} with prune {prune!r} would not use pruning_confidence. Set prune to 'error'."
        )


def _columns_per_node(given: Any, schema: Schema) -> int | None:
    """None for all. The defaults are Breiman's: the square root for classes, and a third for a number."""
    columns = len(schema.columns)
    named = {"sqrt": isqrt(columns), "log2": columns.bit_length() - 1, "all": columns}
    if given is None:
        count = columns // 3 if schema.target.is_regression else named["sqrt"]
    elif (text := str(given).strip().lower()) in named:
        count = named[text]
    else:
        try:
            number = float(text)
        except ValueError:
            number = 0.0
        is_share = 0 < number <= 1 and not text.isdecimal()  # as in scikit-learn, 1.0 is all and 1 is one
        if not is_share and not (isfinite(number) and number.is_integer() and 1 <= number <= columns):
            raise RuleTreeError(
                f"columns_per_node must be 'sqrt', 'log2', a share, or a count from 1 to {columns}, "
                f"not {given!r}."
            )
        count = int(number * columns + 1e-9 if is_share else number)
    return max(count, 1) if max(count, 1) < columns else None
