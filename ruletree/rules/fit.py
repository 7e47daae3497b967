"""From what the user gave to a finished model: read, learn, simplify."""

from typing import Any

from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions, is_in_database
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.train import Training, train
from ruletree.model.fitted import Fitted
from ruletree.notices import inform
from ruletree.options import Options
from ruletree.rules.simplify import refuse_misplaced_options, simplify


def fit_model(data: Any, learning: Options, reading: ReadOptions, database: DatabaseOptions) -> Fitted:
    refuse_misplaced_options(learning)
    if is_in_database(data, learning, database):
        return _fit_in_database(data, learning, reading, database)
    inputs = learning_inputs(read_table(data, reading), learning, reading)
    fitted = _announced(train(inputs.dataset, inputs.options, inputs.validation))
    return simplify(fitted, inputs.dataset, inputs.options)


def _fit_in_database(data: Any, options: Options, reading: ReadOptions, database: DatabaseOptions) -> Fitted:
    from ruletree.database.table import open_table
    from ruletree.database.training.train import remote_inputs, train_remote
    from ruletree.rules.database import simplify_remote

    with open_table(data, options, reading, database) as table:
        inputs = remote_inputs(table, options)
        fitted = _announced(train_remote(inputs.rows, inputs.options, inputs.validation))
        return simplify_remote(fitted, inputs.rows, inputs.options)


def _announced(training: Training) -> Fitted:
    for remark in training.remarks:
        inform(remark)
    return training.fitted
