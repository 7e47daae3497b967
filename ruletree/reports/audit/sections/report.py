"""The report from its sections, in order."""

from collections.abc import Callable, Iterator
from string import ascii_uppercase

from ruletree.document import Block, Document, Heading, Joined, Message
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections import (
    calibration,
    closing,
    data,
    groups,
    information,
    leakage,
    method,
    performance,
    reasons,
    rules,
    stability,
    summary,
)
from ruletree.reports.audit.sections.phrases import tell
from ruletree.version import __version__

Section = Callable[[Review], Iterator[Block]]


def _derivation(review: Review) -> Iterator[Block]:
    subject = review.evidence.subject
    if subject.trace is None:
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
    "calibration": calibration.calibration,
    "stability": stability.stability,
    "leakage": leakage.leakage,
    "groups": groups.groups,
    "reasons": reasons.reasons,
    "implementation": closing.implementation,
    "reproduction": closing.reproduction,
    "limits": closing.limits,
}
APPENDICES: dict[str, Section] = {
    "rule_appendix": rules.rule_appendix,
    "event_rates": information.event_rates,
    "derivation": _derivation,
}
_CARD_TITLES = {"rules": "scorecard.title", "rule_appendix": "scorecard.appendix"}


def audit_document(review: Review) -> Document:
    def title(name: str) -> Message:
        return tell(
            _CARD_TITLES[name] if review.evidence.lines and name in _CARD_TITLES else f"section.{name}"
        )

    blocks: list[Block] = []
    for number, (name, section) in enumerate(SECTIONS.items(), 1):
        blocks += [Heading(tell("numbered", number=number, title=title(name))), *section(review)]
    appendices = {name: content for name, section in APPENDICES.items() if (content := list(section(review)))}
    for letter, (name, content) in zip(ascii_uppercase, appendices.items(), strict=False):
        blocks += [Heading(tell("appendix", letter=letter, title=title(name))), *content]
    subject = review.evidence.subject
    sources = Joined([data.source_name(source) for source in subject.sources])
    return Document(
        review.settings.ownership.title or tell("title", target=subject.fitted.schema.target.name),
        blocks,
        tell("subtitle", source=sources, day=review.provenance.day.isoformat(), version=__version__),
    )
