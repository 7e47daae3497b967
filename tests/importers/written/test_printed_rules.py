"""What `ruletree rules` prints reads back as the same model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import ruletree
from ruletree.api.strategy import strategy_table, strategy_text
from ruletree.model.fitted import Fitted
from ruletree.render.i18n import catalogue
from ruletree.schema import OTHER_CATEGORY, Column, Kind
from tests.support.command import run
from tests.support.export_models import COLUMNS, TARGETS, hostile_list, hostile_tree
from tests.support.paths import ROOT

FORMS = [("text", "en"), ("text", "zh"), ("csv", "en"), ("csv", "zh")]
PIECES = [
    *("and", "or", "not", "then", "if", "in", "is missing", "missing", "between", "otherwise"),
    *("NULL", "true", "#", "--", "“", "」"),
    *("等于", "大于", "is"),
    *("且", "或", "则", "若", "否则", "缺失", "属于", "收入", "（元）", "，", "。", "；", "：", "＜"),
    *(" ", " ", "a", "B", "1", "2.5", "007", "2024-01-31", "<", "<=", "=", "!=", "-", "+", "*", "/"),
    *("(", ")", "[", "]", "{", "}", ",", ";", ":", '"', "'", "`", "\\", "\n", "|", " | ", "@", "%", "\u2028"),
]  # fmt: skip
awkward = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
awkward = awkward.filter(lambda text: text == text.strip() and text not in ("", "-"))


def printed(model, form, lang):
    return model.rules.to_text(lang) if form == "text" else model.rules.to_csv(lang)


def assert_reads_back(model, form, lang):
    text = printed(model, form, lang)
    again = ruletree.from_rules(text)
    assert ruletree.diff(model, again).equivalent
    assert (again.target, again.size.rules) == (model.target, model.size.rules)


@pytest.mark.parametrize(("form", "lang"), FORMS)
@pytest.mark.parametrize("make", [hostile_tree, hostile_list])
def test_every_kind_of_column_and_answer_reads_back(make, form, lang):
    for seed, target in enumerate(TARGETS):
        assert_reads_back(ruletree.Model(Fitted(make(seed, target, 12, COLUMNS))), form, lang)


@settings(phases=[Phase.generate])
@given(
    st.lists(awkward, min_size=4, max_size=4, unique_by=str.lower),
    st.lists(awkward, min_size=3, max_size=3, unique=True),
    st.sampled_from([hostile_tree, hostile_list]),
    st.sampled_from(FORMS),
    st.integers(0, 99),
)
def test_awkward_names_and_values_read_back(names, values, make, form, seed):
    columns = (
        Column(names[0]),
        Column(names[1], Kind.TEXT, tuple(values), fill=1.0),
        Column(names[2], Kind.TEXT, (*values, OTHER_CATEGORY)),
        Column(names[3], Kind.TEXT, tuple(values[:2])),
    )
    assert_reads_back(ruletree.Model(Fitted(make(seed, "text", 6, columns))), *form)


@pytest.mark.parametrize(("form", "lang"), FORMS)
@pytest.mark.parametrize("level", [None, "exact", "unordered"])
def test_with_its_table_a_learned_model_comes_back_with_the_same_figures(level, form, lang):
    table = ROOT / "examples" / "tennis_numeric.csv"
    model = ruletree.fit(table)
    model = model.simplify(level, table) if level else model
    again = ruletree.from_rules(printed(model, form, lang), table)
    assert again.rules.to_csv() == model.rules.to_csv()
    assert np.array_equal(again.predict_proba(table), model.predict_proba(table))


def test_an_edited_threshold_changes_that_range_alone(tmp_path):
    table = pd.DataFrame({"age": range(18, 58), "risk": ["high"] * 12 + ["low"] * 28})
    table.to_csv(tmp_path / "t.csv", index=False)
    old = ruletree.from_rules("if age <= 29 then high; otherwise low", table)
    text = old.rules.to_text()
    assert "age <= 29 " in text
    (tmp_path / "rules.txt").write_text(text.replace("age <= 29 ", "age < 33 "))
    run("import", tmp_path / "rules.txt", "--data", tmp_path / "t.csv", "-o", tmp_path / "new.json")
    new = ruletree.load(tmp_path / "new.json")
    (region,) = ruletree.diff(old, new).regions
    assert (str(region.conditions[0]), region.old, region.new) == ("29 < age < 33", "low", "high")
    assert (new.rules[0].covered, new.rules[0].correct) == (15, 12)


@pytest.mark.parametrize(("form", "lang"), FORMS)
def test_a_cutoff_is_kept_while_it_gives_the_written_answers(form, lang):
    table = pd.DataFrame({"x": range(100), "y": ["bad", "good", "good", "good"] * 5 + ["good"] * 80})
    model = ruletree.fit(table, algorithm="cart", max_depth=1, objective="ranking", cutoff=0.1)
    again = ruletree.from_rules(printed(model, form, lang), table)
    assert (again.cutoff, again.positive, ruletree.diff(model, again).equivalent) == (0.1, "bad", True)
    text, other = printed(model, form, lang), table[::-1].assign(x=range(100))
    again = ruletree.from_rules(text, other)
    assert (again.cutoff, again.rules[0].event_rate, ruletree.diff(model, again).equivalent) == (0.1, 0, True)
    again = ruletree.from_rules(text.replace("0.1", "0.9"), table)
    assert (again.cutoff, ruletree.diff(model, again).equivalent) == (None, True)


RISKS = pd.DataFrame({"x": np.arange(600) % 60, "z": np.arange(600) % 7})
RISKS["y"] = np.where(np.random.default_rng(0).random(600) < 0.03 + 0.5 * (RISKS.x > 52), "bad", "good")
RISKS.loc[::11, "x"] = None


def assert_same_scores(model, text, table, tolerance):
    for data in (None, table):
        again = ruletree.from_rules(text, data)
        assert (again.cutoff, again.positive, again.classes) == (model.cutoff, model.positive, model.classes)
        assert ruletree.diff(model, again).equivalent
        assert np.abs(again.predict_proba(table) - model.predict_proba(table)).max() <= tolerance


@pytest.mark.parametrize("cutoff", ["f1", "a score", "just above a score", "above all"])
def test_a_ranking_model_reads_back_with_its_scores_and_cutoff(cutoff):
    model = ruletree.fit(RISKS, algorithm="cart", max_depth=2, prune="none", objective="ranking")
    top = max(rule.score for rule in model.rules)
    given = {"a score": top, "just above a score": top + 1e-9, "above all": 0.99}
    model = model if cutoff == "f1" else model.with_cutoff(given[cutoff])
    for form, lang in FORMS:
        assert_same_scores(model, printed(model, form, lang), RISKS, 5e-5 if form == "text" else 1e-15)


def test_what_mine_prints_reads_back(tmp_path):
    table = RISKS.assign(y=RISKS.y.where((RISKS.y == "bad") | (RISKS.z > 2), "fair"))
    table.to_csv(data := tmp_path / "t.csv", index=False)
    out = run("mine", data, "--positive", "bad", "--format", "csv", "-o", tmp_path / "m.json").out
    model = ruletree.load(tmp_path / "m.json")
    for text in (out, strategy_table(model.fitted, None, {}).csv("zh")):
        assert_same_scores(model, text, table, 1e-15)
    for lang in ("en", "zh"):
        assert_same_scores(model, strategy_text(model.fitted, catalogue(lang), str(data), {}), table, 5e-5)
    with pytest.raises(ruletree.RuleTreeError, match="is a strategy table"):
        ruletree.from_rules(model.strategy().to_csv())


def test_a_label_like_a_formula_stays_text_in_a_strategy_table():
    table = RISKS.assign(y=np.where(RISKS.y == "bad", "=1+1", "fair"))
    model = ruletree.mine(table, positive="=1+1")
    text = strategy_table(model.fitted, None, {}).csv("en")
    assert ",'=1+1," in text and ",=1+1," not in text
    assert_same_scores(model, text, table, 1e-15)


@pytest.mark.parametrize(("form", "lang"), FORMS)
def test_without_a_table_rules_return_their_printed_probabilities(form, lang):
    model = ruletree.fit(RISKS, algorithm="c45", prune="none")
    again = ruletree.from_rules(printed(model, form, lang))
    assert np.abs(again.predict_proba(RISKS) - model.predict_proba(RISKS)).max() <= 1e-3
    assert again.rules[0].covered is None


def test_a_new_rule_takes_no_figures_from_its_neighbours():
    model = ruletree.from_rules("if x > 52 then bad; otherwise good", RISKS)
    again = ruletree.from_rules(model.rules.to_text().replace("2. otherwise", "if z = 3 then bad\notherwise"))
    first, last = (rule.confidence for rule in model.rules)
    assert [rule.probability for rule in again.rules] == [first, 1, last]


def test_a_large_tree_reads_back_in_any_order_and_a_deleted_rule_is_missed():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1500, 12)).round(2)).add_prefix("x")
    table = table.mask(rng.random(table.shape) < 0.05).assign(y=rng.choice(["a", "b", "c"], 1500))
    model = ruletree.fit(table, algorithm="cart", prune="none", min_leaf=1)
    lines = model.rules.to_text().split("\n")
    rules = [line for line in lines if ". if " in line]
    notes = [line for line in lines if ". if " not in line and not line.startswith(" ")]
    rng.shuffle(rules)
    assert len(rules) > 400
    assert np.array_equal(ruletree.from_rules("\n".join(rules + notes)).predict(table), model.predict(table))
    with pytest.raises(ruletree.RuleTreeError, match="none decides a row with"):
        ruletree.from_rules("\n".join(rules[1:] + notes))
