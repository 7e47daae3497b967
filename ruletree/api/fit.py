"""`ruletree.fit`."""

from typing import Any

from ruletree.api.model import Model
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.options import Options, refuse_unknown
from ruletree.rules.fit import fit_model


def fit(data: Any, target: str | None = None, **options: Any) -> Model:
    """Learn a model from a DataFrame, a file or, with `db`, a table in a database.

    The keywords are the command's flags; see the reference.
    """
    keywords = {**options, "target": target}
    reading, learning = ReadOptions.take(keywords), Options.take(keywords)
    database = DatabaseOptions.take(keywords)
    refuse_unknown(keywords, Options, ReadOptions, DatabaseOptions)
    return Model(fit_model(data, learning, reading, database))
