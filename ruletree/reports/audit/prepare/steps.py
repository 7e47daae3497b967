"""The steps that preparing a learned model and a ready-made one have in common."""

from dataclasses import replace

from ruletree import notices
from ruletree.data.infer.schema import is_identifier
from ruletree.data.names import find_names, match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.tables import LabelledRows, OpenTable
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import one_rule
from ruletree.options import Options
from ruletree.reports.audit.evidence.base import TableInfo, TimeSplit
from ruletree.reports.audit.holdout import FEWEST_ROWS_TO_SPLIT, HELD_OUT_SHARE, HoldoutKind
from ruletree.reports.audit.parts import names_in
from ruletree.reports.audit.settings import AuditOptions
from ruletree.reports.audit.time_split import split_by_time
from ruletree.rules.simplify import simplify
from ruletree.schema import Schema


def hold_out_latest(
    rows: LabelledRows, audit: AuditOptions, seed: int
) -> tuple[LabelledRows, LabelledRows, TimeSplit]:
    assert audit.time_column is not None
    training, held, found = split_by_time(rows, audit.time_column, audit.holdout or HELD_OUT_SHARE, seed)
    notices.inform(
        f"Held out the latest {len(held):,} of {len(rows):,} rows as the test: "
        f"those whose {found.column!r} is after {found.last_training}."
    )
    return training, held, found


def deployed_and_shown(
    source_model: Fitted, rows: LabelledRows | None, options: Options, default: str
) -> tuple[Fitted, Fitted]:
    """The model to deploy, and the rules to show."""
    if source_model.card is not None:
        return source_model, Fitted(one_rule(source_model.schema))
    if not source_model.predictor.has_rules and options.simplify in (None, "none"):
        return source_model, simplify(source_model, rows, replace(options, simplify="compact"))
    simplified = simplify(source_model, rows, replace(options, simplify=options.simplify or default))
    return simplified, simplified


def announce_split(split: HoldoutKind, training: LabelledRows | None, held: LabelledRows | None) -> None:
    if split is HoldoutKind.RANDOM and training and held:
        how = ", by hash" if held.in_engine else ""
        notices.inform(f"Held out {len(held):,} of {len(training) + len(held):,} rows as the test{how}.")
    elif split is HoldoutKind.TOO_SMALL:
        notices.inform(f"Under {FEWEST_ROWS_TO_SPLIT} rows: all are used for learning, so there is no test.")


def table_names(table: OpenTable | Table, schema: Schema) -> dict[str, str]:
    """The table's name for each of the Schema's that it has."""
    return match_names([*schema.positions, schema.measured_target.name], table.names)


def rows_for(
    fitted: Fitted, table: OpenTable, target: str | None = None, weight: str | None = None
) -> LabelledRows:
    """The columns that the model uses must be there. Its other inputs and the weights may be."""
    weight = weight and match_names([weight], table.names).get(weight)
    schema = fitted.schema
    present = {schema.positions[name] for name in names_in(table, schema)}
    return table.labelled(schema, sorted({*fitted.predictor.used_columns, *present}), weight, target)


def identifiers_used(fitted: Fitted, table: Table) -> list[str]:
    names = table_names(table, fitted.schema)
    return [name for name in fitted.used_names if name in names and is_identifier(table, names[name])]


def refuse_protected_target(table: OpenTable, target: str, audit: AuditOptions) -> None:
    if target in find_names(audit.protected, table.names, table.source):
        raise RuleTreeError(f"{target!r} is the target, so it cannot also be protected.")


def table_infos(
    table: OpenTable, rows: LabelledRows, test: OpenTable | None, held: LabelledRows | None
) -> list[TableInfo]:
    sources = [_table_info("data", table, rows)]
    if test is not None and held is not None:
        sources.append(_table_info("test", test, held))
    return sources


def _table_info(role: str, table: OpenTable, usable: LabelledRows) -> TableInfo:
    name, sha256 = table.fingerprint()
    return TableInfo(role, name, table.size, table.size - len(usable), sha256)
