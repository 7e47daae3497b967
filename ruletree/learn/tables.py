"""The one interface to a table and its labelled rows, in memory or in a database.

`database.access.open_table` opens either. `learn.memory.table` and `database.table` implement it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition
from ruletree.data.dataset import Dataset
from ruletree.data.infer.column_roles import Decisions
from ruletree.data.table import Table
from ruletree.learn.source import Source
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.model.tree import Tree
from ruletree.options import Options
from ruletree.schema import Schema


class Fingerprint(NamedTuple):
    """How a report identifies a table."""

    name: str | None  # without its folder; None for a table that was given in memory
    sha256: str | None  # None while the rows stay in an engine


class RuleOverlap(NamedTuple):
    """Per row, or per group of rows: the rule that decides it in each of two models, and its weight."""

    new_rule: NDArray[Any]
    old_rule: NDArray[Any]
    weights: NDArray[np.float64] | None = None  # None means that all are 1


class OpenTable(Protocol):
    """A table as it is stored. One in an engine can be read only while that is open."""

    @property
    def source(self) -> str:
        """What messages call the table."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def named(self) -> bool:
        """If not, the names are positions."""

    @property
    def size(self) -> int:
        """All the rows, with a target or not."""

    @property
    def in_engine(self) -> bool: ...

    @property
    def fits_in_memory(self) -> bool:
        """Whether all the cells are within the fetch budget."""

    def loaded(self) -> OpenTable:
        """The same table in memory, given that it `fits_in_memory`."""

    def release(self) -> None:
        """Free the cells. Rows that are already encoded can still be split, learned from and counted."""

    def other(self, data: Any) -> OpenTable:
        """A second table, such as the test set, read in the same way and from the same snapshot."""

    def fingerprint(self) -> Fingerprint: ...

    def sample(self, most: int, seed: int) -> Table:
        """Cells in memory: all that are there already, or about `most` rows drawn from an engine."""

    def training_set(self, options: Options) -> tuple[LabelledRows, Decisions]:
        """Schema inference: the rows under a Schema of their own, and what was decided about each column."""

    def refit_columns(self, schema: Schema, positions: Sequence[int]) -> Schema:
        """`schema`, with the categories of some of its columns taken from this table; in memory, their fill
        values too. A loaded model has neither for the columns that it does not use."""

    def labelled(
        self,
        schema: Schema,
        used: Sequence[int] | None = None,
        weight: str | None = None,
        target: str | None = None,
    ) -> LabelledRows:
        """The rows that have a target, under a model's Schema. Columns that are not `used` are not read.

        `weight` names a column of weights, and `target` the target, if the Schema calls it otherwise.
        """

    def unlabelled(
        self, schema: Schema, used: Sequence[int] | None = None, weight: str | None = None
    ) -> LabelledRows:
        """As `labelled`, where no outcome is known: every row, with 0 as its target."""


class LabelledRows(Protocol):
    """Rows of an OpenTable, encoded under a Schema. Searches take a sample; counts cover every row."""

    def __len__(self) -> int: ...

    @property
    def schema(self) -> Schema: ...

    @property
    def in_engine(self) -> bool: ...

    @property
    def dataset(self) -> Dataset | None:
        """All the rows, unless they are past the fetch budget."""

    @property
    def most_in_memory(self) -> int:
        """The most rows that `sample` can give."""

    def sample(self, most: int, seed: int, purpose: str) -> Dataset:
        """`dataset`, or else about `most` rows. `purpose` begins a refusal: "Compact rules need"."""

    def sample_with_cells(self, most: int, seed: int) -> tuple[Dataset, Table]:
        """As `OpenTable.sample`, both encoded and as stored. `Dataset.rows` are positions in that Table."""

    def where(self, condition: Condition) -> LabelledRows:
        """The rows that meet a condition on any column of the table, in the Schema or not."""

    def hold_out(self, share: float, seed: int) -> tuple[LabelledRows, LabelledRows]:
        """The rows kept, and the `share` held out: stratified in memory, by hash in an engine.

        The split does not depend on which columns are read, so a saved model's can be found again.
        """

    def refit_schema(self, *others: LabelledRows) -> list[LabelledRows]:
        """These rows and `others`, with fill values from these rows alone, so that no test row leaks in.

        In memory the categories are refitted too, in place: the old objects must not be used again.
        """

    def under(self, schema: Schema) -> LabelledRows:
        """The same rows, under a Schema that encodes them alike."""

    def source(self, options: Options) -> Source:
        """What the grower counts from, with the rows' and the classes' weights."""

    def measured(self, fitted: Fitted) -> Fitted:
        """The model with its rule statistics, counted exactly on all the rows."""

    def amounts(self, rules: Tree | RuleList, column: str) -> NDArray[np.float64]:
        """[rule, class], of two: the weighted sum of any column of the table. A missing value is 0."""

    def rule_overlap(self, new: Tree | RuleList, old: Tree | RuleList) -> tuple[RuleStats, RuleOverlap]:
        """In one pass: the statistics of the `new` rules, and their cross-tabulation with the `old`."""
