"""What a model knows about its columns and its target.

Every value is encoded as one float64, and a missing value as NaN. `Kind` says how.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from math import floor, inf, isinf, nextafter
from typing import Any, NamedTuple

Label = str | int | float | bool | None  # None is SQL's NULL, which only written rules can answer

EPOCH = datetime(1970, 1, 1)


class Kind(StrEnum):
    NUMBER = "number"  # itself
    DATE = "date"  # whole days since EPOCH; a time of day is dropped
    TIMESTAMP = "timestamp"  # whole seconds since EPOCH; a fraction is dropped
    TEXT = "text"  # position in `categories`, matched as text without its outer spaces
    CODE = "code"  # position in `categories`, matched as a number: 1.0 is "1"
    BOOLEAN = "boolean"  # position in BOOLEANS


BOOLEANS = ("false", "true")
# As a column's last category, this stands for every value that is not listed and not missing. No cell can
# spell it, because text loses its outer spaces.
OTHER_CATEGORY = " any other value"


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
    # How cells are read. With these defaults, text is matched exactly and spelling is worked out afresh.
    missing_markers: tuple[str, ...] = ()  # besides those of `data.parse.grammar`
    is_ordinal: bool = False  # `categories` are in their natural order
    ignores_case: bool = False
    aliases: tuple[tuple[str, int], ...] = ()  # other spellings seen in training, and their categories' codes
    decimal_mark: str | None = None  # "." or ","
    symbols: str = ""  # what else its numbers were written with, such as "$,"
    date_order: str | None = None  # "dmy" or "mdy"
    date_formats: tuple[str, ...] = ()  # those other than ISO 8601, as for `strftime`
    first_year: int | None = None  # a two-digit year falls in the hundred that start here

    def __hash__(self) -> int:
        return hash(self.name)  # conditions are hashed often, and categories may be many

    @property
    def is_ordered(self) -> bool:
        return self.kind in (Kind.NUMBER, Kind.DATE, Kind.TIMESTAMP)

    @property
    def has_other(self) -> bool:
        """Whether an unseen category is a case of its own. If not, it is a missing value."""
        return self.categories[-1:] == (OTHER_CATEGORY,)

    @property
    def listed_categories(self) -> tuple[str, ...]:
        """The categories that cells can spell: all but OTHER_CATEGORY."""
        return self.categories[:-1] if self.has_other else self.categories

    @property
    def unlisted_code(self) -> float:
        """In a column of codes, a number that is none of them."""
        return 2 * max((abs(float(each)) for each in self.listed_categories), default=0.0) + 0.5

    def with_categories(self, codes: Iterable[int]) -> "Column":
        """With only these of its categories, in this order. The fill is left to the caller."""
        places = {int(code): place for place, code in enumerate(codes)}
        aliases = tuple((text, places[code]) for text, code in self.aliases if code in places)
        return replace(self, categories=tuple(self.categories[code] for code in places), aliases=aliases)

    def without_values(self) -> "Column":
        """How to read the column, and nothing that its cells held."""
        categories = BOOLEANS if self.kind is Kind.BOOLEAN else ()
        return replace(self, categories=categories, fill=None, is_ordinal=False, aliases=())

    @property
    def has_missing(self) -> bool:
        """Whether missing values are routed in their own right, and so are mentioned in conditions."""
        return self.fill is None

    def highest_at_most(self, threshold: float) -> float:
        """The highest value that is at most `threshold`. Dates and times are whole numbers."""
        return threshold if self.kind is Kind.NUMBER or isinf(threshold) else float(floor(threshold))

    def written_bound(self, threshold: float) -> tuple[str, float]:
        """`x <= threshold` as it is printed: "<=" or "<", and a value.

        `x < 62` is held as the float just below 62. A number takes the shorter of its two exact forms.
        """
        following = nextafter(threshold, inf) + 0.0
        if self.kind is Kind.NUMBER:
            # Past 15 digits, a neighbour that is one digit shorter is so by chance.
            is_short = following < inf and float(f"{following:.15g}") == following
            is_strict = is_short and len(number_text(following)) < len(number_text(threshold))
        else:
            is_strict = following.is_integer()
        return ("<", following) if is_strict else ("<=", self.highest_at_most(threshold))

    def show(self, value: float) -> str:
        """An encoded value as the user would write it."""
        if self.kind is Kind.DATE:
            return (EPOCH + timedelta(days=floor(value))).date().isoformat()
        if self.kind is Kind.TIMESTAMP:
            return (EPOCH + timedelta(seconds=floor(value))).isoformat(" ")
        return number_text(value) if self.is_ordered else self.categories[int(value)]


@dataclass(frozen=True)
class Target:
    """What is predicted. Classes are in sorted order; a regression has none."""

    name: str
    classes: tuple[Label, ...] = ()
    positive: int | None = None  # the position of the class that is the event
    # Of two classes, a row is positive where P(positive) >= cutoff. A tree or a list has that in its labels.
    cutoff: float | None = None
    # How true answers are read, as in a Column.
    missing_markers: tuple[str, ...] = field(default=(), compare=False)
    decimal_mark: str | None = field(default=None, compare=False)
    against_rest: bool = False  # of two classes, any true answer but the positive one is the other

    @property
    def as_number_column(self) -> Column:
        return Column(self.name, missing_markers=self.missing_markers, decimal_mark=self.decimal_mark)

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
    # The column of true outcomes, where the model's answers (decline, refer, approve) are not its classes.
    observed: Target | None = None

    @property
    def measured_target(self) -> Target:
        """What the rules' statistics are counted against."""
        return self.observed or self.target

    def with_truth_called(self, name: str) -> "Schema":
        """For a table whose column of true outcomes has another name."""
        renamed = replace(self.measured_target, name=name)
        return replace(self, target=renamed) if self.observed is None else replace(self, observed=renamed)

    def with_numeric_target(self) -> "Schema":
        """For a regression on the same columns, such as one of scores."""
        return replace(self, target=Target(self.target.name))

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
