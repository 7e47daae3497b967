"""LightGBM and XGBoost, as objects and as files."""

import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import ruletree
from ruletree import RuleTreeError
from ruletree.importers import convert
from tests.support.command import refusal, run
from tests.support.foreign_models import NUMBERS, as_categories, assert_same_answers, customers, trying_rows
from tests.support.paths import EXAMPLES, FIXTURES

TABLE, TARGETS = customers()
CODED = as_categories(TABLE)
TARGETS["flag"] = (TARGETS["two"] == "yes").astype(int)
FLOAT32 = 2e-6
pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


def light(target, **settings):
    kind = lightgbm.LGBMRegressor if target == "number" else lightgbm.LGBMClassifier
    usual = {"n_estimators": 4, "num_leaves": 10, "min_child_samples": 5, "min_data_per_group": 5}
    return kind(**usual | settings, n_jobs=1, verbose=-1)


def extreme(target, **settings):
    kind = xgboost.XGBRegressor if target == "number" else xgboost.XGBClassifier
    return kind(**{"n_estimators": 4, "max_depth": 4, "enable_categorical": True} | settings, n_jobs=1)


@pytest.mark.parametrize("missing_in_training", [False, True])
@pytest.mark.parametrize(
    ("make", "target", "settings"),
    [
        (light, "two", {}),
        (light, "two", {"sigmoid": 0.7, "boosting_type": "dart"}),
        (light, "two", {"objective": "cross_entropy"}),
        (light, "three", {"zero_as_missing": True}),
        (light, "three", {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}),
        (light, "number", {"use_missing": False}),
        (light, "number", {"objective": "tweedie"}),
        (light, "number", {"min_child_samples": 1000}),
        (extreme, "flag", {}),
        (extreme, "flag", {"booster": "dart", "rate_drop": 0.5}),
        (extreme, "three", {"max_cat_to_onehot": 1}),
        (extreme, "three", {"num_parallel_tree": 2, "subsample": 0.7, "objective": "multi:softmax"}),
        (extreme, "number", {"missing": 0}),
        (extreme, "number", {"missing": -1, "tree_method": "approx"}),
        (extreme, "number", {"objective": "count:poisson"}),
        (extreme, "number", {"objective": "reg:gamma"}),
        (extreme, "flag", {"objective": "reg:logistic"}),
        (extreme, "number", {"objective": "reg:absoluteerror"}),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_numbers_categories_and_missing_values_go_the_librarys_way(
    make, target, settings, missing_in_training
):
    table, targets = (
        (CODED, TARGETS) if missing_in_training else (as_categories(customers(missing=False)[0]), TARGETS)
    )
    estimator = make(target, **settings).fit(table, targets[target])
    model = ruletree.from_model(estimator, table)
    assert_same_answers(model, estimator, trying_rows(model, table), FLOAT32 if make is extreme else 1e-12)


@pytest.mark.parametrize("make", [light, extreme])
def test_a_boolean_column(make):
    table = CODED.assign(age=CODED.age > 0)
    estimator = make("flag").fit(table, TARGETS["flag"])
    assert_same_answers(ruletree.from_model(estimator, table), estimator, table, FLOAT32)


def test_lightgbm_names_are_found_though_it_writes_spaces_as_underscores():
    estimator = light("two").fit(CODED, TARGETS["two"])
    assert "net income" in ruletree.from_model(estimator, TABLE).columns
    assert_same_answers(ruletree.from_model(estimator), estimator, CODED)


def test_a_tree_that_xgboost_has_pruned():
    estimator = extreme("number", tree_method="exact", gamma=2, enable_categorical=False).fit(
        TABLE[NUMBERS], TARGETS["number"]
    )
    model = ruletree.from_model(estimator)
    assert_same_answers(model, estimator, trying_rows(model, TABLE[NUMBERS]), FLOAT32)


@pytest.mark.parametrize("make", [light, extreme])
@pytest.mark.parametrize(
    ("encoder", "sparse_threshold"),
    [
        (OneHotEncoder(handle_unknown="ignore"), 0),
        (
            OneHotEncoder(handle_unknown="ignore"),
            1,
        ),  # XGBoost takes a sparse matrix's zeros for missing values
        (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan), 0),
    ],
)
def test_behind_a_pipeline(make, encoder, sparse_threshold):
    parts = (encoder, ["city", "plan"]), (StandardScaler(), ["age", "net income"])
    steps = make_column_transformer(*parts, remainder="passthrough", sparse_threshold=sparse_threshold)
    pipeline = make_pipeline(steps, make("three")).fit(TABLE, TARGETS["three"])
    model = ruletree.from_model(pipeline)
    assert_same_answers(model, pipeline, trying_rows(model, TABLE), FLOAT32)


@pytest.mark.parametrize("make", [light, extreme])
def test_categories_that_are_only_codes(make):
    codes = CODED.assign(city=CODED.city.cat.codes.replace(-1, np.nan), plan=TABLE.plan).to_numpy(float)
    if make is light:
        estimator = light("number").fit(codes, TARGETS["number"], categorical_feature=[3, 4])
    else:
        estimator = extreme("number", feature_types=list("qqqcc")).fit(codes, TARGETS["number"])
    rows = np.repeat(codes[:20], 30, axis=0)
    rows[:, 3] = np.tile(np.arange(30), 20)
    assert_same_answers(ruletree.from_model(estimator), estimator, np.vstack([codes, rows]), FLOAT32)


def test_early_stopping_counts_as_it_does_in_each_library(tmp_path):
    (train, held), target = (CODED[:200], CODED[200:]), TARGETS["three"]
    watched = {"eval_set": [(held, target[200:])]}
    estimator = extreme("three", n_estimators=40, learning_rate=1, early_stopping_rounds=3)
    estimator.fit(train, target[:200], verbose=False, **watched).save_model(tmp_path / "model.json")
    booster = estimator.get_booster()
    assert estimator.best_iteration + 1 < booster.num_boosted_rounds()
    booster.save_model(tmp_path / "booster.ubj")
    best = ruletree.from_model(booster, rounds="best")
    assert best.predict_proba(held) == pytest.approx(estimator.predict_proba(held), abs=FLOAT32)
    assert (
        ruletree.from_model(tmp_path / "booster.ubj", rounds="all").size == ruletree.from_model(booster).size
    )
    for source in (estimator, tmp_path / "model.json", tmp_path / "booster.ubj"):
        assert_same_answers(ruletree.from_model(source), estimator, held, FLOAT32)
    assert ruletree.from_model(booster).predict_proba(held) == pytest.approx(
        booster.inplace_predict(held), abs=FLOAT32
    )

    settings = {
        "objective": "multiclass",
        "num_class": 3,
        "learning_rate": 0.8,
        "num_threads": 1,
        "verbose": -1,
    }
    booster = lightgbm.train(
        {**settings, "early_stopping_round": 3},
        lightgbm.Dataset(train, target[:200]),
        valid_sets=[lightgbm.Dataset(held, target[200:])],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.current_iteration()
    assert ruletree.from_model(booster, held).predict_proba(held) == pytest.approx(booster.predict(held))


def test_lightgbm_ordered_categories_are_found_by_their_range():
    table = CODED.assign(city=CODED.city.cat.as_ordered())
    estimator = light("three").fit(table, TARGETS["three"])
    for data in (None, table, TABLE):
        assert_same_answers(ruletree.from_model(estimator, data), estimator, table)


@pytest.mark.parametrize("regions", [20, 5])
def test_lightgbm_lists_go_to_the_ordered_column_and_not_to_one_of_codes(regions):
    rng = np.random.default_rng(0)
    plain = pd.DataFrame({"rating": rng.integers(1, 6, 500), "region": rng.integers(0, regions, 500)})
    table = plain.assign(rating=pd.Categorical(plain.rating, ordered=True))
    target = (plain.rating > 3) ^ (plain.region % 3 == 0)
    estimator = light("two").fit(table, target, categorical_feature=["region"])
    hints = [{"data": table}, {"data": plain}, {"categories": {"rating": [1, 2, 3, 4, 5]}}]
    if regions == 5:  # the file would be the same if the list were the regions'
        with pytest.raises(RuleTreeError, match="categories of 1 column, but not which"):
            ruletree.from_model(estimator)
    for each in hints + [{}] * (regions == 20):
        assert (ruletree.from_model(estimator, **each).predict(plain) == estimator.predict(table)).all()


def test_xgboost_chinese_categories_come_from_the_table_or_the_user(tmp_path):
    cities = ["上海", "北京", "广州", "深圳"]
    table = pd.DataFrame({"城市": pd.Categorical(cities * 25), "类别": [0, 1, 2, 1] * 25})
    extreme("three").fit(table[["城市"]], table["类别"]).save_model(saved := tmp_path / "xgb.json")
    table.to_csv(data := tmp_path / "data.csv", index=False)
    for hint in (["--data", data], ["--categories", "城市=" + ",".join(cities)]):
        run("import", saved, *hint, "-o", tmp_path / "model.json")
        assert run("predict", tmp_path / "model.json", data).column() == ["0", "1", "2", "1"] * 25
    assert "cuts short the names of '城市''s 4 categories" in refusal("import", saved)
    assert "do not match" in refusal("import", saved, "--categories", "城市=" + ",".join(reversed(cities)))


@pytest.mark.parametrize(
    ("make", "name"), [(light, "model.txt"), (extreme, "model.json"), (extreme, "model.ubj")]
)
def test_the_command_imports_a_saved_model(tmp_path, make, name):
    estimator = make("flag").fit(CODED, TARGETS["flag"])
    saved, data, imported = tmp_path / name, tmp_path / "data.csv", tmp_path / "imported.json"
    getattr(estimator, "booster_", estimator).save_model(saved)
    TABLE.assign(buys=TARGETS["two"]).to_csv(data, index=False)
    assert "'buys' never holds" in run("import", saved, "--data", data, "-o", imported).err
    assert run("predict", imported, data).column() == estimator.predict(CODED).astype(str).tolist()

    if name != "model.ubj":
        saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b" \r\n"))
    run("import", saved, "--data", data, "--classes", "stays, buys", "-o", imported)
    assert (
        run("predict", imported, data).column()
        == np.array(["stays", "buys"])[estimator.predict(CODED)].tolist()
    )
    assert "is an input" in refusal("import", saved, "-o", saved)


