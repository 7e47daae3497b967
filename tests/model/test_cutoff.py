"""A score and a cut-off, and weights in a rule's figures."""

import sqlite3

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import precision_recall_curve

import ruletree
from ruletree import RuleTreeError
from ruletree.model.cutoff import best_f1_cutoff
from tests.support.paths import EXAMPLES

TITANIC = pd.read_csv(EXAMPLES / "titanic.csv")[["Pclass", "Sex", "Age", "Fare", "Survived"]]


def booster():
    frame = TITANIC.drop(columns="Sex")
    fitted = lightgbm.LGBMClassifier(n_estimators=6, num_leaves=5, n_jobs=1, verbose=-1)
    return ruletree.from_model(fitted.fit(frame.iloc[:, :-1], frame["Survived"]), frame)


MAKERS = {
    "tree": lambda: ruletree.fit(TITANIC, max_depth=3),
    "list": lambda: ruletree.fit(TITANIC, max_depth=3, simplify="unordered"),
    "forest": lambda: ruletree.fit(TITANIC, algorithm="forest", trees=4, max_depth=3),
    "booster": booster,
}


def scores_of(model, frame=TITANIC):
    return model.predict_proba(frame)[:, model.classes.index(model.positive)]


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("positive", [0, 1])
def test_a_row_at_the_cutoff_is_positive_in_the_model_and_in_every_export(kind, positive, tmp_path):
    source, database = MAKERS[kind](), sqlite3.connect(":memory:")
    TITANIC.to_sql("data", database, index=False)
    scores = source.predict_proba(TITANIC)[:, positive]
    for cutoff in (0, 1, np.median(scores[1:]), *scores[:2], np.nextafter(scores[0], 1)):
        source.with_cutoff(cutoff, positive=source.classes[positive]).save(tmp_path / "model.json")
        model, module = ruletree.load(tmp_path / "model.json"), {"__name__": "classifier"}
        expected = [source.classes[positive if each >= cutoff else 1 - positive] for each in scores]
        exec(model.to_python(), module)
        assert (model.cutoff, model.positive) == (cutoff, source.classes[positive])
        assert (scores_of(model) == scores).all()
        assert model.predict(TITANIC).tolist() == expected
        assert [module["predict"](row) for row in TITANIC.to_dict("records")] == expected
        assert pd.read_sql(model.to_sql(), database)["prediction"].tolist() == expected
        case = f"SELECT\n{model.to_sql(shape='case')}\nFROM data"
        assert [label for (label,) in database.execute(case)] == expected


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("yes", "no", "yes"),
        ("Bad", "good", "Bad"),
        (1, 0, 1),
        ("是", "否", "是"),
        ("b", "a", "a"),
        ("a", "b", "b"),
    ],
)
def test_the_positive_class_is_the_one_named_like_an_event_or_else_the_rarer(common, rare, positive):
    model = ruletree.fit({"x": [1, 1, 1, 2, 2], "y": [common] * 3 + [rare] * 2})
    assert (model.positive, model.cutoff) == (positive, None)


@pytest.mark.parametrize("kind", ["tree", "forest", "booster"])
def test_flag_rate_flags_as_many_rows_as_it_may(kind):
    model = MAKERS[kind]().with_cutoff(flag_rate=0.3, data=TITANIC.drop(columns="Survived"))
    scores, flagged = scores_of(model), model.predict(TITANIC) == model.positive
    assert 0 < flagged.mean() <= 0.3 < (scores >= scores[~flagged].max()).mean()


@pytest.mark.parametrize("level", ["exact", "unordered", "compact"])
def test_simplified_rules_keep_the_cutoff(level):
    model = ruletree.fit(TITANIC, cutoff=0.2, simplify=level)
    assert model.cutoff == 0.2
    assert ((model.predict(TITANIC) == model.positive) == (scores_of(model) >= 0.2)).all()


