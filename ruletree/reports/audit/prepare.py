"""The Subject of an audit, from tables in memory: the rows divided, and the model learned or given."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from pandas.util import hash_pandas_object

from ruletree import notices
from ruletree.data.dataset import Dataset
from ruletree.data.encode import encode_cells, labelled
from ruletree.data.infer.column_roles import Decisions, Reason
from ruletree.data.infer.schema import infer_column, is_identifier
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.train import train
from ruletree.model.fitted import Fitted
from ruletree.options import ENSEMBLES, SINGLE_TREES, Options
from ruletree.reports.audit.evidence.base import Subject, TableInfo
from ruletree.reports.audit.holdout import (
    FEWEST_ROWS_TO_SPLIT,
    HELD_OUT,
    HELD_OUT_SHARE,
    TRAINING,
    DataPart,
    HoldoutKind,
    Protected,
    divide,
    known_from_training,
    rows_for_imitation,
)
from ruletree.reports.audit.settings import AuditOptions
from ruletree.rules.simplify import simplify
from ruletree.schema import Column, Kind, Schema

_MOST_CODED_GROUPS = 12  # a number with no more values than this is a code
_WITH_A_MODEL = {"target", "ignore", "simplify", "max_rules", "brevity", "seed", "jobs"}


@dataclass(frozen=True, eq=False)
class Tables:
    data: Table
    test: Table | None
    reading: ReadOptions
    protected_names: Sequence[str]

    @cached_property
    def protected(self) -> list[Protected]:
        """With a value for every row of `data`."""
        found = []
        for name in dict.fromkeys(self.data.find_all(self.protected_names)):
            if is_identifier(self.data, name):
                raise RuleTreeError(
                    f"{name!r} is an identifier, so it has no groups. Leave it out of --protected."
                )
            column, values = infer_column(self.data, name)
            few = column.kind is Kind.NUMBER and len(np.unique(values)) <= _MOST_CODED_GROUPS
            found.append(
                Protected(*infer_column(self.data, name, categorical=True))
                if few
                else Protected(column, values)
            )
        return found

    def part(self, name: str, dataset: Dataset, table: Table) -> DataPart:
        """`dataset` holds rows of `table`."""
        whole = (
            self.protected
            if table is self.data
            else [_same_column(each.column, table) for each in self.protected]
        )
        rows = slice(None) if dataset.rows is None else dataset.rows
        absent = frozenset(dataset.schema.positions) - _names_in(table, dataset.schema)
        return DataPart(
            name, dataset, [Protected(column, values[rows]) for column, values in whole], absent=absent
        )


def _same_column(column: Column, table: Table) -> Protected:
    """A group that only this table has is still a group."""
    if column.kind in (Kind.TEXT, Kind.CODE):
        return Protected(*infer_column(table, column.name, categorical=True))
    encode_cells(table.cells(table.find(column.name)), column, values := np.empty(len(table)))
    return Protected(column, values)


def learned_subject(tables: Tables, options: Options, audit: AuditOptions) -> Subject:
    from ruletree.reports.derivation.top_splits import REQUEST

    inputs = learning_inputs(tables.data, options, tables.reading)
    dataset, decisions, pruning_rows = inputs.dataset, inputs.decisions, inputs.validation
    refuse_protected_target(tables, decisions.target)
    share, split = plan_split(len(dataset), tables.test is not None, audit)
    training, held = dataset, None
    if share:
        divided = (*divide(dataset, share, options.seed), *filter(None, [pruning_rows]))
        training, held, *rest = known_from_training(*divided)
        pruning_rows = rest[0] if rest else None
    _announce(split, training, held)
    learning = replace(inputs.options, algorithm=options.algorithm or default_algorithm(options))
    learned = train(training, learning, pruning_rows, None if options.algorithm in ENSEMBLES else REQUEST)
    source_model = learned.fitted
    if share:  # so that a later audit of the saved model can find the same split
        source_model = replace(source_model, metadata=replace(source_model.metadata, holdout=share))
    fitted, rules = _simplified(source_model, training, options, default="exact")
    parts: list[Any] = [
        tables.part(TRAINING, training, tables.data),
        held and tables.part(HELD_OUT, held, tables.data),
    ]
    if tables.test is not None:
        parts[1] = tables.part(HELD_OUT, rows_for(source_model, tables.test), tables.test)
    left_out, identifiers = left_out_by(decisions)
    return Subject(
        *(fitted, rules, source_model, options, False, split, parts[0], parts[1]),
        _sources(tables, dataset, parts[1]),
        left_out,
        [*identifiers, *identifiers_used(source_model, tables.data)],
        learned.comparison,
        learned.trace,
    )


def existing_subject(source_model: Fitted, tables: Tables, options: Options, audit: AuditOptions) -> Subject:
    """With no test table, the model's own counts tell whether these are its training rows."""
    options = replace(options, target=options.target or _answers_of_imported(source_model, tables.data))
    refuse_learning_options(source_model, tables.data, options, audit)
    refuse_protected_target(tables, options.target or source_model.schema.target.name)
    dataset = rows_for(source_model, tables.data, options.target)
    training: Dataset | None = dataset
    held, held_table, split = None, tables.data, HoldoutKind.SEEN
    if tables.test is not None:
        held, held_table, split = (
            rows_for(source_model, tables.test, options.target),
            tables.test,
            HoldoutKind.TEST_TABLE,
        )
    elif earlier := _earlier_split(source_model, dataset):
        (training, held, seed), split = earlier, HoldoutKind.RANDOM
        options = replace(options, seed=seed)
    elif not _was_counted_on(source_model, dataset):
        training, held, split = None, dataset, HoldoutKind.UNCONFIRMED
    _announce(split, training, held)
    if not source_model.predictor.has_rules:
        rows = training or rows_for_imitation(dataset, options.seed)[0]
        fitted, rules = source_model, simplify(source_model, rows, replace(options, simplify="compact"))
    elif options.simplify == "compact" and training is None:
        raise RuleTreeError("Compact rules need rows of their own. Give the training table, and --test.")
    else:
        fitted, rules = _simplified(source_model, training, options, default="none")
    parts: list[Any] = [
        training and tables.part(TRAINING, training, tables.data),
        held and tables.part(HELD_OUT, held, held_table),
    ]
    return Subject(
        *(fitted, rules, source_model, options, True, split, parts[0], parts[1]),
        _sources(tables, dataset, parts[1]),
        unknown_columns(source_model, tables.data, options.target, parts[0] or parts[1]),
        identifiers_used(source_model, tables.data),
    )


