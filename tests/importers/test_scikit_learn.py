import re

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, tree
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)

import ruletree
from ruletree import RuleTreeError
from tests.support.foreign_models import NUMBERS, as_categories, assert_same_answers, customers, trying_rows
from tests.support.paths import FIXTURES

FEW = {"n_estimators": 4, "random_state": 0}
ROUNDS = {"max_iter": 4, "max_leaf_nodes": 12, "min_samples_leaf": 5}
TABLE, TARGETS = customers()


def before(estimator, categories, numbers="passthrough", **settings):
    steps = make_column_transformer((categories, ["city", "plan"]), (numbers, NUMBERS), **settings)
    return make_pipeline(steps, estimator)


@pytest.mark.parametrize("missing_in_training", [False, True])
@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (tree.DecisionTreeClassifier(random_state=0), "three"),
        (tree.DecisionTreeClassifier(max_depth=4, class_weight={"yes": 3, "no": 1}), "two"),
        (tree.DecisionTreeRegressor(max_leaf_nodes=30), "number"),
        (tree.ExtraTreeRegressor(max_depth=6, random_state=0), "number"),
        (ensemble.RandomForestClassifier(**FEW), "two"),
        (ensemble.RandomForestRegressor(max_depth=5, **FEW), "number"),
        (ensemble.ExtraTreesClassifier(max_depth=5, **FEW), "three"),
        (ensemble.HistGradientBoostingClassifier(**ROUNDS), "two"),
        (ensemble.HistGradientBoostingClassifier(**ROUNDS), "three"),
        (ensemble.HistGradientBoostingRegressor(**ROUNDS), "number"),
        (ensemble.HistGradientBoostingRegressor(loss="poisson", **ROUNDS), "number"),
    ],
    ids=str,
)
def test_numbers_and_missing_values_go_the_librarys_way(estimator, target, missing_in_training):
    table, targets = customers(missing=missing_in_training)
    model = ruletree.from_model(estimator.fit(table[NUMBERS], targets[target]))
    assert_same_answers(model, estimator, trying_rows(model, table[NUMBERS]))


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (ensemble.GradientBoostingClassifier(**FEW), "two"),
        (ensemble.GradientBoostingClassifier(loss="exponential", **FEW), "two"),
        (ensemble.GradientBoostingClassifier(subsample=0.7, **FEW), "three"),
        (ensemble.GradientBoostingRegressor(loss="huber", **FEW), "number"),
        (ensemble.GradientBoostingRegressor(init="zero", **FEW), "number"),
    ],
    ids=str,
)
def test_gradient_boosting(estimator, target):
    table, targets = customers(301, missing=False)
    model = ruletree.from_model(estimator.fit(table[NUMBERS], targets[target]))
    assert_same_answers(model, estimator, trying_rows(model, table[NUMBERS], missing=False))


def test_gradient_boosting_gives_a_tie_to_the_second_class():
    rows = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    estimator = ensemble.GradientBoostingClassifier(max_depth=1, **FEW).fit(rows, list("abba"))
    assert (
        ruletree.from_model(estimator).predict(rows).tolist() == estimator.predict(rows).tolist() == ["b"] * 4
    )


def test_histogram_boosting_with_its_own_categories():
    table = as_categories(TABLE)
    estimator = ensemble.HistGradientBoostingClassifier(**ROUNDS).fit(table, TARGETS["three"])
    model = ruletree.from_model(estimator)
    assert {"city", "plan"} <= set(model.columns)
    assert_same_answers(model, estimator, trying_rows(model, table))
    assert_same_answers(model, estimator, table.assign(city=pd.Categorical(["Atlantis"] * len(table))))


def deep():
    return tree.DecisionTreeClassifier(random_state=0, min_samples_leaf=2)


