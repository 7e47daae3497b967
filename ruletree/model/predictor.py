"""The interface that trees, rule lists and ensembles share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ruletree.schema import Column, Schema

if TYPE_CHECKING:
    from ruletree.model.tree import Tree


class ModelSize(NamedTuple):
    """How large a model is. An ensemble's size is the sum over its trees."""

    rules: int  # or leaves; a list's default rule counts
    conditions: int  # all tests of one column within a rule count once


class BasePredictor(ABC):
    """Methods take encoded `values[column, row]`, and read only the used columns.

    Each kind also has `has_rules`, a literal by which type checkers tell an ensemble from the others.
    """

    schema: Schema

    if TYPE_CHECKING:  # an ensemble has this as a field

        @property
        def trees(self) -> tuple[Tree, ...]:
            """An ensemble's trees, a tree itself, or none for a list."""

    @property
    @abstractmethod
    def used_columns(self) -> tuple[int, ...]:
        """The positions of the columns that are tested, in order."""

    @property
    def used_fields(self) -> list[Column]:
        return [self.schema.columns[at] for at in self.used_columns]

    @property
    @abstractmethod
    def size(self) -> ModelSize: ...

    @property
    @abstractmethod
    def description(self) -> str:
        """Such as "tree of 5 rules"."""

    @abstractmethod
    def with_schema(self, schema: Schema) -> Self:
        """The same tests and answers. The used columns must keep their positions and category codes."""

    @property
    def test_count(self) -> int:
        """The comparisons that it takes to write the predictor out."""
        return sum(len(tree.leaves) - 1 for tree in self.trees)

    def thresholds(self) -> dict[str, set[float]]:
        """Each column's thresholds, by name. One that is never cut has none."""
        found: dict[str, set[float]] = {name: set() for name in self.schema.positions}
        for tree in self.trees:
            bounded = np.flatnonzero(tree.upper < np.inf)
            columns = tree.column[tree.parent[bounded]].tolist()
            for column, upper in zip(columns, tree.upper[bounded].tolist(), strict=True):
                found[self.schema.columns[column].name].add(upper)
        return found

    @abstractmethod
    def outputs(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[np.float64]:
        """(rows, outputs): class probabilities, or the number."""

    @abstractmethod
    def labels(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[Any]:
        """Per row, the position of the predicted class."""


class RulePredictor(BasePredictor):
    """A tree or a list: one rule decides each row."""

    has_rules: ClassVar[Literal[True]] = True

    if TYPE_CHECKING:  # a list has these as fields

        @property
        def rule_values(self) -> NDArray[np.float64]: ...

        @property
        def rule_labels(self) -> NDArray[np.int32]: ...

    @property
    @abstractmethod
    def rule_order(self) -> Literal["disjoint", "ordered", "any_order"]:
        """Whether no two rules overlap, the first match wins, or those that overlap agree."""

    @abstractmethod
    def route(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[np.int32]:
        """The position of each row's rule."""

    def outputs(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[np.float64]:
        return self.rule_values.take(self.route(values, jobs), axis=0)

    def labels(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[Any]:
        return self.rule_labels.take(self.route(values, jobs))
