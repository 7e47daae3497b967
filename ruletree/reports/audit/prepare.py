"""What an audit examines: the holdout split of its rows, and the model, learned here or given."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruletree import notices
from ruletree.data.infer.column_roles import Decisions, Reason
from ruletree.data.infer.schema import is_identifier
from ruletree.data.names import find_names, match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import class_totals, learning_inputs, train_from
from ruletree.learn.tables import LabelledRows, OpenTable
from ruletree.model.cutoff import apply_cutoff_options, with_positive
from ruletree.model.fitted import Fitted
from ruletree.option_sets import Scope
from ruletree.options import ENSEMBLES, SINGLE_TREES, Options
from ruletree.reports.audit.evidence.base import Subject, TableInfo
from ruletree.reports.audit.holdout import (
    FEWEST_ROWS_TO_SPLIT,
    HELD_OUT,
    HELD_OUT_SHARE,
    TRAINING,
    DataPart,
    HoldoutKind,
    rows_for_imitation,
)
from ruletree.reports.audit.parts import PartBuilder, names_in
from ruletree.reports.audit.settings import AuditOptions
from ruletree.rules.simplify import simplify
from ruletree.schema import Schema


class _EarlierSplit(NamedTuple):
    training: LabelledRows
    held: LabelledRows
    seed: int


def prepare_subject(
    table: OpenTable, existing: Fitted | None, options: Options, audit: AuditOptions
) -> Subject:
    """Its parts can count rows only while `table` is open."""
    test, options = None if audit.test is None else table.other(audit.test), replace(options, db=None)
    # Only an engine can find a split by hash again.
    was_split_by_hash = existing is not None and existing.metadata.holdout_by_hash is not None
    if (
        table.in_engine
        and not was_split_by_hash
        and all(each.fits_in_memory for each in (table, test) if each)
    ):
        notices.inform(f"The {table.size:,} rows are within the fetch budget, so they are audited in memory.")
        table, test = table.loaded(), test and test.loaded()
    if existing is None:
        return _learned_subject(table, test, options, audit)
    return _existing_subject(existing, table, test, options, audit)


def _learned_subject(
    table: OpenTable, test: OpenTable | None, options: Options, audit: AuditOptions
) -> Subject:
    from ruletree.reports.derivation.top_splits import REQUEST

    inputs = learning_inputs(table, options)
    rows, pruning_rows, decisions = inputs.rows, inputs.validation_rows, inputs.decisions
    _refuse_protected_target(table, decisions.target, audit)
    share, split = _plan_split(len(rows), test is not None, audit)
    training, held = rows, None
    if share:
        training, held = rows.hold_out(share, options.seed)
        training, held, *rest = training.refit_schema(held, *filter(None, [pruning_rows]))
        pruning_rows = rest[0] if rest else None
    parts = PartBuilder(audit.protected, options.seed)
    training_part = parts.build(TRAINING, training)  # before the long work, since it may refuse a column
    _announce(split, training, held)
    learning = replace(inputs.options, algorithm=options.algorithm or _default_algorithm(options))
    learned = train_from(
        training, learning, pruning_rows, None if options.algorithm in ENSEMBLES else REQUEST
    )
    source_model = apply_cutoff_options(learned.fitted, options, training.dataset)
    source_model = _with_holdout(source_model, share, rows.in_engine) if share else source_model
    fitted, rules = _simplified(source_model, training, options, default="exact")
    if test is not None:
        held = _rows_for(source_model, test)
    left_out, identifiers = _left_out_by(decisions)
    return Subject(
        *(fitted, rules, source_model, options, False, split, training_part),
        parts.build(HELD_OUT, held) if held else None,
        _sources(table, rows, test, held),
        left_out,
        [*identifiers, *_identifiers_used(source_model, training_part.cells)],
        learned.comparison,
        learned.trace,
    )


def _existing_subject(
    source_model: Fitted, table: OpenTable, test: OpenTable | None, options: Options, audit: AuditOptions
) -> Subject:
    """With no test table, the model's own counts tell whether these are its training rows."""
    options = replace(options, target=options.target or _target_of_imported(source_model, table))
    _refuse_learning_options(source_model, table, options, audit)
    _refuse_protected_target(table, options.target or source_model.schema.target.name, audit)
    schema = source_model.schema
    emptied = source_model.columns_without_values(schema.positions[name] for name in names_in(table, schema))
    source_model = source_model.with_schema(table.refit_columns(schema, emptied))
    rows = _rows_for(source_model, table, options.target)
    training: LabelledRows | None = rows
    held, split = None, HoldoutKind.SEEN
    if test is not None:
        held, split = _rows_for(source_model, test, options.target), HoldoutKind.TEST_TABLE
    elif earlier := _earlier_split(source_model, rows):
        training, held, split = earlier.training, earlier.held, HoldoutKind.RANDOM
        options = replace(options, seed=earlier.seed)
    elif not _was_counted_on(source_model, rows):
        training, held, split = None, rows, HoldoutKind.UNCONFIRMED
    source_model = _with_cutoff_options(source_model, training or rows, options)
    rows = rows.under(source_model.schema)
    training, held = (each and each.under(rows.schema) for each in (training, held))
    parts = PartBuilder(audit.protected, options.seed)
    first = parts.build(TRAINING, training) if training else parts.build(HELD_OUT, rows)
    second = parts.build(HELD_OUT, held) if training and held else None
    _announce(split, training, held)
    if not source_model.predictor.has_rules:
        imitated = training or rows_for_imitation(first.dataset, options.seed)[0]
        fitted, rules = source_model, simplify(source_model, imitated, replace(options, simplify="compact"))
    elif options.simplify == "compact" and training is None:
        raise RuleTreeError("Compact rules need rows of their own. Give the training table, and --test.")
    else:
        fitted, rules = _simplified(source_model, training, options, default="none")
    return Subject(
        *(fitted, rules, source_model, options, True, split),
        first if training else None,
        second if training else first,
        _sources(table, rows, test, held),
        _unknown_columns(source_model, options.target, first),
        _identifiers_used(source_model, first.cells),
    )


