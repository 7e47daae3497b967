import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree import Model, RuleTreeError
from ruletree.model.fitted import Fitted
from tests.support.paths import EXAMPLES
from tests.support.random_models import REGRESSION, random_ensemble, random_rule_list

TENNIS = EXAMPLES / "tennis.csv"


@pytest.fixture(scope="module")
def tennis():
    return ruletree.fit(TENNIS, algorithm="id3", textbook=True)


def test_every_form_of_data_gets_the_same_answers(tennis):
    frame = pd.read_csv(TENNIS)
    features = frame[["Outlook", "Temperature", "Humidity", "Wind"]]
    for data in (TENNIS, frame, frame.astype("category"), frame.to_dict("records"), features.to_numpy()):
        assert tennis.predict(data).tolist() == frame["PlayTennis"].tolist()
    assert tennis.predict(frame.iloc[2]).tolist() == tennis.predict(dict(frame.iloc[2])).tolist() == ["Yes"]
    assert tennis.predict(frame[:0]).shape == (0,)


def test_probabilities_follow_the_classes(tennis):
    assert (tennis.target, tennis.classes) == ("PlayTennis", ["No", "Yes"])
    assert tennis.columns == ["Outlook", "Humidity", "Wind"]
    assert tennis.predict_proba(TENNIS)[1:3].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("labels", [[10, -1], [True, False], [1.0, 0.0], ["10", "2"]])
def test_labels_come_back_as_they_went_in(labels):
    frame = pd.DataFrame({"x": [1, 2] * 5, "y": labels * 5})
    assert repr(ruletree.fit(frame).predict(frame[:2]).tolist()) == repr(labels)


@pytest.mark.parametrize("jobs", [1, 2])
def test_many_rows_keep_their_order(jobs):
    x = np.random.default_rng(0).integers(100, size=40_001)
    model = ruletree.fit({"x": [49, 50] * 5, "y": [False, True] * 5})
    assert np.array_equal(model.predict({"x": x}, jobs=jobs), x >= 50)


def test_the_layout_of_a_frame_in_memory_changes_no_answer():
    numbers = np.random.default_rng(0).integers(2, size=(4, 200)).astype(float)
    frame = pd.DataFrame(numbers.T, columns=[*"abcd"], copy=False)
    model = ruletree.fit(frame.assign(y=frame["b"] + 2 * frame["d"]), algorithm="cart")
    row_major = pd.DataFrame(numbers.T.copy(), columns=[*"abcd"], copy=False)
    swapped, shifted = frame.set_axis([*"adcb"], axis=1), frame.set_axis([*"bcda"], axis=1)
    for each in (
        frame,
        frame[50:150],
        frame[::-1],
        frame[:1],
        row_major,
        swapped,
        shifted,
        frame.astype("f4"),
    ):
        assert np.array_equal(model.predict(each), each["b"] + 2 * each["d"])


def test_a_regression_has_numbers_and_no_probabilities():
    model = Model(Fitted(random_rule_list(0, REGRESSION)))
    row = {"age": 1, "income": 2, "city": "Oslo", "member": True}
    assert (model.predict(row).dtype, model.classes) == (np.float64, [])
    with pytest.raises(RuleTreeError, match="no class probabilities"):
        model.predict_proba(row)


def test_prediction_takes_reading_options_and_no_others(tennis):
    assert tennis.predict("Outlook:Humidity:Wind\nOvercast:High:Weak\n", separator=":").tolist() == ["Yes"]
    with pytest.raises(RuleTreeError, match="Did you mean 'separator'"):
        tennis.predict(TENNIS, seperator=":")


def test_importance_is_shared_among_the_used_columns(tennis):
    assert set(tennis.importance) == {"Outlook", "Humidity", "Wind"}
    assert sum(tennis.importance.values()) == pytest.approx(1)


def test_a_saved_model_answers_alike(tennis, tmp_path):
    tennis.save(tmp_path / "model.json")
    assert ruletree.load(tmp_path / "model.json").predict(TENNIS).tolist() == tennis.predict(TENNIS).tolist()


def test_the_repr_says_what_the_model_is(tennis):
    assert repr(tennis) == "<Model: id3 tree of 5 rules; predicts 'PlayTennis' (2 classes) from 3 columns>"
    assert repr(Model(Fitted(random_ensemble(0, REGRESSION)))).startswith(
        "<Model: ensemble of 5 trees; predicts 'price' (a number)"
    )


def test_size_counts_rules_and_conditions_for_every_kind_of_model():
    # Mitchell's tree: Overcast alone, and four rules of two conditions.
    tree = ruletree.fit(TENNIS, algorithm="id3")
    assert (tree.size.rules, tree.size.conditions) == (5, 9)
    rules = tree.simplify()
    assert rules.size == (len(rules.rules), sum(len(rule.conditions) for rule in rules.rules))
    stumps = ruletree.fit(TENNIS, algorithm="adaboost", trees=3, max_depth=1)
    assert stumps.size == (6, 6)
