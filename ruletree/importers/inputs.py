"""The user's columns, as another library's model takes them, and what the user knows of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.summary import Content
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.importers.features import Feature, Unrepresentable
from ruletree.importers.options import ImportOptions


@dataclass(frozen=True)
class Hints:
    """What the user knows and a model may not hold."""

    table: Table | None = None
    target: str | None = None
    categories: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # by column, in the order of codes
    options: ImportOptions = field(default_factory=ImportOptions)
    markers: tuple[str, ...] = ()  # further spellings of a missing value
    matrix: Any = None  # the sparse matrix that `table` was made from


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
