"""The columns of two models as one set of inputs, which tells apart all the cells that either does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import inf, isfinite, nextafter

import numpy as np

from ruletree.conditions import CategorySet, Condition, Interval, with_missing_filled
from ruletree.data.dataset import Floats
from ruletree.data.names import match_names
from ruletree.data.parse import grammar
from ruletree.data.parse.categories import category_lookup
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Predictor
from ruletree.schema import OTHER_CATEGORY, Column, Kind, number_text

Codes = tuple[int, ...]  # a cell's category in each model; -1 for a missing value

_DAY = grammar.SECONDS_PER_DAY
# Of two kinds that can read the same cells, the first is the one that they are compared in.
_COMPARABLE = [
    (Kind.NUMBER, Kind.CODE),
    (Kind.TIMESTAMP, Kind.DATE),
    (Kind.BOOLEAN, Kind.NUMBER),
    (Kind.BOOLEAN, Kind.CODE),
]
_SPELLING = ("decimal_mark", "date_order", "first_year")


class IncomparableError(RuleTreeError):
    """The models can be compared only on rows."""


@dataclass(frozen=True)
class ReadingDifference:
    """`aspect` is "kind", "ignores_case", "missing_markers", "decimal_mark", "date_order" or "first_year"."""

    column: str
    aspect: str
    old: object
    new: object

    @property
    def changes_values(self) -> bool:
        """Whether one text is two values, such as 01/02/2024. No region can show that."""
        return self.aspect in _SPELLING


class SharedColumn:
    """`own` has each model's column, or just one if the other model does not use it."""

    def __init__(self, *own: Column) -> None:
        self.own, self.field = own, own[0]
        self._codes: list[Codes] = []
        self._is_alike = all(each == own[0] for each in own)
        if self._is_alike:
            return
        kinds = {each.kind for each in own}
        if len(kinds) > 1 and kinds not in map(set, _COMPARABLE):
            raise IncomparableError(
                f"The old model reads {own[0].name!r} as {own[0].kind} and the new one as {own[1].kind}, so "
                "their conditions cannot be compared."
            )
        kind = next((pair[0] for pair in _COMPARABLE if set(pair) == kinds), own[0].kind)
        markers = tuple(each for each in own[0].missing_markers if each in own[1].missing_markers)
        self.field = Column(own[0].name, kind, missing_markers=markers)
        self.field = self._of_numbers() if self.field.is_ordered else self._of_categories()

    def _of_numbers(self) -> Column:
        # Missing values are a case of their own unless both models fill them with the same value.
        old, new = self.own
        is_same = (old.kind, old.fill, _marked(old)) == (new.kind, new.fill, _marked(new))
        return replace(self.field, fill=old.fill if is_same else None)

    def _of_categories(self) -> Column:
        """A category for each pair of the models' own that some cell has."""
        found: dict[Codes, str] = {}
        for text in self._spellings():
            found.setdefault(tuple(_code(each, text) for each in self.own), text)
        if self.field.kind is not Kind.BOOLEAN:
            found.pop((-1, -1), None)
            if any(each.has_other for each in self.own):
                unlisted = tuple(len(each.categories) - 1 if each.has_other else -1 for each in self.own)
                found.pop(unlisted, None)
                found[unlisted] = OTHER_CATEGORY
        self._codes = list(found)
        fills = tuple(each.fill for each in self.own)
        return replace(
            self.field,
            categories=tuple(found.values()),
            fill=next((float(at) for at, codes in enumerate(found) if codes == fills), None),
            ignores_case=all(each.ignores_case for each in self.own),
        )

    def _spellings(self) -> Iterator[str]:
        if self.field.kind is Kind.BOOLEAN:
            yield from ("false", "true")
            return
        listed = [text for each in self.own for text in each.listed_categories]
        yield from listed
        if self.field.kind is Kind.CODE:
            return
        further = [text for each in self.own for text in (*dict(each.aliases), *each.missing_markers)]
        yield from further
        if self.own[0].ignores_case != self.own[1].ignores_case:
            for text in (*listed, *further):
                yield from (text.upper(), text.lower(), text.capitalize(), text.swapcase())

    def restated(self, side: int, condition: Condition) -> list[Condition]:
        """Disjoint conditions on `field` that hold where this one, of `own[side]`, does."""
        if self._is_alike:
            return [condition]
        if not self.field.is_ordered:
            own = self.own[side]
            if own.is_ordered:  # against a column of booleans
                values = _as_read(own, self.field, np.array([0.0, 1.0]))
            else:
                values = np.array(
                    [np.nan if each[side] < 0 else each[side] for each in self._codes], np.float64
                )
            passing = frozenset(np.flatnonzero(condition.holds(values)).tolist())
            return [CategorySet(self.field, passing, condition.includes_missing)]
        return self._ranges(self.own[side], condition)

    def _ranges(self, own: Column, condition: Condition) -> list[Condition]:
        field, unit = self.field, _DAY if own.kind is Kind.DATE is not self.field.kind else 1
        points = [*_marked(own), *(() if own.is_ordered else map(float, own.listed_categories))]
        if isinstance(condition, Interval) and unit == 1 and not points:
            return [replace(condition, field=field)]
        cuts = {end for each in points for end in (nextafter(each, -inf), each)}
        if isinstance(condition, Interval):
            cuts |= {each for each in (condition.low, condition.high) if isfinite(each)}
        if unit > 1:
            cuts = {nextafter((own.highest_at_most(each) + 1) * unit, -inf) for each in cuts}
        edges = [-inf, *sorted(cuts), inf]
        passes = condition.holds(_as_read(own, field, np.array([*map(field.highest_at_most, edges[1:])])))
        spans = [list(run) for holds, run in groupby(range(len(passes)), passes.__getitem__) if holds]
        ranges = [Interval(field, edges[run[0]], edges[run[-1] + 1]) for run in spans]
        *rest, last = ranges or [Interval(field, inf, inf)]
        return list(
            map(with_missing_filled, [*rest, replace(last, includes_missing=condition.includes_missing)])
        )

    def encoded(self, values: Sequence[Floats]) -> Floats:
        """Cells under `field`, from their values under each of `own`."""
        if self._is_alike:
            return values[0]
        if self.field.kind in (Kind.TEXT, Kind.CODE):
            rows = np.nan_to_num(np.column_stack(values), nan=-1).astype(np.int64)
            distinct, inverse = np.unique(rows, axis=0, return_inverse=True)
            places = {codes: float(at) for at, codes in enumerate(self._codes)}
            return np.array([places.get(tuple(each), np.nan) for each in distinct.tolist()])[inverse.ravel()]
        # A marker of one model is a value to the other.
        first, *second = (
            each for own, each in zip(self.own, values, strict=True) if own.kind is self.field.kind
        )
        return np.where(np.isnan(first), second[0], first) if second else first

    @property
    def differences(self) -> list[ReadingDifference]:
        old, new = self.own[0], self.own[-1]
        aspects = [name for name in _SPELLING if None not in (getattr(old, name), getattr(new, name))]
        aspects += ["kind"] * ({old.kind, new.kind} == {Kind.DATE, Kind.TIMESTAMP})
        aspects += ["ignores_case"] * any(
            text.upper() != text.lower() for text in self.field.listed_categories
        )
        aspects += ["missing_markers"] * (set(old.missing_markers) != set(new.missing_markers))
        return [
            ReadingDifference(old.name, name, getattr(old, name), getattr(new, name))
            for name in aspects
            if getattr(old, name) != getattr(new, name)
        ]


