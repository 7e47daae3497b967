"""Disjunctive normal form: a Boolean expression as alternatives, with one condition per column."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from math import inf
from typing import Any

from ruletree.conditions import Condition, Conditions, Interval, conjoin, merge_into, union
from ruletree.errors import RuleTreeError

MOST_TERMS = 10_000


class TooManyTermsError(RuleTreeError):
    """Multiplying out "and" over "or" can give exponentially many alternatives."""

    def __init__(self) -> None:
        super().__init__(f"The expression would make more than {MOST_TERMS:,} rules. Shorten it.")


def all_of(parts: Sequence[list[Conditions]]) -> list[Conditions]:
    """Where every part holds. Alternatives that nothing meets are left out."""
    found: list[Conditions] = [()]
    for part in parts:
        if len(found) * len(part) > MOST_TERMS:
            raise TooManyTermsError
        joined = dict.fromkeys(conjoin((*left, *right)) for left, right in product(found, part))
        found = [term for term in joined if not any(condition.is_empty for condition in term)]
    return found


def any_of(parts: Sequence[list[Conditions]]) -> list[Conditions]:
    """Where some part holds. Alternatives on one column become one condition where they can."""
    groups: dict[str | Conditions, list[Condition]] = defaultdict(list)
    for term in (term for part in parts for term in part):
        groups[term[0].column if len(term) == 1 else term] += term[:1]
    found: list[Conditions] = []
    for key, conditions in groups.items():
        found += [conjoin([each]) for each in _joined(conditions)] if isinstance(key, str) else [key]
    if len(found) > MOST_TERMS:
        raise TooManyTermsError
    return [()] if () in found else found


def _joined(conditions: list[Condition]) -> list[Condition]:
    """Conditions on one column, with sets and ranges that touch made one."""
    if (whole := union(conditions)) is not None:
        return [whole]
    # A test for missing values alone sorts last, and so joins the highest range.
    first, *rest = sorted(conditions, key=lambda each: each.low if isinstance(each, Interval) else inf)
    joined = [first]
    for condition in rest:
        both = union([joined[-1], condition])
        joined[-1:] = [joined[-1], condition] if both is None else [both]
    return joined


def absorbed(alternatives: Sequence[Condition]) -> list[Condition]:
    """Of alternatives that make one condition, the tests of values without which the others still make it."""
    whole: Any = union(alternatives) if len(alternatives) > 1 else None
    return [
        each
        for at, each in enumerate(() if whole is None else alternatives)
        if not each.holds_for_no_value
        and (others := union([*alternatives[:at], *alternatives[at + 1 :]])) is not None
        and whole.implies(others)
    ]


def add_up_to(parts: Iterable[Condition], condition: Condition) -> bool:
    """Whether one or more of those `parts` that test the column of `condition` hold exactly where it does."""
    own = [each for each in parts if each.column == condition.column]
    return bool(own) and (whole := union(own)) is not None and merge_into([whole], condition)
