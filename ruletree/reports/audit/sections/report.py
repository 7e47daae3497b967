"""The report from its sections, in order."""

from collections.abc import Callable, Iterator

from ruletree.document import Block, Document, Heading, Joined
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections import closing, data, groups, method, performance, risks, rules, summary
from ruletree.reports.audit.sections.phrases import not_assessed, tell
from ruletree.version import __version__

Section = Callable[[Review], Iterator[Block]]


def _derivation(review: Review) -> Iterator[Block]:
    subject = review.evidence.subject
    if subject.trace is None:
        yield not_assessed("no_derivation")
        return
    from ruletree.reports.derivation.top_splits import top_splits

    yield from top_splits(subject.trace)


SECTIONS: dict[str, Section] = {
    "summary": summary.summary,
    "ownership": summary.ownership,
    "data": data.data,
    "method": method.method,
    "rules": rules.rules,
    "performance": performance.performance,
    "calibration": performance.calibration,
    "stability": risks.stability,
    "leakage": risks.leakage,
    "groups": groups.groups,
    "reasons": closing.reasons,
    "implementation": closing.implementation,
    "reproduction": closing.reproduction,
    "limits": closing.limits,
}
APPENDICES: dict[str, Section] = {"rule_appendix": rules.rule_appendix, "derivation": _derivation}


def audit_document(review: Review) -> Document:
    blocks: list[Block] = []
    for number, (name, section) in enumerate(SECTIONS.items(), 1):
        blocks += [Heading(tell("numbered", number=number, title=tell(f"section.{name}"))), *section(review)]
    for letter, (name, section) in zip("AB", APPENDICES.items(), strict=True):
        title = tell("appendix", letter=letter, title=tell(f"section.{name}"))
        blocks += [Heading(title, new_page=letter == "A"), *section(review)]
    subject = review.evidence.subject
    sources = Joined([data.source_name(source) for source in subject.sources])
    return Document(
        review.settings.ownership.title or tell("title", target=subject.fitted.schema.target.name),
        blocks,
        tell("subtitle", source=sources, day=review.provenance.day.isoformat(), version=__version__),
    )
