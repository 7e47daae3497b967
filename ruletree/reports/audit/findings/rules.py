"""Findings on single rules or a scorecard's lines, and on the first split."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import bdtrc

from ruletree.model.rule_stats import weighed
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.scorecard import LineEvidence
from ruletree.reports.audit.findings.population import is_novel
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING
from ruletree.reports.audit.settings import FindingThresholds
from ruletree.reports.audit.verdicts import LOW, MEDIUM, Finding, NotAssessed, Verdicts
from ruletree.reports.statistics.metrics import mean_intervals
from ruletree.reports.statistics.shares import CellTotals
from ruletree.rules.check.findings import CheckCode

_MANY_ROWS_IN_THIN_RULES = 0.2


def failing_rules(evidence: Evidence) -> tuple[int, ...]:
    """The ids of the rules whose held-out interval misses what training promised."""
    if len(evidence.rule_stats) < 2:
        return ()
    training, held = weighed(evidence.rule_stats[TRAINING]), evidence.rule_stats[HELD_OUT]
    if training.means is not None:
        lows, highs = mean_intervals(held)
        slack = 1e-9 * np.abs(training.means)
        return _ids((highs < training.means - slack) | (lows > training.means + slack))
    promised, rules = np.array([each.value for each in evidence.precisions(TRAINING)]), evidence.subject.rules
    if rules.metadata.objective == "ranking":  # a shrunk score promises less than the training rows showed
        promised = np.minimum(
            promised, rules.ruled.rule_values[range(len(promised)), rules.ruled.rule_labels]
        )
    return _ids(
        [
            after.hits < after.rows and after.interval[1] < before
            for before, after in zip(promised, evidence.precisions(HELD_OUT), strict=True)
        ]
    )


def rule_does_not_hold(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if evidence.lines is not None:
        yield from _line_does_not_hold(evidence.lines)
    elif evidence.subject.has_surrogate:
        yield NotAssessed("imitation")
    elif len(evidence.rule_stats) < 2:
        yield NotAssessed(evidence.subject.lacking_part)
    elif rules := failing_rules(evidence):
        tested = int(evidence.rule_stats[HELD_OUT].counts.any(axis=1).sum())
        rate = 0.05 if evidence.is_regression else 0.025
        kind = "rule_fails_number" if evidence.is_regression else "rule_fails"
        kind = kind if evidence.event is None else "rule_fails_score"
        severity, chance = (
            (MEDIUM, "beyond") if _is_beyond_chance(len(rules), tested, rate) else (LOW, "within")
        )
        facts = {"tested": tested, "chance": chance}
        # Strange values send rows to the wrong rules, whichever column those rules share.
        is_disturbed = any(
            is_novel(each, limits) and each.column.name in evidence.used for each in evidence.novel_values
        )
        column = None if is_disturbed else _shared_column(evidence, rules)
        yield Finding(severity, kind, len(rules), 0, column, facts, rules)


def _line_does_not_hold(lines: LineEvidence) -> Verdicts:
    if len(lines.stats) < 2:
        yield NotAssessed("no_training" if HELD_OUT in lines.stats else "no_held_out")
    elif failing := lines.failing:
        is_beyond_chance = _is_beyond_chance(len(failing), len(lines.card.lines), 0.05)
        kind, severity = ("lines_fail", MEDIUM) if is_beyond_chance else ("lines_fail_by_chance", LOW)
        yield Finding(severity, kind, len(failing), 0, rules=failing)


def _is_beyond_chance(failing: int, tested: int, rate: float) -> bool:
    """The binomial test, where a sound rule fails at `rate`."""
    return bool(bdtrc(failing - 1, tested, rate) < 0.1)


def unstable_root(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if (roots := evidence.roots) is None:
        yield NotAssessed("no_root")
    elif roots.kept < limits.root_share:
        yield Finding(MEDIUM, "unstable_root", roots.kept, limits.root_share, roots.root, {"roots": roots})


def thin_rule(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if evidence.lines is not None:
        yield from _thin_line(evidence.lines, limits)
        return
    if evidence.subject.has_surrogate:
        yield NotAssessed("imitation")
        return
    part = evidence.judged.name
    if part != HELD_OUT:
        yield NotAssessed("no_held_out")
    covered = evidence.rule_stats[part].counts.sum(axis=1)
    thin = covered < limits.thin_rule_rows
    faults = evidence.logic.check.faults if evidence.logic.check else ()
    thin[[each.rule for each in faults if each.code is CheckCode.UNREACHABLE_RULE]] = False
    if rules := _ids(thin):
        share = CellTotals.of(evidence.rule_stats[part]).share(thin)
        severity = MEDIUM if share.value > _MANY_ROWS_IN_THIN_RULES else LOW
        facts = {"part": part, "share": share.value, "untested": int((covered[thin] == 0).sum())}
        column = _shared_column(evidence, rules)
        yield Finding(severity, "thin", int(covered[thin].min()), limits.thin_rule_rows, column, facts, rules)


def _thin_line(lines: LineEvidence, limits: FindingThresholds) -> Verdicts:
    """A line that nearly all rows meet rests on the few that do not."""
    if HELD_OUT not in lines.stats:
        yield NotAssessed("no_held_out")
        return
    *covered, rows = lines.rows(HELD_OUT)
    fewer = [min(each, rows - each) for each in covered]
    if thin := tuple(line for line, each in enumerate(fewer, 1) if each < limits.thin_rule_rows):
        yield Finding(LOW, "thin_lines", min(fewer), limits.thin_rule_rows, rules=thin)


def _ids(chosen: Any) -> tuple[int, ...]:
    return tuple((np.flatnonzero(chosen) + 1).tolist())


def _shared_column(evidence: Evidence, rules: tuple[int, ...]) -> str | None:
    """Of the columns that all of these rules test, the one that the fewest others do."""
    tested = [[each.column for each in rule] for rule in evidence.subject.rules.ruled.rule_conditions]
    overall = Counter(column for columns in tested for column in columns)
    among = Counter(column for rule in rules for column in tested[rule - 1])
    return min(
        (column for column in among if among[column] == len(rules)), key=overall.__getitem__, default=None
    )
