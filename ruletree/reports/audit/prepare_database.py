"""The Subject of an audit, from a table that stays in its engine.

The engine learns the model and counts its figures on all the rows. Checks that need rows get a sample.
"""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ruletree import notices
from ruletree.data.table import Table
from ruletree.database.dataset import RemoteRows
from ruletree.database.table import RemoteTable
from ruletree.database.training.train import remote_inputs, train_remote
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import validation_share
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.options import Options
from ruletree.reports.audit import prepare
from ruletree.reports.audit.evidence.base import Subject, TableInfo
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING, DataPart, HoldoutKind
from ruletree.reports.audit.prepare import Tables
from ruletree.reports.audit.settings import AuditOptions
from ruletree.rules.database import simplify_remote

_SAMPLED_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class _Sides:
    """The table's rows that an audit uses, on each side of the split. A test table has the held-out rows."""

    table: RemoteTable
    usable: int
    training: RemoteRows | None
    held: RemoteRows | None
    test: RemoteTable | Table | None


def remote_subject(
    table: RemoteTable, existing: Fitted | None, options: Options, audit: AuditOptions
) -> tuple[Subject, Tables]:
    """With the samples on which to run the exports. Its parts count rows only while the engine is open."""
    test, options = None if audit.test is None else table.other(audit.test), replace(options, db=None)
    is_small = all(each.is_within_budget for each in (table, test) if isinstance(each, RemoteTable))
    if is_small and not (existing and existing.metadata.holdout_by_hash):
        return _fetched_subject(table, test, existing, options, audit)
    if existing is None:
        return _learned_subject(table, test, options, audit)
    return _existing_subject(table, test, existing, options, audit)


def _fetched_subject(
    table: RemoteTable, test: Any, existing: Fitted | None, options: Options, audit: AuditOptions
) -> tuple[Subject, Tables]:
    def whole(other: Any) -> Any:
        return other.sample(other.size, options.seed) if isinstance(other, RemoteTable) else other

    notices.inform(f"The {table.size:,} rows are within the fetch budget, so they are audited in memory.")
    tables = Tables(whole(table), whole(test), table.reading, audit.protected)
    if existing is not None:
        subject = prepare.existing_subject(existing, tables, options, audit)
    else:
        if options.validation is not None and validation_share(options.validation) is None:
            options = replace(options, validation=whole(table.other(options.validation)))
        subject = prepare.learned_subject(tables, options, audit)
    named = [
        replace(source, name=_name(read)) if isinstance(read, RemoteTable) else source
        for source, read in zip(subject.sources, (table, test), strict=False)
    ]
    return replace(subject, sources=named), tables


def _learned_subject(
    table: RemoteTable, test: Any, options: Options, audit: AuditOptions
) -> tuple[Subject, Tables]:
    from ruletree.reports.derivation.top_splits import REQUEST

    inputs = remote_inputs(table, options)
    training, held, decisions = inputs.rows, None, inputs.decisions
    share, split = prepare.plan_split(len(training), test is not None, audit)
    if share:
        training, held = training.hold_out(share, options.seed)
        training = training.with_own_fills()
        held = held.under(training.schema)
        notices.inform(f"Held out {len(held):,} of {len(inputs.rows):,} rows as the test, by hash.")
    learning = replace(inputs.options, algorithm=options.algorithm or prepare.default_algorithm(options))
    learned = train_remote(training, learning, inputs.validation, REQUEST)
    source_model = replace(
        learned.fitted, metadata=replace(learned.fitted.metadata, holdout_by_hash=share or None)
    )
    fitted = simplify_remote(source_model, training, replace(options, simplify=options.simplify or "exact"))
    tables, parts, sources = _sampled(
        source_model, _Sides(table, len(inputs.rows), training, held, test), options, audit
    )
    prepare.refuse_protected_target(tables, decisions.target)
    left_out, identifiers = prepare.left_out_by(decisions)
    subject = Subject(
        *(fitted, fitted, source_model, options, False, split, parts[0], parts[1], sources, left_out),
        [*identifiers, *prepare.identifiers_used(source_model, tables.data)],
        learned.comparison,
        learned.trace,
    )
    return subject, tables


