"""Column importance, for every kind of model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import ruletree
from tests.learn.random_tables import random_table


@pytest.mark.parametrize("classes", [3, 0])
def test_a_trees_importance_is_scikit_learns(classes):
    table = random_table(1, 2000, classes)[["fine", "coarse", "repeats", "y"]].round(3)
    peer = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(max_depth=4)
    peer.fit(table.iloc[:, :-1], table.y)
    ours = ruletree.fit(table, algorithm="cart", prune="none", max_depth=4).importance
    assert [ours.get(name, 0) for name in table.columns[:-1]] == pytest.approx(peer.feature_importances_)


@pytest.mark.parametrize(
    "options", [{"algorithm": "forest"}, {"algorithm": "adaboost", "trees": 5}, {"simplify": "exact"}]
)
def test_the_column_that_decides_comes_first(options):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4))).add_prefix("x")
    shares = ruletree.fit(table.assign(y=3 * table.x2 + table.x0 > 0), **options).importance
    assert list(shares)[:2] == ["x2", "x0"]
    assert sum(shares.values()) == pytest.approx(1)


def test_the_importance_in_a_list_counts_each_row_by_its_weight():
    counts = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "n": [50, 5, 20, 90], "y": list("pqrr")})
    cases = counts.loc[counts.index.repeat(counts.n)].drop(columns="n")
    weighted = ruletree.fit(counts, weight="n", simplify="exact").importance
    assert weighted == pytest.approx(ruletree.fit(cases, simplify="exact").importance)
