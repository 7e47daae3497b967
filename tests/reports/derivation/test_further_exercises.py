"""Published exercises. The values are the books', or were calculated apart from this package."""

import json

import pandas as pd
import pytest

import ruletree
from tests.support.command import refusal, run
from tests.support.derivations import results, table_rows
from tests.support.paths import EXAMPLES, FIXTURES


def table(name):
    return FIXTURES / "exercises" / f"{name}.csv"


def root_scores(report, key):
    return {each["column"]: each[key] for each in report.to_dict()["nodes"][0]["candidates"]}


def test_the_dashes_of_zhous_table_are_missing_values():
    gains = root_scores(ruletree.derive(table("watermelon_2.0a_dashes")), "gain")
    assert (gains["色泽"], gains["根蒂"]) == pytest.approx((0.252, 0.171), abs=5e-4)


def test_hans_counts_are_165_people():
    report = ruletree.derive(table("han_counts"), "status", weight="count")
    assert report.to_dict()["nodes"][0]["weight"] == 165
    report = ruletree.derive(table("han_counts"), "status", weight="count", root="department")
    (row, *_) = (
        row for row in table_rows(report.to_markdown()) if row[1].startswith("department = sales and")
    )
    assert row[2:] == ["senior", "30", "18.2%", "100.0%"]


def test_tans_errors_choose_z():
    report = ruletree.derive(table("tan_counts"), weight="n", criterion="error", max_depth=1)
    assert root_scores(report, "error") == pytest.approx({"X": 0.5, "Y": 0.4, "Z": 0.3})
    found = results(report.to_markdown())
    assert [found[f"Error(D,{name})"] for name in "XYZ"] == [0.5, 0.4, 0.3]
    assert ["2", "Z = 1", "C1", "100", "50.0%", "70.0%"] in table_rows(report.to_markdown())


def test_tans_tree_is_better_with_x_at_the_root():
    # The exercise's point: the greedy tree's error rate is 0.3, and that of this one 0.1.
    flags = (
        "fit",
        table("tan_counts"),
        "--weight",
        "n",
        "--textbook",
        "--criterion",
        "error",
        "--max-depth",
        2,
    )
    assert "Training accuracy, weighted by 'n': 70.0% (140 of 200)." in run(*flags).err
    assert "90.0% (180 of 200)" in run(*flags, "--root", "X").err


@pytest.mark.parametrize(
    ("name", "flags"), [("li_exercise_8.1", ()), ("li_exercise_8.1_sideways", ("--transpose",))]
)
def test_lis_adaboost_exercise(name, flags):
    command = ("derive", table(name), "--algorithm", "adaboost", "--trees", 4, *flags)
    rounds = json.loads(run(*command, "--format", "json").out)["rounds"]
    assert [each["alpha"] for each in rounds] == pytest.approx([0.6931, 0.7332, 0.4993, 0.5816], abs=5e-5)
    assert [answer for _, answer in rounds[0]["rules"]] == [-1, -1]
    assert rounds[2]["rules"][0] == [["潜力 <= 1.5"], 1]
    markdown = run(*command, "--notation", "li", "--digits", 4).out
    assert results(markdown)["e_3"] == round(7 / 26, 4)
    assert "G_{3}(x)" in markdown


def test_lis_boosting_tree():
    report = ruletree.derive(table("li_example_8.2"), algorithm="gbdt", trees=6, notation="li")
    losses = [1.930, 0.801, 0.478, 0.306, 0.229, 0.172]
    assert [each["threshold"] for each in report.to_dict()["rounds"]] == [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]
    assert [each["loss"] for each in report.to_dict()["rounds"]] == pytest.approx(losses, abs=5e-4)
    assert [results(report.to_markdown())[f"L_{number}"] for number in range(1, 7)] == losses
    # The book's f_6, whose values come from rounded steps.
    model = ruletree.fit(table("li_example_8.2"), algorithm="gbdt", trees=6, textbook=True)
    assert model.predict({"x": [1, 3, 4, 5, 7]}) == pytest.approx([5.63, 5.82, 6.56, 6.83, 8.95], abs=0.011)


@pytest.mark.parametrize(
    ("options", "root"),
    [
        ({}, "A"),
        ({"notation": "li"}, "B"),
        ({"average_gain": False}, "B"),
        ({"notation": "li", "average_gain": True}, "A"),
    ],
)
def test_lis_gain_ratio_has_no_average_gain_filter(options, root):
    report = ruletree.derive(table("plain_gain_ratio"), algorithm="c45", **options)
    assert root_scores(report, "gain_ratio") == pytest.approx({"A": 0.170, "B": 0.252}, abs=5e-4)
    assert report.to_dict()["nodes"][0]["chosen"] == root
    assert ("average gain" in report.to_markdown()) == (root == "A")


def test_quinlans_estimate_term_by_term():
    markdown = ruletree.derive(table("quinlan_pruning"), prune="error").to_markdown()
    assert r"6 \times 0.206 + 9 \times 0.143 + 1 \times 0.750 = 3.273" in markdown


