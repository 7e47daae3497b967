"""What a check of rules can find."""

from dataclasses import dataclass
from enum import StrEnum

from ruletree.conditions import Condition, Conditions
from ruletree.rules.boxes.examples import Row


class CheckCode(StrEnum):
    UNREACHABLE_RULE = "unreachable-rule"
    REDUNDANT_RULE = "redundant-rule"
    REDUNDANT_CONDITION = "redundant-condition"
    ORDER_MATTERS = "order-matters"
    NOT_MONOTONE = "not-monotone"


@dataclass(frozen=True)
class RuleFault:
    """Rules are given by position, from 0. An example leaves out the columns that may hold anything."""

    code: CheckCode
    rule: int
    others: tuple[int, ...] = ()  # that hide it, stand in for it, overrule it, or decide its neighbour
    example: Row | None = None
    has_more_others: bool = False
    condition: Condition | None = None  # the needless one
    implied_by: Conditions = ()  # the rule's other conditions on that column, if they are enough
    is_alternative: bool = False  # it was joined by "or" to others on its column, which cover it
    # For a break of monotonicity: `example` is the rule's, and `neighbour` differs from it in `column` alone.
    column: str | None = None
    neighbour: Row | None = None
    neighbour_is_higher: bool = False  # in the column's order
    change: int = 0  # of a scorecard's total, from `example` to `neighbour`
