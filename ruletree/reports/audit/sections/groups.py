"""Protected columns: their use, their stand-ins, and each group's rates."""

from collections.abc import Iterator

from ruletree.document import Block, Heading, Inline, Paragraph, TableBlock
from ruletree.model.rule_list import RuleList
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.groups import GroupComparison
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.numbers import NONE, amount, decimal, with_interval
from ruletree.reports.audit.sections.phrases import (
    bin_name,
    headers,
    listed,
    not_assessed,
    rows_of,
    sentences,
    tell,
)
from ruletree.text import percent

_PROXIES_SHOWN = 5


def groups(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    if not evidence.group_comparisons:
        yield not_assessed("groups_none")
        return
    if evidence.outcome is None:
        yield not_assessed("groups_no_favourable")
    else:
        yield Paragraph(
            sentences(
                tell("groups.favourable", outcome=evidence.outcome.text),
                tell("groups.median") if evidence.outcome.label is None else None,
                None if "favourable" in evidence.named else tell("groups.inferred"),
                tell("groups.errors") if evidence.subject.decisions is None else None,
            )
        )
    yield Paragraph(tell("groups.caution"))
    for grouping in evidence.group_comparisons:
        yield Heading(grouping.column, 2)
        yield Paragraph(sentences(_use(grouping.column, evidence), _proxies(grouping, evidence)))
        yield _rates(grouping, evidence, review.settings.thresholds.small_group_rows)


def _use(column: str, evidence: Evidence) -> Inline:
    if column not in evidence.used:
        return tell("groups.unused", column=column)
    if not (rules := evidence.rules_using(column)):
        return tell("groups.used_by_ensemble", column=column)
    if evidence.lines is not None:
        return tell("scorecard.uses", column=column, count=len(rules), rules=listed(rules, 40))
    predictor = evidence.subject.rules.predictor
    later = tell("groups.later_rules") if isinstance(predictor, RuleList) else None
    return sentences(tell("groups.used", column=column, count=len(rules), rules=listed(rules, 40)), later)


def _proxies(grouping: GroupComparison, evidence: Evidence) -> Inline | None:
    closest = [
        tell("groups.link", column=column, value=decimal(link.cramers_v, 2))
        for column, link in grouping.proxies.items()
        if column in evidence.used
    ]
    rows = rows_of(grouping.proxy_part, grouping.proxy_rows)
    return tell("groups.proxies", rows=rows, closest=listed(closest[:_PROXIES_SHOWN])) if closest else None


def _rates(grouping: GroupComparison, evidence: Evidence, fewest_rows: int) -> TableBlock:
    reference, rows = grouping.reference(fewest_rows), []
    highest = reference.favoured.value if reference and reference.favoured else 0
    for group in grouping.groups:
        name = (
            tell("groups.uncertain", group=bin_name(group)) if group.rows < fewest_rows else bin_name(group)
        )
        row: list[Inline] = [
            name,
            group.rows,
            amount(group.score) if evidence.is_regression else percent(group.score),
        ]
        if group.favoured:
            ratio = decimal(group.favoured.value / highest, 2) if highest else NONE
            rates: list[Inline] = [with_interval(group.favoured), ratio]
            if group.actual:
                errors = map(with_interval, (group.false_positives, group.false_negatives))
                rates = [percent(group.actual.value), *rates, *errors]
            row += rates
        rows.append(row)
    keys = ["rows", "bias" if evidence.is_regression else "accuracy"]
    if evidence.subject.decisions is not None:
        keys = [
            "rows",
            "mean" if evidence.is_regression else "event_rate",
            *["favoured", "ratio"] * bool(reference),
        ]
    elif reference:
        keys += ["actually_favourable", "favoured", "ratio", "false_positives", "false_negatives"]
    judged = rows_of(grouping.part, sum(group.rows for group in grouping.groups))
    ratio_note = tell("groups.ratio", reference=bin_name(reference)) if reference else None
    caption = sentences(tell("groups.table", column=grouping.column, rows=judged), ratio_note)
    return TableBlock(headers("group", *keys), rows, "l" + "r" * len(keys), caption)
