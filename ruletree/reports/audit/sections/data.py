"""Where the rows came from, how they were divided, and what each column holds."""

from collections.abc import Iterator

import numpy as np

from ruletree.document import Blank, Block, Callout, Inline, Joined, Paragraph, TableBlock
from ruletree.reports.audit.evidence.base import Evidence, TableInfo
from ruletree.reports.audit.evidence.profile import Profile
from ruletree.reports.audit.holdout import HoldoutKind
from ruletree.reports.audit.metrics import overall_mean
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.phrases import (
    NONE,
    amount,
    facts,
    headers,
    label,
    listed,
    percent,
    rows_of,
    sentences,
    tell,
)
from ruletree.schema import Kind


def data(review: Review) -> Iterator[Block]:
    evidence, ownership = review.evidence, review.settings.ownership
    subject = evidence.subject
    rows: list[list[Inline]] = [[tell(f"data.{each.role}"), _source(each)] for each in subject.sources]
    rows += [
        [tell("data.source"), ownership.source or Blank()],
        [tell("data.period"), ownership.period or _period(evidence)],
        [tell("data.split"), _split(evidence)],
    ]
    yield facts(rows)
    for part in subject.parts:
        if len(part.dataset) < (counted := evidence.rule_stats[part.name].rows):
            yield Callout(tell("data.sampled", rows=rows_of(part.name, counted), sample=len(part.dataset)))
    yield _target_spread(evidence) if evidence.is_regression else _class_balance(evidence)
    if evidence.profiles:
        development = rows_of(evidence.development.name, len(evidence.development.dataset))
        yield TableBlock(
            headers("column", "type", "values", "gaps", "used"),
            [_profile(profile, evidence) for profile in evidence.profiles],
            "lllrl",
            tell("data.columns", rows=development),
            sortable=len(evidence.profiles) > 20,
        )
    if not subject.left_out:
        yield Paragraph(tell("data.none_left_out"))
        return
    reasons = dict.fromkeys(subject.left_out.values())
    columns = {
        reason: [name for name, why in subject.left_out.items() if why == reason] for reason in reasons
    }
    lines = [[listed(names, 60), tell(f"left_out.{reason}")] for reason, names in columns.items()]
    yield TableBlock(headers("column", "why"), lines, "ww", tell("data.left_out"))


def source_name(source: TableInfo) -> Inline:
    return source.name or tell("data.in_memory")


def _source(source: TableInfo) -> Inline:
    dropped = (
        tell("data.dropped", count=source.unusable_rows)
        if source.unusable_rows
        else tell("data.none_dropped")
    )
    return sentences(tell("data.read", name=source_name(source), count=source.rows), dropped)


def _period(evidence: Evidence) -> Inline:
    dated = [each for each in evidence.profiles if each.span and each.column.kind is not Kind.NUMBER]
    spans = [tell("data.runs", column=each.column.name, span=span_text(each)) for each in dated]
    return Joined([Blank(), tell("data.dates", spans=listed(spans, 2))], " ") if dated else Blank()


def _split(evidence: Evidence) -> Inline:
    subject = evidence.subject
    counts = {part: stats.rows for part, stats in evidence.rule_stats.items()}
    sizes = Joined([rows_of(part, count) for part, count in counts.items()])
    key: str = subject.split
    if subject.split is HoldoutKind.RANDOM:
        key = "by_hash" if evidence.judged.all_rows else "random_number" if evidence.is_regression else key
    recorded = tell("data.recorded") if len(counts) > len(subject.parts) else None
    return sentences(
        tell("data.sizes", sizes=sizes), tell(f"split.{key}", seed=str(subject.options.seed)), recorded
    )


def _class_balance(evidence: Evidence) -> TableBlock:
    target, parts = evidence.subject.fitted.schema.target, evidence.rule_stats
    sizes = [stats.counts.sum(axis=0) for stats in parts.values()]
    rows = [
        [
            label(name),
            *(cell for each in sizes for cell in (int(each[index]), percent(each[index] / each.sum()))),
        ]
        for index, name in enumerate(target.classes)
    ]
    header = [target.name, *(cell for part in parts for cell in headers(f"{part}_rows", "share"))]
    return TableBlock(header, rows, "l" + "rr" * len(parts), tell("data.balance"))


def _target_spread(evidence: Evidence) -> TableBlock:
    rows: list[list[Inline]] = []
    at_hand = {part.name: part.dataset.target for part in evidence.subject.parts}
    for part, stats in evidence.rule_stats.items():
        mean = overall_mean(stats)
        deviation = np.sqrt(stats.squared_error(mean) / max(stats.rows - 1, 1))
        quantiles = np.quantile(at_hand[part], [0, 0.5, 1]) if part in at_hand else [np.nan] * 3
        rows.append([rows_of(part, stats.rows), *map(amount, (mean, deviation, *quantiles))])
    caption = tell("data.spread", target=evidence.subject.fitted.schema.target.name)
    return TableBlock(headers("data", "mean", "std", "least", "median", "most"), rows, "lrrrrr", caption)


def span_text(profile: Profile) -> Inline:
    if profile.span is None:
        return NONE
    column = profile.column
    low, high = (f"{each:.10g}" if column.kind is Kind.NUMBER else column.show(each) for each in profile.span)
    return tell("data.span", low=low, high=high)


def values_seen(profile: Profile, evidence: Evidence) -> Inline:
    if profile.column.name in evidence.subject.identifiers:
        return tell("data.withheld")
    return (
        span_text(profile) if profile.column.is_ordered else tell("data.categories", count=profile.categories)
    )


def _profile(profile: Profile, evidence: Evidence) -> list[Inline]:
    column, share = profile.column, profile.missing / len(evidence.development.dataset)
    missing = f"{profile.missing:,} ({percent(share)})" if profile.missing else "0"
    used = tell("yes" if column.name in evidence.used else "no")
    return [column.name, tell(f"kind.{column.kind}"), values_seen(profile, evidence), missing, used]
