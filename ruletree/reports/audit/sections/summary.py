"""The first page, and what only the model's owner can say."""

from collections import Counter
from collections.abc import Iterator

from ruletree.document import Blank, Block, Callout, Contents, Inline, Joined, Paragraph
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.holdout import HELD_OUT, HoldoutKind
from ruletree.reports.audit.metrics import ClassScores, NumberScores
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections import findings
from ruletree.reports.audit.sections.phrases import (
    amount,
    decimal,
    facts,
    label,
    listed,
    percent,
    rows_of,
    sentences,
    tell,
)
from ruletree.reports.audit.sections.rules import at_a_glance, fidelity
from ruletree.reports.audit.verdicts import worst_first

_OWNERSHIP = ("purpose", "population", "excluded_uses", "owner", "reviewer", "decision", "next_review")


def summary(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    yield Paragraph(what_it_does(evidence))
    yield from at_a_glance(evidence)
    yield Paragraph(sentences(how_well(evidence), _fidelity(evidence)))
    yield Paragraph(sentences(export_verdict(evidence), tell("summary.disclaimer")))
    found = worst_first(review.checks)
    verdict = sentences(_tally(review), _unchecked(review))
    yield Paragraph(verdict) if found else Callout(verdict)
    yield from (findings.callout(code, finding, evidence) for code, finding in found)
    yield findings.checklist(review.checks, review.settings.thresholds, evidence)
    yield Contents()


def digest(review: Review) -> list[Inline]:
    """The first page as lines for a terminal."""
    evidence = review.evidence
    lines = [
        what_it_does(evidence),
        how_well(evidence),
        _fidelity(evidence),
        export_verdict(evidence),
        "",
        _tally(review),
    ]
    for code, finding in worst_first(review.checks):
        severity, message = tell(f"severity.{finding.severity}"), findings.message(finding, evidence)
        lines.append(tell("finding.line", severity=severity, title=tell(f"check.{code}"), message=message))
    if skipped := _skipped(review):
        lines.append(tell("summary.skipped", checks=Joined([tell(f"check.{code}") for code in skipped])))
    return [line for line in lines if line is not None]


def _tally(review: Review) -> Inline:
    counts = Counter(finding.severity for _, finding in worst_first(review.checks))
    each = [
        tell("summary.so_many", count=count, severity=tell(f"level.{level}"))
        for level, count in counts.items()
    ]
    return (
        tell("summary.found", count=counts.total(), tally=Joined(each))
        if counts
        else tell("summary.none_found")
    )


def _skipped(review: Review) -> list[str]:
    return [check.code for check in review.checks if check.not_assessed and not check.findings]


def _unchecked(review: Review) -> Inline | None:
    count = len(_skipped(review))
    return tell("summary.unchecked", count=count, checks=len(review.checks)) if count else None


def what_it_does(evidence: Evidence) -> Inline:
    predictor, target = evidence.subject.fitted.predictor, evidence.subject.fitted.schema.target
    if not predictor.has_rules:
        size = tell("summary.trees", count=len(predictor.trees))
    else:
        size = tell("summary.rules", count=len(predictor.rule_labels))
    answers = tell("summary.a_number")
    if target.classes:
        answers = tell(
            "summary.classes", count=len(target.classes), classes=listed(map(label, target.classes), 4)
        )
    inputs = tell("summary.no_inputs")
    if evidence.used:
        inputs = tell(
            "summary.inputs", count=len(evidence.used), columns=listed(evidence.importance.losses, 6)
        )
    positive = None
    if evidence.positive is not None:
        key = "summary.positive" if "positive" in evidence.named else "summary.positive_assumed"
        positive = tell(key, label=label(target.classes[evidence.positive]))
    return sentences(
        tell("summary.predicts", target=target.name, answers=answers, size=size),
        inputs,
        positive,
        _never_predicted(evidence),
    )


def _never_predicted(evidence: Evidence) -> Inline | None:
    predictor, classes = evidence.subject.fitted.predictor, evidence.subject.fitted.schema.target.classes
    if not predictor.has_rules or not evidence.used:
        return None
    answered = set(predictor.rule_labels.tolist())
    never = [label(name) for index, name in enumerate(classes) if index not in answered]
    return tell("summary.never", classes=listed(never, 6)) if never else None


def how_well(evidence: Evidence) -> Inline:
    part = evidence.judged.name
    found = evidence.performance[part]
    model, baseline, one_split = found.model, found.baseline, found.one_split
    rows = rows_of(part, model.rows)
    can_compare = len(evidence.subject.parts) > 1 and len(evidence.used) > 1
    needless = tell("summary.one_split_suffices") if can_compare else None
    if isinstance(model, ClassScores):
        assert isinstance(baseline, ClassScores) and isinstance(one_split, ClassScores)
        low, high = map(percent, model.accuracy.interval)
        commonest = evidence.subject.fitted.schema.target.classes[
            int(baseline.confusion.sum(axis=0).argmax())
        ]
        texts = {
            "model": percent(model.fit),
            "baseline": percent(baseline.fit),
            "one_split": percent(one_split.fit),
        }
        result: Inline = tell(
            "summary.accuracy", rows=rows, low=low, high=high, commonest=label(commonest), **texts
        )
        result = sentences(
            result, needless if one_split.fit >= model.fit else None, _positive_class(model, evidence)
        )
    else:
        assert isinstance(baseline, NumberScores) and isinstance(one_split, NumberScores)
        texts = {
            "model": amount(model.rmse),
            "baseline": amount(baseline.rmse),
            "one_split": amount(one_split.rmse),
        }
        result = tell("summary.error", rows=rows, mae=amount(model.mae), r2=decimal(model.r2), **texts)
        result = sentences(result, needless if one_split.rmse <= model.rmse else None)
    if (
        part == HELD_OUT
        and evidence.subject.split is not HoldoutKind.RANDOM
        and (left := evidence.subject.sources[-1].unusable_rows)
    ):
        result = sentences(result, tell("summary.uncounted", count=left))
    if evidence.subject.split is HoldoutKind.UNCONFIRMED:
        return sentences(result, tell("summary.unconfirmed"))
    return sentences(
        result, tell(f"summary.{evidence.subject.split}" if part == HELD_OUT else "summary.optimistic")
    )


def _positive_class(scores: ClassScores, evidence: Evidence) -> Inline | None:
    if evidence.positive is None or scores.roc is None:
        return None
    name = label(evidence.subject.fitted.schema.target.classes[evidence.positive])
    precision, auc = scores.precision(evidence.positive), decimal(scores.roc.auc)
    if not precision.rows:
        return tell("summary.never_positive", label=name, auc=auc)
    recall = percent(scores.recall(evidence.positive).value)
    return tell("summary.finds", label=name, recall=recall, precision=percent(precision.value), auc=auc)


def _fidelity(evidence: Evidence) -> Inline | None:
    return fidelity(evidence) if evidence.subject.is_imitated else None


def export_verdict(evidence: Evidence) -> Inline:
    ran = [export for export in evidence.exports if not export.not_run]
    if any(export.mismatches for export in ran):
        return tell("summary.exports_differ")
    if len(ran) < len(evidence.exports):
        return tell(
            "summary.exports_unrun", files=listed(each.file for each in evidence.exports if each.not_run)
        )
    return tell("summary.exports_agree", count=min(export.rows for export in ran))


def ownership(review: Review) -> Iterator[Block]:
    given = [getattr(review.settings.ownership, name) for name in _OWNERSHIP]
    yield Paragraph(tell("ownership.complete" if all(given) else "ownership.blanks"))
    yield facts(
        [[tell(f"ownership.{name}"), text or Blank()] for name, text in zip(_OWNERSHIP, given, strict=True)]
    )