def left_out_by(decisions: Decisions) -> tuple[dict[str, str], list[str]]:
    """The reason for each column that was not learned from, and those of them that are identifiers."""
    reasons = {name: str(reason) for name, reason in decisions.left_out}
    identifiers = [
        name for name, why in decisions.left_out if why in (Reason.IDENTIFIER, Reason.NEAR_IDENTIFIER)
    ]
    return reasons | ({decisions.weight: "weight"} if decisions.weight else {}), identifiers


def unknown_columns(
    fitted: Fitted, table: Table, target: str | None, part: DataPart | None
) -> dict[str, str]:
    """The table's columns that an existing model lacks, and the model's that the table lacks."""
    known = {*_match(table, fitted.schema).values(), *filter(None, [target])}
    foreign = {name: "foreign" for name in table.names if name not in known}
    return foreign | dict.fromkeys(sorted(part.absent if part else ()), "absent")


def _answers_of_imported(fitted: Fitted, table: Table) -> str | None:
    """Other libraries do not save the target's name. As in learning, it is then the last column."""
    known = match_names([*fitted.schema.positions, fitted.schema.target.name], table.names)
    is_ours = fitted.metadata.algorithm in (*SINGLE_TREES, *ENSEMBLES)
    if is_ours or not table.names or fitted.schema.target.name in known or table.names[-1] in known.values():
        return None
    notices.inform(f"Target: {table.names[-1]!r} (the last column).")
    return table.names[-1]


def default_algorithm(options: Options) -> str | None:
    return None if options.trees is not None else "auto"


def _simplified(
    source_model: Fitted, rows: Dataset | None, options: Options, default: str
) -> tuple[Fitted, Fitted]:
    """The model to ship, and the rules to show."""
    if not source_model.predictor.has_rules and options.simplify in (None, "none"):
        return source_model, simplify(source_model, rows, replace(options, simplify="compact"))
    simplified = simplify(source_model, rows, replace(options, simplify=options.simplify or default))
    return simplified, simplified


def plan_split(rows: int, has_test: bool, audit: AuditOptions) -> tuple[float, HoldoutKind]:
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


