"""Target leakage: columns that predict too well alone, identifiers, and repeated rows."""

from collections.abc import Iterator
from math import nan

from ruletree.document import Blank, Block, Inline, Paragraph, TableBlock
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.leakage import FOLDS, UNIVARIATE_RANGES
from ruletree.reports.audit.holdout import HELD_OUT
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.numbers import NONE, amount, decimal
from ruletree.reports.audit.sections.phrases import headers, listed, not_assessed, rows_of, sentences, tell
from ruletree.text import percent

_UNUSED_SHOWN = 5


def leakage(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    univariate = evidence.univariate.by_column if evidence.univariate else {}
    if evidence.univariate:
        rows = rows_of(evidence.univariate.part, evidence.univariate.rows)
        key = "leakage.method_number" if evidence.is_regression else "leakage.method"
        many = tell("leakage.many") if len(evidence.subject.fitted.schema.target.classes) > 2 else None
        yield Paragraph(sentences(tell(key, rows=rows, ranges=UNIVARIATE_RANGES, folds=FOLDS), many))
    else:
        yield not_assessed("leakage_too_few")
    unused = [column for column in univariate if column not in evidence.used][:_UNUSED_SHOWN]
    shown = [column for column in univariate or evidence.used if column in evidence.used or column in unused]
    if shown:
        yield Paragraph(tell("leakage.ask"))
        informative = evidence.information.columns if evidence.information else ()
        values = {each.column: each.information_value for each in informative}
        lines: list[list[Inline]] = [
            [
                column,
                decimal(univariate[column]) if univariate else NONE,
                *([decimal(values.get(column, nan))] if values else ()),
                tell("yes" if column in evidence.used else "no"),
                Blank() if column in evidence.used else NONE,
            ]
            for column in shown
        ]
        measures = ["rank_r2" if evidence.is_regression else "auc", *["information_value"] * bool(values)]
        header = headers("column", *measures, "used", "known")
        yield TableBlock(header, lines, f"l{'r' * len(measures)}ll", tell("leakage.table"))
    yield Paragraph(_identifiers(evidence))
    yield not_assessed("repeats_one_table") if evidence.repeats is None else _repeats(evidence)


def _identifiers(evidence: Evidence) -> Inline:
    used = [column for column in evidence.subject.identifiers if column in evidence.used]
    unused = [column for column in evidence.subject.identifiers if column not in used]
    return sentences(
        tell("leakage.identifiers_used", columns=listed(used)) if used else tell("leakage.no_identifier"),
        tell("leakage.identifiers_unused", columns=listed(unused)) if unused else None,
    )


def _repeats(evidence: Evidence) -> Paragraph:
    repeats = evidence.repeats
    assert repeats is not None
    repeated = repeats.repeated
    rows = rows_of(HELD_OUT, repeated.rows)
    if not repeated.hits:
        return Paragraph(tell("leakage.no_repeats", rows=rows))
    shares = {"share": percent(repeated.value), "chance": percent(repeats.by_chance)}
    apart, others = tell("leakage.apart") if evidence.subject.rows_are_told_apart else None, None
    if rest := repeated.rows - repeated.hits:
        key, show = ("others_number", amount) if evidence.is_regression else ("others", percent)
        others = tell(f"leakage.{key}", count=rest, score=show(repeats.others_score))
    return Paragraph(
        sentences(tell("leakage.repeats", count=repeated.hits, rows=rows, **shares), apart, others)
    )
