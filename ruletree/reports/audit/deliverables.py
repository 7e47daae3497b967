"""The files that go with the report."""

from ruletree.export.python.module import to_python
from ruletree.export.sql.statement import to_sql
from ruletree.model.fitted import Fitted
from ruletree.model.serialization import model_file
from ruletree.render.diagrams.dot import to_dot
from ruletree.render.diagrams.images import draw
from ruletree.render.rules.records import rules_csv
from ruletree.render.rules.scorecard_records import scorecard_csv
from ruletree.reports.audit.evidence.base import Evidence, Subject
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING
from ruletree.reports.audit.settings import AuditOptions

OPTIONAL = ("report.pdf", "surrogate.json", "surrogate.sql", "held_out_rows.csv")


def exports(subject: Subject, asked: AuditOptions) -> dict[str, str]:
    """What is deployed, and so is verified and fingerprinted."""
    model = subject.deployed
    scored = len(model.schema.target.classes) == 2 and model.schema.observed is None
    files = {
        "model.json": model_file.dumps(model),
        "classifier.sql": to_sql(model, asked.dialect, asked.table, probabilities=scored),
        "classifier.py": to_python(model),
    }
    if subject.has_surrogate:
        files["surrogate.json"] = model_file.dumps(subject.rules)
        files["surrogate.sql"] = to_sql(
            subject.rules, asked.dialect, asked.table, rule_id=True, probabilities=scored
        )
    return files


def companions(evidence: Evidence, language: str) -> dict[str, str | bytes]:
    """What is read: the rules, the diagram, and which rows were held out."""
    subject, stats = evidence.subject, evidence.rule_stats
    measured = Fitted(subject.shown.predictor, stats.get(TRAINING))
    dot = to_dot(evidence.drawn, language=language, numbered=evidence.drawn is subject.shown)
    files: dict[str, str | bytes] = {
        "rules.csv": rules_csv(measured, language, held_out=stats.get(HELD_OUT))
        if evidence.lines is None
        else scorecard_csv(subject.fitted, language, held_out=evidence.lines.stats.get(HELD_OUT)),
        "tree.dot": dot,
        **{f"tree.{kind}": draw(dot, kind) for kind in ("svg", "png", "pdf")},
    }
    if (positions := subject.held_out_positions) is not None:
        files["held_out_rows.csv"] = "".join(f"{row}\n" for row in ("row", *(positions + 1).tolist()))
    return files
