"""`learn.tables`, for a table in memory."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition
from ruletree.data.cells.missing_markers import with_markers
from ruletree.data.dataset import Dataset
from ruletree.data.encode import encode, encode_cells, labelled
from ruletree.data.infer.column_roles import Decisions
from ruletree.data.infer.schema import refit_columns, training_set
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.labels import weights_of
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.memory.source import MemorySource
from ruletree.learn.objective import row_weights
from ruletree.learn.selection.folds import held_out_rows
from ruletree.learn.tables import Fingerprint, LabelledRows, OpenTable, RuleOverlap
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.model.strategy import sums_by_rule
from ruletree.model.tree import Tree
from ruletree.options import Options
from ruletree.schema import Column, Kind, Schema


@dataclass(eq=False)
class MemoryTable:
    """An `OpenTable`."""

    cells: Table
    reading: ReadOptions | None = None
    jobs: int | None = None
    inferring: Mapping[str, bool] = field(default_factory=dict)  # keywords of `training_set`
    fetched_from: OpenTable | None = None

    in_engine = False
    fits_in_memory = True

    @property
    def source(self) -> str:
        return self.cells.source

    @property
    def names(self) -> tuple[str, ...]:
        return self.cells.names

    @property
    def named(self) -> bool:
        return self.cells.named

    @property
    def size(self) -> int:
        return len(self.cells)

    def loaded(self) -> MemoryTable:
        return self

    def release(self) -> None:
        del self.cells

    def other(self, data: Any) -> OpenTable:
        if self.fetched_from is not None:
            return self.fetched_from.other(data).loaded()
        return replace(self, cells=read_table(data, self.reading, self.cells.row_source.expected_names))

    def fingerprint(self) -> Fingerprint:
        """A file's is that of its bytes; any other table's is that of its cells."""
        path, name = os.path.expanduser(self.source), None
        if os.path.isfile(path):
            with open(path, "rb") as file:
                name, digest = os.path.basename(path), hashlib.file_digest(file, "sha256").hexdigest()
        else:
            digest = _digest_of_cells(self.cells)
        return Fingerprint(
            name if self.fetched_from is None else self.fetched_from.fingerprint().name, digest
        )

    def sample(self, most: int, seed: int) -> Table:
        return self.cells

    def training_set(self, options: Options) -> tuple[MemoryRows, Decisions]:
        dataset, decisions = training_set(self.cells, options, **self.inferring)
        return MemoryRows(self, dataset), decisions

    def refit_columns(self, schema: Schema, positions: Sequence[int]) -> Schema:
        return refit_columns(self.cells, schema, positions)

    def labelled(
        self,
        schema: Schema,
        used: Sequence[int] | None = None,
        weight: str | None = None,
        target: str | None = None,
    ) -> MemoryRows:
        named = schema
        if target is not None:
            named = schema.with_truth_called(self.cells.find(target))
        return MemoryRows(self, labelled(self.cells, named, used, weight)).under(schema)

    def unlabelled(
        self, schema: Schema, used: Sequence[int] | None = None, weight: str | None = None
    ) -> MemoryRows:
        cells = self.cells
        weights = None if weight is None else weights_of(cells.cells(cells.find(weight)))
        zeros = np.zeros(len(cells), np.float64 if schema.target.is_regression else np.int32)
        return MemoryRows(
            self, Dataset(schema, encode(cells, schema, used), zeros, weights, weight_column=weight)
        )


@dataclass(frozen=True, eq=False)
class MemoryRows:
    """`LabelledRows`."""

    table: MemoryTable
    dataset: Dataset

    in_engine = False

    def __len__(self) -> int:
        return len(self.dataset)

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    @property
    def most_in_memory(self) -> int:
        return len(self)

    def sample(self, most: int, seed: int, purpose: str) -> Dataset:
        return self.dataset

    def sample_with_cells(self, most: int, seed: int) -> tuple[Dataset, Table]:
        return self.dataset, self.table.cells

    def where(self, condition: Condition) -> MemoryRows:
        cells, positions = self.table.cells, self.dataset.rows
        values = np.empty(len(cells))
        encode_cells(cells.cells(cells.find(condition.column)), condition.field, values)
        holds = condition.holds(values if positions is None else values[positions])
        return replace(self, dataset=self.dataset.take(np.flatnonzero(holds)))

    def hold_out(self, share: float, seed: int) -> tuple[MemoryRows, MemoryRows]:
        kept, held = split_by_position(self.dataset, share, seed)
        return replace(self, dataset=kept), replace(self, dataset=held)

    def refit_schema(self, *others: LabelledRows) -> list[LabelledRows]:
        # A table in memory opens its other tables in memory too.
        everyone = [self, *cast(Sequence[MemoryRows], others)]
        columns = list(self.schema.columns)
        for position, column in enumerate(columns):
            if column.kind not in (Kind.TEXT, Kind.CODE) or column.is_ordinal:
                continue
            missing, values = len(column.categories), self.dataset.values[position]
            seen = np.flatnonzero(np.bincount(values[~np.isnan(values)].astype(np.intp)))
            recoded = np.full(missing + 1, np.nan)
            recoded[seen] = np.arange(len(seen))
            for codes in (each.dataset.values[position] for each in everyone):
                codes[:] = recoded[np.fmin(codes, missing).astype(np.intp)]
            columns[position] = column.with_categories(seen)
        schema = self.under(replace(self.schema, columns=tuple(columns))).dataset.with_own_fills().schema
        return [each.under(schema) for each in everyone]

    def under(self, schema: Schema) -> MemoryRows:
        return replace(self, dataset=replace(self.dataset, schema=schema))

    def source(self, options: Options) -> MemorySource:
        return MemorySource(self.dataset, row_weights(self.dataset, options), options.jobs)

    def measured(self, fitted: Fitted) -> Fitted:
        return fitted.measured(self.dataset, self.table.jobs)

    def amounts(self, rules: Tree | RuleList, column: str) -> NDArray[np.float64]:
        dataset = self.dataset
        weighted = row_amounts(self.table.cells, dataset, column) * (
            1 if dataset.weights is None else dataset.weights
        )
        return sums_by_rule(rules.route(dataset.values), dataset.target, weighted, len(rules.rule_labels))

    def rule_overlap(self, new: Tree | RuleList, old: Tree | RuleList) -> tuple[RuleStats, RuleOverlap]:
        return count_overlap(self.dataset, new, old, self.table.jobs)


def row_amounts(cells: Table, dataset: Dataset, column: str) -> NDArray[np.float64]:
    """A column of numbers, for the rows of `dataset`. A missing value is 0."""
    given, values = with_markers(cells.cells(cells.find(column))), np.empty(len(cells))
    encode_cells(given, Column(column), values)
    if (infinite := np.isinf(values)).any():
        raise RuleTreeError(f"{given.cite(int(infinite.argmax()))}, but an amount must be a finite number.")
    return np.nan_to_num(values if dataset.rows is None else values[dataset.rows])


def count_overlap(
    dataset: Dataset, new: Tree | RuleList, old: Tree | RuleList, jobs: int | None
) -> tuple[RuleStats, RuleOverlap]:
    """`LabelledRows.rule_overlap`, with an entry for each row."""
    overlap = RuleOverlap(new.route(dataset.values, jobs), old.route(dataset.values, jobs), dataset.weights)
    return RuleStats.of(dataset, overlap.new_rule, len(new.rule_labels)), overlap


def split_by_position(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """A stratified holdout split that looks only at each row's position and target."""
    schema = Schema((Column("position"),), dataset.schema.target)
    positions = Dataset(schema, np.arange(len(dataset), dtype=np.float64)[None, :], dataset.target)
    held = held_out_rows(positions, share, seed)
    return dataset.take(np.flatnonzero(~held)), dataset.take(np.flatnonzero(held))


def _digest_of_cells(table: Table) -> str:
    from pandas.util import hash_pandas_object

    frame = table.frame()
    frame = frame.astype({name: str for name, kind in frame.dtypes.items() if kind == np.dtype(object)})
    digest = hashlib.sha256(repr(table.names).encode())
    digest.update(hash_pandas_object(frame, index=False).to_numpy().astype("<u8").tobytes())
    return digest.hexdigest()
