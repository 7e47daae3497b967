"""The default tree asks whether a value is missing, and is not fooled by many categories."""

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.learn import missing_indicators
from tests.support.paths import FAULTS

MISSING_INCOME = FAULTS / "gap-is-the-signal" / "train.csv"


def conditions(model):
    return [" and ".join(map(str, rule.conditions)) for rule in model.rules]


def coded(rows=3000, meaningful=0.0, rate=0.0, seed=0):
    """y depends on two numbers and, by `meaningful`, on one of 800 codes."""
    random = np.random.default_rng(seed)
    a, b, code = random.normal(size=rows), random.normal(size=rows), random.integers(800, size=rows)
    score = a + b + meaningful * random.choice([-1, 1], 800)[code] + random.normal(size=rows)
    columns = {"a": a.round(1), "b": b.round(1), "branch": [f"k{each}" for each in code]}
    return pd.DataFrame(columns | {"y": np.where(score > rate, "yes", "no")})


def partly_missing(kind, rows=400):
    """Among tenants, the answer is whether `x` is missing; owners always pay."""
    random = np.random.default_rng(1)
    x = random.integers(5, size=rows) * 1.5 if kind == "number" else random.choice([*"pqr"], rows)
    home, missing = random.choice(["own", "rent"], rows), random.random(rows) < 0.5
    answers = np.where(missing & (home == "rent"), "no", "yes")
    return pd.DataFrame({"x": pd.Series(x).mask(missing), "home": home, "y": answers})


def test_the_default_finds_that_income_is_missing():
    model = ruletree.fit(MISSING_INCOME)
    assert conditions(model) == ["income is not missing", "income is missing"]
    assert list(model.predict({"income": [None, 1.0], "home": ["own", "own"]})) == ["no", "yes"]


@pytest.mark.parametrize("kind", ["number", "category"])
@pytest.mark.parametrize("algorithm", [None, "auto"])
def test_missing_values_tell_within_a_branch(kind, algorithm, tmp_path):
    table = partly_missing(kind)
    model = ruletree.fit(table, algorithm=algorithm)
    model.save(tmp_path / "model.json")
    assert list(ruletree.load(tmp_path / "model.json").predict(table)) == list(table.y)
    assert len(model.rules) == (2 if algorithm == "auto" else 3)  # auto finds the shorter list


def test_a_number_is_predicted_from_whether_a_value_is_missing():
    table = partly_missing("number").assign(y=lambda table: table.x.isna() * 10.5)
    assert list(ruletree.fit(table).predict(table)) == list(table.y)


@pytest.mark.parametrize("kind", ["number", "category"])
@pytest.mark.parametrize("screened_from", [0, 10**9])
def test_an_engine_learns_the_same_guarded_tree(kind, screened_from, tmp_path, monkeypatch):
    monkeypatch.setattr(missing_indicators, "_ROWS_TO_SCREEN", screened_from)
    table = partly_missing(kind)
    table.insert(0, "branch", [f"k{row % 37}" for row in range(len(table))])
    table.to_parquet(path := tmp_path / "rows.parquet")
    in_engine = ruletree.fit(path, db="duckdb://", fetch_mb=0, class_weight="balanced")
    assert conditions(in_engine) == conditions(ruletree.fit(path, class_weight="balanced"))
    assert list(in_engine.predict(table)) == list(table.y)


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"costs": "yes:no=8"}])
def test_meaningless_codes_cost_nothing(options):
    table = coded(rate=2.0 if options else 0.0)
    with_codes, without = (ruletree.fit(table, ignore=ignored, **options) for ignored in ([], ["branch"]))
    fresh = coded(seed=1)
    assert np.mean(with_codes.predict(fresh) == without.predict(fresh)) > 0.99


