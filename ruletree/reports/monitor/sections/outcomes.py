"""Performance on the new rows whose outcome is known."""

from collections.abc import Iterator

from ruletree.document import Block, Inline, Paragraph, TableBlock, say
from ruletree.reports.audit.sections.calibration import calibration_table, observed_over_expected
from ruletree.reports.audit.sections.key_figures import figure_names, figure_text
from ruletree.reports.audit.sections.numbers import amount, decimal
from ruletree.reports.audit.sections.phrases import headers, rows_of, sentences, tell
from ruletree.reports.monitor.comparison import NEW, event_of
from ruletree.reports.monitor.evidence import MonitorEvidence, MonitorReview
from ruletree.reports.statistics.metrics import NumberScores, Scores
from ruletree.text import percent


def main_figure(scores: Scores, event: int | None) -> tuple[Inline, str]:
    """The name and the value of the one figure that a trend follows."""
    if isinstance(scores, NumberScores):
        return tell("figure.rmse"), amount(scores.rmse)
    if event is None:
        return tell("figure.accuracy"), percent(scores.fit)
    return tell("figure.auc"), decimal(scores.roc.auc if scores.roc else float("nan"))


def in_short(evidence: MonitorEvidence) -> Inline:
    outcomes, name = evidence.overall.outcomes, evidence.fitted.schema.measured_target.name
    if outcomes is None:
        return say("monitor.no_outcomes", column=name)
    known = say("monitor.known", column=name, count=outcomes.stats.rows)
    if outcomes.performance is None:
        return known
    figure, value = main_figure(outcomes.performance.model, event_of(evidence.fitted))
    return sentences(known, say("monitor.figure", figure=figure, value=value))


def performance(review: MonitorReview) -> Iterator[Block]:
    evidence, outcomes = review.evidence, review.evidence.overall.outcomes
    if outcomes is None or outcomes.performance is None:
        return
    is_observed, scores = evidence.fitted.schema.observed is not None, outcomes.performance.model
    notes = [
        in_short(evidence),
        say("monitor.immature") if outcomes.stats.rows < evidence.overall.answers.rows else None,
        tell("rules.by_event_rates") if is_observed else None,
        observed_over_expected(outcomes.calibration) if outcomes.calibration else None,
    ]
    yield Paragraph(sentences(*notes))
    parts = {evidence.baseline.name: evidence.earlier_scores} if evidence.earlier_scores else {}
    parts[NEW] = scores
    event = event_of(evidence.fitted)
    rows = [
        [tell(f"figure.{name}"), *(figure_text(name, each, event) for each in parts.values())]
        for name in figure_names(scores, event, not is_observed)
    ]
    yield TableBlock(headers("figure", *parts), rows, "l" + "r" * len(parts), say("monitor.performance"))
    if outcomes.calibration is not None:
        yield calibration_table(outcomes.calibration, rows_of(NEW, outcomes.stats.rows))
