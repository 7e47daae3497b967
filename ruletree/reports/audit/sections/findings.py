"""Findings in plain words: what was measured, against which threshold, and what to do next."""

from collections.abc import Callable
from typing import Any

from ruletree.document import Code, Inline, Joined
from ruletree.options import SCORECARD
from ruletree.render.rules.check import fault_message
from ruletree.reports.audit.evidence.novelty import NovelValues
from ruletree.reports.audit.sections.numbers import amount, decimal, p_value
from ruletree.reports.audit.sections.phrases import bin_name, listed, part_name, sentences, span_of, tell
from ruletree.reports.audit.verdicts import Finding
from ruletree.reports.statistics.differences import ShareChange
from ruletree.text import percent


def _count(value: float) -> Inline:
    return int(value)


def _points(value: float) -> Inline:
    return percent(value).removesuffix("%")


def _two_places(value: float) -> Inline:
    return decimal(value, 2)


# How each kind prints its value and its threshold; any other kind prints three decimals.
_UNITS: dict[str, Callable[[float], Inline]] = {
    **dict.fromkeys(("not_monotone", "export_differs", "no_test", "thin", "thin_lines"), _count),
    **dict.fromkeys(("no_gain", "no_gain_weighted", "repeated", "unstable_root", "few_flagged"), percent),
    **dict.fromkeys(
        ("out_of_range", "out_of_range_many", "unseen", "unseen_many", "calibration_bands"), percent
    ),
    **dict.fromkeys(("disparity", "disparity_uncertain", "calibration_ratio"), _two_places),
    **dict.fromkeys(("no_gain_number", "bias_high", "bias_low"), amount),
    **dict.fromkeys(("missing", "missing_many"), percent),
    "overfit": _points,
    "hit_rate": lambda value: f"{value:g}",
}
# What the command of each kind does, unless it learns a model without the finding's column.
_COMMANDS = {
    **dict.fromkeys(("overfit", "overfit_score", "overfit_number", "thin"), "larger_leaves"),
    "few_flagged": "flag_rate",
}


def root_name(column: str | None) -> Inline:
    return tell("stability.no_split") if column is None else column


def message(finding: Finding) -> Inline:
    text = tell(f"finding.{finding.kind}", **_arguments(finding))
    return text if finding.segment is None else tell("finding.in_segment", segment=finding.segment, text=text)


def next_step(finding: Finding) -> Inline:
    advice = tell(f"next.{finding.advice or finding.kind}", **_arguments(finding))
    if finding.command is None:
        return advice
    purpose = _COMMANDS.get(finding.kind, "without")
    if purpose == "larger_leaves" and f"--algorithm {SCORECARD}" in finding.command:
        purpose = "shorter_card"
    return sentences(advice, tell(f"command.{purpose}", command=Code(finding.command)))


def _arguments(finding: Finding) -> dict[str, Inline]:
    unit = _UNITS.get(finding.kind, decimal)
    arguments: dict[str, Inline] = {
        "value": "" if finding.value is None else unit(finding.value),
        "threshold": "" if finding.threshold is None else unit(finding.threshold),
        "column": finding.column or "",
        "earlier": part_name(finding.parts[0]),
        "later": part_name(finding.parts[1]),
        "rules": listed(finding.rules, 8),
        "count": len(finding.rules or finding.columns),
        "about": tell("finding.about", column=finding.column, count=len(finding.rules))
        if finding.column
        else "",
    }
    if finding.columns:
        pairs = zip(finding.columns, finding.facts["values_by_column"], strict=True)
        named = (tell("finding.column_value", column=column, value=unit(value)) for column, value in pairs)
        return arguments | {"columns": listed(named, 6), "used": finding.facts["used"]}
    return arguments | _details(finding.kind, dict(finding.facts), arguments["earlier"])


def _details(kind: str, facts: dict[str, Any], earlier: Inline) -> dict[str, Inline]:
    match kind:
        case "leakage" | "leakage_unused":
            return {"measure": tell("leakage.r2" if facts["regression"] else "leakage.auc")}
        case "no_test":
            return {"why": tell(f"split.{facts['split']}")}
        case "no_gain" | "no_gain_weighted" | "no_gain_score" | "weak_gain_score":
            return {name: (p_value if name == "p" else decimal)(value) for name, value in facts.items()}
        case "overfit" | "few_flagged" | "calibration_ratio" | "missing":
            return {name: percent(value) for name, value in facts.items()}
        case "overfit_number" | "overfit_score" | "calibration":
            return {name: decimal(value) for name, value in facts.items()}
        case "disparity" | "disparity_uncertain":
            group, reference, others = facts["group"], facts["reference"], facts["others"]
            return {
                "group": bin_name(group),
                "rate": percent(group.favoured.value),
                "rows": group.rows,
                "reference": bin_name(reference),
                "reference_rate": percent(reference.favoured.value),
                "outcome": facts["outcome"],
                "others": tell("finding.other_groups", count=others) if others else "",
            }
        case "out_of_range" | "unseen":
            return _novelty(facts["values"], earlier) | {
                "unused": "" if facts["used"] else tell("finding.unused")
            }
        case "drift" | "drift_unused" | "drift_rules" | "score_drift" | "score_drift_in_sample":
            moved = [_moved(bin_name(each), each.share) for each in facts["moved"]]
            return {"moved": tell("finding.moved", changes=Joined(moved)) if moved else ""}
        case "hit_rate":
            moved = [
                _moved(tell(f"finding.{facts['noun']}", id=str(id)), share) for id, share in facts["shares"]
            ]
            return {"changes": listed(moved, 3)}
        case "faults":
            first, more = fault_message(facts["check"], facts["faults"][0]), len(facts["faults"]) - 1
            return {"faults": sentences(first, tell("finding.more_faults", count=more) if more else None)}
        case "not_monotone":
            found = facts["break"]
            steps = {name: f"{getattr(found, name):.4g}" for name in ("before", "after")}
            moves = tell("finding.falls" if found.direction > 0 else "finding.rises")
            return {"moves": moves, "tried": found.tried, "low": found.low, "high": found.high, **steps}
        case "repeated":
            return {"rows": facts["repeats"].repeated.hits, "chance": percent(facts["repeats"].by_chance)}
        case "rule_fails" | "rule_fails_number" | "rule_fails_score":
            return {"tested": facts["tested"], "chance": tell(f"finding.{facts['chance']}_chance")}
        case "unstable_root":
            wins = facts["roots"].wins
            rivals = [root_name(column) for column in wins if column != facts["roots"].root]
            return {"refits": sum(wins.values()), "rivals": listed(rivals, 3)}
        case "thin":
            untested = tell("finding.untested", count=facts["untested"]) if facts["untested"] else ""
            return {"part": part_name(facts["part"]), "share": percent(facts["share"]), "untested": untested}
    return facts


def _moved(name: Inline, share: ShareChange) -> Inline:
    return tell("finding.from_to", name=name, before=percent(share.before), after=percent(share.after))


def _novelty(values: NovelValues, earlier: Inline) -> dict[str, Inline]:
    key = "finding.furthest" if values.column.is_ordered else "finding.commonest"
    details: Inline = tell(key, examples=Joined(values.examples)) if values.examples else ""
    span: Inline = ""
    if values.span:
        span = tell("finding.range_seen", earlier=earlier, span=span_of(values.column, values.span))
    return {"rows": values.share.hits, "examples": details, "span": span}
