"""From the options to the recipe in force. An option that would have no effect is refused."""

from collections.abc import Iterable
from dataclasses import fields, replace
from math import ceil, isfinite, isqrt, log2, sqrt
from typing import Any

from ruletree import limits
from ruletree.data.names import find_name
from ruletree.errors import RuleTreeError
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.recipe import HAND_SIZED_ROWS, Recipe, Shape, Voting, as_taught
from ruletree.options import Options
from ruletree.schema import Schema

_CHARGING_LEAVES = ("cost-complexity", "pessimistic", "entropy")
_IN_BITS = ("entropy", "gain-ratio")
_PRUNED_ON_HELD_OUT_ROWS = ("pre", "post", "cost-complexity")
_RANKING_LEAF = 0.5  # times the root of the rows
# Each split copies the rows with missing values to every branch, so splits on noise multiply them.
_ROWS_TO_GUARD_SPREADING = 10_000
_RECIPE_FIELDS = {each.name for each in fields(Recipe)}


class NotApplicable(RuleTreeError):
    """This algorithm cannot run on this table with these options. Another one may."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason, advice)
        self.reason, self.advice = reason, advice

    def __str__(self) -> str:
        return f"{self.reason}. {self.advice}".rstrip()


def recipe_for(schema: Schema, options: Options, rows: int, has_validation: bool = False) -> Recipe:
    """The algorithm's recipe for this task, under `textbook` and then the explicit options."""
    ranks = options.objective == "ranking"
    default = "cart" if schema.target.is_regression or (ranks and options.subsets is None) else "c45"
    recipe = RECIPES[default if options.algorithm in (None, "auto") else str(options.algorithm)]
    _refuse_foreign_options(recipe, options)
    recipe = _for_task(recipe, schema)
    if ranks and recipe.voting is not Voting.ADABOOST:
        recipe = _for_ranking(recipe, options, rows)
    if options.textbook:
        recipe = as_taught(recipe, rows)
    recipe = replace(recipe, guards=_has_guards(options), **_recipe_settings(options))
    if (
        recipe.guards
        and rows >= _ROWS_TO_GUARD_SPREADING
        and any(each.has_missing for each in schema.columns)
    ):
        # Subtree raising needs them spread. C4.5 can afford that, for it stops where nothing is gained.
        spreads = recipe.spread_missing and recipe.prune == "error"
        recipe = replace(recipe, guards_spreading=spreads, spread_missing=spreads)
    if options.subsets is not None:
        shapes = (Shape.MERGED, Shape.MERGED_NEIGHBOURS) if options.subsets else (Shape.PER_VALUE,) * 2
        recipe = replace(recipe, categories=shapes[0], ranges=shapes[1])
    if recipe.name in options.definitions()["columns_per_node"].algorithms:
        recipe = replace(recipe, tried_columns=_columns_per_node(options.columns_per_node, schema))
    if recipe.criterion not in _IN_BITS:
        recipe = replace(recipe, penalise_thresholds=False)
    if recipe.criterion == "error":
        # Most cuts leave the error as it was. Taking those would peel a large table one row at a time.
        takes_any_cut = options.textbook and (rows <= HAND_SIZED_ROWS or recipe.max_depth is not None)
        recipe = replace(recipe, needs_gain=not takes_any_cut)
    if recipe.root is not None:
        recipe = replace(recipe, root=find_name(recipe.root, schema.positions, "What is learned from"))
    if recipe.alpha is not None and options.prune is None:
        recipe = replace(recipe, prune="cost-complexity")
    if recipe.voting is Voting.CONFIDENCE_BOOSTING and recipe.trees == 1:
        recipe = replace(recipe, voting=None)
    limits.require_at_most(limits.TREES, recipe.trees, "The option trees asks for {}", "Ask for fewer.")
    if recipe.voting is Voting.GRADIENT_BOOSTING:
        _refuse_for_residuals(recipe, options, schema)
    else:
        _refuse_criterion(recipe, schema)
    _refuse_gain_limits(recipe, options)
    _refuse_pruning(recipe, options, schema, has_validation or options.validation is not None)
    return recipe


