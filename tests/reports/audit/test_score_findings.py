"""Findings that look at the score, the split by time, and advice that runs."""

import json
import shlex

import lightgbm
import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.errors import RuleTreeError
from ruletree.reports.audit.favourable import favourable_side
from ruletree.schema import Target
from tests.reports.audit.tables import RISK_INPUTS, found, loans, prices, rare_defaults, status
from tests.support.command import refusal, run

TRAINING, LATER = rare_defaults(6000), rare_defaults(3000, 1)


def booster(table, **settings):
    settings = {"n_estimators": 40, "num_leaves": 4, "min_child_samples": 100, **settings}
    return lightgbm.LGBMClassifier(n_jobs=1, verbose=-1, **settings).fit(table[RISK_INPUTS], table.default)


@pytest.fixture(scope="module")
def sound():
    return booster(TRAINING)


def audit(model, later=LATER, training=TRAINING, **options):
    return ruletree.audit(training, "default", model=model, test=later, max_rules=3, **options)


def codes(result):
    return {each["code"] for each in result.findings}


def test_a_sound_booster_raises_nothing_and_one_with_shuffled_outcomes_has_no_gain(sound):
    assert not audit(sound, flag_rate=0.06).findings
    shuffled = [
        rows.assign(default=rows.default.sample(frac=1, random_state=0).to_numpy())
        for rows in (LATER, TRAINING)
    ]
    assert found(audit(booster(shuffled[1]), *shuffled), "no-better-than-baseline") == [("high", None)]


def test_a_booster_that_learns_its_rows_by_heart_overfits():
    result = audit(booster(TRAINING, num_leaves=64, min_child_samples=5))
    assert found(result, "overfit") == [("high", None)]
    assert "The AUC falls" in str(result)


def test_a_doubled_event_rate_is_poor_calibration(sound):
    result = audit(sound, rare_defaults(3000, 1, odds=2.5), cutoff=0.1)
    assert codes(result) == {"poor-calibration"}
    assert result.findings[0]["value"] == pytest.approx(2, abs=0.3)


def test_a_regression_whose_level_moves_is_biased():
    later = prices(600, 1)
    assert not found(ruletree.audit(prices(), test=later, algorithm="cart"), "poor-calibration")
    result = ruletree.audit(prices(), test=later.assign(price=later.price + 6), algorithm="cart")
    assert "too low on average" in str(result)


def test_a_code_for_missing_values_is_out_of_range_and_no_other_column_is_blamed(sound):
    result = audit(sound, LATER.assign(income=LATER.income.mask(LATER.index % 25 == 0, 9999)), cutoff=0.1)
    assert [(each["code"], each["column"]) for each in result.findings] == [("out-of-range", "income")]
    assert "These reach 9999" in str(result) or ", 9999" in str(result)
    assert "% out of range**" in result.report.to_markdown()


def test_a_new_category_is_unseen_and_a_missing_value_is_not():
    later, some = loans(1000, 1), np.arange(1000) % 25 == 0
    for value, expected in (("abroad", [("medium", "region")]), (None, [])):
        result = ruletree.audit(
            loans(), test=later.assign(region=later.region.mask(some, value)), algorithm="cart"
        )
        assert found(result, "unseen-category") == expected


def test_many_drifting_columns_are_one_finding_and_move_the_score(sound):
    result = audit(
        sound, LATER.assign(income=LATER.income - 12, debt=LATER.debt * 1.8, age=LATER.age // 2 + 9)
    )
    (drift,) = (each for each in result.findings if each["code"] == "drift")
    assert set(drift["columns"]) == {"income", "debt", "age"}
    assert found(result, "score-drift") == [("high", None)]


@pytest.mark.parametrize("test", [None, loans(600, 1)], ids=["alone", "with a test"])
def test_an_edited_threshold_makes_stale_figures_and_the_exports_are_recounted(tmp_path, test):
    model, path = (
        ruletree.fit(loans(), algorithm="cart", max_depth=2, simplify="exact"),
        tmp_path / "model.json",
    )
    model.save(path)
    assert status(ruletree.audit(loans(), model=path, test=test), "stale-figures") == "not-raised"
    (threshold,) = model.fitted.predictor.thresholds()["income"]
    path.write_text(path.read_text().replace(repr(threshold), "45.0"))
    result = ruletree.audit(loans(), model=path, test=test)
    assert found(result, "stale-figures") == [("medium", None)]
    for rule in result.to_dict()["rules"]:
        assert (
            f"Rule {rule['id']}: {rule['training']['covered']:,} rows" in result._deployed["classifier.sql"]
        )


@pytest.mark.parametrize(
    ("name", "classes", "wanted"),
    [
        ("Survived", (0, 1), 1),
        ("class", ("bad", "good"), 1),
        ("loan_approved", ("no", "yes"), 1),
        ("是否批准", ("否", "是"), 1),
        ("deny", ("no", "yes"), None),
        ("not_approved", (False, True), None),
        ("good", (1, 2), None),
        ("price", (), None),
    ],
)
def test_the_favourable_outcome_is_inferred_only_beyond_doubt(name, classes, wanted):
    if wanted is None:
        with pytest.raises(RuleTreeError, match="--favourable"):
            favourable_side(Target(name, classes), None, needed=True)
    else:
        assert favourable_side(Target(name, classes), None, needed=True) == wanted


def dated(table):
    return table.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(table.index * 7 % 360, "D"))


