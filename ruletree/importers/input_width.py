"""Whether a Pipeline was fitted on whole numbers held in 32 bits, which only its trees show."""

import numpy as np

from ruletree.importers.bounds import exact_bounds
from ruletree.importers.foreign_tree import ForeignModel

_ENOUGH_THRESHOLDS = 200  # of each feature


def fits_float32_better(wide: ForeignModel, narrow: ForeignModel) -> bool:
    """Of one model, read for input of 64 bits and of 32."""
    leads = np.array(_thresholds_explained(narrow)) - _thresholds_explained(wide)
    return bool((leads >= 0).all() and leads.any())


def _thresholds_explained(foreign: ForeignModel) -> list[int]:
    """A threshold is a training value, or midway between two, to the last bit of the library's arithmetic."""
    tested = np.concatenate([np.where(tree.left >= 0, tree.feature, -1) for tree in foreign.trees])
    thresholds, counts = np.concatenate([tree.threshold for tree in foreign.trees]), []
    for at, feature in enumerate(foreign.features):
        own = np.unique(thresholds[tested == at])[:_ENOUGH_THRESHOLDS].astype(np.float64)
        if not feature.steps or not len(own):
            counts.append(0)
            continue
        nearest = np.rint(exact_bounds(own, feature.of, foreign.rounding))
        below, on, above = foreign.rounding(feature.of(nearest + np.array([[-1], [0], [1]])))
        candidates = np.array([on, (below + on) / 2, (on + above) / 2, (below + above) / 2])
        counts.append(int(np.isclose(candidates, own, rtol=1e-15, atol=0).any(axis=0).sum()))
    return counts
