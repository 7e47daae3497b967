"""`ruletree.fit`."""

from typing import Any, Unpack

from ruletree.api.keywords import FitKeywords
from ruletree.api.model import Model
from ruletree.api.signatures import FIT
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.options import Options
from ruletree.rules.fit import fit_model


@FIT.documents
def fit(data: Any, target: str | None = None, **options: Unpack[FitKeywords]) -> Model:
    """Learn a decision tree or an ensemble from a table. For a rare class, the default is rules that rank.

    Parameters
    ----------
    data
        A DataFrame, records, an array, or the path of a file. With `db`, a table or a query there.
    target
        The column to predict. Default: the last one.

    Examples
    --------
    >>> len(ruletree.fit("examples/tennis.csv", algorithm="id3").rules)
    5
    """
    given = FIT.parse(options, target=target)
    return Model(fit_model(data, given[Options], given[ReadOptions], given[DatabaseOptions]))
