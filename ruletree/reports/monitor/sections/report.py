"""The report from its sections, and its first page."""

from collections.abc import Iterator

from ruletree.document import Block, Code, Document, Heading, Inline, Joined, Paragraph, say
from ruletree.reports.audit.sections import checks
from ruletree.reports.audit.sections.logic import faults
from ruletree.reports.audit.sections.numbers import decimal
from ruletree.reports.audit.sections.phrases import rows_of, sentences, tell
from ruletree.reports.monitor.comparison import NEW
from ruletree.reports.monitor.evidence import MonitorEvidence, MonitorReview
from ruletree.reports.monitor.sections import columns, outcomes, rules, trend
from ruletree.version import __version__


def monitor_document(review: MonitorReview) -> Document:
    sections = {
        "summary": _summary,
        "trend": trend.trend,
        "rules": rules.hit_rates,
        "columns": columns.columns,
        "performance": outcomes.performance,
        "checks": _checks,
    }
    contents = {name: found for name, section in sections.items() if (found := list(section(review)))}
    blocks: list[Block] = []
    for number, (name, content) in enumerate(contents.items(), 1):
        blocks += [Heading(tell("numbered", number=number, title=say(f"monitor.section.{name}"))), *content]
    evidence = review.evidence
    sources = Joined([each.name or tell("data.in_memory") for each in evidence.sources])
    return Document(
        say("monitor.title", target=evidence.fitted.schema.target.name),
        blocks,
        tell("subtitle", source=sources, day=review.day.isoformat(), version=__version__),
    )


def digest(review: MonitorReview) -> list[Inline]:
    """The first page as lines for a terminal."""
    return [_opening(review.evidence), "", *checks.lines(review.checks)]


def _summary(review: MonitorReview) -> Iterator[Block]:
    yield Paragraph(_opening(review.evidence))
    yield from checks.callouts(review.checks)
    yield rules.answer_table(review.evidence)


def _opening(evidence: MonitorEvidence) -> Inline:
    found, baseline = evidence.overall, evidence.baseline
    assert baseline.answers is not None
    sizes = {
        "new": rows_of(NEW, found.answers.rows),
        "earlier": rows_of(baseline.name, baseline.answers.rows),
    }
    if evidence.sources[0].rows > found.answers.rows:
        sizes["new"] = rows_of(NEW, evidence.sources[0].rows)
    parts: list[Inline] = [say(f"monitor.compared_{baseline.name}", **sizes)]
    if found.score_shift is not None:
        parts.append(say("monitor.score_psi", psi=decimal(found.score_shift.psi)))
    parts.append(outcomes.in_short(evidence))
    if evidence.weight is not None:
        parts.append(tell("summary.weighted", column=evidence.weight))
    for source in evidence.sources:
        if source.sampled_rows < source.rows:
            parts.append(
                say("monitor.sampled", rows=rows_of(source.role, source.rows), sample=source.sampled_rows)
            )
    return sentences(*parts)


def _checks(review: MonitorReview) -> Iterator[Block]:
    evidence, truth = review.evidence, review.evidence.fitted.schema.measured_target
    yield Paragraph(say("monitor.fingerprint", sha256=Code(evidence.fingerprint)))
    yield from checks.checklist(review.checks, review.settings.thresholds, truth, evidence.parts)
    if evidence.logic.check is not None:
        yield from faults(evidence.logic.check)
