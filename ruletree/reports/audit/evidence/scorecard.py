"""What an audit finds out about a scorecard's lines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

import numpy as np

from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.model.scorecard import Scorecard
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING, DataPart
from ruletree.reports.statistics.metrics import Estimate, estimates
from ruletree.rules.points_lost import Reasons, distinct_reasons

_SHARES_OF_CASES = (1.0, 0.9, 0.75, 0.5, 0.25)  # quantiles of the score


class SampleCase(NamedTuple):
    """A row, with nothing to say which it was."""

    totals: list[int]
    answer: float  # the number, or the class's position
    reasons: Reasons


@dataclass(frozen=True, eq=False)
class LineEvidence:
    card: Scorecard
    stats: Mapping[str, RuleStats]  # by part
    cases: Sequence[SampleCase]

    @staticmethod
    def of(fitted: Fitted, parts: Sequence[DataPart]) -> LineEvidence | None:
        """A card's own counts stand in for training rows that are not at hand."""
        if (card := fitted.card) is None:
            return None
        stats = {TRAINING: fitted.line_stats}
        for part in parts:
            exact = part.all_rows and part.all_rows.measured(fitted).line_stats
            stats[part.name] = exact or card.measured(part.dataset)
        known = {name: each for name, each in stats.items() if each is not None}
        return LineEvidence(card, known, _sample_cases(fitted, card, parts[-1]))

    def rows(self, part: str) -> list[int]:
        """Per line, and last of the whole part."""
        return self.stats[part].counts.sum(axis=1).tolist()

    @property
    def counted_classes(self) -> list[int]:
        """Per line, the class whose share judges it: the positive one, or the one that it gives most."""
        positive, outputs = self.card.ensemble.schema.target.positive, self.card.outputs
        favoured = [outputs[int(np.argmax(line.points))] for line in self.card.lines]
        return favoured if positive is None else [positive] * len(favoured)

    def estimates(self, part: str) -> list[Estimate]:
        return estimates(self.stats[part], self.counted_classes)[: len(self.card.lines)]

    @property
    def failing(self) -> tuple[int, ...]:
        """The lines whose two parts differ at the 5% level, by Newcombe's interval of a difference."""
        if len(self.stats) < 2:
            return ()
        pairs = map(sorted, zip(self.estimates(TRAINING), self.estimates(HELD_OUT), strict=True))
        return tuple(
            line
            for line, (lower, higher) in enumerate(pairs, 1)
            if higher.value - lower.value > hypot(lower.high - lower.value, higher.value - higher.low) + 1e-9
        )


def _sample_cases(fitted: Fitted, card: Scorecard, part: DataPart) -> list[SampleCase]:
    """Rows from the highest score down, or else the surest of each class."""
    outputs, target = part.answers(fitted).outputs, fitted.schema.target
    if target.outputs > 2:
        chosen = outputs.argmax(axis=0)[: len(_SHARES_OF_CASES)]
    else:
        order = np.argsort(outputs[:, target.positive or 0], kind="stable")
        chosen = order[np.rint(np.multiply(_SHARES_OF_CASES, len(order) - 1)).astype(np.intp)]
    values = part.dataset.values[:, chosen]
    distinct, which = distinct_reasons(card, values)
    totals, answers = card.totals(values).tolist(), fitted.predict(values).tolist()
    cases = {at: SampleCase(totals[row], answers[row], distinct[at]) for row, at in enumerate(which.tolist())}
    return list(cases.values())
