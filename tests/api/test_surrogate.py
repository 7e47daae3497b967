import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import ruletree
from tests.rules.test_compact import loans


def policy(table):
    return np.where((table["age"] > 50) & (table["town"] != "c"), "call", "skip")


def test_a_function_is_recovered_from_a_frame_or_a_file(tmp_path):
    table, fresh = loans(600).drop(columns="risk"), loans(2000, seed=1)
    table.to_csv(tmp_path / "rows.csv", index=False)
    for data in (table, tmp_path / "rows.csv"):
        model = ruletree.surrogate(policy, data)
        assert (model.predict(fresh) == policy(fresh)).all()
        assert [model.simplification[key] for key in ("conditions", "fidelity", "unseen_rows")] == [2, 1, 120]
        assert "count the source model's answers as right" in str(model.rules)


def test_fidelity_is_measured_on_the_test_table_and_figures_on_the_true_answers():
    table, fresh = loans(600, noise=0.2), loans(500, seed=1)
    encoder = make_column_transformer((OneHotEncoder(), ["town", "colour"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LogisticRegression(max_iter=500)).fit(
        table.drop(columns="risk"), table.risk
    )
    model = ruletree.surrogate(pipeline, table, "risk", test=fresh, max_rules=4)
    assert len(model.rules) <= 4
    assert model.simplification["fidelity"] == np.mean(model.predict(fresh) == pipeline.predict(fresh)) > 0.9
    assert sum(rule.correct for rule in model.rules) == np.sum(model.predict(table) == table.risk)


def test_rows_that_measure_fidelity_are_kept_from_the_search():
    rows = np.random.default_rng(0).normal(size=(300, 3))

    def coin(table):
        return (np.sin(1e4 * table.sum(axis=1)) > 0).astype(int)

    summary = ruletree.surrogate(coin, rows, brevity=0.01, max_rules=100).simplification
    assert summary["fidelity"] < 0.66 < summary["agreement"]


def test_a_regressor_on_arrays():
    rows = np.random.default_rng(0).uniform(size=(500, 3))
    linear = LinearRegression().fit(rows, 10 * rows[:, 1])
    model = ruletree.surrogate(linear, rows, max_rules=8)
    # Eight equal steps leave an error of 10 / 8 / sqrt(12) = 0.36.
    assert np.sqrt(np.mean((model.predict(rows) - 10 * rows[:, 1]) ** 2)) < 0.42
    assert model.simplification["fidelity"] > 0.97


def test_ensembles_and_imported_models_are_imitated_even_against_the_truth():
    table = loans(700, noise=0)[["age", "debt", "risk"]]
    wrong = table.assign(risk=np.where(table.age > 60, "bad", "good"))
    theirs = RandomForestClassifier(10, random_state=0).fit(wrong[["age", "debt"]], wrong.risk)
    for source in (
        ruletree.fit(wrong, algorithm="forest", trees=10),
        ruletree.from_model(theirs, table, "risk"),
    ):
        for data in (table, table.drop(columns="risk")):
            model = source.simplify("compact", data)
            assert np.mean(model.predict(table) == wrong.risk) > 0.99
            assert "Fidelity: on 140 rows that the rules did not see" in str(model.rules)


@pytest.mark.parametrize(
    ("model", "keywords", "message"),
    [
        (object(), {}, "has no `predict`"),
        (lambda table: table["height"], {}, "could not predict from the columns"),
        (lambda table: np.zeros((len(table), 2)), {}, "one class, or one number, per row"),
        (policy, {"target": "risk"}, "which 'risk' never holds"),
        (policy, {"algorithm": "cart"}, "learns from a table"),
        (policy, {"test": pd.DataFrame(columns=["age", "town"])}, "no rows"),
    ],
)
def test_misuse_is_named(model, keywords, message):
    with pytest.raises(ruletree.RuleTreeError, match=message):
        ruletree.surrogate(model, loans(60), **keywords)


def test_an_imitated_tree_keeps_its_own_thresholds():
    table = pd.DataFrame({"days": [10, 20, 30, 80, 90] * 12, "y": list("aaabb") * 12})
    rules = ruletree.fit(table, algorithm="c45").simplify("compact", table[["days"]]).rules
    assert str(rules[0].conditions[0]) in ("days <= 30", "days > 30")
