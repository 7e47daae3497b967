"""Finding the number that XGBoost took for a missing value. No model holds it, but its trees show it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import nan
from typing import Any

import numpy as np

from ruletree.data.cells.summary import Content
from ruletree.importers.foreign_tree import ForeignModel, ForeignTree
from ruletree.importers.inputs import InputColumns
from ruletree.notices import warn
from ruletree.schema import number_text


def detect_sentinel(foreign: ForeignModel, inputs: InputColumns, only_zero: bool) -> float:
    """Zero, as in a sparse matrix, or the commonest minimum, such as -999. NaN if the table shows none.

    In the first round all rows weigh the same. So if the table is the training table, the right reading of
    it sends each leaf of the first tree its own share of the rows.
    """
    cells = [inputs.cells(feature) for feature in foreign.features]
    if not all(each is not None and each.content is Content.NUMBER for each in cells) or inputs.levels:
        return nan
    values, first = np.array([each.as_numbers.values for each in cells]), foreign.trees[0]
    minima = Counter(least for least in np.fmin.reduce(values, axis=1).tolist() if least < 0)
    candidates = [0.0, *(least for least, _ in minima.most_common(0 if only_zero else 1))]
    if _gives_weights(foreign, first, values) and (np.isnan(values).any() or not _saw_missing(foreign.trees)):
        return nan
    fitting = [
        each
        for each in candidates
        if (values == each).any() and _gives_weights(foreign, replace(first, sentinel=each), values)
    ]
    if len(fitting) != 1:
        return nan
    cause = ", as it does in a sparse matrix" * (fitting[0] == 0)
    warn(
        f"The trees show that XGBoost took {number_text(fitting[0])} as missing in training{cause}. "
        "So does the imported model, unless `sparse` is false."
    )
    return fitting[0]


def _saw_missing(trees: Sequence[ForeignTree]) -> bool:
    """If training had no missing values, every test sends them the same way."""
    return len({side for tree in trees for side in tree.missing_left[tree.left >= 0].tolist()}) > 1


def _gives_weights(foreign: ForeignModel, tree: ForeignTree, values: Any) -> bool:
    nodes = np.zeros(values.shape[1], int)
    while len(rows := np.flatnonzero(tree.left[nodes] >= 0)):
        at = nodes[rows]
        left = foreign.goes_left(tree, at, values[tree.feature[at], rows])[0]
        nodes[rows] = np.where(left, tree.left[at], tree.right[at])
    leaves, counts = np.unique(nodes, return_counts=True)
    expected = tree.weight[leaves] / tree.weight[0] * len(nodes)
    return len(leaves) > 1 and bool(np.allclose(counts, expected, rtol=1e-6, atol=0.01))
