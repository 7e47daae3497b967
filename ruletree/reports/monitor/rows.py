"""A table's rows under a model: all of them, and those whose outcome is known."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.data.encode import labelled
from ruletree.data.names import match_names
from ruletree.errors import RuleTreeError
from ruletree.learn.tables import OpenTable
from ruletree.model.fitted import Fitted
from ruletree.model.profile import TrainingProfile
from ruletree.model.true_outcomes import measured_against
from ruletree.options import Options
from ruletree.reports.audit.holdout import DataPart
from ruletree.reports.audit.observed import is_written

SAMPLED_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class MonitoredRows:
    """Where the table stays in an engine, both parts are of one sample, and count rules on all the rows."""

    everyone: DataPart
    with_outcome: DataPart | None

    def among(self, chosen: NDArray[np.bool_]) -> MonitoredRows | None:
        """`chosen` has an entry for each row of the cells. None if no such row has any weight."""
        if (everyone := _part_among(self.everyone, chosen)) is None:
            return None
        return MonitoredRows(everyone, self.with_outcome and _part_among(self.with_outcome, chosen))


def _part_among(part: DataPart, chosen: NDArray[np.bool_]) -> DataPart | None:
    rows = part.dataset
    taken = rows.take(np.flatnonzero(chosen if rows.rows is None else chosen[rows.rows]))
    return DataPart(part.name, taken, part.cells) if _has_weight(taken) else None


def _has_weight(rows: Dataset) -> bool:
    return bool(len(rows) if rows.weights is None else rows.weights.any())


def with_outcome_column(fitted: Fitted, table: OpenTable, options: Options) -> Fitted:
    """The model under the option `target`. Written rules may answer with other classes than it holds."""
    if options.target is None:
        return fitted
    cells = table.sample(SAMPLED_ROWS, options.seed)
    name = cells.find(options.target)
    if name in fitted.schema.positions:
        raise RuleTreeError(f"{name!r} is an input of the model, so it is not the outcome. Name another.")
    if is_written(fitted) and fitted.schema.observed is None and cells.cells(name).known:
        measured = measured_against(fitted, cells, name)
        return replace(measured, profile=_with_hits(fitted)) if measured.rule_stats is None else measured
    return fitted.with_schema(fitted.schema.with_truth_called(name))


def _with_hits(fitted: Fitted) -> TrainingProfile | None:
    """Figures against another outcome still tell how often each rule was met."""
    if fitted.profile is None or fitted.rule_stats is None:
        return fitted.profile
    sums = fitted.rule_stats.sums.sum(axis=1)
    return replace(fitted.profile, hits=tuple((sums / sums.sum()).tolist()))


def read_rows(name: str, table: OpenTable, fitted: Fitted, weight: str | None, seed: int) -> MonitoredRows:
    """The weights and the outcomes are read if the table has them."""
    if not table.size:
        raise RuleTreeError(f"{table.source} is empty: it has no rows to monitor.")
    schema, used = fitted.schema, fitted.predictor.used_columns
    weight = weight and match_names([weight], table.names).get(weight)
    rows = table.unlabelled(schema, used, weight)
    dataset, cells = rows.sample_with_cells(SAMPLED_ROWS, seed)
    everyone = DataPart(name, dataset, cells, all_rows=rows if table.in_engine else None)
    found = match_names([*schema.positions, truth := schema.measured_target.name], cells.names).get(truth)
    if found is None or not len(known := np.flatnonzero(~cells.cells(found).missing)):
        return MonitoredRows(everyone, None)
    outcomes = labelled(cells.take(known), schema, used=())
    dataset = replace(
        dataset.take(known if outcomes.rows is None else known[outcomes.rows]), target=outcomes.target
    )
    counter = table.labelled(schema, used, weight) if table.in_engine else None
    return MonitoredRows(
        everyone, DataPart(name, dataset, cells, all_rows=counter) if _has_weight(dataset) else None
    )
