"""Each column by itself: its information value, and its event rate by range."""

from collections.abc import Iterator

from ruletree.document import Block, Inline, Paragraph, Strong, TableBlock
from ruletree.reports.audit.evidence.information import FEWEST_ROWS_NAMED, MOST_RANGES
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.numbers import decimal
from ruletree.reports.audit.sections.phrases import bin_name, headers, rows_of, sentences, tell
from ruletree.text import percent

_MOST_COLUMNS = 12


def event_rates(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    if (found := evidence.information) is None:
        return
    used = [each for each in found.columns if each.column in evidence.used]
    rows: list[list[Inline]] = []
    for column in used[:_MOST_COLUMNS]:
        title: list[Inline] = [Strong(column.column), Strong(decimal(column.information_value))]
        for each in column.ranges:
            rate = each.event_rate
            figures: list[Inline] = [
                rate.rows,
                rate.hits,
                percent(rate.value),
                decimal(each.weight_of_evidence, 2),
            ]
            rows.append([*title, bin_name(each), *figures])
            title = ["", ""]
    if not rows:
        return
    more = (
        tell("information.more", shown=_MOST_COLUMNS, count=len(used)) if len(used) > _MOST_COLUMNS else None
    )
    yield Paragraph(sentences(tell("information.method", ranges=MOST_RANGES, fewest=FEWEST_ROWS_NAMED), more))
    header = headers("column", "information_value", "range", "rows", "events", "event_rate", "woe")
    yield TableBlock(header, rows, "lrwrrrr", tell("information.table", rows=rows_of(found.part, found.rows)))