def _with_cutoff_options(fitted: Fitted, rows: LabelledRows, options: Options) -> Fitted:
    """The rows tell which class is the rarer, and which cut-off meets `flag_rate`."""
    target = fitted.schema.target
    totals = class_totals(rows) if len(target.classes) == 2 and target.positive is None else None
    fitted = fitted.with_schema(replace(fitted.schema, target=with_positive(target, options, totals)))
    if options.flag_rate is None or rows.dataset is not None:
        return apply_cutoff_options(fitted, options, rows.dataset)
    return replace(apply_cutoff_options(rows.measured(fitted), options), rule_stats=fitted.rule_stats)


def _left_out_by(decisions: Decisions) -> tuple[dict[str, str], list[str]]:
    """The reason for each column that was not learned from, and those of them that are identifiers."""
    reasons = {name: str(reason) for name, reason in decisions.left_out}
    identifiers = [
        name for name, why in decisions.left_out if why in (Reason.IDENTIFIER, Reason.NEAR_IDENTIFIER)
    ]
    return reasons | ({decisions.weight: "weight"} if decisions.weight else {}), identifiers


def _unknown_columns(fitted: Fitted, target: str | None, part: DataPart) -> dict[str, str]:
    """The table's columns that an existing model lacks, and the model's that the table lacks."""
    known = {*_match(part.cells, fitted.schema).values(), *filter(None, [target])}
    foreign = {name: "foreign" for name in part.cells.names if name not in known}
    return foreign | dict.fromkeys(sorted(part.absent), "absent")


def _target_of_imported(fitted: Fitted, table: OpenTable) -> str | None:
    """Other libraries do not save the target's name. As in learning, it is then the last column."""
    known = _match(table, fitted.schema)
    is_ours = fitted.metadata.algorithm in (*SINGLE_TREES, *ENSEMBLES)
    if is_ours or not table.names or fitted.schema.target.name in known or table.names[-1] in known.values():
        return None
    notices.inform(f"Target: {table.names[-1]!r} (the last column).")
    return table.names[-1]


def _default_algorithm(options: Options) -> str | None:
    return None if options.trees is not None else "auto"


def _simplified(
    source_model: Fitted, rows: LabelledRows | None, options: Options, default: str
) -> tuple[Fitted, Fitted]:
    """The model to ship, and the rules to show."""
    if not source_model.predictor.has_rules and options.simplify in (None, "none"):
        return source_model, simplify(source_model, rows, replace(options, simplify="compact"))
    simplified = simplify(source_model, rows, replace(options, simplify=options.simplify or default))
    return simplified, simplified


