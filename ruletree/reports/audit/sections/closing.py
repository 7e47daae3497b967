"""Implementation, reproduction and limits: what a reviewer needs to take the model further."""

from collections.abc import Iterator

from ruletree.document import Block, Bullets, Code, Inline, Joined, Listing, Paragraph, Strong, TableBlock
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.profile import ColumnSummary
from ruletree.reports.audit.holdout import HELD_OUT
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.data import source_name, values_seen
from ruletree.reports.audit.sections.numbers import NONE, amount, decimal
from ruletree.reports.audit.sections.phrases import facts, headers, listed, rows_of, sentences, tell
from ruletree.reports.audit.sections.summary import export_verdict
from ruletree.reports.statistics.metrics import ClassScores
from ruletree.sql.dialect import get_dialect
from ruletree.sql.dialects import DIALECTS
from ruletree.text import percent


def implementation(review: Review) -> Iterator[Block]:
    evidence, dialect = review.evidence, review.provenance.dialect
    total = sum(source.rows for source in evidence.subject.sources)
    ran = [export for export in evidence.exports if not export.not_run]
    sampled = (
        tell("implementation.sampled", count=total) if any(each.real_rows < total for each in ran) else None
    )
    yield Paragraph(sentences(tell("implementation.method"), sampled, export_verdict(evidence)))
    rows: list[list[Inline]] = []
    for export in evidence.exports:
        mismatches = Strong(export.mismatches) if export.mismatches else 0
        counts: list[Inline] = [export.real_rows, export.generated_rows, mismatches]
        if export.not_run:
            why = tell(f"implementation.{export.not_run}", engine=export.engine)
            rows.append([Code(export.file), why, NONE, NONE, NONE])
        else:
            rows.append([Code(export.file), export.engine, *counts])
    header = headers("file", "engine", "real_rows", "generated_rows", "mismatches")
    yield TableBlock(header, rows, "lwrrr", tell("implementation.table"))
    others = listed(get_dialect(name).title for name in DIALECTS if name not in ("sqlite", dialect))
    yield Paragraph(tell("implementation.dialects", dialects=others))


def reproduction(review: Review) -> Iterator[Block]:
    provenance, subject = review.provenance, review.evidence.subject
    yield Paragraph(tell("reproduction.command"))
    yield Listing(provenance.command, "sh")
    if subject.held_out_positions is not None:
        yield Paragraph(
            tell("reproduction.recount" if review.evidence.lines is None else "scorecard.recount")
        )
    prints: list[list[Inline]] = [
        [source_name(each), Code(each.sha256)] for each in subject.sources if each.sha256
    ]
    prints += [[name, Code(digest)] for name, digest in provenance.fingerprints.items()]
    yield TableBlock(headers("file", "sha256"), prints, "lw", tell("reproduction.fingerprints"))
    versions = Joined([f"{name} {version}" for name, version in provenance.versions.items()])
    yield facts(
        [[tell("reproduction.software"), versions], [tell("reproduction.date"), provenance.day.isoformat()]]
    )


def limits(review: Review) -> Iterator[Block]:
    evidence, thresholds = review.evidence, review.settings.thresholds
    yield Bullets([tell(f"limits.{key}") for key in ("ranges", "selection", "causes")])
    if used := [profile for profile in evidence.profiles if profile.column.name in evidence.used]:
        yield _ranges(used, evidence)
    yield Paragraph(tell("limits.review"))
    triggers = [
        tell("limits.drift", watch=f"{thresholds.drift_watch:g}", high=f"{thresholds.drift_high:g}"),
        _performance_trigger(evidence),
        *(tell(f"limits.{key}") for key in ("rule", "new_values", "change")),
    ]
    yield Bullets(triggers)
    yield Paragraph(tell("limits.monitor"))


def _ranges(used: list[ColumnSummary], evidence: Evidence) -> TableBlock:
    tested = len(evidence.subject.parts) > 1
    rows = []
    for profile in used:
        column = profile.column
        policy = tell("limits.own_branch")
        if column.fill is not None:
            withheld = column.name in evidence.subject.identifiers
            policy = tell(
                "limits.filled", value=tell("data.withheld") if withheld else column.show(column.fill)
            )
        unknown = profile.held_missing
        if column.has_other:
            policy = tell("limits.other_apart", missing=policy)
            unknown += sum(
                each.share.hits for each in evidence.novel_values if each.column.name == column.name
            )
        later: list[Inline] = [profile.held_outside if column.is_ordered else NONE, unknown]
        rows.append([column.name, values_seen(profile, evidence), policy, *(later if tested else ())])
    header = headers("column", "seen", "gap_policy", *["outside", "unknown"] * tested)
    development = rows_of(evidence.development.name, len(evidence.development.dataset))
    return TableBlock(header, rows, "llw" + "rr" * tested, tell("limits.table", rows=development))


def _performance_trigger(evidence: Evidence) -> Inline:
    if HELD_OUT not in evidence.performance:
        return tell("limits.first_outcomes")
    scores = evidence.performance[HELD_OUT].model
    if isinstance(scores, ClassScores) and scores.roc and evidence.event is not None:
        return tell("limits.auc", low=decimal(scores.roc.auc_interval[0]))
    if isinstance(scores, ClassScores):
        return tell("limits.accuracy", low=percent(scores.accuracy.interval[0]))
    return tell("limits.error", high=amount(scores.rmse_interval[1]))
