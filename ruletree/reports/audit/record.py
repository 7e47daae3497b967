"""audit.json: the review for programs. `docs/analysts.md` describes it."""

from dataclasses import asdict
from math import isfinite
from typing import Any

import numpy as np

from ruletree.model.fitted import Fitted
from ruletree.render.i18n import Catalogue
from ruletree.render.rules.records import rule_records
from ruletree.render.rules.scorecard_records import scorecard_records
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.calibration import Calibration
from ruletree.reports.audit.evidence.drift import Shift
from ruletree.reports.audit.evidence.groups import GroupComparison
from ruletree.reports.audit.evidence.novelty import NovelValues
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections import findings
from ruletree.reports.audit.sections.phrases import tell
from ruletree.reports.audit.verdicts import CheckResult, Finding, worst_first
from ruletree.reports.statistics.metrics import NumberScores, Scores
from ruletree.reports.statistics.shares import Share

FORMAT, FORMAT_VERSION = "ruletree-audit", 1
Record = dict[str, Any]


def audit_record(review: Review, wording: Catalogue) -> Record:
    evidence, provenance = review.evidence, review.provenance
    subject = evidence.subject
    target = subject.fitted.schema.target
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "date": provenance.day.isoformat(),
        "target": target.name,
        "task": "regression" if target.is_regression else "classification",
        "classes": list(target.classes),
        "positive": None if evidence.positive is None else target.classes[evidence.positive],
        "cutoff": target.cutoff,
        "weight": subject.parts[0].dataset.weight_column,
        "findings": [finding_record(*pair, wording) for pair in worst_first(review.checks)],
        "checks": [check_record(check, wording) for check in review.checks],
        "thresholds": asdict(review.settings.thresholds),
        "ownership": asdict(review.settings.ownership),
        "data": {
            "sources": [asdict(source) for source in subject.sources],
            "split": str(subject.split),
            "rows": {part: stats.rows for part, stats in evidence.rule_stats.items()},
            "left_out": dict(subject.left_out),
        },
        "model": {"columns": evidence.used, "origin": subject.fitted.metadata.to_json()},
        "comparison": _comparison(evidence),
        "performance": {
            part: {
                name: scores and scores_record(scores, evidence.positive)
                for name in ("model", "baseline", "one_split")
                for scores in [getattr(found, name)]
            }
            for part, found in evidence.performance.items()
        },
        "fidelity": evidence.fidelity and _fields(evidence.fidelity),
        "rules": _rules(evidence, wording.language),
        "calibration": evidence.calibration and calibration_record(evidence.calibration),
        "gains": [_fields(band) for band in evidence.gains],
        "information": _information(evidence),
        "simplification": evidence.simplification_cost and _fields(evidence.simplification_cost),
        "rule_hits": _hits(evidence),
        "importance_measure": evidence.importance.measure,
        "score_psi": evidence.score_shift and shift_record(evidence.score_shift),
        "novel_values": [novelty_record(each) for each in evidence.novel_values],
        "importance": evidence.importance.losses,
        "psi": [shift_record(shift) for shift in evidence.shifts],
        "root": evidence.roots and {"column": evidence.roots.root, "kept": evidence.roots.kept},
        "single_column_power": evidence.univariate and evidence.univariate.by_column,
        "repeated_rows": evidence.repeats and share_record(evidence.repeats.repeated),
        "groups": [_grouping(grouping) for grouping in evidence.group_comparisons],
        "verification": [asdict(export) for export in evidence.exports],
        "command": provenance.command,
        "fingerprints": dict(provenance.fingerprints),
        "versions": dict(provenance.versions),
    }


def json_number(value: Any) -> Any:
    """JSON has no NaN."""
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not isfinite(value) else value


def _fields(item: Any) -> Record:
    return {
        name: share_record(value) if isinstance(value, Share) else json_number(value)
        for name, value in vars(item).items()
    }


def share_record(share: Share | None) -> Record | None:
    if share is None:
        return None
    low, high = map(json_number, share.interval)
    return {
        "value": json_number(share.value),
        "low": low,
        "high": high,
        "count": share.hits,
        "rows": share.rows,
    }


def shift_record(shift: Shift) -> Record:
    changes = [
        {"name": each.name, "pooled": each.pooled, "before": each.share.before, "after": each.share.after}
        for each in shift.changes
    ]
    return _fields(shift) | {"changes": changes}


def novelty_record(values: NovelValues) -> Record:
    return {"column": values.column.name, "share": share_record(values.share), "p_value": values.p_value}


