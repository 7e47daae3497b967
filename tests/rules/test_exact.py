from dataclasses import replace
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruletree import RuleTreeError
from ruletree.conditions import Interval
from ruletree.data.dataset import Dataset
from ruletree.model.builder import TreeBuilder
from ruletree.model.fitted import Fitted
from ruletree.model.serialization.model_file import dumps, loads
from ruletree.options import Options
from ruletree.rules.exact import simplify as exact
from ruletree.rules.exact.steps import exact_steps
from ruletree.rules.simplify import simplify
from ruletree.schema import Column, Schema, Target
from tests.rules.inputs import INPUTS, meets, mitchells_tree, models, schemas, seeds, trees
from tests.support.random_models import CLASSIFICATION, random_ensemble, random_rule_list, random_tree


def simplified(predictor, level="exact", dataset=None):
    return simplify(Fitted(predictor), dataset, Options(simplify=level))


def first_match(rule_list):
    return np.argmax([meets(conditions) for conditions in rule_list.rule_conditions], axis=0)


@given(models, st.sampled_from(["exact", "unordered"]))
def test_no_possible_input_changes_its_answer(predictor, level):
    result = loads(dumps(simplified(predictor, level)), "model.json")
    assert (result.predict(INPUTS) == Fitted(predictor).predict(INPUTS)).all()
    assert result.rules[-1].conditions == ()


@given(models)
def test_the_list_is_never_longer_and_has_no_needless_condition(predictor):
    result = simplified(predictor).predictor
    assert result.size.conditions <= predictor.size.conditions
    answers = Fitted(predictor).predict(INPUTS)
    rules = result.rule_conditions
    for position, conditions in enumerate(rules):
        for dropped in conditions:
            shorter = tuple(each for each in conditions if each is not dropped)
            changed = replace(result, rule_conditions=(*rules[:position], shorter, *rules[position + 1 :]))
            assert (Fitted(changed).predict(INPUTS) != answers).any()


@given(trees)
def test_a_tree_ordered_in_batches_keeps_its_answers(tree):
    with pytest.MonkeyPatch.context() as patch:
        for name, size in (("_MOST_AT_ONCE", 0), ("_BATCH", 3)):
            patch.setattr(exact, name, size)
        result = simplified(tree)
    assert (result.predict(INPUTS) == Fitted(tree).predict(INPUTS)).all()
    assert result.rules[-1].conditions == ()


@given(models)
def test_each_unordered_rule_is_true_on_its_own(predictor):
    result, answers = simplified(predictor, "unordered"), Fitted(predictor).predict(INPUTS)
    classes = predictor.schema.target.classes
    for rule in result.rules[:-1]:
        expected = classes.index(rule.prediction) if classes else rule.prediction
        assert set(answers[meets(rule.conditions)]) == {expected}


@given(st.builds(random_rule_list, seeds, schemas, st.integers(1, 12)))
def test_a_list_routes_each_input_to_its_first_match(rule_list):
    assert (rule_list.route(INPUTS) == first_match(rule_list)).all()


@given(st.builds(random_tree, seeds), st.booleans())
def test_the_most_probable_class_is_still_the_prediction(tree, with_data):
    dataset = Dataset(CLASSIFICATION, INPUTS[:, ::9].copy(), np.zeros(INPUTS[0, ::9].size, np.int32))
    result = simplified(tree, dataset=dataset if with_data else None)
    assert (result.outputs(INPUTS).argmax(axis=1) == result.predict(INPUTS)).all()
    assert result.outputs(INPUTS).sum(axis=1) == pytest.approx(1)
    assert (result.rule_stats is not None) == with_data


@given(trees)
def test_conditions_are_counted_once_per_column_and_path(tree):
    paths = [{each.column for each in tree.path(leaf)} for leaf in tree.leaves]
    assert tree.size.conditions == sum(map(len, paths))


def test_the_tennis_tree_needs_two_rules_and_a_default():
    result = simplified(mitchells_tree())
    assert sorted(map(str, result.rules)) == [
        "if Outlook = Rain and Wind = Strong then No",
        "if Outlook = Sunny and Humidity = High then No",
        "otherwise Yes",
    ]
    summary = result.metadata.simplified
    assert [summary[key] for key in ("rules_before", "conditions_before", "rules", "conditions")] == [
        5,
        9,
        3,
        4,
    ]


def test_steps_name_the_merge_the_drop_the_cover_and_the_default():
    x, y = Column("x", fill=0.0), Column("y", fill=0.0)
    builder = TreeBuilder(Schema((x, y), Target("t", ("a", "b"))))
    root = builder.add(None, None, [1, 0])
    left, right = (builder.add(root, Interval(x, *span), [1, 0]) for span in ((-inf, 5), (5, inf)))
    for span, value in (((-inf, 1), [1, 0]), ((1, inf), [0, 1])):
        builder.add(left, Interval(y, *span), value)
    low = builder.add(right, Interval(y, -inf, 1), [1, 0])
    builder.add(right, Interval(y, 1, inf), [0, 1])
    for span in ((-inf, 8), (8, inf)):
        builder.add(low, Interval(x, *span), [1, 0])
    tree = builder.build()
    steps = exact_steps(tree, simplified(tree).predictor)
    assert [(step.kind, step.sources) for step in steps] == [
        ("merge", (3,)),
        ("merge", (4,)),
        ("drop", (2,)),
        ("cover", (5,)),
        ("default", (1, 3, 4)),
    ]
    assert list(map(str, steps[0].after)) == ["5 < x <= 8", "y <= 1"]
    assert list(map(str, steps[2].dropped)) == ["x <= 5"]


@given(trees)
def test_steps_account_for_every_leaf_that_an_input_can_reach(tree):
    steps = exact_steps(tree, simplified(tree).predictor)
    named = {source for step in steps if step.kind != "merge" for source in step.sources}
    assert named == set(tree.route(INPUTS) + 1)


def test_what_cannot_be_exact_is_pointed_to_compact():
    with pytest.raises(RuleTreeError, match="compact"):
        simplified(random_ensemble(0))
    with pytest.raises(RuleTreeError, match=r"max_rules applies only to .* 'compact'"):
        simplify(Fitted(random_tree(0)), None, Options(simplify="exact", max_rules=3))