@pytest.mark.parametrize(
    "pipeline",
    [
        before(deep(), OneHotEncoder(handle_unknown="ignore"), sparse_threshold=0),
        before(deep(), OneHotEncoder(drop="first", handle_unknown="ignore", sparse_output=False)),
        before(deep(), OneHotEncoder(min_frequency=20, handle_unknown="infrequent_if_exist", drop="first")),
        before(deep(), OneHotEncoder(max_categories=3, handle_unknown="ignore")),
        before(deep(), OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)),
        before(
            deep(),
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2),
        ),
        before(deep(), OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=9, min_frequency=60)),
        before(
            deep(),
            make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()),
            make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
        ),
        before(deep(), "drop", make_pipeline(RobustScaler(), SimpleImputer())),
        before(deep(), TargetEncoder(), make_pipeline(MinMaxScaler(clip=True), StandardScaler())),
        before(ensemble.HistGradientBoostingClassifier(**ROUNDS), "drop", MinMaxScaler((-3, 7))),
        before(ensemble.RandomForestClassifier(**FEW), "drop", MaxAbsScaler()),
        before(
            ensemble.HistGradientBoostingClassifier(categorical_features=[0, 1], **ROUNDS),
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        ),
        make_pipeline(
            "passthrough",
            before("passthrough", OneHotEncoder(handle_unknown="ignore"), SimpleImputer()),
            SelectKBest(k=6),
            GridSearchCV(deep(), {"max_depth": [3, 5]}, cv=2),
        ),
    ],
    ids=lambda _: "pipeline",
)
@pytest.mark.filterwarnings("ignore:Found unknown categories")
def test_a_pipeline_is_read_in_terms_of_the_original_columns(pipeline):
    model = ruletree.from_model(pipeline.fit(TABLE, TARGETS["three"]))
    assert set(model.columns) <= set(TABLE)
    assert_same_answers(model, pipeline, trying_rows(model, TABLE))


def test_rules_speak_of_categories_and_carry_their_figures():
    table = pd.DataFrame(
        {"note": list("abcdef"), "city": ["上海", "北京", "广州"] * 2, "vip": [True] * 3 + [False] * 3}
    )
    table["buys"] = ["no", "yes", "no", "no", "no", "no"]
    steps = make_column_transformer((OneHotEncoder(), ["city"]), ("passthrough", ["vip"]))
    pipeline = make_pipeline(steps, tree.DecisionTreeClassifier()).fit(table.drop(columns="buys"), table.buys)
    model = ruletree.from_model(pipeline, table)
    (rule,) = (rule for rule in model.rules if rule.prediction == "yes")
    assert [str(each).removesuffix(" or missing") for each in rule.conditions] == [
        "city = 北京",
        "vip = true",
    ]
    assert (model.target, rule.covered, rule.confidence) == ("buys", 1, 1)


def test_an_imputed_value_becomes_the_columns_fill():
    pipeline = make_pipeline(SimpleImputer(strategy="median"), deep()).fit(TABLE[NUMBERS], TARGETS["two"])
    model = ruletree.from_model(pipeline)
    assert [column.fill for column in model.fitted.schema.columns] == TABLE[NUMBERS].median().tolist()
    assert "missing" not in str(model.rules[0])


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("imputer", ["passthrough", SimpleImputer(strategy="most_frequent")])
def test_an_unseen_category_is_a_case_of_its_own_where_the_model_makes_it_one(imputer, missing):
    table, targets = customers(missing=missing)
    encoder = make_pipeline(imputer, OneHotEncoder(handle_unknown="ignore"))
    pipeline = before(deep(), encoder).fit(table, targets["three"])
    model = ruletree.from_model(pipeline)
    rows = pd.concat([table.assign(city="Atlantis"), table.assign(plan=7), table.assign(city=np.nan)])
    assert_same_answers(model, pipeline, rows)
    assert model.fitted.schema.columns[3].has_other == (missing or imputer != "passthrough")


def test_one_tree_of_a_forest_answers_the_forests_classes():
    table = pd.read_csv(FIXTURES / "faults" / "tree-from-forest" / "train.csv")
    inputs = table.iloc[:, :-1]
    forest = ensemble.RandomForestClassifier(5, max_depth=2, random_state=0).fit(inputs, table.repaid)
    member = forest.estimators_[0]
    expected = forest.classes_[member.predict(inputs.to_numpy()).astype(int)]
    assert ruletree.from_model(member, table).predict(table).tolist() == expected.tolist()
    with pytest.raises(RuleTreeError, match=r"numbered from 0, but 'repaid' holds '1'.*`classes`"):
        ruletree.from_model(deep().fit(inputs, table.repaid - 1), table)


def test_whole_numbers_get_whole_thresholds_and_floats_keep_exact_ones():
    path = FIXTURES / "faults" / "imported-whole-number-cuts" / "train.csv"
    table = pd.read_csv(path)
    inputs = table.iloc[:, :-1]
    estimator = tree.DecisionTreeClassifier(max_depth=2, random_state=0).fit(inputs, table.repaid)
    for data in (table, path):
        model = ruletree.from_model(estimator, data)
        assert re.search(r"home <= 0(?![.\d])", str(model.rules))
        assert_same_answers(model, estimator, inputs)
    assert_same_answers(ruletree.from_model(estimator, inputs * 1.0), estimator, inputs + 0.25)


