import pickle

import numpy as np
import pandas as pd
import pytest

import ruletree
from tests.reports.audit.tables import loans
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


def _audit_in_a_database(folder):
    loans(3000).to_csv(path := folder / "loans.csv", index=False)
    result = ruletree.audit(str(path), db="duckdb://", fetch_mb=0.05, algorithm="cart", max_depth=1)
    assert "by a hash of each row" in result.report.to_markdown()
    return result


@pytest.mark.parametrize(
    "review",
    [
        lambda _: ruletree.audit(
            loans(300), algorithm="cart", max_depth=1, protected=["sex"], favourable="no"
        ),
        lambda _: ruletree.monitor(ruletree.fit(loans(300), max_depth=1), loans(200, 1), by="region"),
        _audit_in_a_database,
    ],
    ids=["audit", "monitoring", "database"],
)
def test_an_audit_and_a_monitoring_result_can_be_pickled(review, tmp_path):
    result = review(tmp_path)
    unread = pickle.loads(pickle.dumps(result))
    report = result.report.to_markdown()
    for copy in (unread, pickle.loads(pickle.dumps(result))):
        assert (copy.report.to_markdown(), copy.to_dict()) == (report, result.to_dict())


def test_a_class_set_can_be_pickled():
    made = ruletree.class_set(["Ann"])
    assert str(pickle.loads(pickle.dumps(made)).keys["Ann"]) == str(made.keys["Ann"])
