"""The tree, and every rule with its figures on training and held-out rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from ruletree.document import Block, Figure, Inline, Paragraph, Strong, TableBlock
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.render.diagrams.images import diagram_figure
from ruletree.render.rules.notes import order_note
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.findings.rules import failing_rules
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.lines import by_hand, fits_the_first_page, interval_chart
from ruletree.reports.audit.sections.logic import logic
from ruletree.reports.audit.sections.numbers import NONE, amount, decimal, with_interval
from ruletree.reports.audit.sections.phrases import (
    headers,
    part_name,
    rows_of,
    rule_answer,
    rule_test,
    sentences,
    tell,
)
from ruletree.reports.audit.sections.scorecard import card_at_a_glance, card_section
from ruletree.reports.statistics.metrics import Estimate, class_shares, estimates
from ruletree.reports.statistics.shares import CellTotals, Share
from ruletree.text import percent

MOST_IN_SECTION = 30
_WHEN_MORE = 15
MOST_IN_APPENDIX = 500
_LONGEST_CHAIN = 6  # conditions; a longer one fills a page to repeat the table


def rules(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    if evidence.lines is not None:
        yield from card_section(evidence, evidence.lines)
        return
    predictor = evidence.subject.shown.ruled
    count = len(predictor.rule_labels)
    variant = "_number" if evidence.is_regression else "" if evidence.event is None else "_score"
    legend = tell("rules.figures_observed" if evidence.subject.decisions else f"rules.figures{variant}")
    yield Paragraph(sentences(Strong(order_note(predictor)) if count > 1 else tell("rules.single"), legend))
    if evidence.fidelity:
        surrogate = tell("rules.surrogate") if evidence.subject.has_surrogate else None
        yield Paragraph(sentences(fidelity(evidence), surrogate))
    shown = largest(evidence, MOST_IN_SECTION if count <= MOST_IN_SECTION else _WHEN_MORE)
    if len(shown) < count:
        judged_stats = evidence.rule_stats[evidence.judged.name]
        share = percent(CellTotals.of(judged_stats).share(shown).value)
        rows = rows_of(evidence.judged.name, judged_stats.rows)
        largest_only = tell("rules.largest", shown=len(shown), count=count, share=share, rows=rows)
        yield Paragraph(
            sentences(largest_only, tell("rules.earlier") if isinstance(predictor, RuleList) else None)
        )
    yield _rule_table(review, shown)
    yield _interval_chart(evidence, shown)
    kind = _drawn_kind(evidence)
    if kind != "list" or predictor.size.conditions <= _LONGEST_CHAIN:
        yield diagram_figure("tree", evidence.drawn, tell(f"rules.diagram_{kind}"), numbered=kind != "source")
    yield from logic(evidence, shown)


def rule_appendix(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    if evidence.lines is not None:
        yield from by_hand(evidence, evidence.lines.card.columns, tell("scorecard.by_hand"))
        return
    count, shown = len(evidence.subject.rules.ruled.rule_labels), largest(evidence, MOST_IN_APPENDIX)
    key = (
        "rules.appendix_number" if evidence.is_regression or evidence.subject.decisions else "rules.appendix"
    )
    cut = tell("rules.cut", shown=len(shown), count=count) if len(shown) < count else None
    yield Paragraph(sentences(tell(key), cut))
    if count > MOST_IN_SECTION:
        yield _rule_table(review, shown)
    for part in evidence.rule_stats:
        yield _figure_table(evidence, part, shown)
    yield from by_hand(evidence, evidence.subject.rules.ruled.used_fields, tell("rules.by_hand"))


def _drawn_kind(evidence: Evidence) -> str:
    if not isinstance(evidence.drawn.predictor, Tree):
        return "list"
    return "tree" if isinstance(evidence.subject.shown.predictor, Tree) else "source"


def fidelity(evidence: Evidence) -> Inline:
    found, subject = evidence.fidelity, evidence.subject
    assert found is not None
    key, cost = "rules.fidelity" if subject.has_surrogate else "rules.agreement", evidence.simplification_cost
    agreement = tell(
        f"{key}_number" if evidence.is_regression else key,
        count=len(subject.rules.ruled.rule_labels),
        value=decimal(found.value) if evidence.is_regression else percent(found.value),
        rows=rows_of(found.part, found.rows),
        seen=tell("rules.unseen" if found.unseen else "rules.seen"),
    )
    if cost is None or not subject.has_surrogate:
        return agreement
    figures = {"before": cost.auc_before, "after": cost.auc_after, "r2": found.score_r2 or 0.0}
    return sentences(
        agreement,
        None if found.cutoff is None else tell("rules.imitation_cutoff", cutoff=f"{found.cutoff:.4g}"),
        tell("rules.imitation_auc", **{name: decimal(value) for name, value in figures.items()}),
    )


def simplification_cost(evidence: Evidence) -> Inline | None:
    if (cost := evidence.simplification_cost) is None:
        return None
    lost = round(cost.auc_before - cost.auc_after, 3)
    return tell(
        "rules.auc_lost" if lost > 0 else "rules.auc_kept",
        part=part_name(cost.part),
        lost=decimal(lost),
        before=decimal(cost.auc_before),
        after=decimal(cost.auc_after),
    )


def largest(evidence: Evidence, most: int) -> list[int]:
    """The positions of the rules that decide the most rows, and of a default rule, in their own order."""
    covered = sum(stats.counts.sum(axis=1) for stats in evidence.rule_stats.values())
    order = np.asarray(covered, np.float64)
    if isinstance(evidence.subject.rules.predictor, RuleList):
        order[-1] = np.inf
    return sorted(np.argsort(-order, kind="stable")[:most].tolist())


def answer(evidence: Evidence, position: int) -> str:
    return rule_answer(evidence.subject.shown.ruled, position)


def _statement(evidence: Evidence, position: int) -> list[Inline]:
    return [str(position + 1), rule_test(evidence.subject.shown.ruled, position), answer(evidence, position)]


def at_a_glance(evidence: Evidence) -> Iterator[Block]:
    """The rules, for the first page."""
    if evidence.lines is not None:
        yield from card_at_a_glance(evidence.lines)
        return
    predictor, part = evidence.subject.rules.ruled, evidence.judged.name
    count = len(predictor.rule_labels)
    if evidence.subject.has_surrogate or count < 2 or not fits_the_first_page(predictor.rule_conditions):
        return
    covered, found = evidence.rule_stats[part].counts.sum(axis=1).tolist(), _estimates(evidence, part)
    show, measure = amount if evidence.is_regression else percent, _measure(evidence)
    rows = [
        [*_statement(evidence, at), *_score(evidence, at), covered[at], show(found[at].value)]
        for at in range(count)
    ]
    first = "if_first" if isinstance(predictor, RuleList) else "if"
    keys = [*["score"] * len(_score(evidence, 0)), f"{part}_rows", measure]
    yield TableBlock(headers("rule", first, "then", *keys), rows, "rwl" + "r" * len(keys))


def _score(evidence: Evidence, position: int) -> list[Inline]:
    """A cell with the score that the rule returns, if it returns one."""
    values = evidence.subject.rules.ruled.rule_values
    return (
        []
        if evidence.event is None or evidence.subject.decisions
        else [percent(values.item(position, evidence.event))]
    )


def _measure(evidence: Evidence) -> str:
    """What a rule is judged by."""
    return "mean" if evidence.is_regression else "precision" if evidence.event is None else "event_rate"


def _shares(evidence: Evidence, part: str) -> list[Share]:
    return class_shares(evidence.rule_stats[part], evidence.counted_classes)


def _estimates(evidence: Evidence, part: str) -> list[Estimate]:
    """Each rule's `_measure`."""
    return estimates(evidence.rule_stats[part], evidence.counted_classes)


