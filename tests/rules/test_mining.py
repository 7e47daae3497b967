"""Mined rules, their strategy table, their promises and their constraints."""

import json
import logging
import re
import sqlite3
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import ruletree
from ruletree import RuleTreeError
from ruletree.cli.app import main
from ruletree.data.encode import encode
from ruletree.data.io.read import read_table


def true_risk(table):
    late = (table.late >= 4) & (table.debt > 0.7)
    return np.select(
        [late, (table.town == "a") & (table.age < 30), table.debt > 0.9], [0.85, 0.45, 0.15], 0.01
    )


def loans(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "late": rng.poisson(1.8, rows),
            "town": rng.choice(list("abcdef"), rows),
            "age": rng.integers(18, 70, rows),
            "debt": rng.uniform(0, 1, rows).round(2),
            "state": [f"s{each}" for each in rng.integers(0, 40, rows)],
            "sum": np.where(rng.random(rows) < 0.05, np.nan, rng.integers(-50, 900, rows)),
        }
    )
    return table.assign(risk=np.where(rng.random(rows) < true_risk(table), "bad", "good"))


TABLE, FRESH = loans(), loans(30_000, seed=1)


@cache
def mined():
    return ruletree.mine(TABLE, amount="sum")


def score(model, table):
    return model.predict_proba(table)[:, model.classes.index(model.positive)]


def recounted(model, table, weights):
    """The strategy table's figures, by pandas."""
    rule = pd.Series(model.fitted.ruled.route(encoded(model, table)), table.index)
    hits, events = weights.groupby(rule).sum(), (weights * (table.risk == "bad")).groupby(rule).sum()
    found = {}
    for prefix, own, among in (("", events, hits), ("cumulative_", events.cumsum(), hits.cumsum())):
        found |= {f"{prefix}hit_rate": among / hits.sum(), f"{prefix}event_rate": own / among}
        found |= {
            f"{prefix}caught": own / events.sum(),
            f"{prefix}lift": own / among * hits.sum() / events.sum(),
        }
    return found | {"remaining_event_rate": (events.sum() - events.cumsum()) / (hits.sum() - hits.cumsum())}


def encoded(model, table):
    return encode(read_table(table), model.fitted.schema, model.fitted.predictor.used_columns)


def assert_figures(found, expected, prefix=""):
    for name, values in expected.items():
        assert found[prefix + name].to_numpy()[:-1] == pytest.approx(values.to_numpy()[:-1]), name


def test_planted_rules_are_found_riskiest_first_and_meaningless_categories_are_not():
    model, truth = mined(), FRESH.risk == "bad"
    assert {each.column for each in model.rules[0].conditions} == {"late", "debt"}
    assert "state" not in model.columns and model.size.rules <= 6
    assert all(first.score >= second.score for first, second in pairwise(model.rules))
    best = average_precision_score(truth, true_risk(FRESH))
    assert average_precision_score(truth, score(model, FRESH)) > best - 0.03
    assert model.verify(TABLE.head(200))


def test_the_strategy_table_is_what_pandas_counts_in_rows_and_in_money(tmp_path):
    mined().save(tmp_path / "model.json")
    model, weighted = ruletree.load(tmp_path / "model.json"), FRESH.assign(w=1 + FRESH.age % 3)
    for found, table, weights in (
        (model.strategy(), TABLE, pd.Series(1.0, TABLE.index)),
        (model.strategy(weighted, weight="w"), FRESH, weighted.w),
    ):
        assert found.rule.tolist() == [rule.id for rule in model.rules]
        assert_figures(found, recounted(model, table, weights))
        assert_figures(found, recounted(model, table, weights * table["sum"].fillna(0)), "amount_")


