"""What deciding needs to know about a column, wherever its rows are."""

from enum import StrEnum
from typing import Protocol


class Content(StrEnum):
    EMPTY = "empty"
    NUMBER = "number"
    DATE = "date"
    TIMESTAMP = "timestamp"
    BOOLEAN = "boolean"
    TEXT = "text"


class Summary(Protocol):
    """Of the rows that have a target. Figures are read only as needed, so they may be worked out lazily."""

    @property
    def name(self) -> str: ...

    @property
    def content(self) -> Content: ...

    @property
    def known(self) -> int:
        """The cells that are not missing values."""

    @property
    def distinct(self) -> int:
        """The different values among them. Fractional numbers are asked only if named as categorical."""

    @property
    def whole(self) -> bool:
        """Whether it holds only whole numbers."""

    @property
    def counts_rows(self) -> bool:
        """Whether it runs 0, 1, 2... or 1, 2, 3... down the table."""

    @property
    def declared_categorical(self) -> bool:
        """Whether its source calls it categorical, as pandas and ARFF can."""

    @property
    def stray(self) -> str | None:
        """For text that is plainly numbers or dates with faults: sentences that name one, and the cure."""