def test_explanations_differences_and_diagrams_follow_the_cutoff():
    old = MAKERS["tree"]()
    new = old.with_cutoff(0.1)
    changed = (old.predict(TITANIC) != new.predict(TITANIC)).sum()
    assert new.explain(TITANIC)["prediction"].tolist() == new.predict(TITANIC).tolist()
    assert f"{changed} of the table's 891 rows" in str(ruletree.diff(old, new, TITANIC))
    assert "at least 0.1" in new.to_dot()
    assert "cut-off, 0.1" in str(new.rules)


def test_the_best_f1_is_scikit_learns():
    random = np.random.default_rng(0)
    scores = random.random(300).round(2)
    truth, weights = random.random(300) < scores**3, random.random(300)
    precision, recall, cuts = precision_recall_curve(truth, scores, sample_weight=weights)
    best = cuts[np.argmax(precision * recall / np.maximum(precision + recall, 1e-12))]
    assert ((scores >= best_f1_cutoff(scores, truth * weights, weights)) == (scores >= best)).all()


def test_a_rule_prints_the_probability_that_is_not_its_confidence():
    # Balanced, 3 of the 4 b's weigh 1.5 each and 1 of the 8 a's 0.75: 4.5 / 5.25.
    table = {"x": list("p" * 4 + "q" * 8), "y": list("bbba" + "b" + "a" * 7)}
    text = str(ruletree.fit(table, algorithm="id3", class_weight="balanced").rules)
    assert "confidence 75.0%" in text
    assert "probability 85.7%" in text
    assert "probability" not in str(ruletree.fit(table, algorithm="id3").rules)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": 1.5}, "cutoff must be a number from 0 to 1"),
        ({"cutoff": float("nan")}, "cutoff must be a number from 0 to 1"),
        ({"positive": "maybe"}, "no class 'maybe'"),
        ({"cutoff": 0.2, "flag_rate": 0.1}, "not both"),
        ({"cutoff": 0.2, "target": "Pclass"}, "needs two classes, and the target 'Pclass' has 3"),
        ({"flag_rate": 0.2, "target": "Fare"}, "needs two classes, and the target 'Fare' is a number"),
    ],
)
def test_a_cutoff_that_means_nothing_is_refused(options, message):
    with pytest.raises(RuleTreeError, match=message):
        ruletree.fit(TITANIC, **options)


@pytest.mark.parametrize("target", ["Survived", "Fare"])
@pytest.mark.parametrize("in_engine", [False, True])
def test_figures_are_weighted_beside_plain_counts(target, in_engine, tmp_path):
    frame = TITANIC.drop(columns="Age").assign(w=np.random.default_rng(0).integers(1, 20, len(TITANIC)) / 4)
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    options = {"db": "duckdb://", "fetch_mb": 0} if in_engine else {}
    options |= {"class_weight": "balanced"} if target == "Survived" else {}
    model = ruletree.fit(str(path), target, weight="w", max_depth=2, prune="none", **options)
    frame.to_sql("data", database := sqlite3.connect(":memory:"), index=False)
    recounted = pd.read_sql(model.to_sql(shape="monitor"), database).set_index("rule_id")
    assert "weighted by w" in str(model.rules)
    for number, rows in frame.groupby(model.explain(frame)["rule_id"]):
        rule, w, y = model.rules[number - 1], rows["w"], rows[target]
        expected = {"covered": len(rows), "weight": w.sum(), "support": w.sum() / frame["w"].sum()}
        if target == "Fare":
            expected |= {"mean": np.average(y, weights=w), "std": np.sqrt(np.cov(y, aweights=w))}
        else:
            share = np.average(y == rule.prediction, weights=w)
            expected |= {"correct": (y == rule.prediction).sum(), "confidence": share}
            overall = np.average(frame[target] == rule.prediction, weights=frame["w"])
            assert rule.lift == pytest.approx(share / overall)
            # Wilson's bounds are where the score test just rejects, here with Kish's sample size.
            for bound in rule.interval:
                error = np.sqrt(bound * (1 - bound) * (w**2).sum()) / w.sum()
                assert abs(share - bound) == pytest.approx(stats.norm.ppf(0.975) * error, abs=1e-7)
        assert {name: getattr(rule, name) for name in expected} == pytest.approx(expected)
        assert recounted.loc[number, list(expected)].to_dict() == pytest.approx(expected)
