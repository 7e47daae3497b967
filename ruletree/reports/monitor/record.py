"""monitor.json: the review for programs. `docs/analysts.md` describes it."""

from dataclasses import asdict
from pathlib import Path

from ruletree.render.i18n import Catalogue
from ruletree.reports.audit.record import (
    Record,
    calibration_record,
    check_record,
    finding_record,
    json_number,
    novelty_record,
    scores_record,
    shift_record,
)
from ruletree.reports.audit.verdicts import worst_first
from ruletree.reports.folder import ResultFolder
from ruletree.reports.monitor.answers import AnswerShares
from ruletree.reports.monitor.comparison import BaselineComparison, event_of
from ruletree.reports.monitor.evidence import MonitorEvidence, MonitorReview
from ruletree.reports.monitor.rule_outcomes import outcome_by_rule
from ruletree.version import __version__

FORMAT, FORMAT_VERSION = "ruletree-monitor", 1


def monitor_folder(path: Path) -> ResultFolder:
    """The folder, or a refusal if it holds a report that no earlier monitoring wrote."""
    folder = ResultFolder(path, "monitor")
    folder.require_room_for(("report.md", "report.tex", "report.html", "monitor.json"))
    return folder


def monitor_record(review: MonitorReview, wording: Catalogue) -> Record:
    evidence = review.evidence
    target, trend, earlier = evidence.fitted.schema.target, evidence.trend, evidence.earlier_scores
    answers = evidence.baseline.answers
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "date": review.day.isoformat(),
        "version": __version__,
        "target": target.name,
        "classes": list(target.classes),
        "weight": evidence.weight,
        "model": {"sha256": evidence.fingerprint, "columns": evidence.used},
        "sources": [asdict(source) for source in evidence.sources],
        "findings": [finding_record(*pair, wording) for pair in worst_first(review.checks)],
        "checks": [check_record(check, wording) for check in review.checks],
        "thresholds": asdict(review.settings.thresholds),
        "baseline": (_answers(answers) if answers else {})
        | {"performance": earlier and scores_record(earlier, event_of(evidence.fitted))},
        **_comparison(evidence.overall, evidence),
        "by": trend and trend.column,
        "trend": [
            {"segment": segment.name, "pooled": segment.pooled, **_comparison(found, evidence)}
            for segment, found in (trend.segments if trend else ())
        ],
    }


def _answers(answers: AnswerShares) -> Record:
    classes = None if answers.classes is None else answers.classes.tolist()
    return {"rows": answers.rows, "answer_shares": classes, "mean_score": json_number(answers.mean_score)}


def _comparison(found: BaselineComparison, evidence: MonitorEvidence) -> Record:
    outcomes, event = found.outcomes, event_of(evidence.fitted)
    performance, calibration = outcomes and outcomes.performance, outcomes and outcomes.calibration
    return {
        **_answers(found.answers),
        "rules": _rules(found, evidence),
        "score_psi": found.score_shift and shift_record(found.score_shift),
        "psi": [shift_record(each) for each in found.shifts],
        "novel_values": [novelty_record(each) for each in found.novel_values],
        "performance": scores_record(performance.model, event) if performance else None,
        "calibration": calibration_record(calibration) if calibration else None,
    }


def _rules(found: BaselineComparison, evidence: MonitorEvidence) -> list[Record]:
    rules: list[Record] = [
        {"id": id, "baseline_hit_rate": each.before, "hit_rate": each.after, "p_value": each.p_value}
        for id, each in enumerate(found.hit_changes, 1)
    ]
    for prefix, counted in (("baseline_", evidence.baseline.outcomes), ("", found.outcomes)):
        if counted and found.outcomes and evidence.fitted.predictor.has_rules:
            measure, values = outcome_by_rule(evidence.fitted, counted.stats)
            for rule, value in zip(rules, values, strict=False):
                rule[prefix + measure] = json_number(value)
    return rules
