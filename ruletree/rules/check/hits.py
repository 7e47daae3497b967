"""How many rows of a table meet each rule, whatever the order of the rules."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import meeting
from ruletree.model.rule_list import RuleList
from ruletree.model.scorecard import Scorecard
from ruletree.model.tree import Tree


class RuleHits(NamedTuple):
    """By rule. The default rule's hits are the rows that meet no other."""

    hits: NDArray[np.int64]  # the rows that meet it
    unique_hits: NDArray[np.int64]  # those that meet no other rule
    decided: NDArray[np.int64]  # those that meet no earlier rule


def count_line_hits(card: Scorecard, values: NDArray[np.float64]) -> RuleHits:
    """Every line that a row meets counts, so all its hits are `decided`."""
    met = card.met(values)
    return RuleHits(met.sum(axis=1), met[:, met.sum(axis=0) == 1].sum(axis=1), met.sum(axis=1))


def count_hits(predictor: Tree | RuleList, values: NDArray[np.float64]) -> RuleHits:
    count, deciders = len(predictor.rule_labels), predictor.route(values)
    decided = np.bincount(deciders, minlength=count)
    if isinstance(predictor, Tree):
        return RuleHits(decided, decided, decided)
    hits, times_met = decided.copy(), np.zeros(values.shape[1], np.int32)
    for rule, conditions in enumerate(predictor.rule_conditions[:-1]):
        meets = meeting(conditions, values, predictor.schema)
        hits[rule] = np.count_nonzero(meets)
        times_met += meets
    return RuleHits(hits, np.bincount(deciders[times_met <= 1], minlength=count), decided)
