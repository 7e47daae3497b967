"""Rules as people type them."""

import sqlite3
import warnings
from contextlib import closing

import pandas as pd
import pytest

import ruletree
from ruletree import RuleTreeError
from tests.support.command import refusal, run
from tests.support.export_models import imported

LOANS = pd.DataFrame(
    {
        "age": [19, 20, 25, 40, 62, 70, None, 33],
        "income": [900, 3000, 1500, 5200, 2000, 800, 4000, None],
        "home": ["rent", "rent", "own", "mortgage", "own", "rent", None, "other"],
        "opened": ["2023-12-31", "2024-01-01", "2024-01-02", *["2020-05-05"] * 4, None],
        "status": ["bad", "good", "good", "good", "bad", "bad", "good", "good"],
    }
)
POLICY = """
# Credit policy
Too young: if age < 21 then decline
- Thin file: if income is missing then refer   -- ask for a payslip
if income <= 1500 and home = rent then decline
otherwise approve
"""


@pytest.mark.parametrize("data", [None, LOANS], ids=["alone", "with a table"])
@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("age < 25", [0, 1]),
        ("age>=62", [4, 5]),
        ("25 > age", [0, 1]),
        ("20 <= age < 40", [1, 2, 7]),
        ("age != 25", [0, 1, 3, 4, 5, 7]),
        ("age between 20 and 33 and income > 2000", [1]),
        ("age NOT BETWEEN 20 AND 62", [0, 5]),
        ("age is not between 20 and 62", [0, 5]),
        ("home is in (rent, other)", [0, 1, 5, 7]),
        ("age大于或等于62", [4, 5]),
        ("age 不小于 20 且 age小于40", [1, 2, 7]),
        ("home不等于rent", [2, 3, 4, 7]),
        ("not age < 62", [4, 5]),
        ("age < 20 or missing", [0, 6]),
        ("age is missing or income IS NULL", [6, 7]),
        ("home is not missing and age > 60", [4, 5]),
        ("home in (rent, 'other')", [0, 1, 5, 7]),
        ("home not in {rent, own}", [3, 7]),
        ('"home" <> "rent"', [2, 3, 4, 7]),
        ("age < 21 or age > 60 and home = own", [0, 1, 4]),
        ("(age < 21 or age > 60) and not (home = own or income > 1000)", [0, 5]),
        ("opened >= 2024-01-01", [1, 2]),
        ("opened between '2023-12-31' and 2024/1/1", [0, 1]),
        ("age ＜ ２１ 且 （home ＝ rent 或 home ＝ “own”）", [0, 1]),
        ("age ≥ 62 /* retired */ and\n   income ≤ 800", [5]),
    ],
)
def test_a_condition_means_what_it_says(condition, rows, data):
    model = ruletree.from_rules(f"if {condition} then flag\notherwise pass", data)
    assert [at for at, answer in enumerate(model.predict(LOANS)) if answer == "flag"] == rows


def test_rules_typed_in_chinese():
    model = ruletree.from_rules("年龄过小：如果年龄＜21，则拒绝；\n若收入缺失，则人工审核；\n否则通过。")
    rows = [{"年龄": 20, "收入": 1}, {"年龄": 21, "收入": None}, {"年龄": 21, "收入": 1}]
    assert model.predict(rows).tolist() == ["拒绝", "人工审核", "通过"]
    assert model.rules[0].name == "年龄过小"


def test_outcomes_of_their_own_get_event_rates():
    model = ruletree.from_rules(POLICY, LOANS, "status")
    assert model.classes == ["approve", "decline", "refer"]
    assert [(rule.covered, rule.event_rate) for rule in model.rules] == [(2, 0.5), (1, 0), (1, 1), (4, 0.25)]
    assert "event rate 50.00%" in model.rules.to_text()


def test_names_and_bounds_are_printed_and_exported_as_written(tmp_path):
    ruletree.from_rules(POLICY, LOANS).save(tmp_path / "m.json")
    model = ruletree.load(tmp_path / "m.json")
    assert "1. Too young: if age < 21 then" in model.rules.to_text()
    for text in (model.rules.to_markdown(), model.to_sql(), model.to_python(), model.to_dot()):
        assert "Too young" in text
    for text in (model.rules.to_text("zh"), model.rules.to_csv(), model.to_sql("postgres")):
        assert [rule.name for rule in ruletree.from_rules(text).rules] == [
            "Too young",
            "Thin file",
            None,
            None,
        ]
    assert imported(model.to_python())["predict"]({"age": 21, "income": None, "home": "own"}) == "refer"
    assert model.verify(LOANS)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("if incme < 5 then bad", "no column 'incme'. Did you mean 'income'"),
        ("if home = mortage then bad", "never 'mortage' .*Did you mean 'mortgage'"),
        ("if age < 5 then bda", "'bda' is not a class of 'status'. Did you mean 'bad'"),
        ("if age < 5 tehn bad", "'tehn' is not understood here. Did you mean 'then'"),
        ("if age < 5 adn income > 2 then bad", "'adn' is not understood here. Did you mean 'and'"),
        ("if age betwen 5 and 6 then bad", "'betwen' is not understood here. Did you mean 'between'"),
        ("fi age < 5 then bad", "'fi' is not understood here. Did you mean 'if'"),
        ("if age => 5 then bad", "'=>' is not understood here. Did you mean '>='"),
        ("if income < 1,000 then bad", "without commas"),
        ("if age < 2O then bad", "'2O', which is not a number"),
        ("if (age < 5 then bad", "expected .*bracket"),
        ("if income / age < 5 then bad", "make that a column"),
        ("if income*12 < 5 then bad", "make that a column"),
        ("if home is not rent then bad", "!= for 'is not'"),
        ("if income < age then bad", "make that a column"),
    ],
)
def test_a_typing_mistake_gets_its_line_its_word_and_the_nearest(line, message):
    with pytest.raises(RuleTreeError, match=f"line 2: .*{message}"):
        ruletree.from_rules(f"if age > 90 then good\n{line}\notherwise good", LOANS, "status")