def test_out_of_sample_figures_foretell_new_rows_where_training_figures_flatter():
    own, fresh = mined().strategy(), mined().strategy(FRESH)
    for name in ("cumulative_event_rate", "amount_cumulative_event_rate", "cumulative_caught"):
        assert own[f"out_of_sample_{name}"].to_numpy() == pytest.approx(fresh[name].to_numpy(), abs=0.09)
    weak = np.random.default_rng(0).normal(size=(20_000, 10))
    weak = pd.DataFrame(weak[:, 1:]).assign(y=weak[:, 0] + weak[:, 1:].sum(axis=1) / 6 > 1.3)
    model = ruletree.mine(weak.head(1000))
    own, fresh = model.strategy().iloc[-2], model.strategy(weak.tail(19_000)).iloc[-2]
    assert (
        abs(own.out_of_sample_cumulative_lift - fresh.cumulative_lift)
        < own.cumulative_lift - fresh.cumulative_lift
    )


def test_figures_of_other_rules_are_not_passed_off_as_out_of_sample(tmp_path):
    assert "out_of_sample_lift" in mined().with_cutoff(0.5).strategy()
    assert "out_of_sample_lift" not in mined().simplify("compact", TABLE, max_rules=2).strategy()
    mined().save(path := tmp_path / "model.json")
    saved = json.loads(path.read_text())
    saved["origin"]["mined"] |= {"out_of_sample": [["a"], None], "amounts": 7}
    path.write_text(json.dumps(saved))
    assert "out_of_sample_lift" not in ruletree.load(path).strategy()


@pytest.mark.parametrize(
    "promise", [{"min_precision": 0.7}, {"min_precision": 0.45}, {"min_lift": 9}, {"max_hit_rate": 0.045}]
)
def test_a_promise_holds_on_new_rows(promise):
    model = ruletree.mine(TABLE, **promise)
    flagged, truth = model.predict(FRESH) == "bad", FRESH.risk == "bad"
    assert [rule.prediction for rule in model.rules] == ["bad"] * (model.size.rules - 1) + ["good"]
    assert truth[flagged].mean() >= promise.get("min_precision", 0)
    assert truth[flagged].mean() / truth.mean() >= promise.get("min_lift", 0)
    assert 0.02 < flagged.mean() <= promise.get("max_hit_rate", 1)
    assert "With 95% confidence" in str(model.rules)
    assert (ruletree.from_rules(str(model.rules)).predict(FRESH) == model.predict(FRESH)).all()


def test_a_rule_is_tightened_where_the_riskiest_rows_are_more_than_may_be_flagged():
    flagged = ruletree.mine(TABLE, max_hit_rate=0.02).predict(FRESH) == "bad"
    assert np.mean(true_risk(FRESH) > 0.8) > 0.02 >= flagged.mean() > 0.008
    assert true_risk(FRESH)[flagged].mean() > 0.8


def test_a_promise_counts_the_weights_of_sampled_goods():
    sampled = FRESH[(FRESH.risk == "bad") | (FRESH.index % 10 == 0)]
    model = ruletree.mine(
        sampled.assign(w=np.where(sampled.risk == "bad", 1, 10)), weight="w", min_precision=0.6
    )
    assert np.mean(TABLE.risk[model.predict(TABLE) == "bad"] == "bad") >= 0.6


def test_a_refusal_offers_what_can_be_had():
    with pytest.raises(RuleTreeError, match=r"No rule can promise min_precision 0\.97") as refusal:
        ruletree.mine(TABLE, min_precision=0.97)
    offered = float(re.search(r"is min_precision ([\d.]+)", str(refusal.value))[1])
    assert 0.6 < offered < 0.85 and ruletree.mine(TABLE, min_precision=offered).size.rules > 1


def test_rules_from_noise_are_refused_or_doubted(caplog):
    shuffled = TABLE.assign(risk=TABLE.risk.sample(frac=1, random_state=0).to_numpy())
    with pytest.raises(RuleTreeError, match="No rule can promise"):
        ruletree.mine(shuffled, min_lift=2)
    with caplog.at_level(logging.WARNING, "ruletree"):
        assert ruletree.mine(TABLE.assign(one=1)[["one", "risk"]]).size.rules == 1
        assert "No rule finds" in caplog.text
        caplog.clear()
        ruletree.mine(shuffled, brevity=0.05)
    assert "no better than chance" in caplog.text or "No rule finds" in caplog.text


