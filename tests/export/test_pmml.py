"""PMML, run by pypmml."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pypmml
import pytest
import xgboost

import ruletree
from ruletree import Model, RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.score_transforms import Calibrator, IsotonicCurve, SigmoidCurve
from ruletree.schema import OTHER_CATEGORY, Column, Kind
from ruletree.verification.edge_cases import boundary_rows
from tests.support.command import run
from tests.support.export_models import COLUMNS, HOSTILE, chain, hostile_models, one_per_category
from tests.support.foreign_models import as_categories, customers
from tests.support.paths import EXAMPLES

pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Java is not installed"),
    pytest.mark.xdist_group("pmml"),
]

WITH_OTHER = (
    Column("code", Kind.CODE, ("-1", "2.5", OTHER_CATEGORY)),
    Column("text", Kind.TEXT, (*sorted(HOSTILE), OTHER_CATEGORY)),
)
MODELS = hostile_models(3, (*COLUMNS, *WITH_OTHER))
TABLE, TARGETS = customers()


@pytest.fixture(scope="module", autouse=True)
def java():
    yield
    pypmml.Model.close()


def scored(pmml, records):
    """As JSON, since pypmml rounds a DataFrame's numbers to ten digits."""
    return pd.DataFrame(json.loads(pypmml.Model.fromString(pmml).predict(json.dumps(records))))


def cell(column, value):
    if np.isnan(value):
        return None
    if column.kind is Kind.NUMBER:
        return float(np.clip(value, -1e308, 1e308))
    if column.has_other and value == len(column.categories) - 1:
        return "unseen" if column.kind is Kind.TEXT else 99.0
    text = column.show(value)
    typed = {
        Kind.CODE: float,
        Kind.BOOLEAN: "true".__eq__,
        Kind.TIMESTAMP: lambda each: each.replace(" ", "T"),
    }
    return typed.get(column.kind, str)(text)


def assert_agrees(model, records=None):
    if records is None:
        columns = model.fitted.schema.columns
        rows = boundary_rows(model.fitted).T[-300:]
        records = [
            {column.name: cell(column, value) for column, value in zip(columns, row, strict=True)}
            for row in rows
        ]
    found, expected = scored(model.to_pmml(), records), model.predict(records).tolist()
    assert found.prediction.tolist() == (expected if model.classes else pytest.approx(expected, rel=1e-12))
    if model.classes:
        shares = found[[f"probability_{label}" for label in model.classes]].to_numpy()
        np.testing.assert_allclose(shares, model.predict_proba(records), atol=1e-12)
    return found


def records_of(table):
    return table.astype(object).where(table.notna(), None).to_dict("records")


@pytest.mark.parametrize("name", MODELS)
def test_every_form_of_model_on_and_beside_its_thresholds(name):
    assert_agrees(Model(MODELS[name]))


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "c45"},
        {"simplify": "compact"},
        {"algorithm": "forest", "trees": 4},
        {"algorithm": "scorecard"},
    ],
    ids=str,
)
def test_the_prediction_obeys_the_cutoff(options):
    model, records = ruletree.fit(TABLE.assign(y=TARGETS["two"]), **options), records_of(TABLE)
    # A cut-off that some rows meet exactly.
    cutoff = np.unique(model.predict_proba(TABLE)[:, 0])[1]
    found = assert_agrees(model.with_cutoff(cutoff, positive="no"), records)
    assert found.prediction.tolist() != assert_agrees(model, records).prediction.tolist()
    for extra in ("rule_id", "points"):
        if extra in (explained := model.explain(TABLE)):
            assert found[extra].astype(int).tolist() == explained[extra].tolist()


@pytest.mark.parametrize("source", ["score", "probability"])
@pytest.mark.parametrize(
    "curve", [SigmoidCurve(1.5, -0.3), IsotonicCurve((0.4, 0.6, 0.9), (0.0, 0.7, 0.8))], ids=str
)
@pytest.mark.parametrize("target", ["two", "three"])
def test_an_imported_booster_with_a_calibration(target, curve, source):
    table, codes = (
        as_categories(TABLE.fillna({"age": -999})),
        np.unique(TARGETS[target], return_inverse=True)[1],
    )
    estimator = xgboost.XGBClassifier(n_estimators=3, missing=-999, enable_categorical=True, n_jobs=1)
    ensemble = ruletree.from_model(estimator.fit(table, codes)).fitted.predictor
    calibrator = Calibrator(source, (curve,) * (1 if target == "two" else 3))
    assert_agrees(Model(Fitted(replace(ensemble, calibrator=calibrator))), records_of(table))


def test_text_is_read_as_the_model_reads_it():
    table = pd.DataFrame({"sex": ["Male", "Female", "ΟΔΟΣ", "-"] * 5 + ["male."], "y": [*"abcd" * 5, "a"]})
    spellings = ["MALE", " male ", "Male.", "FEMALE", "οδος", "ΟΔΟΣ", "-", "?", "", None, "new"]
    found = assert_agrees(ruletree.fit(table), [{"sex": each} for each in spellings])
    assert found.prediction[:6].tolist() == list("aaabcc")


def test_written_rules_may_answer_null():
    model = ruletree.from_rules("CASE WHEN age < 21 THEN 'decline' WHEN city = 'Bern' THEN 'refer' END")
    rows = [{"age": 20, "city": None}, {"age": 21, "city": "Bern"}, {"age": None, "city": "Oslo"}]
    assert scored(model.to_pmml(), rows).prediction.fillna("").tolist() == ["decline", "refer", ""]


def test_a_very_deep_tree_and_a_lone_leaf():
    assert_agrees(Model(chain(1_200)))
    assert_agrees(ruletree.fit(TABLE.assign(y=TARGETS["two"]), max_depth=0), [{"age": 1.0}])


def test_the_command_and_what_xml_cannot_hold(tmp_path):
    run("fit", EXAMPLES / "tennis.csv", "--algorithm", "id3", "-o", tmp_path / "model.json")
    run("export", tmp_path / "model.json", "-o", tmp_path / "model.pmml")
    days = pd.read_csv(EXAMPLES / "tennis.csv")
    assert (
        pypmml.Model.load(str(tmp_path / "model.pmml")).predict(days).prediction.tolist()
        == days.PlayTennis.tolist()
    )
    with pytest.raises(RuleTreeError, match="control character"):
        Model(one_per_category("a\x01", "b", "c\x02")).to_pmml()
