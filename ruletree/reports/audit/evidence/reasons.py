"""Reason codes for a few decisions."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ruletree.conditions import Condition
from ruletree.data.dataset import Dataset
from ruletree.learn.profile import score_output
from ruletree.model.fitted import Fitted
from ruletree.model.shapley import contributions
from ruletree.reports.audit.evidence.groups import bin_names
from ruletree.reports.audit.evidence.information import shown_bins
from ruletree.reports.audit.holdout import DataPart
from ruletree.rules.reasons import REASON_CODES, explain_rows

_CASES = 6
_SHARES_ABOVE = (0.002, 0.02, 0.05, 0.2, 0.5, 0.9)
_MOST_NAMED = 1_000


@dataclass(frozen=True)
class SampleDecision:
    """A sample decision: conditions that a row met, with nothing to say which row it was."""

    rule: int
    reasons: tuple[Condition, ...]


@dataclass(frozen=True)
class Contribution:
    column: str
    range: tuple[str, bool]  # that holds the row's value, as `bin_names` gives it
    amount: float


@dataclass(frozen=True)
class SampleScore:
    """An ensemble's answer for one row, and the columns with the largest Shapley values."""

    label: int | None
    score: float  # the number, the probability of the positive class or, of many, that of the answer
    contributions: tuple[Contribution, ...]


def sample_scores(fitted: Fitted, part: DataPart, withheld: Collection[str], seed: int) -> list[SampleScore]:
    """Rows from high to low in the order of their scores, or of many classes at random."""
    rows, output, answers = part.dataset, score_output(fitted), part.answers(fitted)
    chosen = np.random.default_rng(seed).choice(len(rows), min(_CASES, len(rows)), replace=False)
    if output is not None:
        places = np.unique((np.array(_SHARES_ABOVE) * len(rows)).astype(np.intp))
        chosen = np.argsort(-answers.outputs[:, output], kind="stable")[places]
    amounts, found = contributions(fitted, rows.take(chosen).values)[:, :-1], []
    for row, own in zip(chosen, amounts, strict=True):
        largest = [at for at in np.argsort(-np.abs(own), kind="stable")[:REASON_CODES] if own[at]]
        reasons = (
            _contribution(rows, fitted.predictor.used_columns[at], row, own[at], withheld) for at in largest
        )
        label = None if fitted.schema.target.is_regression else int(answers.labels[row])
        score = answers.outputs.item(row, (label or 0) if output is None else output)
        found.append(SampleScore(label, score, tuple(reasons)))
    return found


def _contribution(
    rows: Dataset, position: int, row: int, amount: float, withheld: Collection[str]
) -> Contribution:
    """The value is given by its decile or a common category, so that no row can be recognised."""
    column, values = rows.schema.columns[position], rows.values[position]
    bins = shown_bins(column, values, 0 if column.name in withheld else _MOST_NAMED)
    return Contribution(column.name, bin_names(column, bins)[bins.codes(values[[row]])[0]], float(amount))


def sample_cases(rules: Fitted, part: DataPart, seed: int) -> list[SampleDecision]:
    """One row from each of the largest rules."""
    deciders, generator = part.answers(rules).lines, np.random.default_rng(seed)
    sizes = np.bincount(deciders)
    largest = np.sort(np.argsort(-sizes, kind="stable")[: min(_CASES, np.count_nonzero(sizes))])
    chosen = part.dataset.take(
        np.array([generator.choice(np.flatnonzero(deciders == rule)) for rule in largest])
    )
    return [SampleDecision(each.rule_id, each.reason_codes) for each in explain_rows(rules, chosen.values)]
