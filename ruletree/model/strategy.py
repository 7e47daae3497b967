"""A strategy table: what each rule, and all down to it, takes of the rows and of the events."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Floats
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import class_sums


@dataclass(frozen=True, eq=False)
class Strategy:
    """Sums by [rule, class], with any weights applied."""

    rows: Floats
    out_of_sample: Floats | None = None
    amount: str | None = None  # the column that the next two sum
    amounts: Floats | None = None
    out_of_sample_amounts: Floats | None = None

    def to_json(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {
            name: value if isinstance(value, str) else value.tolist()
            for name, value in values.items()
            if value is not None
        }

    @staticmethod
    def saved_in(fitted: Fitted) -> Strategy | None:
        """What mining measured, unless the rules have changed since. A file's record may hold anything."""
        record, stats = fitted.metadata.mined, fitted.rule_stats

        def sums(name: str) -> Floats | None:
            try:
                found = np.array(record.get(name), np.float64)
            except (TypeError, ValueError, OverflowError):
                return None
            return found if stats is not None and found.shape == stats.sums.shape else None

        if (rows := sums("rows")) is None or stats is None or not np.allclose(rows, stats.sums):
            return None
        amount = record.get("amount") if isinstance(record.get("amount"), str) else None
        return Strategy(rows, sums("out_of_sample"), amount, sums("amounts"), sums("out_of_sample_amounts"))


def sums_by_rule(deciders: NDArray[Any], classes: NDArray[Any], weights: Floats, rules: int) -> Floats:
    """[rule, class], of two classes."""
    return class_sums(deciders, classes, weights, rules, 2).astype(np.float64)


def gains(sums: Floats, positive: int) -> dict[str, Floats]:
    """The figures of rules in the given order. A rate of nothing is NaN."""
    events, hits = sums[:, positive], sums.sum(axis=1)
    found = {}
    with np.errstate(invalid="ignore", divide="ignore"):
        for prefix, own, among in (("", events, hits), ("cumulative_", np.cumsum(events), np.cumsum(hits))):
            found[f"{prefix}hit_rate"] = among / hits.sum()
            found[f"{prefix}event_rate"] = own / among
            found[f"{prefix}lift"] = own / among / (events.sum() / hits.sum())
            found[f"{prefix}caught"] = own / events.sum()
        later_events, later_hits = (np.append(np.cumsum(each[:0:-1])[::-1], 0) for each in (events, hits))
        return found | {"remaining_event_rate": later_events / later_hits}
