"""Preparing the audit of a model that came ready-made."""

from dataclasses import replace
from typing import NamedTuple

from ruletree import notices
from ruletree.data.names import find_names
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import class_totals
from ruletree.learn.tables import LabelledRows, OpenTable
from ruletree.model.cutoff import apply_cutoff_options, with_positive
from ruletree.model.fitted import Fitted
from ruletree.option_sets import Scope
from ruletree.options import ENSEMBLES, SCORECARD, SINGLE_TREES, Options
from ruletree.reports.audit.evidence.base import StaleFigures, Subject
from ruletree.reports.audit.favourable import favourable_side
from ruletree.reports.audit.given_model import weight_column
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING, DataPart, HoldoutKind, surrogate_split
from ruletree.reports.audit.observed import is_written
from ruletree.reports.audit.parts import PartBuilder, names_in
from ruletree.reports.audit.prepare.steps import (
    announce_split,
    deployed_and_shown,
    hold_out_latest,
    identifiers_used,
    refuse_protected_target,
    rows_for,
    table_infos,
    table_names,
)
from ruletree.reports.audit.prepare.written import with_figures, with_outcome
from ruletree.reports.audit.saved_counts import CountsMatch, recount, saved_rows
from ruletree.reports.audit.settings import AuditOptions
from ruletree.rules.scorecard import scorecard_sample
from ruletree.rules.simplify import simplify


class _EarlierSplit(NamedTuple):
    training: LabelledRows
    held: LabelledRows
    seed: int


def existing_subject(
    source_model: Fitted, table: OpenTable, test: OpenTable | None, options: Options, audit: AuditOptions
) -> Subject:
    """With no test table, the model's own counts tell whether these are its training rows."""
    options = replace(options, target=options.target or _target_of_imported(source_model, table))
    _refuse_learning_options(source_model, table, options, audit)
    source_model = _with_target_named(with_outcome(source_model, table, options), table, options)
    refuse_protected_target(table, options.target or source_model.schema.measured_target.name, audit)
    schema = source_model.schema
    favourable_side(schema.target, audit.favourable, needed=bool(audit.protected))
    options = replace(options, weight=weight_column(source_model, table, options))
    emptied = source_model.columns_without_values(schema.positions[name] for name in names_in(table, schema))
    source_model = source_model.with_schema(table.refit_columns(schema, emptied))
    rows = rows_for(source_model, table, options.target, options.weight)
    training: LabelledRows | None = rows
    held, split, time_split = None, HoldoutKind.SEEN, None
    if test is not None:
        held, split = rows_for(source_model, test, options.target, options.weight), HoldoutKind.TEST_TABLE
    elif audit.time_column is not None:
        training, held, time_split = hold_out_latest(rows, audit, options.seed)
        time_split = replace(time_split, was_seen=_was_counted_on(source_model, rows))
        split = HoldoutKind.LATEST
    elif earlier := _earlier_split(source_model, rows):
        training, held, split = earlier.training, earlier.held, HoldoutKind.RANDOM
        options = replace(options, seed=earlier.seed)
    elif not _was_counted_on(source_model, rows):
        training, held, split = None, rows, HoldoutKind.UNCONFIRMED
    stale = _stale_figures(source_model, training, rows)
    if stale and training:
        source_model = training.measured(source_model)
    is_uncounted = training is None and source_model.rule_stats is None
    is_own_test = is_written(source_model) and (held is None or is_uncounted)
    source_model = with_figures(source_model, training or rows)
    if is_own_test:  # whoever wrote the rules may or may not have seen these rows
        training, held, split = None, rows, HoldoutKind.UNCONFIRMED
    if source_model.schema.observed is None:
        source_model = _with_cutoff_options(source_model, training or rows, options)
    rows = rows.under(source_model.schema)
    training, held = (each and each.under(rows.schema) for each in (training, held))
    parts = PartBuilder(audit.protected, options.seed)
    first = parts.build(TRAINING, training) if training else parts.build(HELD_OUT, rows)
    second = parts.build(HELD_OUT, held) if training and held else None
    announce_split(split, training, held)
    if not source_model.predictor.has_rules and source_model.card is None:
        imitated = training or surrogate_split(first.dataset, options.seed)[0]
        fitted = source_model
        rules = simplify(source_model, imitated, replace(options, simplify="compact", monotone=None))
    elif options.simplify == "compact" and training is None:
        raise RuleTreeError("Compact rules need rows of their own. Give the training table, and --test.")
    else:
        fitted, rules = deployed_and_shown(source_model, training, options, default="none")
    left_out = _unknown_columns(source_model, options.target, first)
    return Subject(
        fitted=fitted,
        rules=rules,
        source_model=source_model,
        options=options,
        existing=True,
        split=split,
        training=first if training else None,
        held=second if training else first,
        sources=table_infos(table, rows, test, held),
        left_out=left_out | ({options.weight: "weight"} if options.weight else {}),
        identifiers=identifiers_used(source_model, first.cells),
        time_split=time_split,
        stale=stale,
        scores_are_of_test=is_own_test,
    )


