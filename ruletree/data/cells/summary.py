"""Column profiles: what schema inference needs to know about a column, wherever its rows are."""

from enum import StrEnum
from typing import Protocol


class Content(StrEnum):
    """The inferred type of a column's cells."""

    EMPTY = "empty"
    NUMBER = "number"
    DATE = "date"
    TIMESTAMP = "timestamp"
    BOOLEAN = "boolean"
    TEXT = "text"


class Summary(Protocol):
    """A column's statistics over the rows that have a target. They may be computed lazily."""

    @property
    def name(self) -> str: ...

    @property
    def content(self) -> Content: ...

    @property
    def known(self) -> int:
        """The cells whose value is known."""

    @property
    def distinct(self) -> int:
        """The different values among them. Fractional numbers are asked only if named as categorical."""

    @property
    def whole(self) -> bool:
        """Whether it holds only whole numbers."""

    @property
    def span(self) -> tuple[float, float]:
        """Of numbers: the least and the greatest."""

    @property
    def examples(self) -> list[str]:
        """Of text: some of its different values, or all if they are few."""

    @property
    def counts_rows(self) -> bool:
        """Whether it runs 0, 1, 2... or 1, 2, 3... down the table."""

    @property
    def declared_categorical(self) -> bool:
        """Whether its source calls it categorical, as pandas and ARFF can."""

    @property
    def stray(self) -> str | None:
        """For text that is plainly numbers or dates with faults: sentences that name one, and the cure."""
