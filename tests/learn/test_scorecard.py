"""The scorecard search, against the formulas that made the tables and against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import ruletree
from ruletree.learn.scorecard.points import fitted_coefficients
from ruletree.learn.scorecard.regression import Groups, Ridge, group_rows
from tests.support.databases import loans

POINTS_PER_LOG_ODDS = 20 / np.log(2)


def card(table, **options):
    return ruletree.fit(table, algorithm="scorecard", **options)


def applicants(rows, seed=0):
    """The inputs, and what a card of one line of each kind adds up to."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 70, rows),
            "debt": rng.integers(0, 20, rows),
            "town": rng.choice(list("abcdef"), rows),
            "income": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "rents": rng.choice(["no", "yes"], rows),
            "luck": rng.normal(size=rows),
        }
    )
    total = 1.2 * table.age.between(31, 50) + 1.5 * table.town.isin(["b", "e"]) + 1.0 * table.income.isna()
    return table, total + 2.0 * ((table.debt > 12) & (table.rents == "yes"))


def labelled(rows, seed=0, intercept=-2.0):
    table, total = applicants(rows, seed)
    is_bad = np.random.default_rng(seed + 100).random(rows) < expit(total + intercept)
    return table.assign(risk=np.where(is_bad, "bad", "good"))


def test_it_finds_a_range_a_set_a_missing_value_and_a_conjunction_with_their_points():
    model = card(labelled(30_000))
    found = {frozenset(map(str, line.conditions)): line.points for line in model.points.itertuples()}
    wanted = {
        frozenset(["30 < age <= 50"]): 1.2,
        frozenset(["town in {b, e}"]): 1.5,
        frozenset(["income is missing"]): 1.0,
        frozenset(["debt > 12", "rents = yes"]): 2.0,
    }
    assert found == pytest.approx({line: each * POINTS_PER_LOG_ODDS for line, each in wanted.items()}, abs=3)
    assert model.size == (4, 5)


def test_a_regression_finds_the_same_lines():
    table, total = applicants(3_000)
    model = card(table.assign(loss=100 * total + np.random.default_rng(1).normal(50, 20, len(table))))
    fresh, truth = applicants(500, seed=2)
    assert model.size == (4, 5)
    np.testing.assert_allclose(model.predict(fresh), 100 * truth + 50, atol=5)


def test_with_few_events_it_ranks_better_than_a_booster_without_a_size_limit():
    training, test = labelled(1_500, intercept=-4.5), labelled(5_000, 3, intercept=-4.5)
    seen, unseen = (pd.get_dummies(each.drop(columns="risk").fillna(-9)) for each in (training, test))
    booster = GradientBoostingClassifier(random_state=0).fit(seen, training.risk)
    scores = card(training).predict_proba(test), booster.predict_proba(unseen)
    ours, theirs = (roc_auc_score(test.risk == "bad", each[:, 0]) for each in scores)
    assert ours > theirs


@pytest.mark.parametrize("classes", [2, 3])
def test_the_coefficients_are_those_of_a_ridge_logistic_regression(classes):
    rng = np.random.default_rng(0)
    lines = rng.random((4, 600)) < 0.4
    truth = (lines.T @ rng.normal(size=(4, classes)) + rng.gumbel(size=(600, classes))).argmax(axis=1)
    group, design = group_rows(list(lines), 600)
    groups = Groups.of(design, group, np.ones(600), np.eye(classes)[truth].T[classes == 2 :])
    ours = fitted_coefficients(groups, Ridge(True, 0.5))[:, 1:]
    theirs = LogisticRegression(C=2, tol=1e-9).fit(lines.T, truth).coef_
    centre = np.mean if classes > 2 else lambda each, axis: 0
    np.testing.assert_allclose(ours - centre(ours, axis=0), theirs - centre(theirs, axis=0), atol=0.03)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_it_keeps_to_max_conditions_and_max_depth(classes):
    table = loans(1_200, classes=classes)
    assert [card(table, max_conditions=cap).size.conditions for cap in (1, 4)] == [1, 4]
    assert {len(each) for each in card(table, max_depth=1).points.conditions} == {1}


