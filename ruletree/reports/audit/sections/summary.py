"""The first page, and what only the model's owner can say."""

from collections.abc import Iterator
from math import nan
from typing import cast

from ruletree.document import Blank, Block, Contents, Inline, Paragraph
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.performance import Performance
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING, HoldoutKind
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections import checks
from ruletree.reports.audit.sections.key_figures import key_figures
from ruletree.reports.audit.sections.logic import by_answer
from ruletree.reports.audit.sections.numbers import amount, decimal
from ruletree.reports.audit.sections.phrases import facts, label, listed, rows_of, sentences, tell
from ruletree.reports.audit.sections.rules import at_a_glance, fidelity, simplification_cost
from ruletree.reports.statistics.metrics import ClassScores, NumberScores
from ruletree.text import percent

_NOTABLE_AUC = 0.001
_OWNERSHIP = ("purpose", "population", "excluded_uses", "owner", "reviewer", "decision", "next_review")


def summary(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    yield Paragraph(what_it_does(evidence))
    yield Paragraph(sentences(how_well(evidence), _weighting(evidence)))
    shift = None if evidence.subject.split is HoldoutKind.RANDOM else evidence.score_shift
    caption, has_labels = tell("summary.key_figures"), evidence.subject.decisions is None
    yield from by_answer(evidence)
    yield key_figures(evidence.performance, evidence.event, shift, caption, has_labels)
    yield from checks.callouts(review.checks)
    yield Paragraph(
        sentences(export_verdict(evidence), _simplification(evidence), tell("summary.disclaimer"))
    )
    yield from at_a_glance(evidence)
    truth = evidence.subject.fitted.schema.target
    yield from checks.checklist(review.checks, review.settings.thresholds, truth, (TRAINING, HELD_OUT))
    yield Contents()


def digest(review: Review) -> list[Inline]:
    """The first page as lines for a terminal."""
    evidence = review.evidence
    lines = [
        what_it_does(evidence),
        how_well(evidence),
        _weighting(evidence),
        _simplification(evidence),
        export_verdict(evidence),
        "",
        *checks.lines(review.checks),
    ]
    return [line for line in lines if line is not None]


def what_it_does(evidence: Evidence) -> Inline:
    predictor, target = evidence.subject.deployed.predictor, evidence.subject.deployed.schema.target
    truth = evidence.subject.fitted.schema.target
    if evidence.lines is not None:
        size = tell("scorecard.size", count=predictor.size.rules)
    elif not predictor.has_rules:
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
        positive = tell(key, label=label(truth.classes[evidence.positive]))
    if evidence.subject.decisions is not None:
        decides = tell(
            "summary.decides", answers=listed(map(label, target.classes), 6), size=size, target=truth.name
        )
        return sentences(decides, inputs, positive, tell("rules.by_event_rates"))
    return sentences(
        tell("summary.predicts", target=target.name, answers=answers, size=size),
        inputs,
        positive,
        _cutoff(evidence),
        _never_predicted(evidence),
    )


def _cutoff(evidence: Evidence) -> Inline | None:
    if evidence.event is None:
        return None
    cutoff = evidence.subject.fitted.schema.target.cutoff
    return tell("summary.no_cutoff") if cutoff is None else tell("summary.cutoff", cutoff=f"{cutoff:.4g}")


def _weighting(evidence: Evidence) -> Inline | None:
    subject = evidence.subject
    weighted = [part.name for part in subject.parts if part.dataset.weights is not None]
    if not weighted:
        return tell("summary.weights_absent") if subject.fitted.metadata.options.get("weight") else None
    key = "summary.weighted" if len(weighted) == len(subject.parts) else "summary.weighted_training"
    return tell(key, column=subject.parts[0].dataset.weight_column or "")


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
    rows = rows_of(part, found.model.rows)
    if isinstance(found.model, NumberScores):
        result = _error(found, evidence, rows)
    elif found.model.roc and evidence.event is not None:
        result = _ranking(found, evidence, rows)
    else:
        result = _accuracy(found, evidence, rows)
    return sentences(result, *_about_the_rows(evidence))


def _about_the_rows(evidence: Evidence) -> Iterator[Inline]:
    subject, is_tested = evidence.subject, evidence.judged.name == HELD_OUT
    if is_tested and subject.split is not HoldoutKind.RANDOM and (left := subject.sources[-1].unusable_rows):
        yield tell("summary.uncounted", count=left)
    if subject.time_split is not None and subject.split is not HoldoutKind.UNCONFIRMED:
        yield tell("summary.latest", column=subject.time_split.column, last=subject.time_split.last_training)
    else:
        yield tell(f"summary.{subject.split}" if is_tested else "summary.optimistic")


def _one_split_suffices(found: Performance, evidence: Evidence, is_as_good: bool) -> Inline | None:
    """Only if the split was not fitted to these rows, and the model is more than such a split."""
    if (
        not is_as_good
        or found.split_column is None
        or len(evidence.subject.parts) < 2
        or len(evidence.used) < 2
    ):
        return None
    return tell("summary.one_split_suffices", column=found.split_column)


def _error(found: Performance, evidence: Evidence, rows: Inline) -> Inline:
    model, baseline, split = (
        cast(NumberScores, each) for each in (found.model, found.baseline, found.one_split)
    )
    texts = {"model": amount(model.rmse), "baseline": amount(baseline.rmse), "one_split": amount(split.rmse)}
    return sentences(
        tell("summary.error", rows=rows, mae=amount(model.mae), r2=decimal(model.r2), **texts),
        _one_split_suffices(found, evidence, split.rmse <= model.rmse),
    )


def _accuracy(found: Performance, evidence: Evidence, rows: Inline) -> Inline:
    model, baseline, split = (
        cast(ClassScores, each) for each in (found.model, found.baseline, found.one_split)
    )
    low, high = map(percent, model.accuracy.interval)
    commonest = evidence.subject.fitted.schema.target.classes[int(baseline.confusion.sum(axis=0).argmax())]
    texts = {"model": percent(model.fit), "baseline": percent(baseline.fit), "one_split": percent(split.fit)}
    return sentences(
        tell("summary.accuracy", rows=rows, low=low, high=high, commonest=label(commonest), **texts),
        _one_split_suffices(found, evidence, split.fit >= model.fit),
        _positive_class(model, evidence),
    )


def _ranking(found: Performance, evidence: Evidence, rows: Inline) -> Inline:
    event, scores, split = evidence.event, cast(ClassScores, found.model), cast(ClassScores, found.one_split)
    assert event is not None and scores.roc is not None
    auc, (low, high) = scores.roc.auc, map(decimal, scores.roc.auc_interval)
    split_auc = split.roc.auc if split.roc else nan
    shares = {
        name: percent(getattr(scores, name)(event).value)
        for name in ("predicted", "actual", "precision", "recall")
    }
    flags = tell("summary.flags" if scores.predicted(event).hits else "summary.flags_none", **shares)
    return sentences(
        tell("summary.ranks", rows=rows, auc=decimal(auc), low=low, high=high, one_split=decimal(split_auc)),
        _one_split_suffices(found, evidence, split_auc >= auc),
        tell("summary.own_rates") if evidence.subject.scores_are_of_test else None,
        flags if evidence.subject.decisions is None else None,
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


def _simplification(evidence: Evidence) -> Inline | None:
    if evidence.subject.has_surrogate:
        return fidelity(evidence)
    cost = evidence.simplification_cost
    return (
        simplification_cost(evidence) if cost and cost.auc_before - cost.auc_after >= _NOTABLE_AUC else None
    )


def export_verdict(evidence: Evidence) -> Inline:
    ran = [export for export in evidence.exports if not export.not_run]
    if any(export.mismatches > export.unread for export in ran):
        return tell("summary.exports_differ")
    if any(export.unread for export in ran):
        return tell("summary.exports_stop")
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