def test_rules_that_leave_a_row_undecided_are_refused_with_that_row():
    with pytest.raises(RuleTreeError, match="none decides a row with age missing"):
        ruletree.from_rules("if age < 21 then no\nif age >= 21 then yes")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_is_read_as_an_editor_saved_it(tmp_path, encoding):
    text = "如果年龄小组 = 青年人，则拒绝申请\r\n否则通过审核\r\n"
    (tmp_path / "rules.txt").write_bytes(text.encode(encoding))
    run("import", tmp_path / "rules.txt", "-o", tmp_path / "m.json")
    assert ruletree.load(tmp_path / "m.json").predict({"年龄小组": "青年人"}).tolist() == ["拒绝申请"]


def test_an_alternative_that_nothing_meets_is_pointed_out(caplog):
    ruletree.from_rules("CASE WHEN COALESCE(age, 0) > 60 OR age IS NULL THEN 'a' ELSE 'b' END")
    assert "alternatives" not in caplog.text
    ruletree.from_rules("if x > 1 then a\nif (age > 60 and age < 18) or x < 0 then a\notherwise b")
    assert "Line 2: no row can meet one of this rule's alternatives" in caplog.text


def test_a_sheet_needs_only_conditions_and_predictions(tmp_path):
    (tmp_path / "r.csv").write_text(
        "Credit policy;;\n\nName;Conditions;Prediction\nYoung;age < 21;decline\n;;\n;otherwise;approve\n"
    )
    with warnings.catch_warnings(action="error"):
        model = ruletree.from_rules(tmp_path / "r.csv")
    assert list(map(str, model.rules)) == ["Young: if age < 21 then decline", "otherwise approve"]


def test_a_refused_file_is_named_and_nothing_is_written(tmp_path):
    (tmp_path / "r.txt").write_text("if age < 21 then decline\nif age then\n")
    assert "r.txt, line 2" in refusal("import", tmp_path / "r.txt", "-o", tmp_path / "m.json")
    assert not (tmp_path / "m.json").exists()


@pytest.mark.parametrize("level", ["exact", "unordered", "compact"])
@pytest.mark.parametrize("data", [None, LOANS], ids=["imported alone", "imported with a table"])
def test_simplified_outcomes_keep_their_event_rates(level, data):
    rules = "if age < 30 then decline; if age < 35 then decline; otherwise approve"
    table = pd.concat([LOANS] * 3)
    short = ruletree.from_rules(rules, data).simplify(level, table, target="status")
    assert (short.predict(table) == "decline").tolist() == (table.age < 35).tolist()
    assert sorted((rule.prediction, rule.event_rate) for rule in short.rules) == [
        ("approve", 0.5),
        ("decline", 0.25),
    ]
    assert not {"accuracy", "auc"} & set(short.simplification)


def test_rules_for_a_rare_class_are_simplified_by_their_answers():
    table = pd.DataFrame({"x": range(100), "y": ["bad"] * 5 + ["good"] * 95})
    model = ruletree.from_rules("if x < 4 then bad; if x < 8 then bad; otherwise good", table)
    assert model.simplify("exact", table).size.rules == 2


def test_the_monitoring_query_recounts_each_outcomes_event_rate():
    with closing(sqlite3.connect(":memory:")) as engine:
        LOANS.to_sql("data", engine)
        counts = pd.read_sql(ruletree.from_rules(POLICY, LOANS, "status").to_sql(shape="monitor"), engine)
    assert counts.events.tolist() == [1, 0, 1, 1]
    assert counts.event_rate.tolist() == counts.model_event_rate.tolist() == [0.5, 0, 1, 0.25]


def test_a_percentage_is_read_only_where_the_table_writes_its_column_so():
    table = pd.DataFrame({"debt": ["6%", "7%", "8%"], "points": [6, 7, 8], "y": ["no", "no", "yes"]})
    for rules in ("if debt > 7% then yes; otherwise no", "如果debt＞7％，则yes；否则no"):
        assert ruletree.from_rules(rules, table).predict(table).tolist() == ["no", "no", "yes"]
    with pytest.raises(ruletree.RuleTreeError, match=r"as 7 or 0\.07"):
        ruletree.from_rules("if points > 7% then yes; otherwise no", table)
