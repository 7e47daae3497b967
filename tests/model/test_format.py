import json
import pickle
from dataclasses import fields

import numpy as np
import pytest

import ruletree
from ruletree import RuleTreeError, limits
from ruletree.data.dataset import Dataset
from ruletree.model.builder import Nodes, build_tree
from ruletree.model.fitted import Fitted
from ruletree.model.metadata import Metadata
from ruletree.model.serialization import validation
from ruletree.model.serialization.arrays import read_numbers, write_array
from ruletree.model.serialization.model_file import dumps, load, loads
from ruletree.model.tree import Tree
from ruletree.options import ENSEMBLES, SINGLE_TREES
from tests.support.paths import EXAMPLES, FIXTURES
from tests.support.random_models import (
    CLASSIFICATION,
    REGRESSION,
    every_input,
    random_ensemble,
    random_rule_list,
    random_tree,
)

SAVED = FIXTURES / "models"


@pytest.mark.parametrize("schema", [CLASSIFICATION, REGRESSION])
@pytest.mark.parametrize("make", [random_tree, random_rule_list, random_ensemble])
def test_a_model_comes_back_with_its_answers_rules_and_bytes(make, schema):
    values = every_input(schema)
    for seed in range(15):
        target = np.random.default_rng(seed).integers(3, size=values.shape[1])
        model = Fitted(make(seed, schema), metadata=Metadata(options={"seed": seed})).measured(
            Dataset(schema, values, target)
        )
        back = loads(dumps(model))
        assert (back.schema.target, back.metadata) == (schema.target, model.metadata)
        assert all(back.schema.columns[at] == schema.columns[at] for at in model.predictor.used_columns)
        assert np.array_equal(back.outputs(values), model.outputs(values))
        assert np.array_equal(back.predict(values), model.predict(values))
        assert make is random_ensemble or back.rules == model.rules
        assert dumps(back) == dumps(model)


@pytest.mark.parametrize("algorithm", [*SINGLE_TREES, *ENSEMBLES])
def test_what_each_learner_makes_can_be_opened_again(tmp_path, algorithm):
    data, trees = EXAMPLES / "watermelon_2.0a.csv", 3 if algorithm in (*ENSEMBLES, "c50") else None
    model = ruletree.fit(data, algorithm=algorithm, trees=trees)
    model.save(tmp_path / "model.json")
    back = ruletree.load(tmp_path / "model.json")
    assert np.array_equal(back.predict_proba(data), model.predict_proba(data))
    assert back.to_sql() == model.to_sql()


def test_a_large_ensemble_is_packed_and_comes_back_exactly():
    ensemble = random_ensemble(1, trees=200)
    text = dumps(Fitted(ensemble))
    assert set(json.loads(text)["trees"][0]["parent"]) == {"type", "data"}
    for tree, back in zip(ensemble.trees, loads(text).predictor.trees, strict=True):
        assert all(
            np.array_equal(getattr(tree, each.name), getattr(back, each.name)) for each in fields(Tree)[1:]
        )


