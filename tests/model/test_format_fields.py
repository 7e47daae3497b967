"""What model format 2 adds, and that a file in format 1 loses nothing."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.model.profile import BinShares
from ruletree.model.rule_stats import WeightedStats
from ruletree.model.score_transforms import Calibrator, IsotonicCurve, PointScale, SigmoidCurve
from ruletree.model.serialization.model_file import dumps, load, loads
from ruletree.schema import Column, Kind, Target
from tests.support.paths import FIXTURES

SAVED = FIXTURES / "models"


@pytest.mark.parametrize("name", ["tree", "list", "forest", "boosted", "regression"])
def test_a_format_1_file_keeps_every_answer_and_probability(tmp_path, name):
    recorded = json.loads((SAVED / "written-v1" / "answers.json").read_text("utf-8"))
    opened = ruletree.load(SAVED / "written-v1" / f"{name}.json")
    opened.save(tmp_path / "again.json")
    assert '"format_version": 2' in (tmp_path / "again.json").read_text("utf-8")
    for model in (opened, ruletree.load(tmp_path / "again.json")):
        for method, expected in recorded[name].items():
            assert getattr(model, method)(recorded["rows"]).tolist() == expected


def test_a_tree_holds_its_cutoff_its_reading_of_columns_and_its_profile():
    model = load(SAVED / "v2-tree.json")
    assert model.schema.target == Target("loan", ("bad", "good"), positive=0, cutoff=0.25)
    grade = Column("grade", Kind.TEXT, ("low", "mid", "high"), 1, missing_markers=("-",))
    assert model.schema.columns == (
        replace(grade, is_ordinal=True, ignores_case=True, aliases=(("mid.", 1),)),
        Column("amount", missing_markers=("-999",), decimal_mark=","),
        Column("born", Kind.DATE, date_order="dmy", first_year=1941),
    )
    assert model.predict(np.array([[0, 1, 2], [0, 2500, 2501], [0, 0, 0]], float)).tolist() == [0, 1, 0]
    assert model.profile.columns["amount"] == BinShares((0.5, 0.25, 0.25), (2500,), (100, 9000))
    assert (model.profile.rows, model.profile.score.edges) == (24, (0, 0.25))


def test_written_rules_hold_names_and_an_event_rate_for_each_outcome():
    model = load(SAVED / "v2-rules.json")
    assert [(rule.name, rule.prediction, rule.covered, rule.confidence) for rule in model.rules] == [
        ("low score", "decline", 10, None),
        ("abroad", "refer", 10, None),
        (None, "approve", 80, None),
    ]
    assert model.rule_stats.counts[:, 1].tolist() == [4, 2, 2]
    unweighted = replace(model, rule_stats=replace(model.rule_stats, weighted=None))
    assert [rule.event_rate for rule in unweighted.rules] == [0.4, 0.2, 0.025]
    assert model.rule_stats.weighted.sums.tolist() == [[60, 4], [80, 2], [780, 2]]


def test_a_regression_holds_weighted_means():
    model = load(SAVED / "v1-regression.json")
    sums, spread = np.array([[1.5], [2], [9], [0]]), np.array([0.5, -1, 3, np.nan])
    weighted = WeightedStats("w", sums, sums[:, 0] ** 2, spread, np.abs(spread))
    back = loads(dumps(replace(model, rule_stats=replace(model.rule_stats, weighted=weighted))))
    np.testing.assert_equal(vars(back.rule_stats.weighted), vars(weighted))


def test_a_scorecard_holds_its_scale():
    model = load(SAVED / "v2-scorecard.json")
    assert model.predictor.scale == PointScale(0.5, (0, -2))
    # Both lines hold, for 3 + 1 points, and -2 + 0.5 * 4 are even odds.
    assert model.outputs(np.array([[20.0], [2.0]])).tolist() == [[0.5, 0.5]]


def test_an_ensemble_holds_its_calibration():
    model = load(SAVED / "v2-calibrated.json")
    assert model.predictor.calibrator == Calibrator(
        "probability", (IsotonicCurve((0, 0.5, 1), (0, 0.25, 1)),)
    )
    platt = Calibrator("score", (SigmoidCurve(1.5, -0.25),))
    text = dumps(replace(model, predictor=replace(model.predictor, calibrator=platt)))
    assert '[{"slope":1.5,"intercept":-0.25}]' in text
    assert loads(text).predictor.calibrator == platt


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("tree", '"positive": 0', '"positive": 2', "positive class does not exist"),
        ("tree", '"positive": 0,', "", "needs two classes and a positive one"),
        ("tree", '"cutoff": 0.25', '"cutoff": 1.5', "between 0 and 1"),
        ("tree", '"high"]', '"LOW"]', "two meanings"),
        ("tree", '["-"]', '["mid"]', "two meanings"),
        ("tree", '"mid.":1', '"mid.":3', "two meanings, or none"),
        ("tree", '"decimal":","', '"decimal":"\'"', "'decimal' of 'amount' is not valid"),
        ("tree", '"decimal":","', '"other":true', "does not suit the number column"),
        ("tree", "1941", "9950", "'first_year' of 'born' is not valid"),
        ("tree", '"grade":{', '"born":{', "unknown field 'born'"),
        ("tree", "[0.5,0.25,0.25]", "[0.5,0.5]", "a share for each bin"),
        ("tree", "[0.5,0.25,0.25]", "[0.5,0.5,0.5]", "add up to 1"),
        ("tree", "[0.0,0.25]", "[0.25,0.25]", "do not rise"),
        ("rules", '"FR"', '" any other value"', "reserved"),
        ("rules", '"other":true', '"other":true,"fill":2', "not one of its values"),
        ("rules", '"abroad"', '""', "name is empty"),
        ("rules", "[6,4,8,2,78,2]", "[6,4,0,8,2,0,78,2,0]", "9 entries where 6"),
        ("rules", "[60,", "[-60,", "negative"),
        ("scorecard", "[0,0,0,3,0,0]", "[0,0,0,2.5,0,0]", "not whole numbers"),
        ("scorecard", "[0,0,0,3,0,0]", "[0,0,0,3,0,1]", "exactly one leaf"),
        ("scorecard", '"base": [0,0]', '"base": [1,0]', "only one may get points"),
        ("scorecard", '"factor": 0.5', '"factor": 0', "constant or too large"),
        ("scorecard", "[0.0,-2.0]", "[-2.0]", "does not fit the target"),
        ("calibrated", "[0.0,0.25,1.0]", "[0.5,0.25,1.0]", "a curve falls"),
        ("calibrated", "[0.0,0.5,1.0]", "[0.0,0.0,1.0]", "rising 'x'"),
        ("calibrated", "1.0]}]", '1.0]},{"slope":1,"intercept":0}]', "one curve for two classes"),
    ],
)
def test_a_faulty_field_is_named(name, old, new, message):
    text = (SAVED / f"v2-{name}.json").read_text("utf-8")
    assert text.count(old) == 1
    with pytest.raises(RuleTreeError, match=f"^m.json .*{message}"):
        loads(text.replace(old, new), "m.json")


@pytest.fixture(scope="module")
def people():
    """A stump on age leaves out the doctor, who also matters, and the salary, which does not."""
    rng = np.random.default_rng(0)
    age, doctor = rng.integers(20, 80, 300), rng.choice(["Dr Ames", "Dr Bell", "Dr Cole", "Dr Dunn"], 300)
    ill = np.where((age > 50) | (doctor == "Dr Cole"), "yes", "no")
    salary = rng.choice([41_111, 52_222, 63_333], 300)
    return pd.DataFrame({"age": age, "doctor": doctor, "salary": salary, "ill": ill})


@pytest.fixture
def stump(people, tmp_path):
    """As it was learned, and as it is loaded."""
    model = ruletree.fit(people, algorithm="cart", max_depth=1, prune="none")
    model.save(tmp_path / "stump.json")
    return model, ruletree.load(tmp_path / "stump.json")


def test_no_value_of_an_unused_column_is_saved(stump):
    learned, loaded = stump
    assert json.loads(dumps(learned.fitted))["columns"][1:] == [
        {"name": "doctor", "kind": "text", "categories": [], "ignore_case": True},
        {"name": "salary", "kind": "number"},
    ]
    assert (loaded.to_sql(), loaded.to_python()) == (learned.to_sql(), learned.to_python())


def test_compact_rules_of_a_loaded_model_can_take_up_an_unused_column(stump, people, caplog):
    learned, loaded = (model.simplify("compact", people, max_depth=3) for model in stump)
    assert str(loaded.rules) == str(learned.rules)
    assert loaded.columns == ["age", "doctor"]
    assert "not seen" not in caplog.text


@pytest.mark.parametrize("in_engine", [False, True])
def test_the_audit_of_a_loaded_model_sees_drift_in_an_unused_column(stump, people, tmp_path, in_engine):
    people.to_parquet(tmp_path / "before.parquet")
    people.assign(doctor="Dr Bell").to_parquet(tmp_path / "after.parquet")
    where = {"db": "duckdb://", "fetch_mb": 0.03} if in_engine else {}
    report = ruletree.audit(
        tmp_path / "before.parquet", model=stump[1], test=tmp_path / "after.parquet", **where
    )
    assert any(each["code"].startswith("drift") and each["column"] == "doctor" for each in report.findings)