def _existing_subject(
    table: RemoteTable, test: Any, source_model: Fitted, options: Options, audit: AuditOptions
) -> tuple[Subject, Tables]:
    """As in memory, the model's own counts tell whether these are its training rows."""
    if not source_model.predictor.has_rules:
        raise RuleTreeError(
            "An ensemble is audited in memory. Raise fetch_mb, or give a query with fewer rows."
        )
    rows = _rows_for(source_model, table, options.target)
    sides, split = _Sides(table, len(rows), rows, None, test), HoldoutKind.TEST_TABLE
    share, seed = source_model.metadata.holdout_by_hash, source_model.metadata.seed
    if test is None:
        sides, split = replace(sides, training=None, held=rows), HoldoutKind.UNCONFIRMED
        was_split = isinstance(share, float) and 0 < share < 1 and isinstance(seed, int)
        kept, held = rows.hold_out(share, seed) if was_split else (rows, None)  # type: ignore[arg-type]
        if source_model.rule_stats is not None and np.array_equal(
            source_model.rule_stats.counts, _figures(kept, source_model).counts
        ):
            sides, split = (
                replace(sides, training=kept, held=held),
                HoldoutKind.RANDOM if was_split else HoldoutKind.SEEN,
            )
            options = replace(options, seed=seed) if was_split else options
    tables, parts, sources = _sampled(source_model, sides, options, audit)
    prepare.refuse_learning_options(source_model, tables.data, options, audit)
    prepare.refuse_protected_target(tables, options.target or source_model.schema.target.name)
    if options.simplify == "compact" and sides.training is None:
        raise RuleTreeError("Compact rules need rows of their own. Give the training table, and --test.")
    fitted = simplify_remote(source_model, sides.training or rows, options)
    subject = Subject(
        *(fitted, fitted, source_model, options, True, split, parts[0], parts[1], sources),
        prepare.unknown_columns(source_model, tables.data, options.target, parts[0] or parts[1]),
        prepare.identifiers_used(source_model, tables.data),
    )
    return subject, tables


def _sampled(
    fitted: Fitted, sides: _Sides, options: Options, audit: AuditOptions
) -> tuple[Tables, list[Any], list[TableInfo]]:
    """The samples; the training and held-out Parts, or None; and the tables that they came from."""
    table, test, seed = sides.table, sides.test, options.seed
    sources = [TableInfo("data", _name(table), table.size, table.size - sides.usable, None)]
    places = [(table, sides.training), (table, sides.held)]
    if isinstance(test, RemoteTable):
        held = _rows_for(fitted, test, options.target)
        places[1] = (test, held)
        sources.append(TableInfo("test", _name(test), test.size, test.size - len(held), None))
    samples = [rows and where.sample(_SAMPLED_ROWS, seed, rows) for where, rows in places]
    samples[1] = test if isinstance(test, Table) else samples[1]
    first, *second = (each for each in samples if isinstance(each, Table))
    tables, parts = Tables(first, second[0] if second else None, table.reading, audit.protected), []
    for name, sample, (_, rows) in zip((TRAINING, HELD_OUT), samples, places, strict=True):
        parts.append(
            _part(name, fitted, tables, sample, rows, options.target) if isinstance(sample, Table) else None
        )
    if isinstance(test, Table) and parts[1] is not None:
        sources.append(prepare.source_of("test", test, len(parts[1].dataset)))
    return tables, parts, sources


def _part(
    name: str, fitted: Fitted, tables: Tables, sample: Table, rows: RemoteRows | None, target: str | None
) -> DataPart:
    part = tables.part(name, prepare.rows_for(fitted, sample, target), sample)
    return part if rows is None else replace(part, counter=lambda model: _figures(rows, model))


def _rows_for(fitted: Fitted, table: RemoteTable, target: str | None) -> RemoteRows:
    schema = fitted.schema
    present = {at for name, at in schema.positions.items() if name in table.names}
    named = replace(schema, target=replace(schema.target, name=target or schema.target.name))
    return table.labelled(named, sorted({*fitted.predictor.used_columns, *present})).under(schema)


def _figures(rows: RemoteRows, fitted: Fitted) -> RuleStats:
    figures = rows.measured(fitted).rule_stats
    assert figures is not None
    return figures


def _name(table: RemoteTable) -> str:
    """A report names a file without its folder."""
    return os.path.basename(table.source.rstrip("/"))
