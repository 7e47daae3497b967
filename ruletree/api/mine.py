"""`ruletree.mine`."""

from typing import Any, Unpack

from ruletree.api.keywords import MineKeywords
from ruletree.api.model import Model
from ruletree.api.signatures import MINE
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.options import Options
from ruletree.rules.mining.options import MineOptions
from ruletree.rules.mining.run import mine_model


@MINE.documents
def mine(data: Any, target: str | None = None, **options: Unpack[MineKeywords]) -> Model:
    """Find a few rules for the positive class, riskiest first: by default 5, of at most 4 conditions.

    `model.strategy()` then gives their figures on the training rows and out of sample.

    Parameters
    ----------
    data
        A DataFrame, records, an array, or the path of a file. With `db`, a table or a query there.
    target
        The column of outcomes. Default: the last one.

    Examples
    --------
    >>> loans = {"late": [0, 0, 1, 2, 5] * 20, "bad": [0, 0, 0, 0, 1] * 20}
    >>> ruletree.mine(loans, min_precision=0.8).strategy().hit_rate.tolist()
    [0.2, 0.8]
    """
    given = MINE.parse(options, target=target)
    return Model(
        mine_model(data, given[MineOptions], given[Options], given[ReadOptions], given[DatabaseOptions])
    )