def _plan_split(rows: int, has_test: bool, audit: AuditOptions) -> tuple[float, HoldoutKind]:
    if has_test:
        if audit.holdout:
            raise RuleTreeError(
                "With --test, the held-out rows are those of the test table. Leave out --holdout."
            )
        return 0, HoldoutKind.TEST_TABLE
    if audit.holdout == 0:
        return 0, HoldoutKind.DECLINED
    if rows < (2 if audit.holdout else FEWEST_ROWS_TO_SPLIT):
        return 0, HoldoutKind.TOO_SMALL
    return audit.holdout or HELD_OUT_SHARE, HoldoutKind.RANDOM


def _announce(split: HoldoutKind, training: LabelledRows | None, held: LabelledRows | None) -> None:
    if split is HoldoutKind.RANDOM and training and held:
        how = ", by hash" if held.in_engine else ""
        notices.inform(f"Held out {len(held):,} of {len(training) + len(held):,} rows as the test{how}.")
    elif split is HoldoutKind.TOO_SMALL:
        notices.inform(f"Under {FEWEST_ROWS_TO_SPLIT} rows: all are used for learning, so there is no test.")


def _with_holdout(fitted: Fitted, share: float, by_hash: bool) -> Fitted:
    """So that a later audit of the saved model can find the same split."""
    old = fitted.metadata
    return replace(
        fitted, metadata=replace(old, holdout_by_hash=share) if by_hash else replace(old, holdout=share)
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
    saved = fitted.rule_stats
    if saved is None or saved.rows != len(rows) or (now := rows.measured(fitted).rule_stats) is None:
        return False
    return np.array_equal(saved.counts, now.counts)


def _match(table: OpenTable | Table, schema: Schema) -> dict[str, str]:
    """The table's name for each of the Schema's that it has."""
    return match_names([*schema.positions, schema.target.name], table.names)


def _rows_for(fitted: Fitted, table: OpenTable, target: str | None = None) -> LabelledRows:
    """The columns that the model uses must be there; its other inputs are read if they are."""
    schema = fitted.schema
    present = {schema.positions[name] for name in names_in(table, schema)}
    return table.labelled(schema, sorted({*fitted.predictor.used_columns, *present}), target=target)


def _identifiers_used(fitted: Fitted, table: Table) -> list[str]:
    names = _match(table, fitted.schema)
    used = (fitted.schema.columns[position].name for position in fitted.predictor.used_columns)
    return [name for name in used if name in names and is_identifier(table, names[name])]


def _refuse_protected_target(table: OpenTable, target: str, audit: AuditOptions) -> None:
    if target in find_names(audit.protected, table.names, table.source):
        raise RuleTreeError(f"{target!r} is the target, so it cannot also be protected.")


def _refuse_learning_options(fitted: Fitted, table: OpenTable, options: Options, audit: AuditOptions) -> None:
    for unused in (*options.outside(Scope.AUDIT_MODEL), *audit.outside(Scope.AUDIT_MODEL)):
        raise RuleTreeError(f"--model audits a model as it is, so {unused.long_flag} does not apply.")
    used = {fitted.schema.columns[position].name for position in fitted.predictor.used_columns}
    for name in find_names(options.ignore, table.names, table.source):
        if name in used:
            raise RuleTreeError(
                f"The model uses {name!r}, so it cannot be ignored. Learn a new model without it."
            )
    if fitted.predictor.has_rules:
        return
    if table.in_engine:
        raise RuleTreeError(
            "An ensemble is audited in memory. Raise fetch_mb, or give a query with fewer rows."
        )
    if options.simplify not in (None, "none", "compact"):
        raise RuleTreeError("An ensemble is audited through compact rules. Leave out --simplify.")


def _sources(
    table: OpenTable, rows: LabelledRows, test: OpenTable | None, held: LabelledRows | None
) -> list[TableInfo]:
    sources = [_table_info("data", table, rows)]
    if test is not None and held is not None:
        sources.append(_table_info("test", test, held))
    return sources


def _table_info(role: str, table: OpenTable, usable: LabelledRows) -> TableInfo:
    name, sha256 = table.fingerprint()
    return TableInfo(role, name, table.size, table.size - len(usable), sha256)
