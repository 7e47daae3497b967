"""What the engine is asked, and how little comes back."""

import itertools

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.compiling import compilation
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.database.training import streamed_counts
from ruletree.database.training.gain_bounds import gain_bounds
from ruletree.database.training.streamed_counts import WalkPlan, walk_rows
from ruletree.database.tree_paths import spread_shares
from ruletree.learn.inputs import learning_inputs, train_from
from ruletree.learn.splitting.criteria import ENTROPY, GINI, MSE
from ruletree.options import Options
from tests.support.databases import LEARNING_ENGINES, assert_same_model, loans, stored
from tests.support.engines import on_engines
from tests.support.tables import learned


def impurity(criterion, targets):
    """Times the rows, from the textbook's definitions."""
    if not len(targets) or criterion == MSE:
        return len(targets) and len(targets) * np.var(targets)
    shares = np.unique(targets, return_counts=True)[1] / len(targets)
    return len(targets) * (1 - shares @ shares if criterion == GINI else -shares @ np.log2(shares))


@pytest.mark.parametrize(("criterion", "classes"), [(GINI, 2), (ENTROPY, 3), (ENTROPY, 30), (MSE, 0)])
def test_no_way_of_cutting_a_range_beats_its_bound(criterion, classes):
    rng = np.random.default_rng(classes)
    targets = rng.integers(0, classes, (3, 10)) if classes else rng.normal([[0], [1], [2]], 1, (3, 10))
    lines = [
        np.bincount(each, minlength=classes) if classes else [10, each.sum(), each @ each] for each in targets
    ]
    bounds, whole = (
        gain_bounds(criterion, np.array(lines, float), np.ones(3, bool)),
        impurity(criterion, targets.ravel()),
    )
    for line, inside in enumerate(targets):
        best = max(
            whole
            - impurity(criterion, np.append(targets[:line], inside[goes_left]))
            - impurity(criterion, np.append(targets[line + 1 :], inside[~goes_left]))
            for goes_left in map(np.array, itertools.product([False, True], repeat=10))
        )
        assert best <= bounds[line] + 1e-9


@pytest.mark.parametrize("criterion", [GINI, ENTROPY])
def test_a_bound_is_close_where_a_range_is_small_beside_its_sides(criterion):
    lines = np.array([[6000, 3000, 1000], [4, 3, 3], [2000, 3000, 5000]])
    before, inside, after = (np.repeat(range(3), line) for line in lines)
    gains = [
        impurity(criterion, np.concatenate([before, inside, after]))
        - impurity(criterion, np.append(before, inside[np.isin(inside, left)]))
        - impurity(criterion, np.append(after, inside[~np.isin(inside, left)]))
        for left in ([], [0], [1], [2], [0, 1], [0, 2], [1, 2], [0, 1, 2])
    ]
    bound = gain_bounds(criterion, lines.astype(float), np.ones(3, bool))[1]
    assert 0 <= bound - max(gains) < (max(gains) - min(gains)) / 100


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_two_passes_a_level_bring_back_a_fraction_of_the_values(parquet, algorithm):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(100_000, 6)), columns=list("abcdef"))
    frame["y"] = frame.a + frame.b + frame.c + rng.normal(0, 0.5, len(frame)) > 0
    chosen = {"algorithm": algorithm, "max_depth": 3, "prune": "none"}
    options = Options(db="duckdb://", **chosen)
    with open_table(parquet(frame), options, ReadOptions(), DatabaseOptions(fetch_mb=0)) as table:
        rows, engine = learning_inputs(table, options).rows, table.engine
        engine.queries = engine.numbers_returned = 0
        fitted = train_from(rows, options).fitted
    assert_same_model(ruletree.Model(fitted), ruletree.fit(frame, **chosen))
    beside_levels = 3 + 3 * (algorithm == "c45")  # rows, root and figures; and a threshold's value per column
    assert engine.queries <= 2 * 3 + beside_levels
    every_value_at_every_level = 3 * 600_000 * 4
    assert engine.numbers_returned < every_value_at_every_level / 5


def test_late_levels_read_only_the_rows_that_are_left(parquet, capsys):
    frame = pd.DataFrame({"x": np.arange(2000.0) / 7})
    frame["y"] = (frame.index >= 1500) & (frame.index // 50 % 2 == 0)
    options = {"algorithm": "cart", "prune": "none"}
    found = ruletree.fit(parquet(frame), db="duckdb://", fetch_mb=0, show_sql=True, **options)
    assert_same_model(found, ruletree.fit(frame, **options))
    counting = [each for each in capsys.readouterr().err.split(";\n\n") if "GROUPING SETS" in each]
    assert len(counting) > 8 and not any("table.parquet" in each for each in counting[-8:])


def test_a_walk_whose_stack_has_no_room_for_blocks_counts_the_same(monkeypatch):
    frame = loans(300, missing=0.3)
    dataset, tree = learned(frame)[0], ruletree.fit(frame, prune="none", guards=False).fitted.ruled
    part = np.vstack([dataset.values[list(tree.used_columns)], dataset.target])
    monkeypatch.setattr(streamed_counts, "_ROOM_FOR_BLOCKS", 300)
    with compilation("never"):
        sums = walk_rows([part], tree, WalkPlan.plain(spread_shares(tree)), np.arange(len(tree)))
    np.testing.assert_allclose(sums[tree.leaves, 1:].sum(axis=1), tree.weight[tree.leaves])


@on_engines(*LEARNING_ENGINES)
def test_equal_rows_are_dealt_into_different_folds(url):
    frame = pd.DataFrame({"x": ["a", "b"] * 1000, "y": ["p", "q"] * 1000})
    with stored(url, frame) as name:
        for data in (name, f"SELECT * FROM {name}"):
            with open_table(data, Options(db=url), ReadOptions(), DatabaseOptions(fetch_mb=0)) as table:
                kept, held = table.training_set(Options())[0].rows.apart(0.0, 0.25, seed=0)
                assert 400 < held.count() == 2000 - kept.count() < 600


def test_folds_by_hash_are_announced_and_prune_about_as_well(parquet, caplog):
    frame, fresh = loans(2000), loans(3000, seed=9)
    with caplog.at_level("INFO", "ruletree"):
        first, again = (
            ruletree.fit(parquet(frame), db="duckdb://", fetch_mb=0.4, algorithm="cart") for _ in range(2)
        )
    assert "may differ" in caplog.text
    assert_same_model(first, again)
    in_memory = ruletree.fit(frame, algorithm="cart")
    assert len(first.rules) < 60
    assert (first.predict(fresh) == fresh.risk).mean() > (
        in_memory.predict(fresh) == fresh.risk
    ).mean() - 0.03


@on_engines(*LEARNING_ENGINES)
def test_a_result_too_large_to_hold_streams_in_order(url):
    frame = pd.DataFrame({"x": [2.5, None, -np.inf, 0.1], "n": [3, 1, 2, 0]})
    with (
        stored(url, frame) as name,
        open_table(name, Options(db=url), ReadOptions(), DatabaseOptions()) as table,
    ):
        found = np.hstack(list(table.engine.stream(f"SELECT x, n FROM {name} ORDER BY n")))
    np.testing.assert_array_equal(found, [[0.1, np.nan, -np.inf, 2.5], [0, 1, 2, 3]])
