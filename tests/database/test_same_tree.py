"""The tree learned in an engine is the one learned in memory."""

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.database import local_copy
from ruletree.learn import resolve_options
from ruletree.learn.train import train
from ruletree.model.trace import TraceRequest
from ruletree.options import SINGLE_TREES, Options
from ruletree.sql.connection import connect
from tests.support.databases import LEARNING_ENGINES, assert_same_model, loans, stored
from tests.support.engines import on_engines
from tests.support.tables import learned

SOME_NODES = 0.1  # megabytes: about 400 rows


def assert_same_in_duckdb(path, frame, fetch_mb=0, **options):
    expected = ruletree.fit(frame, **options)
    assert_same_model(ruletree.fit(path, db="duckdb://", fetch_mb=fetch_mb, **options), expected)
    return expected


@on_engines(*LEARNING_ENGINES)
@pytest.mark.parametrize(
    ("classes", "options"), [(2, {"max_depth": 5}), (0, {"max_depth": 3, "prune": "none", "weight": "noise"})]
)
def test_each_engine_with_no_fetching_and_with_the_default(url, in_ranges, classes, options):
    frame = loans(classes=classes)
    expected = ruletree.fit(frame, **options)
    assert len(expected.rules) >= 8 and frame.debt.nunique() > 2000
    with stored(url, frame) as name:
        for budget in ({"fetch_mb": 0}, {}):
            assert_same_model(ruletree.fit(name, db=url, **budget, **options), expected)


@on_engines("duckdb", "postgres")
def test_a_full_tree_whose_small_nodes_are_fetched(url, as_if_large):
    frame = loans(classes=3)
    with stored(url, frame) as name:
        assert_same_model(ruletree.fit(name, db=url, fetch_mb=SOME_NODES), ruletree.fit(frame))


@pytest.mark.parametrize(("classes", "options"), [(0, {"prune": "none"}), (3, {})])
@pytest.mark.parametrize("fetch_mb", [0, SOME_NODES])
def test_the_guards_of_a_large_table_with_missing_values(
    parquet, in_ranges, monkeypatch, classes, options, fetch_mb
):
    monkeypatch.setattr(resolve_options, "_ROWS_TO_GUARD_SPREADING", 0)
    frame = loans(2000, classes=classes)
    assert (
        len(assert_same_in_duckdb(parquet(frame), frame, fetch_mb, max_depth=5, min_leaf=15, **options).rules)
        > 4
    )


@on_engines("spark")
def test_a_spark_dataframe_whose_small_nodes_are_fetched(url, monkeypatch):
    monkeypatch.setattr(local_copy, "has_room", lambda cells: False)  # so it is counted as on a cluster
    frame, options = loans(1500)[["income", "debt", "home", "risk"]], {"algorithm": "id3"}
    with stored(url, frame) as name, connect(url) as spark:
        before = spark.native.catalog.listTables()
        model = ruletree.fit(spark.native.table(name), fetch_mb=0.12, min_leaf=20, **options)
        assert spark.native.catalog.listTables() == before
    assert_same_model(model, ruletree.fit(frame, min_leaf=20, **options))


@pytest.mark.parametrize("algorithm", SINGLE_TREES)
@pytest.mark.parametrize("fetch_mb", [0, SOME_NODES])
def test_every_algorithm(parquet, in_ranges, algorithm, fetch_mb):
    frame, unfolded = loans(2000, seed=1, classes=3), {"prune": "none"} if algorithm == "cart" else {}
    expected = assert_same_in_duckdb(
        parquet(frame), frame, fetch_mb, algorithm=algorithm, min_leaf=15, **unfolded
    )
    assert len(expected.rules) > 4


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (0, {"algorithm": "chaid"}),
        (0, {"prune": "none", "max_depth": 4, "simplify": "exact"}),
        (2, {"simplify": "exact", "weight": "noise", "max_depth": 4}),
        (3, {"simplify": "unordered", "max_depth": 3}),
        (2, {"class_weight": "balanced", "costs": "grade 0:grade 1=3", "max_depth": 3}),
        (3, {"class_weight": {"grade 0": 0, "grade 2": 0.2}, "max_depth": 3}),
        (2, {"bins": 6, "max_depth": 3}),
        (2, {"bins": "age=30,50", "algorithm": "cart", "prune": "none", "max_depth": 4}),
        (3, {"textbook": True, "max_depth": 2}),
        (3, {"criterion": "chi2", "algorithm": "id3", "max_depth": 3}),
        (2, {"criterion": "entropy", "max_depth": 3, "categorical": "age", "priority": "home"}),
        (12, {"algorithm": "cart", "prune": "none", "max_depth": 3}),
    ],
)
def test_options(parquet, in_ranges, classes, options):
    frame = loans(2000, seed=2, classes=classes)
    assert len(assert_same_in_duckdb(parquet(frame), frame, **options).rules) > 2