def _estimate_texts(evidence: Evidence, part: str) -> list[str]:
    if not evidence.is_regression:
        return [with_interval(share) for share in _shares(evidence, part)]
    return [
        amount(mean) + ("" if np.isnan(low) else f" ± {amount(high - mean, like=mean)}")
        for mean, low, high in _estimates(evidence, part)
    ]


def _rule_table(review: Review, shown: Sequence[int]) -> TableBlock:
    """To leave room for the conditions, only the last part has its intervals here."""
    evidence = review.evidence
    if evidence.event is not None:
        return _score_table(review, shown)
    predictor, parts = evidence.subject.rules.ruled, evidence.rule_stats
    covered = {part: stats.counts.sum(axis=1).tolist() for part, stats in parts.items()}
    show, measure = (amount, "mean") if evidence.is_regression else (percent, "precision")
    texts: dict[str, Sequence[Inline]] = {
        part: [show(each.value) for each in _estimates(evidence, part)] for part in parts
    }
    texts[evidence.judged.name] = (
        _with_warnings(review) if HELD_OUT in parts else _estimate_texts(evidence, TRAINING)
    )
    rows = []
    for position in shown:
        cells = [cell for part in parts for cell in (covered[part][position], texts[part][position])]
        rows.append([*_statement(evidence, position), *cells])
    keys = [key for part in parts for key in (f"{part}_rows", f"{part}_{measure}")]
    caption = tell(f"rules.table_{measure}", target=predictor.schema.target.name, rows=_all_rows(evidence))
    align = "rwl" + "rr" * (len(parts) - 1) + "rw"
    return TableBlock(headers("rule", "if", "then", *keys), rows, align, caption, sortable=True)


