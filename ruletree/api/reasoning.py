"""The Model's methods that list, shorten and explain its rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from ruletree.model.fitted import Fitted

if TYPE_CHECKING:
    import pandas as pd

    from ruletree.api.frontier import Frontier
    from ruletree.api.rules import Rules


class Reasoning:
    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    @property
    def rules(self) -> Rules:
        """The rules, in order. `print(model.rules)` shows them with their figures."""
        from ruletree.api.rules import Rules

        return Rules(self.fitted)

    @property
    def simplification(self) -> Mapping[str, Any] | None:
        """What the last simplification changed: sizes, accuracy, agreement and fidelity."""
        return self.fitted.metadata.simplified or None

    def simplify(self, level: str = "exact", data: Any = None, *, test: Any = None, **options: Any) -> Self:
        """A new model with shorter rules, at the level "exact", "unordered" or "compact".

        `data` gives the rules their figures, and "compact" learns from it. `test` is another table, on which
        to measure fidelity. The options are target, weight and jobs; for "compact" also max_rules, brevity,
        max_depth (conditions in a rule), class_weight, costs and seed.
        """
        from ruletree.rules.prepare import simplified

        return type(self)(simplified(self.fitted, level, data, test, options))

    def frontier(self, data: Any, **options: Any) -> Frontier:
        """Held-out accuracy against size, for "compact" at several settings of brevity."""
        from ruletree.api.frontier import Frontier
        from ruletree.rules.prepare import compact_task

        return Frontier(compact_task(self.fitted, data, None, options))

    def explain(self, data: Any, *, lang: str = "en", **reading: Any) -> pd.DataFrame:
        """Per row: the prediction, the rule that decided, a shortest sufficient `reason`, its first four
        conditions as ranked codes, and the smallest `change` that would give another answer."""
        from ruletree.api.explaining import explanation_frame

        return explanation_frame(self.fitted, data, lang, reading)
