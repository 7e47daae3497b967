"""The model's scores against those that another program wrote into the table, such as the source library."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ruletree.data.labels import class_positions, finite_numbers
from ruletree.errors import RuleTreeError
from ruletree.export.sql.outputs import PREDICTION, probability_names, score_name
from ruletree.notices import warn
from ruletree.verification.result import ExportRun, Mismatches
from ruletree.verification.trial import Trial

_LIBRARY_ROUNDING = 1e-5  # XGBoost adds in 32 bits
_FEWEST_DECIMALS = 3  # with fewer, nothing shows that a column was rounded


def check_expected(trial: Trial, names: Sequence[str], tolerance: float | None) -> ExportRun:
    """`names` are columns of labels, of predicted numbers or of probabilities."""
    if (table := trial.table) is None:
        raise RuleTreeError(f"Give the file of rows that has the column {names[0]!r}.")
    classes, rows, tally = trial.fitted.schema.target.classes, range(trial.given), Mismatches(trial.location)
    names = list(map(table.find, names))
    for name, output in zip(names, _outputs_meant(trial, names), strict=True):
        cells, own = table.cells(name), trial.outputs[output][: trial.given]
        if classes and output == PREDICTION:
            found = np.array(classes, object)[class_positions(cells, classes).astype(np.intp)]
        else:
            given, own = finite_numbers(cells, "an expected score"), own.astype(np.float64)
            allowed = _rounding(given, bool(classes)) if tolerance is None else tolerance
            found = np.where(abs(given - own) <= allowed, own, given)
            if len(classes) == 2 and (found != own).any() and np.all(abs(1 - given - own) <= allowed):
                (other,) = set(probability_names(trial.fitted)) - {output}
                warn(f"{name!r} was taken for {output}, but equals {other}. If it is that, name it so.")
        tally.compare(rows, trial.typed.columns, {output: own}, {output: found.tolist()})
    return tally.check("expected", ", ".join(map(repr, names)), trial.given)


def _outputs_meant(trial: Trial, names: Sequence[str]) -> list[str]:
    assert trial.table is not None
    fitted, shares = trial.fitted, probability_names(trial.fitted)
    if set(names) <= trial.outputs.keys() - {PREDICTION}:
        return list(names)
    if len(names) == len(shares) > 1:
        return shares
    if len(names) == 1:
        classes = fitted.schema.target.classes
        if not classes or (class_positions(trial.table.cells(names[0]), classes) >= 0).all():
            return [PREDICTION]
        if (score := score_name(fitted)) is not None:
            return [score]
    way_out = f"one for each class, in this order: {', '.join(shares)}" if shares else "one column"
    raise RuleTreeError(
        f"expected names {len(names)} column{'s' * (len(names) > 1)} of scores. Name {way_out}."
    )


def _rounding(given: NDArray[np.float64], are_shares: bool) -> float:
    """That of a sum in 32 bits, and of the decimals that the column was written with."""
    decimals = next((count for count in range(10) if (np.round(given, count) == given).all()), 17)
    written = 0.5 * 10.0**-decimals if decimals >= _FEWEST_DECIMALS else 0.0
    return _LIBRARY_ROUNDING * (1.0 if are_shares else float(abs(given).max())) + written
