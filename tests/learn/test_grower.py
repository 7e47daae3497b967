"""The grower against independent references, and against itself along each of its paths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import ruletree
from ruletree.compiling import compilation
from ruletree.learn.train import train
from ruletree.model.trace import TraceRequest
from tests.learn.plain_c45 import PlainC45
from tests.learn.random_tables import assert_same_tree, inputs_of, random_table

seeds = st.integers(0, 10**6)
RECIPES = [
    (3, {"algorithm": "id3"}),
    (2, {"algorithm": "c45"}),
    (3, {"algorithm": "cart", "prune": "none"}),
    (2, {"algorithm": "cart", "prune": "none", "criterion": "entropy", "min_leaf": 3}),
    (3, {"algorithm": "cart", "prune": "none", "criterion": "chi2"}),
    (0, {"algorithm": "cart", "prune": "none"}),
    (3, {"algorithm": "c50"}),
    (3, {"algorithm": "public"}),
    (3, {"algorithm": "chaid", "bins": ["fine=-1,0,1", "coarse=2,4,6", "repeats=20,40,60"]}),
    (0, {"algorithm": "chaid", "bins": ["fine=-1,0,1", "coarse=2,4,6", "repeats=20,40,60"]}),
    (3, {"algorithm": "cart", "prune": "none", "criterion": "error", "min_gain": 0.02}),
]


def tree_of(table, trace=None, **options):
    inputs = inputs_of(table, **options)
    return train(inputs.dataset, inputs.options, None, trace).fitted.predictor


@pytest.mark.parametrize(("missing", "prune"), [(0.0, "error"), (0.15, "none"), (0.15, "error")])
@settings(max_examples=4)
@given(seed=seeds, weighted=st.booleans())
def test_c45_equals_the_plain_implementation(missing, prune, seed, weighted):
    table = random_table(seed, rows=130, missing=missing, weighted=weighted)
    options = {"algorithm": "c45", "prune": prune, "weight": "w" if weighted else None}
    plain = PlainC45(inputs_of(table, **options).dataset)
    root = plain.grow() if prune == "none" else plain.prune(plain.collapse(plain.grow()))
    expected = [leaf.counts for leaf in root.leaves() if leaf.counts.sum() > 0]
    tree = tree_of(table, **options)
    np.testing.assert_allclose(tree.rule_values * tree.weight[tree.leaves, None], expected, atol=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("criterion", "classes"), [("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 4), ("mse", 0)]
)
def test_cart_parts_the_rows_as_scikit_learn_does(criterion, classes, weighted):
    table = random_table(1, rows=6000, classes=classes)[["fine", "coarse", "repeats", "y"]]
    table["fine"] = table.fine.astype(np.float32).astype(float)
    x, weights = table.iloc[:, :-1], np.random.default_rng(0).uniform(1, 3, len(table)) if weighted else None
    peer = DecisionTreeClassifier(criterion=criterion) if classes else DecisionTreeRegressor()
    peer.set_params(max_depth=4).fit(x, table.y, weights)
    options = {"algorithm": "cart", "criterion": criterion, "prune": "none", "max_depth": 4}
    model = ruletree.fit(table.assign(w=weights if weighted else 1), "y", weight="w", **options)
    if classes:
        np.testing.assert_allclose(model.predict_proba(x), peer.predict_proba(x), atol=1e-9)
    else:
        np.testing.assert_allclose(model.predict(x), peer.predict(x), atol=1e-9)


@pytest.mark.parametrize(("classes", "options"), RECIPES)
@settings(max_examples=3)
@given(seed=seeds, missing=st.sampled_from([0.0, 0.1]))
def test_the_tree_is_the_same_compiled_interpreted_and_level_by_level(classes, options, seed, missing):
    table = random_table(seed, 170, classes, missing)
    with compilation("always"):
        compiled = tree_of(table, max_depth=6, **options)
    with compilation("never"):
        assert_same_tree(compiled, tree_of(table, max_depth=6, **options))
        assert_same_tree(compiled, tree_of(table, TraceRequest(nodes=10**6), max_depth=6, **options))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "chi2"])
@settings(max_examples=12)
@given(
    seed=seeds,
    classes=st.sampled_from([2, 3, 10, 14]),
    values=st.sampled_from([9, 300, 10**9]),
    signal=st.sampled_from([0, 1, 5]),
    lead=st.sampled_from([0, 4]),
)
def test_a_threshold_is_the_best_of_all_cuts(criterion, weighted, seed, classes, values, signal, lead):
    """The scans leap and skip, most of all in a nearly pure node, or once another column has set the bar."""
    rng, rows = np.random.default_rng(seed), 2500
    x = rng.integers(values, size=(rows, 3)) + 0.5
    logits = signal * x / values @ rng.normal(size=(3, classes)) + lead * np.eye(classes)[0]
    y = np.append(np.arange(classes), (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)[classes:])
    weights = rng.uniform(1, 3, rows) if weighted else np.ones(rows)
    counts = np.eye(classes)[y] * weights[:, None]

    def purity(sums):
        if criterion == "entropy":
            return xlogy(sums, sums / sums.sum(axis=-1, keepdims=True)).sum(axis=-1)
        return (sums**2 / (counts.sum(axis=0) if criterion == "chi2" else 1)).sum(axis=-1) / sums.sum(axis=-1)

    best = -np.inf
    for column in x.T:
        by_value = pd.DataFrame(counts).groupby(column).sum().to_numpy()
        sides = by_value.cumsum(axis=0)[:-1], by_value[::-1].cumsum(axis=0)[-2::-1]
        best = max(best, (purity(sides[0]) + purity(sides[1])).max())
    table = pd.DataFrame(x).add_prefix("x").assign(w=weights, y=[f"c{label:02}" for label in y])
    options = {"algorithm": "cart", "criterion": criterion, "prune": "none", "max_depth": 1, "weight": "w"}
    tree = tree_of(table, **options)
    assert purity(tree.value[1:] * tree.weight[1:, None]).sum() == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("missing", [0.0, 0.05])
@pytest.mark.parametrize(("classes", "options"), RECIPES)
def test_the_tree_is_the_same_on_any_number_of_threads(classes, options, missing, monkeypatch):
    monkeypatch.setattr("ruletree.learn.memory.search._CELLS_WORTH_SHARING", 0)
    table = random_table(3, 25_000, classes, missing)
    assert_same_tree(
        tree_of(table, jobs=1, max_depth=12, **options), tree_of(table, jobs=3, max_depth=12, **options)
    )


@pytest.mark.parametrize(("classes", "options"), RECIPES)
@settings(max_examples=4)
@given(seed=seeds, missing=st.sampled_from([0.0, 0.1]))
def test_a_weight_is_worth_that_many_rows(classes, options, seed, missing):
    table = random_table(seed, 400, classes, missing, weighted=True)
    repeated = table.loc[table.index.repeat(table.w)].drop(columns="w")
    by_weight, by_rows = tree_of(table, weight="w", **options), tree_of(repeated, **options)
    np.testing.assert_array_equal(by_weight.upper, by_rows.upper)
    np.testing.assert_allclose(by_weight.value, by_rows.value, atol=1e-9)


@settings(max_examples=40)
@given(seed=seeds, classes=st.integers(2, 4), levels=st.integers(2, 8))
def test_cart_finds_the_best_of_all_subsets(seed, classes, levels):
    counts = np.random.default_rng(seed).integers(1, 9, (levels, classes))
    cells = [(f"v{level}", f"c{label}", count) for (level, label), count in np.ndenumerate(counts)]
    table = pd.DataFrame(cells * 2, columns=["x", "y", "w"])
    tree = tree_of(table, target="y", weight="w", algorithm="cart", prune="none", max_depth=1)

    def purity(sides):
        return sum((side**2).sum() / side.sum() for side in sides)

    subsets = [(number >> np.arange(levels)) % 2 == 1 for number in range(1, 2 ** (levels - 1))]
    best = max(purity([counts[inside].sum(axis=0), counts[~inside].sum(axis=0)]) for inside in subsets)
    assert purity(tree.value[1:] * tree.weight[1:, None] / 2) == pytest.approx(best)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
@pytest.mark.parametrize(
    "pair",
    [
        (1.0, np.nextafter(1.0, 2)),
        (-np.inf, np.inf),
        (5.0, np.inf),
        (-np.inf, 0.0),
        (1e-300, 3e-300),
        (0.0, 5e-324),
        (-1.7e308, 1.7e308),
    ],
)
def test_any_two_values_can_be_told_apart(algorithm, pair):
    table = pd.DataFrame({"x": pair * 20, "y": ["low", "high"] * 20})
    model = ruletree.fit(table, algorithm=algorithm)
    assert np.isfinite(model.rules[0].conditions[0].high)
    assert model.predict(table).tolist() == table.y.tolist()


def test_values_that_differ_only_in_their_last_bits_are_sorted():
    steps = np.random.default_rng(0).permutation(3000)
    table = pd.DataFrame({"x": 1 + steps * 2.0**-52, "y": np.where(steps > 1234, "high", "low")})
    assert [rule.covered for rule in ruletree.fit(table, algorithm="id3").rules] == [1235, 1765]


def test_a_huge_offset_does_not_drown_a_regression():
    table = pd.DataFrame({"x": np.arange(40) + 0.5, "y": 1e12 + np.repeat([0.25, 0.5], 20)})
    assert [rule.prediction for rule in ruletree.fit(table).rules] == [1e12 + 0.25, 1e12 + 0.5]


@pytest.mark.parametrize(
    ("pair", "threshold"),
    [((30, 40), 35), ((1, 2), 1.5), ((0.36, 0.403), 0.38), ((-3, 4), 0), ((2e-30, 4e-30), 3e-30)],
)
def test_a_threshold_is_the_shortest_decimal_near_the_midpoint(pair, threshold):
    model = ruletree.fit(pd.DataFrame({"x": pair * 5, "y": ["a", "b"] * 5}), algorithm="id3")
    assert model.rules[0].conditions[0].high == threshold


@pytest.mark.parametrize(("classes", "options"), [RECIPES[1], RECIPES[2], RECIPES[5]])
@settings(max_examples=4)
@given(seed=seeds)
def test_the_roots_missing_values_take_the_branch_where_they_lose_least(classes, options, seed):
    table = random_table(seed, 300, classes, missing=0.2)
    dataset, tree = inputs_of(table).dataset, tree_of(table, max_depth=4, **options)
    incomplete = dataset.take(np.flatnonzero(np.isnan(dataset.values[tree.column[0]])))

    def loss(child):
        missing_child = tree.missing_child.copy()
        missing_child[0] = child
        leaves = replace(tree, missing_child=missing_child).route(incomplete.values)
        if classes:
            return (tree.rule_labels[leaves] != incomplete.target).sum()
        return ((tree.rule_values[leaves, 0] - incomplete.target) ** 2).sum()

    assert tree.missing_child[0] == min(
        tree.children(0), key=lambda child: (loss(child), -tree.weight[child])
    )


def test_cost_complexity_meets_the_subtrees_that_scikit_learn_does():
    table = random_table(5, 500, classes=0)[["fine", "y"]].astype(np.float32).astype(float)
    path = DecisionTreeRegressor(max_depth=6).cost_complexity_pruning_path(table[["fine"]], table.y)
    inputs = inputs_of(table, max_depth=6)
    ours = pd.DataFrame(
        train(inputs.dataset, inputs.options, None, TraceRequest(0)).trace.pruning.details["table"]
    )
    np.testing.assert_allclose(ours.alpha, path.ccp_alphas, atol=1e-12)
    np.testing.assert_allclose(ours.loss, path.impurities, atol=1e-12)
