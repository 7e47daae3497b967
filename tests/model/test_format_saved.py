"""Released files must open for ever. The answers here are worked out from the files' text."""

import hashlib
from math import exp, nan

import numpy as np
import pytest

from ruletree.model.serialization.model_file import dumps, fingerprint, load
from tests.support.paths import FIXTURES

SAVED = FIXTURES / "models"


def encoded(*rows):
    return np.array(rows, float).T.copy()


@pytest.mark.parametrize("name", ["v1-tree.json", "v2-without-zeros.json"])
def test_a_saved_tree_gives_its_answers_and_figures(name):
    model = load(SAVED / name)
    overcast, rain, sunny = 0, 1, 2
    rows = encoded(
        (overcast, 99, 1), (rain, 0, 0), (rain, 0, 1), (sunny, 75, 0), (sunny, 75.1, 0),
        (sunny, nan, 0), (nan, 0, 1), (nan, 0, nan),
    )  # fmt: skip
    assert model.predict(rows).tolist() == [1, 1, 0, 1, 0, 0, 0, 1]
    assert model.outputs(rows)[4].tolist() == [0.75, 0.25]
    last = model.rules[-1]
    assert str(last) == "if outlook = sunny and humidity > 75 then no"
    assert (last.covered, last.support, last.confidence) == (4, 4 / 15, 3 / 4)
    assert model.metadata.to_json() == {"algorithm": "c45"}


def test_a_saved_rule_list_gives_its_answers():
    model = load(SAVED / "v1-rules.json")
    # Day 19723 is 2024-01-01: 54 years of 365 days, and 13 leap days.
    rows = encoded((0, nan, 1), (0, 19723, 0), (2, 19753, 1), (2, 19754, 1), (0, 19722, nan), (nan, 19730, 1))
    assert [model.schema.target.classes[each] for each in model.predict(rows)] == [-1, 10, 10, 2, -1, 2]
    assert str(model.rules[1]) == "if 城市 in {上海, 广州} and 2023-12-31 < opened <= 2024-01-31 then 10"


def test_a_saved_regression_gives_its_answers_and_figures():
    model = load(SAVED / "v1-regression.json")
    assert model.predict(encoded([0], [1], [86400], [86401], [np.inf], [nan])).tolist() == [
        -1.5,
        0.1,
        0.1,
        7,
        7,
        4,
    ]
    assert [(rule.covered, rule.mean, rule.std) for rule in model.rules[1:]] == [
        (2, 0.1, 0.25),
        (1, 7, None),
        (0, None, None),
    ]


def test_a_saved_ensemble_with_packed_arrays_gives_its_answers():
    model = load(SAVED / "v1-ensemble.json")
    # The base is -1; shop or a missing value adds -0.5, web 0.5; up to 99.5 adds 0.5, more or a missing value
    # 1.25.
    rows = encoded((99.5, 0), (99.5, 1), (100, nan), (nan, 1))
    scores = [-1, 0, -0.25, 0.75]
    assert model.outputs(rows)[:, 1] == pytest.approx([1 / (1 + exp(-score)) for score in scores])
    assert model.predict(rows).tolist() == [0, 0, 0, 1]  # the tie goes to the first class
    assert [type(label) for label in model.schema.target.classes] == [bool, bool]


@pytest.mark.parametrize("name", ["tree", "rules", "scorecard"])
def test_a_model_in_the_current_format_keeps_its_bytes_and_its_fingerprint(name):
    path = SAVED / f"v2-{name}.json"
    assert dumps(load(path)).encode() == path.read_bytes()
    assert fingerprint(load(path)) == hashlib.sha256(path.read_bytes()).hexdigest()
