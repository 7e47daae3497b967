"""What `train` needs, from a table and the options as the user gave them."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from ruletree.data.dataset import Dataset
from ruletree.data.encode import labelled
from ruletree.data.infer.column_roles import Decisions
from ruletree.data.infer.schema import training_set
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.options import Options


@dataclass(frozen=True, eq=False)
class TrainingInputs:
    dataset: Dataset
    decisions: Decisions
    options: Options  # with the table's own spelling of names, and `validation` only if it is a share
    validation: Dataset | None


def learning_inputs(
    table: Table, options: Options, reading: ReadOptions | None = None, **inferring: bool
) -> TrainingInputs:
    """`inferring` goes to `training_set`."""
    share = validation_share(options.validation)
    dataset, decisions = training_set(table, options, **inferring)
    validation = None
    if options.validation is not None and share is None:
        held = read_table(options.validation, reading)
        weight = decisions.weight if decisions.weight in held.names else None
        validation = labelled(held, dataset.schema, weight=weight)
    return TrainingInputs(
        dataset, decisions, replace(options, priority=decisions.priority, validation=share), validation
    )


def validation_share(given: Any) -> float | None:
    """The option `validation` as a share of the rows, unless it is a table."""
    if isinstance(given, str) and given.removesuffix("%").replace(".", "", 1).isdecimal():
        given = float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    if not isinstance(given, Real):
        return None
    if not 0 < float(given) < 1:
        raise RuleTreeError(f"validation must be a table, or a share between 0 and 1, not {given}.")
    return float(given)