@pytest.mark.parametrize(("rows", "classes"), [(600, 2), (5_000, 2), (600, 0)])
def test_a_monotone_score_never_moves_against_its_columns(rows, classes):
    """The truth rises and then falls with age, and goes up and down with the grade."""
    table, total = applicants(rows)
    table, grades = table.rename(columns={"town": "grade"}), list("abcdef")
    noisy = total + np.random.default_rng(1).logistic(size=rows) / 2
    table["y"] = (noisy > 1.5).astype(int) if classes else noisy

    def steps(model, column, values):
        grid = table.head(150).drop(columns=column).merge(pd.DataFrame({column: values}), how="cross")
        scores = model.predict_proba(grid)[:, 1] if classes else model.predict(grid)
        return np.diff(scores.reshape(150, -1))

    free = card(table, ordered={"grade": grades})
    held = card(table, ordered={"grade": grades}, monotone="age=down,grade=up,debt=up,income=up")
    assert steps(free, "age", range(10, 80)).max() > 0 > steps(free, "grade", grades).min()
    assert steps(held, "age", range(10, 80)).max() == 0 == steps(held, "grade", grades).min()
    assert steps(held, "income", np.linspace(-4, 4, 30)).min() == 0
    assert steps(held, "debt", range(20)).min() == 0 < steps(held, "debt", range(20)).max()


def test_ordered_categories_stand_in_runs():
    model = card(labelled(4_000), ordered="town=a,b,c,d,e,f")
    sets = [each.codes for line in model.points.conditions for each in line if each.column == "town"]
    assert sets and all(max(codes) - min(codes) + 1 == len(codes) for codes in sets)


def test_whole_weights_count_as_rows():
    table = labelled(20_000).drop(columns="luck").assign(income=lambda rows: rows.income.isna(), age=0)
    counted = table.value_counts().rename("n").reset_index()
    expected, found = card(table).points, card(counted, target="risk", weight="n").points
    assert list(found.text) == list(expected.text)
    np.testing.assert_allclose(found[["points", "support"]], expected[["points", "support"]], atol=1e-9)


def test_a_card_without_lines_is_saved_printed_and_exported():
    model = card(pd.DataFrame({"same": 1.0, "y": [0, 0, 0, 1] * 50}))
    assert model.size == (0, 0) and model.verify()
    assert model.predict_proba({"same": 1})[0, 1] == pytest.approx(0.25, abs=0.005)
    assert "0 lines" in str(model.rules) and model.points.empty


def test_noise_gets_no_lines():
    table = applicants(8_000)[0].assign(y=np.random.default_rng(1).integers(2, size=8_000))
    assert card(table).size.conditions <= 2


@pytest.mark.parametrize("imported", [True, False])
def test_it_imitates_a_booster(imported):
    table = labelled(2_000)
    inputs = pd.get_dummies(table.drop(columns="risk").fillna(-9)).astype(float)
    booster = GradientBoostingClassifier(n_estimators=30, max_depth=2, random_state=0).fit(inputs, table.risk)
    asked = {"algorithm": "scorecard", "max_conditions": 8}
    if imported:
        model = ruletree.from_model(booster).simplify("compact", inputs, **asked)
    else:
        model = ruletree.surrogate(booster, inputs, **asked)
    assert model.size.conditions <= 8
    assert np.corrcoef(model.predict_proba(inputs)[:, 0], booster.predict_proba(inputs)[:, 0])[0, 1] > 0.97
    assert model.simplification["score_fidelity"] > 0.9 and "Fidelity: on 400 rows" in str(model.rules)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prune": "none"}, "prune does not apply"),
        ({"trees": 5}, "trees does not apply"),
        ({"simplify": "exact"}, "already short"),
        ({"costs": "bad:good=5"}, "set cutoff"),
        ({"max_conditions": 101}, "the limit is 100"),
        ({"monotone": "town=up"}, "no order"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, message):
    with pytest.raises(ruletree.RuleTreeError, match=message):
        card(labelled(200), **options)


def test_too_few_positives_are_refused():
    table = applicants(300)[0].assign(risk=["bad"] * 3 + ["good"] * 297)
    with pytest.raises(ruletree.RuleTreeError, match="'bad' in only 3 rows: too few positive rows"):
        card(table)
