"""Preparing the audit of rules that a person wrote. They were learned from no rows."""

from dataclasses import replace

from ruletree import notices
from ruletree.data.labels import find_class
from ruletree.errors import RuleTreeError
from ruletree.learn.tables import LabelledRows, OpenTable
from ruletree.model.fitted import Fitted
from ruletree.model.true_outcomes import measured_against
from ruletree.options import Options
from ruletree.reports.audit.evidence.base import Subject
from ruletree.reports.audit.holdout import DataPart
from ruletree.reports.audit.observed import by_outcomes, is_written
from ruletree.rules.written import with_class_shares
from ruletree.schema import Schema

_SAMPLED_ROWS = 20_000


def with_outcome(fitted: Fitted, table: OpenTable, options: Options) -> Fitted:
    """Rules that were imported with no table learn here whether they answer with the target's classes."""
    if is_written(fitted) and fitted.schema.observed is None and options.target is not None:
        cells = table.sample(_SAMPLED_ROWS, options.seed)
        if (name := cells.find(options.target)) in fitted.schema.positions:
            raise RuleTreeError(
                f"The rules read the column {name!r}, so that is not their target. Name another."
            )
        fitted = measured_against(fitted, cells, name)
    if (truth := fitted.schema.observed) is None:
        return fitted
    if options.sets_cutoff or options.simplify == "compact":
        raise RuleTreeError(
            f"The rules' answers are not the classes of {truth.name!r}, so they have no cut-off, and no "
            "compact form. Leave that option out."
        )
    if options.positive is not None:
        truth = replace(truth, positive=find_class(options.positive, truth.classes))
    return fitted.with_schema(replace(fitted.schema, observed=truth))


def with_figures(fitted: Fitted, rows: LabelledRows) -> Fitted:
    """As an import with these rows would have given."""
    if not is_written(fitted) or fitted.rule_stats is not None:
        return fitted
    notices.inform(f"The rules' figures are counted on {len(rows):,} rows.")
    return with_class_shares(rows.measured(fitted))


def judged_by_outcomes(subject: Subject) -> Subject:
    """Where the answers are not the outcome's classes, the checks take each rule's event rate as a score."""
    decisions = subject.fitted
    if decisions.schema.observed is None:
        return subject
    counted = (subject.training and subject.training.measured(decisions)) or decisions
    stats = counted.rule_stats or subject.parts[0].prediction_counts(decisions).stats
    scored = by_outcomes(decisions, stats)
    training, held = (each and _under(each, scored.schema) for each in (subject.training, subject.held))
    return replace(
        subject,
        fitted=scored,
        rules=scored,
        source_model=scored,
        decisions=decisions,
        training=training,
        held=held,
    )


def _under(part: DataPart, schema: Schema) -> DataPart:
    all_rows = None if part.all_rows is None else part.all_rows.under(schema)
    return replace(part, dataset=replace(part.dataset, schema=schema), all_rows=all_rows)
