"""CatBoost, as objects and as files."""

import catboost
import pandas as pd
import pytest

import ruletree
from ruletree import RuleTreeError
from tests.support.command import refusal
from tests.support.foreign_models import NUMBERS, assert_same_answers, customers, trying_rows

TABLE, TARGETS = customers()
TABLE["city"] = TABLE.city.fillna("unknown").replace("Rome", "罗马")
CATEGORIES = ["city", "plan"]
ROWS = pd.concat([TABLE, TABLE.assign(city="Atlantis"), TABLE.assign(plan=7)])


def trained(target, table=TABLE, **settings):
    kind = catboost.CatBoostRegressor if target == "number" else catboost.CatBoostClassifier
    usual = {"iterations": 6, "depth": 4, "one_hot_max_size": 10, "cat_features": CATEGORIES}
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    return kind(**usual | quiet | settings).fit(table, TARGETS[target])


def assert_same(model, estimator, rows):
    assert model.predict(rows).tolist() == pytest.approx(estimator.predict(rows).ravel().tolist())
    if model.classes:
        assert model.predict_proba(rows) == pytest.approx(estimator.predict_proba(rows), abs=1e-12)


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("two", {}),
        ("two", {"grow_policy": "Lossguide", "nan_mode": "Max"}),
        ("three", {}),
        ("three", {"grow_policy": "Depthwise"}),
        ("number", {}),
        ("number", {"loss_function": "Poisson"}),
    ],
    ids=str,
)
def test_numbers_and_one_hot_categories(tmp_path, target, settings):
    estimator = trained(target, **settings)
    estimator.save_model(
        saved := str(tmp_path / "model.json"), "json", pool=catboost.Pool(TABLE, cat_features=CATEGORIES)
    )
    for model in (ruletree.from_model(estimator, TABLE), ruletree.from_model(saved)):
        assert_same(model, estimator, ROWS)


def test_an_array_of_numbers_on_and_beside_every_threshold():
    estimator = trained("two", TABLE[NUMBERS].to_numpy(), cat_features=None)
    estimator.set_probability_threshold(0.4)
    model = ruletree.from_model(estimator, TABLE[NUMBERS])
    assert_same_answers(model, estimator, trying_rows(model, TABLE[NUMBERS]).to_numpy())


def test_refusals_say_what_to_do(tmp_path):
    estimator = trained("two")
    with pytest.raises(RuleTreeError, match=r"only hashes of the categories of 'city'.*`categories`"):
        ruletree.from_model(estimator)
    listed = {name: TABLE[name].unique() for name in CATEGORIES}
    assert_same(ruletree.from_model(estimator, categories=listed), estimator, ROWS)
    for kind, advice in (("json", "pool=training_pool"), ("cbm", "format='json'")):
        estimator.save_model(str(tmp_path / "model"), kind)
        assert advice in refusal("import", tmp_path / "model")
    with pytest.raises(RuleTreeError, match="one_hot_max_size"):
        ruletree.from_model(trained("two", one_hot_max_size=2), TABLE)