def paired_columns(old: Predictor, new: Predictor) -> list[dict[int, int]]:
    """Per column that either model uses, its position in each that does: 0 is the old one and 1 the new.

    Names are matched as a table's are, so AGE is age.
    """
    before, after = ({each.schema.columns[at].name: at for at in each.used_columns} for each in (old, new))
    names = match_names(before, after)
    shared = [{0: at} | ({1: after.pop(names[name])} if name in names else {}) for name, at in before.items()]
    return [*shared, *({1: at} for at in after.values())]


def _marked(column: Column) -> list[float]:
    """The numbers or dates that stand for a missing value."""
    kind = column.kind if column.is_ordered else Kind.NUMBER
    return sorted(grammar.split_markers(column.missing_markers, kind)[1])


def _code(column: Column, text: str) -> int:
    if column.kind is Kind.BOOLEAN or column.is_ordered:
        return int(text == "true")
    lookup = category_lookup(column)
    if column.kind is Kind.CODE:
        text = {"false": "0", "true": "1"}.get(text, text)
    elif lookup.key(text) in lookup.markers:
        return -1
    if (code := lookup.code(text)) is not None:
        return code
    return len(column.categories) - 1 if column.has_other else -1


def _as_read(own: Column, shared: Column, values: Floats) -> Floats:
    """Numbers or times of the shared column, as `own` encodes them."""
    if own.kind is Kind.CODE:
        codes = np.array([_code(own, number_text(each)) for each in values.tolist()], np.float64)
        return np.where(codes < 0, np.nan, codes)
    values = np.floor(values / _DAY) if own.kind is Kind.DATE is not shared.kind else values
    return np.where(np.isin(values, _marked(own)), np.nan, values)
