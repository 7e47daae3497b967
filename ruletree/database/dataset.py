"""Labelled rows that stay in an engine: what stands in for a Dataset."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.database.rows import SqlRows, Value
from ruletree.database.rule_stats import Ruled, measured
from ruletree.database.training.children import root_of
from ruletree.database.training.fetch import fetch_all
from ruletree.database.training.histograms import Key, count_histograms
from ruletree.database.training.quantiles import values_at_ranks
from ruletree.database.training.ranges import Scale
from ruletree.database.training.source import SqlSource
from ruletree.errors import RuleTreeError
from ruletree.learn.objective import class_weights
from ruletree.model.fitted import Fitted
from ruletree.options import Options
from ruletree.schema import Schema

_ROWS_TO_JUDGE_SCALES = 20_000
_LARGEST = np.finfo(np.float64).max


@dataclass(frozen=True, eq=False)
class RemoteRows:
    rows: SqlRows
    size: int
    budget: int  # the most rows that may be held in memory
    jobs: int | None
    known_scales: dict[int, Scale] | None = None
    fetched: Dataset | None = None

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

    def sample(self, most: int, seed: int, purpose: str) -> Dataset:
        """About `most` rows, drawn by hash. `purpose` reads like "Compact rules need"."""
        if self.dataset is not None:
            return self.dataset
        drawn = self.rows.apart(0.0, min(most, self.budget) / self.size, seed + 1)[1]
        if (size := drawn.count() if self.budget else 0) < 2:
            raise RuleTreeError(
                f"{purpose} a sample of the rows, for which fetch_mb leaves no room. Raise it."
            )
        return fetch_all(drawn, size)

    def hold_out(self, share: float, seed: int) -> tuple[RemoteRows, RemoteRows]:
        """The rows kept, and about the `share` held out, by hash."""
        kept, held = self.rows.apart(0.0, share, seed + 2)
        size, scales = held.count(), self.scales
        return RemoteRows(kept, self.size - size, self.budget, self.jobs, scales), RemoteRows(
            held, size, self.budget, self.jobs, scales
        )

    def under(self, schema: Schema) -> RemoteRows:
        """The same rows, under a Schema that differs only in its fill values."""
        fetched = None if self.dataset is None else replace(self.dataset, schema=schema)
        scales = self.scales if fetched is None else self.known_scales
        return replace(self, rows=replace(self.rows, schema=schema), fetched=fetched, known_scales=scales)

    def with_own_fills(self) -> RemoteRows:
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
        keys = {at: Key(f"x{at}") for at, each in enumerate(self.schema.columns) if each.is_ordered}
        return {
            at: Scale.of(cells, share) for at, cells in count_histograms(some, [()], [0.0], keys)[0].items()
        }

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
        return SqlSource(rows, self.scales, self.budget, self.jobs)

    def measured(self, fitted: Fitted, made_from: Ruled | None = None) -> Fitted:
        """The model with its figures on all the rows. Rules `made_from` a tree take its class shares."""
        if not fitted.predictor.has_rules:
            return fitted
        if self.dataset is not None and made_from is None:
            return fitted.measured(self.dataset, self.jobs)
        return measured(fitted, self.rows, self.budget, made_from)
