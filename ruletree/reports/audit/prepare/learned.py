"""Preparing the audit of a model that is learned here."""

from dataclasses import replace

from ruletree.data.infer.column_roles import Decisions, Reason
from ruletree.data.names import find_names
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.tables import OpenTable
from ruletree.model.fitted import Fitted
from ruletree.model.trace import TOP_SPLITS
from ruletree.options import ENSEMBLES, Options
from ruletree.reports.audit.evidence.base import Subject
from ruletree.reports.audit.favourable import favourable_side
from ruletree.reports.audit.holdout import (
    FEWEST_ROWS_TO_SPLIT,
    HELD_OUT,
    HELD_OUT_SHARE,
    TRAINING,
    HoldoutKind,
)
from ruletree.reports.audit.parts import PartBuilder
from ruletree.reports.audit.prepare.steps import (
    announce_split,
    deployed_and_shown,
    hold_out_latest,
    identifiers_used,
    refuse_protected_target,
    rows_for,
    table_infos,
)
from ruletree.reports.audit.settings import AuditOptions
from ruletree.rules.fit import learn_model


def learned_subject(
    table: OpenTable, test: OpenTable | None, options: Options, audit: AuditOptions
) -> Subject:
    times = find_names(tuple(filter(None, [audit.time_column])), table.names, table.source)
    # Later rows lie beyond every time that the model could learn a rule on.
    unread = [name for name in times if name not in find_names(options.keep, table.names, table.source)]
    inputs = learning_inputs(table, replace(options, ignore=(*options.ignore, *unread)))
    rows, pruning_rows, decisions = inputs.rows, inputs.validation_rows, inputs.decisions
    refuse_protected_target(table, decisions.target, audit)
    favourable_side(rows.schema.target, audit.favourable, needed=bool(audit.protected))
    share, split = _plan_split(len(rows), test is not None, audit)
    training, held, time_split = rows, None, None
    if audit.time_column is not None:
        training, held, time_split = hold_out_latest(rows, audit, options.seed)
        share, split = 0, HoldoutKind.LATEST
    elif share:
        training, held = rows.hold_out(share, options.seed)
    if held is not None:
        training, held, *rest = training.refit_schema(held, *filter(None, [pruning_rows]))
        pruning_rows = rest[0] if rest else None
    parts = PartBuilder(audit.protected, options.seed)
    training_part = parts.build(TRAINING, training)  # before the long work, since it may refuse a column
    announce_split(split, training, held)
    learning = replace(inputs.options, algorithm=options.algorithm or _default_algorithm(inputs.options))
    learned, level = learn_model(
        training, learning, pruning_rows, None if options.algorithm in ENSEMBLES else TOP_SPLITS
    )
    source_model = _with_holdout(learned.fitted, share, rows.in_engine) if share else learned.fitted
    fitted, rules = deployed_and_shown(
        source_model, training, replace(inputs.options, simplify=level), "exact"
    )
    if level != options.simplify:  # the tree only gave the search for compact rules its first ideas
        source_model, learned = fitted, replace(learned, trace=None)
    if test is not None:
        held = rows_for(source_model, test, weight=decisions.weight)
    left_out, identifiers = _left_out_by(decisions)
    return Subject(
        fitted=fitted,
        rules=rules,
        source_model=source_model,
        options=options,
        existing=False,
        split=split,
        training=training_part,
        held=parts.build(HELD_OUT, held) if held else None,
        sources=table_infos(table, rows, test, held),
        left_out=left_out | dict.fromkeys(unread, "time"),
        identifiers=[*identifiers, *identifiers_used(source_model, training_part.cells)],
        comparison=learned.comparison,
        trace=learned.trace,
        time_split=time_split,
    )


def _left_out_by(decisions: Decisions) -> tuple[dict[str, str], list[str]]:
    """The reason for each column that was not learned from, and those of them that are identifiers."""
    reasons = {name: str(reason) for name, reason in decisions.left_out}
    identifiers = [
        name for name, why in decisions.left_out if why in (Reason.IDENTIFIER, Reason.NEAR_IDENTIFIER)
    ]
    return reasons | ({decisions.weight: "weight"} if decisions.weight else {}), identifiers


def _default_algorithm(options: Options) -> str | None:
    """For ranking, the default of `fit` does as well as `auto`, in far less time."""
    return None if options.trees is not None or options.objective == "ranking" else "auto"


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


def _with_holdout(fitted: Fitted, share: float, by_hash: bool) -> Fitted:
    """So that a later audit of the saved model can find the same split."""
    old = fitted.metadata
    return replace(
        fitted, metadata=replace(old, holdout_by_hash=share) if by_hash else replace(old, holdout=share)
    )
