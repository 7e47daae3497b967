import logging
from itertools import product

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.compiling import compilation
from ruletree.model.serialization.model_file import dumps, loads
from ruletree.rules.compact import distill
from ruletree.rules.compact.arrays import COLUMN, pack
from ruletree.rules.compact.refine_rule import _best_range, _best_set, rows_meeting
from tests.support.paths import EXAMPLES


def loans(rows, seed=0, noise=0.05):
    """Bad when young and in debt, or in one of two towns. Two columns say nothing."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 70, rows),
            "debt": rng.uniform(0, 1, rows).round(3),
            "town": rng.choice(list("abcdefgh"), rows),
            "luck": rng.normal(size=rows),
            "colour": rng.choice(["red", "green", None], rows),
        }
    )
    bad = (table.age <= 35) & (table.debt > 0.5) | table.town.isin(["b", "g"])
    return table.assign(risk=np.where(bad ^ (rng.random(rows) < noise), "bad", "good"))


def compact(table, **options):
    return ruletree.fit(table, simplify="compact", **options)


def accuracy(model, table):
    return np.mean(model.predict(table) == table.iloc[:, -1])


def test_planted_rules_are_found_in_noise():
    table = loans(1500)
    model = compact(table, prune="none")
    assert accuracy(model, loans(3000, seed=1, noise=0)) > 0.99
    assert sorted(each.column for rule in model.rules for each in rule.conditions) == ["age", "debt", "town"]
    tree, summary = ruletree.fit(table, prune="none"), model.simplification
    assert (summary["rules_before"], summary["conditions"]) == (len(tree.rules), 3)
    assert summary["accuracy"] == accuracy(model, table)
    assert summary["accuracy_before"] == accuracy(tree, table)
    assert summary["agreement"] == np.mean(model.predict(table) == tree.predict(table))
    for rule in model.rules:
        assert max(rule.distribution) == pytest.approx(rule.confidence)


def test_a_threshold_is_placed_between_rows_and_not_at_the_edge_of_a_bin():
    income = np.random.default_rng(0).uniform(0, 100_000, 4000).round()
    table = pd.DataFrame({"income": income, "other": income % 7, "y": income > 61_800})
    assert accuracy(compact(table), table) == 1


def test_missing_values_dates_infinities_and_many_categories_make_valid_rules():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "score": rng.choice([-np.inf, 1, 2, np.inf, np.nan], 3000),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 200, 3000), "D"),
            "shop": [f"s{each}" for each in rng.zipf(1.3, 3000) % 90],
        }
    )
    flagged = (
        table.score.isna() | (table.score == -np.inf) | (table.day > "2024-06-01") | (table.shop == "s2")
    )
    table["flag"] = flagged
    model = compact(table, algorithm="cart", prune="none")
    assert accuracy(ruletree.Model(loads(dumps(model.fitted), "model.json")), table) == 1
    assert model.simplification["conditions"] <= 4


def test_the_seed_decides_and_threads_and_compiling_do_not():
    table = loans(400, noise=0.2)
    assert str(compact(table, jobs=1).rules) == str(compact(table, jobs=2).rules)
    texts = []
    for mode in ("never", "always"):
        with compilation(mode):
            texts.append(str(compact(EXAMPLES / "tennis.csv", textbook=True, brevity=0.3).rules))
    assert texts[0] == texts[1]
    assert "Outlook" in texts[0]


def test_brevity_and_the_caps_bound_the_size():
    table = loans(800, noise=0.15)
    tree = ruletree.fit(table, prune="none")
    sizes = [
        tree.simplify("compact", table, brevity=each).simplification["conditions"] for each in (0.1, 1, 1000)
    ]
    assert sizes[0] > sizes[1] > sizes[2] == 0
    assert [len(tree.simplify("compact", table, max_rules=cap, brevity=0.1).rules) for cap in (1, 2, 5)] == [
        1,
        2,
        5,
    ]
    assert {len(rule.conditions) for rule in tree.simplify("compact", table, max_depth=1).rules} == {0, 1}
    assert compact(table, algorithm="cart", max_depth=1).simplification["conditions"] <= 2


def test_max_conditions_caps_the_whole_list():
    table = loans(800)  # the true rules have three conditions
    assert [compact(table, max_conditions=cap).size.conditions for cap in (1, 2, 3)] == [1, 2, 3]


def test_bins_limit_the_thresholds():
    model = compact(loans(800), bins={"age": [30, 40], "debt": [0.25, 0.75]})
    ages = [each for rule in model.rules for each in rule.conditions if each.column == "age"]
    assert ages and all({each.low, each.high} <= {-np.inf, 30, 40, np.inf} for each in ages)


def fraud(rows=3000):
    """Even where it is likeliest, fraud is three cases in ten."""
    rng = np.random.default_rng(0)
    amount = rng.integers(0, 20, rows)
    is_fraud = rng.random(rows) < np.where(amount >= 18, 0.3, 0.002)
    return pd.DataFrame(
        {"amount": amount, "shop": rng.choice(list("abc"), rows), "y": np.where(is_fraud, "fraud", "fine")}
    )


def test_a_rare_class_does_not_vanish_unnoticed(caplog):
    with caplog.at_level(logging.WARNING, "ruletree"):
        model = compact(fraud(), objective="accuracy")
    assert "No compact rule predicts 'fraud'" in caplog.text
    assert "No rule predicts: fraud." in str(model.rules)


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"class_weight": {"fraud": 9}},
        {"costs": "fraud:fine=9"},
        {"weight": "w"},
    ],
)
def test_weights_and_costs_keep_it_also_when_a_saved_model_is_simplified(options):
    table, options = fraud(), {**options, "algorithm": "cart"}
    if "weight" in options:
        table.insert(0, "w", np.where(table.y == "fraud", 9, 1))
    saved = ruletree.Model(loads(dumps(ruletree.fit(table, **options).fitted), "model.json"))
    for model in (compact(table, **options), saved.simplify("compact", table)):
        assert ((model.predict(table) == "fraud") == (table.amount >= 18)).all()


def test_a_sample_of_a_large_table_keeps_its_rare_class(monkeypatch):
    monkeypatch.setattr(distill, "_MOST_ROWS", 300)
    x = np.arange(20_000) % 1000
    table = pd.DataFrame({"x": x / 10, "y": np.where(x >= 998, "rare", np.where(x > 500, "high", "low"))})
    model = compact(table)
    assert (model.predict(table[table.y == "rare"]) == "rare").all()
    assert accuracy(model, table) > 0.97


def test_a_regression_finds_its_steps_and_predicts_their_means():
    table = loans(1200).drop(columns="risk")
    price = np.where(table.town == "a", 1e9 + 50, np.where(table.age > 40, 1e9 + 20, 1e9))
    table["price"] = price + np.random.default_rng(0).normal(size=len(table))
    model = compact(table)
    assert model.simplification["conditions"] == 2
    assert np.abs(model.predict(table) - price).max() < 0.3
    assert [rule.prediction for rule in model.rules] == pytest.approx(
        [rule.mean for rule in model.rules], abs=1e-4
    )


@pytest.mark.parametrize("algorithm", ["c45", "forest"])
@pytest.mark.parametrize(
    "table",
    [{"x": [1], "y": ["a"]}, {"x": [1, 1, 1], "y": ["a", "b", "a"]}, {"x": [1.5, 2.5, 3.5], "y": ["a"] * 3}],
)
def test_a_table_with_nothing_to_tell_apart_gets_one_rule(table, algorithm):
    assert [rule.prediction for rule in compact(pd.DataFrame(table), algorithm=algorithm).rules] == ["a"]


@pytest.mark.parametrize("seed", range(40))
def test_the_best_condition_on_a_column_is_the_best_of_all_masks(seed):
    rng = np.random.default_rng(seed)
    sums, price, bins = rng.integers(-60, 60, 6), int(rng.integers(1, 6)), 6
    column = np.array([(0, bins, 63, 32 * (seed % 2), bins, 1, 5, 3, 0)], COLUMN)[0]

    def worth(mask, cost):
        return sum(sums[each] for each in range(bins) if mask >> each & 1) - price * cost

    top = bins - seed % 2
    ranges = {
        (1 << stop) - (1 << first) | missing: 10 + 5 * (first > 0 and stop < top) + 3 * bool(missing)
        for first, stop, missing in product(range(top), range(1, top + 1), {0, int(column["missing"])})
        if first < stop
    } | ({32: 10} if seed % 2 else {})
    del ranges[63]
    sets = {mask: 7 + 3 * min(mask.bit_count(), bins - mask.bit_count()) for mask in range(1, 63)}
    found = (
        _best_range(sums, column, price),
        _best_set(sums, column, np.ones(bins, int), price, np.zeros(bins, int)),
    )
    for (value, mask), costs in zip(found, (ranges, sets), strict=True):
        assert value == worth(mask, costs[mask]) == max(worth(*each) for each in costs.items())


def test_rows_meet_a_mask_exactly_when_their_bin_is_in_it():
    bins = np.random.default_rng(0).integers(0, 5, 200)
    up_to, column, rows = pack(bins <= np.arange(5)[:, None]), np.zeros(1, COLUMN)[0], np.zeros(4, np.int64)
    for mask in range(32):
        rows_meeting(up_to, column, mask, rows)
        assert [rows[row // 63] >> row % 63 & 1 for row in range(200)] == list(mask >> bins & 1)


def test_more_classes_along_a_column_than_it_has_bins():
    x = np.arange(900)
    table = pd.DataFrame({"x": x % 90, "noise": x % 7, "y": [f"c{each}" for each in x % 90]})
    model = compact(table, algorithm="cart", prune="none")
    assert (accuracy(model, table), model.simplification["conditions"]) == (1, 89)
