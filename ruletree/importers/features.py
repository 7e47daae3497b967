"""What another library's trees see, in terms of the user's own columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, isnan, nan, nextafter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.summary import Content
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.importers.bounds import exact_bounds, to_float32, unrounded
from ruletree.importers.options import ImportOptions
from ruletree.importers.transforms import Transform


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
    options: ImportOptions = field(default_factory=ImportOptions)
    markers: tuple[str, ...] = ()  # further spellings of a missing value
    matrix: Any = None  # the sparse matrix that `table` was made from


@dataclass(frozen=True, eq=False)
class Feature:
    """One input of the trees: a rising function of a column's numbers, or a code for its categories."""

    column: int
    steps: tuple[Callable[[Any], Any], ...] = ()  # from float64 to float64; none ever falls
    missing: Any = nan  # what a missing value in a column of numbers has become
    fill: Any = None  # the column's own value that replaced its missing values
    # For each level, then for a missing value, then for an unknown level.
    codes: NDArray[np.float64] | None = None
    hot: int | None = None  # one-hot: the feature is 1 where the code is this
    dtype: Any = np.float64  # in which the library holds it
    is_indicator: bool = False  # it only tells missing values from the rest
    undefined_up_to: float = -inf  # a step is undefined for the column's values up to here,
    undefined: float = nan  # and this is what they have become

    @property
    def is_raw(self) -> bool:
        return self.codes is None and not self.steps

    @property
    def outcomes(self) -> NDArray[np.float64]:
        """The feature's value for each of `codes`."""
        assert self.codes is not None
        return self.codes if self.hot is None else (self.codes == self.hot).astype(np.float64)

    def of(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The feature at a column's numbers. Where it is undefined, its least value."""
        for step in self.steps:
            values = step(values)
        return values

    def imputed(self, value: Any) -> Feature:
        if self.codes is not None:
            return replace(self, codes=np.where(np.isnan(self.codes), value, self.codes))
        filled = replace(self, undefined=value) if self.steps and isnan(self.undefined) else self
        if self.missing == self.missing:
            return filled
        return replace(filled, missing=value, fill=value if self.is_raw else None)

    def missing_indicator(self) -> Feature:
        if self.codes is not None:
            return Feature(self.column, codes=np.isnan(self.outcomes).astype(np.float64), dtype=self.dtype)
        missing, undefined = float(self.missing != self.missing), float(isnan(self.undefined))
        return replace(
            self, steps=(np.zeros_like,), missing=missing, undefined=undefined, fill=None, is_indicator=True
        )

    def transformed(self, transform: Transform, dtype: Any) -> Feature:
        """After a transform whose input is of `dtype`. Anything but float32 is widened to float64."""
        dtype = np.float32 if dtype == np.float32 else np.float64

        def exact(values: Any) -> Any:
            return np.asarray(transform.function(np.asarray(values, np.float64).astype(dtype)), np.float64)

        if self.codes is not None:
            return Feature(self.column, codes=exact(self.outcomes), dtype=dtype)
        edge = self.undefined_up_to
        if transform.least > -inf:
            below = np.array([nextafter(transform.least, -inf)])
            edge = max(
                edge, exact_bounds(below, self.of, to_float32 if dtype == np.float32 else unrounded)[0]
            )
        if edge > self.undefined_up_to > -inf and not isnan(self.undefined):
            raise Unrepresentable("a Pipeline that takes a logarithm or a root, imputes, and takes another")
        missing, undefined = exact(
            [self.missing, self.undefined if edge == self.undefined_up_to else nan]
        ).tolist()
        return replace(
            self,
            steps=(*self.steps, lambda values: exact(np.maximum(values, transform.least))),
            missing=missing,
            dtype=dtype,
            undefined_up_to=float(edge),
            undefined=undefined,
        )


class InputColumns:
    """The user's columns. Those that something encodes have `levels`, as the library lists them."""

    def __init__(self, count: int, names: Sequence[str] | None, prefix: str, hints: Hints) -> None:
        """Columns without `names` take those of the table, or else `prefix` and their position."""
        limits.require_at_most(limits.COLUMNS, count, "The model has {} columns", "Keep those that matter.")
        self.hints, self.named = hints, names is not None
        self.names = self._unnamed(count, prefix) if names is None else [str(name) for name in names]
        self.levels: dict[int, list[Any]] = {}
        self.library_names = None if names is None else list(self.names)
        self.positions = {name: column for column, name in enumerate(self.names)}
        self.pandas_categories: set[int] = set()  # the columns that the library takes only in that type
        self.whole: set[int] = set()  # those whose thresholds are rounded down to whole numbers
        self._in_table = match_names(self.names, hints.table.names) if hints.table is not None else {}
        if hints.table is not None and not hints.table.named and len(self._in_table) < count:
            self._in_table = dict(zip(self.names, hints.table.names, strict=False))
        self.features = [Feature(column, dtype=self._dtype(column)) for column in range(count)]

    @property
    def knows_dtypes(self) -> bool:
        table = self.hints.table
        return self.hints.options.float32 is not None or (table is not None and not table.row_source.is_file)

    def _dtype(self, column: int) -> Any:
        if self.hints.options.float32 is not None:
            return np.float32 if self.hints.options.float32 else np.float64
        held = self._dtypes_in_table.get(self._in_table.get(self.names[column]))
        held = getattr(held, "numpy_dtype", held)
        return held if isinstance(held, np.dtype) and held.kind in "biuf" else np.float64

    @cached_property
    def _dtypes_in_table(self) -> dict[Any, Any]:
        table = self.hints.table
        return {} if table is None or table.row_source.is_file else dict(table.frame().dtypes)

    def holds_whole_numbers(self, column: int) -> bool:
        """A column of floats may hold a fraction tomorrow. A file states no types, so its cells decide."""
        if (cells := self.cells(Feature(column))) is None:
            return False
        return cells.whole and (
            cells.row_source.is_file or np.dtype(self.features[column].dtype).kind in "iu"
        )

    def as_given(self, rows: NDArray[Any]) -> Any:
        """These rows as the user would hand them to the library, if the table is such."""
        table = self.hints.table
        if self.hints.matrix is not None:
            return self.hints.matrix.tocsr()[rows]
        if (
            table is None
            or table.row_source.is_file
            or self.hints.markers
            or len(self._in_table) < len(self.names)
        ):
            return None
        frame = table.frame()[[self._in_table[name] for name in self.names]].take(rows)
        if self.hints.options.float32 is not None:
            width = np.float32 if self.hints.options.float32 else np.float64
            frame = frame.astype(dict.fromkeys(frame.select_dtypes("floating"), width))
        return frame.set_axis(self.library_names or range(len(self.names)), axis=1)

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
