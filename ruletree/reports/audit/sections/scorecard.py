"""A scorecard in the report, where another model has its rules."""

from collections.abc import Iterator

from ruletree.document import Block, Conjunction, Inline, Joined, TableBlock, say
from ruletree.render.diagrams.images import diagram_figure
from ruletree.render.rules.scorecard import points_texts, scorecard_blocks
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.scorecard import LineEvidence
from ruletree.reports.audit.sections.lines import fits_the_first_page, interval_chart
from ruletree.reports.audit.sections.numbers import amount, with_bounds
from ruletree.reports.audit.sections.phrases import headers, sentences, tell
from ruletree.reports.statistics.metrics import Estimate
from ruletree.text import percent

_MOST_DRAWN = 20  # lines


def card_section(evidence: Evidence, lines: LineEvidence) -> Iterator[Block]:
    fitted = evidence.subject.fitted
    yield from scorecard_blocks(fitted, _line_table(evidence, lines))
    if lines.card.lines:
        yield _interval_chart(evidence, lines)
    if 0 < len(lines.card.lines) <= _MOST_DRAWN:
        yield diagram_figure("tree", fitted, tell("scorecard.diagram"))


def card_at_a_glance(lines: LineEvidence) -> Iterator[Block]:
    if lines.card.lines and fits_the_first_page([line.conditions for line in lines.card.lines]):
        rows = [_statement(lines, at) for at in range(len(lines.card.lines))]
        yield TableBlock(_statement_header(), rows, _statement_alignment(lines))


def card_measure(evidence: Evidence) -> str:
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
    measure, judged, failing = card_measure(evidence), evidence.judged.name, lines.failing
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
    names = [tell("scorecard.named", line=str(line)) for line in range(1, len(lines.card.lines) + 1)]
    by_part, measure = {part: lines.estimates(part) for part in lines.stats}, card_measure(evidence)
    caption = tell("scorecard.chart", figure=tell(f"scorecard.{measure}"))
    return interval_chart(evidence, names, by_part, measure, caption)
