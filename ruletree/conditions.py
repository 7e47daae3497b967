"""Conditions on one column, and their algebra. Every output prints these and decides nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, nextafter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.rule_words import is_plain_number, name_text, quote_if_ambiguous, quoted
from ruletree.schema import Column, Kind, Schema


@dataclass(frozen=True)
class Words:
    """The wording of conditions in one language. `{}` stands for a column or a test."""

    or_missing: str = "{} or missing"
    is_missing: str = "{} is missing"
    is_unseen: str = "{} is an unseen category"
    read_as: str = "{} (read as {})"
    is_known: str = "{} is not missing"
    among: str = "in"
    not_among: str = "not in"
    both: str = " and "
    always: str = "always"
    typeset: bool = False  # with ≤ and ≥


ENGLISH = Words()

_OPPOSITE_SIGNS = {"<=": ">", "<": ">="}
MIRRORED_SIGNS = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}  # for the operands in the other order
_TYPESET_SIGNS = {"<=": "≤", ">=": "≥"}


class _OnColumn:
    """What both kinds of condition share."""

    __slots__ = ()
    field: Column
    includes_missing: bool

    @property
    def column(self) -> str:
        return self.field.name

    @property
    def holds_for_no_value(self) -> bool:
        raise NotImplementedError

    @property
    def holds_for_every_value(self) -> bool:
        raise NotImplementedError

    @property
    def is_empty(self) -> bool:
        return self.holds_for_no_value and not self.includes_missing

    @property
    def is_always_true(self) -> bool:
        return self.holds_for_every_value and self.includes_missing

    @property
    def mentions_missing(self) -> bool:
        """Whether the text says "or missing". With a fill value, the test on that value says it all."""
        return self.includes_missing and self.field.has_missing

    @property
    def needs_brackets(self) -> bool:
        """Beside other conditions, whether its "or missing" would otherwise reach too far."""
        return self.mentions_missing and not self.holds_for_no_value

    def text(self, words: Words = ENGLISH) -> str:
        name = name_text(self.column)
        if self.holds_for_no_value and self.includes_missing:
            return words.is_missing.format(name)
        if self.holds_for_every_value and self.field.has_missing:
            return words.always if self.includes_missing else words.is_known.format(name)
        test = self._test(name, words)
        return words.or_missing.format(test) if self.mentions_missing else test

    def _test(self, name: str, words: Words) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True, slots=True)
class Interval(_OnColumn):
    """Values above `low`, up to and including `high`. A `low` of minus infinity is no bound at all."""

    field: Column
    low: float = -inf
    high: float = inf
    includes_missing: bool = False

    @staticmethod
    def comparing(field: Column, sign: str, value: float) -> Interval:
        """`field sign value`, for "<", "<=", "=", ">=" or ">" and an encoded value. It prints as written.

        A missing value fails it, unless the column's fill value passes.
        """
        below = nextafter(value, -inf)
        spans = {"<": (-inf, below), "<=": (-inf, value), ">=": (below, inf), ">": (value, inf)}
        low, high = (below, value) if sign == "=" else spans[sign]
        known = Interval(field, low, high)
        return Interval(field, low, high, field.fill is not None and bool(known.holds(field.fill)))

    @property
    def comparisons(self) -> list[tuple[str, float]]:
        """The bounds as they are written: the lower first, each as a sign of `comparing` and a value."""
        found = []
        if self.low > -inf:
            sign, value = self.field.written_bound(self.low)
            found.append((_OPPOSITE_SIGNS[sign], value))
        if self.high < inf:
            found.append(self.field.written_bound(self.high))
        return [("=", self.high)] if found == [(">=", self.high), ("<=", self.high)] else found

    @property
    def holds_for_no_value(self) -> bool:
        low, high = self.low, self.high
        return low >= high or (high - low < 1 and self.field.highest_at_most(high) <= low)

    @property
    def holds_for_every_value(self) -> bool:
        return self.low == -inf and self.high == inf

    def holds(self, values: Any) -> NDArray[np.bool_]:
        """The test on an encoded value, or on an array of them."""
        values = np.asarray(values, np.float64)
        inside = values <= self.high
        if self.low > -inf or self.holds_for_no_value:
            inside = inside & (values > self.low)
        return inside | np.isnan(values) if self.includes_missing else inside

    def intersect(self, other: Interval) -> Interval:
        """Both conditions at once; they must share a column."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        if low >= high:
            low = high = inf
        return Interval(self.field, low, high, self.includes_missing and other.includes_missing)

    def implies(self, other: Interval) -> bool:
        """Whether `other`, on the same column, holds wherever this does."""
        whole = self.field.highest_at_most
        inside = self.holds_for_no_value or (whole(other.low) <= self.low and whole(self.high) <= other.high)
        return inside and self.includes_missing <= other.includes_missing

    def complement(self) -> tuple[Interval, ...]:
        """Up to two disjoint conditions that hold exactly where this one does not."""
        if self.holds_for_no_value:
            return (Interval(self.field, includes_missing=not self.includes_missing),)
        spans = [span for span in ((-inf, self.low), (self.high, inf)) if span[0] < span[1]]
        if self.includes_missing:
            return tuple(Interval(self.field, *span) for span in spans)
        spans = spans or [(inf, inf)]
        fill = self.field.fill
        with_missing = spans[-1] if fill is not None and fill > self.high else spans[0]
        return tuple(Interval(self.field, *span, span is with_missing) for span in spans)

    def _test(self, name: str, words: Words) -> str:
        if self.holds_for_every_value or self.holds_for_no_value:
            return f"{name} {words.among} {'{}' if self.holds_for_no_value else '(-inf, inf)'}"
        return self.range_text(name, words.typeset)

    def range_text(self, name: str, typeset: bool = False) -> str:
        """Such as "18 <= age < 62", or with ≤ if `typeset`. The range must have a bound."""
        signs, show = _TYPESET_SIGNS if typeset else {}, self.field.show
        *lower, (sign, value) = self.comparisons
        text = f"{name} {signs.get(sign, sign)} {show(value)}"
        for sign, value in lower:
            mirrored = MIRRORED_SIGNS[sign]
            text = f"{show(value)} {signs.get(mirrored, mirrored)} {text}"
        return text


