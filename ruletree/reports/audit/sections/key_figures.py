"""The table of key figures: a line for each figure, and a column for each part."""

from collections.abc import Callable, Mapping
from math import nan
from typing import Any

from ruletree.document import Inline, Strong, TableBlock
from ruletree.reports.audit.evidence.drift import Shift
from ruletree.reports.audit.evidence.performance import Performance
from ruletree.reports.audit.metrics import ClassScores, NumberScores, Scores
from ruletree.reports.audit.sections.phrases import (
    NONE,
    amount,
    decimal,
    headers,
    percent,
    tell,
    with_bounds,
    with_interval,
)

Figures = dict[str, Callable[[Any], Inline]]
_OF_LABELS = ("flagged", "precision", "recall", "accuracy")
_COMPARED = ("auc", "gini", "ks", "average_precision", "accuracy", "balanced", "rmse", "mae", "r2")


def key_figures(
    performance: Mapping[str, Performance],
    event: int | None,
    score_shift: Shift | None,
    caption: Inline,
    has_labels: bool,
) -> TableBlock:
    """The last part comes first, in bold, and the baselines are those on its rows."""
    parts = dict(reversed(list(performance.items())))
    judged = next(iter(parts.values()))
    rows: list[list[Inline]] = []
    for name, show in figures_of(judged.model, event, has_labels).items():
        first, *others = (show(found.model) for found in parts.values())
        baselines = [
            _without_bounds(show(each)) if each and name in _COMPARED else ""
            for each in (judged.one_split, judged.baseline)
        ]
        rows.append([tell(f"figure.{name}"), Strong(first), *map(_without_bounds, others), *baselines])
    if score_shift is not None:
        rows.append([tell("figure.score_psi"), Strong(decimal(score_shift.psi)), *[""] * (len(parts) + 1)])
    return TableBlock(
        headers("figure", *parts, "one_split", "constant"), rows, "l" + "r" * (len(parts) + 2), caption
    )


def figures_of(scores: Scores, event: int | None, has_labels: bool) -> Figures:
    """How to show each figure that such scores have. Without `has_labels`, a score flags no rows."""
    if isinstance(scores, NumberScores) or event is None:
        return _NUMBERS if isinstance(scores, NumberScores) else _LABELS
    return {name: show for name, show in _score(event).items() if has_labels or name not in _OF_LABELS}


def _without_bounds(text: Inline) -> Inline:
    return text.partition(" (")[0] if isinstance(text, str) else text


def _score(event: int) -> Figures:
    def of_roc(name: str) -> Callable[[ClassScores], Inline]:
        return lambda scores: decimal(getattr(scores.roc, name, nan))

    return {
        "rows_and_events": lambda scores: f"{scores.rows:,} / {scores.actual(event).hits:,}",
        "auc": lambda scores: with_bounds(scores.roc.auc, scores.roc.auc_interval) if scores.roc else NONE,
        **{name: of_roc(name) for name in ("gini", "ks", "average_precision")},
        "event_rate": lambda scores: percent(scores.actual(event).value),
        "mean_score": lambda scores: percent(scores.mean_score),
        "flagged": lambda scores: percent(scores.predicted(event).value),
        "precision": lambda scores: with_interval(scores.precision(event)),
        "recall": lambda scores: with_interval(scores.recall(event)),
        "accuracy": lambda scores: with_interval(scores.accuracy),
    }


_LABELS: Figures = {
    "rows": lambda scores: scores.rows,
    "accuracy": lambda scores: with_interval(scores.accuracy),
    "balanced": lambda scores: percent(scores.balanced_accuracy),
}
_NUMBERS: Figures = {
    "rows": lambda scores: scores.rows,
    "rmse": lambda scores: with_bounds(scores.rmse, scores.rmse_interval, amount),
    "mae": lambda scores: amount(scores.mae),
    "r2": lambda scores: decimal(scores.r2),
    "bias": lambda scores: with_bounds(
        scores.bias.value, scores.bias.interval, lambda value: amount(round(value, 10), scores.rmse)
    ),
}