def with_three_classes(table):
    return table.assign(risk=table.risk.mask((table.risk == "good") & (table.age > 50), "closed"))


def test_one_class_is_set_against_the_rest_wherever_outcomes_are_read(tmp_path):
    table = with_three_classes(TABLE)
    ruletree.mine(table, positive="bad").save(tmp_path / "model.json")
    model = ruletree.load(tmp_path / "model.json")
    assert (model.classes, model.positive) == (["bad", "not bad"], "bad")
    assert_figures(model.strategy(table), recounted(model, table, pd.Series(1.0, table.index)))
    table.to_sql("data", database := sqlite3.connect(":memory:"), index=False)
    monitored = pd.read_sql(model.to_sql(shape="monitor"), database)
    assert monitored.correct.tolist() == [rule.correct for rule in model.rules]
    assert monitored.correct.sum() == np.sum((model.predict(table) == "bad") == (table.risk == "bad"))


def test_in_a_database_the_search_takes_a_sample_and_the_figures_count_every_row(tmp_path):
    table = with_three_classes(FRESH).assign(w=1 + FRESH.age % 3)
    table.to_csv(path := tmp_path / "loans.csv", index=False)
    engine = {"db": "duckdb://", "fetch_mb": 0.5}
    model = ruletree.mine(str(path), "risk", positive="bad", weight="w", amount="sum", **engine)
    assert {each.column for each in model.rules[0].conditions} == {"late", "debt"}
    for found in (model.strategy(), model.strategy(str(path), **engine)):
        assert_figures(found, recounted(model, table, table.w))
        assert_figures(found, recounted(model, table, table.w * table["sum"].fillna(0)), "amount_")


@pytest.mark.parametrize("direction", ["up", "down"])
def test_a_monotone_score_never_moves_against_its_column(direction):
    """Risk is highest in the middle of each column, so a free search would bound both sides."""
    rng, grades = np.random.default_rng(0), list("ABCDE")
    table = pd.DataFrame({"x": rng.integers(0, 10, 2000), "grade": rng.choice(grades, 2000)})
    table["flag"] = rng.random(2000) < 0.5
    risk = 0.02 + 0.3 * table.x.between(3, 6) + 0.3 * table.grade.isin(["B", "D"]) + 0.2 * table.flag
    table["y"] = rng.random(2000) < risk
    table["x"] = table.x.mask(rng.random(2000) < 0.1)
    values = {"x": range(-1, 12), "grade": grades, "flag": [False, True]}
    model = ruletree.mine(
        table, ordered={"grade": grades}, monotone=dict.fromkeys(values, direction), max_rules=9
    )
    grid = pd.MultiIndex.from_product(values.values(), names=list(values)).to_frame(index=False)
    scores = score(model, grid).reshape(13, 5, 2) * (1 if direction == "up" else -1)
    assert np.ptp(scores) > 0.05 and all((np.diff(scores, axis=axis) >= 0).all() for axis in range(3))
    assert "not-monotone" not in [each.code for each in model.check()]


def test_ordered_categories_are_taken_in_runs():
    rng, grades = np.random.default_rng(0), ["D1", "D2", "D3", "D4", "D5"]
    table = pd.DataFrame({"grade": rng.choice(grades, 2000)})
    table["y"] = rng.random(2000) < np.where(table.grade.isin(["D2", "D4"]), 0.3, 0.02)
    for rule in ruletree.mine(table, ordered={"grade": grades}).rules[:-1]:
        assert np.ptp(list(rule.conditions[0].codes)) == len(rule.conditions[0].codes) - 1


