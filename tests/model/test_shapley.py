"""Shapley values, against their definition and against LightGBM's and XGBoost's own."""

import tracemalloc
from itertools import combinations
from math import comb

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.tree import DecisionTreeRegressor

import ruletree
from ruletree import RuleTreeError
from ruletree.data.encode import encode
from ruletree.data.io.read import read_table
from tests.support.command import run
from tests.support.foreign_models import NUMBERS, as_categories, customers

TABLE, TARGETS = customers()
CODED = as_categories(TABLE)
TARGETS["flag"] = (TARGETS["two"] == "yes").astype(int)


def expected_vote(tree, row, known, node=0):
    branches = tree.branches(node)
    if not branches:
        return tree.value[node]
    if tree.column[node] in known:
        taken = next(child for child, test in branches if test.holds(row[tree.column[node]]))
        return expected_vote(tree, row, known, taken)
    votes = [expected_vote(tree, row, known, child) for child, _ in branches]
    return np.average(votes, axis=0, weights=[tree.weight[child] for child, _ in branches])


def by_definition(predictor, row):
    """Each column's mean marginal contribution over all orders, and then the worth of no columns."""
    used = predictor.used_columns
    subsets = [frozenset(each) for size in range(len(used) + 1) for each in combinations(used, size)]
    worth = {known: sum(expected_vote(tree, row, known) for tree in predictor.trees) for known in subsets}
    values = [
        sum(
            (worth[known | {at}] - worth[known]) / comb(len(used) - 1, len(known))
            for known in subsets
            if at not in known
        )
        / len(used)
        for at in used
    ]
    return np.array([*values, worth[frozenset()]])


@pytest.mark.parametrize(
    "options",
    [{"algorithm": "c45"}, {"algorithm": "chaid"}, {"algorithm": "forest", "trees": 3, "max_depth": 5}],
    ids=str,
)
def test_learned_trees_of_any_shape_meet_the_definition(options):
    model = ruletree.fit(TABLE.assign(y=TARGETS["three"]), **options)
    rows = pd.concat([TABLE[:3], TABLE[:1].assign(age=np.nan, city=np.nan), TABLE[:1].assign(age=-np.inf)])
    predictor = model.fitted.predictor
    expected = np.array(
        [by_definition(predictor, row) for row in encode(read_table(rows), model.fitted.schema).T]
    )
    expected /= expected[0, -1].sum()
    for label in model.classes:
        found = model.contributions(rows, label)
        assert list(found) == [*model.columns, "base"]
        assert found.to_numpy() == pytest.approx(expected[:, :, label], abs=1e-12)
    assert model.contributions(rows).sum(axis=1).tolist() == pytest.approx(
        model.predict_proba(rows).max(axis=1)
    )


@pytest.mark.parametrize(
    ("library", "target", "settings"),
    [
        (lightgbm, "flag", {}),
        (lightgbm, "three", {}),
        (lightgbm, "number", {"objective": "poisson", "zero_as_missing": True}),
        (xgboost, "flag", {}),
        (xgboost, "three", {}),
        (xgboost, "number", {"missing": -1}),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_a_boosters_values_are_the_librarys_own(library, target, settings):
    kind = "Regressor" if target == "number" else "Classifier"
    if library is lightgbm:
        estimator = getattr(lightgbm, f"LGBM{kind}")(
            n_estimators=5, min_child_samples=5, n_jobs=1, verbose=-1, **settings
        )
        own = estimator.fit(CODED, TARGETS[target]).predict(CODED, pred_contrib=True)
    else:
        estimator = getattr(xgboost, f"XGB{kind}")(
            n_estimators=5, enable_categorical=True, n_jobs=1, **settings
        )
        matrix = xgboost.DMatrix(CODED, enable_categorical=True, missing=estimator.missing)
        own = estimator.fit(CODED, TARGETS[target]).get_booster().predict(matrix, pred_contribs=True)
    model, own = ruletree.from_model(estimator, CODED), own.reshape(len(CODED), -1, CODED.shape[1] + 1)
    for at, label in enumerate(model.classes if target == "three" else [None]):
        found = model.contributions(CODED, label).reindex(columns=[*CODED, "base"], fill_value=0)
        assert found.to_numpy() == pytest.approx(own[:, at], abs=1e-12 if library is lightgbm else 1e-5)


def test_a_very_deep_tree_is_exact_in_little_memory():
    rows, target = np.eye(151, 150), 1.01 ** np.arange(151)
    model = ruletree.from_model(DecisionTreeRegressor().fit(rows, 3.0 ** np.arange(151) % 1e9 * target))
    assert model.fitted.predictor.depth.max() == 150
    model.contributions(rows)
    tracemalloc.start()
    found = model.contributions(rows, jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.sum(axis=1).tolist() == pytest.approx(model.predict(rows), rel=1e-9, abs=1e-3)
    assert peak < 40e6


def test_a_scorecards_values_add_up_to_its_log_odds():
    model = ruletree.fit(TABLE.assign(y=TARGETS["two"]), algorithm="scorecard", max_conditions=4)
    shares, found = model.predict_proba(TABLE), model.contributions(TABLE)
    assert found.sum(axis=1).tolist() == pytest.approx(np.log(shares[:, 1] / shares[:, 0]))
    assert found.base[0] == pytest.approx(found.sum(axis=1).mean())


def test_explain_ranks_the_cells_that_push_a_row_towards_its_answer(tmp_path):
    table = TABLE[NUMBERS].set_axis(["age", "base", "visits"], axis=1)
    estimator = lightgbm.LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1).fit(table, TARGETS["two"])
    (model := ruletree.from_model(estimator)).save(tmp_path / "model.json")
    assert list(model.contributions(table)) == ["age", "base", "visits", "base_"]
    table.to_csv(tmp_path / "rows.csv", index=False)
    run("predict", tmp_path / "model.json", tmp_path / "rows.csv", "--explain", "-o", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    towards = (
        estimator.predict(table, pred_contrib=True)[:, :3] * np.where(out.prediction == "yes", 1, -1)[:, None]
    )
    assert out.contribution_1.fillna(0).tolist() == pytest.approx(towards.max(axis=1).clip(0))
    assert out.reason_3.notna().tolist() == (towards > 0).all(axis=1).tolist()
    for row in np.flatnonzero(towards.max(axis=1) > 0):
        name = table.columns[towards[row].argmax()]
        cell = table[name][row]
        assert out.reason_1[row] == (f"{name} is missing" if np.isnan(cell) else f"{name} = {cell}")


def test_a_lone_leaf_no_rows_and_a_list():
    leaf = ruletree.from_model(DecisionTreeRegressor().fit([[1], [2]], [7, 7]))
    assert leaf.contributions([[3]]).to_dict("list") == {"base": [7]}
    with pytest.raises(RuleTreeError, match="Leave out `label`"):
        leaf.contributions([[3]], 7)
    model = ruletree.fit(TABLE.assign(y=TARGETS["two"]), algorithm="forest", trees=2, max_depth=2)
    assert len(model.contributions(TABLE[:0])) == len(model.explain(TABLE[:0])) == 0
    with pytest.raises(RuleTreeError, match="this model is a list"):
        ruletree.from_rules("CASE WHEN age < 1 THEN 'a' ELSE 'b' END").contributions(TABLE)
