"""Monotone transforms in a Pipeline, in 64 and in 32 bits."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, tree
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)

import ruletree
from tests.support.foreign_models import assert_same_answers

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:X does not have valid")


def amounts(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"income": rng.lognormal(3, 1, 400).round(1), "debts": rng.integers(1, 40, 400) * 1.0}
    )
    return table, (np.log(table.income) + np.sin(table.debts) + rng.normal(0, 0.5, 400) > 3).astype(int)


TABLE, TARGET = amounts(0)
NEW = amounts(1)[0]
ODD = pd.concat(
    [NEW, NEW.assign(income=-5.0), NEW.assign(debts=np.nan), NEW.assign(debts=-2.0, income=np.nan)]
)
LOG = FunctionTransformer(np.log1p)


def deep():
    return tree.DecisionTreeClassifier(max_depth=6, random_state=0)


def boosted():
    return xgboost.XGBClassifier(n_estimators=5, max_depth=4, n_jobs=1)


@pytest.mark.parametrize(
    ("steps", "rows"),
    [
        ([LOG, deep()], ODD),
        ([LOG, lightgbm.LGBMClassifier(n_estimators=4, n_jobs=1, verbose=-1)], ODD),
        ([SimpleImputer(), LOG, StandardScaler(), boosted()], ODD),
        ([FunctionTransformer(np.sqrt), SimpleImputer(add_indicator=True), deep()], ODD),
        ([FunctionTransformer(lambda x: np.log(np.clip(x, 0, 30) / 2 + 1)), deep()], ODD),
        ([FunctionTransformer(np.log), ensemble.GradientBoostingClassifier(n_estimators=4)], NEW),
        ([PowerTransformer(), boosted()], ODD),
        ([PowerTransformer("box-cox"), deep()], NEW),
        ([QuantileTransformer(n_quantiles=50), deep()], ODD),
    ],
    ids=lambda value: str(value)[:24],
)
def test_thresholds_come_back_in_the_columns_own_units(steps, rows):
    pipeline = make_pipeline(*steps).fit(TABLE, TARGET)
    assert_same_answers(ruletree.from_model(pipeline, TABLE), pipeline, rows, 2e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler(), RobustScaler()], ids=str)
def test_a_scaler_rounds_as_it_does_for_the_frames_type(scaler, dtype):
    table, new = TABLE.astype(dtype), NEW.astype(dtype)
    pipeline = make_pipeline(scaler, boosted()).fit(table, TARGET)
    for hints in ({"data": table}, {}, {"float32": dtype is np.float32}):
        assert_same_answers(ruletree.from_model(pipeline, **hints), pipeline, new, 2e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("make", [boosted, deep])
def test_the_width_of_an_array_of_whole_numbers_is_found(make, dtype):
    rows, new = TABLE.round().to_numpy(dtype), NEW.round().to_numpy(dtype)
    pipeline = make_pipeline(StandardScaler(), make()).fit(rows, TARGET)
    for data in (rows, None):
        assert_same_answers(ruletree.from_model(pipeline, data), pipeline, new, 2e-6)


def test_the_two_widths_do_give_different_answers():
    pipeline = make_pipeline(StandardScaler(), boosted()).fit(TABLE.astype(np.float32), TARGET)
    wide = ruletree.from_model(pipeline, float32=False).predict_proba(NEW)
    assert np.abs(wide - pipeline.predict_proba(NEW.astype(np.float32))).max() > 0.01