def test_exact_simplification_reports_what_it_does_in_memory(parquet):
    for frame in (loans(800), loans(800, classes=0)):
        options = {"simplify": "exact", "max_depth": 3, "prune": "none"}
        found = ruletree.fit(parquet(frame), db="duckdb://", fetch_mb=0, **options).fitted.metadata
        assert found.simplified == pytest.approx(ruletree.fit(frame, **options).fitted.metadata.simplified)


@pytest.mark.parametrize(("classes", "prune"), [(2, "post"), (2, "pre"), (0, "cost-complexity")])
def test_pruning_on_a_validation_table(parquet, as_if_large, classes, prune):
    frame, held = loans(1000, classes=classes), loans(700, seed=5, classes=classes)
    options = {"algorithm": "cart", "prune": prune, "max_depth": 5}
    expected = ruletree.fit(frame, validation=held, **options)
    assert 2 < len(expected.rules) < 32
    for validation, fetch_mb in ((parquet(held, "held"), 0), (parquet(held, "held"), 0.1), (held, 0)):
        found = ruletree.fit(
            parquet(frame), db="duckdb://", fetch_mb=fetch_mb, validation=validation, **options
        )
        assert_same_model(found, expected)


def awkward_table(rng, classes):
    """Ties, heavy tails, infinities, a value that half the rows share, and little to learn."""
    rows = int(rng.integers(150, 500))
    frame = pd.DataFrame(
        {
            "a": rng.standard_cauchy(rows).round(int(rng.integers(1, 4))),
            "b": np.where(rng.random(rows) < 0.5, 0.0, rng.lognormal(0, 4, rows)),
            "c": rng.choice([-np.inf, np.inf, *(1e9 + rng.random(200))], rows),
            "d": rng.choice(list("pqrs"), rows),
        }
    )
    signal = (
        (frame.a > 0) * 1.0 + (frame.b > 1) + (frame.d == "p") + np.isinf(frame.c) * 2 + (frame.c > 1e9 + 0.5)
    )
    frame["copy"] = -frame.a
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0.1, 0.3]))
    noisy = signal + rng.normal(0, rng.choice([0.01, 0.7]), rows)
    return frame.assign(y=noisy.round().astype(int) % classes if classes else noisy.round(1) + 0.05)


@pytest.mark.parametrize("seed", range(16))
def test_awkward_tables(parquet, as_if_large, seed):
    rng = np.random.default_rng(seed)
    classes, options = [(2, {}), (3, {"algorithm": "c50"}), (0, {"prune": "none", "max_depth": 4}), (3, {})][
        seed % 4
    ]
    frame = awkward_table(rng, classes)
    assert_same_in_duckdb(parquet(frame), frame, 0.02 * (seed % 3 > 0), min_leaf=4, **options)


@pytest.mark.parametrize("fetch_mb", [0, 0.025])
def test_subtrees_are_raised_as_in_memory(parquet, as_if_large, fetch_mb):
    rng = np.random.default_rng(28)
    frame = pd.DataFrame(rng.choice(["u", "v"], (400, 6)), columns=list("abcdef"))
    frame["y"] = ((frame.a == "u") & (frame.b == frame.c)) ^ (rng.random(400) < 0.2)
    frame.iloc[:, :6] = frame.iloc[:, :6].mask(rng.random((400, 6)) < 0.1)
    steps = train(learned(frame)[0], Options(), trace=TraceRequest(0)).trace.pruning.steps
    assert sum(step.action == "raise" for step in steps) >= 2
    assert_same_in_duckdb(parquet(frame), frame, fetch_mb)


def test_a_chain_deeper_than_an_engine_nests(parquet):
    frame = pd.DataFrame({"x": np.arange(130) + 0.5, "y": ["a", "b"] * 65})
    assert (
        assert_same_in_duckdb(parquet(frame), frame, algorithm="cart", prune="none").fitted.ruled.depth.max()
        > 100
    )