def finding_record(code: str, finding: Finding, wording: Catalogue) -> Record:
    return {
        "code": code,
        "severity": finding.severity,
        "column": finding.column,
        "message": wording.plain(findings.message(finding)),
        "next_step": wording.plain(findings.next_step(finding)),
        "value": json_number(finding.value),
        "threshold": json_number(finding.threshold),
        "rules": list(finding.rules),
        "columns": list(finding.columns or filter(None, [finding.column])),
        "command": finding.command,
    }


def check_record(check: CheckResult, wording: Catalogue) -> Record:
    status = "raised" if check.findings else "not-assessed" if check.not_assessed else "not-raised"
    reason = check.not_assessed and wording.plain(tell(f"reason.{check.not_assessed}"))
    return {"code": check.code, "status": status, "reason": reason}


def _comparison(evidence: Evidence) -> Record | None:
    """Without the timings, which would differ from run to run."""
    if (comparison := evidence.subject.comparison) is None:
        return None
    algorithm_scores = [
        {name: value for name, value in _fields(each).items() if name != "seconds"}
        for each in comparison.algorithm_scores
    ]
    fields = _fields(comparison) | {"algorithm_scores": algorithm_scores}
    return {"contenders" if name == "algorithm_scores" else name: value for name, value in fields.items()}


def scores_record(scores: Scores, positive: int | None) -> Record:
    if isinstance(scores, NumberScores):
        return _fields(scores) | {
            "rmse_interval": list(map(json_number, scores.rmse_interval)),
            "bias": json_number(scores.bias.value),
            "bias_interval": list(map(json_number, scores.bias.interval)),
        }
    classes, roc = range(len(scores.confusion)), scores.roc
    return {
        "rows": scores.rows,
        "accuracy": scores.accuracy.value,
        "accuracy_interval": list(scores.accuracy.interval),
        "balanced_accuracy": scores.balanced_accuracy,
        "brier": scores.brier,
        **{name: roc and getattr(roc, name) for name in ("auc", "ks", "gini", "average_precision")},
        "auc_interval": roc and list(roc.auc_interval),
        "event_rate": None if positive is None else scores.actual(positive).value,
        "flagged_share": None if positive is None else scores.predicted(positive).value,
        "mean_score": json_number(scores.mean_score),
        "precision": [json_number(scores.precision(label).value) for label in classes],
        "recall": [json_number(scores.recall(label).value) for label in classes],
        "confusion": scores.confusion.tolist(),
        "weighted_confusion": scores.totals.weights.T.tolist(),
    }


def calibration_record(found: Calibration) -> Record:
    return {
        "part": found.part,
        "mean_gap": found.mean_gap,
        "observed_over_expected": json_number(found.ratio),
        "observed_over_expected_interval": list(map(json_number, found.ratio_interval)),
        "p_value": json_number(found.p_value),
        "bands" if found.by_band else "rules": [
            {"id": line + 1, "expected": float(found.stated[at]), "observed": share_record(found.rate(at))}
            for at, line in enumerate(found.lines.tolist())
        ],
    }


def _information(evidence: Evidence) -> Record | None:
    """The ranges are given only for the columns used, so that no other column's values are written."""
    if evidence.information is None:
        return None
    return {
        each.column: {
            "information_value": each.information_value,
            "ranges": [_fields(one) for one in each.ranges] if each.column in evidence.used else None,
        }
        for each in evidence.information.columns
    }


def _rules(evidence: Evidence, language: str) -> list[Record]:
    if (lines := evidence.lines) is not None:
        figures = {part: lines.card.figures(stats) for part, stats in lines.stats.items()}
        return [
            record | {part: each[at] for part, each in figures.items()}
            for at, record in enumerate(
                scorecard_records(Fitted(evidence.subject.fitted.predictor), language)
            )
        ]
    rules: list[Record] = []
    for part, stats in evidence.rule_stats.items():
        records = rule_records(Fitted(evidence.subject.shown.predictor, stats), language)
        statements: list[Record] = [
            {name: each.pop(name) for name in ("id", "name", "conditions", "prediction") if name in each}
            for each in records
        ]
        rules = [rule | {part: record} for rule, record in zip(rules or statements, records, strict=True)]
    return rules


def _hits(evidence: Evidence) -> Record | None:
    hits = evidence.logic.check and evidence.logic.check.hits
    return {name: counts.tolist() for name, counts in hits._asdict().items()} if hits else None


def _grouping(grouping: GroupComparison) -> Record:
    return {
        "column": grouping.column,
        "part": grouping.part,
        "groups": [_fields(group) for group in grouping.groups],
        "cramers_v": {column: link.cramers_v for column, link in grouping.proxies.items()},
    }
