"""`simplify`, for rows that stay in an engine."""

from dataclasses import replace
from typing import Any

import numpy as np

from ruletree.database.dataset import RemoteRows
from ruletree.model.fitted import Fitted
from ruletree.notices import inform
from ruletree.options import Options
from ruletree.rules.simplify import simplify

_ROWS_FOR_COMPACT = 200_000


def simplify_remote(fitted: Fitted, rows: RemoteRows, options: Options) -> Fitted:
    """Whatever the level, the rules' figures count all the rows."""
    if rows.dataset is not None or options.simplify in (None, "none"):
        return simplify(fitted, rows.dataset, options)
    if options.simplify == "compact":
        sample = rows.sample(_ROWS_FOR_COMPACT, options.seed, "Compact rules need")
        inform(
            f"Compact rules are learned from a sample of {len(sample):,} of the {len(rows):,} rows. "
            "Their figures count all the rows."
        )
        result = rows.measured(simplify(fitted, sample, options))
        return _noting(result, {"sampled_from": len(rows)})
    result = rows.measured(simplify(fitted, None, options), made_from=fitted.ruled)
    return _noting(result, {"rows": len(rows), **_unchanged_scores(result)})


def _unchanged_scores(result: Fitted) -> dict[str, float]:
    """As `summary.scores`, from the figures of rules that change no prediction."""
    figures, rules = result.rule_stats, result.ruled
    assert figures is not None
    if figures.means is None or figures.deviations is None:
        accuracy = float(
            np.take_along_axis(figures.counts, rules.rule_labels[:, None], axis=1).sum() / figures.rows
        )
        return {"agreement": 1.0, "accuracy_before": accuracy, "accuracy": accuracy}
    sizes = figures.counts[:, 0]
    squares = [sizes * (figures.means - rules.rule_values[:, 0]) ** 2, (sizes - 1) * figures.deviations**2]
    rmse = float(np.sqrt(np.nansum(squares) / figures.rows))
    return {"rms_difference": 0.0, "rmse_before": rmse, "rmse": rmse}


def _noting(result: Fitted, more: dict[str, Any]) -> Fitted:
    metadata = result.metadata
    return replace(result, metadata=replace(metadata, simplified={**metadata.simplified, **more}))
