"""Which algorithms a comparison runs, and with which options each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError, require_choice
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.resolve_options import NotApplicable, recipe_for
from ruletree.notices import inform
from ruletree.options import Options, algorithm_key

_BOOSTED, _BOOSTED_TREES = "c50-boosted", 10


def candidate_algorithms(
    dataset: Dataset, options: Options, named: Sequence[str], has_validation: bool
) -> tuple[dict[str, Options], list[str]]:
    """Each one's options, and those left out. One that is `named` and cannot run is refused instead."""
    named = list(dict.fromkeys(algorithm_key(part) for name in named for part in re.split("[,，、]", name)))
    shared, definitions = options.given(lambda each: each.algorithms), Options.definitions()
    running: dict[str, Options] = {}
    refusals: dict[str, NotApplicable] = {}
    offered: dict[str, list[str]] = {key: [] for key in shared}  # the candidates that each option went to
    for name in named or (*RECIPES, _BOOSTED):
        require_choice("algorithm to compare", name, (*RECIPES, _BOOSTED))
        recipe = RECIPES["c50" if name == _BOOSTED else name]
        own: dict[str, Any] = {
            key: value if recipe.name in definitions[key].algorithms else definitions[key].default
            for key, value in shared.items()
        }
        if recipe.name == "c50":
            own["trees"] = (options.trees or _BOOSTED_TREES) if name == _BOOSTED else None
        candidate = replace(options, algorithm=recipe.name, **own)
        for key in candidate.given().keys() & shared.keys():
            offered[key].append(name)
        try:
            votes = recipe_for(dataset.schema, candidate, len(dataset), has_validation).voting is not None
            if votes and options.simplify in ("exact", "unordered"):
                raise NotApplicable(f"{name} has no rules to simplify exactly", "Use simplify 'compact'.")
        except NotApplicable as error:
            refusals[name] = error
        else:
            running[name] = candidate
    if refusals and (named or not running):
        raise refusals.get("cart") or next(iter(refusals.values()))
    for option, takers in offered.items():
        if not running.keys() & takers:
            reason = f" {refusals[takers[0]]}" if takers else ""
            raise RuleTreeError(
                f"None of the algorithms compared takes the option {option} as it is given.{reason}"
            )
    if refusals:
        inform(f"Left out {', '.join(refusals)}: {next(iter(refusals.values())).reason}.")
    return running, list(refusals)
