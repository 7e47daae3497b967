"""What the sections on a list of rules and on a scorecard have in common."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ruletree.conditions import Condition, conjunction_text
from ruletree.document import Block, Bullets, Figure, Inline, Paragraph
from ruletree.render.charts.spec import Axis, Intervals, RowChart, chart_figure
from ruletree.render.rules.notes import value_notes_for
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.sections.phrases import rows_of, tell
from ruletree.reports.statistics.metrics import Estimate
from ruletree.schema import Column

_MOST_AT_A_GLANCE, _LONGEST_GLANCE = 8, 600  # lines, and characters
_MOST_CATEGORIES_LISTED = 300


def fits_the_first_page(lines: Sequence[Sequence[Condition]]) -> bool:
    """Whether they leave room there for the findings."""
    return len(lines) <= _MOST_AT_A_GLANCE and sum(map(len, map(conjunction_text, lines))) <= _LONGEST_GLANCE


def by_hand(evidence: Evidence, columns: Sequence[Column], lead: Inline) -> Iterator[Block]:
    """How to read these columns, unless that would list identifiers or too many categories."""
    listable = sum(len(column.categories) for column in columns) <= _MOST_CATEGORIES_LISTED
    if columns and listable and not any(column.name in evidence.subject.identifiers for column in columns):
        yield Paragraph(lead)
        yield Bullets(value_notes_for(columns))


def interval_chart(
    evidence: Evidence,
    names: Sequence[Inline],
    by_part: Mapping[str, Sequence[Estimate]],
    measure: str,
    caption: Inline,
) -> Figure:
    series = []
    for part, found in by_part.items():
        values, lows, highs = np.array(found).T
        series.append(Intervals(values, lows, highs, rows_of(part, _rows(evidence, part))))
    axis = Axis(evidence.subject.fitted.schema.target.name)
    if not evidence.is_regression:
        top = 1 if measure == "precision" else float(np.nanmax([each.highs for each in series]))
        axis = Axis(tell(f"column.{measure}"), (0, top), percent=True)
    return chart_figure("rules", RowChart(names, series, axis), caption)


def _rows(evidence: Evidence, part: str) -> int:
    return evidence.rule_stats[part].rows if evidence.lines is None else evidence.lines.rows(part)[-1]