def test_meaningless_codes_cost_a_regression_nothing():
    table = coded(2000).assign(y=lambda table: table.a + np.random.default_rng(2).normal(size=2000))
    assert "branch" not in ruletree.fit(table).importance
    assert "branch" in ruletree.fit(table, algorithm="cart", prune="none", max_depth=3).importance


def test_meaningful_codes_are_still_used():
    table = coded(9000, meaningful=4.0)
    model = ruletree.fit(table[:6000])
    # The numbers alone are right about 52 times in 100.
    assert np.mean(model.predict(table[6000:]) == table.y[6000:]) > 0.9


def test_c45_by_name_has_no_guards():
    assert "branch" in ruletree.fit(coded(), algorithm="c45", prune="none").importance
    assert len(ruletree.fit(MISSING_INCOME, algorithm="c45").rules) == 1


@pytest.mark.parametrize(
    ("path", "options", "cause", "cure"),
    [
        (MISSING_INCOME, {"algorithm": "c45"}, "whether 'income' is missing", {"guards": True}),
        (MISSING_INCOME, {"max_depth": 0}, "max_depth", {"max_depth": 1}),
        (MISSING_INCOME, {"min_leaf": 40}, "lower min_leaf", {"min_leaf": 5}),
        (
            FAULTS / "no-split-no-hint" / "train.csv",
            {"algorithm": "c45"},
            "objective",
            {"objective": "ranking"},
        ),
    ],
)
def test_a_tree_with_no_split_says_why_and_the_advice_works(path, options, cause, cure, caplog):
    with caplog.at_level("INFO", "ruletree"):
        assert len(ruletree.fit(path, **options).rules) == 1
    assert cause in caplog.text
    assert len(ruletree.fit(path, **options | cure).rules) == 2


def test_an_audit_works_out_a_guarded_split(tmp_path):
    table = partly_missing("number")
    table.insert(0, "branch", [f"k{row % 37}" for row in range(len(table))])
    ruletree.audit(table, algorithm="c45", guards=True).save(tmp_path)
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "x is missing" in report
    assert "target shuffled" in report


def half_empty(rows, is_regression):
    random = np.random.default_rng(2)
    frame = pd.DataFrame({f"c{at}": random.choice([*"pqrstu"], rows) for at in range(4)})
    frame["x"] = random.normal(size=rows)
    y = np.sign(frame.x) + 2 * (frame.c0 == "p") + 2 * random.normal(size=rows)
    return frame.mask(random.random(frame.shape) < 0.5).assign(y=y if is_regression else y > 0)


@pytest.mark.parametrize("is_regression", [False, True])
def test_a_large_half_empty_table_is_split_only_where_the_signal_is(is_regression):
    model = ruletree.fit(half_empty(12_000, is_regression))
    assert {condition.column for rule in model.rules for condition in rule.conditions} == {"x", "c0"}


def test_rs_missing_values_make_no_rule_that_no_row_can_meet():
    model = ruletree.fit(FAULTS / "r-na-in-text" / "train.csv")
    assert conditions(model) == ["home = own or missing", "home = rent"]


@pytest.mark.parametrize("seed", [5, 6, 10])
def test_dropping_unreachable_tests_of_missing_values_changes_no_answer(seed, monkeypatch):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"x": random.integers(6, size=150) * 1.5, "c": random.choice([*"pqr"], 150)})
    table["y"] = (table.x > 4) ^ (table.c == "p") ^ (random.random(150) < 0.1)
    table[["x", "c"]] = table[["x", "c"]].mask(random.random((150, 2)) < 0.2)
    model = ruletree.fit(table, prune="none", min_leaf=1)
    monkeypatch.setattr(missing_indicators, "_gets_missing", lambda tree, test: True)
    whole = ruletree.fit(table, prune="none", min_leaf=1)
    assert "unreachable-rule" in {each.code for each in whole.check()}
    assert "unreachable-rule" not in {each.code for each in model.check()}
    assert (model.predict_proba(table) == whole.predict_proba(table)).all()
