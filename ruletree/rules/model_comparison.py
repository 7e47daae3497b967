"""`ruletree.diff`, from start to finish: the regions where two models disagree, and a table's rows there."""

from dataclasses import dataclass, replace
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.encode import encode
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.serialization.model_file import dumps
from ruletree.notices import inform
from ruletree.options import DiffOptions
from ruletree.rules.boxes.regions import TooManyRegionsError
from ruletree.rules.difference import Disagreement, answers_differ, disagreement, with_rows
from ruletree.rules.shared_columns import IncomparableError
from ruletree.rules.swap_sets import Outcomes, RowGroup, SwapSets, counted_groups, find_outcomes, swap_sets
from ruletree.schema import Label


@dataclass(frozen=True, eq=False)
class RowChanges:
    """What the two models do with a table's rows."""

    table: Table
    old: NDArray[Any]  # per row, the answer
    new: NDArray[Any]
    is_changed: NDArray[np.bool_]
    changes: dict[tuple[Label, Label], RowGroup]  # by old and new class, largest first
    outcomes: Outcomes | None
    swap_sets: SwapSets | None


@dataclass(frozen=True)
class ModelComparison:
    found: Disagreement | None  # None if the models could be compared only on rows
    rows: RowChanges | None = None

    @property
    def is_equivalent(self) -> bool:
        return self.found is not None and self.found.is_empty


def compare_models(
    old: Fitted, new: Fitted, table: Table | None, tolerance: float, options: DiffOptions
) -> ModelComparison:
    _require_comparable(old, new, tolerance)
    if table is None and (given := options.given()):
        raise RuleTreeError(f"{next(iter(given))} is for the swap sets of a table. Give it as data.")
    try:
        found: Disagreement | None = _disagreement(old, new, float(tolerance))
    except (IncomparableError, TooManyRegionsError) as error:
        if table is None:
            raise RuleTreeError(f"{error} To compare them on a table's rows, give it as data.") from None
        if old.predictor.has_rules and new.predictor.has_rules:
            inform(str(error))
        found = None
    if table is None:
        return ModelComparison(found)
    values = [encode(table, each.schema, each.predictor.used_columns) for each in (old, new)]
    rows = _row_changes((old, new), values, table, tolerance, options)
    if found is not None and found.regions:
        found = with_rows(found, found.encoded(values), rows.outcomes)
    return ModelComparison(found, rows)


def _require_comparable(old: Fitted, new: Fitted, tolerance: float) -> None:
    if not isinstance(tolerance, Real) or not isfinite(tolerance) or tolerance < 0:
        raise RuleTreeError(f"tolerance must be a number of at least 0, not {tolerance!r}.")
    targets = [each.schema.target for each in (old, new)]
    are_numbers = all(type(label) in (int, float) for each in targets for label in each.classes)
    if any(each.is_regression for each in targets) and not are_numbers:
        raise RuleTreeError("One model predicts classes and the other a number, so they cannot be compared.")
    if tolerance and not any(each.is_regression for each in targets):
        raise RuleTreeError("tolerance is for models that predict a number. These predict classes.")


def _disagreement(old: Fitted, new: Fitted, tolerance: float) -> Disagreement:
    if dumps(Fitted(old.predictor)) == dumps(Fitted(new.predictor)):  # which settles ensembles too
        return Disagreement(replace(old.schema, columns=()), (), True)
    if not (old.predictor.has_rules and new.predictor.has_rules):
        raise IncomparableError(
            "An ensemble or a scorecard has too many regions to list, unless it is first simplified to "
            "compact rules."
        )
    return disagreement(old.ruled, new.ruled, tolerance)


def _row_changes(
    models: tuple[Fitted, Fitted],
    values: list[NDArray[np.float64]],
    table: Table,
    tolerance: float,
    options: DiffOptions,
) -> RowChanges:
    labels = [model.predict(own) for model, own in zip(models, values, strict=True)]
    was, now = classes = [each.schema.target.classes for each in models]
    old, new = (np.array(own, object)[at] if own else at for own, at in zip(classes, labels, strict=True))
    outcomes = find_outcomes(models, table, options.target, options.positive, options.weight)
    if not (was and now):
        is_changed = np.abs(old.astype(np.float64) - new.astype(np.float64)) > tolerance
        return RowChanges(table, old, new, is_changed, {}, outcomes, None)
    kinds, kind_of_row = np.unique(labels[0].astype(np.int64) * len(now) + labels[1], return_inverse=True)
    pairs = [(was[each // len(now)], now[each % len(now)]) for each in kinds.tolist()]
    differs = np.array([answers_differ(*pair) for pair in pairs], np.bool_)
    groups = counted_groups(kind_of_row, len(pairs), outcomes)
    changed = sorted(np.flatnonzero(differs).tolist(), key=lambda at: -groups[at].rows)
    swapped = None if outcomes is None else swap_sets(models, labels, outcomes, options.flagged)
    changes = {pairs[at]: groups[at] for at in changed}
    return RowChanges(table, old, new, differs[kind_of_row], changes, outcomes, swapped)