@dataclass(frozen=True, slots=True)
class CategorySet(_OnColumn):
    """The categories at `codes` in the column's list. An unlisted one is a missing value, or the column's
    last category if it `has_other`."""

    field: Column
    codes: frozenset[int]
    includes_missing: bool = False

    @property
    def values(self) -> tuple[str, ...]:
        """The categories that pass, apart from "any other value"."""
        listed = self.field.listed_categories
        return tuple(listed[code] for code in sorted(self.codes) if code < len(listed))

    @property
    def includes_other(self) -> bool:
        return self.field.has_other and len(self.field.categories) - 1 in self.codes

    @property
    def excluded_codes(self) -> frozenset[int]:
        return frozenset(range(len(self.field.categories))) - self.codes

    @property
    def excluded_values(self) -> tuple[str, ...]:
        return CategorySet(self.field, self.excluded_codes).values

    @property
    def holds_for_no_value(self) -> bool:
        return not self.codes

    @property
    def holds_for_every_value(self) -> bool:
        return len(self.codes) == len(self.field.categories)

    @property
    def reads_as_exclusion(self) -> bool:
        """Whether to list what is left out. That admits unseen categories, so they must be included."""
        if self.field.has_other:
            return self.includes_other
        return (
            self.includes_missing and 0 < len(self.field.categories) - len(self.codes) < len(self.codes) - 1
        )

    def holds(self, values: Any) -> NDArray[np.bool_]:
        """The test on an encoded value, or on an array of them."""
        missing = len(self.field.categories)
        member = np.zeros(missing + 1, np.bool_)
        member[list(self.codes)] = True
        member[missing] = self.includes_missing
        return member[np.fmin(values, missing).astype(np.intp)]

    def intersect(self, other: CategorySet) -> CategorySet:
        """Both conditions at once; they must share a column."""
        return CategorySet(
            self.field, self.codes & other.codes, self.includes_missing and other.includes_missing
        )

    def implies(self, other: CategorySet) -> bool:
        """Whether `other`, on the same column, holds wherever this does."""
        return self.codes <= other.codes and self.includes_missing <= other.includes_missing

    def complement(self) -> tuple[CategorySet, ...]:
        """The condition that holds exactly where this one does not, if there is any such place."""
        rest = CategorySet(self.field, self.excluded_codes, not self.includes_missing)
        return () if rest.is_empty else (rest,)

    def _test(self, name: str, words: Words) -> str:
        excluding = self.reads_as_exclusion
        listed = category_texts(
            self.field, self.excluded_values if excluding else self.values, self.field.has_other
        )
        if len(listed) == 1:
            return f"{name} {'!=' if excluding else '='} {listed[0]}"
        return f"{name} {words.not_among if excluding else words.among} {{{', '.join(listed)}}}"