def test_a_lightgbm_file_that_is_cut_short_is_refused(tmp_path):
    text = light("two").fit(CODED, TARGETS["two"]).booster_.model_to_string()
    for cut in ("Tree=2", "[num_leaves", "Oslo"):
        (tmp_path / "model.txt").write_text(text[: text.index(cut)])
        assert "Cannot import" in refusal("import", tmp_path / "model.txt")


def test_xgboost_may_write_nan_beside_a_test_of_categories(tmp_path):
    estimator = extreme("three").fit(CODED, TARGETS["three"])
    saved = json.loads(estimator.get_booster().save_raw("json"))
    for tree in saved["learner"]["gradient_booster"]["model"]["trees"]:
        for node in tree["categories_nodes"]:
            tree["split_conditions"][node] = np.nan
    (tmp_path / "model.json").write_text(json.dumps(saved))
    assert_same_answers(ruletree.from_model(tmp_path / "model.json"), estimator, CODED, FLOAT32)


def test_a_file_from_before_xgboost_kept_categories_takes_them_from_the_table_or_the_user(tmp_path, caplog):
    cities = ["Rome", "unused", "oslo", "Bern", "Pune", "Lima", "Oslo"]
    table = CODED.assign(city=CODED.city.cat.set_categories(cities))
    estimator = extreme("three").fit(table, TARGETS["three"])
    saved = json.loads(estimator.get_booster().save_raw("json"))
    del saved["learner"]["gradient_booster"]["model"]["cats"]
    (path := tmp_path / "model.json").write_text(json.dumps(saved))
    for hints in ({"data": table}, {"categories": {"city": cities, "plan": [5, 10, 20]}}):
        assert_same_answers(ruletree.from_model(path, **hints), estimator, table, FLOAT32)
    for name, data in (("city", TABLE), ("plan", table.assign(plan=TABLE.plan))):
        with pytest.raises(RuleTreeError, match=f"categories of '{name}' only as codes"):
            ruletree.from_model(path, data)
    ruletree.from_model(path)
    assert "knows 'plan' only as the codes" in caplog.text


