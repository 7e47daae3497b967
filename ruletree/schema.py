"""What a model knows about its columns and its target.

Every value is encoded as one float64, and a missing value as NaN. `Kind` says how.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

Label = str | int | float | bool

EPOCH = datetime(1970, 1, 1)


class Kind(StrEnum):
    NUMBER = "number"  # itself
    DATE = "date"  # whole days since EPOCH; a time of day is dropped
    TIMESTAMP = "timestamp"  # whole seconds since EPOCH; a fraction is dropped
    TEXT = "text"  # position in `categories`, matched as text without its outer spaces
    CODE = "code"  # position in `categories`, matched as a number: 1.0 is "1"
    BOOLEAN = "boolean"  # position in BOOLEANS


BOOLEANS = ("false", "true")


def number_text(value: float) -> str:
    """The shortest decimal that reads back as exactly `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class Column:
    """One input. Where training saw no missing values, a missing value is treated as the encoded value
    `fill`."""

    name: str
    kind: Kind = Kind.NUMBER
    categories: tuple[str, ...] = ()
    fill: float | None = None

    def __hash__(self) -> int:
        return hash(self.name)  # conditions are hashed often, and categories may be many

    @property
    def is_ordered(self) -> bool:
        return self.kind in (Kind.NUMBER, Kind.DATE, Kind.TIMESTAMP)

    @property
    def has_missing(self) -> bool:
        """Whether missing values are routed in their own right, and so are mentioned in conditions."""
        return self.fill is None

    def show(self, value: float) -> str:
        """An encoded value as the user would write it."""
        if self.kind is Kind.DATE:
            return (EPOCH + timedelta(days=float(value))).date().isoformat()
        if self.kind is Kind.TIMESTAMP:
            return (EPOCH + timedelta(seconds=float(value))).isoformat(" ")
        return number_text(value) if self.is_ordered else self.categories[int(value)]


@dataclass(frozen=True)
class Target:
    """What is predicted. Classes are in sorted order; a regression has none."""

    name: str
    classes: tuple[Label, ...] = ()

    @property
    def is_regression(self) -> bool:
        return not self.classes

    @property
    def outputs(self) -> int:
        """The length of a leaf's value: a share per class, or one mean."""
        return len(self.classes) or 1


class Traits(NamedTuple):
    """An array per trait, by column. An extra last entry serves a leaf's column, which is -1."""

    is_ordered: Any
    categories: Any  # how many
    fills: Any  # NaN for none


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    target: Target

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each column's position, by name."""
        return {column.name: position for position, column in enumerate(self.columns)}

    @cached_property
    def traits(self) -> Traits:
        import numpy as np

        return Traits(
            np.array([each.is_ordered for each in self.columns] + [False]),
            np.array([len(each.categories) for each in self.columns] + [0]),
            np.array([np.nan if each.fill is None else each.fill for each in self.columns] + [np.nan]),
        )
