"""All that a model says of a row, and which columns of a query's result say the same."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.errors import RuleTreeError
from ruletree.export.sql.outputs import PREDICTION, RULE_ID, probability_names, score_name, total_names
from ruletree.model.fitted import Fitted
from ruletree.notices import warn
from ruletree.verification.result import answers

_SCORE_NAMES = ("probability", "score")
_KEPT_BYTES = 50  # an engine may cut a longer name short


def model_outputs(fitted: Fitted, values: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    """Each row's prediction, rule, probabilities and points, by the names that the SQL gives them."""
    found = {PREDICTION: answers(fitted, values)}
    if fitted.predictor.has_rules:
        found[RULE_ID] = fitted.predictor.route(values) + 1
    if names := probability_names(fitted):
        found |= dict(zip(names, fitted.outputs(values).T, strict=True))
    if fitted.card is not None:
        found |= dict(zip(total_names(fitted), fitted.card.totals(values).T, strict=True))
    return found


def rule_outputs(fitted: Fitted) -> dict[str, list[Any]]:
    """As `model_outputs`, but for each rule. Its id comes first."""
    rules = fitted.rules
    found: dict[str, list[Any]] = {RULE_ID: [rule.id for rule in rules]}
    found[PREDICTION] = [rule.prediction for rule in rules]
    shares = enumerate(probability_names(fitted))
    return found | {name: [rule.distribution[at] for rule in rules] for at, name in shares}


def output_places(fitted: Fitted, returned: Sequence[str], table_names: Sequence[str]) -> dict[str, int]:
    """The position among the `returned` columns of each of `model_outputs` that is there."""
    spare, added = [name.lower() for name in table_names], {}
    for index, name in enumerate(returned):
        if name.lower() in spare:
            spare.remove(name.lower())
        else:
            added[index] = name
    places: dict[str, int] = {}
    wanted = [PREDICTION, *[RULE_ID] * fitted.predictor.has_rules, *probability_names(fitted)]
    wanted += total_names(fitted)
    for matches in (_is_renumbered, str.__eq__, _is_alike):
        for output in (each for each in wanted if each not in places):
            others = set(wanted) - {output}
            found = [at for at, name in added.items() if name not in others and matches(name, output)]
            if found:
                del added[places.setdefault(output, found[-1])]
    if (score := score_name(fitted)) is not None and score not in places:
        # Alone beside the probabilities of no class, `score` may as well be the prediction's own name.
        scores = [at for at, name in added.items() if name.lower() in _SCORE_NAMES]
        if scores and (PREDICTION in places or len(added) > 1 or added[scores[-1]].lower() != "score"):
            del added[places.setdefault(score, scores[-1])]
    unknown = {at: name for at, name in added.items() if re.match("probability_|rule_id", name, re.I)}
    if PREDICTION not in places:
        rest = [at for at in added if at not in unknown]
        named = [at for at, name in enumerate(returned) if name.lower() == PREDICTION]
        if len(rest) == 1 or named:
            places[PREDICTION] = rest[0] if len(rest) == 1 else named[-1]
    if not places:
        raise RuleTreeError(
            "The query returns no column 'prediction'. Give its answer that name. "
            "To check a view that is in the database, use --view."
        )
    for name in unknown.values():
        warn(f"The column {name!r} is not checked: the model has no such output.")
    return {output: places[output] for output in wanted if output in places}


def _is_renumbered(name: str, output: str) -> bool:
    """As the export renames an output whose name the table has."""
    return bool(re.fullmatch(rf"{re.escape(output)}_\d", name))


def _is_alike(name: str, output: str) -> bool:
    if len(output.encode()) > _KEPT_BYTES:
        return name.lower().encode()[: _KEPT_BYTES - 3] == output.lower().encode()[: _KEPT_BYTES - 3]
    return name.lower() == output.lower() or _is_renumbered(name.lower(), output.lower())


def passed_through(fitted: Fitted, returned: Sequence[str]) -> list[str]:
    """Of a view's columns, those that are taken to be its table's: all that stand before its outputs."""
    own = re.compile(r"(prediction|rule_id)(_\d+)?|probability(_.*)?|points(_.*)?", re.I | re.S)
    start = len(returned) - 1
    while start > 0 and own.fullmatch(returned[start - 1]):
        start -= 1
    inputs = {name.lower() for name in fitted.schema.positions}
    return [
        name
        for at, name in enumerate(returned)
        if name.lower() in inputs
        or (at < start and not re.fullmatch("prediction|probability_.*", name, re.I))
    ]


def every_output(fitted: Fitted) -> dict[str, Any]:
    """The options with which the SQL gives all that the model says of a row."""
    return {"rule_id": fitted.predictor.has_rules, "probabilities": not fitted.schema.target.is_regression}
