"""Findings on protected columns: their use, their groups and their proxies."""

from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.settings import SEVERITIES, FindingThresholds
from ruletree.reports.audit.verdicts import HIGH, LOW, MEDIUM, SIGNIFICANCE, Finding, NotAssessed, Verdicts
from ruletree.reports.statistics.differences import ratio_interval


def protected_used(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if not evidence.group_comparisons:
        yield NotAssessed("no_protected")
    for column in (grouping.column for grouping in evidence.group_comparisons):
        if column in evidence.used:
            yield Finding(HIGH, "protected_used", column=column, rules=evidence.rules_using(column))


def group_disparity(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if not evidence.group_comparisons:
        yield NotAssessed("no_protected")
    for grouping in evidence.group_comparisons:
        reference = grouping.reference(limits.small_group_rows)
        if reference is None or reference.favoured is None:
            yield NotAssessed("no_favourable")
            continue
        if len(grouping.groups) < 2 or not reference.favoured.hits:
            yield NotAssessed("no_contrast")
            continue
        behind = []
        for group in grouping.groups:
            assert group.favoured is not None
            if (ratio := group.favoured.value / reference.favoured.value) < limits.disparity_ratio:
                at_most = ratio_interval(group.favoured, reference.favoured)[1]
                uncertain = group.rows < limits.small_group_rows or at_most >= 1
                severity = LOW if uncertain else HIGH if at_most < limits.disparity_ratio else MEDIUM
                behind.append((SEVERITIES.index(severity), ratio, group))
        if behind:
            index, ratio, group = min(behind, key=lambda each: each[:2])
            facts = {"group": group, "reference": reference, "others": len(behind) - 1}
            facts["outcome"] = evidence.outcome and evidence.outcome.text
            kind = "disparity_uncertain" if SEVERITIES[index] == LOW else "disparity"
            yield Finding(SEVERITIES[index], kind, ratio, limits.disparity_ratio, grouping.column, facts)


def proxy(evidence: Evidence, limits: FindingThresholds) -> Verdicts:
    if not evidence.group_comparisons:
        yield NotAssessed("no_protected")
    for grouping in evidence.group_comparisons:
        for column, link in grouping.proxies.items():
            if link.cramers_v > limits.proxy_v and link.p_value < SIGNIFICANCE:
                severity, kind = (MEDIUM, "proxy") if column in evidence.used else (LOW, "proxy_unused")
                yield Finding(
                    severity, kind, link.cramers_v, limits.proxy_v, column, {"protected": grouping.column}
                )
