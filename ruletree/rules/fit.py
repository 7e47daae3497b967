"""From what the user gave to a finished model: read, learn, simplify."""

from typing import Any

from ruletree.data.io.read_options import ReadOptions
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.learn.inputs import learning_inputs, train_from
from ruletree.model.cutoff import apply_cutoff_options
from ruletree.model.fitted import Fitted
from ruletree.notices import inform
from ruletree.options import Options
from ruletree.rules.simplify import refuse_misplaced_options, simplify


def fit_model(data: Any, learning: Options, reading: ReadOptions, database: DatabaseOptions) -> Fitted:
    refuse_misplaced_options(learning)
    with open_table(data, learning, reading, database) as table:
        inputs = learning_inputs(table, learning)
        table.release()
        training = train_from(inputs.rows, inputs.options, inputs.validation_rows)
        for remark in training.remarks:
            inform(remark)
        fitted = apply_cutoff_options(training.fitted, inputs.options, inputs.rows.dataset)
        return simplify(fitted, inputs.rows, inputs.options)
