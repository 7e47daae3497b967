"""Small seeded tables with every kind of column, and ways to compare the trees learned from them."""

import numpy as np
import pandas as pd

from ruletree.data.io.read import read_table
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.train import train
from ruletree.model.trace import TraceRequest
from ruletree.options import Options


def random_table(seed, rows=150, classes=3, missing=0.0, weighted=False):
    """`classes=0` gives a number to predict."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "fine": rng.normal(size=rows),
            "coarse": rng.integers(0, 7, rows) * 1.5,
            "repeats": rng.integers(0, max(rows, 300), rows) / 4,
            "colour": rng.choice(list("abcd"), rows),
            "flag": rng.choice(["p", "q"], rows),
        }
    )
    signal = (
        table.fine + (table.coarse > 4) + table.colour.isin(["a", "c"]) + table.repeats / table.repeats.max()
    )
    signal += rng.normal(0, 0.6, rows)
    table = table.mask(rng.random(table.shape) < missing)
    if weighted:
        table["w"] = rng.integers(1, 4, rows)
    return table.assign(y=pd.qcut(signal, classes, labels=False).map("c{}".format) if classes else signal)


def inputs_of(table, **options):
    return learning_inputs(read_table(table), Options(**options), quiet=True)


def assert_same_tree(one, other):
    for name in ("parent", "column", "upper", "missing_child", "table", "label"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), name)
    np.testing.assert_allclose(one.value, other.value, atol=1e-9)
    np.testing.assert_allclose(one.weight, other.weight, atol=1e-9)


def traced(table, **options):
    inputs = inputs_of(table, **options)
    return train(inputs.dataset, inputs.options, inputs.validation, TraceRequest()).trace


def from_counts(counts, values=None):
    """A table with one column, `x`, and so many rows of each value (a row of `counts`) and class."""
    values = values or [f"v{level}" for level in range(len(counts))]
    cells = [(values[level], f"c{label}") for (level, label), n in np.ndenumerate(counts) for _ in range(n)]
    return pd.DataFrame(cells, columns=["x", "y"])