def test_other_files_are_refused_unopened(tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(light("two")))
    assert "from_model" in refusal("import", tmp_path / "model.pkl")
    with pytest.raises(RuleTreeError, match="not a model that ruletree can import"):
        ruletree.from_model(EXAMPLES / "tennis.csv")
    assert "a ruletree model already" in refusal("import", FIXTURES / "models" / "v1-tree.json")


def squared_error(actual, predicted):
    return predicted - actual, np.ones(len(actual))


@pytest.mark.parametrize(
    ("estimator", "target", "name"),
    [
        (light("number", linear_tree=True), "number", "linear_tree"),
        (light("number", reg_sqrt=True), "number", "regression sqrt"),
        (light("number", objective=squared_error), "number", "custom"),
        (light("number", objective="binary"), "flag", "LGBMRegressor with the objective 'binary'"),
        (light("three", objective="multiclassova"), "three", "multiclassova"),
        (extreme("number", objective=squared_error), "number", "custom objective"),
        (extreme("flag", objective="binary:hinge"), "flag", "binary:hinge"),
        (extreme("three", multi_strategy="multi_output_tree"), "three", "multi_output_tree"),
        (
            extreme("number", objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]),
            "number",
            "several targets",
        ),
        (xgboost.XGBRegressor(booster="gblinear", n_estimators=2, n_jobs=1), "number", "gblinear"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_what_cannot_be_exact_is_refused_by_name(estimator, target, name):
    with pytest.raises(RuleTreeError, match=f"Cannot import .*{name}"):
        ruletree.from_model(estimator.fit(TABLE[NUMBERS], TARGETS[target]))


def test_a_model_too_large_to_spell_out_is_refused(monkeypatch):
    estimator = light("number", zero_as_missing=True).fit(CODED, TARGETS["number"])
    monkeypatch.setattr(convert, "_MOST_COPIED_NODES", 5)
    with pytest.raises(RuleTreeError, match="zero_as_missing"):
        ruletree.from_model(estimator)


def test_near_ties_in_xgboost_are_counted(caplog):
    table = pd.DataFrame({"x": [0.0, 0.0, 1.0, 1.0]})
    ruletree.from_model(extreme("flag").fit(table, [0, 1, 0, 1]), table)
    assert "all but tie in 4 rows" in caplog.text


def test_a_rate_through_the_logistic_link(tmp_path):
    estimator = extreme("number", objective="reg:logistic").fit(CODED, TARGETS["three"] / 2)
    estimator.save_model(tmp_path / "model.ubj")
    for source in (estimator, tmp_path / "model.ubj"):
        assert_same_answers(ruletree.from_model(source), estimator, CODED, FLOAT32)


def test_xgboosts_default_file_format(tmp_path):
    case = FIXTURES / "faults" / "xgboost-ubj"
    run("import", case / "model.ubj", "--classes", "no,yes", "-o", tmp_path / "model.json")
    expected = xgboost.Booster(model_file=case / "model.ubj").inplace_predict(
        pd.read_csv(case / "train.csv").iloc[:, :2]
    )
    assert ruletree.load(tmp_path / "model.json").predict_proba(case / "train.csv")[:, 1] == pytest.approx(
        expected, abs=FLOAT32
    )
    content = (case / "model.ubj").read_bytes()
    for size in range(2, len(content), 97):
        (tmp_path / "cut.ubj").write_bytes(content[:size])
        with pytest.raises(RuleTreeError, match=r"breaks off|has no length"):
            ruletree.from_model(tmp_path / "cut.ubj")


def test_xgboost_trained_on_a_sparse_matrix(tmp_path):
    table = pd.read_csv(FIXTURES / "faults" / "xgboost-trained-sparse" / "train.csv")
    dense = table.iloc[:, :-1].to_numpy(float)
    matrix = scipy.sparse.csr_matrix(dense)
    estimator = xgboost.XGBClassifier(n_estimators=10, n_jobs=1).fit(matrix, table.y)
    estimator.save_model(saved := tmp_path / "model.ubj")
    expected = estimator.predict(matrix).tolist()
    assert estimator.predict(dense).tolist() != expected
    for source in (estimator, estimator.get_booster(), saved):
        for hints in ({"data": matrix}, {"data": table}, {"sparse": True}):
            assert ruletree.from_model(source, **hints).predict(dense).tolist() == expected
    assert_same_answers(ruletree.from_model(estimator, table, sparse=False), estimator, dense, FLOAT32)
    assert_same_answers(ruletree.from_model(estimator.fit(dense, table.y), table), estimator, dense, FLOAT32)
    run("import", saved, "--sparse", "-o", tmp_path / "model.json")
    assert ruletree.load(tmp_path / "model.json").predict(dense).tolist() == expected


def test_a_number_that_stands_for_a_missing_value(tmp_path):
    table = TABLE[NUMBERS].fillna(-999)
    estimator = extreme("flag", missing=-999).fit(table, TARGETS["flag"])
    estimator.save_model(saved := tmp_path / "model.json")
    for source, hints in ((estimator, {}), (saved, {"missing": -999}), (saved, {"data": table})):
        model = ruletree.from_model(source, **hints)
        assert_same_answers(model, estimator, table, FLOAT32)
        assert model.size.rules == sum(tree.count("leaf") for tree in estimator.get_booster().get_dump())
    with pytest.raises(RuleTreeError, match="`sparse` is for XGBoost"):
        ruletree.from_model(light("two").fit(table, TARGETS["two"]), sparse=True)
