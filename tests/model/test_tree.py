from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruletree.compiling import compilation
from ruletree.conditions import CategorySet, Interval
from ruletree.errors import RuleTreeError
from ruletree.model.builder import TreeBuilder
from tests.support.random_models import CLASSIFICATION, COLUMNS, every_input, random_rule_list, random_tree

INPUTS = every_input(CLASSIFICATION)
AGE, _, CITY, _ = COLUMNS


def matches(predictor):
    """(rules, rows): which rule's conditions hold on which input."""
    held = np.ones((len(predictor.rule_conditions), INPUTS.shape[1]), bool)
    for position, conditions in enumerate(predictor.rule_conditions):
        for condition in conditions:
            held[position] &= condition.holds(INPUTS[CLASSIFICATION.positions[condition.column]])
    return held


@pytest.mark.parametrize("mode", ["never", "always"])
@given(seed=st.integers(0, 10**6))
def test_every_input_meets_exactly_one_rule_and_is_routed_to_it(mode, seed):
    with compilation(mode):
        tree = random_tree(seed)
        held = matches(tree)
        assert (held.sum(axis=0) == 1).all()
        assert (tree.route(INPUTS) == held.argmax(axis=0)).all()


@given(st.integers(0, 10**6))
def test_the_first_matching_rule_of_a_list_decides(seed):
    rules = random_rule_list(seed)
    assert (rules.route(INPUTS) == matches(rules).argmax(axis=0)).all()


@pytest.mark.parametrize(
    ("branches", "fault"),
    [
        ([Interval(AGE, -inf, inf, True)], "one branch"),
        ([Interval(AGE, -inf, 1, True), Interval(AGE, 1, 2)], "do not cover"),
        ([Interval(AGE, -inf, 1), Interval(AGE, 1, inf)], "no branch takes missing values"),
        ([CategorySet(CITY, frozenset({0}), True), CategorySet(CITY, frozenset({1}))], "leads to no branch"),
    ],
)
def test_branches_that_do_not_partition_their_column_are_refused(branches, fault):
    builder = TreeBuilder(CLASSIFICATION)
    root = builder.add(None, None, [1, 0, 0])
    for condition in branches:
        builder.add(root, condition, [1, 0, 0])
    with pytest.raises(RuleTreeError, match=fault):
        builder.build()
