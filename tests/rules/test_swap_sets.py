"""`diff` on a table: swap sets, and models that read a column in different ways."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.model.fitted import Fitted
from tests.support.command import refusal, run
from tests.support.random_models import random_ensemble

LOANS = pd.DataFrame(
    {
        "score": [500, 510, 550, 560, 570, 700, 710, 720, 730, 740],
        "debt": [9, 1, 1, 1, 1, 9, 9, 9, 1, 1],
        "status": ["bad", "good", "good", "good", "bad", "bad", "bad", None, "good", "good"],
        "amount": [1, 1, 1, 1, 2, 1, 1, 1, 1, 1],
    }
)
OLD = "if score < 600 then decline; if score < 705 then refer; otherwise approve"
NEW = "if score < 520 then decline; if debt > 5 then decline; otherwise approve"


def figures(group):
    return group.rows, group.events, group.event_rate


def test_swap_sets_match_a_count_by_hand():
    old, new = map(ruletree.from_rules, (OLD, NEW))
    found = ruletree.diff(old, new, LOANS, target="status")
    sets = found.swap_sets
    assert (figures(sets.old_only), figures(sets.new_only)) == ((3, 1, 1 / 3), (3, 2, 1.0))
    assert (figures(sets.both), figures(sets.neither)) == ((2, 1, 0.5), (2, 0, 0.0))
    assert found.changed_rows.index.tolist() == [2, 3, 4, 5, 6, 7]
    assert "flagged by the new model only: 3 rows, 2 events, event rate 100.00%" in found.to_text()
    assert "refer becomes decline: 1 row, 1 event" in found.to_text()
    assert found.to_frame()[["rows", "events"]].sum().tolist() == [6, 3]
    sets = ruletree.diff(
        old, new, LOANS, target="status", flagged=["decline", "refer"], weight="amount"
    ).swap_sets
    assert (figures(sets.old_only), figures(sets.new_only)) == ((3, 1, 0.5), (2, 1, 1.0))
    with pytest.raises(RuleTreeError, match=r"Neither model answers 'declin'. Did you mean 'decline'"):
        ruletree.diff(old, new, LOANS, target="status", flagged=["declin"])


@pytest.mark.filterwarnings("ignore")
def test_a_policy_and_a_model_of_the_target_each_flag_in_their_own_words():
    model = ruletree.from_rules("if debt > 5 then bad; otherwise good", LOANS, "status")
    sets = ruletree.diff(ruletree.from_rules(OLD), model, LOANS).swap_sets
    assert (sets.old_flags, sets.new_flags, sets.both.rows, sets.new_only.rows) == (
        ("decline",),
        ("bad",),
        1,
        3,
    )


def test_ensembles_are_compared_on_the_rows(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(5, size=200), "income": rng.integers(5, size=200)})
    table = table.assign(city="Bern", member=True, grade=rng.choice(["high", "low", "mid"], 200))
    table.to_csv(data := tmp_path / "t.csv", index=False)
    old, new = (ruletree.Model(Fitted(random_ensemble(seed))) for seed in (0, 1))
    old.save(tmp_path / "old.json")
    new.save(tmp_path / "new.json")
    was, now = old.predict(table), new.predict(table)
    only_new = (now == "low") & (was != "low")
    sets = ruletree.diff(old, new, table, positive="low").swap_sets
    assert (sets.new_only.rows, sets.new_only.events) == (
        only_new.sum(),
        (table.grade[only_new] == "low").sum(),
    )
    files = (tmp_path / "old.json", tmp_path / "new.json")
    shown = run("diff", *files, "--data", data, "--rows", tmp_path / "rows.csv", "--lang", "zh", status=1).out
    assert f"有 {(was != now).sum()} 行" in shown
    written = pd.read_csv(tmp_path / "rows.csv")
    assert written["新预测"].tolist() == now[was != now].tolist() != []
    assert written.age.tolist() == table.age[was != now].tolist()
    assert "give it as data" in refusal("diff", *files)


def reading(rules, **how):
    fitted = ruletree.from_rules(rules).fitted
    (column,) = fitted.schema.columns
    return ruletree.Model(fitted.with_schema(replace(fitted.schema, columns=(replace(column, **how),))))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("condition", "how", "cells", "regions"),
    [
        ("x = Male", {"ignores_case": True}, ["Male", "MALE", "mAle", "f"], ["x = MALE"]),
        ("x = a", {"aliases": (("b", 0),)}, ["a", "b", "c"], ["x = b"]),
        ("x != a", {"missing_markers": ("none",)}, ["a", "none", "c", None], ["x = none"]),
        ("x < 0", {"missing_markers": ("-999",)}, [-999, -998, -1000, 1, None], ["x = -999"]),
    ],
)
def test_a_cell_that_the_models_read_differently_is_a_region(condition, how, cells, regions):
    rules, table = f"if {condition} then yes; otherwise no", pd.DataFrame({"x": cells})
    old, new = reading(rules), reading(rules, **how)
    found = ruletree.diff(old, new, table)
    assert [str(each.conditions[0]) for each in found.regions] == regions
    assert found.regions[0].rows == (old.predict(table) != new.predict(table)).sum() > 0
    assert found.to_text("zh")


def test_models_that_read_one_text_as_two_dates_are_not_equivalent():
    rules = "if x < 2024-02-01 then yes; otherwise no"
    found = ruletree.diff(reading(rules, date_order="dmy"), reading(rules, date_order="mdy"))
    assert not found.equivalent and not found.regions
    assert "the old model reads 01/02/2024 as 1 February, and the new one as 2 January" in found.to_text()
    assert ruletree.diff(reading(rules, date_order="dmy"), reading(rules)).equivalent


@pytest.mark.parametrize(
    ("old", "new", "regions"),
    [
        ("term = 36", "term >= 36", ["term > 36"]),
        ("term != 36", "TERM < 36 or TERM > 36", []),
        ("member = true", "member = 1", []),
        ("member = true", "member > 0", []),
        ("day <= 2024-01-31", "day < '2024-02-01 00:00:00'", []),
        (
            "day <= 2024-01-31",
            "day <= '2024-01-31 12:00:00'",
            ["2024-01-31 12:00:00 < day < 2024-02-01 00:00:00"],
        ),
    ],
)
def test_columns_of_different_kinds_are_compared_on_the_same_values(old, new, regions):
    found = ruletree.diff(*(ruletree.from_rules(f"if {each} then yes; otherwise no") for each in (old, new)))
    assert [str(each.conditions[0]) for each in found.regions] == regions