def _announce(split: HoldoutKind, training: Dataset | None, held: Dataset | None) -> None:
    if split is HoldoutKind.RANDOM and training and held:
        notices.inform(f"Held out {len(held):,} of {len(training) + len(held):,} rows as the test.")
    elif split is HoldoutKind.TOO_SMALL:
        notices.inform(f"Under {FEWEST_ROWS_TO_SPLIT} rows: all are used for learning, so there is no test.")


def _earlier_split(fitted: Fitted, dataset: Dataset) -> tuple[Dataset, Dataset, int] | None:
    """The split of the audit that made the model, if that was of this same table."""
    share, seed = fitted.metadata.holdout, fitted.metadata.seed
    if not (
        isinstance(share, Real)
        and 0 < float(share) < 1
        and isinstance(seed, int)
        and seed >= 0
        and len(dataset) > 1
    ):
        return None
    training, held = divide(dataset, float(share), seed)
    return (training, held, seed) if _was_counted_on(fitted, training) else None


def _was_counted_on(fitted: Fitted, dataset: Dataset) -> bool:
    saved = fitted.rule_stats
    if saved is None or saved.rows != len(dataset) or (now := fitted.measured(dataset).rule_stats) is None:
        return False
    return np.array_equal(saved.counts, now.counts)


def _match(table: Table, schema: Schema) -> dict[str, str]:
    """The table's name for each of the Schema's that it has."""
    return match_names([*schema.positions, schema.target.name], table.names)


def _names_in(table: Table, schema: Schema) -> set[str]:
    return set(_match(table, schema) if table.named else schema.positions)


def rows_for(fitted: Fitted, table: Table, target: str | None = None) -> Dataset:
    """The columns that the model uses must be there; its other inputs are read if they are."""
    schema = fitted.schema
    present = {schema.positions[name] for name in _names_in(table, schema) if name in schema.positions}
    named = (
        schema if target is None else replace(schema, target=replace(schema.target, name=table.find(target)))
    )
    return replace(labelled(table, named, sorted({*fitted.predictor.used_columns, *present})), schema=schema)


def identifiers_used(fitted: Fitted, table: Table) -> list[str]:
    names = _match(table, fitted.schema)
    used = (fitted.schema.columns[position].name for position in fitted.predictor.used_columns)
    return [name for name in used if name in names and is_identifier(table, names[name])]


def refuse_protected_target(tables: Tables, target: str) -> None:
    if any(each.column.name == target for each in tables.protected):
        raise RuleTreeError(f"{target!r} is the target, so it cannot also be protected.")


def refuse_learning_options(fitted: Fitted, table: Table, options: Options, audit: AuditOptions) -> None:
    for name in [*options.given(), *(["holdout"] if audit.holdout is not None else [])]:
        if name not in _WITH_A_MODEL:
            raise RuleTreeError(
                f"--model audits a model as it is, so --{name.replace('_', '-')} does not apply."
            )
    used = {fitted.schema.columns[position].name for position in fitted.predictor.used_columns}
    for name in table.find_all(options.ignore):
        if name in used:
            raise RuleTreeError(
                f"The model uses {name!r}, so it cannot be ignored. Learn a new model without it."
            )
    if not fitted.predictor.has_rules and options.simplify not in (None, "none", "compact"):
        raise RuleTreeError("An ensemble is audited through compact rules. Leave out --simplify.")


def _sources(tables: Tables, dataset: Dataset, held: DataPart | None) -> list[TableInfo]:
    sources = [source_of("data", tables.data, len(dataset))]
    if tables.test is not None and held is not None:
        sources.append(source_of("test", tables.test, len(held.dataset)))
    return sources


def source_of(role: str, table: Table, usable: int) -> TableInfo:
    """A file's fingerprint is that of its bytes; any other table's is that of its cells."""
    path = os.path.expanduser(table.source)
    if os.path.isfile(path):
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return TableInfo(role, os.path.basename(path), len(table), len(table) - usable, digest)
    frame = table.frame()
    frame = frame.astype({name: str for name, kind in frame.dtypes.items() if kind == np.dtype(object)})
    cells = hashlib.sha256(repr(table.names).encode())
    cells.update(hash_pandas_object(frame, index=False).to_numpy().astype("<u8").tobytes())
    return TableInfo(role, None, len(table), len(table) - usable, cells.hexdigest())
