"""The table of key figures: a line for each figure, and a column for each part."""

from collections.abc import Callable, Mapping
from typing import Any

from ruletree.document import Inline, Strong, TableBlock
from ruletree.reports.audit.evidence.drift import Shift
from ruletree.reports.audit.evidence.performance import Performance
from ruletree.reports.audit.sections.numbers import NONE, amount, decimal, with_bounds, with_interval
from ruletree.reports.audit.sections.phrases import headers, tell
from ruletree.reports.statistics.metrics import NumberScores, Scores
from ruletree.text import percent

_OF_A_SCORE = ("rows_and_events", "auc", "gini", "ks", "average_precision", "event_rate", "mean_score")
_OF_LABELS = ("flagged", "precision", "recall", "accuracy")
_COMPARED = ("auc", "gini", "ks", "average_precision", "accuracy", "balanced", "rmse", "mae", "r2")


_TEXTS: dict[str, Callable[[Any, int | None], Inline]] = {
    "rows": lambda scores, _: scores.rows,
    "rows_and_events": lambda scores, event: f"{scores.rows:,} / {scores.actual(event).hits:,}",
    "auc": lambda scores, _: with_bounds(scores.roc.auc, scores.roc.auc_interval) if scores.roc else NONE,
    "gini": lambda scores, _: decimal(scores.roc.gini) if scores.roc else NONE,
    "ks": lambda scores, _: decimal(scores.roc.ks) if scores.roc else NONE,
    "average_precision": lambda scores, _: decimal(scores.roc.average_precision) if scores.roc else NONE,
    "event_rate": lambda scores, event: percent(scores.actual(event).value),
    "mean_score": lambda scores, _: percent(scores.mean_score),
    "flagged": lambda scores, event: percent(scores.predicted(event).value),
    "precision": lambda scores, event: with_interval(scores.precision(event)),
    "recall": lambda scores, event: with_interval(scores.recall(event)),
    "accuracy": lambda scores, _: with_interval(scores.accuracy),
    "balanced": lambda scores, _: percent(scores.balanced_accuracy),
    "rmse": lambda scores, _: with_bounds(scores.rmse, scores.rmse_interval, amount),
    "mae": lambda scores, _: amount(scores.mae),
    "r2": lambda scores, _: decimal(scores.r2),
    "bias": lambda scores, _: with_bounds(
        scores.bias.value, scores.bias.interval, lambda value: amount(round(value, 10), scores.rmse)
    ),
}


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
    for name in figure_names(judged.model, event, has_labels):
        first, *others = (figure_text(name, found.model, event) for found in parts.values())
        baselines = [
            _without_bounds(figure_text(name, each, event)) if each and name in _COMPARED else ""
            for each in (judged.one_split, judged.baseline)
        ]
        rows.append([tell(f"figure.{name}"), Strong(first), *map(_without_bounds, others), *baselines])
    if score_shift is not None:
        rows.append([tell("figure.score_psi"), Strong(decimal(score_shift.psi)), *[""] * (len(parts) + 1)])
    return TableBlock(
        headers("figure", *parts, "one_split", "constant"), rows, "l" + "r" * (len(parts) + 2), caption
    )


def figure_names(scores: Scores, event: int | None, has_labels: bool) -> list[str]:
    """The figures that such scores have. Without `has_labels`, a score flags no rows."""
    if isinstance(scores, NumberScores):
        return ["rows", "rmse", "mae", "r2", "bias"]
    if event is None:
        return ["rows", "accuracy", "balanced"]
    return [*_OF_A_SCORE, *_OF_LABELS * has_labels]


def figure_text(name: str, scores: Any, event: int | None) -> Inline:
    return _TEXTS[name](scores, event)


def _without_bounds(text: Inline) -> Inline:
    return text.partition(" (")[0] if isinstance(text, str) else text
