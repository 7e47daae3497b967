"""Faults in the model's logic: proved for rules, and searched for on sample rows in an ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruletree.data.dataset import Dataset, Floats
from ruletree.data.names import match_names
from ruletree.learn.monotone import monotone_directions
from ruletree.learn.profile import score_output
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.options import Options
from ruletree.reports.audit.evidence.groups import shortened
from ruletree.reports.audit.holdout import DataPart, sample
from ruletree.reports.audit.observed import is_written
from ruletree.rules.check.findings import CheckCode
from ruletree.rules.check.run import RuleCheck, check_rules

ROWS_TRIED = 200
_MOST_STEPS = 64
_ROUNDING = 1e-9


@dataclass(frozen=True)
class MonotoneBreak:
    """The largest step against the direction, as one column alone rises from `low` to `high`."""

    column: str
    direction: int
    rows: int  # with any such step
    tried: int
    low: str
    high: str
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class LogicFaults:
    codes: tuple[CheckCode, ...] = ()  # that were looked for
    check: RuleCheck | None = None
    breaks: tuple[MonotoneBreak, ...] = ()  # of an ensemble


def logic(fitted: Fitted, existing: bool, part: DataPart, options: Options) -> LogicFaults:
    """A list that was just learned has no needless part, and a learned list's order is meant to matter."""
    codes = []
    if existing and isinstance(fitted.predictor, RuleList):
        codes = [CheckCode.UNREACHABLE_RULE, CheckCode.REDUNDANT_RULE, CheckCode.REDUNDANT_CONDITION]
        codes += [CheckCode.ORDER_MATTERS] * is_written(fitted)
    return monotonicity(fitted, part, options, codes)


def monotonicity(
    fitted: Fitted, part: DataPart, options: Options, others: Sequence[CheckCode] = ()
) -> LogicFaults:
    """In the columns of `monotone`, or else those that the model was made with. `others` are checked too."""
    saved = fitted.metadata.options.get("monotone")
    if not options.monotone and isinstance(saved, dict):
        # An unused column cannot move the score, and a model's file drops the order of its categories.
        used = match_names(list(saved), fitted.used_names)
        options = replace(options, monotone={name: saved[name] for name in used})
    codes = (*[CheckCode.NOT_MONOTONE] * bool(options.monotone), *others)
    if not codes:
        return LogicFaults()
    if not fitted.predictor.has_rules:
        rows = sample(part.dataset, ROWS_TRIED, options.seed)
        found = (
            _worst_break(fitted, rows, *each) for each in monotone_directions(fitted.schema, options).items()
        )
        return LogicFaults(codes, breaks=tuple(each for each in found if each))
    # Here `positive` is a class of the outcome, and not one of the answers.
    options = replace(options, positive=None) if fitted.schema.observed is not None else options
    check = check_rules(fitted, options, part.dataset.values)
    return LogicFaults(
        codes, replace(check, faults=tuple(each for each in check.faults if each.code in codes))
    )


def _worst_break(fitted: Fitted, rows: Dataset, name: str, direction: int) -> MonotoneBreak | None:
    position = fitted.schema.positions[name]
    if position not in fitted.predictor.used_columns:
        return None
    column, steps = fitted.schema.columns[position], _steps(fitted, position)
    values = np.repeat(rows.values, len(steps), axis=1)
    values[position] = np.tile(steps, len(rows))
    scores = fitted.outputs(values)[:, score_output(fitted) or 0].reshape(len(rows), len(steps))
    against = -direction * np.diff(scores, axis=1)
    if not (broken := (against > _ROUNDING * np.abs(scores).max()).any(axis=1)).any():
        return None
    row, step = np.unravel_index(against.argmax(), against.shape)
    low, high = map(column.show, shortened(column, steps[step : step + 2].tolist()))
    return MonotoneBreak(
        name, direction, int(broken.sum()), len(rows), low, high, *scores[row, step : step + 2].tolist()
    )


def _steps(fitted: Fitted, position: int) -> Floats:
    """A value from each range between the column's thresholds, or from some of them."""
    column = fitted.schema.columns[position]
    if not column.is_ordered:
        return np.arange(len(column.listed_categories), dtype=np.float64)
    cuts = sorted(map(column.highest_at_most, fitted.predictor.thresholds()[column.name])) or [0.0]
    steps = np.array([*cuts, cuts[-1] + max(1.0, abs(cuts[-1]) * _ROUNDING)])
    return steps[np.linspace(0, len(steps) - 1, min(len(steps), _MOST_STEPS)).round().astype(np.intp)]
