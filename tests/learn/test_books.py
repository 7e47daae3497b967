"""The courses' trees and figures."""

import json

import pytest

import ruletree
from ruletree.data.io.read import read_table
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.train import train
from ruletree.model.trace import TraceRequest
from ruletree.options import Options
from tests.support.paths import EXAMPLES, FIXTURES

BOOKS = json.loads((FIXTURES / "textbook.json").read_text(encoding="utf-8"))
ZHOU = {"algorithm": "id3", "textbook": True, "priority": BOOKS["pruning"]["priority"]}
VALIDATION = EXAMPLES / "watermelon_2.0_validation.csv"
METHODS = {
    "gain": {"algorithm": "id3", "textbook": True},
    "gain, priority": ZHOU,
    "gain, priority, pre-pruned": {**ZHOU, "prune": "pre", "validation": VALIDATION},
    "gain, priority, post-pruned": {**ZHOU, "prune": "post", "validation": VALIDATION},
    "C4.5 release 8": {"algorithm": "c45"},
    "textbook C4.5": {"algorithm": "c45", "textbook": True},
}


def traced(table, **options):
    inputs = learning_inputs(read_table(EXAMPLES / f"{table}.csv"), Options(**options))
    return train(inputs.dataset, inputs.options, inputs.validation, TraceRequest()).trace


def path_of(tree, node):
    return tuple(str(test).removesuffix(" or missing") for test in tree.path(node))


def root_candidates(trace):
    return {trace.grown.schema.columns[each.column].name: each for each in trace.nodes[0].candidates}


@pytest.mark.parametrize("book", BOOKS["trees"], ids=lambda book: book["figure"] or book["method"])
def test_the_tree_is_the_books(book):
    tree = ruletree.fit(EXAMPLES / f"{book['table']}.csv", **METHODS[book["method"]]).fitted.predictor
    ours = {
        (path_of(tree, leaf), tree.schema.target.classes[tree.label[leaf]], round(tree.weight[leaf], 6))
        for leaf in tree.leaves
    }
    assert ours == {(tuple(path), label, weight) for path, label, weight in book["rules"]}


@pytest.mark.parametrize("table", BOOKS["tables"])
def test_the_roots_figures_are_the_books(table):
    by_ratio = root_candidates(traced(table, algorithm="c45", textbook=True))
    by_gini = root_candidates(traced(table, algorithm="cart", textbook=True))
    for name, book in BOOKS["tables"][table]["attributes"].items():
        ours = by_ratio[name]
        figures = (ours.gain, ours.split_info, ours.score, ours.threshold)
        assert figures == pytest.approx(
            (book["gain"], book["split_info"], book["gain_ratio"], book.get("threshold")), abs=1e-6
        )
        sums = by_gini[name].branch_sums
        gini_index = 1 - ((sums**2).sum(axis=1) / sums.sum(axis=1)).sum() / sums.sum()
        assert gini_index == pytest.approx(book["binary_gini"], abs=1e-6)


@pytest.mark.parametrize("method", ["pre", "post"])
def test_pruning_on_validation_rows_takes_zhous_steps(method):
    trace = traced("watermelon_2.0_train", **ZHOU, prune=method, validation=VALIDATION)
    steps = [
        {
            "node": list(path_of(trace.grown, step.node)),
            "before": 7 - step.quantities["before"],
            "after": 7 - step.quantities["after"],
            "applied": step.action == {"pre": "keep", "post": "prune"}[method],
        }
        for step in trace.pruning.steps
    ]
    assert steps == BOOKS["pruning"][f"{method}_steps"]


def test_the_first_regression_split_is_lis():
    book = BOOKS["regression"]
    left, right = ruletree.fit(EXAMPLES / "regression.csv", textbook=True, max_depth=1).rules
    assert left.conditions[0].high == book["threshold"]
    assert (left.prediction, right.prediction) == pytest.approx((book["left_mean"], book["right_mean"]))