def refuse_tree_options(options: Options, has_validation: bool) -> None:
    """For a scorecard, which grows no tree."""
    for name in options.given_for_trees + ["validation"] * has_validation:
        raise NotApplicable(
            f"A scorecard grows no tree, so the option {name} does not apply", "Leave it out."
        )
    if options.simplify not in (None, "none"):
        raise NotApplicable(
            "A scorecard is already short, so the option simplify does not apply",
            "Set max_conditions instead.",
        )
    if options.costs is not None:
        raise NotApplicable(
            "A scorecard learns probabilities, so the option costs does not apply",
            "Use class_weight or, with two classes, set cutoff to a false alarm's share of the two costs.",
        )


def with_algorithm(options: Options, algorithm: str) -> Options:
    """The options for an algorithm that was chosen for the user, and so keeps the default's guards."""
    return replace(options, algorithm=algorithm, guards=_has_guards(options) or None)


def _has_guards(options: Options) -> bool:
    is_default = options.algorithm in (None, "auto") and not options.textbook
    return is_default if options.guards is None else options.guards


def _recipe_settings(options: Options) -> dict[str, Any]:
    definitions = options.definitions()
    given = options.given(lambda each: each.sets or (each.sets is not None and each.name in _RECIPE_FIELDS))
    return {definitions[name].sets or name: value for name, value in given.items()}


def _any_of(names: Iterable[str]) -> str:
    *others, last = map(repr, names)
    return f"{', '.join(others)} or {last}" if others else last


def _refuse_foreign_options(recipe: Recipe, options: Options) -> None:
    for name, given in options.given(lambda each: each.algorithms).items():
        option = options.definitions()[name]
        # Turning off a step that the algorithm does not have changes nothing.
        if recipe.name not in option.algorithms and not (given is False is getattr(recipe, name, None)):
            raise NotApplicable(
                f"{recipe.name} {option.others}, so the option {name} does not apply",
                f"Leave it out, or use the algorithm {_any_of(option.algorithms)}.",
            )
    if options.costs is not None and recipe.voting in (Voting.BAGGING, Voting.ADABOOST):
        raise NotApplicable(
            f"{recipe.name} predicts the class with the most votes, so the option costs does not apply",
            "Use class_weight, or the algorithm 'c50' with trees.",
        )


def _for_task(recipe: Recipe, schema: Schema) -> Recipe:
    if not schema.target.is_regression:
        if recipe.voting is Voting.ADABOOST and recipe.max_depth is not None:
            # A tree is only better than chance at every class if it has leaves to spare for each.
            return replace(recipe, max_depth=recipe.max_depth + ceil(log2(len(schema.target.classes))))
        return recipe
    if recipe.regression_criterion is None:
        able = (name for name, each in RECIPES.items() if each.regression_criterion)
        raise NotApplicable(
            f"{recipe.name} predicts classes, and the target is a number",
            f"Use the algorithm {_any_of(able)}, or set the task to 'classification'.",
        )
    return replace(recipe, criterion=recipe.regression_criterion)


def _for_ranking(recipe: Recipe, options: Options, rows: int) -> Recipe:
    """Leaves large enough to estimate a rate, and pruning that does not count mistakes."""
    recipe = replace(recipe, min_leaf=max(recipe.min_leaf, round(_RANKING_LEAF * sqrt(rows))))
    if options.algorithm is None and recipe.name == "cart":
        recipe = replace(recipe, criterion="entropy")
    is_boosted = (options.trees or 1) > 1
    keeps_pruning = (
        recipe.voting in (Voting.BAGGING, Voting.GRADIENT_BOOSTING)
        or is_boosted
        or recipe.significance
        or recipe.mdl_while_growing
    )
    return recipe if keeps_pruning else replace(recipe, prune="cost-complexity", prune_globally=False)


