"""A decision list: rules that are read in order, of which the first that matches decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, nan
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import kernel, runner, unsigned
from ruletree.conditions import Condition, Conditions, Interval
from ruletree.model.predictor import ModelSize, RulePredictor
from ruletree.model.routing import over_row_spans
from ruletree.schema import Schema
from ruletree.text import counted

# A condition, and the test to make next if it fails or holds. A negative "next" is the complement of a rule's
# position. `table` is where a set's members start, or -1 for a range; no lower bound is NaN.
_TEST = np.dtype(
    [("low", "f8"), ("high", "f8"), ("column", "i4"), ("table", "i8"), ("missing", "?")]
    + [(name, "i8") for name in ("on_failing", "on_holding")],
    align=True,
)


@dataclass(frozen=True, eq=False)
class RuleList(RulePredictor):
    """The last rule has no conditions. With `any_order`, rules that overlap agree, so each is true alone."""

    schema: Schema
    rule_conditions: tuple[Conditions, ...]
    rule_values: NDArray[np.float64]  # (rules, outputs): class shares, or a mean
    rule_labels: NDArray[np.int32]  # the class that each rule predicts; 0 in a regression
    any_order: bool = False
    names: tuple[str | None, ...] = ()  # one for each rule, or empty; several rules may share a name
    # Likewise: the conditions on one column that were written apart, all joined by "and" or all by "or", and
    # are merged in `rule_conditions`.
    written_parts: tuple[Conditions, ...] = ()

    @property
    def trees(self) -> tuple[()]:
        return ()

    @property
    def rule_order(self) -> Literal["ordered", "any_order"]:
        return "any_order" if self.any_order else "ordered"

    @property
    def description(self) -> str:
        return f"list of {counted(len(self.rule_labels), 'rule')}"

    @cached_property
    def size(self) -> ModelSize:
        return ModelSize(len(self.rule_conditions), sum(map(len, self.rule_conditions)))

    @property
    def test_count(self) -> int:
        return self.size.conditions

    def thresholds(self) -> dict[str, set[float]]:
        found: dict[str, set[float]] = {name: set() for name in self.schema.positions}
        for conditions in self.rule_conditions:
            for each in conditions:
                if isinstance(each, Interval):
                    found[each.column].update({each.low, each.high} - {inf, -inf})
        return found

    @cached_property
    def used_columns(self) -> tuple[int, ...]:
        names = {condition.column for conditions in self.rule_conditions for condition in conditions}
        return tuple(sorted(self.schema.positions[name] for name in names))

    def with_schema(self, schema: Schema) -> Self:
        def rebound(conditions: Conditions) -> Conditions:
            return tuple(
                replace(each, field=schema.columns[schema.positions[each.column]]) for each in conditions
            )

        rules, parts = (tuple(map(rebound, each)) for each in (self.rule_conditions, self.written_parts))
        return replace(self, schema=schema, rule_conditions=rules, written_parts=parts)

    def route(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[np.int32]:
        found = np.empty(values.shape[1], np.int32)
        first, tests, members = self._program
        values = np.ascontiguousarray(values)  # another layout would be compiled anew
        follow = runner(_follow, len(found) * max(2 * min(len(tests), 50), len(self.rule_labels)))
        over_row_spans(
            lambda start, stop: follow(first, tests, members, values, start, found[start:stop]),
            len(found),
            jobs,
        )
        return found

    @cached_property
    def _program(self) -> tuple[int, NDArray[Any], NDArray[np.bool_]]:
        """The first test, all of the tests, and the sets' members. Written from the last rule back."""
        tests: list[tuple[Any, ...]] = []
        members = [False]
        following = ~(len(self.rule_conditions) - 1)
        failures: dict[Condition, int] = {}
        for position, conditions in reversed(list(enumerate(self.rule_conditions))):
            # A condition that fails also rules out the next rules that share it.
            failures = {condition: failures.get(condition, following) for condition in conditions}
            following = ~position
            for condition in reversed(conditions):
                low, high, table = nan, inf, -1
                if isinstance(condition, Interval):
                    is_open = condition.low == -inf and not condition.holds_for_no_value
                    low, high = nan if is_open else condition.low, condition.high
                else:
                    table = len(members)
                    members += [code in condition.codes for code in range(len(condition.field.categories))]
                column = self.schema.positions[condition.column]
                tests.append(
                    (low, high, column, table, condition.includes_missing, failures[condition], following)
                )
                following = len(tests) - 1
        return following, np.array(tests, _TEST), np.array(members)


@kernel
def _follow(first: int, tests: Any, members: Any, values: Any, first_row: int, found: Any) -> None:
    for row in range(len(found)):
        step = first
        while step >= 0:
            test = tests[unsigned(step)]
            value = values[unsigned(test["column"]), unsigned(first_row + row)]
            if value != value:
                holds = test["missing"]
            elif test["table"] >= 0:
                holds = members[unsigned(test["table"] + int(value))]
            else:
                holds = (value <= test["high"]) & (not value <= test["low"])
            step = test["on_holding"] if holds else test["on_failing"]
        found[row] = ~step


def unanswered_list(schema: Schema, rules: Sequence[Conditions]) -> RuleList:
    """For routing and counting rows. Every rule has the same answer."""
    values = np.full((len(rules), schema.target.outputs), 1 / schema.target.outputs)
    return RuleList(schema, tuple(rules), values, np.zeros(len(rules), np.int32))


def one_rule(schema: Schema) -> RuleList:
    """A list whose only rule covers every row, and so counts them."""
    return unanswered_list(schema, [()])
