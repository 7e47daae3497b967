"""Cross-validation of several algorithms on one table, each simplified as the options ask."""

from typing import Any

from ruletree.data.dataset import Dataset
from ruletree.data.io.read import read_table, refuse_file_options
from ruletree.data.io.read_options import ReadOptions
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.selection.candidates import candidate_algorithms
from ruletree.learn.selection.cross_validation import CrossValidation, compare
from ruletree.learn.train import train_unmeasured
from ruletree.model.fitted import Fitted
from ruletree.options import CompareOptions, Options
from ruletree.rules.simplify import refuse_misplaced_options, simplify


def compare_algorithms(
    data: Any, own: CompareOptions, learning: Options, reading: ReadOptions
) -> tuple[CrossValidation, str, list[str]]:
    """The scores, the target's name, and the algorithms that could not run."""
    refuse_misplaced_options(learning)
    refuse_file_options(reading, data, learning.validation)
    inputs = learning_inputs(read_table(data, reading), learning, reading)
    dataset, validation = inputs.dataset, inputs.validation
    running, left_out = candidate_algorithms(dataset, inputs.options, own.algorithms, validation is not None)

    def learn(rows: Dataset, name: str) -> Fitted:
        return simplify(train_unmeasured(rows, running[name], validation).fitted, rows, running[name])

    result = compare(dataset, inputs.options, list(running), learn, folds=own.folds)
    return result, dataset.schema.target.name, left_out
