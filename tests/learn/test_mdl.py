"""MDL pruning, and PUBLIC's pruning during growth."""

from math import log2, pi

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ruletree
from ruletree.model.trace import Stop
from tests.learn.random_tables import assert_same_tree, from_counts, random_table, traced
from tests.support.command import run
from tests.support.paths import EXAMPLES

GROW_THEN_PRUNE = {"algorithm": "cart", "criterion": "entropy", "prune": "mdl"}


def tree_of(table, **options):
    return ruletree.fit(table, "y", **options).fitted.predictor


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    rows=st.sampled_from([30, 150, 600]),
    classes=st.sampled_from([2, 3, 5, 12]),
    missing=st.sampled_from([0.0, 0.1]),
    weighted=st.booleans(),
)
def test_public_equals_growing_and_then_pruning(seed, rows, classes, missing, weighted):
    table, weight = random_table(seed, rows, classes, missing, weighted), "w" if weighted else None
    assert_same_tree(
        tree_of(table, algorithm="public", weight=weight), tree_of(table, weight=weight, **GROW_THEN_PRUNE)
    )


def test_they_are_equal_where_small_nodes_are_grown_whole():
    table = random_table(0, 8000, 3, missing=0.02)
    assert_same_tree(tree_of(table, algorithm="public"), tree_of(table, **GROW_THEN_PRUNE))


def test_public_grows_fewer_nodes_and_says_so():
    table = random_table(0, 300)
    early, late = traced(table, algorithm="public"), traced(table, **GROW_THEN_PRUNE)
    assert early.pruning.details["grown"] == len(early.grown) < len(late.grown) / 2
    assert early.pruning.details["unsplit"] == sum(node.stop is Stop.BOUND for node in early.nodes) > 0
    assert "saved" in run("fit", EXAMPLES / "tennis.csv", "--algorithm", "public").err


def test_the_bits_are_those_of_the_paper():
    (step,) = traced(from_counts([[12, 0], [0, 2], [0, 2]]), **GROW_THEN_PRUNE).pruning.steps

    def shares(rows):
        return log2(rows / 2) / 2 + log2(pi)

    assert step.quantities["as_leaf"] == pytest.approx(1 + 12 * log2(16 / 12) + 4 * log2(4) + shares(16))
    assert step.quantities["as_subtree"] == pytest.approx(1 + log2(2**3 - 2) + 2 + shares(12) + shares(4))


@pytest.mark.parametrize(("minority", "rules"), [(3, 1), (4, 2)])
def test_sliq_keeps_a_threshold_that_fixes_more_than_three_errors(minority, rules):
    # A leaf costs 1 and its errors; the test and its three nodes cost 4.
    table = from_counts([[20, 0], [0, minority]], [1.5, 2.5])
    assert len(ruletree.fit(table, algorithm="sliq").rules) == rules


def test_sliqs_second_pass_cuts_one_child():
    # The lower test fixes four errors. It adds 3 in the first pass, and costs 1 + 3·log2(3) in the second.
    table = from_counts([[0, 30], [60, 0], [0, 4]], [1.5, 2.5, 3.5])
    trace = traced(table, algorithm="sliq")
    assert [step.action for step in trace.pruning.steps] == ["keep", "keep", "prune"]
    assert len(trace.final.leaves) == 2


@pytest.mark.parametrize("algorithm", ["sliq", "sprint"])
def test_sliq_and_sprint_grow_carts_tree(algorithm):
    table = random_table(1, 300, missing=0.05)
    assert_same_tree(*(tree_of(table, algorithm=name, prune="none") for name in (algorithm, "cart")))


@pytest.mark.parametrize("prune", ["pre", "post", "error", "cost-complexity", "mdl"])
@pytest.mark.parametrize("algorithm", ["id3", "c45", "c50", "cart", "chaid", "sliq", "public"])
def test_any_tree_takes_any_pruning(algorithm, prune):
    table, fresh = random_table(2, 500, 2, missing=0.05), random_table(3, 500, 2)
    loose = {"algorithm": algorithm, **({"significance": 0.9} if algorithm == "chaid" else {})}
    pruned, full = (ruletree.fit(table, prune=each, **loose) for each in (prune, "none"))
    assert 1 < len(pruned.rules) < len(full.rules)
    assert np.mean(pruned.predict(fresh) == fresh.y) > 0.7