@pytest.mark.parametrize(
    ("written", "flags"),
    [("%Y-%m-%d", []), ("%Y-%m", []), ("%Y-%m-%d", ["--db", "duckdb://", "--fetch-mb", 0.1])],
    ids=["days", "months", "database"],
)
def test_the_latest_rows_are_the_test(tmp_path, written, flags):
    table = dated(loans(3600))
    is_late = table.day.rank() > 2700
    table.loc[is_late, "income"] -= 15
    table.assign(day=table.day.dt.strftime(written)).to_csv(path := tmp_path / "loans.csv", index=False)
    options = {"db": flags[1], "fetch_mb": flags[3]} if flags else {}
    result = ruletree.audit(str(path), "default", time_column="day", algorithm="cart", **options)
    record = result.to_dict()
    assert record["data"]["rows"]["held_out"] == pytest.approx(
        900, abs=0 if written[-1] == "d" and not flags else 60
    )
    assert record["data"]["left_out"] == {"day": "time"}
    assert ("high", "income") in found(result, "drift")


def test_a_model_made_from_the_latest_rows_too_is_not_tested_by_them():
    table = dated(loans())
    model = ruletree.fit(table, "default", ignore="day", max_depth=2)
    assert found(ruletree.audit(table, model=model, time_column="day"), "no-independent-test") == [
        ("high", None)
    ]


def test_what_cannot_be_split_by_time_or_compared_by_group_is_refused(tmp_path):
    loans(200).to_csv(path := tmp_path / "loans.csv", index=False)
    assert "needs dates" in refusal("audit", path, "--time-column", "region")
    assert "Leave out" in refusal("audit", path, "--time-column", "debt", "--test", path)
    assert "--favourable no or --favourable yes" in refusal("audit", path, "--protected", "sex")


@pytest.mark.parametrize("given", [["--model", "booster.txt"], ["--algorithm", "cart", "--prune", "none"]])
def test_each_command_in_the_advice_runs_and_ends_its_finding(tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    TRAINING[:2000].to_csv("loans.csv", index=False)
    LATER.to_csv("later.csv", index=False)
    booster(TRAINING[:2000], n_estimators=10, num_leaves=64, min_child_samples=5).booster_.save_model(
        "booster.txt"
    )
    flags = [*given, "--test", "later.csv", "--protected", "age", "--favourable", 0]
    run("audit", "loans.csv", *flags, "-o", "out")
    findings = json.loads((tmp_path / "out" / "audit.json").read_text("utf-8"))["findings"]
    advised = {each["code"]: each["command"] for each in findings if each["command"]}
    assert {"overfit", "protected-used"} <= set(advised)
    titles = {
        "protected-used": ": Protected column",
        "few-flagged": ": Few rows",
        "overfit": "High: Overfitting",
    }
    for code, command in advised.items():
        assert titles.get(code, "Medium: Thin") not in run(*shlex.split(command)[1:]).out


def test_a_rare_class_gets_a_few_rules_that_rank_with_no_options():
    result = ruletree.audit(TRAINING)
    record = result.to_dict()
    found = record["performance"]["held_out"]
    assert 1 < len(record["rules"]) <= 20 and found["model"]["flagged_share"] > 0
    assert found["model"]["auc"] > found["one_split"]["auc"] + 0.03
    assert record["simplification"] is None and not result.fails("high")
    assert "A search for compact rules" in result.report.to_markdown()