def _stale_figures(fitted: Fitted, training: LabelledRows | None, rows: LabelledRows) -> StaleFigures | None:
    """Without training rows, only the table's totals can suggest an edit."""
    match, differing = recount(fitted, training or rows)
    if not differing or (training is None and match is CountsMatch.NONE):
        return None
    return StaleFigures(differing, match is not CountsMatch.NONE, training is not None)


def _with_cutoff_options(fitted: Fitted, rows: LabelledRows, options: Options) -> Fitted:
    """The rows tell which class is the rarer, and which cut-off meets `flag_rate`."""
    target = fitted.schema.target
    totals = class_totals(rows) if len(target.classes) == 2 and target.positive is None else None
    fitted = fitted.with_schema(replace(fitted.schema, target=with_positive(target, options, totals)))
    if options.flag_rate is None or rows.dataset is not None:
        return apply_cutoff_options(fitted, options, rows.dataset)
    if fitted.card is not None:
        return apply_cutoff_options(fitted, options, scorecard_sample(rows, options))
    return replace(apply_cutoff_options(rows.measured(fitted), options), rule_stats=fitted.rule_stats)


def _unknown_columns(fitted: Fitted, target: str | None, part: DataPart) -> dict[str, str]:
    """The table's columns that an existing model lacks, and the model's that the table lacks."""
    known = {*table_names(part.cells, fitted.schema).values(), *filter(None, [target])}
    foreign = {name: "foreign" for name in part.cells.names if name not in known}
    return foreign | dict.fromkeys(sorted(part.absent), "absent")


def _target_of_imported(fitted: Fitted, table: OpenTable) -> str | None:
    """Other libraries do not save the target's name. As in learning, it is then the last column."""
    known = table_names(table, fitted.schema)
    is_ours = fitted.metadata.algorithm in (*SINGLE_TREES, *ENSEMBLES, SCORECARD)
    if (
        is_ours
        or not table.names
        or fitted.schema.measured_target.name in known
        or table.names[-1] in known.values()
    ):
        return None
    notices.inform(f"Target: {table.names[-1]!r} (the last column).")
    return table.names[-1]


def _with_target_named(fitted: Fitted, table: OpenTable, options: Options) -> Fitted:
    """In place of the name that an import made up."""
    if options.target is None or not fitted.metadata.imported or fitted.schema.target.name != "target":
        return fitted
    name = find_names((options.target,), table.names, table.source)[0]
    return (
        fitted
        if name in fitted.schema.positions
        else fitted.with_schema(fitted.schema.with_truth_called(name))
    )


def _earlier_split(fitted: Fitted, rows: LabelledRows) -> _EarlierSplit | None:
    """The split of the audit that made the model, if that was of this same table."""
    metadata = fitted.metadata
    share, seed = metadata.holdout_by_hash if rows.in_engine else metadata.holdout, metadata.seed
    if share is None or not (0 < share < 1 and isinstance(seed, int) and seed >= 0 and len(rows) > 1):
        return None
    training, held = rows.hold_out(share, seed)
    return _EarlierSplit(training, held, seed) if _was_counted_on(fitted, training) else None


def _was_counted_on(fitted: Fitted, rows: LabelledRows) -> bool:
    """Also if the model was edited since."""
    return saved_rows(fitted) == len(rows) and recount(fitted, rows).match in (
        CountsMatch.EXACT,
        CountsMatch.EDITED,
    )


def _refuse_learning_options(fitted: Fitted, table: OpenTable, options: Options, audit: AuditOptions) -> None:
    audit = replace(audit, holdout=None) if audit.time_column else audit  # it then places the cut
    for unused in (*options.outside(Scope.AUDIT_MODEL), *audit.outside(Scope.AUDIT_MODEL)):
        raise RuleTreeError(f"--model audits a model as it is, so {unused.long_flag} does not apply.")
    for name in find_names(options.ignore, table.names, table.source):
        if name in fitted.used_names:
            raise RuleTreeError(
                f"The model uses {name!r}, so it cannot be ignored. Learn a new model without it."
            )
    if options.ordered and not options.monotone:
        raise RuleTreeError("With --model, --ordered serves only --monotone. Give that too, or leave it out.")
    if fitted.predictor.has_rules:
        return
    if fitted.card is not None and options.simplify not in (None, "none"):
        raise RuleTreeError("A scorecard is audited as it is. Leave out --simplify.")
    if options.simplify not in (None, "none", "compact"):
        raise RuleTreeError("An ensemble is audited through compact rules. Leave out --simplify.")
