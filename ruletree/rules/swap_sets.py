"""Swap set analysis: the rows whose answer changes from one model to another, and how they turned out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.labels import class_positions, find_class, label_positions, weights_of
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError, suggestion
from ruletree.model.fitted import Fitted
from ruletree.model.true_outcomes import true_outcomes, truth_column
from ruletree.schema import Label

_REFUSALS = {
    *("decline", "declined", "reject", "rejected", "deny", "denied", "block", "blocked", "flag", "flagged"),
    *("alert", "拒绝", "拒贷", "拦截"),
}


@dataclass(frozen=True)
class RowGroup:
    """`events` counts the rows with the positive class. `event_rate` leaves out rows with no outcome."""

    rows: int
    events: int | None = None
    event_rate: float | None = None


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A table's true outcomes."""

    column: str
    positive: Label
    is_event: NDArray[np.float64]  # NaN where the outcome is missing
    weights: NDArray[np.float64]
    weight_column: str | None

    def by_group(self, groups: NDArray[Any], count: int) -> list[RowGroup]:
        is_known, is_event = ~np.isnan(self.is_event), self.is_event == 1
        rows, events, weight, event_weight = (
            np.bincount(groups, each, count).tolist()
            for each in (None, is_event, self.weights * is_known, self.weights * is_event)
        )
        return [
            RowGroup(rows[at], int(events[at]), event_weight[at] / weight[at] if weight[at] else None)
            for at in range(count)
        ]


def counted_groups(groups: NDArray[Any], count: int, outcomes: Outcomes | None) -> list[RowGroup]:
    if outcomes is None:
        return list(map(RowGroup, np.bincount(groups, minlength=count).tolist()))
    return outcomes.by_group(groups, count)


@dataclass(frozen=True)
class SwapSets:
    """The table's rows by which of the models flag them."""

    old_only: RowGroup
    new_only: RowGroup
    both: RowGroup
    neither: RowGroup
    old_total: RowGroup
    new_total: RowGroup
    old_flags: tuple[Label, ...]  # the answers that count as flagging a row
    new_flags: tuple[Label, ...]


def find_outcomes(
    models: Sequence[Fitted], table: Table, target: str | None, positive: Any, weight: str | None
) -> Outcomes | None:
    """None if the table has no column of true classes, or if none of those is the event."""
    known = [each.schema.measured_target for each in models]
    read = [name for each in models for name in each.used_names]
    name = truth_column(table, target, [each.name for each in known], read)
    if name is None or not table.cells(name).known:
        if positive is not None:
            raise RuleTreeError(
                f"positive needs true outcomes, and {table.source} has none. Name the target."
            )
        return None
    truth = true_outcomes(table, name, as_classes=positive is not None)
    if truth.is_regression:
        return None
    classes, event = truth.classes, truth.positive
    if positive is not None:
        event = find_class(positive, classes)
    elif settled := [each for each in known if each.positive is not None and each.name == name]:
        classes, event = settled[0].classes, settled[0].positive
    if event is None:
        return None
    positions = class_positions(table.cells(name), classes, known[0].missing_markers)
    trained = (
        each.rule_stats.weighted.column for each in models if each.rule_stats and each.rule_stats.weighted
    )
    weight = table.find(weight) if weight else next((each for each in trained if each in table.names), None)
    weights = np.ones(len(table)) if weight is None else weights_of(table.cells(weight))
    return Outcomes(
        name, classes[event], np.where(positions >= 0, positions == event, np.nan), weights, weight
    )


def swap_sets(
    models: Sequence[Fitted], labels: Sequence[NDArray[Any]], outcomes: Outcomes, flagged: Sequence[Any]
) -> SwapSets:
    """`labels` are each model's answers for the rows, as positions of its classes."""
    classes = [each.schema.target.classes for each in models]
    flags = _named_flags(classes, flagged) if flagged else _default_flags(classes, labels, outcomes)
    old, new = (np.isin(own, chosen).astype(np.intp) for own, chosen in zip(labels, flags, strict=True))
    neither, new_only, old_only, both = outcomes.by_group(2 * old + new, 4)
    old_total, new_total = (outcomes.by_group(each, 2)[1] for each in (old, new))
    was, now = (tuple(own[at] for at in chosen) for own, chosen in zip(classes, flags, strict=True))
    return SwapSets(old_only, new_only, both, neither, old_total, new_total, was, now)


def _positions(names: Sequence[Any], classes: tuple[Label, ...]) -> list[int]:
    return [int(at) for at in label_positions(list(map(str, names)), classes) if at >= 0]


def _named_flags(classes: Sequence[tuple[Label, ...]], flagged: Sequence[Any]) -> list[list[int]]:
    for name in flagged:
        if not any(_positions([name], own) for own in classes):
            known = dict.fromkeys(str(label) for own in classes for label in own)
            raise RuleTreeError(f"Neither model answers {str(name)!r}. {suggestion(str(name), known)}")
    return [_positions(flagged, own) for own in classes]


def _default_flags(
    classes: Sequence[tuple[Label, ...]], labels: Sequence[NDArray[Any]], outcomes: Outcomes
) -> list[list[int]]:
    """The event itself; or an answer such as "decline"; or else the answer with the highest event rate."""
    flags: list[list[int]] = []
    for own, given in zip(classes, labels, strict=True):
        rates = [group.event_rate or 0 for group in outcomes.by_group(given, len(own))]
        earlier = [classes[0][at] for at in flags[0]] if flags else []
        may_answer_event = len(own) <= 2 or isinstance(outcomes.positive, str)
        flags.append(
            (_positions([outcomes.positive], own) if may_answer_event else [])
            or [at for at, label in enumerate(own) if str(label).lower() in _REFUSALS]
            or _positions(earlier, own)
            or [int(np.argmax(rates))]
        )
    return flags
