from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.rules.reasons import explain_rows
from tests.rules.inputs import INPUTS, meets, mitchells_tree, models, seeds

COLUMNS = range(len(INPUTS))


def same_as(row):
    """[column, input]: whether the input has the row's value."""
    own = INPUTS[:, [row]]
    return (own == INPUTS) | (np.isnan(INPUTS) & np.isnan(own))


def explained(predictor, seed):
    rows = np.random.default_rng(seed).choice(INPUTS.shape[1], 12)
    fitted = Fitted(predictor)
    return fitted.predict(INPUTS), zip(rows, explain_rows(fitted, INPUTS.take(rows, axis=1)), strict=True)


@given(models, seeds)
def test_a_reason_is_true_of_the_row_sufficient_and_as_short_as_any(predictor, seed):
    answers, explanations = explained(predictor, seed)
    for row, explanation in explanations:
        assert explanation.rule_id == predictor.route(INPUTS)[row] + 1
        assert meets(explanation.reason)[row]
        assert (answers[meets(explanation.reason)] == answers[row]).all()
        for fewer in combinations(COLUMNS, len(explanation.reason) - 1) if explanation.reason else ():
            assert (answers[same_as(row)[list(fewer)].all(axis=0)] != answers[row]).any()


@given(models, seeds)
def test_a_change_flips_the_answer_and_touches_as_few_columns_as_any(predictor, seed):
    answers, explanations = explained(predictor, seed)
    classes = predictor.schema.target.classes
    for row, explanation in explanations:
        others = answers != answers[row]
        if explanation.change is None:
            assert not others.any()
            continue
        changed = {predictor.schema.positions[each.column] for each in explanation.change}
        assert len(changed) == (~same_as(row)).sum(axis=0)[others].min()
        after = meets(explanation.change) & same_as(row)[
            [each for each in COLUMNS if each not in changed]
        ].all(axis=0)
        promised = (
            classes.index(explanation.changed_prediction) if classes else explanation.changed_prediction
        )
        assert set(answers[after]) == {promised} != {answers[row]}


@given(models, st.integers(0, INPUTS.shape[1] - 1))
def test_a_row_is_explained_alike_alone_and_among_others(predictor, row):
    fitted = Fitted(predictor)
    nearby = INPUTS[:, max(0, row - 30) : row + 1].copy()
    assert explain_rows(fitted, nearby)[-1] == explain_rows(fitted, INPUTS[:, [row]])[0]


def test_a_reason_need_not_be_the_path_and_is_ranked_by_the_rows_at_stake():
    # Mitchell's leaves: Overcast 4, Rain with Strong 2 and Weak 3, Sunny with High 3 and Normal 2.
    fitted = Fitted(mitchells_tree(), RuleStats(np.array([[0, 4], [2, 0], [0, 3], [3, 0], [0, 2]])))
    sunny_high_weak, rain_high_strong = explain_rows(fitted, np.array([[2.0, 1], [0, 0], [1, 0]]))
    assert list(map(str, sunny_high_weak.reason)) == ["Outlook = Sunny", "Humidity = High"]
    assert list(map(str, rain_high_strong.reason)) == ["Outlook = Rain", "Wind = Strong"]
    assert rain_high_strong.changed_prediction == "Yes"
    lopsided = Fitted(fitted.predictor, RuleStats(np.array([[0, 1], [2, 0], [0, 1], [3, 0], [0, 9]])))
    assert str(explain_rows(lopsided, np.array([[2.0], [0], [1]]))[0].reason[0]) == "Humidity = High"
