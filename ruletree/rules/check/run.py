"""Checking a tree, a list of rules or a scorecard."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ruletree.data.encode import encode
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.monotone import require_one_score
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.scorecard import Scorecard
from ruletree.notices import progress, warn
from ruletree.options import Options
from ruletree.rules.boxes.examples import Row, example_row
from ruletree.rules.boxes.first_match import FirstMatchSearch
from ruletree.rules.boxes.regions import RuleBoxes, TooManyRegionsError
from ruletree.rules.boxes.space import Space
from ruletree.rules.check.anomalies import Anomalies
from ruletree.rules.check.findings import RuleFault
from ruletree.rules.check.hits import RuleHits, count_hits, count_line_hits
from ruletree.rules.check.monotonicity import MonotonicityBreaks, RuleScores, checked_directions, rule_scores
from ruletree.rules.check.scorecard import CardFaults
from ruletree.text import counted


@dataclass(frozen=True, eq=False)
class RuleCheck:
    fitted: Fitted
    faults: tuple[RuleFault, ...]  # in the order of their rules
    unsettled: tuple[int, ...]  # the rules about which a search gave up, so that they may have more faults
    any_row: Row  # values for the columns that an example leaves out
    directions: dict[str, int]  # the monotone columns
    scores: RuleScores | None
    hits: RuleHits | None


def check_rules(fitted: Fitted, options: Options, values: NDArray[np.float64] | None = None) -> RuleCheck:
    """Of `options` it reads `monotone`, `ordered` and `positive`. `values` are a table's, for the hits."""
    ruled, directions = fitted.ruled, checked_directions(fitted.schema, options)
    parts = ruled.written_parts if isinstance(ruled, RuleList) else ()
    boxes = RuleBoxes.of(ruled, Space([*ruled.rule_conditions, *parts]))
    if fitted.metadata.objective == "ranking" or fitted.schema.target.cutoff is not None:
        # The probabilities are part of the answer.
        answers = np.unique(np.c_[ruled.rule_values, ruled.rule_labels], axis=0, return_inverse=True)[1]
        boxes = RuleBoxes(boxes.space, boxes.boxes, answers.ravel().tolist(), boxes.disjoint)
    search = FirstMatchSearch(boxes, boxes.disjoint)
    anomalies, faults = Anomalies(ruled, boxes, search), list[RuleFault]()
    scores = rule_scores(fitted, options) if directions else None
    breaks = scores and MonotonicityBreaks(boxes, search, scores.values, directions, options)
    with progress("Checking", len(boxes.boxes)) as advance:
        for rule in range(len(boxes.boxes)):
            faults += anomalies.of_rule(rule)
            try:
                faults.extend(breaks.of_rule(rule) if breaks else ())
            except TooManyRegionsError:
                anomalies.unsettled.add(rule)
            advance(1)
    return RuleCheck(
        fitted,
        tuple(faults),
        tuple(sorted(anomalies.unsettled)),
        example_row(boxes.space, boxes.space.everything),
        directions,
        scores,
        None if values is None else count_hits(ruled, values),
    )


def _check_card(
    fitted: Fitted, card: Scorecard, options: Options, values: NDArray[np.float64] | None
) -> RuleCheck:
    if options.monotone:
        require_one_score(fitted.schema.target)
    directions, search = checked_directions(fitted.schema, options), CardFaults(card, options)
    faults = tuple(search.all(directions))
    points = np.array([line.points[0] for line in card.lines], np.float64)
    return RuleCheck(
        fitted,
        faults,
        tuple(sorted(search.unsettled)),
        example_row(search.space, search.space.everything),
        directions,
        RuleScores(points, search.positive) if directions else None,
        None if values is None else count_line_hits(card, values),
    )


def check_model(fitted: Fitted, table: Table | None, options: Options) -> RuleCheck:
    """`Model.check`."""
    for name in ("ordered", "positive") if not options.monotone else ():
        if getattr(options, name) is not None:
            raise RuleTreeError(f"In a check, {name} serves only monotone. Give that too, or leave it out.")
    if not fitted.predictor.has_rules and fitted.card is None:
        raise RuleTreeError(
            f"Nothing can be proved of an ensemble of {len(fitted.predictor.trees)} trees: check takes a "
            "tree, a list of rules or a scorecard. To look for breaks of monotonicity on a table's rows, "
            "audit it with --model and --monotone. For rules that can be checked, simplify it at the level "
            "'compact'."
        )
    values = None if table is None else encode(table, fitted.schema, fitted.predictor.used_columns)
    card = fitted.card
    found = (
        check_rules(fitted, options, values) if card is None else _check_card(fitted, card, options, values)
    )
    if found.unsettled:
        warn(f"The search gave up on {counted(len(found.unsettled), 'rule')}, so there may be more to find.")
    return found
