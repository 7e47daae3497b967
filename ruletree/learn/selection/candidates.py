"""Which algorithms a comparison runs, and with which options each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError, require_choice
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.resolve_options import OWN_OPTIONS, recipe_for
from ruletree.notices import inform
from ruletree.options import Options

_BOOSTED, _BOOSTED_TREES = "c50-boosted", 10


def candidate_algorithms(
    dataset: Dataset, options: Options, named: Sequence[str], has_validation: bool
) -> tuple[dict[str, Options], list[str]]:
    """Each one's options, and those left out. One that is `named` and cannot run is refused instead."""
    named = list(dict.fromkeys(part.strip().lower() for name in named for part in name.split(",")))
    shared = {name: value for name, value in options.given().items() if name in OWN_OPTIONS}
    running, refusals, taken = {}, {}, set()
    for name in named or (*RECIPES, _BOOSTED):
        require_choice("algorithm to compare", name, (*RECIPES, _BOOSTED))
        recipe = RECIPES["c50" if name == _BOOSTED else name]
        own: dict[str, Any] = {
            key: shared.get(key) if key in recipe.own_options else None for key in OWN_OPTIONS
        }
        if recipe.name == "c50":
            own["trees"] = (options.trees or _BOOSTED_TREES) if name == _BOOSTED else None
        candidate = replace(options, algorithm=recipe.name, **own)
        try:
            votes = recipe_for(dataset.schema, candidate, len(dataset), has_validation).voting is not None
            if votes and options.simplify in ("exact", "unordered"):
                raise RuleTreeError(f"{name} has no rules to simplify exactly. Use simplify 'compact'.")
        except RuleTreeError as error:
            refusals[name] = error
        else:
            running[name] = candidate
            taken |= {key for key, value in own.items() if value is not None}
    if refusals and (named or not running):
        raise refusals.get("cart") or next(iter(refusals.values()))
    for option in shared.keys() - taken:
        reason = next((f" {error}" for error in refusals.values() if option in str(error)), "")
        raise RuleTreeError(
            f"None of the algorithms compared takes the option {option} as it is given.{reason}"
        )
    if refusals:
        reason = str(next(iter(refusals.values()))).partition(". ")[0].rstrip(".")
        inform(f"Left out {', '.join(refusals)}: {reason}.")
    return running, list(refusals)
