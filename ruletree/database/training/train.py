"""`learn.train.train`, for rows in an engine."""

from dataclasses import dataclass, replace

from ruletree.data.dataset import Dataset
from ruletree.data.encode import labelled
from ruletree.data.infer.column_roles import Decisions
from ruletree.database.dataset import RemoteRows
from ruletree.database.table import RemoteTable
from ruletree.learn.inputs import validation_share
from ruletree.learn.memory.source import MemorySource
from ruletree.learn.objective import row_weights
from ruletree.learn.source import Source
from ruletree.learn.train import Training, choose_algorithm, train, train_on
from ruletree.model.trace import TraceRequest
from ruletree.notices import inform
from ruletree.options import Options

_ROWS_TO_CHOOSE_ON = 20_000

Held = RemoteRows | Dataset | None


@dataclass(frozen=True, eq=False)
class RemoteInputs:
    """As `learn.inputs.TrainingInputs`."""

    rows: RemoteRows
    decisions: Decisions
    options: Options
    validation: Held


def remote_inputs(table: RemoteTable, options: Options) -> RemoteInputs:
    share = validation_share(options.validation)
    rows, decisions = table.training_set(options)
    validation: Held = None
    if options.validation is not None and share is None:
        other = table.other(options.validation)
        weight = decisions.weight if decisions.weight in other.names else None
        if isinstance(other, RemoteTable):
            validation = other.labelled(rows.schema, weight=weight)
        else:
            validation = labelled(other, rows.schema, weight=weight)
    return RemoteInputs(
        rows, decisions, replace(options, priority=decisions.priority, validation=share), validation
    )


def train_remote(
    rows: RemoteRows, options: Options, validation: Held = None, trace: TraceRequest | None = None
) -> Training:
    """The model, measured on all the rows."""
    in_memory = validation.dataset if isinstance(validation, RemoteRows) else validation
    if rows.dataset is not None and (validation is None or in_memory is not None):
        inform(f"The {len(rows):,} rows are within the fetch budget, so they are learned from in memory.")
        return train(rows.dataset, options, in_memory, trace)
    comparison, remarks = None, []
    if options.algorithm == "auto":
        sample = rows.sample(_ROWS_TO_CHOOSE_ON, options.seed, "The algorithm 'auto' needs")
        if isinstance(validation, RemoteRows):
            in_memory = validation.sample(_ROWS_TO_CHOOSE_ON, options.seed, "The algorithm 'auto' needs")
        comparison = choose_algorithm(sample, options, in_memory)
        options = replace(options, algorithm=comparison.chosen.algorithm)
        remarks.append(f"Cross-validation on a sample of {comparison.rows:,} rows chose {options.algorithm}.")
    # One connection serves one query at a time, and Ctrl-C must find it on the main thread.
    training = train_on(
        rows.schema, rows.source(options), replace(options, jobs=1), _source(validation, options), trace
    )
    return Training(rows.measured(training.fitted), training.trace, comparison, (*remarks, *training.remarks))


def _source(held: Held, options: Options) -> Source | None:
    if isinstance(held, RemoteRows):
        return held.source(options)
    return None if held is None else MemorySource(held, row_weights(held, options), options.jobs)
