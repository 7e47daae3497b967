"""The drift of the score and of each column, with the ranges that moved."""

from collections.abc import Iterator
from math import nan

from ruletree.document import Block, Inline, Paragraph, TableBlock, say
from ruletree.render.charts.spec import chart_figure
from ruletree.reports.audit.evidence.drift import Shift
from ruletree.reports.audit.findings.population import drift_severity, is_novel, missing_rose
from ruletree.reports.audit.sections.phrases import bin_name, first_of, headers, not_assessed, sentences, tell
from ruletree.reports.audit.sections.stability import psi_method, shift_blocks
from ruletree.reports.monitor.evidence import MonitorEvidence, MonitorReview
from ruletree.reports.monitor.sections.rules import before_and_after
from ruletree.text import percent

_MOST_DRAWN, _MOST_LISTED = 4, 20


def columns(review: MonitorReview) -> Iterator[Block]:
    evidence, found, limits = review.evidence, review.evidence.overall, review.settings.thresholds
    if evidence.baseline.profile is None:
        yield not_assessed("no_profile")
    if not found.shifts and found.score_shift is None:
        return
    yield Paragraph(psi_method(*evidence.parts))
    overall, caption = {"score": found.score_shift}, say("monitor.psi")
    yield from shift_blocks(overall, found.shifts, found.novel_values, evidence.used, limits, caption)
    yield from _novel_values(review)
    moved = [each for each in found.shifts if drift_severity(each, limits) or missing_rose(each, limits)]
    for number, shift in enumerate(sorted(moved, key=lambda each: -each.psi)[:_MOST_DRAWN], 1):
        yield _ranges(shift, number, evidence)


def _novel_values(review: MonitorReview) -> Iterator[Block]:
    """For each column that has any, the worst first."""
    evidence, found, limits = review.evidence, review.evidence.overall, review.settings.thresholds
    schema, novel = evidence.fitted.schema, {each.column.name: each for each in found.novel_values}

    def order(shift: Shift) -> tuple[bool, float]:
        values = novel.get(shift.column or "")
        is_raised = missing_rose(shift, limits) or (values and is_novel(values, limits))
        share = (values.share.value if values else 0) + (shift.missing.after if shift.missing else 0)
        return not is_raised, -share

    having = sorted((each for each in found.shifts if each.missing or each.column in novel), key=order)
    if not having:
        if found.shifts:
            yield Paragraph(say("monitor.nothing_strange"))
        return
    rows: list[list[Inline]] = []
    for shift in having[:_MOST_LISTED]:
        missing, values = shift.missing, novel.get(shift.column or "")
        shares = [missing.before, missing.after] if missing else [0, 0]
        is_ordered = schema.columns[schema.positions[shift.column or ""]].is_ordered
        share = values.share.value if values else 0
        rows.append(
            [shift.column or "", *map(percent, [*shares, *((share, nan) if is_ordered else (nan, share))])]
        )
    header = [
        *headers("column"),
        *(say("monitor.of_part.missing", part=tell(f"column.{part}")) for part in evidence.parts),
        *(say(f"monitor.{key}") for key in ("out_of_range", "unseen")),
    ]
    yield TableBlock(
        header, rows, "lrrrr", sentences(say("monitor.strange"), first_of(len(rows), len(having)))
    )


def _ranges(shift: Shift, number: int, evidence: MonitorEvidence) -> Block:
    names, shares = [bin_name(each) for each in shift.changes], [each.share for each in shift.changes]
    chart = before_and_after(evidence, names, shares, tell("column.share"))
    return chart_figure(f"column-{number}", chart, say("monitor.ranges", column=shift.column or ""))