def test_the_caps_and_the_bins_hold():
    model = ruletree.mine(TABLE, max_conditions=3, bins={"debt": [0.5, 0.75]})
    assert 2 <= model.size.conditions <= 3
    bounds = {each.low for rule in model.rules for each in rule.conditions if each.column == "debt"}
    assert bounds and bounds <= {0.5, 0.75}
    assert [len(rule.conditions) for rule in ruletree.mine(TABLE, max_rules=3, max_depth=1).rules] == [
        1,
        1,
        0,
    ]


def test_threads_change_nothing():
    assert ruletree.mine(TABLE, amount="sum", jobs=1).strategy().equals(mined().strategy())


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE.head(60), {}, "Too few positive rows"),
        (TABLE[TABLE.risk == "good"], {}, "too few positive or negative"),
        (TABLE, {"positive": "ugly"}, "no class 'ugly'"),
        (TABLE, {"target": "town"}, "6 classes. Name the one"),
        (TABLE, {"target": "debt"}, "is a number"),
        (TABLE, {"min_precision": 1.5}, "min_precision"),
        (TABLE, {"min_lift": 50}, "contradicts the event rate"),
        (TABLE, {"min_precision": 0.5, "cutoff": 0.2}, "contradicts cutoff"),
        (TABLE, {"min_precision": 0.5, "max_hit_rate": 0.0001}, "No rule can promise"),
        (TABLE, {"max_rules": 1}, "no room for a rule"),
        (TABLE, {"amount": "town"}, "town"),
        (TABLE, {"amount": "summ"}, "no column 'summ'"),
        (TABLE, {"monotone": "town=up"}, "no order"),
        (TABLE, {"algorithm": "cart"}, "does not apply"),
    ],
)
def test_what_cannot_be_mined_is_named(table, options, message):
    with pytest.raises(RuleTreeError, match=message):
        ruletree.mine(table, **options)


@pytest.mark.parametrize(
    ("lang", "heading"), [("en", "Out of sample, by sum"), ("zh", "样本外（按 sum 计）")]
)
def test_the_command_prints_the_tables_and_writes_the_model_and_the_plot(lang, heading, tmp_path, capsys):
    data, test, saved, plot = (tmp_path / name for name in ("a.csv", "b.csv", "model.json", "plot.svg"))
    TABLE.to_csv(data, index=False)
    FRESH.head(2000).to_csv(test, index=False)
    flags = ("--amount", "sum", "--test", test, "-o", saved, "--plot", plot, "--lang", lang)
    assert main(list(map(str, ["mine", data, *flags]))) == 0
    printed, model = capsys.readouterr().out, ruletree.load(saved)
    assert heading in printed and b"<svg" in plot.read_bytes()
    for first in (model.strategy().iloc[0], model.strategy(test).iloc[0]):
        assert re.search(
            rf"1 \* +{first.hits:.0f} +{first.events:.0f} +{first.hit_rate:.1%} +{first.event_rate:.1%}",
            printed,
        )


def test_a_cutoff_suits_any_spelling_of_a_class_that_is_set_against_the_rest():
    table = TABLE.assign(risk=np.where(TABLE.risk == "bad", 1, 2 + TABLE.age % 2))
    assert ruletree.mine(table, positive="1.0", cutoff=0.3).cutoff == 0.3


def test_one_planted_cut_of_whole_numbers_is_printed_as_one_whole_number():
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"score": rng.integers(300, 850, 4000), "kind": rng.choice(list("abcd"), 4000)})
    table["late"] = rng.integers(0, 4, 4000)
    risk = np.select([table.score > 400, table.kind == "a", table.late > 1], [0.01, 0.9, 0.5], 0.1)
    cuts = ruletree.mine(table.assign(bad=rng.random(4000) < risk)).fitted.predictor.thresholds()
    assert all(cut % 1 == 0 for each in cuts.values() for cut in each)
    assert len([cut for cut in cuts["score"] if abs(cut - 400) < 10]) == 1
