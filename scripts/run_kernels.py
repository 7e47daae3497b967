"""Calls each kernel with the types that real work gives it, for hatch_build.py to keep the compiled code.

python -m scripts.run_kernels growing|others
"""

import sys

import numpy as np
import pandas as pd

import ruletree
from ruletree.compiling import compile_only
from ruletree.database.training.gain_bounds import gain_bounds
from ruletree.database.training.scale import RangeKey, Scale
from ruletree.database.training.streamed_counts import WalkPlan, walk_rows
from ruletree.database.training.streamed_histograms import sum_histograms
from ruletree.learn.splitting.criteria import GINI
from ruletree.model.tree import Tree

_GROWING = ("ruletree.learn.memory", "ruletree.learn.splitting")


def _table(rows: int, numbers: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, numbers))).add_prefix("x")
    table["kind"] = random.choice(list("abcdefghijkl"), rows)
    table["y"] = table.x0 + (table.kind < "e") + random.normal(size=rows) / 4
    table["x0"] = table.x0.mask(random.random(rows) < 0.1)
    return table


def _as_classes(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(y=np.where(table.y > 0.5, "yes", "no"))


def _grow() -> None:
    """A named root is split outside the subtree kernel, as the top of a large tree is."""
    numbers = _table(6000, 20)
    classes = _as_classes(numbers)
    ruletree.fit(numbers, jobs=2, max_depth=4, prune="none", root="x0")
    ruletree.fit(classes, jobs=2, max_depth=4, algorithm="forest", trees=2)
    ruletree.fit(classes.assign(y=classes.y + classes.kind), jobs=2, max_depth=4, root="x0")
    ruletree.fit(classes[:500], max_depth=1, root="kind")  # searches a count table by itself


def _use() -> None:
    classes = _as_classes(_table(200, 2))
    for options in (
        {"simplify": "compact"},
        {"algorithm": "cart", "simplify": "exact"},
        {"algorithm": "sliq"},
        {"objective": "ranking"},
        {"algorithm": "forest", "trees": 2},
        {"algorithm": "chaid", "prune": "error"},
    ):
        ruletree.fit(classes, **options).explain(classes)
    _count()


def _count() -> None:
    """What learning in a database calls. The build has no engine, so the rows come from here."""
    part = np.array([[0.5, np.nan], [0.0, 1.0], [0.0, 0.0]])  # a column, the class and the node
    for key in (RangeKey(Scale(), np.ones(1)), RangeKey(Scale(), None, np.zeros((1, 2, 1)))):
        sum_histograms([part], False, 2, [0.0], {0: key})
    gain_bounds(GINI, np.ones((2, 2)), np.ones(2, np.bool_))
    tree = ruletree.fit(_as_classes(_table(200, 1))[["x0", "y"]], max_depth=1).fitted.ruled
    assert isinstance(tree, Tree)
    walk_rows([part[:2]], tree, WalkPlan.plain(np.ones(len(tree))), np.arange(len(tree)))


if __name__ == "__main__":
    is_growing = sys.argv[1] == "growing"
    compile_only(lambda kernel: kernel.__module__.startswith(_GROWING) == is_growing)
    _grow() if is_growing else _use()
