"""Whether the model's probabilities, or its numbers, can be taken at face value."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from ruletree.document import Block, Figure, Inline, Paragraph, TableBlock
from ruletree.model.rule_stats import weighed
from ruletree.render.charts.spec import Axis, Line, Plot, Points, chart_figure
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.calibration import BANDS, Calibration
from ruletree.reports.audit.evidence.performance import reweighs_classes
from ruletree.reports.audit.holdout import HELD_OUT
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.numbers import NONE, amount, decimal, p_value, with_interval
from ruletree.reports.audit.sections.performance import score_span
from ruletree.reports.audit.sections.phrases import first_of, headers, not_assessed, rows_of, sentences, tell
from ruletree.reports.audit.sections.rules import MOST_IN_SECTION, largest
from ruletree.reports.statistics.metrics import ClassScores, NumberScores
from ruletree.text import percent

_MOST_POINTS = 200


def calibration(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    found = evidence.calibration
    if evidence.subject.scores_are_of_test and (found or evidence.subject.decisions):
        yield not_assessed("own_rates")
        return
    if found is None:
        yield from _regression_calibration(evidence)
        return
    subject, target = evidence.subject, evidence.subject.fitted.schema.target
    watched: Inline = tell("calibration.own_class")
    if evidence.positive is not None:
        watched = f"{target.name} = {target.classes[evidence.positive]}"
    rows = rows_of(found.part, int(found.rows.sum()))
    gaps = {"gap": decimal(found.mean_gap), "chance": decimal(found.chance_gap)}
    weighted = reweighs_classes(subject.fitted)
    weighting = "weighted" if weighted else "unknown_weights" if subject.existing else "unweighted"
    yield Paragraph(
        sentences(
            tell("calibration.gap", watched=watched, rows=rows, unit=_unit(found), **gaps),
            None if evidence.positive is None else observed_over_expected(found),
            tell(f"calibration.{weighting}"),
        )
    )
    yield Paragraph(_brier(evidence))
    if found.part != HELD_OUT:
        yield not_assessed("calibration_on_training")
    yield calibration_table(found, rows)
    yield calibration_chart(found, rows)


def _unit(found: Calibration) -> Inline:
    return tell("calibration.band" if found.by_band else "calibration.rule")


def observed_over_expected(found: Calibration) -> Inline:
    ratio, low, high = (decimal(each, 2) for each in (found.ratio, *found.ratio_interval))
    return tell("calibration.ratio", ratio=ratio, low=low, high=high, p=p_value(found.p_value))


def calibration_chart(found: Calibration, rows: Inline) -> Figure:
    """Its axes end near the highest rate, or a rare event's points would crowd into one corner."""
    shown = np.sort(np.argsort(-found.rows, kind="stable")[:_MOST_POINTS])
    stated, observed = found.stated[shown], (found.observed / found.weights)[shown]
    top = min(1.0, 1.1 * max(stated.max(), observed.max(), 0.001))
    x, y = (Axis(tell(f"column.{key}"), (0, top), percent=True) for key in ("stated", "observed"))
    points = Points(stated, observed, sizes=None if found.by_band else found.weights[shown])
    plot = Plot([Line([0, top], [0, top], dashed=True, muted=True), points], x, y, square=True)
    caption = tell(
        "calibration.chart_bands" if found.by_band else "calibration.chart", rows=rows, unit=_unit(found)
    )
    return chart_figure("calibration", plot, sentences(caption, first_of(len(shown), len(found.rows))))


def _brier(evidence: Evidence) -> Inline:
    parts = []
    for part, found in evidence.performance.items():
        model, baseline = cast(ClassScores, found.model), cast(ClassScores, found.baseline)
        scores = {"model": decimal(model.brier), "baseline": decimal(baseline.brier)}
        parts.append(tell("calibration.brier_on", rows=rows_of(part, model.rows), **scores))
    many = len(evidence.subject.fitted.schema.target.classes) > 2
    return sentences(tell("calibration.brier_many" if many else "calibration.brier"), *parts)


def calibration_table(found: Calibration, judged: Inline) -> TableBlock:
    shown = np.sort(np.argsort(-found.rows, kind="stable")[:MOST_IN_SECTION])
    rows: list[list[Inline]] = []
    for at in shown:
        observed, stated = found.rate(at), found.stated[at]
        name = score_span(found.lowest[at], found.highest[at]) if found.by_band else str(found.lines[at] + 1)
        ratio = decimal(observed.value / stated, 2) if stated else NONE
        rows.append([name, observed.rows, percent(stated), with_interval(observed), ratio])
    header = headers("score" if found.by_band else "rule", "rows", "stated", "observed", "observed_ratio")
    caption = sentences(tell("calibration.table", rows=judged), first_of(len(shown), len(found.rows)))
    return TableBlock(header, rows, "rrrrr", caption)


def _regression_calibration(evidence: Evidence) -> Iterator[Block]:
    part = evidence.judged.name
    scores = cast(NumberScores, evidence.performance[part].model)
    bias, low, high = (
        amount(round(each, 10), scores.rmse) for each in (scores.bias.value, *scores.bias.interval)
    )
    overall = tell("calibration.bias", rows=rows_of(part, scores.rows), bias=bias, low=low, high=high)
    yield Paragraph(sentences(overall, None if evidence.lines else tell("calibration.number")))
    if part != HELD_OUT:
        yield not_assessed("calibration_on_training")
    points, caption = _band_means(evidence) if evidence.lines else _rule_means(evidence)
    ends = [np.min([points.x, points.y]), np.max([points.x, points.y])]
    x, y = Axis(tell("column.predicted")), Axis(tell("calibration.observed_mean"))
    plot = Plot([Line(ends, ends, dashed=True, muted=True), points], x, y, square=True)
    yield chart_figure("calibration", plot, caption)


def _rule_means(evidence: Evidence) -> tuple[Points, Inline]:
    """Each rule's prediction against its mean outcome, and the caption."""
    part = evidence.judged.name
    stats, means = evidence.rule_stats[part], weighed(evidence.rule_stats[part]).means
    assert means is not None
    shown = [position for position in largest(evidence, _MOST_POINTS) if not np.isnan(means[position])]
    stated = evidence.subject.rules.ruled.rule_values[shown, 0]
    caption = tell("calibration.chart_number", rows=rows_of(part, stats.rows))
    more = first_of(len(shown), int(np.count_nonzero(stats.counts)))
    return Points(stated, means[shown], sizes=stats.counts[shown, 0]), sentences(caption, more)


def _band_means(evidence: Evidence) -> tuple[Points, Inline]:
    """As `_rule_means`, in bands of about equal size."""
    part = evidence.judged
    predicted, rows = part.predictions(evidence.subject.fitted), part.dataset
    edges = np.quantile(predicted, np.arange(1, BANDS) / BANDS)
    band = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    sizes, *sums = (np.bincount(band, rows.weights_or_ones * each) for each in (1, predicted, rows.target))
    stated, observed = (each[sizes > 0] / sizes[sizes > 0] for each in sums)
    return Points(stated, observed), tell("scorecard.bands", rows=rows_of(part.name, len(rows)))
