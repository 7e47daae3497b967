"""What another library's trees see, in terms of the user's own columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.summary import Content
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError


class Unrepresentable(RuleTreeError):
    def __init__(
        self, what: str, way_out: str = "`ruletree.surrogate` gives rules that imitate any model."
    ) -> None:
        super().__init__(f"Cannot import {what}: ruletree could not give exactly the same answers. {way_out}")


@dataclass(frozen=True)
class Hints:
    """What the user knows and a model may not hold."""

    table: Table | None = None
    target: str | None = None
    categories: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # by column, in the order of codes


class Scaling(NamedTuple):
    """Rescaling, in the order of operations that gives scikit-learn's result to the last bit."""

    centre: Any = 0.0
    divisor: Any = 1.0
    factor: Any = 1.0
    offset: Any = 0.0

    def of(self, values: Any) -> Any:
        return (values - self.centre) / self.divisor * self.factor + self.offset


@dataclass(frozen=True, eq=False)
class Feature:
    """One input of the trees: a rising function of a column's numbers, or a code for its categories."""

    column: int
    scaling: Scaling = Scaling()
    missing: Any = nan  # what a missing value in a column of numbers has become
    fill: Any = None  # the column's own value that replaced its missing values
    codes: NDArray[np.float64] | None = (
        None  # for each level, then for a missing value, then for an unknown level
    )
    hot: int | None = None  # one-hot: the feature is 1 where the code is this

    @property
    def is_raw(self) -> bool:
        return self.codes is None and self.scaling == Scaling()

    @property
    def outcomes(self) -> NDArray[np.float64]:
        """The feature's value for each of `codes`."""
        assert self.codes is not None
        return self.codes if self.hot is None else (self.codes == self.hot).astype(np.float64)

    def imputed(self, value: Any) -> Feature:
        if self.codes is not None:
            return replace(self, codes=np.where(np.isnan(self.codes), value, self.codes))
        if self.missing == self.missing:
            return self
        return replace(self, missing=value, fill=value if self.is_raw else None)

    def missing_indicator(self) -> Feature:
        if self.codes is not None:
            return Feature(self.column, codes=np.isnan(self.outcomes).astype(np.float64))
        return Feature(self.column, Scaling(factor=0.0), missing=float(self.missing != self.missing))

    def scaled(self, scaling: Scaling) -> Feature:
        if self.codes is not None:
            return Feature(self.column, codes=scaling.of(self.outcomes))
        if self.scaling.factor == 0:
            combined = Scaling(factor=0.0, offset=scaling.of(self.scaling.offset))
            return replace(self, scaling=combined, missing=scaling.of(self.missing))
        if not self.is_raw:
            raise Unrepresentable("a Pipeline that rescales a column twice")
        return replace(self, scaling=scaling, missing=scaling.of(self.missing))


class InputColumns:
    """The user's columns. Those that something encodes have `levels`, as the library lists them."""

    def __init__(self, count: int, names: Sequence[str] | None, prefix: str, hints: Hints) -> None:
        """Columns without `names` take those of the table, or else `prefix` and their position."""
        limits.require_at_most(limits.COLUMNS, count, "The model has {} columns", "Keep those that matter.")
        self.hints, self.named = hints, names is not None
        self.names = self._unnamed(count, prefix) if names is None else [str(name) for name in names]
        self.levels: dict[int, list[Any]] = {}
        self.features = [Feature(column) for column in range(count)]
        self._in_table = match_names(self.names, hints.table.names) if hints.table is not None else {}

    def _unnamed(self, count: int, prefix: str) -> list[str]:
        own, table = [f"{prefix}{position}" for position in range(count)], self.hints.table
        if table is None or not table.named or set(own) <= set(table.names):
            return own
        target = None if self.hints.target is None else table.find(self.hints.target)
        names = [name for name in table.names if name != target]
        if len(names) not in ((count,) if target else (count, count + 1)):
            raise RuleTreeError(
                f"The model reads {count} unnamed columns, and {table.source} has {len(table.names)}. "
                "Give a table of just those columns, in their order, and the target."
            )
        return names[:count]

    def cells(self, feature: Feature) -> Any:
        """The table's cells behind a feature that nothing has changed, or None."""
        name = self._in_table.get(self.names[feature.column])
        return (
            self.hints.table.cells(name) if self.hints.table is not None and name and feature.is_raw else None
        )

    def holds(self, feature: Feature, content: Content) -> bool:
        return (cells := self.cells(feature)) is not None and cells.content is content

    def listed_levels(self, feature: Feature) -> list[Any] | None:
        """A column's categories in the order of their codes, if the user or a DataFrame lists them."""
        if given := self.hints.categories.get(self.names[feature.column]):
            return list(given)
        if (cells := self.cells(feature)) is not None and cells.declared_categorical:
            assert self.hints.table is not None
            listed = getattr(self.hints.table.frame()[cells.name].dtype, "categories", None)
            return None if listed is None else listed.tolist()
        return None

    def encoded(
        self,
        feature: Feature,
        levels: Sequence[Any],
        codes: Any = None,
        missing: float = nan,
        unknown: float = nan,
    ) -> Feature:
        """The feature once `levels` are turned into `codes`, which by default are their positions."""
        name = self.names[feature.column]
        what = f"Column {name!r} has {{}} categories"
        limits.require_at_most(limits.CATEGORIES, len(levels), what, "Group the rare ones.")
        codes = np.arange(len(levels)) if codes is None else codes
        code_of = dict(zip(levels, codes, strict=True))

        def code(value: Any) -> float:
            return code_of.get(value, unknown) if value == value else missing

        if feature.codes is not None:
            return Feature(
                feature.column, codes=np.array([code(each) for each in feature.outcomes.tolist()], float)
            )
        if not feature.is_raw:
            raise Unrepresentable(f"a model that rescales {name!r} and then takes it for categories")
        if list(map(repr, self.levels.setdefault(feature.column, list(levels)))) != list(map(repr, levels)):
            raise Unrepresentable(f"a model that encodes {name!r} twice, with different categories")
        return Feature(feature.column, codes=np.array([*codes, code(feature.missing), unknown], float))
