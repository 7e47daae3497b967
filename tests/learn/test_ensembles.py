"""Bagging, forests and AdaBoost."""

from math import log

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

import ruletree
from ruletree.compiling import compilation
from ruletree.learn.ensembles.bagging import grow_forest
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.serialization.model_file import dumps
from ruletree.options import Options
from tests.learn.random_tables import inputs_of, random_table, traced

ENSEMBLES = [
    ("bagging", 3),
    ("forest", 2),
    ("forest", 0),
    ("adaboost", 3),
    ("c50", 3),
    ("gbdt", 2),
    ("gbdt", 0),
]


def test_adaboost_takes_the_steps_of_lis_example():
    # Li Hang, 统计学习方法, example 8.1. Its α is half of SAMME's, and it rounds the third ε to 0.182.
    table = pd.DataFrame({"x": np.arange(10.0), "y": [1, 1, 1, -1, -1, -1, 1, 1, 1, -1]})
    rounds = traced(table, algorithm="adaboost", textbook=True, trees=3).rounds
    assert [each.trace.final.upper[1] for each in rounds] == [2.5, 8.5, 5.5]
    assert [each.error for each in rounds] == pytest.approx([0.3, 0.2143, 0.182], abs=1e-3)
    assert [each.alpha / 2 for each in rounds] == pytest.approx([0.4236, 0.6496, 0.7514], abs=1e-3)
    assert rounds[1].weights == pytest.approx([0.07143] * 6 + [0.16667] * 3 + [0.07143], abs=1e-5)
    assert [each.ensemble_wrong.sum() for each in rounds] == [3, 3, 0]


@pytest.mark.parametrize("classes", [2, 4])
def test_adaboost_has_scikit_learns_weights_and_answers(classes):
    table = random_table(5, 240, classes)[["fine", "coarse", "repeats", "y"]].round(3)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=10).fit(
        table.iloc[:, :-1], table.y
    )
    options = {"algorithm": "adaboost", "trees": 10, "max_depth": 1}
    assert [each.alpha for each in traced(table, **options).rounds] == pytest.approx(peer.estimator_weights_)
    assert ruletree.fit(table, **options).predict(table).tolist() == peer.predict(table.iloc[:, :-1]).tolist()


@pytest.mark.parametrize("y", [["a", "a", "b", "b"], ["a", "b", "a", "b"], ["a"] * 4])
def test_boosting_stops_at_a_perfect_or_a_useless_tree(y):
    model = ruletree.fit(pd.DataFrame({"x": [0.5, 0.5, 1.5, 1.5], "y": y}), algorithm="adaboost")
    assert len(model.fitted.predictor.trees) == 1
    assert model.predict_proba({"x": 0.5})[0, 0] == 1


@pytest.mark.parametrize(("algorithm", "classes"), ENSEMBLES)
def test_the_model_depends_on_the_seed_and_not_on_the_threads(algorithm, classes):
    table = random_table(0, 400, classes, missing=0.1)
    one, many, reseeded = (
        ruletree.fit(table, algorithm=algorithm, trees=6, **more)
        for more in ({"jobs": 1}, {"jobs": 3}, {"seed": 1})
    )
    assert dumps(one.fitted) == dumps(many.fitted)
    values = inputs_of(table).dataset.values
    is_random = not np.array_equal(one.fitted.outputs(values), reseeded.fitted.outputs(values))
    assert is_random == (algorithm in ("bagging", "forest"))


@pytest.mark.parametrize(("algorithm", "classes"), ENSEMBLES)
def test_the_exports_give_the_same_answers(algorithm, classes):
    model = ruletree.fit(random_table(0, 150, classes, missing=0.1), algorithm=algorithm, trees=6)
    assert model.verify(random_table(1, 200, classes, missing=0.2)).ok


