"""A scorecard in the report, where another model has its rules."""

from collections.abc import Iterator

import numpy as np

from ruletree.conditions import conjunction_text
from ruletree.document import Block, Bullets, Conjunction, Inline, Joined, Paragraph, TableBlock, say
from ruletree.render.charts.spec import Axis, Intervals, Line, Plot, Points, RowChart, chart_figure
from ruletree.render.diagrams.images import diagram_figure
from ruletree.render.rules.notes import value_notes_for
from ruletree.render.rules.scorecard import points_texts, scorecard_blocks
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.calibration import BANDS
from ruletree.reports.audit.evidence.scorecard import Estimate, LineEvidence
from ruletree.reports.audit.sections.phrases import (
    NONE,
    amount,
    headers,
    label,
    not_assessed,
    part_name,
    percent,
    rows_of,
    sentences,
    tell,
    with_bounds,
)
from ruletree.rules.reasons import REASON_CODES

_MOST_DRAWN = 20  # lines
_MOST_AT_A_GLANCE, _LONGEST_GLANCE = 8, 600  # lines, and characters
_MOST_CATEGORIES_LISTED = 300


def card_section(evidence: Evidence, lines: LineEvidence) -> Iterator[Block]:
    fitted = evidence.subject.fitted
    yield from scorecard_blocks(fitted, _line_table(evidence, lines))
    if lines.card.lines:
        yield _interval_chart(evidence, lines)
    if 0 < len(lines.card.lines) <= _MOST_DRAWN:
        yield diagram_figure("tree", fitted, tell("scorecard.diagram"))


def card_appendix(evidence: Evidence, lines: LineEvidence) -> Iterator[Block]:
    columns = lines.card.columns
    listable = sum(len(column.categories) for column in columns) <= _MOST_CATEGORIES_LISTED
    if columns and listable and not any(column.name in evidence.subject.identifiers for column in columns):
        yield Paragraph(tell("scorecard.by_hand"))
        yield Bullets(value_notes_for(columns))


def card_at_a_glance(lines: LineEvidence) -> Iterator[Block]:
    """For the first page, if that leaves room there for the findings."""
    card = lines.card
    is_short = sum(map(len, map(conjunction_text, card.rule_conditions))) <= _LONGEST_GLANCE
    if is_short and 0 < len(card.lines) <= _MOST_AT_A_GLANCE:
        rows = [_statement(lines, at) for at in range(len(card.lines))]
        yield TableBlock(_statement_header(), rows, _statement_alignment(lines))


def card_reasons(evidence: Evidence, lines: LineEvidence) -> Iterator[Block]:
    if not any(case.reasons.ranked for case in lines.cases):
        yield not_assessed("no_reasons")
        return
    classes = evidence.subject.fitted.schema.target.classes
    yield Paragraph(tell(f"scorecard.reasons_{_measure(evidence)}"))
    rows: list[list[Inline]] = []
    for totals, answer, reasons in lines.cases:
        codes = [
            tell("scorecard.code", rank=rank, condition=Conjunction(each.conditions), points=each.points)
            for rank, each in enumerate(reasons.ranked[:REASON_CODES], 1)
        ]
        shown = label(classes[int(answer)]) if classes else amount(answer)
        total = totals[int(answer) if len(totals) > 1 else 0]
        rows.append([str(total), shown, Joined(codes, " ") if codes else NONE])
    header = [say("scorecard.column.total"), *headers("predicted", "reasons")]
    yield TableBlock(header, rows, "rlw", tell("scorecard.cases", part=part_name(evidence.judged.name)))


def band_means(evidence: Evidence) -> Iterator[Block]:
    """A regression's mean prediction against its mean outcome, in bands of about equal size."""
    part = evidence.judged
    predicted, rows = part.predictions(evidence.subject.fitted), part.dataset
    edges = np.quantile(predicted, np.arange(1, BANDS) / BANDS)
    band = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    weights = rows.weights_or_ones
    sizes, *sums = (np.bincount(band, weights * each) for each in (1, predicted, rows.target))
    stated, observed = (each[sizes > 0] / sizes[sizes > 0] for each in sums)
    ends = [min(stated.min(), observed.min()), max(stated.max(), observed.max())]
    series = [Line(ends, ends, dashed=True, muted=True), Points(stated, observed)]
    plot = Plot(series, Axis(tell("column.predicted")), Axis(tell("calibration.observed_mean")), square=True)  # type: ignore[arg-type]
    yield chart_figure("calibration", plot, tell("scorecard.bands", rows=rows_of(part.name, len(rows))))


def _measure(evidence: Evidence) -> str:
    return "mean" if evidence.is_regression else "share" if evidence.event is None else "event_rate"


def _statement_header() -> list[Inline]:
    return [say("scorecard.column.id"), *headers("if"), say("scorecard.column.points")]


def _statement_alignment(lines: LineEvidence) -> str:
    return "rwr" if len(lines.card.outputs) == 1 else "rww"


def _statement(lines: LineEvidence, at: int) -> list[Inline]:
    line = lines.card.lines[at]
    return [str(at + 1), Conjunction(line.conditions, stacked=True), Joined(points_texts(lines.card, line))]


def _line_table(evidence: Evidence, lines: LineEvidence) -> TableBlock:
    """To leave room for the conditions, only the last part has its intervals here."""
    measure, judged, failing = _measure(evidence), evidence.judged.name, lines.failing
    show = amount if evidence.is_regression else percent
    header, rows = _statement_header(), [_statement(lines, at) for at in range(len(lines.card.lines))]

    def figure(part: str, line: int, found: Estimate) -> Inline:
        if part != judged:
            return show(found.value)
        text = with_bounds(found.value, found[1:], show)
        return tell("rules.fails", figure=text) if line in failing else text

    for part in lines.stats:
        header += [
            *headers(f"{part}_rows"),
            tell("scorecard.of_part", part=tell(f"column.{part}"), figure=tell(f"scorecard.{measure}")),
        ]
        for at, (row, found) in enumerate(zip(rows, lines.estimates(part), strict=True)):
            row += [lines.rows(part)[at], figure(part, at + 1, found)]
    caption = sentences(tell("scorecard.table"), tell(f"scorecard.table_{measure}"))
    align = _statement_alignment(lines) + "rr" * (len(lines.stats) - 1) + "rw"
    return TableBlock(header, rows, align, caption, sortable=True)


def _interval_chart(evidence: Evidence, lines: LineEvidence) -> Block:
    series = []
    for part in lines.stats:
        values, lows, highs = np.array(lines.estimates(part)).T
        series.append(Intervals(values, lows, highs, rows_of(part, lines.rows(part)[-1])))
    names = [tell("scorecard.named", line=str(line)) for line in range(1, len(lines.card.lines) + 1)]
    measure = _measure(evidence)
    if evidence.is_regression:
        axis = Axis(evidence.subject.fitted.schema.target.name)
    else:
        axis = Axis(
            tell(f"column.{measure}"), (0, float(np.nanmax([each.highs for each in series]))), percent=True
        )
    return chart_figure(
        "rules", RowChart(names, series, axis), tell("scorecard.chart", figure=tell(f"scorecard.{measure}"))
    )
