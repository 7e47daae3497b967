"""`ruletree.surrogate`."""

from typing import Any, Unpack

from ruletree.api.keywords import SurrogateKeywords
from ruletree.api.model import Model
from ruletree.api.signatures import SURROGATE
from ruletree.data.io.read_options import ReadOptions
from ruletree.options import Options
from ruletree.rules.surrogate import surrogate_rules


@SURROGATE.documents
def surrogate(
    model: Any,
    data: Any,
    target: str | None = None,
    *,
    test: Any = None,
    **options: Unpack[SurrogateKeywords],
) -> Model:
    """Find short rules that imitate any model.

    Parameters
    ----------
    model
        Any object with `predict`, or a function from a DataFrame to answers. If one of two classes is rare,
        the rules imitate its `predict_proba`.
    data
        A DataFrame or a path. `model` is asked about its rows, and about mixtures of them.
    target
        A column of true answers, if there is one. `model` does not see it.
    test
        A table on which to measure fidelity. Default: rows of `data` that are kept back.

    Examples
    --------
    >>> def policy(rows):
    ...     return rows["age"] >= 18
    >>> ruletree.surrogate(policy, {"age": list(range(60))}).predict({"age": [5, 40]}).tolist()
    [False, True]
    """
    given = SURROGATE.parse(options, target=target)
    return Model(surrogate_rules(model, data, test, given[Options], given[ReadOptions]))
