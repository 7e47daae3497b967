"""Reason codes for a few decisions: of rules, of an ensemble or of a scorecard."""

from collections.abc import Iterator

from ruletree.document import Block, Conjunction, Inline, Joined, Paragraph, TableBlock, say
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.reasons import Contribution
from ruletree.reports.audit.evidence.scorecard import LineEvidence
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.numbers import NONE, amount
from ruletree.reports.audit.sections.phrases import headers, label, not_assessed, part_name, sentences, tell
from ruletree.reports.audit.sections.rules import answer
from ruletree.reports.audit.sections.scorecard import card_measure
from ruletree.rules.reasons import REASON_CODES
from ruletree.text import percent


def reasons(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    if evidence.lines is not None:
        yield from _points_lost(evidence, evidence.lines)
        return
    if evidence.contributions:
        yield from _contributions(evidence)
        return
    if not any(case.reasons for case in evidence.cases):
        yield not_assessed("no_reasons")
        return
    yield Paragraph(sentences(tell("reasons.method"), say("rules.ranking")))
    rows: list[list[Inline]] = []
    for case in evidence.cases:
        codes = [
            tell("reasons.code", rank=rank, condition=Conjunction((condition,)))
            for rank, condition in enumerate(case.reasons, 1)
        ]
        rows.append([str(case.rule), answer(evidence, case.rule - 1), Joined(codes, " ") if codes else NONE])
    caption = tell("reasons.table", part=part_name(evidence.judged.name))
    yield TableBlock(headers("rule", "predicted", "reasons"), rows, "rlw", caption)


def _contributions(evidence: Evidence) -> Iterator[Block]:
    target, rows = evidence.subject.fitted.schema.target, []
    towards = "number" if evidence.is_regression else "answer" if evidence.event is None else "event"
    yield Paragraph(tell("reasons.shapley", towards=tell(f"reasons.towards_{towards}")))
    for case in evidence.contributions:
        codes = [
            tell(
                "reasons.contribution", rank=rank, range=_range(each, evidence), amount=f"{each.amount:+.3g}"
            )
            for rank, each in enumerate(case.contributions, 1)
        ]
        answered: list[Inline] = [amount(case.score)]
        if case.label is not None:
            answered = [label(target.classes[case.label]), percent(case.score)]
        rows.append([*answered, Joined(codes, " ") if codes else NONE])
    keys = ["predicted", *["score"] * bool(target.classes), "reasons"]
    caption = tell("reasons.shapley_table", part=part_name(evidence.judged.name))
    yield TableBlock(headers(*keys), rows, "lrw" if target.classes else "rw", caption)


def _range(found: Contribution, evidence: Evidence) -> Inline:
    schema, (name, pooled) = evidence.subject.fitted.schema, found.range
    if pooled:
        return Joined([found.column, tell(f"groups.{name}")], " ")
    return name if schema.columns[schema.positions[found.column]].is_ordered else f"{found.column} = {name}"


def _points_lost(evidence: Evidence, lines: LineEvidence) -> Iterator[Block]:
    if not any(case.reasons.ranked for case in lines.cases):
        yield not_assessed("no_reasons")
        return
    classes = evidence.subject.fitted.schema.target.classes
    yield Paragraph(tell(f"scorecard.reasons_{card_measure(evidence)}"))
    rows: list[list[Inline]] = []
    for totals, predicted, lost in lines.cases:
        codes = [
            tell("scorecard.code", rank=rank, condition=Conjunction(each.conditions), points=each.points)
            for rank, each in enumerate(lost.ranked[:REASON_CODES], 1)
        ]
        shown = label(classes[int(predicted)]) if classes else amount(predicted)
        total = totals[int(predicted) if len(totals) > 1 else 0]
        rows.append([str(total), shown, Joined(codes, " ") if codes else NONE])
    header = [say("scorecard.column.total"), *headers("predicted", "reasons")]
    yield TableBlock(header, rows, "rlw", tell("scorecard.cases", part=part_name(evidence.judged.name)))
