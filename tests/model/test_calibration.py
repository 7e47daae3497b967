"""An ensemble's calibration and its logistic link, in the model and in the exports."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

from ruletree import Model, RuleTreeError
from ruletree.conditions import Interval
from ruletree.model.builder import TreeBuilder
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.fitted import Fitted
from ruletree.model.score_transforms import Calibrator, IsotonicCurve, SigmoidCurve
from ruletree.schema import Column, Schema, Target

ROWS = pd.DataFrame({"x": [0.0, 1.0, 2.0]})
STEPS = IsotonicCurve((0.25, 0.5, 1.0), (0.0, 0.5, 0.75))


def model(link, votes, calibrator=None):
    """Row i of ROWS gets the scores `votes[i]`."""
    x, outputs = Column("x"), len(votes[0])
    schema = Schema((x,), Target("y", tuple("abc"[:outputs]) if outputs > 1 else ()))
    tree = TreeBuilder(schema)
    tree.add(None, None, votes[0])
    for at, (low, high) in enumerate([(-np.inf, 0), (0, 1), (1, np.inf)]):
        tree.add(0, Interval(x, low, high, at == 0), votes[at])
    ensemble = Ensemble(schema, (tree.build(),), np.zeros(outputs), link)
    return Model(Fitted(replace(ensemble, calibrator=calibrator)))


def exported(model):
    """From the Python file and two engines: each row's answer, and then its probabilities."""
    module = {"__name__": "classifier"}
    exec(model.to_python(), module)
    proba = module.get("predict_proba", lambda row: [])
    yield [(module["predict"](row), *proba(row)) for row in ROWS.to_dict("records")]
    with closing(sqlite3.connect(":memory:")) as sqlite, duckdb.connect() as duck:
        ROWS.to_sql("data", sqlite, index=False)
        duck.register("data", ROWS)
        for dialect, engine in {"sqlite": sqlite, "duckdb": duck}.items():
            sql = model.to_sql(dialect, probabilities=bool(model.classes))
            yield [row[1:] for row in sorted(engine.execute(sql).fetchall())]


SHARES = model(Link.SHARE, [[7, 1], [4, 4], [1, 3]], Calibrator("probability", (STEPS,)))
LEADS = [[0, -np.log(3)], [1, 1], [0, 900]]
THREE = model(Link.SHARE, [[1, 1, 2], [2, 1, 1], [1, 6, 1]], Calibrator("probability", (STEPS,) * 3))


@pytest.mark.parametrize(
    ("calibrated", "labels", "last"),
    [
        (SHARES, "aab", [0, 0.5, 0.625]),
        (SHARES.with_cutoff(0.5, positive="b"), "abb", [0, 0.5, 0.625]),
        (SHARES.with_cutoff(0.9, positive="b"), "aaa", [0, 0.5, 0.625]),
        (SHARES.with_cutoff(0.25, positive="a"), "aaa", [0, 0.5, 0.625]),
        (
            model(Link.SOFTMAX, LEADS, Calibrator("score", (SigmoidCurve(2, np.log(3)),))),
            "abb",
            [0.25, 0.75, 1],
        ),
        (model(Link.SOFTMAX, LEADS, Calibrator("score", (SigmoidCurve(-1, 0),))), "baa", [0.75, 0.5, 0]),
        (model(Link.SOFTMAX, LEADS, Calibrator("probability", (STEPS,))), "aab", [0, 0.5, 0.75]),
        (THREE, "cab", [1, 0, 0]),
        (
            model(Link.SOFTMAX, [[0, 0, 0], [0, 1, 0.5], [0, 0, 2]], Calibrator("score", (STEPS,) * 3)),
            "abc",
            [1 / 3, 0.4, 1],
        ),
    ],
)
def test_calibrated_answers_are_the_same_everywhere(calibrated, labels, last):
    assert "".join(calibrated.predict(ROWS)) == labels
    assert calibrated.predict_proba(ROWS)[:, -1] == pytest.approx(last)
    for rows in exported(calibrated):
        assert "".join(row[0] for row in rows) == labels
        assert np.array([row[1:] for row in rows]) == pytest.approx(calibrated.predict_proba(ROWS))


def test_one_case_cannot_hold_a_calibration_of_three_classes():
    with pytest.raises(RuleTreeError, match="SELECT or a view"):
        THREE.to_sql(shape="case")


def test_a_logistic_regression_of_a_rate():
    rates = model(Link.LOGISTIC, [[-900], [np.log(3)], [900]])
    for answers in (rates.predict(ROWS), *([row[0] for row in rows] for rows in exported(rates))):
        assert list(answers) == pytest.approx([0, 0.75, 1])