def _refuse_criterion(recipe: Recipe, schema: Schema) -> None:
    criterion, is_regression = recipe.criterion, schema.target.is_regression
    if (criterion == "mse") != is_regression:
        wanted, actual = ("classes", "a number") if is_regression else ("a number", "a class")
        raise NotApplicable(f"The criterion {criterion!r} is for {wanted}, and the target is {actual}")
    if recipe.significance is not None:
        if criterion not in ("chi2", "mse"):
            raise NotApplicable(
                f"{recipe.name} compares p-values, and the criterion {criterion!r} has none",
                "Leave it out, or use another algorithm.",
            )
    elif recipe.categories is Shape.MERGED and criterion not in _IN_BITS:
        raise NotApplicable(
            f"{recipe.name} weighs subsets of categories in bits, which the criterion {criterion!r} is not",
            "Use 'entropy' or 'gain-ratio', or turn subsets off.",
        )


def _refuse_for_residuals(recipe: Recipe, options: Options, schema: Schema) -> None:
    if (classes := len(schema.target.classes)) not in (0, 2):
        raise NotApplicable(
            f"{recipe.name} predicts a number or two classes, and the target has {classes}",
            "Use the algorithm 'adaboost' or 'forest'.",
        )
    for name in ("criterion", "prune", "alpha", "costs"):
        if getattr(options, name) not in (None, "mse", "none"):
            raise NotApplicable(
                f"{recipe.name} fits unpruned trees to residuals, so the option {name} does not apply",
                "Leave it out.",
            )


def _refuse_gain_limits(recipe: Recipe, options: Options) -> None:
    if options.average_gain is not None and recipe.criterion != "gain-ratio":
        raise NotApplicable(
            f"The criterion {recipe.criterion!r} would not use average_gain", "Set criterion to 'gain-ratio'."
        )
    if options.min_gain is not None and recipe.significance is not None:
        raise NotApplicable(
            f"{recipe.name} compares p-values, so the option min_gain does not apply", "Use significance."
        )


def _refuse_pruning(recipe: Recipe, options: Options, schema: Schema, has_validation: bool) -> None:
    name, prune = recipe.name, recipe.prune
    if schema.target.is_regression and prune in ("error", "mdl", "pessimistic", "entropy"):
        raise NotApplicable(
            f"prune {prune!r} counts classes, and the target is a number",
            "Use 'cost-complexity', 'pre' or 'post'.",
        )
    counts_mistakes = prune == "error" or (prune == "mdl" and recipe.mdl_counts_errors)
    if options.objective == "ranking" and recipe.voting is None and counts_mistakes:
        raise NotApplicable(
            f"{name} with prune {prune!r} counts mistakes, and the objective 'ranking' judges probabilities",
            "Leave out prune, or set it to 'cost-complexity'.",
        )
    if recipe.voting is not None and (has_validation or prune in ("pre", "post")):
        raise NotApplicable(
            f"{name} weighs the rows anew for each of its trees, and prunes none of them on validation rows",
            "Leave out validation, and prune 'pre' or 'post'.",
        )
    if has_validation and prune not in _PRUNED_ON_HELD_OUT_ROWS:
        raise NotApplicable(
            f"{name} with prune {prune!r} would not use validation rows",
            "Set prune to 'pre', 'post' or 'cost-complexity'.",
        )
    if recipe.alpha is None and prune == "entropy":
        raise NotApplicable("prune 'entropy' needs the charge for a leaf", "Set alpha, such as 2.")
    if recipe.alpha is not None and prune not in _CHARGING_LEAVES:
        raise NotApplicable(
            f"prune {prune!r} would not use alpha", f"Set prune to {_any_of(_CHARGING_LEAVES)}."
        )
    if recipe.alpha is not None and has_validation:
        raise NotApplicable("With alpha given, no validation rows are needed to choose it", "Leave one out.")
    if options.pruning_confidence is not None and prune != "error":
        raise NotApplicable(
            f"{name} with prune {prune!r} would not use pruning_confidence", "Set prune to 'error'."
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
            raise NotApplicable(
                f"columns_per_node must be 'sqrt', 'log2', a share, or a count from 1 to {columns}, "
                f"not {given!r}"
            )
        count = int(number * columns + 1e-9 if is_share else number)
    return max(count, 1) if max(count, 1) < columns else None
