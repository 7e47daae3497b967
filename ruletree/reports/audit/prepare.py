"""What an audit examines: the holdout split of its rows, and the model, learned here or given."""

from dataclasses import replace
from typing import NamedTuple

from ruletree import notices
from ruletree.data.infer.column_roles import Decisions, Reason, target_name
from ruletree.data.infer.schema import is_identifier
from ruletree.data.names import find_names, match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import class_totals, learning_inputs
from ruletree.learn.profile import with_profile
from ruletree.learn.tables import LabelledRows, OpenTable
from ruletree.model.cutoff import apply_cutoff_options, with_positive
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import one_rule
from ruletree.option_sets import Scope
from ruletree.options import ENSEMBLES, SCORECARD, SINGLE_TREES, Options
from ruletree.reports.audit.evidence.base import StaleFigures, Subject, TableInfo, TimeSplit
from ruletree.reports.audit.favourable import favourable_side
from ruletree.reports.audit.given_model import weight_column
from ruletree.reports.audit.holdout import (
    FEWEST_ROWS_TO_SPLIT,
    HELD_OUT,
    HELD_OUT_SHARE,
    TRAINING,
    DataPart,
    HoldoutKind,
    rows_for_imitation,
)
from ruletree.reports.audit.observed import is_written
from ruletree.reports.audit.parts import PartBuilder, names_in
from ruletree.reports.audit.saved_counts import Match, recount, saved_rows
from ruletree.reports.audit.settings import AuditOptions
from ruletree.reports.audit.time_split import split_by_time
from ruletree.reports.audit.written import judged_by_outcomes, with_figures, with_outcome
from ruletree.rules.fit import learn_model
from ruletree.rules.scorecard import scorecard_sample
from ruletree.rules.simplify import simplify
from ruletree.schema import Schema

_ROWS_TO_COUNT_CLASSES = 20_000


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
    if audit.time_column is not None and (test is not None or audit.holdout == 0):
        other = "--test" if test else "--holdout 0"
        raise RuleTreeError(f"--time-column makes the table's latest rows the test. Leave out {other}.")
    positive = options.positive
    if positive is not None and not _has_two_classes(table, existing, options):
        options = replace(options, positive=None)  # the figures set it against the rest, but the model cannot
    if existing is None:
        subject = _learned_subject(table, test, options, audit)
    else:
        subject = _existing_subject(existing, table, test, options, audit)
    subject = replace(subject, options=replace(subject.options, positive=positive))
    return judged_by_outcomes(_with_profile(subject))


def _with_profile(subject: Subject) -> Subject:
    """So that what is shipped can be monitored. A ready-made model of ours keeps its fingerprint."""
    fitted = subject.fitted
    is_wanted = not subject.existing or subject.stale or (fitted.metadata.imported and not fitted.profile)
    part = subject.held if subject.scores_are_of_test else subject.training
    if part is None or not is_wanted:
        return subject
    profiled = with_profile(fitted, part.dataset, part.cells if subject.existing else None)
    rules, source = (profiled if each is fitted else each for each in (subject.rules, subject.source_model))
    return replace(subject, fitted=profiled, rules=rules, source_model=source)


def _has_two_classes(table: OpenTable, existing: Fitted | None, options: Options) -> bool:
    if existing is not None:
        return len(existing.schema.measured_target.classes) == 2 or is_written(existing)
    cells = table.sample(_ROWS_TO_COUNT_CLASSES, options.seed)
    return cells.cells(target_name(cells.names, options, cells.source)).distinct <= 2


def _learned_subject(
    table: OpenTable, test: OpenTable | None, options: Options, audit: AuditOptions
) -> Subject:
    from ruletree.reports.derivation.top_splits import REQUEST

    times = find_names(tuple(filter(None, [audit.time_column])), table.names, table.source)
    # Later rows lie beyond every time that the model could learn a rule on.
    unread = [name for name in times if name not in find_names(options.keep, table.names, table.source)]
    inputs = learning_inputs(table, replace(options, ignore=(*options.ignore, *unread)))
    rows, pruning_rows, decisions = inputs.rows, inputs.validation_rows, inputs.decisions
    _refuse_protected_target(table, decisions.target, audit)
    favourable_side(rows.schema.target, audit.favourable, needed=bool(audit.protected))
    share, split = _plan_split(len(rows), test is not None, audit)
    training, held, time_split = rows, None, None
    if audit.time_column is not None:
        training, held, time_split = _split_by_time(rows, audit, options.seed)
        share, split = 0, HoldoutKind.LATEST
    elif share:
        training, held = rows.hold_out(share, options.seed)
    if held is not None:
        training, held, *rest = training.refit_schema(held, *filter(None, [pruning_rows]))
        pruning_rows = rest[0] if rest else None
    parts = PartBuilder(audit.protected, options.seed)
    training_part = parts.build(TRAINING, training)  # before the long work, since it may refuse a column
    _announce(split, training, held)
    learning = replace(inputs.options, algorithm=options.algorithm or _default_algorithm(inputs.options))
    learned, level = learn_model(
        training, learning, pruning_rows, None if options.algorithm in ENSEMBLES else REQUEST
    )
    source_model = _with_holdout(learned.fitted, share, rows.in_engine) if share else learned.fitted
    fitted, rules = _simplified(source_model, training, replace(inputs.options, simplify=level), "exact")
    if level != options.simplify:  # the tree only gave the search for compact rules its first ideas
        source_model, learned = fitted, replace(learned, trace=None)
    if test is not None:
        held = _rows_for(source_model, test, weight=decisions.weight)
    left_out, identifiers = _left_out_by(decisions)
    return Subject(
        *(fitted, rules, source_model, options, False, split, training_part),
        parts.build(HELD_OUT, held) if held else None,
        _sources(table, rows, test, held),
        left_out | dict.fromkeys(unread, "time"),
        [*identifiers, *_identifiers_used(source_model, training_part.cells)],
        learned.comparison,
        learned.trace,
        time_split,
    )