def test_a_tree_as_deep_as_it_is_long_comes_back():
    tests = 3_000
    node = np.arange(2 * tests + 1)
    is_test = (node % 2 == 0) & (node < 2 * tests)
    chain = Nodes(
        parent=np.maximum((node - 1) // 2 * 2, -1),
        column=np.where(is_test, 0, -1),
        upper=np.where(node % 2, node // 2, np.inf),
        missing_child=node + 1,
        table_start=node * 0 - 1,
        table=node[:0],
        stored_value=node[:, None] // 2.0,
        weight=np.ones(len(node)),
        label=node * 0,
    )
    back = loads(dumps(Fitted(build_tree(REGRESSION, chain))))
    assert back.predict(np.array([[2998.5]] * 4)).tolist() == [2999]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "numbers",
    [[0, 255], [-1, 128], [65_536], [2.0**53, 2.0**63], [0.1, 5e-324, -1.7e308], [0.5] * 9 + [np.nan], []],
)
def test_arrays_keep_every_bit(numbers, packed):
    written = json.loads(json.dumps(write_array(np.array(numbers, float), packed), allow_nan=False))
    assert np.array_equal(read_numbers(written, "x", len(numbers), np.nan), numbers, equal_nan=True)


def test_an_origin_may_hold_numpy_values_and_undefined_figures():
    origin = {"rows": np.int64(3), "error": np.float64("nan"), "shares": np.array([0.5]), "edges": (1, 2)}
    back = loads(dumps(Fitted(random_tree(0), metadata=Metadata(other=origin))))
    assert back.metadata.other == {"rows": 3, "error": None, "shares": [0.5], "edges": [1, 2]}


def test_an_origin_keeps_entries_of_any_name_or_type():
    origin = {"algorithm": "c45", "holdout": "a fifth", "simplified": [1], "other": 2, "team": {"a": None}}
    text = dumps(Fitted(random_tree(0))).replace('"origin": {}', f'"origin": {json.dumps(origin)}')
    model = loads(text)
    assert (model.metadata.algorithm, model.metadata.holdout, model.metadata.simplified) == ("c45", None, {})
    assert json.loads(dumps(model))["origin"] == origin


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_still_opens(tmp_path, encoding):
    text = (SAVED / "v2-rules.json").read_text("utf-8")
    reordered = json.dumps(json.loads(text), indent=1, sort_keys=True, ensure_ascii=False)
    (tmp_path / "model.json").write_text(reordered, encoding, newline="\r\n")
    assert dumps(load(tmp_path / "model.json")) == text


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("tree", '"format_version": 1', '"format_version": 3', "newer ruletree.*Upgrade"),
        ("tree", '"format_version": 1', '"format_version": true', "whole number"),
        ("tree", '"figures"', '"figure"', "unknown field 'figure'"),
        ("tree", "[-1,0,0,2,2,0,5,5]", "[-1,0,0,2,2,0,5,9]", "parent does not exist"),
        ("tree", "[-1,0,0,2,2,0,5,5]", "[-1,0,0,4,2,0,5,5]", "before its parent"),
        ("tree", "[0,-1,2,", "[0,-1,4294967298,", "column that does not exist"),
        ("tree", "[1,2,5,3,4]", "[1,2,6,3,4]", "category leads to no branch"),
        ("tree", "[1,2,5,3,4]", "[1,2,5,3]", "4 entries where 5"),
        ("tree", "75,null", "75,76", "do not cover"),
        ("tree", "75,null", "85,null", "fill"),
        ("tree", "75,null", "NaN,null", "not a JSON number"),
        ("tree", "0.75,0.25", "0.75,0.75", "add up to 1"),
        ("tree", "[1,1,1,1,0,0,1,0]", "[1,1,1,1,0,0,1,4294967296]", "class that does not exist"),
        ("tree", '"fill":0', '"fill":2', "not one of its values"),
        ("tree", '"rain"', '"sunny"', "repeat"),
        ("tree", '"rain"', '"\\ud800"', "not valid Unicode"),
        ("tree", '"windy"', '"outlook"', "same name"),
        ("tree", '"c45"', '"c45","x":' + "[" * 40 + "]" * 40, "nests more than 32"),
        ("tree", '"c45"', "[" * 100_000 + "]" * 100_000, "nests more than 32"),
        ("rules", '"2.5"', '"2); DROP TABLE data"', "do not suit its kind"),
        ("rules", "19753.0", "1e9", "not a date"),
        ("rules", "[0,2]", "[0,-1]", "category that '城市' does not have"),
        ("rules", '"if":[],', '"if":[{"column":"城市","in":[0],"missing":true}],', "default rule"),
        ("rules", '[0],"missing":true', '[0],"missing":false', "fill"),
        ("regression", "[3,2,1,0]", "[3,2,1,-1]", "negative"),
        ("ensemble", '"softmax"', '"exp"', "'link' must be"),
        ("ensemble", '"softmax"', '"share"', "vote is negative"),
        ("ensemble", "[0,-1]", "[0,1e308]", "too large"),
        ("ensemble", '"int16"', '"object"', "cannot be unpacked"),
        ("ensemble", '"AAAAAQAC"', '"AAAAAQAD"', "outside its lookup"),
    ],
    ids=lambda value: value[:24],
)
def test_damage_is_named(name, old, new, message):
    text = (SAVED / f"v1-{name}.json").read_text("utf-8")
    assert text.count(old) == 1
    with pytest.raises(RuleTreeError, match=f"^m.json .*{message}"):
        loads(text.replace(old, new), "m.json")


def test_what_is_not_a_model_is_named(tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps({"format": "ruletree-model"}))
    (tmp_path / "half.json").write_bytes((SAVED / "v1-tree.json").read_bytes()[:300])
    (tmp_path / "empty.json").touch()
    for path, message in {
        tmp_path / "model.pkl": "never opened",
        tmp_path / "half.json": "breaks off .* line 14",
        tmp_path / "empty.json": "not a ruletree model",
        tmp_path / "absent.json": "No such file",
        tmp_path: "Cannot read",
        EXAMPLES / "tennis.csv": "not a ruletree model",
    }.items():
        with pytest.raises(RuleTreeError, match=message):
            load(path)


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (limits, "MODEL_BYTES", 500),
        (limits, "NODES", 5),
        (limits, "TREES", 1),
        (limits, "COLUMNS", 1),
        (limits, "CLASSES", 1),
        (limits, "CATEGORIES", 1),
        (validation, "MOST_VALUES", 50),
    ],
)
def test_a_model_past_a_limit_is_refused(monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(RuleTreeError, match=f"the limit is {value}"):
        load(SAVED / "v1-ensemble.json")


def test_a_file_too_large_to_open_again_is_not_written(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_BYTES", 500)
    with pytest.raises(RuleTreeError, match="the limit is 500"):
        dumps(Fitted(random_tree(0)))
