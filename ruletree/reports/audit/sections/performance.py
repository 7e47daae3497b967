"""How well the model does beside its baselines."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from ruletree.document import Block, Figure, Inline, Joined, Paragraph, TableBlock
from ruletree.render.charts.spec import Axis, Bars, Grid, Line, Plot, RowChart, chart_figure
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.calibration import BANDS, GainsBand
from ruletree.reports.audit.evidence.performance import SHUFFLES
from ruletree.reports.audit.holdout import HELD_OUT
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.key_figures import figure_text
from ruletree.reports.audit.sections.numbers import decimal, with_interval
from ruletree.reports.audit.sections.phrases import (
    first_of,
    headers,
    label,
    not_assessed,
    rows_of,
    sentences,
    tell,
)
from ruletree.reports.statistics.metrics import ClassScores
from ruletree.text import percent

MOST_BARS = 20
_MOST_CLASSES_DRAWN = 24
_MOST_ROC_POINTS = 400


def performance(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    baselines = tell("performance.baselines_number" if evidence.is_regression else "performance.baselines")
    own_rows = tell("performance.baselines_own") if evidence.subject.training is None else None
    ranking = None if evidence.is_regression or evidence.positive is None else tell("performance.ranking")
    yield Paragraph(sentences(baselines, own_rows, ranking))
    if HELD_OUT not in evidence.performance:
        yield not_assessed("no_held_out_performance")
    has_labels = evidence.subject.decisions is None or evidence.event is None
    if has_labels:
        yield _overview(evidence)
    if not evidence.is_regression:
        if evidence.gains:
            yield _gains_table(evidence.gains, evidence.judged.name)
        yield _roc(evidence)
    if has_labels and not evidence.is_regression:
        yield _per_class(evidence)
        yield _confusion(evidence)
    if evidence.importance.losses:
        yield _importance(evidence)


def _overview(evidence: Evidence) -> TableBlock:
    keys = ["accuracy", "balanced", *["auc", "ks", "average_precision"] * (evidence.positive is not None)]
    keys = ["rmse", "mae", "r2", "bias"] if evidence.is_regression else keys
    rows: list[list[Inline]] = []
    for part, found in evidence.performance.items():
        models = {"model": found.model, "one_split": found.one_split}
        models["mean" if evidence.is_regression else "majority"] = found.baseline
        for name, scores in models.items():
            if scores is not None:
                first = tell(f"column.{part}") if name == "model" else ""
                cells = (figure_text(key, scores, evidence.positive) for key in keys)
                rows.append([first, tell(f"performance.{name}"), *cells])
    sizes = Joined([rows_of(part, found.model.rows) for part, found in evidence.performance.items()])
    caption = tell("performance.overview", rows=sizes)
    return TableBlock(headers("data", "model", *keys), rows, "ll" + "r" * len(keys), caption)


def _class_scores(evidence: Evidence) -> dict[str, ClassScores]:
    return {part: cast(ClassScores, found.model) for part, found in evidence.performance.items()}


def _per_class(evidence: Evidence) -> TableBlock:
    by_part, rows = _class_scores(evidence), []
    for index, name in enumerate(evidence.subject.fitted.schema.target.classes):
        row: list[Inline] = [label(name)]
        for part, scores in by_part.items():
            precision, recall = scores.precision(index), scores.recall(index)
            if part == evidence.judged.name:
                row += [recall.rows, with_interval(precision), with_interval(recall)]
            else:
                row += [recall.rows, percent(precision.value), percent(recall.value)]
        rows.append(row)
    keys = [f"{part}_{measure}" for part in by_part for measure in ("rows", "precision", "recall")]
    return TableBlock(headers("class", *keys), rows, "l" + "r" * len(keys), tell("performance.per_class"))


def _confusion(evidence: Evidence) -> Figure:
    scores = _class_scores(evidence)[evidence.judged.name]
    counts = scores.confusion
    names: list[Inline] = [label(name) for name in evidence.subject.fitted.schema.target.classes]
    if len(names) > _MOST_CLASSES_DRAWN:
        kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[: _MOST_CLASSES_DRAWN - 1])
        pooling = np.eye(len(names), dtype=np.int64)[:, kept]
        pooling = np.c_[pooling, 1 - pooling.sum(axis=1)]
        counts = pooling.T @ counts @ pooling
        names = [*(names[index] for index in kept), tell("groups.others")]
    grid = Grid(counts, names, names, tell("column.actual"), tell("column.predicted"))
    return chart_figure(
        "confusion", grid, tell("performance.confusion", rows=rows_of(evidence.judged.name, scores.rows))
    )


def _roc(evidence: Evidence) -> Block:
    lines = []
    for part, scores in _class_scores(evidence).items():
        if roc := scores.roc:
            points = len(roc.true_positive_rates)
            kept = np.linspace(0, points - 1, min(points, _MOST_ROC_POINTS)).round().astype(int)
            name = tell("performance.curve", rows=rows_of(part, scores.rows), auc=decimal(roc.auc))
            lines.append(
                Line(roc.false_positive_rates[kept], roc.true_positive_rates[kept], name, marked=points < 30)
            )
    classes = evidence.subject.fitted.schema.target.classes
    if evidence.positive is None or not lines:
        return not_assessed(
            "roc_many_classes" if len(classes) > 2 and evidence.positive is None else "roc_one_class"
        )
    x, y = (
        Axis(tell(f"column.{rate}"), (0, 1), percent=True) for rate in ("false_positives", "true_positives")
    )
    plot = Plot([*lines, Line([0, 1], [0, 1], dashed=True, muted=True)], x, y, square=True)
    return chart_figure("roc", plot, tell("performance.roc", label=label(classes[evidence.positive])))


def _importance(evidence: Evidence) -> Figure:
    found, measure = evidence.importance, evidence.importance.measure
    shown = list(found.losses.items())[:MOST_BARS]
    axis = Axis(
        tell(f"performance.{measure}_{'added' if measure == 'rmse' else 'lost'}"),
        percent=measure == "accuracy",
    )
    chart = RowChart([name for name, _ in shown], [Bars([loss for _, loss in shown])], axis)
    caption = tell("performance.importance", rows=rows_of(found.part, found.rows), shuffles=SHUFFLES)
    return chart_figure("importance", chart, sentences(caption, first_of(len(shown), len(found.losses))))


def _gains_table(bands: Sequence[GainsBand], part: str) -> TableBlock:
    def row(band: GainsBand) -> list[Inline]:
        rate, scores = band.event_rate, score_span(band.lowest_score, band.highest_score)
        so_far = percent(band.share_of_rows), percent(band.share_of_events), decimal(band.cumulative_lift, 2)
        return [
            str(band.band),
            scores,
            rate.rows,
            rate.hits,
            percent(rate.value),
            decimal(band.lift, 2),
            *so_far,
        ]

    keys = ["decile", "score", "rows", "events", "event_rate", "lift"]
    keys += ["rows_so_far", "events_so_far", "lift_so_far"]
    caption = sentences(
        tell("performance.gains", rows=rows_of(part, sum(each.event_rate.rows for each in bands))),
        tell("performance.gains_ties") if len(bands) < BANDS else None,
    )
    return TableBlock(headers(*keys), list(map(row, bands)), "r" * len(keys), caption)


def score_span(lowest: float, highest: float) -> str:
    return "–".join(dict.fromkeys(map(decimal, (lowest, highest))))