def _score_table(review: Review, shown: Sequence[int]) -> TableBlock:
    """Of two classes: the score that each rule returns, beside one event rate and its lift."""
    evidence, part = review.evidence, review.evidence.judged.name
    predictor, parts, rates = evidence.subject.rules.ruled, evidence.rule_stats, _shares(evidence, part)
    overall = CellTotals.of(parts[part]).share(np.s_[:, evidence.event]).value
    texts = _with_warnings(review) if part == HELD_OUT else _estimate_texts(evidence, part)
    rows = [
        [
            *_statement(evidence, at),
            *(int(stats.counts[at].sum()) for stats in parts.values()),
            *(*_score(evidence, at), texts[at]),
            decimal(rates[at].value / overall, 2) if overall else NONE,
        ]
        for at in shown
    ]
    keys = [*(f"{each}_rows" for each in parts), *["score"] * len(_score(evidence, 0))]
    header = headers("rule", "if", "then", *keys, "event_rate", "lift")
    caption = tell(
        "rules.table_score", target=predictor.schema.target.name, rows=rows_of(part, parts[part].rows)
    )
    return TableBlock(header, rows, f"rwl{'r' * len(keys)}wr", caption, sortable=True)


def _with_warnings(review: Review) -> list[Inline]:
    evidence, fewest = review.evidence, review.settings.thresholds.thin_rule_rows
    if evidence.subject.has_surrogate:  # its rules decide nothing, and so are not judged
        return list(_estimate_texts(evidence, HELD_OUT))
    failing, covered = set(failing_rules(evidence)), evidence.rule_stats[HELD_OUT].counts.sum(axis=1)
    cells: list[Inline] = []
    for rule, (text, rows) in enumerate(zip(_estimate_texts(evidence, HELD_OUT), covered, strict=True), 1):
        warning = (
            "untested" if not rows else "fails" if rule in failing else "thin" if rows < fewest else None
        )
        cells.append(tell(f"rules.{warning}", figure=text) if warning else text)
    return cells


def _all_rows(evidence: Evidence) -> Inline:
    counts = [rows_of(part, stats.rows) for part, stats in evidence.rule_stats.items()]
    return counts[0] if len(counts) == 1 else tell("both", first=counts[0], second=counts[1])


def _figure_table(evidence: Evidence, part: str, shown: Sequence[int]) -> TableBlock:
    stats = evidence.rule_stats[part]
    is_observed = evidence.subject.decisions is not None
    texts = (
        _estimate_texts(evidence, part)
        if evidence.is_regression or is_observed
        else list(map(with_interval, evidence.precisions(part)))
    )
    measured = Fitted(evidence.subject.shown.predictor, stats).rules
    rows = []
    for position in shown:
        rule = measured[position]
        row: list[Inline] = [
            str(rule.id),
            answer(evidence, position),
            rule.covered or 0,
            percent(rule.support or 0),
        ]
        estimate = texts[position] if rule.covered or part != HELD_OUT else tell("rules.untested")
        if evidence.is_regression:
            rows.append([*row, estimate, NONE if rule.std is None else amount(rule.std)])
        else:
            lift = NONE if rule.lift is None else decimal(rule.lift, 2)
            rows.append([*row, *[rule.correct or 0] * (not is_observed), estimate, lift])
    keys = ("mean", "std") if evidence.is_regression else ("correct", "precision", "lift")
    keys = (_measure(evidence), "lift") if is_observed and not evidence.is_regression else keys
    caption = tell("rules.figures_on", rows=rows_of(part, stats.rows))
    header = headers("rule", "then", "rows", "coverage", *keys)
    return TableBlock(header, rows, "rl" + "r" * (2 + len(keys)), caption, sortable=True)


def _interval_chart(evidence: Evidence, shown: Sequence[int]) -> Figure:
    names = [tell("rules.named", rule=str(at + 1), answer=answer(evidence, at)) for at in shown]
    every = {part: _estimates(evidence, part) for part in evidence.rule_stats}
    by_part, measure = (
        {part: [found[at] for at in shown] for part, found in every.items()},
        _measure(evidence),
    )
    return interval_chart(evidence, names, by_part, measure, tell(f"rules.chart_{measure}"))
