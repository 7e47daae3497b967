"""The findings on single rules, as they apply to a scorecard's lines."""

from scipy.special import bdtrc

from ruletree.reports.audit.evidence.scorecard import LineEvidence
from ruletree.reports.audit.holdout import HELD_OUT
from ruletree.reports.audit.settings import FindingThresholds
from ruletree.reports.audit.verdicts import LOW, MEDIUM, Finding, NotAssessed, Verdicts


def line_does_not_hold(lines: LineEvidence) -> Verdicts:
    if len(lines.stats) < 2:
        yield NotAssessed("no_training" if HELD_OUT in lines.stats else "no_held_out")
    elif failing := lines.failing:
        is_beyond_chance = bdtrc(len(failing) - 1, len(lines.card.lines), 0.05) < 0.1
        kind, severity = ("lines_fail", MEDIUM) if is_beyond_chance else ("lines_fail_by_chance", LOW)
        yield Finding(severity, kind, len(failing), 0, rules=failing)


def thin_line(lines: LineEvidence, limits: FindingThresholds) -> Verdicts:
    """A line that nearly all rows meet rests on the few that do not."""
    if HELD_OUT not in lines.stats:
        yield NotAssessed("no_held_out")
        return
    *covered, rows = lines.rows(HELD_OUT)
    fewer = [min(each, rows - each) for each in covered]
    if thin := tuple(line for line, each in enumerate(fewer, 1) if each < limits.thin_rule_rows):
        yield Finding(LOW, "thin_lines", min(fewer), limits.thin_rule_rows, rules=thin)
