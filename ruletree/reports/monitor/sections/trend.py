"""Each period or segment against the baseline, as a table and as plots."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan

from ruletree.document import Block, Figure, Inline, Paragraph, Strong, TableBlock, say
from ruletree.render.charts.spec import Axis, Bars, Guide, Line, Plot, RowChart, chart_figure
from ruletree.reports.audit.evidence.drift import Shift
from ruletree.reports.audit.findings.population import drift_severity
from ruletree.reports.audit.sections.numbers import NONE, decimal
from ruletree.reports.audit.sections.phrases import tell
from ruletree.reports.audit.settings import FindingThresholds
from ruletree.reports.monitor.comparison import BaselineComparison, event_of
from ruletree.reports.monitor.evidence import MonitorReview, Trend
from ruletree.reports.monitor.sections.outcomes import main_figure
from ruletree.reports.monitor.sections.rules import (
    answered,
    rule_name,
    score_text,
    shown_rules,
    watched_classes,
)
from ruletree.text import percent

_MOST_CLASSES, _MOST_COLUMNS, _MOST_RULES = 3, 4, 6
Series = list[tuple[Inline, list[float]]]


def trend(review: MonitorReview) -> Iterator[Block]:
    if (found := review.evidence.trend) is None:
        return
    yield Paragraph(say("monitor.periods" if found.is_time else "monitor.segments", column=found.column))
    yield _table(review, found)
    limits, parts = review.settings.thresholds, [each for _, each in found.segments]
    guides = [(limits.drift_watch, tell("stability.watch")), (limits.drift_high, tell("stability.high"))]
    if psi := _psi_series(found):
        yield _chart("trend-psi", found, psi, Axis(tell("column.psi")), guides)
    if shares := _share_series(review, parts):
        yield _chart("trend-answers", found, shares, Axis(tell("column.share"), percent=True))
    if len(review.evidence.overall.hit_changes) > 1:
        hits: Series = [
            (rule_name(review.evidence.fitted, at), [each.hit_changes[at].after for each in parts])
            for at in shown_rules(review, _MOST_RULES if found.is_time else _MOST_CLASSES)
        ]
        yield _chart("trend-rules", found, hits, Axis(say("monitor.hit_rate"), percent=True))


def _names(found: Trend) -> list[Inline]:
    return [tell(f"groups.{each.name}") if each.pooled else each.name for each, _ in found.segments]


def _other_shifts(part: BaselineComparison, found: Trend) -> list[Shift]:
    return [each for each in part.shifts if each.column != found.column]


def _psi(shift: Shift | None, limits: FindingThresholds) -> Inline:
    if shift is None:
        return NONE
    return Strong(decimal(shift.psi)) if drift_severity(shift, limits) else decimal(shift.psi)


def _event_rate(part: BaselineComparison, event: int) -> float:
    sums = None if part.outcomes is None else part.outcomes.stats.sums.sum(axis=0)
    return nan if sums is None else sums[event] / sums.sum()


def _table(review: MonitorReview, found: Trend) -> TableBlock:
    evidence, limits = review.evidence, review.settings.thresholds
    parts = [each for _, each in found.segments]
    overall, event = evidence.overall, event_of(evidence.fitted)
    columns: list[tuple[Inline, Sequence[Inline]]] = [
        (found.column, _names(found)),
        (tell("column.rows"), [each.answers.rows for each in parts]),
        *((name, [percent(each) for each in values]) for name, values in _answer_series(review, parts)),
    ]
    if overall.score_shift is not None:
        show = score_text(evidence.fitted)
        columns.append((tell("figure.mean_score"), [show(each.answers.mean_score) for each in parts]))
        columns.append((tell("figure.score_psi"), [_psi(each.score_shift, limits) for each in parts]))
    if _other_shifts(overall, found):
        worst = [max(_other_shifts(each, found), key=lambda shift: shift.psi) for each in parts]
        texts = [
            tell("finding.column_value", column=each.column or "", value=_psi(each, limits)) for each in worst
        ]
        columns.append((say("monitor.highest_psi"), texts))
    if overall.outcomes is not None and event is not None:
        columns.append((tell("figure.event_rate"), [percent(_event_rate(each, event)) for each in parts]))
    if overall.outcomes is not None and overall.outcomes.performance is not None:
        scored = [each.outcomes and each.outcomes.performance for each in parts]
        figures = [main_figure(each.model, event)[1] if each else NONE for each in scored]
        columns.append((main_figure(overall.outcomes.performance.model, event)[0], figures))
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    return TableBlock(
        [name for name, _ in columns], rows, "l" + "r" * (len(columns) - 1), say("monitor.trend")
    )


def _psi_series(found: Trend) -> Series:
    """The score, and the columns that reach the highest PSI."""
    by_column: dict[str, list[float]] = {}
    for _, part in found.segments:
        for shift in _other_shifts(part, found):
            by_column.setdefault(shift.column or "", []).append(shift.psi)
    most = _MOST_COLUMNS if found.is_time else 2
    highest = sorted(by_column.items(), key=lambda pair: -max(pair[1]))[:most]
    scores = [part.score_shift.psi for _, part in found.segments if part.score_shift]
    return [*([(tell("stability.score"), scores)] if scores else []), *highest]


def _answer_series(review: MonitorReview, parts: Sequence[BaselineComparison]) -> Series:
    return [
        (
            answered(review.evidence, at),
            [nan if each.answers.classes is None else each.answers.classes[at] for each in parts],
        )
        for at in watched_classes(review.evidence, _MOST_CLASSES)
    ]


def _share_series(review: MonitorReview, parts: Sequence[BaselineComparison]) -> Series:
    evidence, series = review.evidence, _answer_series(review, parts)
    if (event := event_of(evidence.fitted)) is not None:
        if evidence.overall.score_shift is not None:
            series.append((tell("figure.mean_score"), [each.answers.mean_score for each in parts]))
        if evidence.overall.outcomes is not None:
            series.append((tell("figure.event_rate"), [_event_rate(each, event) for each in parts]))
    return series


def _chart(
    name: str, found: Trend, series: Series, axis: Axis, guides: Sequence[tuple[float, Inline]] = ()
) -> Figure:
    """Lines over periods, or bars for segments."""
    caption, names = say(f"monitor.{name}", column=found.column), _names(found)
    if not found.is_time:
        bars = [Bars(values, label) for label, values in series]
        return chart_figure(
            name, RowChart(names, [*bars, *(Guide(x=at, label=text) for at, text in guides)], axis), caption
        )
    kept = sum(not each.pooled for each, _ in found.segments)  # rows with no time come last
    lines = [Line(range(kept), values[:kept], label, marked=True) for label, values in series]
    marks = [Guide(y=at, label=text) for at, text in guides]
    plot = Plot([*lines, *marks], Axis(found.column, names=names[:kept]), replace(axis, from_zero=True))
    return chart_figure(name, plot, caption)