@pytest.mark.parametrize("mode", ["always", "never"])
@pytest.mark.parametrize("options", [{"algorithm": "forest", "trees": 3}, {"algorithm": "chaid"}])
@pytest.mark.parametrize(
    "columns", [["fine", "coarse"], ["fine", "colour"], ["fine", "v63"], ["fine", "v64"]]
)
def test_the_scores_are_the_sums_of_the_trees_leaves(columns, options, mode):
    table = random_table(0, 300, missing=0.1)
    for count in (63, 64):  # a word has a bit for 63 categories and the missing values
        table[f"v{count}"] = [f"v{row % count}" if row % 11 else None for row in range(300)]
    table = table[[*columns, "y"]]
    predictor, values = ruletree.fit(table, **options).fitted.predictor, inputs_of(table).dataset.values
    trees = (predictor.trees * 3)[:3]
    values[0, :3] = np.inf, -np.inf, trees[0].upper[1]
    votes = np.array([tree.rule_values[tree.route(values)] for tree in trees])
    voters = np.random.default_rng(0).random((3, 300)) < 0.6
    ensemble = Ensemble(predictor.schema, trees, np.zeros(3), Link.SHARE)
    with compilation(mode):
        np.testing.assert_array_equal(ensemble.scores(values), sum(votes))
        np.testing.assert_array_equal(ensemble.scores(values, voters=voters), sum(votes * voters[..., None]))


@pytest.mark.parametrize("classes", [2, 0])
def test_the_out_of_bag_error_foretells_the_error_on_fresh_rows(classes):
    table = random_table(0, 6000, classes)
    model, fresh = ruletree.fit(table[:3000], algorithm="forest", trees=60), table[3000:]
    answers = model.predict(fresh)
    error = np.mean(answers != fresh.y) if classes else np.sqrt(np.mean((answers - fresh.y) ** 2))
    assert model.fitted.metadata.out_of_bag_error == pytest.approx(error, rel=0.12)


@pytest.mark.parametrize("classes", [3, 0])
def test_a_recorded_forest_is_the_same_forest(classes):
    table, options = random_table(0, 60, classes, missing=0.1), {"algorithm": "forest", "trees": 3}
    samples = traced(table, **options).bootstraps
    for sample, tree in zip(samples, ruletree.fit(table, **options).fitted.predictor.trees, strict=True):
        np.testing.assert_array_equal(sample.trace.final.column, tree.column)
        np.testing.assert_array_equal(sample.trace.final.upper, tree.upper)


def test_a_bootstrap_draws_as_many_rows_and_leaves_out_one_in_e():
    bagged = grow_forest(inputs_of(random_table(0, 3000)).dataset, Options(trees=1))
    assert bagged.ensemble.trees[0].weight[0] == 3000
    assert log(np.isfinite(bagged.out_of_bag[:, 0]).mean()) == pytest.approx(-1, abs=0.06)


@pytest.mark.parametrize(
    ("given", "count"), [(None, 5), ("log2", 4), ("SQRT", 5), (2, 2), ("15", 15), (0.5, 15)]
)
def test_the_best_column_is_at_the_root_as_often_as_it_is_drawn(given, count):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 30))).add_prefix("x")
    options = {"algorithm": "forest", "trees": 300, "max_depth": 1, "columns_per_node": given}
    fitted = ruletree.fit(table.assign(y=table.x17 > 0), **options).fitted
    assert fitted.metadata.settings["columns_per_node"] == count
    assert np.mean([tree.column[0] == 17 for tree in fitted.predictor.trees]) == pytest.approx(
        count / 30, abs=0.07
    )


@pytest.mark.parametrize("algorithm", ["forest", "adaboost"])
def test_rows_without_weight_are_not_there(algorithm):
    table = random_table(0, 200).assign(w=1)
    padded = pd.concat([table, random_table(1, 50).assign(w=0)])
    one, other = (
        ruletree.fit(each, "y", weight="w", algorithm=algorithm, trees=5) for each in (table, padded)
    )
    np.testing.assert_allclose(one.predict_proba(table), other.predict_proba(table))


def test_a_rare_value_keeps_its_own_range():
    x = np.append(np.zeros(20_000), np.repeat(np.arange(1, 41), 10))
    table = pd.DataFrame({"x": x, "y": x % 2 == 1})
    assert (ruletree.fit(table, algorithm="bagging", trees=5).predict(table) == table.y).all()
