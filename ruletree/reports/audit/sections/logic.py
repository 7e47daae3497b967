"""What was proved of the rules for every possible input, and how they overlap on the rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from ruletree.document import Block, Bullets, Heading, Inline, Paragraph, TableBlock
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import weighed
from ruletree.render.rules.check import check_notes, fault_message
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.sections.numbers import amount, decimal, with_interval
from ruletree.reports.audit.sections.phrases import headers, label, rows_of, sentences, tell
from ruletree.reports.statistics.shares import CellTotals
from ruletree.rules.check.run import RuleCheck
from ruletree.text import percent

_MOST_FAULTS = 30


def logic(evidence: Evidence, shown: Sequence[int]) -> Iterator[Block]:
    if (check := evidence.logic.check) is None:
        return
    yield from faults(check)
    if check.hits is not None and isinstance(check.fitted.predictor, RuleList):
        rows: list[list[Inline]] = [[str(at + 1), *(int(each[at]) for each in check.hits)] for at in shown]
        caption = tell("logic.hits", rows=rows_of(evidence.judged.name, len(evidence.judged.dataset)))
        yield TableBlock(
            headers("rule", "hits", "unique_hits", "decided"), rows, "rrrr", caption, sortable=True
        )


def faults(check: RuleCheck) -> Iterator[Block]:
    yield Heading(tell("logic.title"), 2)
    key = "logic.found" if check.faults else "logic.partial" if check.unsettled else "logic.clean"
    more = tell("logic.more", shown=_MOST_FAULTS) if len(check.faults) > _MOST_FAULTS else None
    yield Paragraph(sentences(tell(key, count=len(check.faults)), more, *check_notes(check)))
    if check.faults:
        yield Bullets([fault_message(check, each) for each in check.faults[:_MOST_FAULTS]])


def by_answer(evidence: Evidence) -> Iterator[Block]:
    """Where the answers are not the outcome's classes: the outcomes of the rows that get each answer."""
    if (decisions := evidence.subject.decisions) is None:
        return
    part, event, answers = evidence.judged.name, evidence.event, decisions.schema.target.classes
    stats, labels = evidence.rule_stats[part], decisions.ruled.rule_labels
    totals, weighted = CellTotals.of(stats).grouped(labels, len(answers)), weighed(stats)
    rows: list[list[Inline]] = []
    order = list(range(len(answers)))
    if weighted.means is None and event is not None:  # riskiest first
        order.sort(key=lambda at: -np.nan_to_num(totals.share((at, event), at).value, nan=-1))
    for at in order:
        share = totals.share(at)
        rows.append([label(answers[at]), share.hits, percent(share.value)])
        if weighted.means is not None:
            total = np.nansum((weighted.means * weighted.sums[:, 0])[labels == at])
            rows[-1].append(amount(total / totals.weights[at, 0] if totals.weights[at, 0] else np.nan))
        elif event is not None:
            rate, events = totals.share((at, event), at), totals.share((at, event), np.s_[:, event])
            lift = events.value / share.value if share.value else np.nan
            rows[-1] += [with_interval(rate), decimal(lift, 2), percent(events.value)]
    keys = (
        ["mean"]
        if evidence.is_regression
        else ["event_rate", "lift", "share_of_events"] * (event is not None)
    )
    header = [decisions.schema.target.name, *headers("rows", "share", *keys)]
    yield TableBlock(
        header, rows, "lrr" + "r" * len(keys), tell("logic.by_answer", rows=rows_of(part, stats.rows))
    )
