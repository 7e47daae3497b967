"""Findings on single rules, and on the first split."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import bdtrc

from ruletree.model.rule_stats import weighed
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.findings.population import is_novel
from ruletree.reports.audit.findings.scorecard import line_does_not_hold, thin_line
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING
from ruletree.reports.audit.metrics import mean_intervals
from ruletree.reports.audit.settings import FindingThresholds
from ruletree.reports.audit.shares import CellTotals
from ruletree.reports.audit.verdicts import LOW, MEDIUM, Finding, NotAssessed, Verdicts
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
        yield from line_does_not_hold(evidence.lines)
    elif evidence.subject.is_imitated:
        yield NotAssessed("imitation")
    elif len(evidence.rule_stats) < 2:
        yield NotAssessed("no_training" if evidence.subject.held else "no_held_out")
    elif rules := failing_rules(evidence):
        tested = int(evidence.rule_stats[HELD_OUT].counts.any(axis=1).sum())
        rate = 0.05 if evidence.is_regression else 0.025  # at which a sound rule misses by chance
        kind = "rule_fails_number" if evidence.is_regression else "rule_fails"
        kind = kind if evidence.event is None else "rule_fails_score"
        severity, chance = (
            (MEDIUM, "beyond") if bdtrc(len(rules) - 1, tested, rate) < 0.1 else (LOW, "within")
        )
        facts = {"tested": tested, "chance": chance}
        # Strange values send rows to the wrong rules, whichever column those rules share.
        is_disturbed = any(
            is_novel(each, limits) and each.column.name in evidence.used for each in evidence.novel_values
        )
        column = None if is_disturbed else _shared_column(evidence, rules)
        yield Finding(severity, kind, len(rules), 0, column, facts, rules)


def unstable_root(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if (roots := evidence.roots) is None:
        yield NotAssessed("no_root")
    elif roots.kept < limits.root_share:
        yield Finding(MEDIUM, "unstable_root", roots.kept, limits.root_share, roots.root, {"roots": roots})


def thin_rule(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if evidence.lines is not None:
        yield from thin_line(evidence.lines, limits)
        return
    if evidence.subject.is_imitated:
        yield NotAssessed("imitation")
        return
    part = evidence.judged.name
    if part != HELD_OUT:
        yield NotAssessed("no_held_out")
    covered = evidence.rule_stats[part].counts.sum(axis=1)
    thin, faults = (
        covered < limits.thin_rule_rows,
        evidence.logic.check.faults if evidence.logic.check else (),
    )
    thin[[each.rule for each in faults if each.code is CheckCode.UNREACHABLE_RULE]] = False
    if rules := _ids(thin):
        share = CellTotals.of(evidence.rule_stats[part]).share(thin)
        severity = MEDIUM if share.value > _MANY_ROWS_IN_THIN_RULES else LOW
        facts = {"part": part, "share": share.value, "untested": int((covered[thin] == 0).sum())}
        column = _shared_column(evidence, rules)
        yield Finding(severity, "thin", int(covered[thin].min()), limits.thin_rule_rows, column, facts, rules)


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
