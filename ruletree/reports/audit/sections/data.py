"""Where the rows came from, how they were divided, and what each column holds."""

from collections.abc import Iterator

import numpy as np

from ruletree.document import Blank, Block, Callout, Inline, Joined, Paragraph, TableBlock
from ruletree.model.rule_stats import mean_square, overall_mean
from ruletree.reports.audit.evidence.base import Evidence, TableInfo
from ruletree.reports.audit.evidence.profile import ColumnSummary
from ruletree.reports.audit.holdout import HoldoutKind
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.numbers import NONE, amount
from ruletree.reports.audit.sections.phrases import (
    facts,
    headers,
    label,
    listed,
    rows_of,
    sentences,
    span_of,
    tell,
)
from ruletree.reports.statistics.metrics import median
from ruletree.schema import Kind
from ruletree.text import percent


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
            key = "data.sampled_ensemble" if subject.has_surrogate else "data.sampled"
            key = key if evidence.lines is None else "scorecard.sampled"
            yield Callout(tell(key, rows=rows_of(part.name, counted), sample=len(part.dataset)))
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
    dropped = tell(
        "data.dropped" if source.unusable_rows else "data.none_dropped", count=source.unusable_rows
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
        key = "by_hash" if evidence.judged.in_engine else "random_number" if evidence.is_regression else key
    recorded = tell("data.recorded") if len(counts) > len(subject.parts) else None
    how = tell(f"split.{key}", seed=str(subject.options.seed))
    if subject.time_split:
        how = tell("split.latest", column=subject.time_split.column, last=subject.time_split.last_training)
    return sentences(tell("data.sizes", sizes=sizes), how, recorded)


def _class_balance(evidence: Evidence) -> TableBlock:
    target, parts = evidence.subject.fitted.schema.target, evidence.rule_stats
    sizes = [(stats.counts.sum(axis=0), stats.sums.sum(axis=0)) for stats in parts.values()]
    rows: list[list[Inline]] = [[label(name)] for name in target.classes]
    for counts, sums in sizes:
        for row, count, share in zip(rows, counts.tolist(), sums / sums.sum(), strict=True):
            row += [count, percent(share)]
    header = [target.name, *(cell for part in parts for cell in headers(f"{part}_rows", "share"))]
    return TableBlock(header, rows, "l" + "rr" * len(parts), tell("data.balance"))


def _target_spread(evidence: Evidence) -> TableBlock:
    rows: list[list[Inline]] = []
    at_hand = {part.name: part.dataset for part in evidence.subject.parts}
    for part, stats in evidence.rule_stats.items():
        mean = overall_mean(stats)
        deviation = np.sqrt(mean_square(stats, mean) * stats.rows / max(stats.rows - 1, 1))
        quantiles = [np.nan] * 3
        if (found := at_hand.get(part)) is not None:
            quantiles = [found.target.min(), median(found.target, found.weights), found.target.max()]
        rows.append([rows_of(part, stats.rows), *map(amount, (mean, deviation, *quantiles))])
    caption = tell("data.spread", target=evidence.subject.fitted.schema.target.name)
    return TableBlock(headers("data", "mean", "std", "least", "median", "most"), rows, "lrrrrr", caption)


def span_text(profile: ColumnSummary) -> Inline:
    return NONE if profile.span is None else span_of(profile.column, profile.span)


def values_seen(profile: ColumnSummary, evidence: Evidence) -> Inline:
    if profile.column.name in evidence.subject.identifiers:
        return tell("data.withheld")
    if profile.span and profile.column.kind is Kind.NUMBER and profile.column.name not in evidence.used:
        return tell("data.within", span=span_text(profile))
    if profile.column.is_ordered:
        return span_text(profile)
    return tell(
        "data.categories_and_others" if profile.has_others else "data.categories", count=profile.categories
    )


def _profile(profile: ColumnSummary, evidence: Evidence) -> list[Inline]:
    column, share = profile.column, profile.missing / len(evidence.development.dataset)
    missing = f"{profile.missing:,} ({percent(share)})" if profile.missing else "0"
    used = tell("yes" if column.name in evidence.used else "no")
    return [column.name, tell(f"kind.{column.kind}"), values_seen(profile, evidence), missing, used]
