"""With many classes a node, and a model's file, keep only those that are present."""

import json

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.data.encode import encode
from ruletree.data.io.read import read_table

CLASSES, ROWS = 120, 5000


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(ROWS, 3))).add_prefix("x").assign(kind=rng.choice(list("abcde"), ROWS))
    place = (x.x0.rank(pct=True) * CLASSES).astype(int) + rng.integers(6, size=ROWS)
    return x.assign(w=rng.integers(1, 4, ROWS), y=[f"k{each % CLASSES:03}" for each in place])


@pytest.mark.parametrize("options", [{"algorithm": "c45"}, {"algorithm": "cart"}, {"algorithm": "sliq"}])
def test_a_rule_gives_the_shares_of_the_rows_that_it_covers(table, options):
    model = ruletree.fit(table, weight="w", **options)
    rule_of_row = model.fitted.predictor.route(table_values(model, table))
    expected = pd.crosstab(rule_of_row, table.y, table.w, aggfunc="sum", normalize="index")
    np.testing.assert_allclose([model.rules[at].distribution for at in expected.index], expected)
    np.testing.assert_allclose(model.predict_proba(table), expected.loc[rule_of_row])


def table_values(model, table):
    return encode(read_table(table), model.fitted.schema)


def test_a_forest_averages_its_trees(table):
    model = ruletree.fit(table, weight="w", algorithm="forest", trees=3, min_leaf=4)
    values, trees = table_values(model, table), model.fitted.predictor.trees
    np.testing.assert_allclose(model.predict_proba(table), sum(tree.outputs(values) for tree in trees) / 3)


@pytest.mark.parametrize("options", [{"algorithm": "id3"}, {"algorithm": "forest", "trees": 2}])
def test_a_file_leaves_out_the_zeros_and_comes_back_whole(table, options, tmp_path):
    model, first, second = (
        ruletree.fit(table, weight="w", **options),
        tmp_path / "a.json",
        tmp_path / "b.json",
    )
    model.save(first)
    (again := ruletree.load(first)).save(second)
    assert first.stat().st_size < sum(map(len, model.fitted.predictor.trees)) * CLASSES
    assert first.read_bytes() == second.read_bytes()
    np.testing.assert_array_equal(again.predict_proba(table), model.predict_proba(table))


@pytest.mark.parametrize("steps", [[0], [10**9], [2**62, 2**62]])
def test_an_entry_outside_the_tree_is_refused(table, steps, tmp_path):
    ruletree.fit(table, weight="w", algorithm="id3").save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["tree"]["value"] = {"steps": steps, "entries": [1] * len(steps)}
    path.write_text(json.dumps(document))
    with pytest.raises(ruletree.RuleTreeError, match="'value' has entries outside"):
        ruletree.load(path)
