"""The option `monotone`, applied to a Schema."""

from collections.abc import Iterable, Mapping
from math import inf

from ruletree.conditions import CategorySet, Condition
from ruletree.data.names import match_names
from ruletree.errors import RuleTreeError, suggestion
from ruletree.options import Options
from ruletree.schema import Column, Kind, Schema, Target


def has_order(column: Column) -> bool:
    return column.is_ordered or column.is_ordinal or column.kind is Kind.BOOLEAN


def require_one_score(target: Target) -> None:
    if len(target.classes) > 2:
        raise RuleTreeError(
            f"monotone is about one score, and the {len(target.classes)} classes of {target.name!r} have one "
            "each. Leave it out, or make the target one class against the rest."
        )


def monotone_directions(schema: Schema, options: Options) -> dict[str, int]:
    """By the Schema's names: 1 where the score may only rise with the column, -1 where it may only fall."""
    if options.monotone:
        require_one_score(schema.target)
    directions: dict[str, int] = {}
    for given, word in (options.monotone or {}).items():
        if (name := match_names([given], schema.positions).get(given)) is None:
            raise RuleTreeError(
                f"monotone names {given!r}, which is not learned from. {suggestion(given, schema.positions)}"
            )
        if not has_order(schema.columns[schema.positions[name]]):
            raise RuleTreeError(
                f"monotone names {name!r}, whose categories have no order. Give them one with the option "
                f"ordered, such as '{name}=low,medium,high'."
            )
        direction = 1 if word == "up" else -1
        if directions.setdefault(name, direction) != direction:
            raise RuleTreeError(
                f"monotone says both 'up' and 'down' of {name!r}, which contradict each other."
            )
    return directions


def required_signs(conditions: Iterable[Condition], directions: Mapping[str, int]) -> set[int]:
    """The signs that monotone columns ask of what a conjunction adds to the score. With both, it must go.

    A set of ordered categories is taken to be a run of them. A missing value has no place in the order.
    """
    signs = set()
    for each in conditions:
        if (direction := directions.get(each.column, 0)) and not each.holds_for_no_value:
            if isinstance(each, CategorySet):
                has_lower, has_upper = 0 not in each.codes, len(each.field.categories) - 1 not in each.codes
            else:
                has_lower, has_upper = each.low > -inf, each.high < inf
            signs |= {direction * has_lower, -direction * has_upper}
    return signs - {0}
