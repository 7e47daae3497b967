"""Short ways from a table to what is learned of it."""

from ruletree.data.infer.schema import training_set
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.options import Options


def learned(data, **keywords):
    """The Dataset and the Decisions."""
    reading = ReadOptions.take(keywords)
    return training_set(read_table(data, reading), Options(**keywords))


def understood(data, **keywords):
    """Each column as a rule would print its values, with None for a missing value; the target comes last."""
    dataset, _ = learned(data, **keywords)
    target = dataset.schema.target
    shown = {
        column.name: [column.show(value) if value == value else None for value in values]
        for column, values in zip(dataset.schema.columns, dataset.values, strict=True)
    }
    answers = dataset.target.tolist()
    return shown | {target.name: [target.classes[at] for at in answers] if target.classes else answers}
