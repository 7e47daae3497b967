"""`check` against brute force: all inputs of a small domain, with each rule or condition left out."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ruletree
from ruletree import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.rules.boxes import first_match
from tests.rules.inputs import INPUTS, meets, models, seeds
from tests.support.command import run
from tests.support.random_models import REGRESSION, random_rule_list, random_tree

lists = st.builds(random_rule_list, seeds, rules=st.integers(1, 14) | st.integers(30, 60))


def deciders(rules):
    return np.argmax([meets(conditions) for conditions in rules], axis=0)


def brute_force(predictor):
    rules, labels = list(predictor.rule_conditions), predictor.rule_labels
    first = deciders(rules)
    found = set()
    for at, conditions in enumerate(rules):
        if at not in first:
            found.add(("unreachable-rule", at + 1, None))
            continue
        if not conditions:
            continue
        if (meets(conditions) & (labels[first] != labels[at])).any():
            found.add(("order-matters", at + 1, None))
        if (np.delete(labels, at)[deciders(rules[:at] + rules[at + 1 :])] == labels[first]).all():
            found.add(("redundant-rule", at + 1, None))
            continue
        for condition in conditions:
            looser = tuple(each for each in conditions if each is not condition)
            if (labels[deciders([*rules[:at], looser, *rules[at + 1 :]])] == labels[first]).all():
                found.add(("redundant-condition", at + 1, condition.column))
    return found


def deciding(model, row):
    return model.explain([row])["rule_id"][0]


@given(lists)
def test_the_findings_are_those_of_brute_force(predictor):
    found = ruletree.Model(Fitted(predictor)).check()
    assert {(each.code, each.rule, each.column) for each in found} == brute_force(predictor)
    for each in found:
        if each.code == "unreachable-rule":
            hiding = [meets(predictor.rule_conditions[other - 1]) for other in each.others]
            assert np.any(hiding, axis=0)[meets(predictor.rule_conditions[each.rule - 1])].all()
            assert max(each.others) < each.rule


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_each_example_shows_its_finding(seed):
    model = ruletree.Model(Fitted(random_rule_list(seed, rules=12)))
    found = model.check()
    assert found
    for each in found:
        if each.code == "redundant-rule":
            assert deciding(model, each.example) == each.rule
        elif each.code == "unreachable-rule":
            assert deciding(model, each.example) < each.rule
        else:
            assert deciding(model, each.example) == each.others[0]


@given(models)
def test_a_trees_only_faults_are_leaves_that_no_input_reaches(predictor):
    if predictor.rule_order == "disjoint":
        empty = [at for at, each in enumerate(predictor.rule_conditions, 1) if not meets(each).any()]
        found = ruletree.Model(Fitted(predictor)).check()
        assert [(each.code, each.rule) for each in found] == [("unreachable-rule", at) for at in empty]


@given(
    st.sampled_from([random_tree, random_rule_list]),
    seeds,
    st.sampled_from(["age", "income", "member"]),
    st.sampled_from(["up", "down"]),
)
def test_breaks_of_monotonicity_are_those_of_brute_force(make, seed, column, direction):
    predictor, at = make(seed, REGRESSION), REGRESSION.positions[column]
    model, scores = ruletree.Model(Fitted(predictor)), predictor.rule_values[:, 0]
    lower = INPUTS[:, INPUTS[at] < np.nanmax(INPUTS[at])].copy()
    higher = lower.copy()
    higher[at] += 1
    before, after = predictor.route(lower), predictor.route(higher)
    sign = 1 if direction == "up" else -1
    is_break = sign * (scores[after] - scores[before]) < 0
    found = [each for each in model.check(monotone={column: direction}) if each.code == "not-monotone"]
    assert {each.rule - 1 for each in found} == set(np.minimum(before, after)[is_break])
    for each in found[:1]:
        assert [name for name in each.example if each.example[name] != each.neighbour[name]] == [column]
        one, other = model.predict([each.example, each.neighbour])
        assert sign * (other - one) * (each.neighbour[column] - each.example[column]) < 0


POLICY = """
if grade = C then decline
if grade = B then approve
if grade in {A} and children = 0 then refer
otherwise approve
"""


def test_categories_codes_and_answers_take_their_order_from_the_option():
    def breaks(monotone, *ordered):
        found = ruletree.from_rules(POLICY).check(monotone=monotone, ordered=ordered)
        found = [each for each in found if each.code == "not-monotone"]
        return [(each.rule, each.example[each.column], each.neighbour[each.column]) for each in found]

    answers = "decision=approve,refer,decline"
    assert breaks("grade=up", answers, "grade=B,A,C") == []
    assert breaks("grade=up", answers, "grade=A,B,C,D") == [(1, "C", "D"), (2, "B", "A")]
    assert breaks("children=up", answers) == [(3, 0, 1)]
    with pytest.raises(RuleTreeError, match="needs an order of all the answers"):
        breaks("children=up", "grade=A,B,C")
    with pytest.raises(RuleTreeError, match="'C' in 'grade', which ordered does not list"):
        breaks("grade=up", answers, "grade=A,B")


def test_under_a_cutoff_a_rule_that_changes_only_the_score_is_needed():
    table = pd.DataFrame({"x": range(12), "y": [1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0]})
    model = ruletree.from_rules("if x < 4 then 1; if x < 8 then 1; otherwise 0", table)
    assert [(each.code, each.rule) for each in model.check()] == [("redundant-rule", 1)]
    assert [(each.code, each.rule) for each in model.with_cutoff(0.5).check()] == [("order-matters", 2)]


def test_rules_for_any_order_keep_the_conditions_that_make_each_true_alone():
    rules = ruletree.from_rules("if x < 1 then a; if x >= 1 and y > 2 then b; if x is missing then c; else c")
    predictor = replace(rules.fitted.predictor, any_order=True)
    assert "redundant-condition" not in [each.code for each in ruletree.Model(Fitted(predictor)).check()]


def test_the_command_counts_hits_and_exits_1_only_on_a_finding(tmp_path):
    pd.DataFrame({"a": [1, 1, 0, 0, 1], "b": [1, 0, 1, 0, None]}).to_csv(tmp_path / "t.csv", index=False)
    ruletree.from_rules("if a > 0 then x; if b > 0 then y; otherwise z").save(tmp_path / "m.json")
    found = json.loads(
        run("check", tmp_path / "m.json", tmp_path / "t.csv", "--format", "json", status=1).out
    )
    assert [(each["code"], each["rule"], each["example"]) for each in found["findings"]] == [
        ("order-matters", 2, {"a": 1, "b": 1})
    ]
    counts = [(each["hits"], each["unique_hits"], each["decided"]) for each in found["rules"]]
    assert counts == [(3, 2, 3), (2, 1, 1), (1, 1, 1)]
    assert "顺序会影响结果" in run("check", tmp_path / "m.json", "--lang", "zh", status=1).out
    ruletree.from_rules("if a > 0 then x; if b > 0 then x; otherwise z").save(tmp_path / "m.json")
    assert "Nothing found" in run("check", tmp_path / "m.json").out


def test_a_search_that_gives_up_claims_no_proof(monkeypatch):
    monkeypatch.setattr(first_match, "MOST_STEPS", 0)
    found = ruletree.from_rules("if a > 0 then x; if b > 0 then x; otherwise z").check()
    assert found == [] and found.unsettled
    assert "proved" not in found.to_text()
