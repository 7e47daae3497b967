"""The training profile that a model saves."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier

import ruletree
from ruletree.model.serialization.model_file import dumps, loads
from tests.reports.audit.tables import RISK_INPUTS, loans, rare_defaults


def saved(model):
    return json.loads(dumps(loads(dumps(model.fitted))))["profile"]


@pytest.mark.parametrize("weighted", [False, True])
def test_a_model_saves_the_shares_of_the_columns_that_it_uses(weighted):
    table = loans().assign(w=lambda rows: 1.0 + weighted * (rows.region == "west"))
    table.loc[::10, "income"], table.loc[1, "income"] = np.nan, np.inf
    columns = saved(ruletree.fit(table, "default", weight="w", max_depth=2))["columns"]
    assert set(columns) == {"income", "region"}
    ranges = pd.cut(table.income, [-np.inf, *columns["income"]["edges"], np.inf])
    assert columns["income"]["shares"] == pytest.approx(
        list(table.w.groupby(ranges, dropna=False).sum() / table.w.sum())
    )
    assert columns["income"]["shares"] == pytest.approx([0.09] * 10 + [0.1], abs=0.015)
    assert columns["income"]["span"] == [table.income.min(), table.income.drop(1).max()]
    assert columns["region"]["shares"] == pytest.approx(
        [*table.w.groupby(table.region).sum() / table.w.sum(), 0]
    )


def test_an_ensemble_saves_the_deciles_of_its_score_for_its_positive_class():
    table = rare_defaults(1000)
    booster = GradientBoostingClassifier(n_estimators=30, random_state=0).fit(
        table[RISK_INPUTS], table.default
    )
    model = ruletree.from_model(booster, data=table)
    score = saved(model)["score"]
    scores = booster.predict_proba(table[RISK_INPUTS])[:, 1]
    assert np.cumsum(score["shares"][:-2]) == pytest.approx(
        [np.mean(scores <= edge + 1e-12) for edge in score["edges"]]
    )
    assert "score" not in saved(model.simplify("none", positive=0))


def test_rules_with_no_outcomes_save_their_hit_rates():
    table = loans().drop(columns=["default", "sex"])
    model = ruletree.from_rules("if income < 40 then decline\notherwise approve", data=table)
    assert saved(model)["hits"] == pytest.approx([(table.income < 40).mean(), (table.income >= 40).mean()])
