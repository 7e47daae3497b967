"""Calibrated and thresholded classifiers, and the comparison of every import with its source."""

from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import ruletree
from ruletree import RuleTreeError
from ruletree.importers import scikit_learn
from tests.support.foreign_models import NUMBERS, assert_same_answers, customers

TABLE, TARGETS = customers(missing=False)
ROWS, NEW = TABLE[NUMBERS], customers(missing=False, seed=1)[0][NUMBERS]
TARGETS["flag"] = (TARGETS["two"] == "yes").astype(int)
LIGHT = lightgbm.LGBMClassifier(n_estimators=5, sigmoid=0.7, n_jobs=1, verbose=-1)
FOREST = ensemble.RandomForestClassifier(5, max_depth=4, random_state=0)
EXTREME = xgboost.XGBClassifier(n_estimators=5, max_depth=3, n_jobs=1)


@pytest.mark.parametrize(
    ("estimator", "method", "target"),
    [
        (LIGHT, "sigmoid", "two"),
        (LIGHT, "isotonic", "three"),
        (LIGHT, "temperature", "two"),
        (FOREST, "isotonic", "two"),
        (make_pipeline(StandardScaler(), FOREST), "sigmoid", "three"),
        (EXTREME, "isotonic", "flag"),
        (EXTREME, "temperature", "three"),
        (ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=5), "isotonic", "two"),
        (tree.DecisionTreeClassifier(max_depth=3), "sigmoid", "two"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_calibrated_model_keeps_its_probabilities(tmp_path, estimator, method, target):
    frozen = FrozenEstimator(estimator.fit(ROWS[:200], TARGETS[target][:200]))
    calibrated = CalibratedClassifierCV(frozen, method=method).fit(ROWS[200:], TARGETS[target][200:])
    ruletree.from_model(calibrated, ROWS).save(tmp_path / "model.json")
    tolerance = 1e-4 if estimator is EXTREME else 1e-9
    assert_same_answers(ruletree.load(tmp_path / "model.json"), calibrated, pd.concat([ROWS, NEW]), tolerance)


def test_several_calibrators_are_refused_with_advice_that_works():
    with pytest.raises(RuleTreeError, match=r"averages 2 models.*ensemble=False"):
        ruletree.from_model(CalibratedClassifierCV(FOREST, cv=2).fit(ROWS, TARGETS["two"]))
    single = CalibratedClassifierCV(FOREST, cv=2, ensemble=False).fit(ROWS, TARGETS["two"])
    assert_same_answers(ruletree.from_model(single), single, NEW)


@pytest.mark.parametrize(
    ("wrapper", "positive"),
    [
        (FixedThresholdClassifier(FOREST, threshold=0.3), "yes"),
        (
            FixedThresholdClassifier(tree.DecisionTreeClassifier(max_depth=3), threshold=0.2, pos_label="no"),
            "no",
        ),
        (FixedThresholdClassifier(LIGHT, threshold=0.2, response_method="decision_function"), "yes"),
        (FixedThresholdClassifier(CalibratedClassifierCV(LIGHT, cv=2, ensemble=False), threshold=0.7), "yes"),
        (TunedThresholdClassifierCV(FOREST, cv=2, thresholds=[0.2, 0.3]), "yes"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_decision_threshold_becomes_the_cutoff(wrapper, positive):
    model = ruletree.from_model(wrapper.fit(ROWS, TARGETS["two"]), ROWS.assign(buys=TARGETS["two"]))
    assert model.positive == positive
    assert_same_answers(model, wrapper, NEW, 1e-9)
    assert (model.predict(NEW) != model.with_cutoff(0.5).predict(NEW)).any()


def test_a_misread_model_is_refused_without_any_data(monkeypatch):
    read = scikit_learn._foreign_tree
    estimator = FOREST.fit(ROWS, TARGETS["two"])
    for fault in (
        lambda found: replace(found, threshold=np.nextafter(found.threshold.astype("f4"), np.inf) * 1.0),
        lambda found: replace(found, missing_left=1 - found.missing_left),
    ):
        monkeypatch.setattr(scikit_learn, "_foreign_tree", lambda *given, fault=fault: fault(read(*given)))
        with pytest.raises(
            RuleTreeError, match=r"differs from its own in \d+ of \d+ generated rows. Where age"
        ):
            ruletree.from_model(estimator)


def test_a_row_that_the_library_reads_otherwise_is_named():
    table = pd.DataFrame({"job": ["clerk", "pilot", "nurse"] * 2})
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), tree.DecisionTreeClassifier())
    pipeline.fit(table, [1, 0, 0] * 2)
    with pytest.raises(RuleTreeError, match=r"1 of 2 rows. In the table, row 2, it gives 0 .* ruletree 1"):
        ruletree.from_model(pipeline, pd.DataFrame({"job": ["clerk", "clerk "]}))
