"""The audit of written rules, the checks of a model's logic, and an ensemble's reasons."""

import json

import lightgbm
import numpy as np
import pytest
from sklearn import metrics

import ruletree
from ruletree.errors import RuleTreeError
from tests.reports.audit.tables import RISK_INPUTS, found, loans, prices, rare_defaults, status
from tests.support.command import run

TABLE, LATER = loans(), loans(1200, 1)
POLICY = """
low income: if income < 42 then decline
very low: if income < 30 then refer
west: if region = west then refer
otherwise approve
"""
CASE = "CASE WHEN income < 42 THEN 'decline' WHEN region <> 'west' THEN 'approve' ELSE 'refer' END"


def finding(result, code):
    (only,) = (each for each in result.findings if each["code"] == code)
    return only


@pytest.mark.parametrize("data", [TABLE, None], ids=["imported with data", "without"])
def test_outcomes_of_their_own_are_judged_by_event_rate_and_shipped_as_written(data):
    model = ruletree.from_rules(POLICY, data, None if data is None else "default")
    result = ruletree.audit(TABLE, "default", model=model, test=LATER, protected="sex")
    record, answers = result.to_dict(), model.predict(LATER)
    rates = (TABLE.default == "yes").groupby(model.predict(TABLE)).mean()
    auc = metrics.roc_auc_score(LATER.default, rates[answers])
    assert record["performance"]["held_out"]["model"]["auc"] == pytest.approx(auc)
    west = record["rules"][2]
    assert (west["name"], west["prediction"]) == ("west", "refer")
    assert west["held_out"]["event_rate"] == pytest.approx(
        (LATER.default[answers == "refer"] == "yes").mean()
    )
    women = record["groups"][0]["groups"][0]
    assert women["favoured"]["value"] == pytest.approx((answers[LATER.sex == "female"] == "approve").mean())
    assert list(result.model.predict(LATER)) == list(answers)
    assert [each["code"] for each in result.findings if each["severity"] != "low"] == ["unreachable-rule"]
    assert finding(result, "unreachable-rule")["rules"] == [2]
    assert status(result, "order-matters") == "raised" and status(result, "export-differs") == "not-raised"
    assert record["rule_hits"]["hits"][1] == (LATER.income < 30).sum()
    text = result.report.to_markdown()
    assert "**low income:** income < 42" in text.replace("\\<", "<") and "Accuracy" not in text


def test_rules_are_not_tested_by_the_rows_that_gave_their_scores():
    for text in (POLICY, "if income < 42 then yes\notherwise no"):
        result = ruletree.audit(TABLE, model=ruletree.from_rules(text, TABLE, "default"))
        assert found(result, "no-independent-test") == [("medium", None)]
        assert {status(result, code) for code in ("poor-calibration", "overfit")} == {"not-assessed"}
        assert not any(each["command"] for each in result.findings) and result.report.to_markdown()


@pytest.mark.parametrize(
    "flags", [["--lang", "zh"], ["--db", "duckdb://", "--fetch-mb", 0.2]], ids=["zh", "db"]
)
def test_a_case_is_audited_from_its_own_file(tmp_path, flags):
    TABLE.to_csv(table := tmp_path / "loans.csv", index=False)
    (rules := tmp_path / "policy.sql").write_text(CASE)
    run("audit", table, "--model", rules, "--target", "default", *flags, "-o", tmp_path / "out")
    record = json.loads((tmp_path / "out" / "audit.json").read_text("utf-8"))
    assert record["rules"][0]["held_out"]["covered"] == (TABLE.income < 42).sum()
    assert [each["code"] for each in record["findings"] if each["severity"] != "low"] == [
        "no-independent-test"
    ]
    assert "decline" in (tmp_path / "out" / "classifier.sql").read_text()
    assert not ruletree.monitor(tmp_path / "out" / "model.json", LATER).findings


def test_answers_can_be_measured_against_a_number():
    table = prices()
    result = ruletree.audit(
        table, "price", model=ruletree.from_rules(POLICY), test=prices(300, 1), protected="sex"
    )
    assert result.to_dict()["rules"][0]["training"]["mean"] == pytest.approx(
        table.price[table.income < 42].mean()
    )
    assert "| approve |" in result.report.to_markdown()


def test_a_category_that_the_rules_do_not_name_is_not_unseen_unless_it_is_new():
    model, later = (
        ruletree.from_rules(CASE),
        LATER.assign(region=LATER.region.mask(LATER.index % 25 == 0, "abroad")),
    )
    assert model.fitted.schema.columns[1].has_other
    assert not found(ruletree.audit(TABLE, "default", model=model), "unseen-category")
    result = ruletree.audit(TABLE, "default", model=model, test=later)
    assert finding(result, "unseen-category")["value"] == pytest.approx(0.04)
    text = result.report.to_markdown()
    assert "In region, a category that the model does not name" in text and "1 named, and others" in text


def test_rules_that_reverse_are_not_monotone():
    model = ruletree.from_rules("if income < 42 then decline\nif income > 80 then decline\notherwise approve")
    result = ruletree.audit(TABLE, "default", model=model, monotone="income=down")
    assert found(result, "not-monotone") == [("high", "income")]
    sound = ruletree.audit(
        TABLE, "default", model=ruletree.from_rules(POLICY.replace("very low", "#")), monotone="income=down"
    )
    assert status(sound, "not-monotone") == "not-raised"
    with pytest.raises(RuleTreeError, match="no cut-off"):
        ruletree.audit(TABLE, "default", model=model, cutoff=0.2)


@pytest.mark.parametrize(("constraint", "expected"), [(-1, "not-raised"), (0, "raised")])
def test_a_booster_is_tried_for_monotonicity_and_explained_by_shapley_values(constraint, expected):
    table = rare_defaults(2000)
    settings = {"n_estimators": 15, "monotone_constraints": [constraint, 0, 0, 0], "n_jobs": 1, "verbose": -1}
    booster = lightgbm.LGBMClassifier(**settings).fit(table[RISK_INPUTS], table.default)
    result = ruletree.audit(table, "default", model=booster, monotone="income=down", max_rules=2)
    assert status(result, "not-monotone") == expected
    riskiest = table[RISK_INPUTS].iloc[
        [np.argsort(-booster.predict_proba(table[RISK_INPUTS])[:, 1], kind="stable")[4]]
    ]
    amounts = booster.predict(riskiest, pred_contrib=True)[0, :-1]
    assert f": {amounts[np.abs(amounts).argmax()]:+.3g} <strong>(2)" in result.report.to_markdown()
