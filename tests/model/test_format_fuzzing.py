import os
from random import Random

import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.model.serialization.model_file import dumps, loads
from tests.support.mutations import assert_usable, mutated_json, mutated_text
from tests.support.paths import EXAMPLES, FIXTURES

TRIALS = int(os.environ.get("RULETREE_FUZZ_TRIALS", 600))


def simplified():
    """A file with a history, which the exports print."""
    return dumps(ruletree.fit(EXAMPLES / "tennis_numeric.csv", simplify="exact", max_depth=3).fitted)


@pytest.mark.parametrize("mutate", [mutated_json, mutated_text])
@pytest.mark.parametrize(
    "name",
    [
        "v1-tree",
        "v1-rules",
        "v1-regression",
        "v1-ensemble",
        "v2-tree",
        "v2-scorecard",
        "v2-calibrated",
        "simplified",
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_damaged_model_is_refused_or_safe_to_use(name, mutate):
    text = simplified() if name == "simplified" else (FIXTURES / "models" / f"{name}.json").read_text("utf-8")
    opened = 0
    for seed in range(TRIALS):
        rng = Random(seed)
        try:
            fitted = loads(mutate(text, rng))
        except RuleTreeError:
            continue
        assert_usable(fitted, rng)
        opened += 1
    assert 0 < opened < TRIALS / 2
