"""An imported model's Columns, and its tests of categories as tests of those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.parse import grammar
from ruletree.importers.features import Feature, Unrepresentable
from ruletree.schema import BOOLEANS, OTHER_CATEGORY, Column, Kind, number_text


def number_column(name: str, features: Sequence[Feature], markers: Sequence[str]) -> Column:
    """It has a fill value if missing values are replaced by the same one wherever the trees read it."""
    fills = {feature.fill for feature in features}
    fill = fills.pop() if len(fills) == 1 else None
    return Column(
        name,
        fill=float(fill) if fill is not None and isfinite(fill) else None,
        missing_markers=tuple(dict.fromkeys(markers)),
    )


@dataclass(frozen=True, eq=False)
class Categorical:
    """A library's levels as a Column. Levels such as "a" and "a ", or None and "?", are one value here."""

    column: Column
    levels: Sequence[Any]
    places: NDArray[np.int64]  # for each level, its category; one past the last for a missing value
    # For each category and then the missing value, its place in `Feature.codes`.
    representatives: NDArray[np.int64]

    @staticmethod
    def of(name: str, levels: Sequence[Any]) -> "Categorical":
        categories: tuple[str, ...]
        known = [level for level in levels if not is_missing(level)]
        if known and all(isinstance(level, bool | np.bool_) for level in known):
            kind, categories = Kind.BOOLEAN, BOOLEANS
            keys = [None if is_missing(level) else BOOLEANS[int(level)] for level in levels]
        elif all(isinstance(level, Real) for level in known):
            keys = [None if is_missing(level) else number_text(level) for level in levels]
            kind, categories = Kind.CODE, tuple(sorted({key for key in keys if key}, key=float))
        else:
            keys = [None if is_missing(level) else grammar.category(str(level)) for level in levels]
            kind, categories = Kind.TEXT, tuple(sorted({key for key in keys if key}))
        position = {key: place for place, key in enumerate((*categories, None))}
        places = np.array([position[key] for key in keys], np.int64)
        representatives = np.array([len(levels) + 1] * len(categories) + [len(levels)])
        representatives[places] = np.arange(len(levels))
        return Categorical(Column(name, kind, categories), levels, places, representatives)

    def with_reading(self, tells_unseen: bool, markers: Sequence[str]) -> Column:
        """A marker that is one of its categories stays a category."""
        categories = self.column.categories
        has_other = tells_unseen and self.column.kind is not Kind.BOOLEAN
        return replace(
            self.column,
            categories=categories + (OTHER_CATEGORY,) * has_other,
            missing_markers=tuple(marker for marker in markers if marker not in categories),
        )

    def levels_of(self, encoded: NDArray[np.float64]) -> NDArray[Any]:
        """The library's level for each encoded value. Any past the categories gives an unseen one."""
        count, known = len(self.column.categories), [each for each in self.levels if not is_missing(each)]
        unseen = "an unseen category" if self.column.kind is Kind.TEXT else int(max(known, default=0)) + 1
        listed = np.array([*self.levels, np.nan, unseen], object)
        places = np.append(self.representatives[:-1], [len(self.levels) + 1, self.representatives[-1]])
        return listed[places[np.where(np.isnan(encoded), count + 1, np.minimum(encoded, count)).astype(int)]]

    def sides(self, left: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """From whether each of `Feature.codes` goes left, whether each category and then a missing value
        does."""
        sides = left[self.representatives]
        if (torn := sides[self.places] != left[:-2]).any():
            one = int(torn.argmax())
            pair = f"{self.levels[one]!r} from {self.levels[self.representatives[self.places[one]]]!r}"
            raise Unrepresentable(
                f"a model that tells {pair} in the column {self.column.name!r}",
                "ruletree reads both as the same value; spell them alike, and train again.",
            )
        return sides


def is_missing(level: Any) -> bool:
    return level is None or (isinstance(level, Real) and level != level)
