"""Reason codes for a few decisions."""

from dataclasses import dataclass

import numpy as np

from ruletree.conditions import Condition
from ruletree.model.fitted import Fitted
from ruletree.reports.audit.holdout import DataPart
from ruletree.rules.reasons import explain_rows

_CASES = 6


@dataclass(frozen=True)
class SampleDecision:
    """A sample decision: conditions that a row met, with nothing to say which row it was."""

    rule: int
    reasons: tuple[Condition, ...]


def sample_cases(rules: Fitted, part: DataPart, seed: int) -> list[SampleDecision]:
    """One row from each of the largest rules."""
    deciders, generator = part.answers(rules).lines, np.random.default_rng(seed)
    sizes = np.bincount(deciders)
    largest = np.sort(np.argsort(-sizes, kind="stable")[: min(_CASES, np.count_nonzero(sizes))])
    chosen = part.dataset.take(
        np.array([generator.choice(np.flatnonzero(deciders == rule)) for rule in largest])
    )
    return [SampleDecision(each.rule_id, each.reason_codes) for each in explain_rows(rules, chosen.values)]