Condition = Interval | CategorySet
Conditions = tuple[Condition, ...]  # a conjunction


def no_value(field: Column, includes_missing: bool = False) -> Condition:
    """The condition that no known value meets."""
    if field.is_ordered:
        return Interval(field, inf, inf, includes_missing)
    return CategorySet(field, frozenset(), includes_missing)


def with_missing_filled(condition: Condition) -> Condition:
    """Where a column has a fill value, a missing value goes wherever that value does."""
    fill = condition.field.fill
    return condition if fill is None else replace(condition, includes_missing=bool(condition.holds(fill)))


def meeting(
    conditions: Iterable[Condition], values: NDArray[np.float64], schema: Schema
) -> NDArray[np.bool_]:
    """Which rows of `values[column, row]` meet all the conditions."""
    met = np.ones(values.shape[1], np.bool_)
    for each in conditions:
        met &= each.holds(values[schema.positions[each.column]])
    return met


def category_texts(field: Column, values: Sequence[str], tells_kind: bool = True) -> list[str]:
    """As rules print them. If it `tells_kind`, text is quoted where it could be taken for numeric codes."""
    is_like_codes = tells_kind and field.kind is Kind.TEXT and all(map(is_plain_number, values))
    return list(map(quoted if is_like_codes else quote_if_ambiguous, values))


def conjoin(conditions: Iterable[Condition]) -> Conditions:
    """The same conjunction with at most one condition per column, in order of first mention."""
    merged: dict[str, Any] = {}
    for condition in conditions:
        earlier = merged.get(condition.column)
        merged[condition.column] = condition if earlier is None else earlier.intersect(condition)
    return tuple(condition for condition in merged.values() if not condition.is_always_true)


def merge_into(parts: Iterable[Condition], condition: Condition) -> bool:
    """Whether those of `parts` that test the column of `condition` hold together exactly where it does."""
    merged: Any = conjoin(each for each in parts if each.column == condition.column)
    whole: Any = condition
    return bool(merged) and merged[0].implies(whole) and whole.implies(merged[0])


def union(conditions: Sequence[Condition]) -> Condition | None:
    """One condition that holds where any of them does. None for several columns, or ranges with a hole."""
    field, missing = conditions[0].field, any(each.includes_missing for each in conditions)
    if any(each.column != field.name for each in conditions):
        return None
    if not field.is_ordered:
        codes = (code for each in conditions if isinstance(each, CategorySet) for code in each.codes)
        return CategorySet(field, frozenset(codes), missing)
    ranges = (each for each in conditions if isinstance(each, Interval) and not each.holds_for_no_value)
    spans = sorted((each.low, each.high) for each in ranges)
    low, high = spans[0] if spans else (inf, inf)
    for start, stop in spans:
        if start > high:
            return None
        high = max(high, stop)
    return Interval(field, low, high, missing)


def conjunction_text(
    conditions: Iterable[Condition], words: Words = ENGLISH, instead: Mapping[str, str] | None = None
) -> str:
    """Conditions joined by "and", with brackets where "or missing" would otherwise reach too far.

    `instead` has texts, by column, that stand in for their conditions.
    """
    conditions = list(conditions)
    parts = [
        (instead or {}).get(each.column)
        or (f"({each.text(words)})" if len(conditions) > 1 and each.needs_brackets else each.text(words))
        for each in conditions
    ]
    return words.both.join(parts) or words.always
