"""The command that acts on a finding: the audit's own, changed in a way that this model allows."""

from dataclasses import replace
from typing import Any

from ruletree.options import ENSEMBLES, SCORECARD, SINGLE_TREES, Options
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.holdout import HELD_OUT
from ruletree.reports.audit.observed import is_written
from ruletree.reports.audit.provenance import Invocation
from ruletree.reports.audit.verdicts import CheckResult, Finding

_SHARE_OF_ROWS_IN_A_LEAF = 0.02
_FEWEST_IN_A_LEAF = 20


def with_commands(checks: list[CheckResult], evidence: Evidence, run: Invocation) -> list[CheckResult]:
    return [
        replace(
            check,
            findings=tuple(replace(each, command=_command(each, evidence, run)) for each in check.findings),
        )
        for check in checks
    ]


def _command(finding: Finding, evidence: Evidence, run: Invocation) -> str | None:
    options, rows = run.learning, evidence.rule_stats[evidence.development.name].rows
    if is_written(evidence.subject.fitted) and finding.kind != "few_flagged":
        return None  # its author must edit it
    match finding.kind:
        case "identifier_used" | "leakage" | "protected_used" | "proxy" if finding.column:
            if len(evidence.subject.fitted.schema.columns) > 1:
                return _relearned(evidence, run, **_without(options, finding.column))
        case "overfit" | "overfit_score" | "overfit_number" if evidence.lines is not None:
            half = evidence.subject.fitted.predictor.size.conditions // 2
            return _relearned(evidence, run, max_conditions=max(half, 1))
        case "overfit" | "overfit_score" | "overfit_number":
            least = max(_FEWEST_IN_A_LEAF, _SHARE_OF_ROWS_IN_A_LEAF * rows, 2 * (options.min_leaf or 0))
            return _relearned(evidence, run, min_leaf=round(least))
        case "thin" if HELD_OUT in evidence.rule_stats and finding.threshold:
            least = 1.5 * finding.threshold * rows / evidence.rule_stats[HELD_OUT].rows
            if (options.min_leaf or 0) < least < rows / 4:
                return _relearned(evidence, run, min_leaf=round(least))
        case "few_flagged":
            return replace(
                run, learning=replace(options, flag_rate=float(f"{finding.facts['rate']:.2g}"))
            ).command
    return None


def _without(options: Options, column: str) -> dict[str, Any]:
    lists = {name: getattr(options, name) for name in ("keep", "categorical", "priority")}
    others = {name: tuple(each for each in names if each != column) for name, names in lists.items()}
    return others | {"ignore": (*options.ignore, column)}


def _relearned(evidence: Evidence, run: Invocation, **changes: Any) -> str:
    """A model that came ready-made cannot be changed, so the command learns a new one from its columns."""
    subject, asked, options = evidence.subject, run.asked, replace(run.learning, **changes)
    if subject.existing:
        algorithm = subject.fitted.metadata.algorithm
        foreign = [name for name, why in subject.left_out.items() if why == "foreign"]
        asked = replace(asked, model=None)
        options = replace(
            options,
            target=subject.options.target or subject.fitted.schema.target.name,
            weight=subject.options.weight,
            algorithm=algorithm if algorithm in (*SINGLE_TREES, *ENSEMBLES, SCORECARD) else None,
            monotone=options.monotone if algorithm == SCORECARD else None,
            ignore=tuple(dict.fromkeys([*options.ignore, *foreign])),
            **({} if options.simplify == "compact" else {"max_rules": None, "brevity": None}),  # type: ignore[arg-type]
        )
    return replace(run, learning=options, asked=asked).command