def test_padded_categories_and_question_marks_keep_their_answers():
    table = pd.DataFrame({"job": [" Clerk", " ?", " Pilot", " Nurse"] * 2})
    pipeline = make_pipeline(OneHotEncoder(), deep()).fit(table, list("abcd") * 2)
    assert_same_answers(ruletree.from_model(pipeline), pipeline, table)


def test_columns_without_names_are_read_by_position_or_named_by_the_table():
    numbers = TABLE[NUMBERS].to_numpy()
    estimator = deep().fit(numbers, TARGETS["two"])
    assert_same_answers(ruletree.from_model(estimator), estimator, numbers)
    named = ruletree.from_model(estimator, TABLE[NUMBERS].assign(buys=TARGETS["two"]))
    assert (named.columns, named.target) == (NUMBERS, "buys")
    assert sum(rule.covered for rule in named.rules) == len(TABLE)
    with pytest.raises(RuleTreeError, match="3 unnamed columns, and the table has 5"):
        ruletree.from_model(estimator, TABLE)


def test_a_tree_that_is_one_leaf():
    assert ruletree.from_model(deep().fit([[1], [2]], [7, 7])).predict([[3]]).tolist() == [7]


def test_classes_can_be_given_their_labels():
    estimator = deep().fit(TABLE[NUMBERS], TARGETS["three"])
    labels = np.array(["low", "mid", "high"])
    model = ruletree.from_model(estimator, classes=labels)
    shares = estimator.predict_proba(TABLE[NUMBERS])
    assert np.array_equal(model.predict_proba(TABLE), shares)
    assert model.predict(TABLE).tolist() == labels[estimator.predict(TABLE[NUMBERS])].tolist()


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (LinearRegression(), "LinearRegression"),
        (ensemble.AdaBoostRegressor(n_estimators=2), "AdaBoostRegressor"),
        (
            ensemble.GradientBoostingRegressor(init=LinearRegression(), **FEW),
            "starts from a LinearRegression",
        ),
        (make_pipeline(PCA(2), tree.DecisionTreeRegressor()), "PCA"),
        (make_pipeline(KNNImputer(), tree.DecisionTreeRegressor()), "KNNImputer"),
        (make_pipeline(FunctionTransformer(np.abs), tree.DecisionTreeRegressor()), "FunctionTransformer"),
        (make_pipeline(FunctionTransformer(lambda x: x - x.mean()), tree.DecisionTreeRegressor()), "lambda"),
        (make_pipeline(FunctionTransformer(lambda x: 1 - x), tree.DecisionTreeRegressor()), "lambda"),
        (make_pipeline(SimpleImputer(missing_values=0), tree.DecisionTreeRegressor()), "missing_values=0"),
        (
            make_pipeline(
                make_column_transformer((OneHotEncoder(), ["visits"]), ("passthrough", ["visits"])),
                tree.DecisionTreeRegressor(),
            ),
            "'visits' both for numbers and for categories",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_exact_is_refused_by_name(estimator, name):
    table, targets = customers(60, missing=False)
    with pytest.raises(RuleTreeError, match=f"Cannot import .*{name}"):
        ruletree.from_model(estimator.fit(table[NUMBERS], targets["number"]))


def test_other_refusals_say_why():
    spaced = pd.DataFrame({"job": ["a", "a "] * 2})
    fitted = deep().fit(TABLE[NUMBERS], TARGETS["two"])
    for arguments, keywords, message in [
        ([deep()], {}, "not fitted"),
        ([before(deep(), OneHotEncoder())], {}, "not fitted"),
        ([{"trees": []}], {}, "a dict"),
        ([deep().fit([[0], [1]], [[0, 1], [1, 0]])], {}, "several targets"),
        ([make_pipeline(OneHotEncoder(), deep()).fit(spaced, [0, 1] * 2)], {}, "tells 'a' from 'a '"),
        ([fitted, TABLE, "age"], {}, "not its target"),
        ([fitted, TABLE, "buys"], {}, "no column 'buys'"),
        ([fitted], {"classes": ["a"]}, "has 2 classes"),
        ([fitted], {"categories": {"age": [1]}}, "lists 'age'"),
    ]:
        with pytest.raises(RuleTreeError, match=message):
            ruletree.from_model(*arguments, **keywords)
