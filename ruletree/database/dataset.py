"""`learn.tables.LabelledRows`, for rows that stay in an engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition
from ruletree.data.dataset import Dataset
from ruletree.data.table import Table
from ruletree.database.rows import SqlRows, Value
from ruletree.database.rule_stats import Ruled, count_rules
from ruletree.database.training.children import root_of
from ruletree.database.training.fetch import fetch_all, fetch_sample
from ruletree.database.training.histograms import Key, count_histograms
from ruletree.database.training.quantiles import values_at_ranks
from ruletree.database.training.scale import Scale
from ruletree.database.training.source import SqlSource
from ruletree.database.tree_paths import as_encoded
from ruletree.errors import RuleTreeError
from ruletree.learn.memory.table import MemoryRows, MemoryTable
from ruletree.learn.objective import class_weights
from ruletree.learn.tables import LabelledRows, RuleOverlap
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.options import Options
from ruletree.schema import Column, Schema
from ruletree.sql.predicates import MissingAs, Operand, predicate

if TYPE_CHECKING:
    from ruletree.database.table import DatabaseTable

_ROWS_TO_JUDGE_SCALES = 20_000
_LARGEST = np.finfo(np.float64).max


@dataclass(frozen=True, eq=False)
class DatabaseRows:
    table: DatabaseTable
    encode: Callable[[MemoryTable, Schema], MemoryRows]  # reads a sample's cells as these rows were read
    rows: SqlRows
    size: int
    budget: int  # the most rows that may be held in memory
    known_scales: dict[int, Scale] | None = None
    fetched: Dataset | None = None

    in_engine = True

    def __len__(self) -> int:
        return self.size

    @property
    def schema(self) -> Schema:
        return self.rows.schema

    @cached_property
    def dataset(self) -> Dataset | None:
        """All the rows, if they are within the budget."""
        if self.fetched is not None or self.size > self.budget:
            return self.fetched
        return fetch_all(self.rows, self.size)

    @property
    def most_in_memory(self) -> int:
        return min(self.size, self.budget)

    def sample(self, most: int, seed: int, purpose: str) -> Dataset:
        if self.dataset is not None:
            return self.dataset
        share = min(most, self.budget) / self.size
        drawn = fetch_sample(self.rows.sample(share, seed)) if share else None
        if drawn is None or len(drawn) < 2:
            raise RuleTreeError(
                f"{purpose} a sample of the rows, for which fetch_mb leaves no room. Raise it."
            )
        return drawn

    def sample_with_cells(self, most: int, seed: int) -> tuple[Dataset, Table]:
        cells = self.table.sample(most, seed, self)
        return self.encode(MemoryTable(cells), self.schema).dataset, cells

    def where(self, condition: Condition) -> DatabaseRows:
        rows = self.rows.as_given
        value = self.table.column_value(condition.field, f"filter{len(rows.joins)}")
        test = predicate(rows.engine.dialect, as_encoded(0, condition), Operand(value.sql, MissingAs.NULL))
        rows = replace(rows, tests=(*rows.tests, test), joins=(*rows.joins, value.join))
        return replace(self, rows=rows, size=rows.count(), fetched=None)

    def hold_out(self, share: float, seed: int) -> tuple[DatabaseRows, DatabaseRows]:
        table, kept, held = self.table.apart(self.rows, share, seed + 2)
        size, whole = held.count(), replace(self, table=table, known_scales=self.scales, fetched=None)
        return replace(whole, rows=kept, size=self.size - size), replace(whole, rows=held, size=size)

    def refit_schema(self, *others: LabelledRows) -> list[LabelledRows]:
        refitted = self.with_own_fills()
        return [refitted, *(each.under(refitted.schema) for each in others)]

    def under(self, schema: Schema) -> DatabaseRows:
        fetched = None if self.dataset is None else replace(self.dataset, schema=schema)
        scales = self.scales if fetched is None else self.known_scales
        return replace(self, rows=replace(self.rows, schema=schema), fetched=fetched, known_scales=scales)

    def with_own_fills(self) -> DatabaseRows:
        """With the lower median as the fill value of each ordered column that has one."""
        if self.dataset is not None:
            return self.under(self.dataset.with_own_fills().schema)
        columns = list(self.schema.columns)
        filled = [at for at, each in enumerate(columns) if each.is_ordered and not each.has_missing]
        unweighted = replace(self.rows, weight=None)
        medians = values_at_ranks(
            unweighted, self.size, self.scales, filled, lambda count: [(count - 1) // 2]
        )
        for at, (median,) in zip(filled, medians, strict=True):
            columns[at] = replace(columns[at], fill=float(np.clip(median, -_LARGEST, _LARGEST)))
        return self.under(replace(self.schema, columns=tuple(columns)))

    @cached_property
    def scales(self) -> dict[int, Scale]:
        if self.known_scales is not None:
            return self.known_scales
        engine, share = self.rows.engine, min(1.0, _ROWS_TO_JUDGE_SCALES / self.size)
        some = replace(self.rows, tests=(*self.rows.tests, f"{engine.random} < {engine.number(share)}"))
        ordered = [at for at, each in enumerate(self.schema.columns) if each.is_ordered]
        if ordered and self.budget >= 2 * _ROWS_TO_JUDGE_SCALES:  # quicker than grouping so many values
            return {
                at: Scale.of(*np.unique(values[~np.isnan(values)], return_counts=True), share)
                for at, values in zip(ordered, engine.numbers(some.select(ordered)), strict=False)
            }
        (found,) = count_histograms(some, [()], [0.0], {at: Key(f"x{at}") for at in ordered})
        return {at: Scale.of(cells.keys, cells.rows, share) for at, cells in found.items()}

    def source(self, options: Options) -> SqlSource:
        """Weighted as `objective.row_weights` weighs a Dataset."""
        rows, engine = self.rows, self.rows.engine
        if rows.weight is not None:
            rows = replace(rows, tests=(*rows.tests, f"{rows.weight.sql} > 0"))
        if options.class_weight is not None:
            if self.schema.target.is_regression:
                raise RuleTreeError(
                    f"class_weight is for classes, and the target {self.schema.target.name!r} is a number."
                )
            rows = rows.with_class_weights(
                class_weights(self.schema.target, options.class_weight, root_of(rows).summary)
            )
        if rows.weight is not None:
            mean = engine.numbers(f"SELECT AVG(w) AS m FROM ({rows.select([])}) encoded")[0, 0]
            if not mean > 0:
                raise RuleTreeError("Every row's weight is zero, so there is nothing to learn from.")
            if mean < 1:
                rows = replace(
                    rows, weight=Value(f"({rows.weight.sql} / {engine.number(mean)})", rows.weight.join)
                )
        return SqlSource(rows, self.scales, self.budget, self.table.jobs)

    def measured(self, fitted: Fitted) -> Fitted:
        if self.dataset is not None:
            return fitted.measured(self.dataset, self.table.jobs)
        if fitted.card is not None:
            return replace(fitted, line_stats=fitted.card.measured_by(self._rule_stats))
        return (
            replace(fitted, rule_stats=self._rule_stats(fitted.ruled))
            if fitted.predictor.has_rules
            else fitted
        )

    def _rule_stats(self, rules: Ruled) -> RuleStats:
        return count_rules(self.rows, self.budget, rules)[0]

    def amounts(self, rules: Ruled, column: str) -> NDArray[np.float64]:
        rows, value = self.rows.as_given, self.table.column_value(Column(column), "amounts")
        rows = replace(rows.times(Value(f"COALESCE({value.sql}, 0)")), joins=(*rows.joins, value.join))
        return count_rules(replace(rows, weight_column=column), self.budget, rules)[0].sums

    def rule_overlap(self, new: Ruled, old: Ruled) -> tuple[RuleStats, RuleOverlap]:
        return count_rules(self.rows, self.budget, new, old)
