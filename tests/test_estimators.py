import pickle
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import estimator_checks

import ruletree
from ruletree import RuleTreeClassifier, RuleTreeError, RuleTreeRegressor
from ruletree.options import Options
from tests.support.paths import EXAMPLES

TITANIC = pd.read_csv(EXAMPLES / "titanic.csv")
X, Y = TITANIC.drop(columns="Survived"), TITANIC.Survived


@pytest.mark.parametrize("estimator", [RuleTreeClassifier(), RuleTreeRegressor()], ids=repr)
def test_scikit_learns_own_checks_pass(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
    assert len(results) > 50
    assert not failed
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_the_parameters_are_the_learning_options():
    options = {each.name: each.default for each in fields(Options)}
    assert RuleTreeClassifier().get_params().items() <= options.items()
    of_a_table, of_a_score = (
        {"target", "task", "weight", "db"},
        {"objective", "positive", "cutoff", "flag_rate"},
    )
    assert options.keys() - RuleTreeClassifier().get_params().keys() == of_a_table | of_a_score
    assert "costs" not in RuleTreeRegressor().get_params()
    assert repr(clone(RuleTreeClassifier(max_depth=2))) == "RuleTreeClassifier(max_depth=2)"
    with pytest.raises(RuleTreeError, match="Did you mean 'cart'"):
        RuleTreeClassifier(algorithm="carts").fit(X, Y)


def test_text_missing_values_and_identifiers_are_taken_as_fit_takes_them():
    before = X.copy()
    estimator = RuleTreeClassifier(simplify="exact").fit(X, Y)
    model = ruletree.fit(TITANIC, "Survived", simplify="exact")
    # Only the fingerprint differs, for the estimator records its objective.
    assert estimator.model_.to_sql().partition("SELECT")[2] == model.to_sql().partition("SELECT")[2]
    assert estimator.model_.fitted.profile == model.fitted.profile
    assert list(estimator.rules_) == list(model.rules)
    assert np.array_equal(pickle.loads(pickle.dumps(estimator)).predict_proba(X), model.predict_proba(X))
    assert X.equals(before)


def test_a_search_over_a_pipeline_beats_the_majority():
    columns = make_column_transformer(
        (StandardScaler(), ["Fare"]), ("passthrough", ["Sex", "Age", "Embarked"])
    )
    pipeline = make_pipeline(columns, RuleTreeClassifier())
    grid = {"ruletreeclassifier__max_depth": [0, 2], "ruletreeclassifier__algorithm": ["c45", "cart"]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="roc_auc", error_score="raise").fit(X, Y)
    assert search.best_params_["ruletreeclassifier__max_depth"] == 2
    assert search.best_score_ > 0.75
    assert "RuleTreeClassifier" in search._repr_html_()


def test_the_regressor_matches_scikit_learns_tree_with_weights():
    rows, numbers = load_diabetes(return_X_y=True)
    weights = np.random.default_rng(0).integers(4, size=len(rows))
    ours = RuleTreeRegressor(max_depth=2, prune="none", min_leaf=1).fit(rows, numbers, weights)
    theirs = DecisionTreeRegressor(max_depth=2).fit(rows, numbers, weights)
    assert ours.predict(rows[weights > 0]) == pytest.approx(theirs.predict(rows[weights > 0]))


def test_importances_follow_the_columns_of_x():
    rows = np.random.default_rng(0).random((60, 3))
    assert RuleTreeClassifier(ignore=[0]).fit(rows, rows[:, 2] > 0.5).feature_importances_.tolist() == [
        0,
        0,
        1,
    ]


@pytest.mark.parametrize("settings", [{"algorithm": "forest", "trees": 5}, {"simplify": "compact"}], ids=str)
def test_ensembles_and_compact_lists_are_estimators_too(settings):
    estimator = RuleTreeClassifier(**settings).fit(*load_iris(return_X_y=True))
    assert estimator.score(*load_iris(return_X_y=True)) > 0.9
    assert hasattr(estimator, "rules_") == ("simplify" in settings)
    assert estimator.feature_importances_[2:].sum() > 0.6
    assert "RuleTreeClassifier" in estimator._repr_html_()


def test_iris_is_learned():
    assert cross_val_score(RuleTreeClassifier(), *load_iris(return_X_y=True)).mean() > 0.92


@pytest.mark.parametrize(
    "labels",
    [["b", " a", "c"], ["10", "9", "8"], [2.0, -1.0, 7.0], [True, False, True], np.int8([3, 1, 2])],
    ids=str,
)
def test_labels_come_back_as_they_went_in(labels):
    rows, y = np.repeat([[1.0], [2.0], [3.0]], 5, axis=0), np.repeat(labels, 5)
    estimator = RuleTreeClassifier(algorithm="id3").fit(rows, y)
    assert estimator.predict(rows).tolist() == y.tolist()
    assert estimator.predict(rows).dtype == y.dtype
    assert estimator.classes_.tolist() == np.unique(y).tolist()
    assert estimator.classes_[estimator.predict_proba(rows).argmax(axis=1)].tolist() == y.tolist()


def test_a_class_without_weight_keeps_its_column_of_probabilities():
    rows = [["red", 1.5], ["green", None], ["blue", 2]] * 4
    estimator = RuleTreeClassifier().fit(rows, list("abc") * 4, [1, 0, 1] * 4)
    assert estimator.predict_proba([["blue", 2], ["red", 1.5]]).tolist() == [[0, 0, 1], [1, 0, 0]]


def test_columns_may_be_named_by_position_and_may_clash_with_the_target():
    rows = np.repeat([[1, 5], [2, 5], [3, 5]], 4, axis=0)
    estimator = RuleTreeClassifier(categorical=[0], ignore=[1]).fit(rows, rows[:, 0] == 2)
    assert [str(rule.conditions[0]) for rule in estimator.rules_] == ["x0 = 1", "x0 = 2", "x0 = 3"]
    clashing = pd.DataFrame(rows, columns=["y", "sample_weight"])
    assert RuleTreeClassifier().fit(clashing, rows[:, 0], np.ones(12)).score(clashing, rows[:, 0]) == 1


def test_class_weights_and_costs_use_the_real_labels():
    words = np.where(Y.mode()[0] == Y, "died", "lived")
    for settings in ({"class_weight": {"lived": 5}}, {"costs": "lived:died=5"}):
        assert set(RuleTreeClassifier(max_depth=0, **settings).fit(X, words).predict(X)) == {"lived"}


@pytest.mark.parametrize(
    ("labels", "weights", "message"),
    [
        (["a", None, "b"], None, "no class .* in row 2"),
        (["a", "?", "b"], None, "blank or '\\?'"),
        (["a", "a ", "b"], None, "spelt in two ways"),
        (["a", "b", "b"], [1, -1, 1], "no negative weight"),
    ],
)
def test_labels_and_weights_that_would_be_lost_are_refused(labels, weights, message):
    with pytest.raises(RuleTreeError, match=message):
        RuleTreeClassifier().fit([[1], [2], [3]], labels, weights)


def test_scikit_learn_is_optional():
    script = f"""
import sys
sys.modules["sklearn"] = None
from ruletree import fit, from_model
print(len(fit({str(EXAMPLES / "tennis.csv")!r}).rules))
from ruletree import RuleTreeClassifier
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "5\n"
    assert "The estimators need scikit-learn" in done.stderr
