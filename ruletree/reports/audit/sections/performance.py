"""How well the model does beside its baselines, and whether its probabilities can be taken at face value."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from ruletree.document import Block, Figure, Inline, Paragraph, TableBlock
from ruletree.render.charts.spec import Axis, Bars, Grid, Line, Plot, Points, RowChart, chart_figure
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.performance import PROBABILITY_BANDS, SHUFFLES, Calibration
from ruletree.reports.audit.holdout import HELD_OUT
from ruletree.reports.audit.metrics import ClassScores, NumberScores, Scores, Share
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.phrases import (
    NONE,
    amount,
    decimal,
    headers,
    label,
    not_assessed,
    percent,
    rows_of,
    sentences,
    tell,
    with_interval,
)
from ruletree.reports.audit.sections.rules import MOST_IN_SECTION, largest

MOST_BARS = 20
_MOST_CLASSES_DRAWN = 24
_MOST_ROC_POINTS = 400
_MOST_POINTS = 200


def performance(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    baselines = tell("performance.baselines_number" if evidence.is_regression else "performance.baselines")
    own_rows = tell("performance.baselines_own") if evidence.subject.training is None else None
    unweighted = tell("performance.unweighted") if evidence.subject.learned_with("weight") else None
    yield Paragraph(sentences(baselines, own_rows, unweighted))
    if HELD_OUT not in evidence.performance:
        yield not_assessed("no_held_out_performance")
    yield _overview(evidence)
    if not evidence.is_regression:
        yield _per_class(evidence)
        yield _confusion(evidence)
        yield _roc(evidence)
    if evidence.importance.losses:
        yield _importance(evidence)


def _overview(evidence: Evidence) -> TableBlock:
    rows: list[list[Inline]] = []
    ranked = not evidence.is_regression and evidence.positive is not None
    for part, found in evidence.performance.items():
        models = {"model": found.model, "one_split": found.one_split}
        models["mean" if evidence.is_regression else "majority"] = found.baseline
        rows += [
            [rows_of(part, scores.rows), tell(f"performance.{name}"), *_cells(scores, ranked)]
            for name, scores in models.items()
            if scores is not None
        ]
    keys = (
        ["rmse", "mae", "r2"] if evidence.is_regression else ["accuracy", "balanced", *["auc", "ks"] * ranked]
    )
    return TableBlock(
        headers("data", "model", *keys), rows, "ll" + "r" * len(keys), tell("performance.overview")
    )


def _cells(scores: Scores, ranked: bool) -> list[Inline]:
    if isinstance(scores, NumberScores):
        low, high = scores.rmse_interval
        interval = "" if np.isnan(high) else f" ({amount(low)}–{amount(high)})"
        return [amount(scores.rmse) + interval, amount(scores.mae), decimal(scores.r2)]
    ranking = [decimal(scores.roc.auc), decimal(scores.roc.ks)] if scores.roc else [NONE, NONE]
    return [with_interval(scores.accuracy), percent(scores.balanced_accuracy), *(ranking if ranked else ())]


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
        counts, names = (
            pooling.T @ counts @ pooling,
            [*(names[index] for index in kept), tell("groups.others")],
        )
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
    found, regression = evidence.importance, evidence.is_regression
    shown = list(found.losses.items())[:MOST_BARS]
    axis = Axis(
        tell("performance.rmse_added" if regression else "performance.accuracy_lost"), percent=not regression
    )
    chart = RowChart([name for name, _ in shown], [Bars([loss for _, loss in shown])], axis)
    caption = tell("performance.importance", rows=rows_of(found.part, found.rows), shuffles=SHUFFLES)
    return chart_figure("importance", chart, sentences(caption, first_of(len(shown), len(found.losses))))


def first_of(shown: int, count: int) -> Inline | None:
    return tell("first_of", shown=shown, count=count) if shown < count else None


def calibration(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    found = evidence.calibration
    if found is None:
        yield from _regression_calibration(evidence)
        return
    subject, target = evidence.subject, evidence.subject.fitted.schema.target
    watched: Inline = tell("calibration.own_class")
    if evidence.positive is not None:
        watched = f"{target.name} = {target.classes[evidence.positive]}"
    rows, unit = (
        rows_of(found.part, int(found.rows.sum())),
        tell("calibration.band" if found.by_band else "calibration.rule"),
    )
    gaps = {"gap": decimal(found.mean_gap), "chance": decimal(found.chance_gap)}
    weighted = subject.learned_with("class_weight", "costs", "weight")
    weighting = "weighted" if weighted else "unknown_weights" if subject.existing else "unweighted"
    yield Paragraph(
        sentences(
            tell("calibration.gap", watched=watched, rows=rows, unit=unit, **gaps),
            tell(f"calibration.{weighting}"),
        )
    )
    yield Paragraph(_brier(evidence))
    if found.part != HELD_OUT:
        yield not_assessed("calibration_on_training")
    shown = np.sort(np.argsort(-found.rows, kind="stable")[:_MOST_POINTS])
    points = Points(found.stated[shown], (found.hits / found.rows)[shown], sizes=found.rows[shown])
    x, y = (Axis(tell(f"column.{key}"), (0, 1), percent=True) for key in ("stated", "observed"))
    plot = Plot([Line([0, 1], [0, 1], dashed=True, muted=True), points], x, y, square=True)
    caption = sentences(
        tell("calibration.chart", rows=rows, unit=unit), first_of(len(shown), len(found.rows))
    )
    yield chart_figure("calibration", plot, caption)
    yield _calibration_table(found, rows)


def _brier(evidence: Evidence) -> Inline:
    parts = []
    for part, found in evidence.performance.items():
        model, baseline = cast(ClassScores, found.model), cast(ClassScores, found.baseline)
        scores = {"model": decimal(model.brier), "baseline": decimal(baseline.brier)}
        parts.append(tell("calibration.brier_on", rows=rows_of(part, model.rows), **scores))
    many = len(evidence.subject.fitted.schema.target.classes) > 2
    return sentences(tell("calibration.brier_many" if many else "calibration.brier"), *parts)


def _calibration_table(found: Calibration, judged: Inline) -> TableBlock:
    shown, rows = np.sort(np.argsort(-found.rows, kind="stable")[:MOST_IN_SECTION]), []
    for index in shown:
        line, observed = int(found.lines[index]), Share(int(found.hits[index]), int(found.rows[index]))
        step = 100 // PROBABILITY_BANDS
        name = f"{step * line}–{step * (line + 1)}%" if found.by_band else str(line + 1)
        gap = decimal(observed.value - found.stated[index])
        rows.append([name, observed.rows, percent(found.stated[index]), with_interval(observed), gap])
    header = headers("band" if found.by_band else "rule", "rows", "stated", "observed", "gap")
    caption = sentences(tell("calibration.table", rows=judged), first_of(len(shown), len(found.rows)))
    return TableBlock(header, rows, "rrrrr", caption)  # type: ignore[arg-type]


def _regression_calibration(evidence: Evidence) -> Iterator[Block]:
    part = evidence.judged.name
    stats, shown = evidence.rule_stats[part], largest(evidence, _MOST_POINTS)
    assert stats.means is not None
    shown = [position for position in shown if stats.counts[position, 0]]
    stated, observed = evidence.subject.rules.ruled.rule_values[shown, 0], stats.means[shown]
    ends = [min(stated.min(), observed.min()), max(stated.max(), observed.max())]
    series = [
        Line(ends, ends, dashed=True, muted=True),
        Points(stated, observed, sizes=stats.counts[shown, 0]),
    ]
    plot = Plot(series, Axis(tell("column.predicted")), Axis(tell("calibration.observed_mean")), square=True)  # type: ignore[arg-type]
    yield Paragraph(tell("calibration.number"))
    if part != HELD_OUT:
        yield not_assessed("calibration_on_training")
    caption = tell("calibration.chart_number", rows=rows_of(part, stats.rows))
    yield chart_figure(
        "calibration", plot, sentences(caption, first_of(len(shown), int(np.count_nonzero(stats.counts))))
    )
