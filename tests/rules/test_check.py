"""`check` against brute force: all inputs of a small domain, with each rule or condition left out."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ruletree
from ruletree import RuleTreeError
from ruletree.conditions import Interval
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.fitted import Fitted
from ruletree.model.score_transforms import PointScale
from ruletree.model.scorecard import line_tree
from ruletree.model.serialization.model_file import dumps, loads
from ruletree.rules.boxes import first_match
from ruletree.schema import Column, Schema, Target
from tests.rules.inputs import INPUTS, meets, models, seeds
from tests.support.command import run
from tests.support.paths import FIXTURES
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
    assert "another answer or score" in model.with_cutoff(0.5).check()[0].message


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


def found_after_saving(text):
    model = ruletree.Model(loads(dumps(ruletree.from_rules(text).fitted)))
    return [each for each in model.check() if each.code != "order-matters"]


@pytest.mark.parametrize(
    ("text", "needless"),
    [
        ("if age > 18 and age > 21 then a; otherwise b", ["age > 18: it follows from age > 21"]),
        ("if age > 18 and age > 18 then a; otherwise b", ["age > 18: it follows from age > 18"]),
        ("if c in (x, y) and c != z then a; otherwise b", ["c != z: it follows from c in {x, y}"]),
        ("CASE WHEN x IS NOT NULL AND x > 1 THEN 1 ELSE 0 END", ["x is not missing: it follows from x > 1"]),
        ("CASE WHEN x < 5 THEN 1 WHEN x >= 5 AND x < 9 THEN 2 ELSE 3 END", ["x >= 5: without it"]),
        ("CASE WHEN x < 5 THEN 1 WHEN x BETWEEN 5 AND 9 THEN 2 ELSE 3 END", []),
        ("if x < 5 then 1; if 5 <= x < 9 then 2; otherwise 3", []),
        ("if age > 18 and age != 30 then a; otherwise b", []),
        ("CASE WHEN x > 1 THEN CASE WHEN x > 5 THEN 1 ELSE 2 END ELSE 3 END", []),
    ],
)
def test_conditions_on_one_column_are_checked_as_they_were_written(text, needless):
    found = found_after_saving(text)
    assert [each.code for each in found] == ["redundant-condition"] * len(needless)
    assert all(f"the condition {text}" in each.message for text, each in zip(needless, found, strict=True))


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("b > 0 AND age > 60 AND age < 18", "no value meets age > 60 and age < 18"),
        ("b > 0 AND age = 30 AND age <> 30", "no value meets age = 30 and age != 30"),
        ("age BETWEEN 60 AND 18", "no row can meet"),
        ("age = NULL", "no row can meet"),
        ("1 = 0", "no row can meet"),
    ],
)
def test_a_rule_that_contradicts_itself_keeps_its_number(condition, reason):
    (found,) = found_after_saving(
        f"CASE WHEN a > 0 THEN 1 WHEN {condition} THEN 2 WHEN b > 5 THEN 3 ELSE 4 END"
    )
    assert (found.code, found.rule, found.others) == ("unreachable-rule", 2, ())
    assert reason in found.message


@pytest.mark.parametrize("seed", range(20))
def test_needless_written_conditions_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    grid = pd.DataFrame(product([*np.arange(-0.5, 4, 0.5), np.nan], repeat=2), columns=["x", "y"])
    tests = [f"{name} {sign} {bound}" for name in "xy" for sign in ("<", ">=", ">") for bound in range(4)]
    meeting = {test: grid.eval(test).to_numpy() for test in tests}
    rules, answers = (
        [rng.choice(tests, 3, replace=False).tolist() for _ in range(4)],
        rng.choice(["a", "b"], 4),
    )

    def answered(rules):
        return np.select([np.all([meeting[test] for test in rule], axis=0) for rule in rules], answers, "c")

    text = "".join(
        f"if {' and '.join(rule)} then {answer}\n" for rule, answer in zip(rules, answers, strict=True)
    )
    found = found_after_saving(text + "otherwise c")
    whole = {each.rule for each in found if each.code != "redundant-condition"}
    expected = {
        (at + 1, test[0])
        for at, rule in enumerate(rules)
        for test in rule
        if (
            answered([*rules[:at], [each for each in rule if each != test], *rules[at + 1 :]])
            == answered(rules)
        ).all()
    }
    assert {(each.rule, each.column) for each in found if each.column} == {
        each for each in expected if each[0] not in whole
    }


@pytest.mark.parametrize(
    ("text", "needless"),
    [
        ("if a < 18 or a < 21 then x; otherwise y", "a < 18"),
        ("if b > 0 and (a < 21 or a between 3 and 5 or a is missing) then x; otherwise y", "3 <= a <= 5"),
        ("CASE WHEN b > 0 OR a = 'u' OR a IN ('u', 'v') THEN 1 ELSE 0 END", "a = u"),
        ("if a < 18 or a between 10 and 21 then x; otherwise y", None),
        ("CASE WHEN a = 'u' OR a IS NULL OR a = '' THEN 1 ELSE 0 END", None),
        ("CASE WHEN COALESCE(a, 0) < 21 THEN 1 ELSE 0 END", None),
    ],
)
def test_an_alternative_that_the_others_cover_is_found(text, needless):
    found = found_after_saving(text)
    assert [(each.code, each.column) for each in found] == [("redundant-condition", "a")] * bool(needless)
    assert all(f"the alternative {needless}," in each.message for each in found)


def test_a_file_whose_written_conditions_disagree_with_its_rule_is_refused():
    document = json.loads(dumps(ruletree.from_rules("if x > 1 and x > 2 then a; otherwise b").fitted))
    document["rules"][0]["written"][1]["above"] = 3
    with pytest.raises(RuleTreeError, match="does not agree"):
        loads(json.dumps(document))


def scorecard(lines, schema=REGRESSION):
    rows = np.zeros((len(schema.columns), 1))
    trees = tuple(
        line_tree(schema, each, np.array(points, float), rows, np.ones(1)) for each, points in lines
    )
    outputs, link = schema.target.outputs, Link.IDENTITY if schema.target.is_regression else Link.SOFTMAX
    return ruletree.Model(
        Fitted(Ensemble(schema, trees, np.zeros(outputs), link, PointScale(1, (0,) * outputs)))
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_scorecards_breaks_of_monotonicity_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    conditions = [each for each in random_rule_list(seed, REGRESSION, rules=7).rule_conditions if each]
    model = scorecard([(each, [rng.choice([-2, -1, 1, 2])]) for each in conditions])
    for column, (direction, sign) in product(["age", "member"], [("up", 1), ("down", -1)]):
        at = REGRESSION.positions[column]
        lower = INPUTS[:, INPUTS[at] < np.nanmax(INPUTS[at])].copy()
        higher = lower.copy()
        higher[at] += 1
        found = model.check(monotone={column: direction})
        assert bool(found) == (sign * (model.fitted.predict(higher) - model.fitted.predict(lower)) < 0).any()
        for each in found[:1]:
            before, after = model.predict([each.example, each.neighbour])
            assert sign * (after - before) < 0 and f"gets {abs(after - before):.0f} point" in each.message


def test_a_scorecard_is_judged_by_its_total_and_its_positive_class():
    x, z = Column("x"), Column("z")
    schema = Schema((x, z), Target("y", ("bad", "good"), positive=0))
    above, other = Interval(x, 1), Interval(z, 0)
    model = scorecard([((above,), [0, 5]), ((above, other), [0, -5])], schema)
    assert model.check(monotone="x=down") == model.check(monotone="x=up", positive="good") == []
    (found,) = model.check(monotone="x=up")
    assert (found.rule, found.others, found.example, found.neighbour["x"]) == (1, (), {"x": 1, "z": 0}, 2)
    plain = model.check(pd.DataFrame({"x": [0, 2, 2], "z": [1, 1, 0]}), lang="zh")
    assert plain.hits[["hits", "unique_hits"]].to_numpy().tolist() == [[2, 1], [1, 0]]
    assert "未检查" in plain.to_text() and "Not checked" in model.check().to_text()


def test_an_ensemble_is_refused_with_what_can_be_done_instead():
    with pytest.raises(RuleTreeError, match=r"Nothing can be proved.*audit it"):
        ruletree.load(FIXTURES / "models" / "v1-ensemble.json").check()


def test_a_search_that_gives_up_claims_no_proof(monkeypatch):
    monkeypatch.setattr(first_match, "MOST_STEPS", 0)
    found = ruletree.from_rules("if a > 0 then x; if b > 0 then x; otherwise z").check()
    assert found == [] and found.unsettled
    assert "proved" not in found.to_text()
