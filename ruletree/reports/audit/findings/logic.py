"""Findings on the model's logic. Each kind of fault is one finding, which names all its rules."""

from ruletree.reports.audit.evidence.logic import LogicFaults
from ruletree.reports.audit.verdicts import HIGH, LOW, MEDIUM, CheckResult, Finding, NotAssessed, Verdicts
from ruletree.rules.check.findings import CheckCode

_SEVERITIES = {CheckCode.NOT_MONOTONE: HIGH, CheckCode.UNREACHABLE_RULE: MEDIUM}


def logic_checks(found: LogicFaults) -> list[CheckResult]:
    return [CheckResult.of(str(code), _verdicts(code, found)) for code in found.codes]


def _verdicts(code: CheckCode, found: LogicFaults) -> Verdicts:
    for each in found.breaks:
        yield Finding(HIGH, "not_monotone", each.rows, 0, each.column, {"break": each})
    if (check := found.check) is None:
        return
    if check.unsettled:
        yield NotAssessed("unsettled")
    if faults := [each for each in check.faults if each.code is code]:
        rules = tuple(dict.fromkeys(each.rule + 1 for each in faults))
        facts = {"check": check, "faults": faults}
        severity, column = _SEVERITIES.get(code, LOW), faults[0].column
        yield Finding(severity, "faults", len(faults), 0, column, facts, rules, advice=str(code))
