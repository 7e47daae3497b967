"""What the model answered, and each rule's hit rate against its baseline."""

from collections.abc import Callable, Iterator, Sequence
from math import nan

import numpy as np

from ruletree.document import Block, Conjunction, Inline, Paragraph, Strong, TableBlock, say
from ruletree.model.fitted import Fitted
from ruletree.render.charts.spec import Axis, Bars, RowChart, chart_figure
from ruletree.reports.audit.sections.numbers import amount
from ruletree.reports.audit.sections.phrases import headers, label, rule_answer, rule_test, sentences, tell
from ruletree.reports.monitor.comparison import NEW
from ruletree.reports.monitor.evidence import MonitorEvidence, MonitorReview
from ruletree.reports.monitor.findings import changed_rules
from ruletree.reports.monitor.rule_outcomes import outcome_by_rule
from ruletree.reports.statistics.differences import ShareChange
from ruletree.text import percent

_MOST_RULES, _MOST_CLASSES = 20, 8


def score_text(fitted: Fitted) -> Callable[[float], str]:
    return amount if fitted.schema.target.is_regression else percent


def watched_classes(evidence: MonitorEvidence, most: int) -> list[int]:
    """The answers whose shares are followed: the positive one of two, or else the commonest."""
    target, shares = evidence.fitted.schema.target, evidence.overall.answers.classes
    if len(target.classes) == 2 and target.positive is not None:
        return [target.positive]
    return [] if shares is None else sorted(np.argsort(-shares, kind="stable")[:most].tolist())


def answered(evidence: MonitorEvidence, position: int) -> Inline:
    schema = evidence.fitted.schema
    if schema.observed is None and position == schema.target.positive:
        return tell("figure.flagged")
    return say("monitor.answered", label=label(schema.target.classes[position]))


def answer_table(evidence: MonitorEvidence) -> TableBlock:
    assert evidence.baseline.answers is not None
    both = evidence.baseline.answers, evidence.overall.answers
    rows: list[list[Inline]] = [[tell("figure.rows"), *(each.rows for each in both)]]
    for at in watched_classes(evidence, _MOST_CLASSES):
        shares = (nan if each.classes is None else each.classes[at] for each in both)
        rows.append([answered(evidence, at), *map(percent, shares)])
    if not np.isnan(both[1].mean_score):
        rows.append(
            [tell("figure.mean_score"), *(score_text(evidence.fitted)(each.mean_score) for each in both)]
        )
    return TableBlock(headers("figure", *evidence.parts), rows, "lrr", say("monitor.answers"))


def shown_rules(review: MonitorReview, most: int) -> list[int]:
    """The positions of the rules that changed, and then of the largest, in their own order."""
    found = review.evidence.overall
    changed, shares = set(changed_rules(found, review.settings.thresholds)), found.hit_changes
    order = sorted(
        range(len(shares)), key=lambda at: (at + 1 not in changed, -max(shares[at].before, shares[at].after))
    )
    return sorted(order[:most])


def rule_name(fitted: Fitted, position: int) -> Inline:
    if fitted.card is not None:
        return say("monitor.line", id=str(position + 1))
    return tell("rules.named", rule=str(position + 1), answer=rule_answer(fitted.ruled, position))


def hit_rates(review: MonitorReview) -> Iterator[Block]:
    evidence, shares = review.evidence, review.evidence.overall.hit_changes
    if len(shares) < 2:
        return
    fitted, shown = evidence.fitted, shown_rules(review, _MOST_RULES)
    changed = changed_rules(evidence.overall, review.settings.thresholds)
    more = (
        say("monitor.some_rules", shown=len(shown), count=len(shares)) if len(shown) < len(shares) else None
    )
    yield Paragraph(sentences(say("monitor.hits" if fitted.card is None else "monitor.card_hits"), more))
    now = {at: percent(shares[at].after) for at in shown}
    figures: list[tuple[Inline, list[Inline]]] = [
        (_header(evidence.baseline.name, "hit_rate"), [percent(shares[at].before) for at in shown]),
        (_header(NEW, "hit_rate"), [Strong(now[at]) if at + 1 in changed else now[at] for at in shown]),
    ]
    for part, counted in zip(
        evidence.parts, (evidence.baseline.outcomes, evidence.overall.outcomes), strict=True
    ):
        if counted and evidence.overall.outcomes and fitted.card is None:
            measure, values = outcome_by_rule(fitted, counted.stats)
            show = amount if measure == "mean" else percent
            figures.append((_header(part, measure), [show(values[at]) for at in shown]))
    rows = [
        [*_statement(fitted, at), *(cells[line] for _, cells in figures)] for line, at in enumerate(shown)
    ]
    first = (
        headers("rule", "if", "then") if fitted.card is None else ["", *headers("if"), say("monitor.points")]
    )
    header = [*first, *(name for name, _ in figures)]
    yield TableBlock(header, rows, "rwl" + "r" * len(figures), say("monitor.hit_table"), sortable=True)
    names = [rule_name(fitted, at) for at in shown]
    chart = before_and_after(evidence, names, [shares[at] for at in shown], say("monitor.hit_rate"))
    yield chart_figure("hit-rates", chart, say("monitor.hit_chart"))


def before_and_after(
    evidence: MonitorEvidence, names: Sequence[Inline], shares: Sequence[ShareChange], axis: Inline
) -> RowChart:
    after = Bars([each.after for each in shares], tell("column.new"))
    before = Bars([each.before for each in shares], tell(f"column.{evidence.baseline.name}"), muted=True)
    return RowChart(names, [after, before], Axis(axis, percent=True))


def _header(part: str, measure: str) -> Inline:
    return say(f"monitor.of_part.{measure}", part=tell(f"column.{part}"))


def _statement(fitted: Fitted, position: int) -> list[Inline]:
    if fitted.card is not None:
        conditions, points = fitted.card.lines[position]
        shown = ", ".join(f"{each:+}" for each in points)
        return [str(position + 1), Conjunction(conditions, stacked=True), shown]
    return [str(position + 1), rule_test(fitted.ruled, position), rule_answer(fitted.ruled, position)]