def test_harringtons_dict(tmp_path):
    expected = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
    run("fit", EXAMPLES / "fish.csv", "--algorithm", "id3", "--textbook", "-o", tmp_path / "fish.json")
    assert run("export", tmp_path / "fish.json", "--to", "dict").out == f"{expected}\n"
    assert str(expected) in ruletree.derive(EXAMPLES / "fish.csv", nested_dict=True).to_markdown()


def test_bare_counts():
    found = results(run("impurity", 6, 4).out)
    assert found == {"Ent(D)": 0.971, "Gini(D)": 0.48, "Error(D)": 0.4}
    # Mitchell, section 3.4.1.2: Wind parts [9+, 5-] into [6+, 2-] and [3+, 3-].
    found = results(run("impurity", "6,2", "3，3", "--notation", "mitchell").out)
    assert [found[name] for name in ("Entropy(S)", "Entropy(S_1)", "Gain(S,A)")] == [0.940, 0.811, 0.048]


@pytest.mark.parametrize(
    "counts", [["6"], ["6", "four"], ["0", "0"], ["6,2", "3"], ["1e999", "1"], ["1/0", "1"]]
)
def test_what_are_no_counts_is_refused(counts):
    assert "count" in refusal("impurity", *counts)


@pytest.mark.parametrize(
    ("name", "flags", "way_out"),
    [
        ("han_counts", (), "--weight count; to predict it, give --target"),
        ("han_counts", ("--target", "status"), "--weight count; to learn from it, give --keep"),
        ("tan_counts", (), "--weight n"),
        ("li_exercise_8.1_sideways", (), "--transpose"),
        ("li_exercise_8.1_sideways", ("--target", "分类"), "--transpose"),
    ],
)
@pytest.mark.parametrize("command", ["derive", "fit"])
def test_counts_and_sideways_tables_are_recognised(command, name, flags, way_out):
    assert way_out in refusal(command, table(name), *flags)


@pytest.mark.parametrize("title", ["表 8.5\n", "表 8.5" + "," * 10 + "\n\n"])
def test_a_title_above_a_sideways_table_is_passed_over(title):
    text = title + table("li_exercise_8.1_sideways").read_text("utf-8")
    assert "--transpose" in refusal("derive", "-", stdin=text)
    assert "| 7 | 1 | 1 | 2 | 1 |" in run("derive", "-", "--transpose", stdin=text).out


def test_a_count_that_is_named_for_another_use_is_used_so():
    assert ruletree.fit(table("han_counts"), "count").target == "count"
    assert "n" in ruletree.derive(table("tan_counts"), keep="n").model.fitted.schema.positions


def test_an_attribute_of_single_cases_is_no_count():
    cases = pd.read_csv(table("tan_counts"))
    assert ruletree.fit(pd.concat([cases, cases.assign(n=cases.n + 1)])).target == "class"


@pytest.mark.parametrize("form", ["csv", "xlsx", "md", "frame"])
@pytest.mark.parametrize(
    ("name", "first"),
    [("tennis", 0), ("tennis", 1), ("watermelon_3.0", 0), ("watermelon_3.0a", 1), ("regression", 0)],
)
def test_any_table_turned_sideways_is_recognised_and_turned_back(name, first, form, tmp_path):
    upright = pd.read_csv(EXAMPLES / f"{name}.csv", dtype=str).iloc[:, first:]
    lines, data = upright.T.reset_index(), tmp_path / f"sideways.{form}"
    if form == "md":
        rows = [*lines.to_numpy().tolist()]
        rows.insert(1, ["---"] * len(rows[0]))
        data.write_text("".join(f"| {' | '.join(row)} |\n" for row in rows), encoding="utf-8")
    elif form == "frame":
        data = pd.DataFrame(lines[1:].to_numpy(), columns=lines.iloc[0].tolist())
    else:
        (lines.to_csv if form == "csv" else lines.to_excel)(data, header=False, index=False)
    with pytest.raises(ruletree.RuleTreeError, match="--transpose"):
        ruletree.fit(data)
    expected = ruletree.fit(upright.to_csv(index=False), textbook=True)
    assert str(ruletree.fit(data, textbook=True, transpose=True).rules) == str(expected.rules)


@pytest.mark.parametrize(
    "text",
    [
        "country,2001,2002,2003,2004,2005\nA,1,2,3,4,5.5\nB,2,3,4,5,6.5\nC,2,1,4,5,7.5\n",
        "who,q1,q2,q3,q4,q5,passed\nann,y,n,y,n,y,y\nbob,n,n,y,y,y,n\ncy,y,y,n,n,n,y\n",
        "sample,g1,g2,g3,g4,g5,y\ns1,1,2,3,4,5,0\ns2,2,3,4,5,6,1\ns3,2,1,4,5,7,1\n",
    ],
)
def test_a_wide_upright_table_is_not_taken_for_sideways(text):
    assert ruletree.fit(text).target == text.split("\n")[0].split(",")[-1]
