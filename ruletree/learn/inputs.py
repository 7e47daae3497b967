"""From a table and the options as the user gave them to a trained model, wherever the rows are."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.data.infer.column_roles import Decisions
from ruletree.data.infer.count_column import named_like_a_count, refuse_count_column
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.memory.table import MemoryTable
from ruletree.learn.objective import resolve_objective
from ruletree.learn.resolve_options import with_algorithm
from ruletree.learn.tables import LabelledRows, OpenTable
from ruletree.learn.train import ROWS_TO_CHOOSE_ON, Training, choose_algorithm, train, train_on
from ruletree.model.cutoff import with_positive
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import one_rule
from ruletree.model.trace import TraceRequest
from ruletree.notices import inform
from ruletree.options import Options


@dataclass(frozen=True, eq=False)
class TrainingInputs:
    rows: LabelledRows
    decisions: Decisions
    options: Options  # with the table's own spelling of names, and `validation` only if it is a share
    validation_table: OpenTable | None
    validation_rows: LabelledRows | None

    @property
    def dataset(self) -> Dataset:
        """For a caller that gave a table in memory."""
        assert self.rows.dataset is not None
        return self.rows.dataset

    @property
    def validation(self) -> Dataset | None:
        """As `dataset`."""
        return None if self.validation_rows is None else self.validation_rows.dataset


def learning_inputs(
    table: OpenTable | Table, options: Options, reading: ReadOptions | None = None, **inferring: bool
) -> TrainingInputs:
    """`reading` and `inferring`, which goes to `training_set`, are for a bare Table, which is not kept."""
    share = validation_share(options.validation)
    opened = MemoryTable(table, reading, options.jobs, inferring) if isinstance(table, Table) else table
    rows, decisions = opened.training_set(options)
    # An estimator's columns are its caller's own choice.
    count = named_like_a_count(decisions, options) if inferring.get("find_identifiers", True) else None
    if count is not None and rows.dataset is not None:
        refuse_count_column(rows.dataset, count, opened.source)
    totals = class_totals(rows) if len(rows.schema.target.classes) == 2 else None
    if (target := with_positive(rows.schema.target, options, totals)) != rows.schema.target:
        rows = rows.under(replace(rows.schema, target=target))
    other, validation = None, None
    if options.validation is not None and share is None:
        other = opened.other(options.validation)
        validation = other.labelled(
            rows.schema, weight=decisions.weight if decisions.weight in other.names else None
        )
    if opened is not table:
        opened.release()
    options = replace(
        options, priority=decisions.priority, validation=share, objective=resolve_objective(options, totals)
    )
    return TrainingInputs(rows, decisions, options, other, validation)


def class_totals(rows: LabelledRows) -> NDArray[Any]:
    """Each class's rows, counted by their weights."""
    if rows.dataset is not None:
        return rows.dataset.class_totals
    stats = rows.measured(Fitted(one_rule(rows.schema))).rule_stats
    assert stats is not None
    return stats.sums[0]


def train_from(
    rows: LabelledRows,
    options: Options,
    validation: LabelledRows | None = None,
    trace: TraceRequest | None = None,
) -> Training:
    """The model, measured on all the rows. Those past the fetch budget are learned from through a Source."""
    if rows.dataset is not None and (validation is None or validation.dataset is not None):
        if rows.in_engine:
            inform(f"The {len(rows):,} rows are within the fetch budget, so they are learned from in memory.")
        return train(rows.dataset, options, None if validation is None else validation.dataset, trace)
    comparison = None
    if options.algorithm == "auto":
        draw = (ROWS_TO_CHOOSE_ON, options.seed, "The algorithm 'auto' needs")
        sample = rows.sample(*draw)
        comparison = choose_algorithm(
            sample, options, None if validation is None else validation.sample(*draw)
        )
        options = with_algorithm(options, comparison.chosen.algorithm)

    source, held = rows.source(options), None if validation is None else validation.source(options)
    # One connection serves one query at a time, and Ctrl-C must find it on the main thread.
    training = train_on(rows.schema, source, replace(options, jobs=1), held, trace)
    return replace(training, fitted=rows.measured(training.fitted)).chosen_by(comparison, len(rows))


def validation_share(given: Any) -> float | None:
    """The option `validation` as a share of the rows, unless it is a table."""
    if isinstance(given, str) and given.removesuffix("%").replace(".", "", 1).isdecimal():
        given = float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    if not isinstance(given, Real):
        return None
    if not 0 < float(given) < 1:
        raise RuleTreeError(f"validation must be a table, or a share between 0 and 1, not {given}.")
    return float(given)
