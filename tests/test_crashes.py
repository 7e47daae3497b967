import pickle

import numpy as np
import pandas as pd
import pytest

import ruletree
from tests.support.paths import EXAMPLES


@pytest.mark.parametrize("algorithm", ["forest", "adaboost"])
def test_an_ensemble_predicts_when_an_unused_text_column_comes_last(algorithm):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["x", "z"])
    frame["country"] = "US"
    truth = np.where(frame.x + frame.z > 0, "a", "b")
    model = ruletree.fit(frame.assign(y=truth), algorithm=algorithm, trees=10)
    assert (model.predict(frame) == truth).mean() > 0.9


@pytest.mark.parametrize("options", [{"lang": "zh"}, {"algorithm": "adaboost", "trees": 2}, None], ids=str)
def test_a_derivation_can_be_pickled(options):
    made = ruletree.derive(EXAMPLES / "tennis.csv", **options) if options else ruletree.exercise(seed=1)
    copy = pickle.loads(pickle.dumps(made))
    assert (copy.to_markdown(), copy.to_dict()) == (made.to_markdown(), made.to_dict())


def test_a_comparison_can_be_pickled():
    scores = ruletree.compare(EXAMPLES / "tennis.csv", algorithms=["id3", "c45"], folds=2)
    assert str(pickle.loads(pickle.dumps(scores))) == str(scores)
