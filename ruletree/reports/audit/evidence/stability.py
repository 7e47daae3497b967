"""Bootstrap stability of the root split."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.model.fitted import Fitted
from ruletree.model.tree import LEAF, Tree

REFITS = 50
_REFIT_CELLS = 400_000
_FEWEST_REFIT_ROWS = 1_000


@dataclass(frozen=True)
class RootStability:
    """The column at the root in each bootstrap refit. None stands for no split."""

    root: str
    part: str
    rows: int  # in each resample
    algorithm: str
    wins: dict[str | None, int]  # most first

    @property
    def kept(self) -> float:
        return self.wins.get(self.root, 0) / sum(self.wins.values())


def root_column(fitted: Fitted) -> str | None:
    tree = fitted.predictor
    if not isinstance(tree, Tree) or tree.column[0] == LEAF:
        return None
    return tree.schema.columns[tree.column[0]].name


def resample_size(dataset: Dataset) -> int:
    return min(len(dataset), max(_FEWEST_REFIT_ROWS, _REFIT_CELLS // max(1, len(dataset.values))))


def bootstrap_roots(
    dataset: Dataset, one_split: Callable[[Dataset], Fitted], seed: int
) -> dict[str | None, int]:
    generator, size = np.random.default_rng(seed), resample_size(dataset)
    resamples = (np.sort(generator.integers(len(dataset), size=size)) for _ in range(REFITS))
    return dict(Counter(root_column(one_split(dataset.take(rows))) for rows in resamples).most_common())