def _existing_subject(
    source_model: Fitted, table: OpenTable, test: OpenTable | None, options: Options, audit: AuditOptions
) -> Subject:
    """With no test table, the model's own counts tell whether these are its training rows."""
    options = replace(options, target=options.target or _target_of_imported(source_model, table))
    _refuse_learning_options(source_model, table, options, audit)
    source_model = _with_target_named(with_outcome(source_model, table, options), table, options)
    _refuse_protected_target(table, options.target or source_model.schema.measured_target.name, audit)
    schema = source_model.schema
    favourable_side(schema.target, audit.favourable, needed=bool(audit.protected))
    options = replace(options, weight=weight_column(source_model, table, options))
    emptied = source_model.columns_without_values(schema.positions[name] for name in names_in(table, schema))
    source_model = source_model.with_schema(table.refit_columns(schema, emptied))
    rows = _rows_for(source_model, table, options.target, options.weight)
    training: LabelledRows | None = rows
    held, split, time_split = None, HoldoutKind.SEEN, None
    if test is not None:
        held, split = _rows_for(source_model, test, options.target, options.weight), HoldoutKind.TEST_TABLE
    elif audit.time_column is not None:
        training, held, time_split = _split_by_time(rows, audit, options.seed)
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
    _announce(split, training, held)
    if not source_model.predictor.has_rules and source_model.card is None:
        imitated = training or rows_for_imitation(first.dataset, options.seed)[0]
        fitted, rules = (
            source_model,
            simplify(source_model, imitated, replace(options, simplify="compact", monotone=None)),
        )
    elif options.simplify == "compact" and training is None:
        raise RuleTreeError("Compact rules need rows of their own. Give the training table, and --test.")
    else:
        fitted, rules = _simplified(source_model, training, options, default="none")
    return Subject(
        *(fitted, rules, source_model, options, True, split),
        first if training else None,
        second if training else first,
        _sources(table, rows, test, held),
        _unknown_columns(source_model, options.target, first)
        | ({options.weight: "weight"} if options.weight else {}),
        _identifiers_used(source_model, first.cells),
        time_split=time_split,
        stale=stale,
        scores_are_of_test=is_own_test,
    )


def _split_by_time(
    rows: LabelledRows, audit: AuditOptions, seed: int
) -> tuple[LabelledRows, LabelledRows, TimeSplit]:
    assert audit.time_column is not None
    training, held, found = split_by_time(rows, audit.time_column, audit.holdout or HELD_OUT_SHARE, seed)
    notices.inform(
        f"Held out the latest {len(held):,} of {len(rows):,} rows as the test: "
        f"those whose {found.column!r} is after {found.last_training}."
    )
    return training, held, found


def _stale_figures(fitted: Fitted, training: LabelledRows | None, rows: LabelledRows) -> StaleFigures | None:
    """Without training rows, only the table's totals can suggest an edit."""
    match, differing = recount(fitted, training or rows)
    if not differing or (training is None and match is Match.NONE):
        return None
    return StaleFigures(differing, match is not Match.NONE, training is not None)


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


def _default_algorithm(options: Options) -> str | None:
    """For ranking, the default of `fit` does as well as `auto`, in far less time."""
    return None if options.trees is not None or options.objective == "ranking" else "auto"


def _simplified(
    source_model: Fitted, rows: LabelledRows | None, options: Options, default: str
) -> tuple[Fitted, Fitted]:
    """The model to ship, and the rules to show."""
    if source_model.card is not None:
        return source_model, Fitted(one_rule(source_model.schema))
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
    """Also if the model was edited since."""
    return saved_rows(fitted) == len(rows) and recount(fitted, rows).match in (
        Match.EXACT,
        Match.EDITED,
    )


def _match(table: OpenTable | Table, schema: Schema) -> dict[str, str]:
    """The table's name for each of the Schema's that it has."""
    return match_names([*schema.positions, schema.measured_target.name], table.names)


def _rows_for(
    fitted: Fitted, table: OpenTable, target: str | None = None, weight: str | None = None
) -> LabelledRows:
    """The columns that the model uses must be there. Its other inputs and the weights may be."""
    weight = weight and match_names([weight], table.names).get(weight)
    schema = fitted.schema
    present = {schema.positions[name] for name in names_in(table, schema)}
    return table.labelled(schema, sorted({*fitted.predictor.used_columns, *present}), weight, target)


def _identifiers_used(fitted: Fitted, table: Table) -> list[str]:
    names = _match(table, fitted.schema)
    used = (fitted.schema.columns[position].name for position in fitted.predictor.used_columns)
    return [name for name in used if name in names and is_identifier(table, names[name])]


def _refuse_protected_target(table: OpenTable, target: str, audit: AuditOptions) -> None:
    if target in find_names(audit.protected, table.names, table.source):
        raise RuleTreeError(f"{target!r} is the target, so it cannot also be protected.")


def _refuse_learning_options(fitted: Fitted, table: OpenTable, options: Options, audit: AuditOptions) -> None:
    audit = replace(audit, holdout=None) if audit.time_column else audit  # it then places the cut
    for unused in (*options.outside(Scope.AUDIT_MODEL), *audit.outside(Scope.AUDIT_MODEL)):
        raise RuleTreeError(f"--model audits a model as it is, so {unused.long_flag} does not apply.")
    used = {fitted.schema.columns[position].name for position in fitted.predictor.used_columns}
    for name in find_names(options.ignore, table.names, table.source):
        if name in used:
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
